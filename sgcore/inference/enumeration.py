"""A posterior over a few free variables, by evaluating a model's density at every point of a grid (thesis §4.1)."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sgcore.arrays import Floats, log_sum_exp

# From an (N,) array for each variable, in their order, to named (N,) terms that sum to the log density.
LogTerms = Callable[..., Mapping[str, Floats | float]]

_POINTS_AT_ONCE = 4096  # keeps a model's arrays in the processor's cache


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    values: NDArray[Any]  # rising
    widths: Floats  # what each value stands for in a sum

    @staticmethod
    def continuous(name: str, values: Floats) -> "Variable":
        """Integrated by the trapezoid rule; the values need not be evenly spaced."""
        halves = np.diff(values) / 2
        return Variable(name, values, np.pad(halves, (0, 1)) + np.pad(halves, (1, 0)))

    @staticmethod
    def discrete(name: str, values: int | Sequence[float] | NDArray[Any]) -> "Variable":
        """A count stands for 0, 1, 2…"""
        listed = np.arange(values) if isinstance(values, int) else np.asarray(values)
        return Variable(name, listed, np.ones(len(listed)))


@dataclass(frozen=True, eq=False)
class Posterior:
    """Its arrays have an axis for each variable, the given ones first. It is normalised for each of their values."""

    given: tuple[Variable, ...]
    free: tuple[Variable, ...]
    log_joint: Floats
    terms: Mapping[str, Floats] = field(default_factory=dict)  # of `log_joint`, until something is summed out

    @property
    def log_evidence(self) -> Floats:
        return self.marginal().log_joint

    @property
    def log_density(self) -> Floats:
        """Of a discrete variable, the log probability."""
        return self.log_joint - self.log_evidence[(..., *[None] * len(self.free))]

    @property
    def density(self) -> Floats:
        return np.exp(self.log_density)

    def variable(self, name: str) -> Variable:
        return {each.name: each for each in self.given + self.free}[name]

    def marginal(self, *names: str) -> "Posterior":
        """With every other free variable summed out."""
        kept, joint = [self.variable(name) for name in names], self.log_joint
        for axis, each in reversed(list(enumerate(self.free, len(self.given)))):
            if each not in kept:
                joint = log_sum_exp(np.moveaxis(joint, axis, -1) + np.log(each.widths))
        return Posterior(self.given, tuple(each for each in self.free if each in kept), np.asarray(joint))

    def moments(self, name: str) -> tuple[Floats, Floats]:
        """A variable's mean and standard deviation."""
        own = self.variable(name)
        masses = self.marginal(name).density * own.widths
        mean = masses @ own.values
        return mean, np.sqrt(np.vecdot(masses, (own.values - mean[..., None]) ** 2))

    def inner_peak(self) -> tuple[int, ...] | None:
        """The index of the highest local maximum that is not on the grid's edge. Nothing may be given."""
        joint = self.log_joint
        around = sliding_window_view(joint, (3,) * joint.ndim).max(tuple(range(joint.ndim, 2 * joint.ndim)))
        heights = np.where(joint[(slice(1, -1),) * joint.ndim] == around, around, -np.inf)
        if not np.isfinite(heights.max()):
            return None
        return tuple(int(index) + 1 for index in np.unravel_index(heights.argmax(), heights.shape))


def enumerate_posterior(log_terms: LogTerms, free: Sequence[Variable], given: Sequence[Variable] = ()) -> Posterior:
    """`log_terms` takes the given variables, then the free ones. It holds everything else."""
    variables = (*given, *free)
    shape = tuple(len(each.values) for each in variables)
    count, terms = math.prod(shape), dict[str, Floats]()
    for start in range(0, count, _POINTS_AT_ONCE):
        points = np.arange(start, min(start + _POINTS_AT_ONCE, count))
        columns = (each.values[index] for each, index in zip(variables, np.unravel_index(points, shape), strict=True))
        for name, values in log_terms(*columns).items():
            if name not in terms:
                terms[name] = np.empty(shape)
            terms[name].reshape(-1)[start : start + len(points)] = values
    return Posterior(tuple(given), tuple(free), sum(terms.values(), np.zeros(shape)), terms)


def inner_mode(log_terms: LogTerms, posterior: Posterior) -> tuple[float, ...] | None:
    """Where `posterior.inner_peak` lies, to a thousandth of a cell, by enumerating finer grids around it."""
    found = None
    for _ in range(6):
        if (peak := posterior.inner_peak()) is None:
            return None
        found = tuple(float(each.values[index]) for each, index in zip(posterior.free, peak, strict=True))
        # Along a ridge, the grid's highest point may be some cells from the true one.
        finer = [_between(each, index - 3, index + 3, 25) for each, index in zip(posterior.free, peak, strict=True)]
        posterior = enumerate_posterior(log_terms, finer)
    return found


def even_odds(log_odds: Callable[[Floats], Floats], values: Floats, known: Floats) -> float | None:
    """The first value at which the odds are even, if there is one. `known` is `log_odds(values)`."""
    for is_fine in (False, True):
        if not (changes := np.flatnonzero(np.diff(known > 0))).size:
            return None
        first = int(changes[0])
        if not is_fine:
            known = log_odds(values := np.linspace(values[first], values[first + 1], 9))
    share = np.nan_to_num(known[first] / (known[first] - known[first + 1]))
    return float(values[first] + share * (values[first + 1] - values[first]))


def _between(variable: Variable, first: int, last: int, count: int) -> Variable:
    low, high = variable.values.take([first, last], mode="clip")
    return Variable.continuous(variable.name, np.linspace(low, high, count))
