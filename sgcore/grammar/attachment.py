"""What belongs with what, by geometry alone: the support tree, and the groups that follow from it."""

import numpy as np

from sgcore.arrays import Ints, log_sum_exp
from sgcore.geometry.contact import Slack
from sgcore.geometry.graph import WORLD
from sgcore.grammar.boxes import Boxes
from sgcore.inference.best_trees import likeliest_tree
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import Prior
from sgcore.scene import Scene

# Furniture's boxes fit more loosely than a detector's objects, and things stand further from their middles.
_CONTACTS = Prior.of(Scene(()), ThesisSettings(sigma_slack=0.02, kappa_slack=100, sigma_sliding_xy=0.7))
_TOUCHING = 0.05
_PULLED_UP = 0.25
_ON_THE_FLOOR = 0.1


def support_tree(things: Boxes) -> Ints:
    """Each thing's parent in the likeliest contact tree under the thesis's prior, or WORLD."""
    child, parent = things.near_pairs(_TOUCHING, 8)
    is_above = things.low[2, child] > things.low[2, parent] + _TOUCHING / 2
    child, parent, poses = child[is_above], parent[is_above], things.poses
    slack = Slack.of_all_faces(poses[parent], things.size[:, parent], poses[child], things.size[:, child])
    weights = np.full((len(things), len(things) + 1), -np.inf, np.float32)
    weights[child, parent], weights[:, WORLD] = (
        log_sum_exp(_CONTACTS.log_contact(slack), (0, 1)),
        _CONTACTS.log_floating,
    )
    parents = likeliest_tree(weights) if len(things) else np.zeros(0, int)
    assert parents is not None  # everything may float
    return parents


def anchors_of(things: Boxes, supports: Ints) -> Ints:
    """For each thing, the bulkier one that holds it, or else bears it, or else that it is pulled up to, or WORLD."""
    child, parent = things.near_pairs(_PULLED_UP, 12)
    low, high = things[parent].extents_of(things[child])
    half = things.size[:, parent] / 2
    overlaps = np.minimum(high, half) - np.maximum(low, -half)
    inside, gap = (np.maximum(overlaps, 0) / (high - low)).prod(0), np.linalg.norm(np.minimum(overlaps, 0), axis=0)
    is_beside = (things.low[2, child] < _ON_THE_FLOOR) | (gap < _TOUCHING)
    is_beside &= (gap < _PULLED_UP) & (things.bulk[parent] > 1.5 * things.bulk[child])
    reasons = [inside > 0.5, supports[child] == parent, is_beside]
    rank = np.select(reasons, [-1 / things.bulk[parent], 0, 1 + gap - inside], np.inf)
    best_last = np.argsort(-rank, stable=True)[np.isinf(rank).sum() :]
    anchors = np.full(len(things), WORLD)
    anchors[child[best_last]] = parent[best_last]
    return anchors


def subtrees(parents: Ints) -> list[list[int]]:
    """Each node with all that hangs from it."""
    above, below = parents.tolist(), [[node] for node in range(len(parents))]
    for node, ancestor in enumerate(above):
        while ancestor != WORLD:
            below[ancestor].append(node)
            ancestor = above[ancestor]
    return below
