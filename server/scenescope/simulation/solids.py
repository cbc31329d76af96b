"""An object's surface as textured triangles, about its box's centre."""

import zlib
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor

from scenescope.formats.scene_schema import Look
from scenescope.simulation.textures import Color, paint
from sgcore.arrays import Floats, Ints
from sgcore.geometry.shape import FACE_NORMALS, Mesh
from sgcore.scene import TABLE_NAME, SceneObject

_COLORS = ("#c8452f", "#2f6fae", "#3f8f5a", "#e0a030", "#7a4f9e", "#2a9d9a", "#c2567f")
_NATURAL = {"wood": "#d2ab7a", "cardboard": "#b98f5e"}
_STEEL: Color = (200, 203, 207)
_SEGMENTS = 48


@dataclass(frozen=True, eq=False)
class Patch:
    """Laid out as OpenGL has them: one row a vertex or triangle."""

    vertices: Floats
    normals: Floats
    uv: Floats
    triangles: Ints
    texture: Image.Image


def patches(item: SceneObject, look: Look, class_number: int) -> list[Patch]:
    pattern = look.pattern or ("wood" if item.name == TABLE_NAME else "label")
    red, green, blue = ImageColor.getrgb(look.color or _NATURAL.get(pattern, _COLORS[class_number % len(_COLORS)]))[:3]
    color, rng = (red, green, blue), np.random.default_rng(zlib.crc32(item.kind.encode()))
    size, text = item.shape.size, item.kind.replace("_", " ").upper()
    if item.shape.mesh is not None:
        return [_mesh(item.shape.mesh, color)]
    if look.solid == "cylinder":
        return _cylinder(size, paint(pattern, color, text, np.pi * size[0] / 3, size[2], rng))
    faces = []
    for normal in FACE_NORMALS.T:
        upward = np.array([0.0, 1.0, 0.0] if normal[2] else [0.0, 0.0, 1.0])
        right = np.cross(upward, normal)
        uv = np.array([[0.0, 0.0], [1, 0], [1, 1], [0, 1]])
        vertices = (normal / 2 + (uv - 0.5) @ [right, upward]) * size
        texture = paint(pattern, color, text, float(np.abs(right) @ size), float(upward @ size), rng)
        faces.append(Patch(vertices, np.tile(normal, (4, 1)), uv, np.array([[0, 1, 2], [0, 2, 3]]), texture))
    return faces


def _cylinder(size: Floats, label: Image.Image) -> list[Patch]:
    """Along z, with the label three times round."""
    shares, first = np.linspace(0, 1, _SEGMENTS + 1), np.arange(_SEGMENTS)
    ring = np.c_[np.cos(2 * np.pi * shares), np.sin(2 * np.pi * shares), np.zeros_like(shares)]
    rims = [(ring + np.array([0, 0, side])) * size / 2 for side in (-1, 1)]
    above = first + len(ring)
    wall = np.r_[np.c_[first, first + 1, above], np.c_[first + 1, above + 1, above]]
    uv = np.c_[np.tile(3 * shares, 2), np.repeat([0, 1], len(ring))]
    fan = np.c_[np.zeros_like(first), first, first + 1]
    lids = [
        Patch(rim, np.tile([0.0, 0.0, side], (len(ring), 1)), 0 * ring[:, :2], fan[:, ::side], _flat(_STEEL))
        for rim, side in zip(rims, (-1, 1), strict=True)
    ]
    return [Patch(np.concatenate(rims), np.r_[ring, ring], uv, wall, label), *lids]


def _mesh(mesh: Mesh, color: Color) -> Patch:
    corners = mesh.vertices.T[mesh.triangles.T]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    triangles = np.arange(3 * len(corners)).reshape(-1, 3)
    return Patch(corners.reshape(-1, 3), normals.repeat(3, 0), np.zeros((triangles.size, 2)), triangles, _flat(color))


def _flat(color: Color) -> Image.Image:
    return Image.new("RGB", (4, 4), color)
