"""The likeliest rooted trees under (K, K + 1) log edge weights, laid out as in `trees`."""

import heapq
import itertools
from collections.abc import Iterator

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry.graph import WORLD

_TIE = 1e-9  # nats: like boxes give hundreds of trees that only rounding tells apart


def likeliest_tree(log_weights: Floats) -> Ints | None:
    """Chu–Liu–Edmonds, contracting every cycle of a round at once. None if no tree has any weight."""
    count = len(log_weights)
    parents, best = log_weights.argmax(1), log_weights.max(1)
    if np.isneginf(best).any():
        return None
    groups = _cycle_groups(parents)
    if groups[-1] < count:
        regret, starts = log_weights - best[:, None], np.flatnonzero(np.diff(np.sort(groups), prepend=-1))
        if (outer := likeliest_tree(_contracted(regret, groups))) is None:
            return None
        # In each group, the member that loses least leaves for the group's parent, which breaks the cycle.
        leaving = np.where(groups == (outer % len(starts))[groups[:-1], None], regret, -np.inf)
        leavers = np.lexsort((-leaving.max(1), groups[:-1]))[starts[:-1]]
        parents[leavers] = leaving[leavers].argmax(1)
    return np.where(parents == count, WORLD, parents)


def ranked_trees(log_weights: Floats) -> Iterator[tuple[Ints, float]]:
    """Every tree with its log weight, best first and lazily (Lawler's partition of what remains).

    A part is the trees that keep some of a found tree's edges and lack some others. It waits in the queue under a
    bound on its cost, and is solved only if that comes to the front.
    """
    tie_break, children = itertools.count(), np.arange(len(log_weights))
    queue: list[tuple[float, int, bool, Ints, Ints, tuple[tuple[int, int], ...]]]
    queue = [(-np.inf, next(tie_break), False, children, children[:0], ())]
    while queue:
        cost, _, is_solved, parents, kept, banned = heapq.heappop(queue)
        allowed = log_weights.copy()
        allowed[kept] = -np.inf
        allowed[kept, parents[kept]] = log_weights[kept, parents[kept]]
        for edge in banned:
            allowed[edge] = -np.inf
        if not is_solved:
            if (best := likeliest_tree(allowed)) is None:
                continue
            parents, cost = best, -allowed[children, best].sum()
            if queue and cost > queue[0][0] + _TIE:
                heapq.heappush(queue, (cost, next(tie_break), True, parents, kept, banned))
                continue
        yield parents, -float(cost)
        losses = _least_losses(allowed, parents)
        order = np.concatenate([kept, losses.argsort()[: np.isfinite(losses).sum()]])
        for place, child in enumerate(order.tolist()[len(kept) :], len(kept)):
            further = (*banned, (child, int(parents[child])))
            heapq.heappush(queue, (cost + losses[child], next(tie_break), False, parents, order[:place], further))


def _least_losses(log_weights: Floats, parents: Ints) -> Floats:
    """For each child, at least what the best tree loses if it takes another parent that is not above it.

    Every other tree has such a child: of those whose parent differs, the one nearest the root.
    """
    children, slack = np.arange(len(parents)), _reduced_costs(log_weights)
    slack[children, parents] = np.inf
    above, below = children, parents
    while (has_parent := below != WORLD).any():
        above, below = above[has_parent], below[has_parent]
        slack[below, above] = np.inf
        below = parents[below]
    return slack.min(1, initial=np.inf)


def _reduced_costs(log_weights: Floats) -> Floats:
    """Under the dual solution that the contractions give: no tree loses less than any of its edges' entries."""
    count, slack = len(log_weights), log_weights.max(1, keepdims=True, initial=-np.inf) - log_weights
    if not count or (groups := _cycle_groups(log_weights.argmax(1)))[-1] == count:
        return slack
    contracted = _contracted(-slack, groups)
    further = _reduced_costs(contracted)[groups[:-1]][:, groups]
    is_across = np.isfinite(slack) & (groups[:-1, None] != groups)
    slack[is_across] += further[is_across] + contracted[groups[:-1]][:, groups][is_across]
    return slack


def _contracted(regret: Floats, groups: Ints) -> Floats:
    """The best edge from each group to each other."""
    order = groups.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    contracted = np.maximum.reduceat(np.maximum.reduceat(regret[order[:-1]][:, order], starts[:-1], 0), starts, 1)
    np.fill_diagonal(contracted, -np.inf)
    return contracted


def _cycle_groups(parents: Ints) -> Ints:
    """A group for each node and lastly WORLD, numbered from 0: one per cycle, and one for each other node."""
    nodes = np.arange(len(parents) + 1)
    ahead, lowest = np.append(parents, len(parents)), nodes
    for _ in range(len(parents).bit_length()):
        ahead, lowest = ahead[ahead], np.minimum(lowest, lowest[ahead])
    labels = nodes.copy()
    labels[ahead] = lowest[ahead]  # so many steps ahead, every node has reached a cycle or WORLD
    return np.unique(labels, return_inverse=True)[1]
