"""Batches of upright boxes: their unions, and which are near which."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, cross
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose

_THINNEST = 1e-3
_ROWS_AT_ONCE = 128  # keeps arrays over all pairs small


@dataclass(frozen=True, eq=False)
class Boxes:
    centre: Floats  # (3, N)
    axes: Floats  # (3, 3, N), as columns: the long side, the short side, and the most upright one
    size: Floats  # (3, N), in that order

    @staticmethod
    def sorting_axes(centre: Floats, axes: Floats, size: Floats) -> "Boxes":
        is_upright = np.arange(3)[:, None] == np.abs(axes[2]).argmax(0)
        order = np.where(is_upright, np.inf, -size).argsort(0, stable=True)
        long, short, _ = np.moveaxis(np.take_along_axis(axes, order[None], 1), 1, 0)
        sorted_size = np.maximum(np.take_along_axis(size, order, 0), _THINNEST)
        return Boxes(centre, np.stack([long, short, cross(long, short)], 1), sorted_size)

    @staticmethod
    def concatenate(several: Sequence["Boxes"]) -> "Boxes":
        fields = zip(*((boxes.centre, boxes.axes, boxes.size) for boxes in several), strict=True)
        return Boxes(*(np.concatenate(arrays, -1) for arrays in fields))

    def __len__(self) -> int:
        return self.size.shape[1]

    def __getitem__(self, index: Ints | Bools | slice | list[int]) -> "Boxes":
        return Boxes(self.centre[:, index], self.axes[..., index], self.size[:, index])

    @cached_property
    def reach(self) -> Floats:
        """From the centre, along the room's axes."""
        return np.einsum("ijn,jn->in", np.abs(self.axes), self.size) / 2

    @cached_property
    def low(self) -> Floats:
        return self.centre - self.reach

    @cached_property
    def high(self) -> Floats:
        return self.centre + self.reach

    @cached_property
    def bulk(self) -> Floats:
        """A volume that does not vanish for a table top."""
        return (self.size + 0.1).prod(0)

    @property
    def poses(self) -> Pose:
        return Pose(quaternion.from_matrix(self.axes), self.centre)

    def bulkiest_first(self) -> Ints:
        return np.lexsort((*self.centre.round(4), -self.bulk.round(9)))

    def extents_of(self, others: "Boxes") -> tuple[Floats, Floats]:
        """The low and high corner of each other box, in the frame of the box at the same index."""
        centre = np.einsum("ijn,in->jn", self.axes, others.centre - self.centre)
        reach = np.einsum("jkn,kn->jn", np.abs(np.einsum("ijn,ikn->jkn", self.axes, others.axes)), others.size) / 2
        return centre - reach, centre + reach

    def unions(self, sets: Sequence[Sequence[int]]) -> "Boxes":
        """The box round each set of boxes, turned as its bulkiest member is."""
        if not sets:
            return self[:0]
        lengths = np.array([len(members) for members in sets])
        starts, members = lengths.cumsum() - lengths, np.concatenate(sets)
        owners = np.arange(len(sets)).repeat(lengths)
        frames = self[members[np.lexsort((-self.bulk[members], owners))[starts]]]
        lows, highs = frames[owners].extents_of(self[members])
        low, high = np.minimum.reduceat(lows, starts, 1), np.maximum.reduceat(highs, starts, 1)
        centre = frames.centre + np.einsum("ijn,jn->in", frames.axes, (low + high) / 2)
        return Boxes.sorting_axes(centre, frames.axes, high - low)

    def gaps_to(self, others: "Boxes") -> Floats:
        """(N, M), between the boxes' bounds along the room's axes."""
        apart = np.abs(self.centre[..., None] - others.centre[:, None]) - self.reach[..., None] - others.reach[:, None]
        return np.linalg.norm(np.maximum(apart, 0), axis=0)

    def chunks(self) -> list[slice]:
        return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(self), _ROWS_AT_ONCE)]

    def near_pairs(self, within: float, each: int) -> tuple[Ints, Ints]:
        """Every box, and up to `each` of the nearest that come before it in `bulkiest_first`."""
        rank, pairs = self.bulkiest_first().argsort(), [np.zeros((2, 0), int)]
        for rows in self.chunks():
            gaps = self[rows].gaps_to(self)
            apart = np.linalg.norm(self.centre[:, rows, None] - self.centre[:, None], axis=0)
            nearness = np.where((gaps <= within) & (rank < rank[rows, None]), gaps + 0.01 * apart, np.inf)
            nearest = nearness.argsort(1)[:, :each]
            row, column = np.nonzero(np.isfinite(np.take_along_axis(nearness, nearest, 1)))
            pairs.append(np.array([row + rows.start, nearest[row, column]]))
        smaller, larger = np.concatenate(pairs, 1)
        return smaller, larger
