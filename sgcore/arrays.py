"""Array types, and the few array idioms that the whole core uses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]


def dot(a: Floats, b: Floats) -> Floats:
    """Inner product over the leading, component axis."""
    return np.einsum("i...,i...->...", a, b)


def cross(a: Floats, b: Floats) -> Floats:
    (ax, ay, az), (bx, by, bz) = a, b
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(dot(vectors, vectors))


def log_sum_exp(values: Floats, axis: int | tuple[int, ...] = -1) -> Floats:
    """Ten times as fast as SciPy's on the small arrays of a filter step. All -inf gives -inf."""
    peak = np.maximum(values.max(axis, keepdims=True), np.finfo(float).min)
    with np.errstate(divide="ignore", over="ignore"):
        return np.log(np.exp(values - peak).sum(axis)) + peak.squeeze(axis)


def softmax(log_weights: Floats, axis: int = -1) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def draw_index(log_weights: Floats, rng: np.random.Generator) -> Ints:
    """One categorical draw over the leading axis for each entry of the others."""
    cumulative = np.exp(log_weights - log_weights.max(0)).cumsum(0)
    return (cumulative <= rng.random(cumulative.shape[1:]) * cumulative[-1]).sum(0)


def sum_by(groups: Ints, values: Floats, count: int = 0) -> Floats:
    """The total of each of the groups 0, 1, 2, …, of which there are at least `count`."""
    return np.bincount(groups, values, count).astype(float, copy=False)


_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)


def cross_matrices(vectors: Floats) -> Floats:
    """For (..., 3) vectors, component last, the (..., 3, 3) matrices that take b to `vector × b`."""
    return (vectors @ _CROSS).reshape(*vectors.shape, 3)
