"""Sizes and intrinsics from the corners that DOPE writes with each pose, since its files record neither.

A cuboid's eight pixels fix the 3×4 matrix that takes a cube's corners to them. That is K·[R·edges | centre], up to
a scale, so the pose gives K, and K gives the edges.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sgcore.arrays import Floats, unit
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera

Box = tuple[Floats, Floats]  # size and centre, in the model's frame and the file's unit

# Round the front face, then round the back in the same way. Which axis is which differs between generators.
_CORNERS = np.array([[1, -1, -1, 1] * 2, [1, 1, -1, -1] * 2, [1] * 4 + [-1] * 4, [1] * 8], float).T
_MOST_USED = 30
_MOST_PIXELS_OFF = 0.05  # the corners are projections, not measurements
_MOST_SKEW = 0.02


@dataclass(frozen=True, eq=False)
class Boxes:
    records: list[dict[str, Any]]
    rotations: Floats  # (N, 4) or (N, 9)
    positions: Floats
    stated_camera: Camera | None  # in the same files

    @cached_property
    def camera(self) -> Camera | None:
        """Unless stated, the one under which the poses give the corners, each cuboid being centred on its location."""
        if self.stated_camera:
            return self.stated_camera
        found = [
            (values, np.abs(_local_edges(values, rotation, projection)))
            for rotation, position, projection in self._projections(None)
            for values in _intrinsics(rotation, position, projection)
        ]
        fitting = [values for values, edges in found if _is_square(edges)]
        if not fitting:
            return None
        fx, fy, cx, cy = np.median(fitting, 0).round(3).tolist()
        return Camera(fx, fy, cx, cy, 0, 0)

    def stated(self, kind: str) -> Box | None:
        """NDDS also writes the corners in the camera's frame."""
        for rotation, position, corners in self._with(kind, "cuboid", 3):
            local = (corners - position) @ rotation
            if (size := np.ptp(local, axis=0)).min() > 0:
                return size, local.mean(0)
        return None

    def fitted(self, kind: str) -> Box | None:
        if (camera := self.camera) is None:
            return None
        values, views = np.array([camera.fx, camera.fy, camera.cx, camera.cy]), []
        for rotation, position, projection in self._projections(kind):
            if _is_square(edges := np.abs(_local_edges(values, rotation, projection))):
                views.append((rotation, position, _unprojected(values, projection)[:, 3], edges.max(1)))
        if not views:
            return None
        # The centre lies on its ray in every view. Where that leaves it free, it is the point nearest the origin.
        across = [np.eye(3) - np.outer(unit(ray), unit(ray)) for _, _, ray, _ in views]
        left = np.concatenate([plane @ view[0] for plane, view in zip(across, views, strict=True)])
        right = np.concatenate([-plane @ view[1] for plane, view in zip(across, views, strict=True)])
        centre = np.linalg.lstsq(left, right, rcond=0.1)[0]
        size = np.median([2 * edges * (position + rotation @ centre)[2] for rotation, position, _, edges in views], 0)
        return (np.abs(size), centre * (np.linalg.norm(centre) > 1e-3 * np.linalg.norm(size)))

    def _projections(self, kind: str | None) -> Iterator[tuple[Floats, Floats, Floats]]:
        for rotation, position, pixels in self._with(kind, "projected_cuboid", 2):
            equations = np.zeros((8, 2, 11))
            equations[:, 0, :4] = equations[:, 1, 4:8] = _CORNERS
            equations[:, :, 8:] = -pixels[:, :, None] * _CORNERS[:, None, :3]
            solution = np.linalg.lstsq(equations.reshape(16, 11), pixels.ravel())[0]
            if np.abs(equations @ solution - pixels).max() < _MOST_PIXELS_OFF:
                yield rotation, position, np.r_[solution, 1].reshape(3, 4)

    def _with(self, kind: str | None, key: str, width: int) -> Iterator[tuple[Floats, Floats, Floats]]:
        """The first few poses of a class that have eight corners under this key."""
        rows = (row for row, record in enumerate(self.records) if kind in (None, record["class"]) and record.get(key))
        for row in itertools.islice(rows, _MOST_USED):
            try:
                corners = np.array(self.records[row][key][:8], float).reshape(8, width)
            except (TypeError, ValueError, KeyError, OverflowError):
                continue
            rotation, position = self.rotations[row], self.positions[row]
            if (np.abs(np.r_[corners.ravel(), rotation, position]) < 1e9).all() and rotation.any() and position.any():
                matrix = quaternion.to_matrix(unit(rotation)) if len(rotation) == 4 else rotation.reshape(3, 3)
                yield matrix, position, corners


def _intrinsics(rotation: Floats, position: Floats, projection: Floats) -> Iterator[Floats]:
    """fx, fy, cx, cy for each order of the axes under which they vanish, and the centre shows, where they should."""
    for order in itertools.permutations(range(3)):
        directions = np.c_[rotation[:, order], unit(position)]
        columns = projection / np.linalg.norm(projection, axis=0).clip(1e-12)
        fits = []
        for axis in (0, 1):
            left = np.c_[directions[axis], directions[2]] * columns[2, :, None]
            right = columns[axis] * directions[2]
            solution = np.linalg.lstsq(left, right)[0]
            if np.abs(left @ solution - right).max() < 1e-3 and solution[0] > 0:
                fits.append(solution)
        if len(fits) == 2:
            yield np.array(fits).T.ravel()


def _unprojected(intrinsics: Floats, projection: Floats) -> Floats:
    """The half edges and the centre, in the camera's frame, for a centre at depth 1."""
    fx, fy, cx, cy = intrinsics
    return np.linalg.solve(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), projection)


def _local_edges(intrinsics: Floats, rotation: Floats, projection: Floats) -> Floats:
    return rotation.T @ _unprojected(intrinsics, projection)[:, :3]


def _is_square(edges: Floats) -> bool:
    """Each edge runs along an axis of its own."""
    return len(set(edges.argmax(0))) == 3 and bool((edges.sum(0) < (1 + _MOST_SKEW) * edges.max(0)).all())
