"""The density of a box's sizes under each terminal label.

Rooms reuse models, as they are, on their side or rescaled. So each example lends kernels of many widths, and each
label learns from the other rooms' examples how far to trust the narrow ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.model.densities import log_normal

_ANY_SIDE_UP = (0.003, 0.015, 0.05, 0.12, 0.3, 0.7)  # deviations of the sorted log sizes
_SAME_SIDE_UP = 0.003
_SAME_PROPORTIONS, _RESCALED = 0.005, 0.5
KERNELS = len(_ANY_SIDE_UP) + 2
_UNHEARD_OF = 1e-5  # the density of a size like no example's
_POOLED = 4  # examples' worth of pull from all labels' mixing on each one's
_MOST_CHECKED = 300  # of a label's examples, when its mixing is learned
_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Sizes:
    outlines: Floats  # (4, M), in the order of their labels
    counts: Ints  # (labels,)
    weights: Floats  # (M,): eight like drawers in one room are not eight witnesses
    mixing: Floats  # (KERNELS, labels)

    @staticmethod
    def learn(outlines: Floats, labels: Ints, rooms: Ints) -> "Sizes":
        order = labels.argsort(stable=True)
        outlines, labels, rooms = outlines[:, order].round(4), labels[order], rooms[order]
        _, crowd, crowds = np.unique([labels, rooms], axis=1, return_inverse=True, return_counts=True)
        weights, counts = (crowds[crowd] ** -0.5).round(3), np.bincount(labels)
        fits, checked = [], []
        for label, examples in enumerate(np.split(np.arange(len(labels)), counts.cumsum()[:-1])):
            some = examples[:: len(examples) // _MOST_CHECKED + 1]
            witnesses = weights[examples] * (rooms[some, None] != rooms[examples])
            fits.append(
                [(kernel * witnesses).sum(1) for kernel in _kernels(outlines[:3, some], outlines[:3, examples])]
            )
            checked += [label] * len(some)
        return Sizes(outlines, counts, weights, _mixing(np.hstack(fits), np.array(checked)).round(4))

    def log_densities(self, log_sizes: Floats) -> Floats:
        """(labels, N)."""
        densities = np.zeros((len(self.counts), log_sizes.shape[1]))
        for start in range(0, log_sizes.shape[1], _AT_ONCE):
            kernels = _kernels(log_sizes[:, start : start + _AT_ONCE], self.outlines[:3])
            mixed = sum(kernel * shares for kernel, shares in zip(kernels, self._shares, strict=True))
            densities[:, start : start + _AT_ONCE] = np.add.reduceat(mixed, self._starts, 1).T
        return np.log(densities + _UNHEARD_OF)

    def surprise(self, log_sizes: Floats) -> Floats:
        """(N,): minus the log density under any label, which says how little a box is like a whole thing."""
        return -np.log(self.counts @ np.exp(self.log_densities(log_sizes)) / self.counts.sum())

    def by_label(self) -> list[Floats]:
        return np.split(self.outlines, self._starts[1:], 1)

    @cached_property
    def _starts(self) -> Ints:
        return self.counts.cumsum() - self.counts

    @cached_property
    def _shares(self) -> Floats:
        totals = np.add.reduceat(self.weights, self._starts) + 1  # one more, for the model that is not here yet
        return ((self.mixing / totals).repeat(self.counts, 1) * self.weights).astype(np.float32)


def _kernels(queries: Floats, examples: Floats) -> Iterator[Floats]:
    """KERNELS arrays of (queries, examples)."""
    queries, examples = queries.astype(np.float32), examples.astype(np.float32)
    differences = np.sort(queries, 0)[..., None] - np.sort(examples, 0)[:, None]
    squared, scale_squared = (differences**2).sum(0), differences.sum(0) ** 2 / 3
    for deviation in _ANY_SIDE_UP:
        yield _normal(squared, deviation, 3)
    yield _normal(((queries[..., None] - examples[:, None]) ** 2).sum(0), _SAME_SIDE_UP, 3)
    yield _normal(squared - scale_squared, _SAME_PROPORTIONS, 2) * _normal(scale_squared, _RESCALED, 1)


def _normal(squared: Floats, deviation: float, dimensions: int) -> Floats:
    # The floor keeps clear of subnormal numbers, which are many times slower.
    return np.exp(np.maximum(log_normal(squared, deviation, dimensions).astype(np.float32), -35))


def _mixing(fits: Floats, labels: Ints) -> Floats:
    """Expectation–maximisation, from each kernel's (KERNELS, N) fit to examples from rooms that it has not seen."""
    belongs = np.equal.outer(labels, np.arange(labels.max() + 1)).astype(float)
    mixing = np.full((KERNELS, belongs.shape[1]), 1 / KERNELS)
    for _ in range(30):
        credit = (fits + 1e-9) * mixing[:, labels]
        credit /= credit.sum(0)
        mixing = credit @ belongs + _POOLED * (credit.mean(1, keepdims=True) + 0.01)
        mixing /= mixing.sum(0)
    return mixing
