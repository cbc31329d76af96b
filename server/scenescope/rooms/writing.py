"""Writing a labelled room as a scene file that says all that its source said."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenescope.errors import UserError
from scenescope.files import replacing
from scenescope.formats.answers import moved_to
from scenescope.formats.models import gltf_writer
from scenescope.formats.scene_objects import SceneDocument
from scenescope.formats.scene_writer import group_keys, scene_keys, write_lines
from scenescope.rooms.room import Room
from sgcore.scene import Scene, SceneObject


def write_room(path: Path, room: Room, labelled: Scene | None = None) -> None:
    """With the labels and hierarchy of `labelled`, such as a parse of the room. YAML or JSON, by the path's ending."""
    check_destination(path, room.sources)
    path.parent.mkdir(parents=True, exist_ok=True)
    if room.document:
        write_lines(path, _relabelled_lines(room.document, labelled or room.scene, path.parent))
    else:
        _write_with_meshes(path, replace(labelled or room.scene, credit=room.scene.credit), room.description)


def _write_with_meshes(path: Path, scene: Scene, description: str | None) -> None:
    """The meshes go to one GLB beside it. That is named by its content, so an older scene file never loses its own."""
    bare = tuple(SceneObject(o.name, o.shape, o.name, pose=o.pose) for o in scene.objects if o.shape.mesh)
    meshes = {}
    if bare:
        content = gltf_writer.encode(Scene(bare, credit=scene.credit), binary=True)
        name = f"{path.stem[:100]}.meshes-{hashlib.sha256(content).hexdigest()[:8]}.glb"
        with replacing(path.with_name(name)) as partial:
            partial.write_bytes(content)
        meshes = {item.name: {"path": name, "part": item.name} for item in bare}
    # The GLB has its vertices from each box's centre.
    objects = (replace(o, kind=o.name, shape=replace(o.shape, centre=0 * o.shape.centre)) for o in scene.objects)
    write_lines(path, scene_keys(replace(scene, objects=tuple(objects)), meshes, description=description))


def check_destination(path: Path, sources: tuple[Path, ...]) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give a file's name.")
    if path.exists() and any(source.exists() and source.samefile(path) for source in sources):
        raise UserError(f"{path} is the room's own file, and would be lost. Give another --out.")


def _relabelled_lines(document: SceneDocument, scene: Scene, folder: Path) -> dict[str, Any]:
    lines, objects = moved_to(document, folder), {item.name: item for item in scene.objects}
    for index, entry in enumerate(lines["objects"]):
        item = objects[entry["name"]]
        keys = {"name": item.name, "label": item.label, "confidence": item.confidence}
        rest = {key: value for key, value in entry.items() if key not in keys}
        lines["objects"][index] = {key: value for key, value in keys.items() if value is not None} | rest
    return lines | {"hierarchy": list(map(group_keys, scene.hierarchy))}
