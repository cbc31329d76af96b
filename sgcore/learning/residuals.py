"""Inliers' errors beside what a fitted model says of them (§5.4 of the thesis)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, sum_by
from sgcore.model import densities

_LAGS = 14
_LEAST_PAIRS = 30
_MOST_ROWS = 20_000
_ROW_STEPS = np.unique(np.geomspace(1, 4000, 50).astype(int))


@dataclass(frozen=True, eq=False)
class Mixture:
    """Of normal densities about zero."""

    weights: Floats
    sigmas: Floats

    @staticmethod
    def normal(sigma: float) -> "Mixture":
        return Mixture(np.ones(1), np.array([sigma]))

    @staticmethod
    def merging(weights: Floats, variances: Floats) -> "Mixture":
        """With parts of nearly one width as one, so that a thousand tracks cost no more to draw than ten."""
        groups = np.unique(np.rint(5 * np.log(variances)), return_inverse=True)[1]
        totals = sum_by(groups, weights)
        return Mixture(totals, np.sqrt(sum_by(groups, weights * variances) / totals))

    @property
    def variance(self) -> float:
        return float(self.weights @ self.sigmas**2)

    def density(self, values: Floats) -> Floats:
        return np.exp(densities.log_normal(values[..., None] ** 2, self.sigmas, 1)) @ self.weights


@dataclass(frozen=True, eq=False)
class Residuals:
    """In some channels that share their deviations, with the fitted bias taken off."""

    times: Sequence[Floats]  # by track
    errors: Sequence[Floats]  # by track, (N, channels)
    fitted: Mixture
    lasting: float = 0.0  # of the fitted variance: the part that is constant,
    fading: float = 0.0  # and the part that is forgotten
    seconds: float = 1.0  # over this time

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

    def fitted_correlations(self, lags: Floats) -> Floats:
        return (self.lasting + self.fading * np.exp(-lags / self.seconds)) / self.fitted.variance


def contour(across: Mixture, along: Mixture, mass: float) -> Floats:
    """(2, points): the line of equal density that holds this much of two independent errors."""
    scales = np.sqrt([across.variance, along.variance])
    angles, radii = np.linspace(0, 2 * np.pi, 121), np.linspace(0, 3, 300)[1:] ** 2
    x, y = scales[:, None, None] * np.array([np.cos(angles), np.sin(angles)])[..., None] * radii
    heights = across.density(x) * along.density(y)
    order, masses = np.argsort(-heights, axis=None), (heights * radii * np.gradient(radii)).ravel()
    level = heights.ravel()[order[np.searchsorted(masses[order].cumsum(), mass * masses.sum())]]
    reach = np.array([np.interp(-level, -ray, radii) for ray in heights])
    return scales[:, None] * np.array([np.cos(angles), np.sin(angles)]) * reach
