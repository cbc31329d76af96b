"""Inliers' errors beside the density that a model gives them (§5.4 of the thesis)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, sum_by
from sgcore.probability.scales import student_density, student_weight

_LAGS = 14
_LEAST_PAIRS = 30
_MOST_ROWS = 20_000
_ROW_STEPS = np.unique(np.geomspace(1, 4000, 50).astype(int))
_LEAST_SCALE = 1e-6  # a perfect detector's errors must still have a density
_NORMAL_TAIL = 1e6
_EM_STEPS = 30


@dataclass(frozen=True)
class Student:
    """Student's t about zero, in one dimension. By default its tail is so light that it is a normal density."""

    scale: float
    tail: float = _NORMAL_TAIL  # degrees of freedom

    @staticmethod
    def fitted(errors: Floats, tail: float = _NORMAL_TAIL) -> "Student":
        """With the likeliest scale, by expectation–maximisation, for (N, C) errors whose C channels share a weight."""
        channels = errors.shape[1]
        squares = np.vecdot(errors, errors)
        variance = max(squares.mean() / channels, _LEAST_SCALE**2)
        for _ in range(_EM_STEPS):
            weights = student_weight(squares / variance, tail, channels)
            variance = max((weights * squares).mean() / channels, _LEAST_SCALE**2)
        return Student(float(np.sqrt(variance)), tail)

    def density(self, values: Floats) -> Floats:
        return student_density(np.square(values / self.scale), np.array(self.scale**2), self.tail, 1)


@dataclass(frozen=True, eq=False)
class Residuals:
    """In C channels that share one scale."""

    times: Sequence[Floats]  # by track, (N,) seconds
    errors: Sequence[Floats]  # by track, (N, C)
    fitted: Student

    @property
    def values(self) -> Floats:
        """Of the first channel."""
        return np.concatenate(self.errors)[:, 0]

    def correlations(self) -> tuple[Floats, Floats]:
        """Lags in seconds, and the correlation of one object's errors that lie about so far apart."""
        stride = sum(map(len, self.times)) // _MOST_ROWS + 1
        pairs = [
            (times[step::stride] - times[:-step:stride], errors[step::stride], errors[:-step:stride])
            for times, errors in zip(self.times, self.errors, strict=True)
            for step in _ROW_STEPS[len(times) > _ROW_STEPS]
        ]
        lags, later, earlier = (np.concatenate(column) for column in zip(*pairs, strict=True))
        logs = np.log(np.maximum(lags, 1e-3))
        bins = np.rint((logs - logs.min()) / (np.ptp(logs) + 1e-9) * (_LAGS - 1)).astype(int)
        counts, products = np.bincount(bins), sum_by(bins, np.vecdot(later, earlier))
        scales = np.sqrt(sum_by(bins, np.vecdot(later, later)) * sum_by(bins, np.vecdot(earlier, earlier))) + 1e-30
        kept = counts >= min(_LEAST_PAIRS, counts.max())
        return np.exp(sum_by(bins, logs)[kept] / counts[kept]), (products / scales)[kept]


def contour(across: Student, along: Student, mass: float) -> Floats:
    """(2, points): the line of equal density that holds this much of two independent errors."""
    scales = np.array([across.scale, along.scale])
    angles, radii = np.linspace(0, 2 * np.pi, 121), np.linspace(0, 5, 400)[1:] ** 2
    x, y = scales[:, None, None] * np.array([np.cos(angles), np.sin(angles)])[..., None] * radii
    heights = across.density(x) * along.density(y)
    order, masses = np.argsort(-heights, axis=None), (heights * radii * np.gradient(radii)).ravel()
    level = heights.ravel()[order[np.searchsorted(masses[order].cumsum(), mass * masses.sum())]]
    reach = np.array([np.interp(-level, -ray, radii) for ray in heights])
    return scales[:, None] * np.array([np.cos(angles), np.sin(angles)]) * reach
