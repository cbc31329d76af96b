"""The line segments of boxes, ellipsoids and meshes."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scenescope.figures.primitives import polyline, transformed
from sgcore.arrays import Floats, Ints, cross
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import BOX_EDGES, CORNER_SIGNS, Mesh

REGION_90 = 2.5003  # deviations: the ellipsoid that holds 90% of a Gaussian in three dimensions
_ANGLES = np.linspace(0, 2 * np.pi, 33)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], 1)
_GREAT_CIRCLES = polyline(np.stack([np.roll(_CIRCLE, axis, 1) for axis in range(3)])).reshape(-1, 2, 3)
_COARSE_CELLS = 12  # along a mesh's longest side


def boxes(poses: Pose, sizes: Floats) -> Floats:
    """(N, 12, 2, 3) edges of boxes with (N,) poses and (3, N) sizes."""
    corners = poses[:, None].apply(CORNER_SIGNS[:, None] * sizes[..., None] / 2)
    return corners.transpose(1, 2, 0)[:, BOX_EDGES]


def top_face(edges: Floats, up: Floats) -> Floats:
    """The four highest of a box's edges."""
    return edges[np.argsort(edges.sum(1) @ up)[-4:]]


def unhidden(segments: Floats, solids: Floats, eye: Floats) -> Floats:
    """The parts of segments that no box, of (N, 12, 2, 3) edges, hides from the eye."""
    pieces = []
    for segment in segments:
        # Where the boxes' edges cut the plane through the eye and the segment, as multiples of the rays to its ends.
        rays = segment - eye
        ends = (solids - eye) @ np.linalg.pinv(np.array([*rays, cross(*rays)]))
        first, last = ends[:, :, 0], ends[:, :, 1]
        with np.errstate(divide="ignore", invalid="ignore"):
            cuts = first + (last - first) * first[..., 2:] / (first - last)[..., 2:]
            depths = cuts[..., 0] + cuts[..., 1]
            along = (cuts[..., 1] / depths).clip(0, 1)
        hides = (first[..., 2] * last[..., 2] < 0) & (depths > 0) & (depths < 1)
        starts, stops = np.where(hides, along, 1).min(1), np.where(hides, along, 0).max(1)
        order = np.argsort(starts)
        gaps = np.c_[np.maximum.accumulate(np.append(0, stops[order])), np.append(starts[order], 1)]
        gaps[np.argmax(gaps[:, 1] == 1) + 1 :] = 0
        shares = gaps[gaps[:, 0] < gaps[:, 1], :, None]
        pieces.append(segment[0] * (1 - shares) + segment[1] * shares)
    return np.concatenate(pieces)


def ellipsoids(centres: Floats, covariances: Floats) -> Floats:
    """(N, S, 2, 3): the three principal sections of each 90% region, from (3, N) and (3, 3, N)."""
    variances, axes = np.linalg.eigh(covariances.transpose(2, 0, 1))
    stretch = axes * REGION_90 * np.sqrt(variances.clip(0))[:, None]
    return _GREAT_CIRCLES @ stretch.transpose(0, 2, 1)[:, None] + centres.T[:, None, None]


def mesh_contours(mesh: Mesh, pose: Pose, eye: Floats) -> Floats:
    """Where the surface turns away from the eye: on a photo, the object's outline."""
    surface = _surface(mesh)
    faces_eye = surface.normals @ pose.inverse().apply(eye) > surface.heights
    is_contour = (faces_eye[surface.left] != faces_eye[surface.right]) | (surface.left == surface.right)
    return transformed(surface.edges[is_contour], pose)


def mesh_wireframe(mesh: Mesh, pose: Pose) -> Floats:
    """A coarse net, which serves from any side."""
    return transformed(_coarse_edges(mesh), pose)


@dataclass(frozen=True, eq=False)
class _Surface:
    normals: Floats  # (T, 3) and
    heights: Floats  # (T,): the triangles' planes
    edges: Floats  # (E, 2, 3)
    left: Ints  # (E,) and
    right: Ints  # (E,): the triangles beside each edge; the same one twice at a border


@lru_cache(maxsize=128)
def _surface(mesh: Mesh) -> _Surface:
    vertices, triangles = _merged(mesh, 100_000)  # files repeat vertices along texture seams
    a, b, c = vertices[triangles.T]
    normals = np.cross(b - a, c - a)
    keys = _edge_keys(triangles, len(vertices))
    edges, first = np.unique(keys, return_index=True)
    last = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
    ends = vertices[np.stack(np.divmod(edges, len(vertices)), 1)]
    return _Surface(normals, (normals * a).sum(1), ends, first // 3, last // 3)


@lru_cache(maxsize=128)
def _coarse_edges(mesh: Mesh) -> Floats:
    vertices, triangles = _merged(mesh, _COARSE_CELLS)
    return vertices[np.stack(np.divmod(np.unique(_edge_keys(triangles, len(vertices))), len(vertices)), 1)]


def _merged(mesh: Mesh, cells: int) -> tuple[Floats, Ints]:
    """(V, 3) vertices, one for each occupied cell of a grid, and the (T, 3) triangles that are left."""
    shifted = mesh.vertices - mesh.vertices.min(1, keepdims=True)
    places = np.rint(shifted * (cells / max(shifted.max(), 1e-9))).astype(int)
    groups = np.unique(np.ravel_multi_index(tuple(places), (cells + 1,) * 3), return_inverse=True)[1]
    vertices = np.stack([np.bincount(groups, axis) for axis in mesh.vertices], 1) / np.bincount(groups)[:, None]
    triangles = groups[mesh.triangles.T]
    return vertices, triangles[(triangles != np.roll(triangles, 1, 1)).all(1)]


def _edge_keys(triangles: Ints, vertex_count: int) -> Ints:
    following = np.roll(triangles, 1, 1)
    return (np.minimum(triangles, following) * vertex_count + np.maximum(triangles, following)).ravel()
