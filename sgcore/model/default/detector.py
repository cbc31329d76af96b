"""The likelihood of a frame's detections: each is its object seen through heavy-tailed noise, a ghost, or clutter.

A ghost is a wrong pose that the detector keeps returning to: a flip, a look-alike, a bad depth. An
object's rival particles stand for the ghosts, so a spell of them costs the true particle little, and
a pose wins by how often and from how many views it is reported.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from sgcore.arrays import Bools, Floats, Ints, sum_by
from sgcore.geometry.pose import Pose
from sgcore.model.default.noise import DEPTH, PARTS, ROTATION, SIDEWAYS, Noise
from sgcore.model.default.particles import ranks_within
from sgcore.model.default.sight import Sight
from sgcore.model.settings import DefaultSettings

# Each part of a detection (across the ray, along it, rotation) has its noise widened by one of these.
WIDENINGS = np.array([1.0, 2.5, 7.0])
_LOG_ANY_ROTATION = -np.log(8 * np.pi**2)  # per unit volume of rotation vectors
_TURNED_WIDENING = 3.0**2  # a flip or a wild turn is at about the right place, with this much more variance
LOG_CLUTTER = _LOG_ANY_ROTATION - np.log(0.3 * 0.3 * 0.7)  # anywhere near, in shares of the distance
P_CLUTTER = 0.5  # that a row which nothing predicted is clutter, whatever the particle
_GHOST_SHARE = 0.5  # so a row that fits a particle is a vote of log 2 for it
_LOG_AS_CLUTTER = LOG_CLUTTER + np.log1p(-_GHOST_SHARE)
_SPELL_FRAMES = 1.0
_SPELL_SECONDS = 3.0
# Ghosts are turned, or lie along the ray. The same attitude well to one side is more likely a move.
_ASIDE = 0.033  # radians of view
_SAME_ATTITUDE = 0.9  # radians of turn
_GHOST_ASIDE = 0.1
_LOST_SECONDS = 0.2
_GUESSING = 0.01
_EXPLAINED = 0.3


@dataclass(frozen=True, eq=False)
class Verdict:
    """Of each particle on the frame's detections. Of several for its object, it takes the one that fits best."""

    log_likelihoods: Floats  # (P,), over `log_others`
    log_others: Floats  # (D,): each row's density as a ghost or clutter
    spells: Floats  # (P,)
    rows: Ints  # (P,); -1 where its object has none
    residuals: Floats  # (P, 6)
    variances: Floats  # (P, 6), of the residuals under one Gaussian that has the mixture's gain
    noise: Floats  # (P, 6), the detector's part of those
    trust: Floats  # (P,): the probability that the row is its object, and the right way round
    unexplained: Bools  # (D,): rows that no particle accounts for
    escaped: Bools  # (D,): rows that look like their object moved aside, after its leader has lost sight of it


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Every particle with every row that may be its object."""

    particles: Ints
    rows: Ints
    particle_count: int
    row_count: int

    def best_by_row(self, values: Floats) -> Floats:
        best = np.full(self.row_count, -np.inf)
        np.maximum.at(best, self.rows, values)
        return best

    def sum_by_particle(self, values: Floats) -> Floats:
        return sum_by(self.particles, values, self.particle_count)

    def log_other_source(self, log_ghosts: Floats) -> Floats:
        """Each row's density as clutter, or as the best-fitting of those ghosts."""
        return np.logaddexp(_LOG_AS_CLUTTER, self.best_by_row(log_ghosts) + np.log(_GHOST_SHARE))


def judge(
    sight: Sight,
    owners: Ints,
    seen: Pose,
    noise: Noise,
    unseen_seconds: Floats,
    settings: DefaultSettings,
    has_moved: bool,
) -> Verdict:
    """`owners` are the objects that the rows of `seen` may be, and `unseen_seconds` when each object last had one."""
    particles, count = sight.particles, len(sight.particles)
    which, rows = np.nonzero(particles.owner[:, None] == owners)
    pairs, doubts, white = (
        _Pairs(which, rows, count, len(owners)),
        sight.variances(),
        noise.sigmas[particles.owner] ** 2,
    )
    residuals = sight.residuals(which, seen[rows])
    log_own, upright, gains = _fit(residuals, doubts[which], white[which], settings)
    log_others = pairs.log_other_source(np.where(particles.is_established[which], log_own, -np.inf))
    p_bad = outlier_probability(particles.spell, unseen_seconds[particles.owner], settings.p_outlier)
    good = (1 - p_bad) * pairs.sum_by_particle(np.exp(np.minimum(log_own - log_others[rows], 60)))

    # Clutter is as likely for one particle as for another. Else one that fitted nothing, and so was always in a
    # spell, would gain on the true one at every stray row.
    all_clutter = np.exp(pairs.sum_by_particle(_LOG_AS_CLUTTER - log_others[rows]))
    haunting = noise.haunting(has_moved)
    is_aside = _is_aside(residuals, may_topple=has_moved and haunting < 0.5)
    log_if_aside = np.minimum(np.logaddexp(LOG_CLUTTER - log_others, np.log(_GHOST_ASIDE)), 0)
    # To a resting particle, a moving one may be a ghost too.
    log_if_wandering = np.maximum(pairs.log_other_source(log_own) - log_others + np.log(haunting), 0)
    log_excuses = np.where(is_aside, log_if_aside[rows], log_if_wandering[rows] * ~particles.is_moving[which])
    bad = (p_bad + (P_CLUTTER - p_bad) * all_clutter) * np.exp(pairs.sum_by_particle(log_excuses).clip(-60, 60))

    best = np.flatnonzero(ranks_within(log_own, which) == 0)
    takers, inlier = (
        which[best],
        scipy.special.expit(log_own[best] - LOG_CLUTTER + np.log((1 - p_bad) / p_bad)[which[best]]),
    )
    taken, misfit, trust, gain = np.full(count, -1), np.zeros((count, 6)), np.zeros(count), np.zeros((count, 6))
    taken[takers], misfit[takers] = rows[best], residuals[best]
    trust[takers], gain[takers] = inlier * upright[best], inlier[:, None] * gains[best]
    effective = np.maximum(1 / (gain + 1e-6) - doubts, white)

    after_gap, is_leader = (
        unseen_seconds[particles.owner] > _LOST_SECONDS,
        np.bincount(particles.leaders, minlength=count) > 0,
    )
    is_lost = is_leader & (after_gap | (particles.spell > 0.9))
    # After a gap, a move that nobody believed in has spread so far that it would explain anything.
    is_guessing = after_gap & particles.is_moving & (particles.weights < _GUESSING)
    return Verdict(
        log_likelihoods=np.log(good + bad) * (taken >= 0),
        log_others=log_others,
        spells=np.where(taken >= 0, (particles.spell + 1) * bad / (good + bad), particles.spell),
        rows=taken,
        residuals=misfit,
        variances=doubts + effective,
        noise=effective,
        trust=trust,
        unexplained=pairs.best_by_row(upright * scipy.special.expit(log_own - LOG_CLUTTER) * ~is_guessing[which])
        < _EXPLAINED,
        escaped=np.bincount(rows, is_aside & is_lost[which], len(owners)) > 0,
    )


def outlier_probability(spells: Floats, seconds: Floats, p_outlier: float) -> Floats:
    """The longer a spell of outliers has lasted, the likelier it is to go on."""
    return p_outlier + (1 - p_outlier) * spells / (spells + _SPELL_FRAMES) * np.exp(-seconds / _SPELL_SECONDS)


def _fit(residuals: Floats, doubts: Floats, white: Floats, settings: DefaultSettings) -> tuple[Floats, Floats, Floats]:
    """Each pair's log density, the probability that it is not turned, and the mixture's mean of 1 / variance.

    The channels count as independent here; the Kalman update that follows has their correlations.
    """
    variances = doubts + WIDENINGS[:, None, None] ** 2 * white
    log_priors = np.log(settings.tails)[:, None, None]
    log_parts = log_priors - (residuals**2 / variances + np.log(2 * np.pi * variances)) @ PARTS / 2
    totals = np.logaddexp.reduce(log_parts)
    log_upright = totals.sum(1) + np.log1p(-settings.p_turned)
    wide = doubts[:, :3] + _TURNED_WIDENING * white[:, :3]
    log_turned = -(residuals[:, :3] ** 2 / wide + np.log(2 * np.pi * wide)).sum(1) / 2
    log_density = np.logaddexp(log_upright, log_turned + np.log(settings.p_turned) + _LOG_ANY_ROTATION)

    upright = np.exp(log_upright - log_density)
    gains = ((np.exp(log_parts - totals) @ PARTS.T) / variances).sum(0) * upright[:, None]
    gains[:, :3] += (1 - upright[:, None]) / wide
    return log_density, upright, gains


def _is_aside(residuals: Floats, may_topple: bool) -> Bools:
    sideways = np.hypot(*residuals[:, SIDEWAYS].T)
    same_attitude = np.vecdot(residuals[:, ROTATION], residuals[:, ROTATION]) < _SAME_ATTITUDE**2
    return (same_attitude | may_topple) & (sideways > np.maximum(_ASIDE, np.abs(residuals[:, DEPTH]) / 2))
