"""A room's boxes, stood upright and squared to its walls, so that nothing depends on how its file was laid out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, cross
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.scene import Scene

SHELL_LABELS = ("floor", "room")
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


@dataclass(frozen=True, eq=False)
class Room:
    """A scene's objects, which are the leaves of every hierarchy. The floor is at z = 0."""

    leaves: Boxes
    is_shell: Bools  # (N,): the floor, a wall or the room itself, which is nobody's neighbour
    walls: Floats  # (2, 2): the low and the high corner of the floor plan

    @staticmethod
    def of(scene: Scene) -> "Room":
        if missing := [item.name for item in scene.objects if item.pose is None]:
            raise ValueError(f"a room needs every object's pose, and {missing[0]!r} has none")
        poses = Pose.stack([item.pose for item in scene.objects if item.pose is not None])
        sizes = np.array([item.shape.size for item in scene.objects]).T
        if scene.up is not None:
            poses = Pose(quaternion.inverse(quaternion.from_z_to(scene.up)), np.zeros(3))[None] @ poses
        boxes = _squared(Boxes.sorting_axes(poses.position, quaternion.to_matrix(poses.wxyz), sizes))
        is_shell = _shells(boxes, [item.label for item in scene.objects])
        plan = boxes[is_shell] if (is_shell & (boxes.size[1] > 1)).any() else boxes  # a wall alone gives no plan
        floor = _floor_height(boxes if is_shell.all() else boxes[~is_shell], boxes[is_shell])
        leaves = Boxes(boxes.centre - np.array([[0], [0], [floor]]), boxes.axes, boxes.size)
        return Room(leaves, is_shell, np.array([plan.low[:2].min(1), plan.high[:2].max(1)]))

    def holds_shell(self, sets: Sequence[Sequence[int]]) -> Bools:
        return np.array([self.is_shell[list(members)].any() for members in sets], bool)


def _squared(boxes: Boxes) -> Boxes:
    """Turned so that the commonest heading, to a quarter turn, lies along the axes."""
    headings = (boxes.axes[0, 0] + 1j * boxes.axes[1, 0]) ** 4
    weights, common = np.sqrt(boxes.bulk), np.exp(2j * np.pi * np.arange(90) / 90)
    common = common[(np.exp(-20 * np.abs(common[:, None] - headings) ** 2) @ weights).argmax()]
    for sharpness in (20, 2000):
        common = np.exp(1j * np.angle(np.exp(-sharpness * np.abs(common - headings) ** 2) * weights @ headings))
    turn = quaternion.to_matrix(quaternion.from_rotation_vector(np.array([0, 0, -np.angle(common) / 4])))
    return Boxes(turn @ boxes.centre, np.einsum("ij,jkn->ikn", turn, boxes.axes), boxes.size)


def _shells(boxes: Boxes, labels: Sequence[str | None]) -> Bools:
    """What is labelled so, or else whatever has the footprint of a room or stands like a wall."""
    is_named = np.array([(label or "").casefold() in SHELL_LABELS for label in labels])
    if is_named.any():
        return is_named
    plan, (long, short, height) = boxes.high[:2].max(1) - boxes.low[:2].min(1), boxes.size
    is_wall = (long > max(2.5, 0.6 * plan.min())) & (short < 0.3) & (height > 2)
    return is_wall | (long * short > np.clip(0.6 * plan.prod(), 6, 20))


def _floor_height(things: Boxes, shells: Boxes) -> float:
    """A slab's top or a room's bottom, if anything stands on it. Else the lowest bottom, but for a few that sink."""
    faces = np.where(shells.centre[2] < np.quantile(things.low[2], 0.1) + 0.1, shells.high[2], shells.low[2])
    borne = (np.abs(faces[:, None] - things.low[2]) < 0.02).sum(1)
    if borne.any():
        return float(faces[borne.argmax()])
    return float(np.quantile(things.low[2], 0.04, weights=np.sqrt(things.bulk), method="inverted_cdf"))
