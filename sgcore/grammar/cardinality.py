"""How many of each label a rule or a room holds: none, one, two, three, or a Poisson number from four up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, log_sum_exp

MANY = 4
Histograms = Mapping[str, Sequence[int]]  # per label: in how many cases there were 0, 1, 2, … of it

_FACTORIALS = np.cumprod([1, *range(1, MANY + 1)])[:, None]
_OWN_MEAN, _PRIOR_MEAN = 1.5, 0.7  # cases' worth of smoothing by Poisson distributions with these means
_ROUNDS = 10


def histograms(cases: Sequence[Counter[str]]) -> Histograms:
    labels = sorted(set().union(*cases))
    return {label: np.bincount([case[label] for case in cases]).tolist() for label in labels}


@dataclass(frozen=True, eq=False)
class Cardinality:
    """−log(P(n)·n!) for each label: any of the n! orders of like things gives the same set."""

    energies: Floats  # (MANY + 1, labels), for n up to MANY
    further: Floats  # (labels,): for each one more

    @staticmethod
    def of(seen: Histograms, cases: int, labels: Sequence[str], prior_means: Floats) -> "Cardinality":
        bins, totals = np.zeros((MANY + 1, len(labels))), np.zeros(len(labels))
        bins[0] = cases
        for index, label in enumerate(labels):
            if histogram := seen.get(label):
                counts = np.arange(len(histogram))
                bins[:, index], totals[index] = (
                    np.bincount(counts.clip(max=MANY), histogram, MANY + 1),
                    counts @ histogram,
                )
        means = (totals + prior_means) / (cases + 1)
        smoothed = bins + _OWN_MEAN * _poisson(means) + _PRIOR_MEAN * _poisson(prior_means)
        shares = smoothed / smoothed.sum(0)
        rate = (totals - np.arange(MANY) @ bins[:MANY] + means) / (bins[MANY] + 1)
        shares[MANY] *= np.exp(-rate) * rate**MANY / _FACTORIALS[MANY] / _poisson(rate)[MANY]
        return Cardinality(-np.log(np.maximum(shares * _FACTORIALS, 1e-300)), -np.log(rate))

    @staticmethod
    def poisson(means: Floats) -> "Cardinality":
        return Cardinality(means - np.arange(MANY + 1)[:, None] * np.log(means), -np.log(means))

    def energy(self, label: int, count: int) -> float:
        return float(self.energies[min(count, MANY), label] + max(count - MANY, 0) * self.further[label])

    def prices(self, own: Floats) -> Floats:
        """What the counts add to each thing's `own` (labels, N) energies, given what all the other things may be.

        Belief propagation between the things, which each take one label, and the labels, which each want a count.
        """
        prices = np.broadcast_to((self.energies[1] - self.energies[0]).clip(-2, 4)[:, None], own.shape)
        for _ in range(_ROUNDS):
            beliefs = np.exp(-own - prices - log_sum_exp(-own - prices, 0))
            odds = (beliefs / np.maximum(1 - beliefs, 1e-9) * np.exp(prices)).clip(1e-12, 1e9)
            prices = (prices + self._prices_given(odds)) / 2
        return prices

    def _prices_given(self, odds: Floats) -> Floats:
        """Forwards and backwards over the things, with the count so far as the state."""
        rate, count = np.exp(-self.further), odds.shape[1]
        before, after = np.zeros((2, count + 1, *self.energies.shape))
        before[0, 0], after[count] = 1, np.exp(self.energies.min(0) - self.energies)
        one_more = np.empty_like(after)
        for thing in range(count):
            taken = before[thing] * odds[:, thing]
            before[thing + 1] = before[thing]
            before[thing + 1, 1:] += taken[:-1]
            before[thing + 1, -1] += taken[-1] * rate
            before[thing + 1] /= before[thing + 1].sum(0)
        for thing in reversed(range(count)):
            one_more[thing, :-1], one_more[thing, -1] = after[thing + 1, 1:], after[thing + 1, -1] * rate
            after[thing] = after[thing + 1] + one_more[thing] * odds[:, thing]
            after[thing] /= after[thing].sum(0)
        without, with_it = (before[:-1] * after[1:]).sum(1), (before[:-1] * one_more[:-1]).sum(1)
        return np.log((without + 1e-300) / (with_it + 1e-300)).clip(-30, 30).T


def _poisson(means: Floats) -> Floats:
    """(MANY + 1, labels), with all the tail in the last row."""
    shares = np.exp(-means) * means ** np.arange(MANY + 1)[:, None] / _FACTORIALS
    shares[MANY] = np.maximum(1 - shares[:MANY].sum(0), shares[MANY])
    return shares
