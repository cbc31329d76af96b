"""Student's t, and learning a variance whose order of magnitude is unknown."""

import math

import numpy as np
import scipy

from sgcore.arrays import Floats


def student_density(distance_squared: Floats, determinant: Floats, tail: float, dimensions: int = 3) -> Floats:
    """The density of Student's t with `tail` degrees of freedom.

    It takes squared Mahalanobis distances, and the determinants of the scale matrices.
    """
    power = (tail + dimensions) / 2
    peak = math.exp(math.lgamma(power) - math.lgamma(tail / 2)) / (tail * math.pi) ** (dimensions / 2)
    return peak / np.sqrt(np.abs(determinant)) * (1 + distance_squared / tail) ** -power


def student_weight(distance_squared: Floats, tail: float, dimensions: int = 3) -> Floats:
    """The expected precision of a draw of Student's t at that distance, as a multiple of the scale's."""
    return (tail + dimensions) / (tail + distance_squared)


def likeliest_variance(squares: Floats, count: Floats, median: Floats, spread: float | Floats) -> Floats:
    """The variance of `count` normal draws whose squares sum to `squares`, under a log-normal prior.

    The prior has that `median`, and the log of the deviation has deviation `spread`. The result v maximises
    −squares / 2v − (count / 2) log v − (log v − log median)² / 8 spread², which Wright's ω solves in closed form.
    """
    scale = 2 * np.square(spread)
    pull = count * scale
    return median * np.exp(scipy.special.wrightomega(np.log(squares * scale / median + 1e-300) + pull) - pull)
