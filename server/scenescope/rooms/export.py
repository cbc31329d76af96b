"""A labelled room as a scene file, glTF or a Graphviz figure. The command, the Python API and the page all end here."""

from pathlib import Path

from scenescope.errors import UserError
from scenescope.figures.view import Theme
from scenescope.files import replacing
from scenescope.formats.discovery import SCENE_SUFFIXES
from scenescope.formats.models import gltf_writer
from scenescope.rooms.colours import label_colours
from scenescope.rooms.labels import nodes_of
from scenescope.rooms.room import Room, is_only_a_room
from scenescope.rooms.writing import check_destination, write_room

_MODELS = (".glb", ".gltf")
_FIGURES = (".svg", ".pdf", ".png", ".dot")


def is_room_export(source: Path, out: Path) -> bool:
    """Whether the names of the files leave no doubt. A scene file as a figure needs the view `hierarchy`."""
    return is_only_a_room(source) or out.suffix.lower() in (*SCENE_SUFFIXES, *_MODELS)


def export_room(room: Room, out: Path, theme: Theme = "light", scale: float | None = None) -> None:
    """The ending of `out` chooses the format. Whatever was there stays until the new file is whole."""
    if (suffix := out.suffix.lower()) in SCENE_SUFFIXES:
        return write_room(out, room)
    if suffix not in (*_MODELS, *_FIGURES):
        endings = ", ".join((*SCENE_SUFFIXES, *_MODELS, *_FIGURES))
        raise UserError(f"{out}: a room cannot be written so. Give a name that ends in one of {endings}.")
    check_destination(out, room.sources)
    content = _content(room, suffix, theme, scale)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as partial:
        partial.write_bytes(content)
    return None


def _content(room: Room, suffix: str, theme: Theme, scale: float | None) -> bytes:
    scene, nodes = room.scene, nodes_of(room.scene)
    if suffix in _MODELS:
        colours = label_colours(nodes)
        return gltf_writer.encode(scene, suffix == ".glb", {o.name: colours[o.label] for o in scene.objects if o.label})
    from scenescope.rooms import diagram

    if suffix == ".dot":
        return diagram.hierarchy_dot(nodes, room.name, scene.credit).encode()
    return diagram.hierarchy_picture(nodes, room.name, scene.credit, suffix[1:], theme, scale)
