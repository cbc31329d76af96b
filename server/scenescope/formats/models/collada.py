"""Reading COLLADA with pycollada, which keeps the hierarchy, the unit and the up axis. Images are never opened."""

import io
from pathlib import Path
from typing import Any

import collada
import numpy as np
from collada.common import DaeBrokenRefError, DaeError, DaeUnsupportedError

from scenescope.access import Access
from scenescope.errors import UserError
from scenescope.formats.models.graph import Model, Node, check_path, decoding, hex_colour, mesh_of
from sgcore.geometry.shape import Mesh

_AXES = {"X_UP": "+x", "Y_UP": "+y", "Z_UP": "+z"}


def read(path: Path, access: Access) -> Model:
    content = path.read_bytes()
    if content.startswith(b"PK"):
        raise UserError(f"{path}: this is a zip archive. Unpack it, and open the .dae file inside.")
    with decoding(path, "COLLADA", DaeError, SyntaxError):
        # A broken reference is most often to a texture. Those that cost geometry are told below.
        file = collada.Collada(io.BytesIO(content), ignore=[DaeBrokenRefError, DaeUnsupportedError])
        scene = file.scene or next(iter(file.scenes), None)
        if scene is None:
            raise ValueError(str(file.errors[-1]) if file.errors else "it has no visual_scene")
        reader = _Reader(path)
        root = Node(path.stem, children=tuple(filter(None, (reader.node(node, ()) for node in scene.nodes))))
        asset = file.assetInfo
        said = (text for person in asset.contributors for text in (person.author, person.copyright))
        credit = ", ".join(text.strip() for text in (asset.title and f"“{asset.title}”", *said) if text) or None
        notices = tuple(f"{path}: some of it could not be read, and may be missing ({e.msg})." for e in file.errors[:1])
        return Model(root, float(asset.unitmeter or 1), _AXES[asset.upaxis], credit, notices=notices)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.nodes: dict[int, Node] = {}
        self.surfaces: dict[int, Mesh | None] = {}

    def node(self, node: Any, ancestors: tuple[int, ...]) -> Node | None:
        if isinstance(node, collada.scene.NodeNode):
            node = node.node
        if not isinstance(node, collada.scene.Node):
            return None
        if id(node) not in self.nodes:
            name = node.xmlnode.get("name") or node.id or ""
            check_path(self.path, ancestors, id(node), name)
            meshes = tuple(mesh for child in node.children for mesh in self._meshes(child))
            children = filter(None, (self.node(child, (*ancestors, id(node))) for child in node.children))
            self.nodes[id(node)] = Node(name, np.array(node.matrix, float), meshes, tuple(children))
        return self.nodes[id(node)]

    def _meshes(self, instance: Any) -> list[Mesh]:
        geometry = getattr(getattr(instance, "controller", instance), "geometry", None)
        if geometry is None:
            return []
        materials = {bound.symbol: bound.target for bound in instance.materials}
        return [
            Mesh(surface.vertices, surface.triangles, _colour(materials.get(primitive.material)))
            for primitive in geometry.primitives
            if (surface := self._surface(primitive))
        ]

    def _surface(self, primitive: Any) -> Mesh | None:
        if id(primitive) not in self.surfaces:
            faces = primitive.triangleset() if hasattr(primitive, "triangleset") and len(primitive) else primitive
            is_surface = isinstance(faces, collada.triangleset.TriangleSet) and len(faces)
            self.surfaces[id(primitive)] = mesh_of(faces.vertex, faces.vertex_index, None) if is_surface else None
        return self.surfaces[id(primitive)]


def _colour(material: Any) -> str | None:
    diffuse = material and material.effect.diffuse
    return hex_colour(np.array(diffuse)) if isinstance(diffuse, tuple) else None
