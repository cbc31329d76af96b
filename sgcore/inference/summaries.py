"""Weighted summaries of any snapshot: its structures, and each object's mean pose and spread."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, dot
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD, is_tree
from sgcore.geometry.pose import Pose
from sgcore.geometry.pose_error import POSITION, ROTATION
from sgcore.snapshot import Block, Snapshot

_MODE_CANDIDATES = 8
_MODE_SHIFT = 0.2  # of an object's diameter, and
_MODE_TURN = np.radians(30)  # this angle: particles closer than that always belong to one mode
_MOST_COMBINATIONS = 1000


@dataclass(frozen=True)
class Structure:
    parents: tuple[int, ...]  # for each of the snapshot's objects; see `structural_parents`
    probability: float


@dataclass(frozen=True, eq=False)
class Spread:
    covariances: Floats  # (3, 3, K), of position about the mean, in the world's axes
    angles: Floats  # (K,), root mean square turn from the mean


def parent_probabilities(snapshot: Snapshot) -> Floats:
    """(K, K + 1), child by parent, with WORLD last. A block that gives no parents has all on WORLD."""
    table = np.zeros((len(snapshot.objects), len(snapshot.objects) + 1))
    for block in snapshot.blocks:
        for child, parents in zip(block.objects.tolist(), _parents(block), strict=True):
            table[child] = np.bincount(parents % table.shape[1], block.weights, table.shape[1])
    return table


def likeliest_structures(snapshot: Snapshot, count: int) -> tuple[Structure, ...]:
    """Best first. Independent blocks may together propose a cycle; that is no structure, and is passed over."""
    found: list[Structure] = []
    for _, (parents, probability) in zip(range(_MOST_COMBINATIONS), _combinations(snapshot), strict=False):
        if is_tree(parents[:, None])[0]:
            found.append(Structure(tuple(parents.tolist()), probability))
            if len(found) == count:
                break
    return tuple(found)


def structural_parents(snapshot: Snapshot, block: Block) -> Ints:
    """(K, N) parents of a block's objects, as structures count them.

    What a tentative object rests on is summed out, by giving it WORLD in every particle.
    """
    return np.where(snapshot.is_confirmed[block.objects, None], _parents(block), WORLD)


def has_structure(snapshot: Snapshot, block: Block, parents: tuple[int, ...]) -> Bools:
    """(N,): which of a block's particles have some weight, and agree with the parents of a `Structure`."""
    wanted = np.array(parents)[block.objects, None]
    return (structural_parents(snapshot, block) == wanted).all(0) & (block.log_weights > -np.inf)


def given_structure(snapshot: Snapshot, parents: tuple[int, ...]) -> Snapshot:
    """The same particles, with no weight on those of another structure. A block with none that agree is kept whole."""

    def restrict(block: Block) -> Block:
        agrees = has_structure(snapshot, block, parents)
        return replace(block, log_weights=np.where(agrees, block.log_weights, -np.inf)) if agrees.any() else block

    return replace(snapshot, blocks=tuple(map(restrict, snapshot.blocks)))


def mean_poses(snapshot: Snapshot) -> Pose:
    """(K,): the Markley mean of each object's heaviest mode, with symmetric orientations counted as one."""
    if not snapshot.objects:
        return Pose.identity(0)
    poses, weights = _marginals(snapshot)
    objects = np.arange(len(weights))
    diameters = np.array([max(item.shape.diameter, 1e-3) for item in snapshot.objects])[:, None, None]
    poses = _aligned(snapshot, poses, poses[objects, weights.argmax(1)])

    steps = (np.arange(_MODE_CANDIDATES)[:, None] + 0.5) / _MODE_CANDIDATES
    candidates = poses[objects[:, None], (weights.cumsum(1)[:, None] < steps).sum(-1)]
    apart = candidates.position[..., None] - poses.position[:, :, None]
    turned = 1 - dot(candidates.wxyz[..., None], poses.wxyz[:, :, None]) ** 2
    distances = dot(apart, apart) / (_MODE_SHIFT * diameters) ** 2 + np.abs(turned) / np.sin(_MODE_TURN / 2) ** 2
    distance = distances[objects, (weights[:, None] / (1 + distances)).sum(-1).argmax(1)]

    # A broad cloud is still one mode, so the reach grows with the distance that holds a third of the weight.
    order = distance.argsort(1)
    third = order[objects, (np.take_along_axis(weights, order, 1).cumsum(1) < 1 / 3).sum(1)]
    weights = weights * (distance <= np.maximum(1, 16 * distance[objects, third])[:, None])
    weights /= weights.sum(1, keepdims=True)
    return Pose(quaternion.markley_mean(poses.wxyz, weights), (poses.position * weights).sum(-1))


def spread(snapshot: Snapshot, means: Pose) -> Spread:
    """Over all modes, including each particle's own covariance where it has one."""
    poses, weights = _marginals(snapshot)
    poses = _aligned(snapshot, poses, means)
    apart = poses.position - means.position[..., None]
    covariances = np.einsum("ikn,jkn->ijk", apart * weights, apart)
    turns = (quaternion.angle_between(poses.wxyz, means.wxyz[..., None]) ** 2 * weights).sum(1)
    own = np.zeros((6, 6, len(snapshot.objects)))
    for block in snapshot.blocks:
        if block.covariances is not None:
            own[..., block.objects] = block.covariances @ block.weights
    return Spread(covariances + own[POSITION, POSITION], np.sqrt((turns + own[ROTATION, ROTATION].trace()).clip(0)))


def _parents(block: Block) -> Ints:
    return np.full(block.poses.shape, WORLD) if block.parents is None else block.parents


def _combinations(snapshot: Snapshot) -> Iterator[tuple[Ints, float]]:
    """Every choice of one distinct column of parents per block, in falling order of probability."""
    options = []
    for block in snapshot.blocks:
        columns, which = np.unique(structural_parents(snapshot, block), axis=1, return_inverse=True)
        mass = np.bincount(which.ravel(), block.weights)
        order = np.argsort(-mass, kind="stable")[: np.count_nonzero(mass)]
        options.append((columns[:, order], mass[order].tolist()))
    queue = [(-float(np.prod([mass[0] for _, mass in options])), (0,) * len(options), 0)]
    while queue:
        negated, ranks, last = heapq.heappop(queue)
        parents = np.full(len(snapshot.objects), WORLD)
        for block, (columns, _), rank in zip(snapshot.blocks, options, ranks, strict=True):
            parents[block.objects] = columns[:, rank]
        yield parents, min(-negated, 1.0)
        for index in range(last, len(options)):  # never an earlier block, so that each choice is reached once
            mass, rank = options[index][1], ranks[index]
            if rank + 1 < len(mass):
                lowered = (*ranks[:index], rank + 1, *ranks[index + 1 :])
                heapq.heappush(queue, (negated * mass[rank + 1] / mass[rank], lowered, index))


def _marginals(snapshot: Snapshot) -> tuple[Pose, Floats]:
    """Every object's particles and weights as (K, N) arrays, the smaller blocks padded with no weight."""
    shape = len(snapshot.objects), max((len(block.log_weights) for block in snapshot.blocks), default=1)
    poses, weights = Pose.identity(*shape), np.zeros(shape)
    for block in snapshot.blocks:
        count = len(block.log_weights)
        poses.wxyz[:, block.objects, :count] = block.poses.wxyz
        poses.position[:, block.objects, :count] = block.poses.position
        weights[block.objects, :count] = block.weights
    return poses, weights


def _aligned(snapshot: Snapshot, poses: Pose, targets: Pose) -> Pose:
    aligned, sharing = poses.copy(), defaultdict(list)
    for index, item in enumerate(snapshot.objects):
        if not item.shape.symmetry.is_trivial:
            sharing[item.shape.symmetry].append(index)
    for symmetry, indices in sharing.items():
        aligned[indices] = symmetry.nearest_pose(poses[indices], targets.wxyz[:, indices, None])
    return aligned
