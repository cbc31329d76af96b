"""From a scene file's checked keys to the Scene: shapes, poses, supports and the hierarchy."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np

from scenescope.access import Access
from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.formats.meshes import shape_around, shape_with_mesh
from scenescope.formats.models import named_meshes
from scenescope.formats.questions import Incomplete, Question, choice
from scenescope.formats.rows import METRES
from scenescope.formats.scene_schema import ContactKeys, GroupKeys, ObjectKeys, Posed, SceneFile, Viewpoint
from sgcore.arrays import Floats, cross, unit
from sgcore.geometry import quaternion
from sgcore.geometry.contact import Contact, FacePair
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_NAMES, Mesh, Shape
from sgcore.geometry.symmetry import Symmetry
from sgcore.observation import FRAMES_PER_SECOND
from sgcore.scene import TABLE_NAME, WORLD_NAME, Group, Scene, SceneObject

_LARGEST_OBJECT = 50.0  # metres
_LEAST_SPREAD = 0.02  # of the smallest object
_MOST_TURNS = 120


@dataclass(frozen=True, eq=False)
class SceneDocument:
    keys: SceneFile
    path: Path
    access: Access
    is_implied: bool = False  # there is no file: `path` is data in some format
    written: dict[str, Any] | None = None  # the file's keys before they were checked
    _parts: dict[Path, dict[str, Mesh]] = field(default_factory=dict, init=False)  # of each file of many meshes

    @property
    def data(self) -> Path | None:
        return self.path if self.is_implied else self.file(self.keys.data) if self.keys.data else None

    @property
    def metres(self) -> float:
        return METRES[self.keys.units]

    @property
    def frame_rate(self) -> float:
        return self.keys.frame_rate or FRAMES_PER_SECOND

    def file(self, name: str) -> Path:
        """Paths are relative to the scene file, and may have been written on Windows."""
        return self.path.parent / Path(name.replace("\\", "/")).expanduser()

    def mistake(self, key: str, message: str) -> UserError:
        return UserError(f"{self.path}, {key}: {message}")

    def scene(self, beside: tuple[SceneObject, ...] = ()) -> Scene:
        """The file's objects follow those of `beside`."""
        objects = tuple(self.objects(self.keys.objects, beside).values())
        self._check_spread(objects)
        names = {item.name for item in objects}
        self._parents_first({item.name: item.supported_by for item in objects}, "supported_by", WORLD_NAME, TABLE_NAME)
        placed: set[str] = set()
        hierarchy = tuple(self._group(group, names, placed) for group in self.keys.hierarchy)
        up = None if self.keys.up is None else np.array(self.keys.up)
        scene = Scene(objects, up=up, hierarchy=hierarchy, credit=self.keys.credit)
        return replace(scene, bounds=np.array(self.keys.bounds) * self.metres) if self.keys.bounds else scene

    def objects(self, entries: list[ObjectKeys], beside: tuple[SceneObject, ...] = ()) -> dict[str, SceneObject]:
        objects = {item.name: item for item in beside}
        alike: dict[str, tuple[ObjectKeys, Shape]] = {}
        for entry in entries:
            if entry.name in objects or entry.name == WORLD_NAME:
                reason = "reserved" if entry.name == WORLD_NAME else "used twice"
                raise self.mistake("objects", f"the name {entry.name!r} is {reason}. Choose another.")
            kind = entry.kind or entry.name
            first, shape = alike.get(kind) or alike.setdefault(kind, (entry, self._shape(entry)))
            if any(getattr(entry, key) != getattr(first, key) for key in ("size", "centre", "mesh", "symmetry")):
                raise self.mistake(
                    f"object {entry.name!r}", f"it has the class of {first.name!r}, so give it the same shape."
                )
            support = entry.supported_by or (entry.contact.parent if entry.contact else None)
            pose = self.pose(entry)
            objects[entry.name] = SceneObject(entry.name, shape, kind, entry.label, pose, support, entry.confidence)

        contacts = dict.fromkeys(objects) | {entry.name: entry.contact for entry in entries}
        parents = {name: contact.parent if contact else None for name, contact in contacts.items()}
        for name in self._parents_first(parents, "contact"):
            if contact := contacts[name]:
                child, parent = objects[name], objects[contact.parent]
                if parent.pose is None:
                    raise self.mistake(f"object {name!r}", f"its parent {parent.name!r} has no position. Give it one.")
                objects[name] = replace(child, pose=parent.pose @ self.contact_pose(contact, parent, child))
        return objects

    def object_ids(self, number_all: bool = True) -> dict[str, int]:
        """By class. Those that state no id take the lowest free ones in order, the table last."""
        ids: dict[str, int] = {}
        for entry in self.keys.objects:
            kind = entry.kind or entry.name
            numbered = re.fullmatch(r"obj_([0-9]{1,15})", kind)
            stated = int(numbered[1]) if entry.id is None and numbered else entry.id
            if stated is not None and (ids.setdefault(kind, stated) != stated or [*ids.values()].count(stated) > 1):
                raise self.mistake(f"object {entry.name!r}", "each class needs one id of its own. Change id or class.")
        if not number_all:
            return ids
        taken = set(ids.values())
        free = (id_ for id_ in itertools.count(1) if id_ not in taken)
        for entry in sorted(self.keys.objects, key=lambda entry: entry.name == TABLE_NAME):
            if (kind := entry.kind or entry.name) not in ids:
                ids[kind] = next(free)
        return ids

    def pose(self, keys: Posed) -> Pose | None:
        if keys.position is None:
            return None
        wxyz = np.roll(keys.quat_xyzw, 1) if keys.quat_xyzw else np.array(keys.quat_wxyz or quaternion.IDENTITY)
        position = np.array(keys.position) * self.metres
        if isinstance(keys, Viewpoint) and keys.look_at is not None:
            return looking_at(position, np.array(keys.look_at) * self.metres, self.up)
        return Pose(wxyz, position)

    @property
    def up(self) -> Floats:
        return np.array(self.keys.up or (0.0, 0.0, 1.0))

    def contact_pose(self, keys: ContactKeys, parent: SceneObject, child: SceneObject) -> Pose:
        """`T_parent_child`."""
        parent_face, child_face = (np.array(FACE_NAMES.index(face)) for face in (keys.parent_face, keys.child_face))
        offset = np.array([keys.x, keys.y, keys.gap]) * self.metres
        contact = replace(Contact.flush(0, 0, np.radians(keys.angle_deg)), offset=offset)
        return FacePair(parent.shape.size, parent_face, child.shape.size, child_face).place(contact)

    def _shape(self, entry: ObjectKeys) -> Shape:
        size, centre = (
            None if values is None else np.array(values) * self.metres for values in (entry.size, entry.centre)
        )
        if entry.mesh is not None:
            unit, path = entry.mesh.units or self.keys.units, self.file(entry.mesh.path)
            cure = f"State its unit, as in `mesh: {{path: {entry.mesh.path}, units: mm}}`."
            if entry.mesh.part is not None:  # of an imported room, whose ground or backdrop may be of any size
                mesh = self._part(path, entry.mesh.part)
                return shape_around(mesh, path, METRES[unit], self._symmetry(entry), size, centre, cure)
            shape = shape_with_mesh(path, METRES[unit], self.access, self._symmetry(entry), size, centre, cure)
        else:
            assert size is not None
            shape = Shape(size, np.zeros(3) if centre is None else centre, self._symmetry(entry))
        if shape.size.max() < _LARGEST_OBJECT:
            return shape
        reason = f"{self.path}, object {entry.name!r}: it would be {shape.size.max():.4g} m long, so its unit is wrong."
        if size is not None:
            raise Incomplete(reason, choice("The unit of the scene file's lengths", "units", ["mm", "cm"]))
        choices = {unit: {"objects": [{"name": entry.name, "mesh": {"units": unit}}]} for unit in ("mm", "cm")}
        raise Incomplete(reason, Question(f"The unit of the mesh of {entry.name}", choices))

    def _part(self, path: Path, name: str) -> Mesh:
        parts = self._parts.get(path) or self._parts.setdefault(path, named_meshes(path, self.access))
        if name not in parts:
            raise UserError(f"{path}: it has no part named {name!r}. {suggestion(name, parts)}")
        return parts[name]

    def _check_spread(self, objects: tuple[SceneObject, ...]) -> None:
        """Sizes in a smaller unit than the positions put every object, and the camera, in nearly one spot."""
        stated = [entry.position for entry in self.keys.objects if entry.position]
        stated += [self.keys.camera.position or [0, 0, 0]] if self.keys.camera else []
        if len(stated) < 2 or self._parts:  # an imported room's parts may well share a centre
            return
        apart = np.linalg.norm(np.ptp(stated, axis=0)) * self.metres
        if 0 < apart < _LEAST_SPREAD * (smallest := min(item.shape.diameter for item in objects)):
            raise self.mistake(
                "objects",
                f"they are at least {smallest:.3g} m across, yet all positions lie within {apart:.3g} m. "
                f"Write sizes and positions in the same unit, which here is {self.keys.units}.",
            )

    def _symmetry(self, entry: ObjectKeys) -> Symmetry:
        if entry.symmetry is None:
            return Symmetry()
        steps = [quaternion.from_rotation_vector(np.array(t.axis) * 2 * np.pi / t.order) for t in entry.symmetry.turns]
        turns = [quaternion.IDENTITY]
        for turn in turns:  # grows as it goes, until it is closed under every step
            for step in steps:
                if np.abs(np.array(turns) @ (product := quaternion.multiply(turn, step))).max() < 1 - 1e-5:
                    turns.append(product)
            if len(turns) > _MOST_TURNS:
                raise self.mistake(f"object {entry.name!r}", "its turns combine into endlessly many. Check their axes.")
        turns += map(np.array, entry.symmetry.rotations_wxyz)
        axis = None if entry.symmetry.spin is None else np.array(entry.symmetry.spin)
        return Symmetry(np.array(turns).T, axis, np.array(entry.symmetry.pivot) * self.metres)

    def _parents_first(self, parents: Mapping[str, str | None], key: str, *roots: str) -> list[str]:
        for child, parent in parents.items():
            if parent is not None and parent not in parents and parent not in roots:
                cure = suggestion(parent, parents)
                raise self.mistake(f"{key} of {child!r}", f"no object is named {parent!r}. {cure}")
        below = {child: [parent] if parent in parents else [] for child, parent in parents.items()}
        try:
            return [name for name in TopologicalSorter(below).static_order() if name is not None]
        except CycleError as error:
            raise self.mistake(key, f"{' on '.join(error.args[1][::-1])} is a circle. Take one contact away.") from None

    def _group(self, keys: GroupKeys, names: set[str], placed: set[str]) -> Group:
        for name in [keys.name, *(member for member in keys.members if isinstance(member, str))]:
            if name in placed:
                raise self.mistake("hierarchy", f"{name!r} is in it twice. Keep one.")
            placed.add(name)
        for member in keys.members:
            if isinstance(member, str) and member not in names:
                raise self.mistake(
                    f"group {keys.name!r}", f"no object is named {member!r}. {suggestion(member, names)}"
                )
        members = (member if isinstance(member, str) else self._group(member, names, placed) for member in keys.members)
        return Group(keys.name, keys.label, tuple(members), keys.is_object, keys.confidence)


def looking_at(position: Floats, target: Floats, up: Floats) -> Pose:
    """`T_world_camera` of an upright camera. Looking straight up or down, any way round will do."""
    forward = unit(target - position)
    right = cross(forward, up)
    right = unit(right if np.linalg.norm(right) > 1e-9 else cross(forward, np.eye(3)[np.abs(up).argmin()]))
    return Pose(quaternion.from_matrix(np.array([right, cross(forward, right), forward]).T), position)
