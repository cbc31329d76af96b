"""The parts and the detectors that the scenes are made of."""

import numpy as np

from benchmarks.unseen.motions import Z
from benchmarks.unseen.situation import Part
from scenescope.formats.scene_schema import DetectorKeys
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry

_ROUND = Symmetry(axis=Z)
_HALF_TURN = Symmetry(np.array([[1.0, 0, 0, 0], [0, 0, 0, 1]]).T)  # about z


def _shape(x: float, y: float, z: float, symmetry: Symmetry | None = None) -> Shape:
    """From full extents in millimetres."""
    return Shape(np.array([x, y, z]) / 1000, symmetry=symmetry or Symmetry())


CARTON = Part(1, _shape(130, 70, 170))
BOOK = Part(2, _shape(200, 140, 35))
SOAP = Part(3, _shape(90, 60, 40))
TEA = Part(4, _shape(80, 65, 100))
CAN = Part(5, _shape(70, 70, 110, _ROUND))
TRAY = Part(6, _shape(340, 240, 20))
BRICK = Part(7, _shape(64, 32, 20, _HALF_TURN))
DOMINO = Part(8, _shape(8, 24, 48))
CHIP = Part(9, _shape(4, 2.5, 1.2))
CRYSTAL = Part(10, _shape(5, 3.2, 2))
CAR = Part(11, _shape(4200, 1800, 1450))
VAN = Part(12, _shape(5300, 2000, 2200))
SATELLITE = Part(13, _shape(800, 560, 320))
PARCEL = Part(14, _shape(300, 220, 200, _HALF_TURN))
SCREEN = Part(None, _shape(420, 10, 420))

# Errors of position are shares of the distance.
FIDUCIAL = DetectorKeys(
    sideways=0.0002, depth=0.0008, depth_bias=0.0003, rotation_deg=0.3, misses=0, outliers=0, flips=0
)
DEPTH_REFINED = DetectorKeys(
    sideways=0.0012, depth=0.002, depth_bias=0.001, rotation_deg=1.2, drift_seconds=0.3, outliers=0.01, flips=0.01
)
COLOUR_ONLY = DetectorKeys(
    sideways=0.0025, depth=0.014, depth_bias=0.015, rotation_deg=3, outliers=0.06, flips=0.06, false_rows=0.04
)
DOPE_LIKE = DetectorKeys(
    sideways=0.005, depth=0.03, depth_bias=0.04, rotation_deg=7, drift_seconds=2, misses=0.25, outliers=0.2, flips=0.02
)
