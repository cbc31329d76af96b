"""The Kalman update of every particle and of the camera on one frame's detections."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.inference import factored
from sgcore.inference.factored import Factored, Message
from sgcore.model.default.camera import NO_BIAS, CameraBelief
from sgcore.model.default.detector import Verdict
from sgcore.model.default.noise import Misfits, Noise
from sgcore.model.default.particles import BIAS, DRIFT, POSITION, STATE_SIZE, Particles, normalised
from sgcore.model.default.sight import Sight
from sgcore.model.settings import DefaultSettings

_STALE = 4.0
_HEARD = 0.01  # lighter particles say nothing about the camera
_MEMORY_FACTORS = 18  # beyond the camera's own: they hold what ties the objects' errors together
_SPARE_FACTORS = 18  # so many may pile up between two compressions


def absorb(
    sight: Sight, verdict: Verdict, camera: CameraBelief, noise: Noise, settings: DefaultSettings
) -> tuple[Particles, CameraBelief, Noise]:
    particles = sight.particles
    # A seventh measurement, of zero bias, tightens the bias's prior as the detector turns out to be precise.
    bias_precision = np.maximum(
        noise.bias_sigmas[particles.owner] ** -2 if settings.depth_bias else NO_BIAS**-2, particles.bias_precision
    )
    variances = np.column_stack([verdict.noise, 1 / (bias_precision - particles.bias_precision + 1e-6)])
    residuals = np.column_stack([verdict.residuals, -particles.mean[:, BIAS]])
    own_rows = np.concatenate([sight.own_rows, np.zeros((len(particles), 1, STATE_SIZE))], 1)
    own_rows[:, -1, BIAS] = 1
    shared_rows = np.concatenate([sight.shared_rows, particles.loadings[:, BIAS, None]], 1)
    given = factored.condition(particles.errors, own_rows, shared_rows, residuals, variances)

    terms = particles.terms.copy()
    terms[:, -1] = verdict.log_likelihoods
    particles = replace(
        particles,
        log_weight=normalised(particles.log_weight + verdict.log_likelihoods, particles.owner),
        terms=terms,
        ancestor=np.arange(len(particles)),
        spell=verdict.spells,
        bias_precision=bias_precision,
    )
    heard = np.flatnonzero(particles.weights > _HEARD)
    precision = given.precision[heard] * particles.weights[heard, None, None]
    camera, less_bias = camera.tightened(settings.common_bias * noise.bias_share)
    factors, root = factored.shared_posterior(Message.of(shared_rows[heard], residuals[heard], precision), less_bias)

    left = variances * factored.apply(given.precision, residuals - shared_rows @ factors)
    misfits = _misfits(particles, verdict, left[:, :-1])
    errors = Factored(given.errors.own, factored.times(given.errors.loadings, root))
    particles = particles.shifted(given.shift + given.errors.loadings @ factors, errors)
    camera = camera.corrected(factors, root)
    if camera.given is None:
        particles, camera = _without_mean_bias(particles, camera)
    return particles, camera, noise.learned(misfits)


def reassured(particles: Particles, drift_sigmas: Floats) -> Particles:
    """Narrows any drift that is far vaguer than its (P, 6) deviations now allow, as after a first guess that was too
    wide. Left alone, the fading of so large a drift would be read into any chance trend of the detections."""
    variances = factored.diagonals(particles.own)[:, DRIFT]
    if not (variances > _STALE * drift_sigmas**2).any():
        return particles
    precisions = np.maximum(drift_sigmas**-2 - 1 / variances, 0) + 1e-6
    rows, residuals = np.eye(STATE_SIZE)[DRIFT], -particles.mean[:, DRIFT]
    given = factored.condition(particles.errors, rows, particles.loadings[:, DRIFT], residuals, 1 / precisions)
    return particles.shifted(given.shift, given.errors)


def compressed(particles: Particles, camera: CameraBelief) -> tuple[Particles, CameraBelief]:
    if camera.loadings.shape[1] <= len(camera.loadings) + _MEMORY_FACTORS + _SPARE_FACTORS:
        return particles, camera
    errors, loadings = factored.compress(particles.errors, particles.weights, camera.loadings, _MEMORY_FACTORS)
    return particles.with_errors(errors), replace(camera, loadings=loadings)


def _misfits(particles: Particles, verdict: Verdict, left: Floats) -> Misfits:
    leaders = particles.leaders[verdict.rows[particles.leaders] >= 0]
    standardised = verdict.residuals[leaders] / np.sqrt(verdict.variances[leaders])
    return Misfits(
        objects=particles.owner[leaders],
        before=verdict.residuals[leaders],
        after=left[leaders],
        standardised=standardised * ~particles.is_moving[leaders, None],
        trust=verdict.trust[leaders],
        in_spell=verdict.spells[leaders] > 1.5,
    )


def _without_mean_bias(particles: Particles, camera: CameraBelief) -> tuple[Particles, CameraBelief]:
    """With no extrinsics, a larger scene with less bias looks exactly the same. Only the prior can tell, and it
    says zero; but a linearised filter creeps along that direction, so it is put back."""
    mean_bias = particles.mean[particles.leaders, BIAS].mean()
    log_scale, mean = float(mean_bias + camera.mean[BIAS]), particles.mean.copy()
    mean[:, POSITION] *= np.exp(log_scale)
    mean[:, BIAS] -= mean_bias
    return replace(particles, mean=mean), camera.rescaled(log_scale)
