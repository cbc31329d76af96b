"""Writing a scene as glTF or GLB: one node for each group and part, with its label in the node's extras."""

import base64
import json
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenescope.formats.models.gltf import EXTRAS_KEY, EXTRAS_VERSION, GAMMA, MAGIC
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Mesh, Shape
from sgcore.scene import Group, Scene, SceneObject

_Y_UP = Pose(np.array([1.0, -1, 0, 0]) / np.sqrt(2), np.zeros(3))  # from z up
_FLOAT, _UNSIGNED_INT, _VERTICES, _INDICES = 5126, 5125, 34962, 34963
# Of `Shape.corners`, each face anticlockwise from outside.
_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_BOX_TRIANGLES = _QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).T


def surface_of(shape: Shape) -> Mesh:
    return shape.mesh or Mesh(shape.corners, _BOX_TRIANGLES)


def encode(scene: Scene, binary: bool, box_colours: dict[str, str] | None = None) -> bytes:
    """Of a scene with z up and every pose. `box_colours` are for objects that have no mesh, by name."""
    file = _File(scene, box_colours or {})
    tops = [file.node(group) for group in scene.hierarchy]
    tops += [file.node(name) for name in list(file.unplaced)]
    asset = {"version": "2.0", "generator": "Scenescope", "extras": {EXTRAS_KEY: {"version": EXTRAS_VERSION}}}
    buffer: dict[str, Any] = {"byteLength": len(file.data)}
    if not binary:
        buffer["uri"] = "data:application/octet-stream;base64," + base64.b64encode(file.data).decode()
    header = {
        "asset": asset | _stated(copyright=scene.credit),
        "scene": 0,
        "scenes": [{"nodes": tops}],
        **_stated(**file.tables),
        "buffers": [buffer],
    }
    text = json.dumps(header, separators=(",", ":")).encode()
    if not binary:
        return text
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(file.data), b"BIN") + file.data
    return struct.pack("<4sII", MAGIC, 2, 12 + len(chunks)) + chunks


class _File:
    def __init__(self, scene: Scene, box_colours: dict[str, str]) -> None:
        self.unplaced = {item.name: item for item in scene.objects}
        self.box_colours = box_colours
        self.tables: dict[str, list[Any]] = {}
        self.materials: dict[str | None, int] = {}
        self.data = bytearray()

    def node(self, member: Group | str) -> int:
        item = self.unplaced.pop(member) if isinstance(member, str) else member
        if isinstance(item, Group):
            keys, notes = _stated(children=list(map(self.node, item.members))), _stated(object=item.is_object or None)
        else:
            keys, notes = self._part(item), _stated(box=not item.shape.mesh or None, supported_by=item.supported_by)
        notes = _stated(name=item.name, label=item.label, confidence=item.confidence) | notes
        title = f"{item.label} ({item.name})" if item.label and item.label != item.name else item.name
        return self._add("nodes", {"name": title, **keys, "extras": {EXTRAS_KEY: notes}})

    def _part(self, item: SceneObject) -> dict[str, Any]:
        assert item.pose is not None
        surface, pose = surface_of(item.shape), _Y_UP @ item.pose
        vertices = surface.vertices.T.astype("<f4")
        bounds = {"min": vertices.min(0).tolist(), "max": vertices.max(0).tolist()}
        primitive = {
            "attributes": {"POSITION": self._accessor(vertices, "VEC3", _FLOAT, _VERTICES, **bounds)},
            "indices": self._accessor(surface.triangles.T.ravel().astype("<u4"), "SCALAR", _UNSIGNED_INT, _INDICES),
            "material": self._material(surface.colour or self.box_colours.get(item.name)),
        }
        mesh = self._add("meshes", {"primitives": [primitive]})
        return {"mesh": mesh, "translation": pose.position.tolist(), "rotation": np.roll(pose.wxyz, -1).tolist()}

    def _material(self, colour: str | None) -> int:
        if colour not in self.materials:
            factor = colour and [*((channel / 255) ** GAMMA for channel in bytes.fromhex(colour[1:])), 1]
            keys = {"doubleSided": True, "pbrMetallicRoughness": _stated(baseColorFactor=factor, metallicFactor=0)}
            self.materials[colour] = self._add("materials", keys)
        return self.materials[colour]

    def _accessor(self, values: NDArray[Any], kind: str, component: int, target: int, **bounds: Any) -> int:
        place = {"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes, "target": target}
        self.data += values.tobytes()
        keys = {"bufferView": self._add("bufferViews", place), "componentType": component, "count": len(values)}
        return self._add("accessors", keys | {"type": kind} | bounds)

    def _add(self, table: str, entry: dict[str, Any]) -> int:
        self.tables.setdefault(table, []).append(entry)
        return len(self.tables[table]) - 1


def _stated(**keys: Any) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value not in (None, [])}
