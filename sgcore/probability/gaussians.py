"""Many jointly Gaussian things, with a covariance that is block diagonal plus low rank.

    x_i = m_i + L_i z + e_i,    z ~ N(0, I),    e_i ~ N(0, P_i)

The factors z are shared, and the e_i are independent. Given z, each thing has a small Kalman filter of its own, and
what the things say about z adds up. So an update costs time linear in their number. Batch axes come first here.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sgcore.arrays import Floats

_NEXT = np.array([1, 2, 0])
_AFTER_NEXT = np.array([2, 0, 1])
_COFACTOR_ENTRIES = np.array(
    [
        (3 * rows[:, None] + columns).ravel()
        for rows, columns in ((_NEXT, _NEXT), (_AFTER_NEXT, _AFTER_NEXT), (_NEXT, _AFTER_NEXT), (_AFTER_NEXT, _NEXT))
    ]
)


@dataclass(frozen=True, eq=False)
class Gaussians:
    """A batch of n-dimensional Gaussians that share r factors."""

    m: Floats  # (..., n) means
    P: Floats  # (..., n, n) covariances given the factors
    L: Floats  # (..., n, r) loadings on the factors

    def __getitem__(self, index: Any) -> "Gaussians":
        """Indexes the leading batch axes."""
        return Gaussians(self.m[index], self.P[index], self.L[index])

    def joined(self, other: "Gaussians") -> "Gaussians":
        """Both batches, end to end along the first axis."""
        return Gaussians(*(np.concatenate(pair) for pair in ((self.m, other.m), (self.P, other.P), (self.L, other.L))))

    def variances(self) -> Floats:
        """(..., n) marginal variances."""
        return diagonal(self.P) + np.vecdot(self.L, self.L)

    def with_factors(self, count: int) -> "Gaussians":
        """The same Gaussians among `count` factors, with no loading on the new ones."""
        if count == self.L.shape[-1]:
            return self
        L = np.zeros((*self.L.shape[:-1], count))
        L[..., : self.L.shape[-1]] = self.L
        return Gaussians(self.m, self.P, L)

    def mix(self, weights: Floats) -> "Gaussians":
        """Matches the moments of T mixtures of the M Gaussians along the last batch axis. `weights` is (..., T, M)."""
        *batch, n, r = self.L.shape
        m = weights @ self.m
        second_moments = weights @ (self.P + outer(self.m)).reshape(*batch, n * n)
        L = weights @ self.L.reshape(*batch, n * r)
        return Gaussians(m, second_moments.reshape(*m.shape, n) - outer(m), L.reshape(*m.shape, r))

    def condition(self, PHt: Floats, G: Floats, innovation: Floats, W: Floats) -> "Gaussians":
        """The Kalman update given z, for measurements with `innovation` = H e + G z + noise.

        `PHt` is P Hᵀ, (..., n, k), and W is the (..., k, k) inverse of H P Hᵀ plus the noise's covariance.
        """
        K = PHt @ W
        P = self.P - K @ PHt.mT
        return Gaussians(self.m + apply(K, innovation), (P + P.mT) / 2, self.L - K @ G)

    def correct(self, K: Floats, PHt: Floats, G: Floats, innovation: Floats, S: Floats) -> "Gaussians":
        """The update by any (..., n, k) gain K, in Joseph's form. S is H P Hᵀ plus the noise's covariance."""
        half = K @ (S @ K.mT / 2 - PHt.mT)
        return Gaussians(self.m + apply(K, innovation), self.P + half + half.mT, self.L - K @ G)

    def given(self, factors: "Factors") -> "Gaussians":
        """The Gaussians under a posterior of z, in terms of new factors that are standard normal again."""
        shift = times(self.L, factors.mean[:, None])[..., 0]
        return Gaussians(self.m + shift, self.P, times(self.L, factors.root))

    def keep_factors(self, basis: Floats, count: int) -> "Gaussians":
        """Turns the factors by an orthonormal (r, r) basis, and moves all but the first `count` into P."""
        dropped = times(self.L, basis[:, count:])
        return Gaussians(self.m, self.P + gram(dropped), times(self.L, basis[:, :count]))


class Factors(NamedTuple):
    """A posterior of z: N(mean, root rootᵀ)."""

    mean: Floats
    root: Floats


@dataclass(frozen=True, eq=False)
class Information:
    """What measurements say about z: the log likelihood −½ zᵀ·matrix·z + vector·z."""

    matrix: Floats
    vector: Floats

    @staticmethod
    def of(G: Floats, innovation: Floats, W: Floats) -> "Information":
        """Of a batch of measurements, with arguments as for `Gaussians.condition`."""
        weighted = (W @ G).reshape(-1, G.shape[-1])
        return Information(G.reshape(weighted.shape).T @ weighted, innovation.ravel() @ weighted)

    def __add__(self, other: "Information") -> "Information":
        return Information(self.matrix + other.matrix, self.vector + other.vector)

    def posterior(self) -> Factors:
        """The posterior of factors whose prior is standard normal."""
        precision = np.eye(len(self.vector)) + self.matrix
        root = np.linalg.inv(np.linalg.cholesky(precision)).T
        return Factors(root @ (self.vector @ root), root)


def invert(S: Floats) -> tuple[Floats, Floats]:
    """The inverses and determinants of (..., 3, 3) symmetric matrices, by cofactors: a third of LAPACK's time."""
    flat = S.reshape(-1, 9).T
    a, b, c, d = flat[_COFACTOR_ENTRIES]
    cofactors = a * b - c * d
    determinant = (cofactors[:3] * flat[:3]).sum(0)
    return np.ascontiguousarray((cofactors / determinant).T).reshape(S.shape), determinant.reshape(S.shape[:-2])


def diagonal(matrices: Floats) -> Floats:
    """A writable view of the diagonals of (..., n, n) matrices."""
    return np.einsum("...ii->...i", matrices)


def with_diagonal(matrices: Floats, added: Floats) -> Floats:
    """(..., n, n) matrices with (..., n) values added to their diagonals."""
    total = matrices.copy()
    diagonal(total)[:] += added
    return total


def times(stack: Floats, matrix: Floats) -> Floats:
    """`stack @ matrix`, as one product instead of one for each of the stack."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], matrix.shape[-1])


def gram(matrices: Floats) -> Floats:
    """A Aᵀ for each of (..., k, r) matrices. NumPy is much slower if it sees that both are one array."""
    return matrices @ np.ascontiguousarray(matrices.mT)


def apply(matrices: Floats, vectors: Floats) -> Floats:
    """(..., k, n) matrices times (..., n) vectors."""
    return (matrices @ vectors[..., None])[..., 0]


def outer(vectors: Floats) -> Floats:
    """v vᵀ for each of (..., n) vectors."""
    return vectors[..., :, None] * vectors[..., None, :]
