"""The Kalman update of every hypothesis, and of the camera, on one frame's detections."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.models.tracker.camera import CAMERA_SIZE, COMMON_BIAS, Camera
from sgcore.models.tracker.constants import SHARED_FACTORS
from sgcore.models.tracker.hypotheses import AT_REST, BIAS, DEPTH_BIAS, MOVING, POSITION, Hypotheses
from sgcore.models.tracker.likelihood import Likelihood
from sgcore.models.tracker.measurement import student_fit
from sgcore.models.tracker.noise import by_group
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.probability.gaussians import Information, apply, diagonal, gram, invert, times, with_diagonal


def update(
    hypotheses: Hypotheses,
    camera: Camera,
    likelihood: Likelihood,
    inlier: Floats,
    worth: Floats,
    presence: Floats,
    settings: TrackerSettings,
) -> tuple[Hypotheses, Camera, Floats]:
    """Each hypothesis takes its likeliest detection, in so far as that is a good one.

    `inlier` is the (H, D) probability of that, `worth` each detection's v, and `presence` the (H,) probability that a
    hypothesis is right and its object there. Also returns the (H, 2, 3) evidence of the white noise, as SQUARES and
    COUNT by group.
    """
    columns = inlier.argmax(1)
    pair = likelihood.pair[np.arange(len(hypotheses)), columns]
    p_good = inlier.max(1)[:, None, None]
    HPHt, R, innovation = likelihood.HPHt, likelihood.R[pair], likelihood.innovation[pair]

    # First the shared factors, from what is at rest. What all objects seem to do together is then the camera's doing.
    heard = np.zeros(hypotheses.mu.shape)
    heard[..., AT_REST] = presence[:, None] * p_good[..., 0] * hypotheses.mu[..., AT_REST]
    S = with_diagonal(HPHt[:, :, AT_REST], R[:, :, 0] / likelihood.u[pair, :, AT_REST])
    W = invert(S)[0] * heard[..., AT_REST, None, None]
    factors = Information.of(likelihood.G[:, :, AT_REST], innovation[:, :, AT_REST], W).posterior()
    x = hypotheses.x.given(factors)
    innovation = innovation - likelihood.G @ factors.mean
    G = times(likelihood.G, factors.root)
    GGt = gram(G)

    densities, u = student_fit(innovation, with_diagonal(HPHt + GGt, R), settings.tail)
    # A detection that its score speaks against is no sign of a move, however well a move would explain it.
    densities **= worth[columns, None, None]
    if_good = p_good * densities / (np.vecdot(densities, hypotheses.mu)[..., None] + 1e-300)
    either = if_good + (1 - p_good).clip(1e-12)
    mu = hypotheses.mu * either
    mu /= mu.sum(-1, keepdims=True)
    gamma = if_good / either
    # A moving mode may be far from its detection, and a part of that way would be no pose at all.
    gamma[..., MOVING] = gamma[..., MOVING] > 0.5
    gamma = gamma[..., None, None] + 1e-100

    # A surprise is put down to the noise; but for a moving mode, only in so far as the noise is what it is unsure of.
    surprise = 1 / u - 1
    surprise[:, :, MOVING] *= R / (R + diagonal(HPHt)[:, :, MOVING])
    u = 1 / (1 + surprise)
    R = R / u

    # A mode that the factors have heard is updated given them. Any other must allow for their error (Schmidt's gain).
    S = with_diagonal(HPHt, R)
    unheard = (1 - heard)[..., None, None]
    precision, _ = invert(S + unheard * GGt)
    K = gamma * (likelihood.PHt + unheard * (x.L @ np.ascontiguousarray(G.mT))) @ precision
    K[:, :, MOVING, BIAS] = 0  # a path that is smoother at another scale is no evidence of bias
    x = x.correct(K, likelihood.PHt, G, innovation, S / gamma)

    # The white noise is judged by how the residual has changed since the last detection, which a lag does not.
    weight = mu[..., None] * gamma[..., 0]
    residual = np.sqrt(u) * R * apply(precision, innovation)
    squares = (
        np.square(residual - hypotheses.residual[:, :, None]) / np.where(hypotheses.residual == 0, 1, 2)[:, :, None]
    )
    absorbed = heard[..., None] * np.vecdot(precision @ GGt, precision)
    count = R * (diagonal(precision) - absorbed).clip(0)
    evidence = by_group(np.stack([(weight * squares).sum(2), (weight * count).sum(2)], 1))
    latest = np.where(p_good > 0.5, (weight * residual).sum(2), hypotheses.residual)
    return replace(hypotheses, mu=mu, x=x, residual=latest).recentre(), camera.given_factors(factors), evidence


def fix_scale(hypotheses: Hypotheses, camera: Camera, presence: Floats) -> tuple[Hypotheses, Camera]:
    """Rescales the scene about the camera so that the mean depth bias is zero.

    Without extrinsics, a larger scene with less bias looks exactly the same. Only the prior can tell, and it says
    zero; but a linearised filter would creep along that direction.
    """
    biases = np.vecdot(hypotheses.x.m[:, POSITION, :, DEPTH_BIAS], hypotheses.mu[:, POSITION])
    weights = presence / (hypotheses.prior[:, POSITION, -1] + biases**2)  # one wild bias must not set the scale
    mean = weights @ biases / (weights.sum() + 1e-300)
    scale = np.exp(mean + camera.m[COMMON_BIAS])
    m = hypotheses.x.m.copy()
    m[:, POSITION, :, DEPTH_BIAS] -= mean
    position = camera.origin + scale * (hypotheses.position - camera.origin)
    pivot = camera.origin + scale * (camera.pivot - camera.origin)
    camera = replace(camera, m=np.append(camera.m[:COMMON_BIAS], 0), pivot=pivot)
    return replace(hypotheses, position=position, x=replace(hypotheses.x, m=m)), camera


def compress(hypotheses: Hypotheses, camera: Camera, presence: Floats) -> tuple[Hypotheses, Camera]:
    """Keeps the camera's factors, and those others that most tie the hypotheses together. No marginal changes."""
    kept = CAMERA_SIZE + SHARED_FACTORS
    if camera.factors <= kept + SHARED_FACTORS:
        return hypotheses, camera
    basis = np.linalg.qr(camera.L.T, mode="complete").Q
    rest = basis[:, CAMERA_SIZE:]
    x = hypotheses.x[:, :, AT_REST]
    importance = np.sqrt(presence[:, None, None] * hypotheses.mu[..., :1] / (np.abs(x.variances()) + 1e-30))
    relative = (x.L * importance[..., None]).reshape(-1, camera.factors) @ rest
    rest[:] = rest @ np.linalg.eigh(relative.T @ relative).eigenvectors[:, ::-1]
    return replace(hypotheses, x=hypotheses.x.keep_factors(basis, kept)), replace(camera, L=camera.L @ basis[:, :kept])
