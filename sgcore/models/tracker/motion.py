"""How objects move: a jump Markov linear system, filtered by interacting multiple models.

Position and rotation each either rest, or have a velocity that is a random walk at one rung of a ladder of agilities.
"""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.models.tracker.constants import AGILITIES, LIKELY_ENOUGH, RARELY, STEP_SECONDS, WILD_STEP
from sgcore.models.tracker.hypotheses import AT_REST, MODES, MOVING, OFFSET, POSITION, RATE, Hypotheses
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.probability.gaussians import diagonal

_RUNGS = np.arange(AGILITIES)
_LEAST_INFLOW = np.array([1.0] + [RARELY] * AGILITIES)[:, None]  # into each mode, as a share of the greatest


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


def predict(
    hypotheses: Hypotheses, seconds: float, p_moving: Floats, diameters: Floats, settings: TrackerSettings
) -> Hypotheses:
    """The hypotheses so many seconds later, given the (H, 2) share of the time that each spends moving.

    x ← F x and P ← F P Fᵀ + Q, for each mode, from a mixture of the modes that may have led to it.
    """
    flow = transitions(min(seconds, STEP_SECONDS), p_moving, settings) * hypotheses.mu[:, :, None] + 1e-300
    mu = flow.sum(-1)
    # A trace of a wild mode would swamp a gentle one's variance. Rest has none to spare, so it keeps one origin alone.
    flow *= flow >= _LEAST_INFLOW * flow.max(-1, keepdims=True)
    mixing = flow / flow.sum(-1, keepdims=True)
    x = hypotheses.x.mix(mixing)
    q = np.square(agilities(diameters, settings))[..., None]
    diagonal(x.P[..., RATE, RATE])[:] += mixing[..., AT_REST, None] * q * STEP_SECONDS

    dt = coasting_seconds(seconds, settings)
    for array in (x.m[..., None], x.P, x.P.mT, x.L):  # in place, on the arrays that `mix` has just made
        array[:, :, AT_REST, RATE] = 0
        array[:, :, MOVING, OFFSET] += dt * array[:, :, MOVING, RATE]
    diagonal(x.P[..., OFFSET, OFFSET])[:] += q * dt**3 / 3
    diagonal(x.P[..., OFFSET, RATE])[:] += q * dt**2 / 2
    diagonal(x.P[..., RATE, OFFSET])[:] += q * dt**2 / 2
    diagonal(x.P[..., RATE, RATE])[:] += q * dt
    return replace(hypotheses, mu=mu, x=x).recentre()


def p_wild(hypotheses: Hypotheses, seconds: float, settings: TrackerSettings) -> Floats:
    """(H,) the probability that each moves so wildly, over that time, that it may as well have been put elsewhere."""
    steps = agilities(np.ones(1), settings)[0] * seconds**1.5
    is_moving = hypotheses.mu[..., AT_REST] < 1 - LIKELY_ENOUGH
    return (is_moving * np.vecdot(hypotheses.mu, -np.expm1(-np.square(steps / WILD_STEP)))).max(1)


def coasting_seconds(seconds: float, settings: TrackerSettings) -> float:
    """For how much of that time a velocity is taken to last."""
    return min(seconds, 1 / settings.stop_rate)
