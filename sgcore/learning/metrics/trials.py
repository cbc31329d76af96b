"""Section 5.5's test of structure inference: the true poses, slightly disturbed, and the tree that is inferred."""

from collections import Counter
from dataclasses import replace

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry.graph import SceneGraphs
from sgcore.geometry.pose import Pose
from sgcore.inference import moves
from sgcore.inference.best_trees import likeliest_tree
from sgcore.model import densities
from sgcore.model.thesis.prior import FACE_PAIRS, Prior

SIGMA, KAPPA = 0.005, 4000.0
PARTICLES, SWEEPS = 5, 5

_AT_ONCE = 1 << 18  # numbers in an array


def disturbed(poses: Pose, fixed: Bools, rng: np.random.Generator) -> Pose:
    """(K, F) poses; the table stays where it is."""
    return Pose.where(fixed[:, None], poses, densities.draw_pose_noise(poses, SIGMA, KAPPA, rng))


def modes(prior: Prior, poses: Pose, particles: int, sweeps: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """(K, F) trees twice: each frame's commonest among the sampler's chains, and its likeliest."""
    sampled, exact, (count, frames) = [], [], poses.shape
    step = max(1, _AT_ONCE // (count * (count + particles)))
    for start in range(0, frames, step):
        log_weights = prior.log_edge_weights(poses[:, start : start + step])
        exact += [likeliest_tree(each) for each in np.moveaxis(log_weights, -1, 0)]
        for trees in sampled_trees(prior, log_weights, particles, sweeps, rng).T.reshape(-1, particles, count).tolist():
            sampled.append(Counter(map(tuple, trees)).most_common(1)[0][0])  # a tie goes to the first chain
    return np.array(sampled).T, np.array(exact).T


def sampled_trees(prior: Prior, log_weights: Floats, particles: int, sweeps: int, rng: np.random.Generator) -> Ints:
    """(K, F · particles): the ends of reversible-jump chains that start from the uniform prior on trees.

    Fig. 2-4 draws a new contact's faces from a distribution that depends on the poses, and does not say which. Here it
    is their posterior; the faces then cancel from the ratio, as if each pair had the mean density of all 36.
    """
    children, frames = np.arange(len(log_weights))[:, None], np.arange(log_weights.shape[2]).repeat(particles)

    def log_edges(graphs: SceneGraphs) -> Floats:
        return log_weights[children, graphs.parents, frames] - graphs.in_contact * np.log(FACE_PAIRS)

    graphs = SceneGraphs.floating(prior.sizes, Pose.identity(len(children), len(frames)))
    graphs = replace(graphs, parents=prior.draw_trees(len(frames), rng))
    for _ in range(sweeps):
        graphs, _ = moves.reversible_jump(graphs, log_edges, lambda _: prior.log_tree, prior.fixed, rng)
    return graphs.parents
