"""Splits each track's errors into a constant, a slow drift and heavy-tailed white noise.

    error = constant + drift + noise

The drift is an Ornstein–Uhlenbeck process, whose precision matrix is tridiagonal, so one pass over all tracks costs
one banded solve. The constants have a flat prior. Their variances allow for the drift, and so say how little a
thousand correlated frames are worth.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from sgcore.arrays import Floats, Ints, log_sum_exp
from sgcore.model.default.detector import WIDENINGS

ROUNDS = 16
_MIXTURE_STEPS = 5  # in each round; they cost little, and the mixture is slow to settle
_LEAST = 1e-5  # of any deviation: a detector may be perfect
_DRIFT_SECONDS = (0.3, 8.0)  # a quicker drift cannot be told from noise, and a slower one counts as constant
_PRIOR_ROWS = 10  # a track's own noise is the pooled, until it has about so many rows
_PRIOR_TAIL_ROWS = 50
_MOST_TAILS = (0.35, 0.15)  # beyond these, the wide part would be the usual one


@dataclass(frozen=True, eq=False)
class Series:
    """The rows of all tracks, one track after another, in some channels that share their deviations."""

    errors: Floats  # (N, channels)
    times: Floats  # (N,)
    tracks: Ints  # (N,): 0, 0, …, 1, 1, …

    @cached_property
    def gaps(self) -> Floats:
        """(N,): seconds since the row before; infinite where a track begins."""
        return np.where(np.diff(self.tracks, prepend=-1), np.inf, np.maximum(np.diff(self.times, prepend=0), 1e-3))

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(np.isinf(self.gaps))

    def totals(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)


@dataclass(frozen=True, eq=False)
class Split:
    noise: float  # the deviation of the narrowest part of the mixture, for a usual track
    own_noise: Floats  # (T,), each track's multiple of that
    tails: Floats  # the probabilities of WIDENINGS
    drift: float
    drift_seconds: float
    constants: Floats  # (T, channels)
    constant_variances: Floats  # (T,)
    log_score: float = 0.0  # the log density of each row given all others, summed


def refinements(series: Series, tails: Floats) -> Iterator[Split]:
    """ROUNDS ever better fits, from a robust guess and the `tails` that are expected."""
    steps = np.abs(np.diff(series.errors, axis=0)[np.isfinite(series.gaps[1:])])
    noise, count = max(float(np.median(steps)) if steps.size else 0.0, _LEAST), len(series.starts)
    split = Split(noise, np.ones(count), tails, noise, 2.0, np.zeros(0), np.zeros(0))
    precisions = np.full(len(series.errors), 0.25 / noise**2)
    for number in range(ROUNDS):
        if number % 3 == 1:
            split = _with_likeliest_drift(series, split, precisions)
        split, precisions = _with_likelier_noise(series, split, _Solution(series, split, precisions), tails)
        yield split


class _Solution:
    """Of the linear Gaussian model in which each row has the given precision."""

    def __init__(self, series: Series, split: Split, precisions: Floats) -> None:
        self.series, self.precisions = series, precisions
        kept, scales = np.exp(-series.gaps / split.drift_seconds), split.drift**2 * split.own_noise[series.tracks]
        self._fresh = 1 / (scales * (1 - kept**2))
        self._diagonal = self._fresh + np.append((self._fresh * kept**2)[1:], 0) + precisions
        self._beside = -(self._fresh * kept)[1:]
        self._pivots, factor, _ = scipy.linalg.lapack.dpttrf(self._diagonal, self._beside)

        columns = np.column_stack([np.ones(len(precisions)), series.errors])
        whitened = precisions[:, None] * (
            columns - scipy.linalg.lapack.dpttrs(self._pivots, factor, precisions[:, None] * columns)[0]
        )
        totals = series.totals(whitened)
        self._evidence = np.maximum(totals[:, 0], 1e-12)
        self.constants, self.constant_variances = totals[:, 1:] / self._evidence[:, None], 1 / self._evidence
        self._ones = whitened[:, 0]
        self._whitened = whitened[:, 1:] - whitened[:, :1] * self.constants[series.tracks]

    @property
    def log_likelihood(self) -> float:
        """With the drift and the constants integrated out; but for terms in the rows' precisions."""
        log_determinant = np.log(self._pivots / self._fresh).sum() + np.log(self._evidence).sum()
        return float(-(log_determinant * self.constants.shape[1] + (self._whitened * self.series.errors).sum()) / 2)

    def left_out(self) -> tuple[Floats, Floats]:
        """Each row's error from what all other rows predict, and that prediction's variance."""
        backwards = scipy.linalg.lapack.dpttrf(self._diagonal[::-1], self._beside[::-1])[0][::-1]
        inverse = self.precisions - self.precisions**2 / (self._pivots + backwards - self._diagonal)
        inverse = np.maximum(inverse - self._ones**2 / self._evidence[self.series.tracks], 1e-9 * self.precisions)
        return self._whitened / inverse[:, None], np.maximum(1 / inverse - 1 / self.precisions, 0)


def _with_likeliest_drift(series: Series, split: Split, precisions: Floats) -> Split:
    expected = np.log([split.noise, 2.0])

    def trial(logs: Floats) -> Split:
        return replace(split, drift=float(np.exp(logs[0])), drift_seconds=float(np.exp(logs[1])))

    def cost(logs: Floats) -> float:
        return float(np.square(logs - expected).sum() / 4) - _Solution(series, trial(logs), precisions).log_likelihood

    bounds = [(np.log(_LEAST), 1.0), tuple(np.log(_DRIFT_SECONDS))]
    start = np.log([split.drift, split.drift_seconds])
    return trial(
        scipy.optimize.minimize(cost, start, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6, "eps": 1e-5}).x
    )


def _with_likelier_noise(series: Series, split: Split, solution: _Solution, usual: Floats) -> tuple[Split, Floats]:
    """Some steps on the mixture, judged on left-out rows as the filter judges new ones. Also the rows' precisions."""
    (misses, doubts), channels = solution.left_out(), series.errors.shape[1]
    squares, widenings = np.square(misses).sum(1), WIDENINGS[:, None] ** 2
    noises, tails = split.noise * split.own_noise, split.tails
    for _ in range(_MIXTURE_STEPS):
        white = widenings * np.square(noises)[series.tracks]
        variances = doubts + white
        log_parts = np.log(tails)[:, None] - (squares / variances + channels * np.log(2 * np.pi * variances)) / 2
        log_densities = log_sum_exp(log_parts, 0)
        shares = np.exp(log_parts - log_densities)
        tails = (shares.sum(1) + _PRIOR_TAIL_ROWS * usual) / (len(squares) + _PRIOR_TAIL_ROWS)
        tails[1:] = np.minimum(tails[1:], _MOST_TAILS)
        tails[0] = 1 - tails[1:].sum()

        # The log density is level in a variance where these two sums are equal, so their ratio is a step towards that.
        found = series.totals((shares * white * squares / variances**2).sum(0))
        due = series.totals((shares * white / variances).sum(0)) * channels
        log_noises = np.log(noises) + np.log((found + 1e-6) / (due + 1e-6)).clip(-2, 2) / 2
        trust = due / (due + _PRIOR_ROWS)
        log_noise = max(float(np.average(log_noises, weights=trust + 1e-12)), np.log(_LEAST))
        noises = np.exp(log_noise + (trust * (log_noises - log_noise)).clip(-3, 3))
    fitted = replace(
        split,
        noise=float(np.exp(log_noise)),
        own_noise=noises / np.exp(log_noise),
        tails=tails,
        constants=solution.constants,
        constant_variances=solution.constant_variances,
        log_score=float(log_densities.sum()),
    )
    return fitted, (shares / widenings).sum(0) / np.square(noises)[series.tracks]
