"""The likeliest rooted trees under (K, K + 1) log edge weights, laid out as in `trees`."""

import heapq
import itertools
from collections.abc import Iterator

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry.graph import WORLD


def likeliest_tree(log_weights: Floats) -> Ints | None:
    """Chu–Liu–Edmonds, contracting every cycle of a round at once. None if no tree has any weight."""
    count = len(log_weights)
    parents, best = log_weights.argmax(1), log_weights.max(1)
    if np.isneginf(best).any():
        return None
    groups = _cycle_groups(parents)
    if groups[-1] < count:
        order = groups.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        regret = log_weights - best[:, None]
        contracted = np.maximum.reduceat(np.maximum.reduceat(regret[order[:-1]][:, order], starts[:-1], 0), starts, 1)
        np.fill_diagonal(contracted, -np.inf)
        if (outer := likeliest_tree(contracted)) is None:
            return None
        # In each group, the member that loses least leaves for the group's parent, which breaks the cycle.
        leaving = np.where(groups == (outer % len(starts))[groups[:-1], None], regret, -np.inf)
        leavers = np.lexsort((-leaving.max(1), groups[:-1]))[starts[:-1]]
        parents[leavers] = leaving[leavers].argmax(1)
    return np.where(parents == count, WORLD, parents)


def ranked_trees(log_weights: Floats) -> Iterator[tuple[Ints, float]]:
    """Every tree with its log weight, best first and lazily (Lawler's partition of what remains)."""
    queue: list[tuple[float, int, Ints, Floats]] = []
    tie_break, children = itertools.count(), np.arange(len(log_weights))

    def enqueue(allowed: Floats) -> None:
        if (parents := likeliest_tree(allowed)) is not None:
            heapq.heappush(queue, (-allowed[children, parents].sum(), next(tie_break), parents, allowed))

    enqueue(log_weights)
    while queue:
        cost, _, parents, allowed = heapq.heappop(queue)
        yield parents, -float(cost)
        agreeing = allowed.copy()
        for child, parent in enumerate(parents):
            differing = agreeing.copy()
            differing[child, parent] = -np.inf
            enqueue(differing)
            agreeing[child] = -np.inf
            agreeing[child, parent] = allowed[child, parent]


def _cycle_groups(parents: Ints) -> Ints:
    """A group for each node and lastly WORLD, numbered from 0: one per cycle, and one for each other node."""
    nodes = np.arange(len(parents) + 1)
    ahead, lowest = np.append(parents, len(parents)), nodes
    for _ in range(len(parents).bit_length()):
        ahead, lowest = ahead[ahead], np.minimum(lowest, lowest[ahead])
    labels = nodes.copy()
    labels[ahead] = lowest[ahead]  # so many steps ahead, every node has reached a cycle or WORLD
    return np.unique(labels, return_inverse=True)[1]
