"""Pose errors over an object's surface, for (N,) estimates and truths in the camera's frame.

The definitions are BOP's. Each error is the least over the poses that look like the true one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from sgcore.arrays import Floats, dot
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape

_BOX_POINTS = 5000
_SAMPLE_POINTS = 512
_OUTLINE_DIRECTIONS, _ROUGH_DIRECTIONS = 1024, 128
_SPINS, _HALVINGS = 12, 10  # a spin is found to within 30° / 2¹⁰
_AT_ONCE = 1 << 17  # poses times points; keeps the arrays in the processor's cache


@dataclass(frozen=True, eq=False)
class Surface:
    shape: Shape

    @cached_property
    def points(self) -> Floats:
        """(3, V): the mesh's vertices, or else an even grid over the box."""
        return _box_grid(self.shape.size) if self.shape.mesh is None else self.shape.mesh.vertices

    @cached_property
    def diameter(self) -> float:
        """The greatest distance between two of its points."""
        return float(scipy.spatial.distance.pdist(self._outline.T).max(initial=0))

    def corner_error(self, estimates: Pose, truths: Pose) -> Floats:
        """MSSD over the corners of the box, which needs no mesh."""
        corners = self.shape.corners
        return _farthest(estimates, self._alike(estimates, truths, _farthest, corners), corners)

    def mssd(self, estimates: Pose, truths: Pose) -> Floats:
        """The farthest that any point is from its true place."""
        return _farthest(estimates, self._alike(estimates, truths, _farthest, self._rough_outline), self.points)

    def mspd(self, estimates: Pose, truths: Pose, camera: Camera) -> Floats:
        """The same in the image, in pixels. It is infinite for an object that is not wholly in front of the camera."""

        def farthest(estimates: Pose, truths: Pose, points: Floats) -> Floats:
            return _farthest_in_image(estimates, truths, points, camera)

        return farthest(estimates, self._alike(estimates, truths, farthest, self._rough_outline), self._outline)

    def add_and_adds(self, estimates: Pose, truths: Pose) -> tuple[Floats, Floats]:
        """The mean distance from each true point to the same point of the estimate, and to its nearest point."""
        alike = self._alike(estimates, truths, _average, self._sample)
        nearest = [
            self._tree.query((rows @ _homogeneous(self._sample)).transpose(0, 2, 1))[0].mean(1)
            for rows in _chunks((estimates.inverse() @ alike).matrix()[:, :3], _SAMPLE_POINTS)
        ]
        return _average(estimates, alike, self.points), np.concatenate(nearest)

    def plain_add(self, estimates: Pose, truths: Pose) -> Floats:
        """ADD as most papers give it, blind to symmetry."""
        return _average(estimates, truths, self.points)

    @cached_property
    def _tree(self) -> "scipy.spatial.KDTree":
        # Cells that are not shrunk to their points answer far queries several times as fast.
        return scipy.spatial.KDTree(self.points.T, leafsize=32, compact_nodes=False, balanced_tree=False)

    @cached_property
    def _sample(self) -> Floats:
        """Even steps through the tree's order are spread as the points themselves are."""
        count = min(total := self.points.shape[1], _SAMPLE_POINTS)
        return self.points[:, self._tree.indices[((np.arange(count) + 0.5) * total / count).astype(int)]]

    @cached_property
    def _outline(self) -> Floats:
        return _extremes(self.points, _OUTLINE_DIRECTIONS)

    @cached_property
    def _rough_outline(self) -> Floats:
        return _extremes(self._outline, _ROUGH_DIRECTIONS)

    def _alike(
        self, estimates: Pose, truths: Pose, error: Callable[[Pose, Pose, Floats], Floats], points: Floats
    ) -> Pose:
        """Of the poses that look like the truths, those with the least error over the points."""
        symmetry = self.shape.symmetry
        if symmetry.is_trivial:
            return truths

        def turned(poses: Pose, wxyz: Floats) -> Pose:
            pivot = symmetry.pivot[:, None]
            return poses @ Pose(wxyz, pivot - quaternion.rotate(wxyz, pivot))

        def best(options: list[Pose], start: tuple[Pose, Floats] | None = None) -> tuple[Pose, Floats]:
            chosen, least = start or (options[0], np.full(truths.shape, np.inf))
            for option in options:
                errors = error(estimates, option, points)
                chosen, least = Pose.where(errors < least, option, chosen), np.minimum(errors, least)
            return chosen, least

        def best_spun(poses: Pose, axis: Floats) -> Pose:
            def spun(poses: Pose, angle: Floats | float) -> Pose:
                return turned(poses, quaternion.from_rotation_vector(axis[:, None] * angle))

            # The search starts at the spin that is turned most like the estimate, so a true equivalent scores zero.
            relative = quaternion.multiply(quaternion.inverse(poses.wxyz), estimates.wxyz)
            nearest, step = 2 * np.arctan2(axis @ relative[1:], relative[0]), 2 * np.pi / _SPINS
            found = best([spun(poses, nearest + step * count) for count in range(_SPINS)])
            for _ in range(_HALVINGS):
                step /= 2
                found = best([spun(found[0], step), spun(found[0], -step)], found)
            return found[0]

        options = [turned(truths, turn[:, None]) for turn in symmetry.turns.T]
        return best(options if symmetry.axis is None else [best_spun(each, symmetry.axis) for each in options])[0]


def area_under_curve(errors: Floats, limit: float) -> float:
    """Of the share of errors under a threshold, as that goes from 0 to the limit; 1 is perfect."""
    return float(1 - np.minimum(errors, limit).mean() / limit)


def mean_recall(errors: Floats) -> float:
    """Over the thresholds 5, 10, …, 50: BOP's, for errors in percent of the diameter or pixels of 640."""
    return float((errors[:, None] < np.arange(5, 51, 5)).mean())


def _farthest(estimates: Pose, truths: Pose, points: Floats) -> Floats:
    squares = np.concatenate([each.max(1) for each in _squared_distances(estimates, truths, points)])
    return np.sqrt(np.abs(squares))


def _average(estimates: Pose, truths: Pose, points: Floats) -> Floats:
    return np.concatenate([np.sqrt(np.abs(each)).mean(1) for each in _squared_distances(estimates, truths, points)])


def _squared_distances(estimates: Pose, truths: Pose, points: Floats) -> Iterator[Floats]:
    """|M p|² is linear in the ten products of p's coordinates, so one matrix product serves all poses and points."""
    difference, (rows, columns) = (estimates.matrix() - truths.matrix())[:, :3], np.triu_indices(4)
    weights = (difference.mT @ difference)[:, rows, columns] * np.where(rows == columns, 1, 2)
    products = _homogeneous(points)[rows] * _homogeneous(points)[columns]
    return (some @ products for some in _chunks(weights, points.shape[1]))


def _farthest_in_image(estimates: Pose, truths: Pose, points: Floats, camera: Camera) -> Floats:
    found = []
    for some in _chunks(np.stack([estimates.matrix(), truths.matrix()], 1)[:, :, :3], 8 * points.shape[1]):
        placed = (some.transpose(2, 1, 0, 3).reshape(-1, 4) @ _homogeneous(points)).reshape(3, 2, -1, points.shape[1])
        with np.errstate(all="ignore"):
            apart = np.subtract(*camera.project(placed).swapaxes(0, 1))
            found.append(np.where(placed[2].min((0, 2)) > 0, np.sqrt(dot(apart, apart).max(1)), np.inf))
    return np.concatenate(found)


def _chunks(rows: Floats, points: int) -> list[Floats]:
    return np.array_split(rows, 1 + min(len(rows), len(rows) * points // _AT_ONCE))


def _homogeneous(points: Floats) -> Floats:
    return np.concatenate([points, np.ones((1, points.shape[1]))])


def _extremes(points: Floats, count: int) -> Floats:
    """The outermost points in so many directions, which follow a Fibonacci spiral."""
    height, turn = 1 - (2 * np.arange(count) + 1) / count, np.pi * (3 - np.sqrt(5)) * np.arange(count)
    directions = np.c_[np.sqrt(1 - height**2)[:, None] * np.c_[np.cos(turn), np.sin(turn)], height]
    return points[:, np.unique(np.concatenate([(d @ points).argmax(1) for d in _chunks(directions, points.shape[1])]))]


def _box_grid(size: Floats) -> Floats:
    spacing = max(np.sqrt(2 * size @ np.roll(size, 1) / _BOX_POINTS), size.max() / _BOX_POINTS**0.5, 1e-9)
    lines = [np.linspace(-side / 2, side / 2, 2 + int(side / spacing)) for side in size]
    faces = [np.meshgrid(*lines[:axis], lines[axis][[0, -1]], *lines[axis + 1 :]) for axis in range(3)]
    return np.unique(np.concatenate([np.reshape(face, (3, -1)) for face in faces], 1), axis=1)
