"""How objects move: a jump Markov linear system, filtered by interacting multiple models.

Position and rotation each either rest, or have a velocity that is a random walk at one rung of a ladder of agilities.
"""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.models.tracker.constants import AGILITIES, ONSET_SECONDS, TOGETHER
from sgcore.models.tracker.hypotheses import AT_REST, MODES, MOVING, OFFSET, POSITION, RATE, ROTATION, Hypotheses
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.probability.gaussians import apply, diagonal

_RUNGS = np.arange(AGILITIES)
_ALIKE = np.array([[1.0, -1.0], [-1.0, 1.0]])
_STATE_OF_MODE = np.minimum(np.arange(MODES), 1)
_BRISK = slice(1 + AGILITIES // 2, None)


def agilities(diameters: Floats, settings: TrackerSettings) -> Floats:
    """(N, 2, M) √q: by how much each mode's velocity changes in a second, in m/s and rad/s, for N objects."""
    ladder = settings.least_agility * (settings.most_agility / settings.least_agility) ** (_RUNGS / (AGILITIES - 1))
    changes = np.zeros((len(diameters), 2, MODES))
    changes[..., MOVING] = ladder
    changes[:, POSITION] *= diameters[:, None]
    return changes


def mode_priors(p_moving: Floats) -> Floats:
    """(..., M) probabilities of the modes, given (...) probabilities of moving at all."""
    mu = np.repeat(p_moving[..., None] / AGILITIES, MODES, -1)
    mu[..., AT_REST] = 1 - p_moving
    return mu


def transitions(seconds: float, p_moving: Floats, settings: TrackerSettings) -> Floats:
    """Π: (..., M, M) probabilities of going to each row's mode from each column's, over that time.

    At `stop_rate` the mode is drawn afresh from its prior, and at twice that a moving one steps along the ladder.
    """
    steps = (-np.expm1(-2 * settings.stop_rate * seconds)) ** np.abs(_RUNGS[:, None] - _RUNGS)
    ladder = np.eye(MODES)
    ladder[MOVING, MOVING] = steps / steps.sum(0)
    redrawn = -np.expm1(-settings.stop_rate * seconds)
    return (1 - redrawn) * ladder + redrawn * mode_priors(p_moving)[..., None]


def mix_densities(densities: Floats, mu: Floats) -> tuple[Floats, Floats]:
    """The (N,) density of a detection, from that of its position and of its rotation under each mode, (N, 2, M).

    Objects tend to shift and turn together, so with probability TOGETHER the two are as alike as their modes'
    probabilities `mu` allow. Also returns each mode's (N, 2, M) posterior over its prior.
    """
    p_moving = mu[..., MOVING].sum(-1)
    by_state = np.stack(
        [densities[..., AT_REST], np.vecdot(densities[..., MOVING], mu[..., MOVING]) / (p_moving + 1e-300)], -1
    )
    states = np.stack([mu[..., AT_REST], p_moving], -1)
    overlap = TOGETHER * np.minimum(states[:, 0, 0] * states[:, 1, 1], states[:, 0, 1] * states[:, 1, 0])
    joint = states[:, POSITION, :, None] * states[:, ROTATION, None] + overlap[:, None, None] * _ALIKE
    # For each part's state, the other part's density given it.
    others = np.stack([apply(joint, by_state[:, ROTATION]), apply(joint.mT, by_state[:, POSITION])], 1)
    total = np.vecdot(others[:, POSITION], by_state[:, POSITION])
    ratios = densities * (others / (states + 1e-300))[..., _STATE_OF_MODE]
    return total, ratios / (total[:, None, None] + 1e-300)


def predict(
    hypotheses: Hypotheses, seconds: float, p_moving: Floats, diameters: Floats, settings: TrackerSettings
) -> Hypotheses:
    """The hypotheses so many seconds later, given the (H, 2) share of the time that each spends moving.

    x ← F x and P ← F P Fᵀ + Q, for each mode, from a mixture of the modes that may have led to it.
    """
    # While one part moves briskly, the other is about as likely to move as not.
    p_moving = np.maximum(p_moving, (hypotheses.mu[:, ::-1, _BRISK].sum(-1) - 0.5) * TOGETHER)
    flow = transitions(seconds, p_moving, settings) * hypotheses.mu[:, :, None] + 1e-300
    mu = flow.sum(-1)
    # Merging "it never moved" with a slight chance of "it moved and stopped" would forget where it is.
    flow[:, :, AT_REST] = flow[:, :, AT_REST] == flow[:, :, AT_REST].max(-1, keepdims=True)
    mixing = flow / flow.sum(-1, keepdims=True)
    x = hypotheses.x.mix(mixing)
    q = np.square(agilities(diameters, settings))[..., None]
    diagonal(x.P[..., RATE, RATE])[:] += mixing[..., AT_REST, None] * q * ONSET_SECONDS

    dt = coasting_seconds(seconds, settings)
    for array in (x.m[..., None], x.P, x.P.mT, x.L):  # in place, on the arrays that `mix` has just made
        array[:, :, AT_REST, RATE] = 0
        array[:, :, MOVING, OFFSET] += dt * array[:, :, MOVING, RATE]
    diagonal(x.P[..., OFFSET, OFFSET])[:] += q * dt**3 / 3
    diagonal(x.P[..., OFFSET, RATE])[:] += q * dt**2 / 2
    diagonal(x.P[..., RATE, OFFSET])[:] += q * dt**2 / 2
    diagonal(x.P[..., RATE, RATE])[:] += q * dt
    return replace(hypotheses, mu=mu, x=x).recentre()


def coasting_seconds(seconds: float, settings: TrackerSettings) -> float:
    """For how much of that time a velocity is taken to last."""
    return min(seconds, 1 / settings.stop_rate)
