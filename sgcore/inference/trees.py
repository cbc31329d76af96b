"""Exact inference over rooted trees whose probability is a product of edge weights.

`log_weights[child, parent]` has shape (K, K + 1, *batch), with WORLD as the last column and -inf on
the diagonal. Weights span hundreds of orders of magnitude and i→j and j→i are often both huge, so
the matrix-tree determinant would cancel. Instead, think of a walk that steps from child to parent
in proportion to the weights, and eliminate nodes from it without ever subtracting
(Grassmann–Taksar–Heyman). By Wilson's theorem, a random tree gives k the parent j with probability

    ∝ weight[k, j] · P(the walk from j reaches WORLD before k).

Eliminating all nodes but k gives that escape probability; halving the nodes shares the work, for O(K³) in all.
"""

from collections.abc import Iterator

import numpy as np

from sgcore.arrays import Floats, Ints, draw_index, log_sum_exp, softmax

_NEVER = np.finfo(float).min


def log_partition(log_weights: Floats) -> Floats:
    """The log of the sum over all trees of their edges' product."""
    total, exits = np.zeros(log_weights.shape[2:]), log_weights
    while len(exits):
        exits, log_outflow = _eliminate(exits, node=0, column=0)
        total, exits = total + log_outflow, exits[1:]
    return total


def edge_probabilities(log_weights: Floats) -> Floats:
    """Of the same shape as the weights; each row sums to one."""

    def rows(exits: Floats, nodes: range) -> Iterator[Floats]:
        if len(nodes) == 1:
            yield softmax(_parent_odds(log_weights, exits, nodes[0]), axis=0)
            return
        for half in _halves(nodes):
            yield from rows(_keep_only(half, exits, nodes), half)

    return np.array(list(rows(log_weights, range(len(log_weights))))) if len(log_weights) else log_weights


def draw_trees(log_weights: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """One exact sample for each of (K, K + 1, N) weights: (K, N) parents, and the (N,) log partitions."""
    count, _, samples = log_weights.shape
    columns, parents, log_totals = np.arange(samples), np.zeros((count, samples), int), np.zeros(samples)

    def draw(exits: Floats, nodes: range) -> None:
        if len(nodes) == 1:
            odds = _parent_odds(log_weights, exits, nodes[0])
            parents[nodes[0]] = chosen = draw_index(odds, rng)
            # A tree's weight over its probability is the partition, one factor per choice.
            log_totals[:] += log_weights[nodes[0], chosen, columns] - odds[chosen, columns] + log_sum_exp(odds, 0)
            return
        first, second = _halves(nodes)
        draw(_keep_only(first, exits, nodes), first)
        # From here on, a walk leaves each node of the first half for the parent just drawn.
        arrivals = np.concatenate([exits, exits[:1]])
        arrivals[[*nodes, count]] = np.where(np.eye(len(nodes) + 1, dtype=bool), 0, -np.inf)[..., None]
        settled = exits.copy()
        settled[first] = np.take_along_axis(arrivals, parents[first][:, None], 0)
        draw(_keep_only(second, settled, nodes), second)

    if count:
        draw(log_weights, range(count))
    parents[parents == count] -= count + 1  # the last column is WORLD
    return parents, log_totals


def _halves(nodes: range) -> tuple[range, range]:
    return nodes[: len(nodes) // 2], nodes[len(nodes) // 2 :]


def _keep_only(kept: range, exits: Floats, nodes: range) -> Floats:
    """`exits[i, c]` is the log weight with which a walk from i next meets the c-th of `nodes`, or WORLD."""
    for node in reversed(nodes):
        if node not in kept:
            exits, _ = _eliminate(exits, node, node - nodes.start)
    return exits


def _eliminate(exits: Floats, node: int, column: int) -> tuple[Floats, Floats]:
    """Reroutes every walk that meets the node to where it would go next; also returns the node's log outflow."""
    direct = np.concatenate([exits[:, :column], exits[:, column + 1 :]], 1)
    log_outflow = log_sum_exp(direct[node], 0)
    onward = direct[node] - log_outflow
    rerouted = _log_add(direct, exits[:, column, None] + onward)
    rerouted[node] = onward
    return rerouted, log_outflow


def _log_add(a: Floats, b: Floats) -> Floats:
    """`np.logaddexp` from ufuncs that have SIMD loops, which is several times as fast."""
    high = np.maximum(a, b)
    return high + np.log1p(np.exp(np.maximum(np.minimum(a, b) - np.maximum(high, _NEVER), -50)))


def _parent_odds(log_weights: Floats, exits: Floats, node: int) -> Floats:
    odds = log_weights[node].copy()
    odds[:-1] += exits[:, -1]
    return odds
