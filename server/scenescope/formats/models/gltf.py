"""Reading glTF 2.0 and GLB: nodes, triangles and base colours. Images are never opened.

trimesh would flatten shared nodes before they can be counted, and reads compressed or sparse positions as zeros.
"""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import readable
from scenescope.errors import UserError
from scenescope.formats.models.graph import (
    FEWER_PARTS,
    FEWER_TRIANGLES,
    Model,
    Node,
    Notes,
    check_path,
    decoding,
    fan,
    hex_colour,
    mesh_of,
)
from scenescope.formats.scene_schema import Name, Share
from sgcore.arrays import Floats
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Mesh

MAGIC = b"glTF"
EXTRAS_KEY = "scenescope"
EXTRAS_VERSION = 1
GAMMA = 2.2  # glTF's colours are linear

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")


class _Extras(BaseModel):
    name: Name
    label: Name | None = None
    confidence: Share | None = None
    is_object: bool = Field(False, alias="object")
    box: bool = False
    supported_by: Name | None = None


def read(path: Path, access: Access) -> Model:
    content = path.read_bytes()
    with decoding(path, "glTF", struct.error):
        text, binary = _chunks(content) if content.startswith(MAGIC) else (content, b"")
        return _File(path, access, json.loads(text), binary).model()


def _chunks(content: bytes) -> tuple[bytes, bytes]:
    _, whole, length = struct.unpack_from("<3I", content, 4)
    if whole > len(content):
        raise ValueError(f"it ends after {len(content):,} of its {whole:,} bytes")
    return content[20 : 20 + length], content[28 + length : whole]


class _File:
    def __init__(self, path: Path, access: Access, header: dict[str, Any], binary: bytes) -> None:
        self.path, self.access, self.header, self.binary = path, access, header, binary
        self.files: dict[Path, bytes] = {}
        self.buffers: dict[int, bytes] = {}
        self.nodes: dict[int, Node] = {}
        self.meshes: dict[int, tuple[Mesh, ...]] = {}
        self.triangles = self.copies = 0

    def model(self) -> Model:
        asset = self.header["asset"]
        if not str(asset["version"]).startswith("2"):
            raise UserError(f"{self.path}: this is glTF {asset['version']}. Export it again as glTF 2.0.")
        if int(_extras(asset).get(EXTRAS_KEY, {}).get("version", 0)) > EXTRAS_VERSION:
            raise UserError(f"{self.path}: a later release wrote its labels. Upgrade Scenescope.")
        for name in set(_COMPRESSIONS) & set(self.header.get("extensionsRequired", ())):
            raise UserError(f"{self.path}: its meshes are compressed ({name}). Export it again without compression.")
        if self.header.get("scenes"):
            tops = self._entry("scenes", self.header.get("scene", 0)).get("nodes", [])
        else:
            nodes = self.header.get("nodes", [])
            tops = sorted(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())})
        root = Node(self.path.stem, children=tuple(self._node(index, ()) for index in tops))
        return Model(root, 1.0, "+y", _credit(asset), tuple(self.files))

    def _entry(self, table: str, index: int) -> dict[str, Any]:
        if not 0 <= index < len(self.header.get(table, ())):
            raise ValueError(f"there is no {table}[{index}]")
        return self.header[table][index]

    def _node(self, index: int, ancestors: tuple[int, ...]) -> Node:
        if index in self.nodes:
            return self.nodes[index]
        keys = self._entry("nodes", index)
        name = str(keys.get("name") or (self._entry("meshes", keys["mesh"]).get("name", "") if "mesh" in keys else ""))
        check_path(self.path, ancestors, index, name or str(index))
        children = tuple(self._node(child, (*ancestors, index)) for child in keys.get("children", ()))
        meshes = self._meshes(keys["mesh"]) if "mesh" in keys else ()
        if instancing := keys.get("extensions", {}).get("EXT_mesh_gpu_instancing"):
            children += tuple(Node(name, matrix, meshes) for matrix in self._instances(instancing["attributes"]))
            meshes = ()
        notes = None
        if EXTRAS_KEY in _extras(keys):
            try:
                ours = _Extras.model_validate(keys["extras"][EXTRAS_KEY])
            except ValidationError as error:
                raise ValueError(f"the extras of node {name!r}: {error.errors()[0]['msg']}") from None
            name, notes = ours.name, Notes(ours.label, ours.confidence, ours.is_object, ours.box, ours.supported_by)
        return self.nodes.setdefault(index, Node(name, _matrix(keys), meshes, children, notes))

    def _instances(self, attributes: dict[str, int]) -> list[Floats]:
        columns = {key.lower(): self._array(index) for key, index in attributes.items() if not key.startswith("_")}
        self.copies += max(map(len, columns.values()))
        limits.check(self.copies, limits.ROOM_PARTS, "parts", self.path, FEWER_PARTS)
        return [_matrix(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]

    def _meshes(self, index: int) -> tuple[Mesh, ...]:
        if index not in self.meshes:
            self.meshes[index] = tuple(filter(None, map(self._primitive, self._entry("meshes", index)["primitives"])))
        return self.meshes[index]

    def _primitive(self, keys: dict[str, Any]) -> Mesh | None:
        mode = keys.get("mode", _TRIANGLES)
        if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in keys["attributes"]:
            return None  # points and lines
        vertices = self._array(keys["attributes"]["POSITION"])
        corners = self._array(keys["indices"]).ravel() if "indices" in keys else np.arange(len(vertices))
        if len(corners) < 3:
            return None
        if mode == _TRIANGLES:
            triangles = corners.reshape(-1, 3)
        else:
            triangles = corners[fan(len(corners)) if mode == _FAN else np.arange(len(corners) - 2)[:, None] + range(3)]
        self.triangles += len(triangles)
        limits.check(self.triangles, limits.ROOM_TRIANGLES, "triangles", self.path, FEWER_TRIANGLES)
        colour = _colour(self._entry("materials", keys["material"])) if "material" in keys else None
        return mesh_of(vertices.reshape(len(vertices), 3), triangles, colour)

    def _array(self, index: int) -> NDArray[Any]:
        keys = self._entry("accessors", index)
        limits.check(keys["count"], 3 * limits.ROOM_TRIANGLES, "vertices", self.path, FEWER_TRIANGLES)
        dtype, shape = np.dtype(_COMPONENTS[keys["componentType"]]), (keys["count"], _WIDTHS[keys["type"]])
        values = self._view(keys, dtype, shape) if "bufferView" in keys else np.zeros(shape, dtype)
        if sparse := keys.get("sparse"):
            rows = self._view(sparse["indices"], _COMPONENTS[sparse["indices"]["componentType"]], (sparse["count"], 1))
            values = values.copy()
            values[rows.ravel()] = self._view(sparse["values"], dtype, (sparse["count"], shape[1]))
        return np.maximum(values / np.iinfo(dtype).max, -1) if keys.get("normalized") else values

    def _view(self, keys: dict[str, Any], component: Any, shape: tuple[int, int]) -> NDArray[Any]:
        view, size = self._entry("bufferViews", keys["bufferView"]), np.dtype(component).itemsize
        buffer, start = self._buffer(view["buffer"]), view.get("byteOffset", 0) + keys.get("byteOffset", 0)
        stride = view.get("byteStride") or shape[1] * size
        if min(start, stride) < 0 or start + (shape[0] - 1) * stride + shape[1] * size > len(buffer):
            raise ValueError(f"bufferViews[{keys['bufferView']}] reaches past the end of its buffer")
        return np.ndarray(shape, component, buffer, start, (stride, size))

    def _buffer(self, index: int) -> bytes:
        if index not in self.buffers:
            self.buffers[index] = self._fetch(self._entry("buffers", index).get("uri"))
        return self.buffers[index]

    def _fetch(self, uri: str | None) -> bytes:
        if uri is None:
            return self.binary
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        if "://" in uri:
            raise UserError(f"{self.path}: its buffer is at {uri}, and nothing is fetched. Export it again as GLB.")
        path = self.access.check(self.path.parent / unquote(uri).replace("\\", "/"))
        if not path.exists():
            raise UserError(f"{self.path}: its meshes are in {uri}, which is not there. Keep the two files together.")
        if path not in self.files:
            self.files[path] = readable(path, self.access).read_bytes()
            limits.check(sum(map(len, self.files.values())), limits.DATA_BYTES, "bytes", self.path, FEWER_TRIANGLES)
        return self.files[path]


def _extras(keys: dict[str, Any]) -> dict[str, Any]:
    return keys["extras"] if isinstance(keys.get("extras"), dict) else {}


def _matrix(keys: dict[str, Any]) -> Floats:
    if "matrix" in keys:
        return np.array(keys["matrix"], float).reshape(4, 4).T
    wxyz = np.roll(np.array(keys.get("rotation", (0, 0, 0, 1)), float), 1)
    pose = Pose(wxyz / (np.linalg.norm(wxyz) or np.nan), np.array(keys.get("translation", (0, 0, 0)), float))
    return pose.matrix() * np.array([*keys.get("scale", (1, 1, 1)), 1], float)


def _colour(material: dict[str, Any]) -> str | None:
    glossy = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    if "diffuseTexture" in glossy or "baseColorTexture" in material.get("pbrMetallicRoughness", {}):
        return None  # the factor only tints it
    factor = material.get("pbrMetallicRoughness", {}).get("baseColorFactor") or glossy.get("diffuseFactor")
    return hex_colour(np.abs(np.array(factor, float)) ** (1 / GAMMA)) if factor else None


def _credit(asset: dict[str, Any]) -> str | None:
    """The format's own field, and those that Sketchfab adds."""
    extras = _extras(asset)
    title = f"“{extras['title']}”" if extras.get("title") else None
    said = (title, *map(extras.get, ("author", "license", "source")), asset.get("copyright"))
    return ", ".join(str(each) for each in said if each) or None
