"""Choosing which particles go on."""

import numpy as np

from sgcore.arrays import Floats, Ints


def effective_sample_size(weights: Floats) -> float:
    """Of normalised weights."""
    return float(1 / np.square(weights).sum())


def systematic(weights: Floats, count: int, offset: float) -> Ints:
    """`count` indices at even steps through the weights' sum, from an offset in [0, 1)."""
    cumulative = weights.cumsum()
    return cumulative[:-1].searchsorted((np.arange(count) + offset) * (cumulative[-1] / count), side="right")
