"""How objects move: they rest, are moved gently or briskly, or ride on something that moves."""

from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Bools, Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.inference.factored import Factored, apply, diagonals
from sgcore.model.default.noise import ROTATION
from sgcore.model.default.particles import (
    DRIFT,
    POSE,
    POSITION,
    RATES,
    SETTLING_SECONDS,
    STATE_SIZE,
    TURN,
    VELOCITY,
    Motion,
    Particles,
    normalised,
    ranks_within,
    starts_of,
)

# By Motion, in one √s: the change of velocity (m/s) and of spin (rad/s); a rider's slip (m and rad).
_ACCELERATION = np.repeat([[0, 0], [0.09, 0.22], [0.6, 0.8], [0, 0]], 3, axis=1)
_SLIP = np.repeat([[0, 0], [0, 0], [0, 0], [0.016, 0.07]], 3, axis=1)
_HEAD_START_SECONDS = 0.2  # a move begins with as much speed as it would gain in this time
_COAST_SECONDS = 0.7  # how long a velocity lasts
_LONGEST_MOVE_SECONDS = 1.5  # however long the gap between two frames
_USUAL_RATES = np.repeat([0.15, 0.4], 3)
_CHANGE_RATE = 2.0  # per second, between gentle and brisk
_STOP_RATE = 0.2
_RIDE_RATE = 15.0
_LOG_ESCAPED = -5.0
_RIDING = 0.01  # less probable rides are not followed
_LOG_CREDIBLE = np.log(0.02)  # only a move that is believed in can end; else a detector's drift could pass for one

# A sort of story that is improbable now may be the only one to explain the next frames, so each has its share.
_STARTING, _ESTABLISHED = len(Motion), len(Motion) + 1
_SHARES = np.array([2, 2, 2, 1, 2, 4]) / 13  # just stopped, gentle, brisk, carried, starting, established


@dataclass(frozen=True, eq=False)
class Rides:
    """For each object, what its support is doing."""

    probability: Floats  # (K,), that it rests on an object that is moving
    step: Pose  # (K,), that object's displacement since the last frame
    followed: Pose  # (K,), each object's own expected pose, to which its riders have now followed it

    @staticmethod
    def of(particles: Particles, parents: Floats, before: "Rides | None", seconds: float) -> "Rides":
        """A rider follows the changes in its support's expected pose, so the support's corrections reach it too."""
        count = len(parents)
        ahead = particles.mean[:, POSITION] + coasting_seconds(seconds) * particles.mean[:, VELOCITY]
        positions = np.add.reduceat(particles.weights[:, None] * ahead, starts_of(particles.owner))
        now, still = Pose(particles.wxyz[particles.leaders].T, positions.T), Pose.identity(count)
        supports, p_supported = parents[:, :count].argmax(1), parents[:, :count].max(1)
        probability = p_supported * particles.p_moving[supports]
        probability[probability < _RIDING] = 0
        is_needed = probability.any() or (particles.motion == Motion.CARRIED).any()
        if before is None or before.followed.shape != now.shape or not is_needed:
            return Rides(np.zeros(count), still, now)
        return Rides(
            probability, Pose.where(p_supported > _RIDING, (now @ before.followed.inverse())[supports], still), now
        )


def branch(particles: Particles, seconds: float, move_rate: float, rides: Rides, most: int) -> Particles:
    """Every particle's successors in every motion, thinned to about the `most` likeliest of each object."""
    transitions = _transitions(particles, seconds, move_rate, rides)
    ancestors, motions = np.nonzero(transitions)
    was_moving, rests = particles.is_moving[ancestors], motions == Motion.RESTING
    ages = np.where(rests & ~was_moving, particles.age[ancestors] + seconds, 0)
    sorts = np.where(ages >= SETTLING_SECONDS, _ESTABLISHED, motions)
    sorts[~was_moving & ~rests & (motions != Motion.CARRIED)] = _STARTING

    log_weight = particles.log_weight[ancestors] + np.log(transitions[ancestors, motions])
    merit = log_weight + particles.log_contact[ancestors] * (sorts == _ESTABLISHED)
    ranks = ranks_within(merit, particles.owner[ancestors] * len(_SHARES) + sorts)
    kept = ranks < np.maximum(1, np.rint(_SHARES * most))[sorts]

    survivors = particles[ancestors[kept]]
    head_start = (sorts[kept, None] == _STARTING) * _HEAD_START_SECONDS
    diagonals(survivors.own)[:, RATES] += head_start * _ACCELERATION[motions[kept]] ** 2
    # The first few degrees of a turn will have been put down to the detector's drift.
    starts = np.flatnonzero(sorts[kept] == _STARTING)
    turned = survivors.mean[starts, DRIFT][:, ROTATION]
    survivors.mean[starts, TURN] = apply(particles.rotations[ancestors[kept][starts]], turned)
    survivors.mean[starts, DRIFT.start + ROTATION.start :] -= turned
    carried = survivors.log_weight
    return replace(
        survivors,
        log_weight=normalised(log_weight[kept], survivors.owner),
        terms=np.column_stack([carried, log_weight[kept] - carried, np.zeros_like(carried)]),
        ancestor=ancestors[kept],
        motion=motions[kept],
        age=ages[kept],
    )


def propagate(
    particles: Particles, seconds: float, rides: Rides, drift_kept: Floats, drift_sigmas: Floats
) -> Particles:
    """Velocities fade, and so does the detector's drift: by (P, 6) `drift_kept`, within `drift_sigmas`."""
    seconds = min(seconds, _LONGEST_MOVE_SECONDS)
    reach, acceleration = coasting_seconds(seconds), _ACCELERATION[particles.motion] ** 2
    coasts = acceleration > 0
    step = np.zeros((len(particles), STATE_SIZE, STATE_SIZE))
    diagonals(step)[:] = 1
    diagonals(step)[:, RATES], diagonals(step)[:, DRIFT] = (1 - reach / _COAST_SECONDS) * coasts, drift_kept
    diagonals(step[:, POSE, RATES])[:] = reach * coasts

    own = step @ particles.own @ step.mT
    diagonals(own)[:, POSE] += (acceleration * reach**2 / 3 + _SLIP[particles.motion] ** 2) * seconds
    diagonals(own)[:, RATES] += acceleration * reach
    diagonals(own)[:, DRIFT] += drift_sigmas**2 * (1 - drift_kept**2)
    for block in own[:, POSE, RATES], own[:, RATES, POSE]:
        diagonals(block)[:] += acceleration * reach**2 / 2
    shift = apply(step, particles.mean) - particles.mean
    if (riders := np.flatnonzero(particles.motion == Motion.CARRIED)).size:
        ride, positions = rides.step[particles.owner[riders]], particles.mean[riders, POSITION].T
        shift[riders, POSE] = np.vstack([ride.apply(positions) - positions, quaternion.to_rotation_vector(ride.wxyz)]).T
    return particles.shifted(shift, Factored(own, step @ particles.loadings))


def on_the_run(born: Particles, which: Bools) -> Particles:
    """Newborn particles that stand for a move whose beginning was missed."""
    own = born.own.copy()
    diagonals(own)[:, RATES] = which[:, None] * (2 * _USUAL_RATES) ** 2
    return replace(
        born,
        log_weight=np.where(which, _LOG_ESCAPED, born.log_weight),
        motion=np.where(which, Motion.BRISK, born.motion),
        age=np.where(which, 0, born.age),
        own=own,
    )


def coasting_seconds(seconds: float) -> float:
    """A fading velocity carries an object as far as a steady one would in this time."""
    return float(_COAST_SECONDS * -np.expm1(-seconds / _COAST_SECONDS))


def _transitions(particles: Particles, seconds: float, move_rate: float, rides: Rides) -> Floats:
    """(P, motions) probabilities."""
    ride = rides.probability[particles.owner]
    stop = _STOP_RATE * _odds_of_standstill(particles) * (particles.log_weight > _LOG_CREDIBLE)
    rates = np.empty((len(particles), len(Motion)))
    rates[:, Motion.RESTING] = np.where(particles.motion == Motion.CARRIED, _RIDE_RATE * (1 - ride), stop)
    rates[:, Motion.GENTLE] = rates[:, Motion.BRISK] = np.where(particles.is_moving, _CHANGE_RATE, move_rate / 2)
    rates[:, Motion.CARRIED] = _RIDE_RATE * ride
    rates[np.arange(len(particles)), particles.motion] = 1 / seconds
    return np.maximum(rates, 0) / rates.sum(1, keepdims=True)


def _odds_of_standstill(particles: Particles) -> Floats:
    """How much likelier a velocity of zero is for this particle than for a moving object in general."""
    variances = diagonals(particles.own)[:, RATES] + 1e-12
    log_odds = np.log(_USUAL_RATES**2 / variances) - particles.mean[:, RATES] ** 2 / variances
    return np.exp(np.clip(log_odds.sum(1) / 2, -30, 2))
