"""How far each reported pose may be from the truth, according to the belief that it summarises."""

from collections import defaultdict
from statistics import NormalDist

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry import pose_error, quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.snapshot import Block, Snapshot

LEVEL = 0.9

# A mixture of Gaussians is integrated by a Korobov lattice in seven dimensions: one chooses the particle, and six are
# its error. The generator is the one that gave the least error in the quantile over random mixtures: 2.4% rms.
_DRAWS = 383
_GENERATOR = 152
# A draw that is turned less than this from the mean is already at its best symmetry.
_SMALL_TURN = np.radians(15)
_BLOCKS_AT_ONCE = 192  # their draws take about 15 MB


def _standard_draws() -> Floats:
    """(6, _DRAWS) evenly spread points of the standard normal distribution."""
    steps = np.outer([pow(_GENERATOR, power, _DRAWS) for power in range(1, 7)], np.arange(_DRAWS)) % _DRAWS
    return np.vectorize(NormalDist().inv_cdf)((steps + 0.5) / _DRAWS).astype(np.float32)


_STANDARD_DRAWS = _standard_draws()


def error_bounds(snapshot: Snapshot, means: Pose) -> Floats:
    """(K,) in metres: with probability `LEVEL`, no corner of an object's box is further than this from where its pose
    in `means` (K,) puts it, at the best symmetry.

    The belief is the weighted mixture of the particles: Gaussians where a block has covariances, and else points.
    """
    bounds = np.zeros(len(snapshot.objects))
    alike: dict[int | None, list[Block]] = defaultdict(list)  # points by their number; Gaussians under None
    for block in snapshot.blocks:
        alike[len(block.log_weights) if block.covariances is None else None].append(block)
    for count, blocks in alike.items():
        bounds_of = _bounds_of_gaussians if count is None else _bounds_of_points
        for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
            some = blocks[start : start + _BLOCKS_AT_ONCE]
            objects = np.concatenate([block.objects for block in some])
            shapes = [snapshot.objects[index].shape for index in objects.tolist()]
            bounds[objects] = bounds_of(some, shapes, means[objects])
    return bounds


def _bounds_of_points(blocks: list[Block], shapes: list[Shape], means: Pose) -> Floats:
    """Exact, for blocks that have the same number of particles."""
    T_mean_particle = means.inverse()[:, None] @ Pose.concatenate([block.poses for block in blocks])
    weights = np.concatenate([np.broadcast_to(block.weights, block.poses.shape) for block in blocks])
    distances = _distances(shapes, _nearest_symmetry(shapes, np.arange(len(shapes)), T_mean_particle))
    order = distances.argsort(1)
    ranks = (np.take_along_axis(weights, order, 1).cumsum(1) < LEVEL - 1e-9).sum(1)
    objects = np.arange(len(shapes))
    return distances[objects, order[objects, ranks]]


def _bounds_of_gaussians(blocks: list[Block], shapes: list[Shape], means: Pose) -> Floats:
    """From fixed draws in each object's own axes, so that the choice of the world frame changes nothing."""
    # The particles of all objects lie along one axis, object after object.
    weights = [block.weights for block in blocks for _ in range(len(block.objects))]
    owners = np.repeat(np.arange(len(shapes)), [len(each) for each in weights])
    wxyz = np.concatenate([block.poses.wxyz.reshape(4, -1) for block in blocks], 1)
    positions = np.concatenate([block.poses.position.reshape(3, -1) for block in blocks], 1)
    given = [block.covariances for block in blocks if block.covariances is not None]
    covariances = np.concatenate([each.reshape(6, 6, -1) for each in given], 2)

    # Systematic sampling gives each object `_DRAWS` draws, since its weights sum to one.
    counts = np.diff(np.rint(np.concatenate(weights).cumsum() * _DRAWS).astype(int), prepend=0)
    drawn = np.flatnonzero(counts)
    T_mean_world = means.inverse()[owners[drawn]]
    T_mean_particle = _nearest_symmetry(shapes, owners[drawn], T_mean_world @ Pose(wxyz, positions)[drawn])
    roots = pose_error.square_roots(pose_error.rotate_covariances(T_mean_world.wxyz, covariances[..., drawn]))

    def for_each_draw(values: Floats) -> Floats:
        return values.astype(np.float32).repeat(counts[drawn], -1).reshape(-1, len(shapes), _DRAWS)

    errors = np.zeros((6, len(shapes), _DRAWS), np.float32)
    for j in range(6):
        errors[j:] += for_each_draw(roots[j:, j]) * _STANDARD_DRAWS[j]
    centres = Pose(for_each_draw(T_mean_particle.wxyz), for_each_draw(T_mean_particle.position))
    distances = _distances(shapes, pose_error.perturb(centres, errors))
    return np.sort(distances, 1)[:, int(LEVEL * _DRAWS)]


def _nearest_symmetry(shapes: list[Shape], owners: Ints, T_mean_particle: Pose) -> Pose:
    """Poses (P, ...) of the shapes `owners` (P,), each replaced by the least turned one that looks the same."""
    nearest = T_mean_particle.copy()
    for shape, objects in _symmetric(shapes).items():
        own = np.isin(owners, objects)
        nearest[own] = shape.symmetry.nearest_pose(T_mean_particle[own], quaternion.IDENTITY)
    return nearest


def _distances(shapes: list[Shape], T_mean_draw: Pose) -> Floats:
    """(K, M) corner distances at the best symmetry, of draws (K, M) from particles at their `_nearest_symmetry`."""
    sizes = np.array([shape.size for shape in shapes], T_mean_draw.position.dtype).T
    distances = pose_error.corner_distances(sizes[..., None], T_mean_draw)
    for shape, objects in _symmetric(shapes).items():
        rows, columns = np.nonzero(np.abs(T_mean_draw.wxyz[0, objects]) < np.cos(_SMALL_TURN / 2))
        if len(rows):
            turned = np.array(objects)[rows], columns
            distances[turned] = pose_error.symmetric_corner_distances(shape, T_mean_draw[turned])
    return distances


def _symmetric(shapes: list[Shape]) -> dict[Shape, list[int]]:
    """Each shape that has any symmetry, with its places in the list."""
    places = defaultdict(list)
    for place, shape in enumerate(shapes):
        if not shape.symmetry.is_trivial:
            places[shape].append(place)
    return places
