"""Means that are shrunk towards zero, by how well they recur.

In a one-way random-effects model, a key's value in each unit is the key's own effect plus noise. If the effects make
up a share ρ of the values' mean square (the intraclass correlation), the best linear prediction from n units is their
mean times n ρ / (1 + (n − 1) ρ). Keys are usually classes of object, and units are scenes.
"""

import numpy as np

from sgcore.arrays import Floats, Ints, sum_by
from sgcore.models.tracker.fitting.offsets import Names

PRIOR_RECURRENCE = 0.5  # ρ before anything has been seen twice. It is worth one repeat.


def shrunk_means(values: Floats, keys: Names, units: Names) -> dict[str, Floats]:
    """Each key's (C,) effect, from (N, C) values that each have a key and a unit. Every unit counts once for a key."""
    if not len(values):
        return {}
    names, key_numbers = np.unique(keys, return_inverse=True)
    unit_numbers = np.unique(units, return_inverse=True)[1]
    cells, cell_numbers = np.unique(key_numbers * len(values) + unit_numbers, return_inverse=True)
    cell_means = _sum_rows(cell_numbers, values) / np.bincount(cell_numbers)[:, None]
    cell_keys = cells // len(values)

    n = np.bincount(cell_keys)
    sums = _sum_rows(cell_keys, cell_means)
    rho = _recurrence(cell_means, sums[cell_keys] - cell_means, n[cell_keys])
    effects = sums * (rho / (1 + (n - 1) * rho))[:, None]
    return dict(zip(names.tolist(), effects, strict=True))


def _recurrence(cells: Floats, others: Floats, n: Ints) -> float:
    """ρ, by how (M, C) cells agree with their keys' other cells, whose sums are `others`. A key has (M,) n cells."""
    repeated = n > 1
    cells, others, n = cells[repeated], others[repeated], n[repeated]
    agreement = (np.vecdot(cells, others) / (n - 1)).sum()
    measured = np.clip(agreement / (np.square(cells).sum() + 1e-30), 0, 1)
    repeats = (1 - 1 / n).sum()
    return float((repeats * measured + PRIOR_RECURRENCE) / (repeats + 1))


def _sum_rows(groups: Ints, values: Floats) -> Floats:
    """(G, C) sums of the rows of (N, C) values."""
    return np.column_stack([sum_by(groups, column) for column in values.T])
