"""Pairing detections with objects."""

import numpy as np

from sgcore.arrays import Floats


def greedy_pairs(costs: Floats) -> list[tuple[int, int]]:
    """(row, column) pairs, cheapest first, using no row or column twice and no infinite cost."""
    pairs: dict[int, int] = {}
    rows, columns = np.nonzero(np.isfinite(costs))
    order = costs[rows, columns].argsort(kind="stable")
    taken = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return list(pairs.items())
