"""Whole scenes from 3D modellers: glTF, GLB, COLLADA and OBJ, each read into one kind of scene graph."""

from importlib import import_module
from pathlib import Path

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import readable, reading
from scenescope.errors import UserError
from scenescope.formats.models.graph import FEWER_PARTS, FEWER_TRIANGLES, Model, decoding
from sgcore.geometry.shape import Mesh

# Each module has a function `read`, and is imported only when it is needed.
_READERS = {".gltf": "gltf", ".glb": "gltf", ".dae": "collada", ".obj": "obj"}
SUFFIXES = tuple(_READERS)


def read_model(path: Path, access: Access) -> Model:
    if path.suffix.lower() not in _READERS:
        raise UserError(f"{path}: this is not a glTF, GLB, COLLADA or OBJ file. Export it as one of those.")
    with reading(path):
        most_bytes = limits.DATA_BYTES if _READERS[path.suffix.lower()] == "gltf" else limits.ROOM_TEXT_BYTES
        if not readable(path, access, most_bytes).stat().st_size:
            raise UserError(f"{path}: the file is empty.")
        model: Model = import_module(f"{__name__}.{_READERS[path.suffix.lower()]}").read(path, access)
    with decoding(path, "as a scene graph"):
        limits.check(model.root.parts, limits.ROOM_PARTS, "parts", path, FEWER_PARTS)
        limits.check(model.root.triangles, limits.ROOM_TRIANGLES, "triangles", path, FEWER_TRIANGLES)
    if not model.root.parts:
        raise UserError(f"{path}: it has no triangles. Export surfaces, not points or curves.")
    return model


def named_meshes(path: Path, access: Access) -> dict[str, Mesh]:
    """Those of the outermost nodes, each in its node's own frame."""
    return {node.name: node.meshes[0] for node in read_model(path, access).root.children if len(node.meshes) == 1}
