"""A scene's objects, stood upright and squared to the walls, so that nothing depends on how its file was laid out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Bools, Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.grammar.boxes import Boxes
from sgcore.grammar.shell import floor_height, shells
from sgcore.scene import Scene


@dataclass(frozen=True, eq=False)
class Room:
    """A scene's objects, which are the leaves of every hierarchy. The floor is at z = 0."""

    leaves: Boxes
    is_shell: Bools  # (N,): the floor, a wall or the room itself, which is nobody's neighbour
    walls: Floats  # (2, 2): the low and the high corner of the floor plan
    scale: float = 1.0  # by which the scene's lengths have been divided

    @staticmethod
    def of(scene: Scene) -> "Room":
        if missing := [item.name for item in scene.objects if item.pose is None]:
            raise ValueError(f"a room needs every object's pose, and {missing[0]!r} has none")
        poses = Pose.stack([item.pose for item in scene.objects if item.pose is not None])
        sizes = np.array([item.shape.size for item in scene.objects]).T
        if scene.up is not None:
            poses = Pose(quaternion.inverse(quaternion.from_z_to(scene.up)), np.zeros(3))[None] @ poses
        boxes = _squared(Boxes.sorting_axes(poses.position, quaternion.to_matrix(poses.wxyz), sizes))
        is_shell = shells(boxes, [item.label for item in scene.objects])
        plan = boxes[is_shell] if (is_shell & (boxes.size[1] > 1)).any() else boxes  # a wall alone gives no plan
        floor = floor_height(boxes if is_shell.all() else boxes[~is_shell], boxes[is_shell])
        leaves = Boxes(boxes.centre - np.array([[0], [0], [floor]]), boxes.axes, boxes.size)
        return Room(leaves, is_shell, np.array([plan.low[:2].min(1), plan.high[:2].max(1)]))

    def shrunk(self, scale: float) -> "Room":
        leaves = Boxes(self.leaves.centre / scale, self.leaves.axes, self.leaves.size / scale)
        return Room(leaves, self.is_shell, self.walls / scale, self.scale * scale)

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
