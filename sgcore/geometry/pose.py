"""Rigid transforms. `T_a_b` takes coordinates in frame b to frame a, so `T_a_b @ T_b_c` is `T_a_c`."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry import quaternion

Index = int | slice | list[int] | Ints | Bools | EllipsisType | None


@dataclass(frozen=True, slots=True, eq=False)
class Pose:
    """A batch of poses. Indexing and broadcasting act on the batch axes, as for an array of that shape."""

    wxyz: Floats  # (4, *batch)
    position: Floats  # (3, *batch)

    @staticmethod
    def identity(*batch: int) -> "Pose":
        return Pose.translation(np.zeros((3, *batch)))

    @staticmethod
    def translation(position: Floats) -> "Pose":
        wxyz = np.zeros((4, *position.shape[1:]))
        wxyz[0] = 1
        return Pose(wxyz, position)

    @staticmethod
    def from_matrix(matrix: Floats) -> "Pose":
        """From (*batch, 3 or 4, 4) matrices, laid out as other libraries have them."""
        rows = np.moveaxis(matrix, (-2, -1), (0, 1))
        return Pose(quaternion.from_matrix(rows[:3, :3]), rows[:3, 3])

    @staticmethod
    def stack(poses: Sequence["Pose"]) -> "Pose":
        """Along a new first batch axis."""
        return Pose.concatenate([pose[None] for pose in poses])

    @staticmethod
    def concatenate(poses: Sequence["Pose"]) -> "Pose":
        """Along the first batch axis."""
        if not poses:
            return Pose.identity(0)
        return Pose(np.concatenate([p.wxyz for p in poses], 1), np.concatenate([p.position for p in poses], 1))

    @staticmethod
    def where(condition: Bools, chosen: "Pose", otherwise: "Pose") -> "Pose":
        return Pose(
            np.where(condition, chosen.wxyz, otherwise.wxyz), np.where(condition, chosen.position, otherwise.position)
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.wxyz.shape[1:]

    def repeated(self, count: int) -> "Pose":
        """Along a new last batch axis."""
        return Pose(self.wxyz[..., None].repeat(count, -1), self.position[..., None].repeat(count, -1))

    def matrix(self) -> Floats:
        """As (*batch, 4, 4) matrices."""
        rows = np.zeros((4, 4, *self.shape))
        rows[:3, :3], rows[:3, 3], rows[3, 3] = quaternion.to_matrix(self.wxyz), self.position, 1
        return np.moveaxis(rows, (0, 1), (-2, -1))

    def apply(self, points: Floats) -> Floats:
        x, y, z = quaternion.rotate(self.wxyz, points)
        return np.array([x + self.position[0], y + self.position[1], z + self.position[2]])

    def inverse(self) -> "Pose":
        wxyz = quaternion.inverse(self.wxyz)
        return Pose(wxyz, -quaternion.rotate(wxyz, self.position))

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(quaternion.multiply(self.wxyz, other.wxyz), self.apply(other.position))

    def copy(self) -> "Pose":
        return Pose(self.wxyz.copy(), self.position.copy())

    def __setitem__(self, index: Index, poses: "Pose") -> None:
        """For filling in a `copy`; poses that have been handed on are never changed."""
        self.wxyz[:, index], self.position[:, index] = poses.wxyz, poses.position

    def __getitem__(self, index: Index | tuple[Index, ...]) -> "Pose":
        batch = (slice(None), *(index if isinstance(index, tuple) else (index,)))
        return Pose(self.wxyz[batch], self.position[batch])
