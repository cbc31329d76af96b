"""The cheapest way to cover some leaves exactly once each, with or without a charge on the labels' counts."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from sgcore.arrays import Floats, Ints
from sgcore.grammar.cardinality import MANY, Cardinality

_MOST_BRANCHES = 200  # a bound on the work that, unlike a time limit, gives every machine the same answer


def cheapest_cover(sets: Sequence[Sequence[int]], energies: Floats) -> Ints:
    """The indices of the chosen sets."""
    return _solve(energies, LinearConstraint(_incidence(sets), 1, 1), np.ones(len(sets)), len(sets))


def cheapest_counted_cover(
    sets: Sequence[Sequence[int]], energies: Floats, labels: Sequence[Sequence[int]], counts: Cardinality, most: Ints
) -> Ints:
    """Each set brings `labels`, and no cover more than `most` of each.

    Per label, further variables choose a count up to MANY and an excess over it.
    """
    present = np.unique(np.array([label for some in labels for label in some], int))
    if not len(present):
        return cheapest_cover(sets, energies)
    brought, each = _incidence(labels), sparse.eye_array(len(present))
    most, excess = most[present], np.maximum(most[present] - MANY, 0.0)
    covered, states = _incidence(sets), np.arange(MANY + 1)
    rows = sparse.block_array([
        [covered, None, None],
        [None, sparse.kron(np.ones((1, MANY + 1)), each), None],  # one count is chosen,
        [brought, sparse.kron(-states[None], each), -each],  # it is the number brought,
        [None, sparse.kron((states == MANY)[None], sparse.diags_array(-excess)), each],  # and only MANY has an excess.
    ])  # fmt: skip
    lengths = [covered.shape[0], *[len(present)] * 3]
    constraint = LinearConstraint(rows, np.repeat([1, 1, 0, -np.inf], lengths), np.repeat([1, 1, 0, 0], lengths))
    costs = np.concatenate([energies, counts.energies[:, present].ravel(), counts.further[present]])
    limits = np.concatenate([np.ones(len(sets)), (states[:, None] <= most).ravel(), excess])
    return _solve(costs, constraint, limits, len(sets))


def _incidence(sets: Sequence[Sequence[int]]) -> sparse.csr_array:
    """A row for each distinct member in order, and a column for each set."""
    distinct, rows = np.unique([member for some in sets for member in some], return_inverse=True)
    columns = np.arange(len(sets)).repeat([len(some) for some in sets])
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(distinct), len(sets)))


def _solve(costs: Floats, constraint: LinearConstraint, limits: Floats, sets: int) -> Ints:
    options = {"mip_rel_gap": 1e-9, "node_limit": _MOST_BRANCHES}
    solve = partial(milp, costs, constraints=constraint, integrality=1, bounds=Bounds(0, limits))
    if (chosen := solve(options=options).x) is None:  # the branches ran out before any cover was found
        chosen = solve(options={"mip_rel_gap": np.inf}).x
    return np.flatnonzero(chosen[:sets] > 0.5)
