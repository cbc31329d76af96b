"""Whether stated doubt is borne out."""

import numpy as np
import scipy

from sgcore.arrays import Bools, Floats, sum_by

BINS = 10
_LEAST_VARIANCE = 1e-12  # m²; a belief may be a single particle


def credible_levels(misses: Floats, covariances: Floats) -> Floats:
    """The mass of the smallest ellipsoid of each (N, 3, 3) Gaussian that holds the truth, (N, 3) from its mean.

    For a calibrated belief these are uniform between 0 and 1.
    """
    scaled = np.linalg.solve(covariances + _LEAST_VARIANCE * np.eye(3), misses[..., None])[..., 0]
    return scipy.special.chdtr(3, np.abs((misses * scaled).sum(1)))


def reliability(confidences: Floats, are_right: Bools) -> Floats:
    """(3, BINS): by confidence, the number of forecasts, the sum of their confidences, and how many were right."""
    bins = np.minimum((confidences * BINS).astype(int), BINS - 1)
    return np.array([sum_by(bins, each, BINS) for each in (np.ones(len(bins)), confidences, are_right * 1.0)])


def calibration_error(table: Floats) -> float:
    """From `reliability`: the mean gap between confidence and being right."""
    counts, expected, right = table
    return float(np.abs(expected - right).sum() / counts.sum())
