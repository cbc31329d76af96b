"""Which detection came from which track, by loopy belief propagation (Williams and Lau, 2014)."""

import numpy as np

from sgcore.arrays import Floats

_MOST_ITERATIONS = 30
_TOLERANCE = 1e-2


def availabilities(odds: Floats) -> Floats:
    """How free each detection is for each track: (tracks, detections), from 0 to 1.

    `odds[k, j]` is the likelihood that track k made detection j, over the likelihood that k made none and that j came
    from no track. Track k then made j with probability proportional to `odds[k, j]` times the result, and made none
    with probability proportional to 1.
    """
    free = np.ones_like(odds)
    for _ in range(_MOST_ITERATIONS):
        claims = odds / (1 + _sum_of_others(odds * free))
        previous, free = free, 1 / (1 + _sum_of_others(claims.T).T)
        if (np.abs(free - previous) <= _TOLERANCE * free).all():
            break
    return free


def _sum_of_others(values: Floats) -> Floats:
    """For each entry, the sum of the rest of its row. Subtracting it from the total would lose small entries."""
    sums = np.zeros_like(values)
    sums[:, 1:] = values[:, :-1].cumsum(1)
    sums[:, :-1] += values[:, :0:-1].cumsum(1)[:, ::-1]
    return sums
