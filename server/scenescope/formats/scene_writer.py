"""Writing the scene file, in YAML or JSON and in metres."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from scenescope.files import replacing
from scenescope.formats.scene_schema import VERSION
from sgcore.arrays import Floats
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_NAMES, FACE_NORMALS, Shape
from sgcore.scene import Group, Scene, SceneObject


def write_scene(path: Path, scene: Scene, object_ids: Mapping[str, int] | None = None, **keys: Any) -> None:
    """`keys` are further keys of the file, such as `model` or `camera`. Meshes go to a folder beside it."""
    meshes: dict[str, str] = {}
    for item in scene.objects:
        if item.shape.mesh is not None and item.kind not in meshes:
            meshes[item.kind] = _write_mesh(item.shape, path, f"{len(meshes):03d}-{item.kind}")
    by_name = {item.name: meshes.get(item.kind) for item in scene.objects}
    write_lines(path, scene_keys(scene, by_name, object_ids, **keys))


def scene_keys(
    scene: Scene, meshes: Mapping[str, Any], object_ids: Mapping[str, int] | None = None, **keys: Any
) -> dict[str, Any]:
    """`meshes` has the value of the key `mesh`, by the object's name."""
    ids = object_ids or {}
    return _without_empty(
        version=VERSION,
        description=keys.pop("description", None),
        credit=scene.credit,
        up=None if scene.up is None else _direction(scene.up),
        bounds=None if np.array_equal(scene.bounds, Scene(()).bounds) else _numbers(scene.bounds),
        **keys,
        objects=[_object(item, ids.get(item.kind), meshes.get(item.name)) for item in scene.objects],
        hierarchy=list(map(group_keys, scene.hierarchy)),
    )


def write_lines(path: Path, document: dict[str, Any]) -> None:
    is_json = path.suffix.lower() == ".json"
    text = json.dumps(document, indent=1, ensure_ascii=False) + "\n" if is_json else yaml_text(document)
    with replacing(path) as partial:
        partial.write_text(text, "utf-8")


def yaml_text(document: dict[str, Any]) -> str:
    """The outermost keys start lines of their own, and the innermost lists and mappings stay on one."""
    is_flat = not any(isinstance(value, dict | list) for value in document.values())
    style = False if is_flat else None
    return yaml.dump(document, None, _Dumper, sort_keys=False, allow_unicode=True, default_flow_style=style, width=120)


def pose_keys(pose: Pose | None) -> dict[str, Any]:
    return {} if pose is None else {"position": _numbers(pose.position), "quat_wxyz": _numbers(pose.wxyz)}


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _without_empty(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value not in (None, [], {})}


def _numbers(values: Floats) -> Any:
    return (np.round(values, 12) + 0.0).tolist()  # adding zero takes the sign off -0.0


def _direction(vector: Floats) -> Any:
    axes = zip(FACE_NAMES, FACE_NORMALS.T, strict=True)
    return next((name for name, axis in axes if np.array_equal(axis, vector)), _numbers(vector))


def _object(item: SceneObject, id_: int | None, mesh: Any) -> dict[str, Any]:
    shape, symmetry = item.shape, item.shape.symmetry
    return _without_empty(
        name=item.name,
        label=item.label,
        confidence=item.confidence,
        **{"class": None if item.kind == item.name else item.kind},
        id=id_,
        size=_numbers(shape.size),
        centre=_numbers(shape.centre) if mesh or shape.centre.any() else None,
        mesh=mesh,
        symmetry=_without_empty(
            spin=None if symmetry.axis is None else _direction(symmetry.axis),
            rotations_wxyz=_numbers(symmetry.turns.T[1:]),
            pivot=_numbers(symmetry.pivot) if symmetry.pivot.any() else None,
        ),
        **pose_keys(item.pose),
        supported_by=item.supported_by,
    )


def group_keys(group: Group) -> dict[str, Any]:
    members = [member if isinstance(member, str) else group_keys(member) for member in group.members]
    keys = _without_empty(name=group.name, label=group.label, confidence=group.confidence)
    return keys | ({"object": True} if group.is_object else {}) | {"members": members}


def _write_mesh(shape: Shape, scene_file: Path, name: str) -> str:
    import trimesh

    assert shape.mesh is not None
    relative = f"{scene_file.stem}-meshes/{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:60]}.ply"
    (path := scene_file.parent / relative).parent.mkdir(exist_ok=True)
    with replacing(path) as partial:
        trimesh.Trimesh(shape.mesh.vertices.T + shape.centre, shape.mesh.triangles.T, process=False).export(
            partial, "ply"
        )
    return relative
