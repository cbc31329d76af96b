"""A picture as line segments, in the world or in pixels, with all that a painter needs to stroke them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenescope.figures.view import Layer
from sgcore.arrays import Floats, Ints
from sgcore.geometry.pose import Pose

HALO_COLOUR = "#000000"
HALO_OPACITY = 0.55  # times the stroke's own


class Stroke(NamedTuple):
    """One path's style. Lengths are in pixels of the screen, whatever the zoom."""

    layer: Layer
    object: str | None  # the name to highlight and pick it by
    colour: str  # "#rrggbb"
    opacity: float = 1.0
    width: float = 1.0
    dash: tuple[float, ...] = ()  # lengths on and off
    halo: float = 0.0  # first stroke the path this much wider in HALO_COLOUR, so that it shows on any photo
    fill: float = 0.0  # the opacity of the inside, of a path that is one closed line


Path = tuple[Stroke, Floats]  # with its (S, 2, 3) segments


@dataclass(frozen=True, eq=False)
class Drawing:
    """Paint the strokes in order, with round caps. A segment that starts where the last one ended continues it.

    In pixels, integers are pixels' centres: the image spans −0.5 to width − 0.5.
    """

    strokes: tuple[Stroke, ...]
    offsets: Ints  # (len(strokes) + 1,): stroke i has the segments from offsets[i] up to offsets[i + 1]
    segments: Floats  # (S, 2, 3) in the world, or (S, 2, 2) in pixels

    @staticmethod
    def of(paths: Iterable[Path]) -> "Drawing":
        drawn = [path for path in paths if len(path[1])]
        return Drawing(
            tuple(stroke for stroke, _ in drawn),
            np.cumsum([0, *(len(segments) for _, segments in drawn)]),
            np.concatenate([np.zeros((0, 2, 3)), *(segments for _, segments in drawn)]),
        )

    def paths(self) -> list[Path]:
        return list(zip(self.strokes, np.split(self.segments, self.offsets[1:-1]), strict=False))


def transformed(segments: Floats, pose: Pose) -> Floats:
    matrix = pose.matrix()
    return (segments.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]).reshape(-1, 2, 3)


def polyline(points: Floats) -> Floats:
    """(..., P − 1, 2, 3) segments through (..., P, 3) points."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], -2)
