"""Which estimate is of which true object, among those of one class in one frame."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

Points = Sequence[Sequence[float]]

_TIE_BREAK = 1e-6


def pairs(truths: Points, estimates: Points, reach: float) -> list[tuple[int, int, bool]]:
    """(truth, estimate, whether within reach), one to one: as many within reach as can be, then the least distance."""
    if len(truths) == 1 == len(estimates):  # nearly always
        return [(0, 0, math.dist(truths[0], estimates[0]) <= reach)]
    if not truths or not estimates:
        return []
    distances = scipy.spatial.distance.cdist(truths, estimates)
    costs = np.where(distances <= reach, distances, reach * len(truths) + _TIE_BREAK * distances)
    rows, columns = scipy.optimize.linear_sum_assignment(costs)
    return list(zip(rows.tolist(), columns.tolist(), (distances[rows, columns] <= reach).tolist(), strict=True))
