"""From a modeller's scene graph to a Scene: z up, in metres, with a box for each part and the graph as its groups."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats.models.graph import Model, Node, Notes
from scenescope.formats.rows import FARTHEST
from scenescope.rooms.boxes import boxed, upright_axes
from scenescope.rooms.frame import UP
from sgcore.arrays import Floats
from sgcore.geometry.shape import Mesh
from sgcore.scene import TABLE_NAME, WORLD_NAME, Group, Scene, SceneObject

_LONGEST_NAME = 180


def scene_of(model: Model, path: Path, T_room_file: Floats) -> Scene:
    """The (4, 4) matrix may scale. Names depend on the file alone, so labels outlast a change of scale or axis."""
    builder = _Builder(path)
    with np.errstate(all="ignore"):  # what overflows is refused by name
        tops = builder.members(_unwrapped(model.root), T_room_file, "", 0, is_top=True)
    if not builder.objects:
        raise UserError(f"{path}: all its parts are single points. Check the scale of its nodes.")
    known = {item.name for item in builder.objects} | {WORLD_NAME}
    objects = (item if item.supported_by in known else replace(item, supported_by=None) for item in builder.objects)
    return Scene(tuple(objects), up=UP, hierarchy=tuple(t for t in tops if isinstance(t, Group)), credit=model.credit)


def _unwrapped(node: Node) -> Node:
    """Exporters wrap the whole scene in nodes that say nothing."""
    while not node.meshes and len(inner := [child for child in node.children if child.parts]) == 1:
        if inner[0].notes or inner[0].parts == 1:
            break
        node = replace(inner[0], matrix=node.matrix @ inner[0].matrix)
    return node


class _Builder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.objects: list[SceneObject] = []
        self.uses = Counter([WORLD_NAME])

    def members(self, node: Node, matrix: Floats, outer: str, depth: int, is_top: bool = False) -> list[Group | str]:
        """A chain of only children is one member, under the outermost name: exporters number the inner ones."""
        matrix, children = matrix @ node.matrix, [child for child in node.children if child.parts]
        name, notes = node.name if node.notes else outer or node.name, node.notes or Notes()
        if len(node.meshes) == 1 and not children:
            return self._part(name, node.meshes[0], matrix, node.notes)
        if not node.meshes and len(children) == 1 and not node.notes and not is_top:
            return self.members(children[0], matrix, name, depth)
        limits.check(depth, limits.ROOM_DEPTH, "levels of groups", self.path, "Flatten the scene in the modeller.")
        own = "" if is_top else self._unique(name or "group")
        members = [part for mesh in node.meshes for part in self._part(name, mesh, matrix, None)]
        members += [member for child in children for member in self.members(child, matrix, "", depth + 1)]
        if is_top or not members:
            return members
        return [Group(own, notes.label, tuple(members), notes.is_object, notes.confidence)]

    def _part(self, name: str, mesh: Mesh, matrix: Floats, notes: Notes | None) -> list[Group | str]:
        linear = matrix[:3, :3]
        vertices = linear @ mesh.vertices + matrix[:3, 3:]
        if not np.abs(vertices).max() < FARTHEST:
            raise UserError(f"{self.path}: the part {name!r} has coordinates that are huge, or no numbers. Mend it.")
        if not np.ptp(vertices, axis=1).any():
            return []  # scaled to nothing, which is how some exporters hide a node
        own_axes = linear / np.linalg.norm(linear, axis=0)
        has_own_box = notes and np.allclose(own_axes.T @ own_axes, np.eye(3), atol=1e-5) and np.linalg.det(linear) > 0
        triangles = mesh.triangles if np.linalg.det(linear) > 0 else mesh.triangles[::-1]
        shape, pose = boxed(Mesh(vertices, triangles, mesh.colour), own_axes if has_own_box else upright_axes(vertices))
        # In a scene file that name would make it the tabletop of the filters.
        name = self._unique(f"{name}.1" if name == TABLE_NAME and not notes else name or "part")
        notes = notes or Notes()
        shape = replace(shape, mesh=None) if notes.is_box else shape
        self.objects.append(SceneObject(name, shape, name, notes.label, pose, notes.supported_by, notes.confidence))
        return [name]

    def _unique(self, name: str) -> str:
        unique = name = "".join(letter if letter.isprintable() else " " for letter in name[:200])
        while unique in self.uses:
            self.uses[name] += 1
            unique = f"{name[:_LONGEST_NAME]}.{self.uses[name]}"
        self.uses[unique] += 1
        return unique
