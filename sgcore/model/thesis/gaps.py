"""The prior of a contact's gap: normal, with a deviation that is a setting or is itself drawn (§4.3.2).

Under the hyperprior each contact has a deviation of its own. Summed out, it leaves one density of the gap, so a tree's
probability is still a product over its edges and no sampler has a further variable to move.
"""

from functools import cache

import numpy as np

from sgcore.arrays import Floats, log_sum_exp
from sgcore.model import densities
from sgcore.model.settings import ThesisSettings

# The least deviation, as a share of the mean. With none, two faces that touch exactly would have an infinite density.
FLOOR = 1e-3
_FAR = 1e3  # the gap, in mean deviations, beyond which the tail's form is exact to a part in a thousand


def log_gap(gaps: Floats, settings: ThesisSettings, sigmas: Floats | None = None) -> Floats:
    """With `sigmas`, jointly with those deviations under the hyperprior."""
    if sigmas is not None:
        return _log_joint(gaps, sigmas, settings.sigma_slack_mean)
    if settings.slack_prior == "fixed":
        return densities.log_normal(gaps**2, settings.sigma_slack, 1)
    places = _place(gaps / settings.sigma_slack_mean)
    return np.interp(places, *_excess_over_tail()) + _log_tail(places) - np.log(settings.sigma_slack_mean)


def draw_gaps(shape: tuple[int, ...], settings: ThesisSettings, rng: np.random.Generator) -> Floats:
    if settings.slack_prior == "fixed":
        return rng.normal(0, settings.sigma_slack, shape)
    return rng.normal(0, settings.sigma_slack_mean * (FLOOR + rng.standard_exponential(shape)))


def _log_joint(gaps: Floats, sigmas: Floats, mean: float) -> Floats:
    log_hyperprior = np.where(sigmas >= FLOOR * mean, FLOOR - sigmas / mean - np.log(mean), -np.inf)
    return log_hyperprior + densities.log_normal(gaps**2, sigmas, 1)


def _place(gaps: Floats) -> Floats:
    """A coordinate in which the density is smooth both at zero and far out."""
    return np.log(gaps**2 + FLOOR**2)


def _log_tail(places: Floats) -> Floats:
    """By Laplace's method, up to a constant."""
    return -1.5 * np.exp(places / 3) - places / 6


@cache
def _excess_over_tail() -> tuple[Floats, Floats]:
    """The integral has no elementary form, so it is tabulated, once, for a mean of 1."""
    gaps = FLOOR * np.sinh(np.linspace(0, np.arcsinh(_FAR / FLOOR), 2048))
    nodes, weights = np.polynomial.legendre.leggauss(192)
    half = np.log(_FAR / FLOOR) / 2
    sigmas = FLOOR * np.exp(half * (nodes + 1))
    summed = log_sum_exp(_log_joint(gaps[:, None], sigmas, 1.0) + np.log(half * weights * sigmas))
    return _place(gaps), summed - _log_tail(_place(gaps))
