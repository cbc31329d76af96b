"""Chapter 4's scene: one 10 cm cube above another, in a cubic metre. Gaps are in centimetres, as in its figures."""

from dataclasses import replace

import numpy as np

from scenescope.lab.definition import Slider
from sgcore.arrays import Floats, Ints
from sgcore.geometry.graph import WORLD, SceneGraphs
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT, FACE_NAMES
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import FACE_PAIRS, Prior

CM = 0.01
BOUNDS: Floats = np.array([[-0.5] * 3, [0.5] * 3])
LOWER, UPPER = 0, 1
_SIDE = 0.1

# Every structure of two cubes, by number: both float; the upper rests on the lower, by each pair of faces; the reverse.
STRUCTURES = 1 + 2 * FACE_PAIRS
FLOATING, STACKED = 0, 1 + FACE_NAMES.index("+z") * FACE_COUNT + FACE_NAMES.index("-z")
_PARENTS = np.repeat([[WORLD, WORLD, UPPER], [WORLD, LOWER, WORLD]], [1, FACE_PAIRS, FACE_PAIRS], axis=1)
_FACES = np.array(np.divmod((np.arange(STRUCTURES) - 1) % FACE_PAIRS, FACE_COUNT))[:, None].repeat(2, 1)

SIGMA_SLACK = Slider("sigma_slack_cm", "σ slack", "cm", 1, 0.2, 3, "The deviation of the gap in a contact.", log=True)
SIGMA_INLIER = Slider("sigma_inlier_cm", "σ inlier", "cm", 0.5, 0.2, 3, "The deviation of a good detection.", log=True)


def prior_of(settings: ThesisSettings) -> Prior:
    return Prior(settings, BOUNDS, np.full((3, 2), _SIDE), np.zeros(2, bool))


def raised(heights_cm: Floats) -> Pose:
    return Pose.translation(np.multiply.outer([0, 0, CM], heights_cm))


def graphs_at(gaps_cm: Floats, structures: Ints | int) -> SceneGraphs:
    """The lower cube's top is at height 0."""
    poses = raised(np.array([0 * gaps_cm - _SIDE / CM / 2, gaps_cm + _SIDE / CM / 2]))
    structures = np.broadcast_to(structures, gaps_cm.shape)
    floating = SceneGraphs.floating(np.full((3, 2), _SIDE), poses)
    return replace(floating, parents=_PARENTS[:, structures], faces=_FACES[..., structures])


def structures_of(graphs: SceneGraphs) -> Ints:
    """(2, N): for each cube, the number of the structure in which it alone rests as it does here."""
    first = np.array([[1 + FACE_PAIRS], [1]])
    return np.where(graphs.in_contact, first + graphs.faces[0] * FACE_COUNT + graphs.faces[1], FLOATING)
