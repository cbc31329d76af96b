"""Poses drawn from a belief, for the picture of all its particles."""

import zlib
from functools import lru_cache

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry import pose_error
from sgcore.geometry.pose import Pose
from sgcore.inference.resampling import systematic
from sgcore.snapshot import Snapshot


def sample(snapshot: Snapshot, wanted: Bools, draws: int) -> tuple[Ints, Pose, Floats]:
    """`draws` poses of each object that is `wanted` (K,), of which there is at least one.

    Returns the object, `T_world_box` and share of that object's draws of each pose, all (M,). A particle is chosen by
    its weight. If it has a Gaussian, the pose is drawn from that; if it is a point, its draws make up a single pose.
    """
    owners, poses, shares = [], [], []
    for block in snapshot.blocks:
        rows = np.flatnonzero(wanted[block.objects])
        if not len(rows):
            continue
        particles, counts = systematic(block.weights, draws, 0.5), np.ones(draws, int)
        if block.covariances is None:
            particles, counts = np.unique(particles, return_counts=True)
        cells = rows.repeat(len(particles)), np.tile(particles, len(rows))
        drawn = block.poses[cells]
        if block.covariances is not None:
            names = [snapshot.objects[index].name for index in block.objects[rows]]
            standard = np.hstack([_standard_draws(name, draws) for name in names])
            roots = pose_error.square_roots(block.covariances[:, :, *cells])
            drawn = pose_error.perturb(drawn, np.einsum("ijm,jm->im", roots, standard))
        owners.append(block.objects[cells[0]])
        poses.append(drawn)
        shares.append(np.tile(counts / draws, len(rows)))
    return np.concatenate(owners), Pose.concatenate(poses), np.concatenate(shares)


@lru_cache(maxsize=256)
def _standard_draws(name: str, count: int) -> Floats:
    """(6, count) standard normal numbers. An object has the same in every frame, so that its cloud holds still."""
    seed = zlib.crc32(name.encode(errors="surrogateescape"))
    return np.random.default_rng(seed).standard_normal((count, 6)).T
