"""How a shape can rest: on which faces of its convex hull, and how high above another shape."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry.shape import FACE_NORMALS, Shape

MOST_FACES = 32
OUTLINE_POINTS = 128
_SURFACE_POINTS = 1200
_SAME_FACE = np.cos(np.radians(7))  # hull facets this parallel make one face; scans are never quite flat
_BALANCE = 0.01  # diameters by which the centre of mass may seem to be beside a face that bears it
_TOPPLES = 0.02  # the odds of resting on a face that the centre of mass is not above


@dataclass(frozen=True, eq=False)
class Resting:
    """Padded to fixed lengths, so that many shapes stack into one array."""

    normals: Floats  # (MOST_FACES, 3), outward
    log_priors: Floats  # (MOST_FACES,)
    outline: Floats  # (OUTLINE_POINTS, 3): hull vertices, for the extent in any direction
    surface: Floats  # (points, 3), spread evenly


class Fall(NamedTuple):
    gap: float  # how far one shape could drop along z before it met another
    overhang: float  # how far its centre is outside the patch where they would meet


@lru_cache(maxsize=1024)
def resting(shape: Shape) -> Resting:
    """From the mesh, or from the box where there is none."""
    rng = np.random.default_rng(0)
    areas: Floats
    surface: Floats
    if shape.mesh is None or shape.size.min() < 1e-3 * shape.diameter:  # a sheet has no hull
        vertices, normals = shape.corners.T, FACE_NORMALS.T
        areas = np.repeat(np.roll(shape.size, 1) * np.roll(shape.size, 2), 2) + 1e-12
        faces = normals[rng.choice(6, _SURFACE_POINTS, p=areas / areas.sum())]
        surface = np.where(faces != 0, faces, rng.uniform(-1, 1, faces.shape)) * shape.size / 2
    else:
        vertices, normals, areas = _hull_faces(shape.mesh.vertices.T)
        surface = _spread_over(shape.mesh.vertices.T[shape.mesh.triangles.T], rng)
    directions = np.vstack([normals, _even_directions(OUTLINE_POINTS - len(normals))])
    log_priors = np.full(MOST_FACES, -np.inf)
    log_priors[: len(areas)] = np.log(areas / areas.sum())
    return Resting(
        np.resize(normals, (MOST_FACES, 3)), log_priors, vertices[(vertices @ directions.T).argmax(0)], surface
    )


def clearance(upper: Floats, lower: Floats, cell: float) -> Fall | None:
    """By the height maps of two (N, 3) point clouds, the upper one about its centre. None if it would fall past."""
    low = np.maximum(upper.min(0), lower.min(0))[:2]
    columns, rows = np.ceil((np.minimum(upper.max(0), lower.max(0))[:2] - low) / cell).astype(int).tolist()
    if min(columns, rows) <= 0:
        return None

    def height_map(points: Floats, sign: int) -> Floats:
        x, y = np.floor((points[:, :2] - low) / cell).astype(int).T
        inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        heights = np.full(columns * rows, -np.inf)
        np.maximum.at(heights, (x * rows + y)[inside], sign * points[inside, 2])
        return heights

    gaps = -height_map(upper, -1) - height_map(lower, 1)
    if np.isinf(least := gaps.min()):
        return None
    touching = np.flatnonzero(gaps < least + cell)
    x, y = low[:, None] + cell * (np.array(np.divmod(touching, rows)) + 0.5)
    overhang = np.hypot(max(x.min(), -x.max(), 0), max(y.min(), -y.max(), 0))
    low_rank = len(touching) // 8  # the very least gap is at a stray point
    return Fall(float(np.partition(gaps[touching], low_rank)[low_rank]), float(overhang))


def _hull_faces(points: Floats) -> tuple[Floats, Floats, Floats]:
    """The hull's vertices, and the normals and areas of its largest nearly flat patches."""
    from scipy.spatial import ConvexHull  # slow to import, and boxes do not need it

    hull = ConvexHull(points, qhull_options="QJ")
    facets, facet_normals = points[hull.simplices], hull.equations[:, :3]
    facet_areas = _areas(facets)
    volumes = facet_areas * -hull.equations[:, 3]
    centre_of_mass = volumes @ facets.sum(1) / (4 * volumes.sum())
    leeway = _BALANCE * np.linalg.norm(np.ptp(points, axis=0))
    seeds = facet_normals[np.argsort(-facet_areas)[:300]]
    parallel, unclaimed = (seeds @ facet_normals.T > _SAME_FACE).astype(float), facet_areas.copy()
    normals: list[Floats] = []
    areas: list[float] = []
    while len(areas) < MOST_FACES and (patches := parallel @ unclaimed).max() > 0:
        members = parallel[patches.argmax()] * unclaimed > 0
        normal = unclaimed[members] @ facet_normals[members]
        normal /= np.linalg.norm(normal)
        around = np.cross(normal, _even_directions(24))
        is_stable = ((facets[members].reshape(-1, 3) - centre_of_mass) @ around.T).max(0).min() > -leeway
        normals.append(normal)
        areas.append(patches.max() * (1 if is_stable else _TOPPLES))
        unclaimed[members] = 0
    return points[hull.vertices], np.array(normals), np.array(areas)


def _areas(triangles: Floats) -> Floats:
    return np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1) / 2


def _spread_over(triangles: Floats, rng: np.random.Generator) -> Floats:
    areas = _areas(triangles)
    chosen = triangles[rng.choice(len(areas), _SURFACE_POINTS, p=areas / areas.sum())]
    return np.einsum("nc,nci->ni", rng.dirichlet(np.ones(3), _SURFACE_POINTS), chosen)


def _even_directions(count: int) -> Floats:
    """A Fibonacci spiral on the sphere."""
    z, angle = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.stack([np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z], 1)
