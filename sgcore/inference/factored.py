"""One Gaussian over many things, at a cost linear in their number.

Each thing's error is its own noise plus `loadings @ z`, where z ~ N(0, I) is a few dozen factors that
all share: the camera's error, and whatever else ties them together. Given z the things are independent,
so each has a small Kalman filter, and what they say about z simply adds up.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sgcore.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Factored:
    own: Floats  # (P, n, n) covariances
    loadings: Floats  # (P, n, r)

    def __getitem__(self, index: Ints) -> "Factored":
        return Factored(self.own[index], self.loadings[index])

    def variances(self) -> Floats:
        return diagonals(self.own) + np.square(self.loadings).sum(-1)


@dataclass(frozen=True, eq=False)
class Conditioned:
    """The things given a measurement each and z, and each measurement as a function of z alone."""

    shift: Floats  # (P, n), of the means at z = 0
    errors: Factored
    precision: Floats  # (P, m, m), of the measurement given z


def condition(errors: Factored, own_rows: Floats, shared_rows: Floats, residuals: Floats, noise: Floats) -> Conditioned:
    """For (P, m) `residuals` = `own_rows` @ own noise + `shared_rows` @ z + independent `noise` of that variance."""
    spread = own_rows @ errors.own
    innovation = spread @ own_rows.mT
    diagonals(innovation)[:] += noise
    precision = np.linalg.inv(innovation)
    gain = spread.mT @ precision
    own = errors.own - gain @ spread
    return Conditioned(
        apply(gain, residuals), Factored((own + own.mT) / 2, errors.loadings - gain @ shared_rows), precision
    )


class Message(NamedTuple):
    """What some measurements say about z: a log density of −½·zᵀ·information·z + pull·z."""

    information: Floats
    pull: Floats

    @staticmethod
    def of(shared_rows: Floats, residuals: Floats, precision: Floats) -> "Message":
        """From (..., m, r) rows, (..., m) residuals and (..., m, m) precisions given z."""
        factors = shared_rows.shape[-1]
        weighted = (precision @ shared_rows).reshape(-1, factors)
        return Message(shared_rows.reshape(-1, factors).T @ weighted, residuals.ravel() @ weighted)


def shared_posterior(*messages: Message) -> tuple[Floats, Floats]:
    """The mean of z, and a square root of its covariance: `loadings @ root` makes z standard again."""
    information, pull = map(sum, zip(*messages, strict=True))
    root = np.linalg.inv(np.linalg.cholesky(np.eye(len(messages[0].pull)) + information)).T
    return root @ (pull @ root), root


def compress(errors: Factored, weights: Floats, exact: Floats, extra: int) -> tuple[Factored, Floats]:
    """Keeps the factors that the (g, r) `exact` loadings use, and the `extra` that most tie the things together.

    The others become the things' own noise, which keeps every thing's marginal as it was.
    """
    basis = np.linalg.qr(exact.T, mode="complete").Q
    needed, free = basis[:, : len(exact)], basis[:, len(exact) :]
    importance = np.sqrt(weights[:, None] / (errors.variances() + 1e-18))
    relative = (errors.loadings * importance[..., None]).reshape(-1, len(basis)) @ free
    free = free @ np.linalg.eigh(relative.T @ relative).eigenvectors[:, ::-1]
    kept, dropped = np.hstack([needed, free[:, :extra]]), times(errors.loadings, free[:, extra:])
    return Factored(errors.own + dropped @ dropped.mT, times(errors.loadings, kept)), exact @ kept


def diagonals(matrices: Floats) -> Floats:
    """A writable view."""
    return np.einsum("...ii->...i", matrices)


def apply(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def times(stack: Floats, matrix: Floats) -> Floats:
    """`stack @ matrix` as one product instead of one for each of the stack."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], matrix.shape[-1])


def widened(loadings: Floats, factors: int) -> Floats:
    """To that many factors, with no load on the new ones."""
    return np.concatenate([loadings, np.zeros((*loadings.shape[:-1], factors - loadings.shape[-1]))], -1)


_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)


def cross_matrices(vectors: Floats) -> Floats:
    """(..., 3, 3) matrices that take b to `vector × b`."""
    return (vectors @ _CROSS).reshape(*vectors.shape, 3)
