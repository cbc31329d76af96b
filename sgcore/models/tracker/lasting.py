"""The detector's lasting errors in each hypothesis: how they fade, and what follows when their size is learned."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.models.tracker.camera import CAMERA_SIZE, COMMON_BIAS, Camera
from sgcore.models.tracker.constants import RESCALE_BEYOND, RUN_SECONDS, SIMILAR_VIEW, WANDER
from sgcore.models.tracker.hypotheses import (
    AT_REST,
    BIAS,
    DEPTH_BIAS,
    DRIFT,
    LASTING,
    OFFSET,
    POSITION,
    STATE_SIZE,
    Hypotheses,
)
from sgcore.models.tracker.measurement import Measurement
from sgcore.models.tracker.noise import ALONG, group_means
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.probability.gaussians import Gaussians, Information, diagonal, outer


def kept_shares(views: Floats, seconds: float, settings: TrackerSettings) -> tuple[Floats, Floats]:
    """What outlasts that time and these (H,) changes of viewpoint, in radians.

    Returns φ, the (H, 2, STATE_SIZE) share of each state, and the (H,) share of a run of outliers or misses.
    """
    phi = np.ones((len(views), 2, STATE_SIZE))
    phi[..., DRIFT] = np.exp(-seconds / settings.drift_seconds - views / settings.drift_view)[:, None, None]
    phi[..., BIAS] = np.exp(-views / settings.bias_view)[:, None, None]
    phi[:, POSITION, DEPTH_BIAS] = 1
    return phi, np.exp(-seconds / RUN_SECONDS - views / SIMILAR_VIEW)


def fade(hypotheses: Hypotheses, phi: Floats, run: Floats, views: Floats, settings: TrackerSettings) -> Hypotheses:
    """An Ornstein–Uhlenbeck step of the drift and bias, by the results of `kept_shares` for these `views`.

    As a camera goes round an object at rest, a real detector's error can wander far, and smoothly. So the drift's steps
    grow with its own size, which makes it a Pearson diffusion, whose tails are Student's.
    """
    x, kept = hypotheses.x, phi[:, :, None]
    m, P = x.m * kept, x.P * outer(kept)
    diagonal(P)[..., LASTING] += (hypotheses.prior * (1 - phi[..., LASTING] ** 2))[:, :, None]
    renewed = -np.expm1(-2 * views / settings.drift_view) * hypotheses.at_rest
    squares = group_means(np.square(m[:, :, AT_REST, DRIFT]))
    squares[:, POSITION, :ALONG] = 0  # across the ray, it would hide real moves
    diagonal(P)[..., DRIFT] += WANDER * (renewed[:, None, None] * squares)[:, :, None]
    return replace(hypotheses, x=Gaussians(m, P, x.L * kept[..., None]), recency=hypotheses.recency * run)


def rescale(
    hypotheses: Hypotheses, camera: Camera, wanted: Floats, common: float, presence: Floats
) -> tuple[Hypotheses, Camera]:
    """The belief as if drift and bias had always had these (H, 2, 6) variances, and the common bias that one.

    A narrower prior is a measurement of zero, whose precision is the difference of the two priors'. A wider one adds
    an error that the detections could not have shown.
    """
    changes = np.abs(np.log(wanted / hypotheses.prior) / np.log(RESCALE_BEYOND))
    stale = np.flatnonzero((changes > 1).any((1, 2)))
    if not len(stale):
        return hypotheses, camera
    x, old = hypotheses.x[stale], hypotheses.prior[stale]
    new = np.where(changes[stale] > 0.5, wanted[stale], old)
    if abs(np.log(common / camera.common_prior)) < np.log(RESCALE_BEYOND):
        common = camera.common_prior

    Lambda = (1 / new - 1 / old).clip(0)[:, :, None, :, None] * np.eye(6)
    W = np.linalg.solve(np.eye(6) + Lambda @ x.P[..., LASTING, LASTING], Lambda)
    G, innovation = x.L[..., LASTING, :], -x.m[..., LASTING]
    weights = presence[stale, None, None] * hypotheses.mu[stale]
    information = Information.of(G, innovation, W * weights[..., None, None])
    common_precision = np.array([[max(1 / common - 1 / camera.common_prior, 0)]])
    information += Information.of(camera.L[COMMON_BIAS:], -camera.m[COMMON_BIAS:], common_precision)
    factors = information.posterior()

    x = x.condition(x.P[..., LASTING], G, innovation, W)
    unseen = Measurement.at(hypotheses.poses[stale], camera).unseen_covariance((new - old).clip(0))
    m, P, L, prior = (array.copy() for array in (hypotheses.x.m, hypotheses.x.P, hypotheses.x.L, hypotheses.prior))
    m[stale], P[stale], L[stale], prior[stale] = x.m, x.P + unseen[:, :, None], x.L, new
    x, camera = Gaussians(m, P, L).given(factors), camera.given_factors(factors)
    if common > camera.common_prior:
        deviation = np.sqrt(common - camera.common_prior)
        x = x.with_factors(camera.factors + 1)
        x.L[:, POSITION, :, OFFSET, -1] = deviation * (camera.origin - hypotheses.position)[:, None]
        camera = replace(camera, L=np.column_stack([camera.L, deviation * np.eye(CAMERA_SIZE)[COMMON_BIAS]]))
    return replace(hypotheses, x=x, prior=prior), replace(camera, common_prior=common)
