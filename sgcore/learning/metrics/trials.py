"""Section 5.5's test of structure inference: the true poses, slightly disturbed, and the tree that is inferred."""

from collections import Counter
from dataclasses import replace

import numpy as np

from sgcore.arrays import Bools, Ints
from sgcore.geometry.graph import SceneGraphs
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT
from sgcore.inference import moves
from sgcore.inference.best_trees import likeliest_tree
from sgcore.model import densities
from sgcore.model.thesis.prior import Prior

SIGMA, KAPPA = 0.005, 4000.0
PARTICLES, SWEEPS = 5, 5

_CHAINS_AT_ONCE = 4096


def disturbed(poses: Pose, fixed: Bools, rng: np.random.Generator) -> Pose:
    """(K, F) poses; the table stays where it is."""
    return Pose.where(fixed[:, None], poses, densities.draw_pose_noise(poses, SIGMA, KAPPA, rng))


def sampled_modes(prior: Prior, poses: Pose, particles: int, sweeps: int, rng: np.random.Generator) -> Ints:
    """(K, F): each frame's commonest tree among chains that start from the uniform prior on trees and faces.

    Of equally common trees the first chain's is taken, which is to take one at random.
    """
    modes, step = [], max(1, _CHAINS_AT_ONCE // particles)
    for start in range(0, poses.shape[1], step):
        chains = poses[:, np.arange(start, min(start + step, poses.shape[1])).repeat(particles)]
        graphs = replace(
            SceneGraphs.floating(prior.sizes, chains),
            parents=prior.draw_trees(chains.shape[1], rng),
            faces=rng.integers(FACE_COUNT, size=(2, *chains.shape)),
        )
        for _ in range(sweeps):
            graphs, _ = moves.reversible_jump(graphs, prior.log_edges, lambda _: prior.log_tree, prior.fixed, rng)
        for trees in graphs.parents.T.reshape(-1, particles, poses.shape[0]).tolist():
            modes.append(Counter(map(tuple, trees)).most_common(1)[0][0])
    return np.array(modes).T


def exact_modes(prior: Prior, poses: Pose) -> Ints:
    """(K, F): the likeliest trees, which a sampler that has mixed would find."""
    return np.array([likeliest_tree(each) for each in np.moveaxis(prior.log_edge_weights(poses), -1, 0)]).T
