"""The odds of every support that each particle might have, given where the others put the table.

A contact is a measurement of three numbers, two of tilt and one of gap, each expected to be zero.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry.graph import WORLD
from sgcore.inference.factored import Message, apply, diagonals, shared_posterior, times
from sgcore.model.default import table
from sgcore.model.default.particles import POSE, POSITION, TURN, Particles, starts_of
from sgcore.model.default.state import DefaultState
from sgcore.model.default.supports import TABLE, Stance, Supports
from sgcore.model.default.table import Plane
from sgcore.model.settings import DefaultSettings
from sgcore.observation import Ruling

TILT, GAP = slice(0, 2), 2
IGNORED = 1e3  # the variance of a measurement that is not made
_SIGMA_TABLE_HEIGHT = 0.3
_SEARCH_EVERY = 10  # frames between searches for gravity, after one on each of the first so many
_SURE = 0.8


@dataclass(frozen=True, eq=False)
class Guess:
    """A first plane, about which everything is then linear."""

    plane: Plane
    stance: Stance
    supports: Supports
    places: Floats  # (P, 3), in the plane's frame
    grounded: Ints  # the objects that it was found from


@dataclass(frozen=True, eq=False)
class Contacts:
    """Every candidate as a linear measurement: residuals = `rows` @ own noise + `shared` @ z + slack.

    To the filter's factors z come three for the table, and one for each object that may be a parent:
    its own noise in height, which its children share.
    """

    rows: Floats  # (3, 6)
    shared: Floats  # (C, 3, factors)
    residuals: Floats  # (C, 3)
    own_covariances: Floats  # (C, 3, 3)
    bearers: Ints
    table_mean: Floats  # tilt, tilt and rise from the guess, are table_mean + table_root @ their three factors
    table_root: Floats


@dataclass(frozen=True, eq=False)
class Solution:
    factors: Floats  # their mean, and
    root: Floats  # a root of their covariance, given one contact of each resting object
    surprises: Floats  # (C, 3): each candidate's expected residual given the contacts of all other objects,
    variances: Floats  # and its variance


@dataclass(frozen=True, eq=False)
class ContactOdds:
    """Of one frame. Each step needs the one before: `guess`, `contacts`, `solution`, `terms`."""

    state: DefaultState
    settings: DefaultSettings
    rulings: tuple[Ruling, ...]

    @property
    def particles(self) -> Particles:
        return self.state.particles

    @cached_property
    def allowed(self) -> Bools:
        return self.state.roster.allowed_parents(self.rulings)

    @cached_property
    def own(self) -> Floats:
        """Each pose's own covariance, with the detector's lasting errors, which only a contact can expose."""
        particles, own = self.particles, self.particles.own[:, POSE, POSE].copy()
        towards = particles.mean[:, POSITION] - self.state.camera.T_scene_camera.position
        sideways, turn = self.state.noise.lasting_variances[particles.owner].T
        diagonals(own)[:, POSITION] += (sideways * np.vecdot(towards, towards))[:, None]
        diagonals(own)[:, TURN] += turn[:, None]
        return own

    @property
    def loadings(self) -> Floats:
        return self.particles.loadings[:, POSE]

    @cached_property
    def seen(self) -> Floats:
        """The loadings of the poses relative to the camera."""
        return self.state.camera.apparent(self.particles.mean[:, POSITION], self.loadings)

    @cached_property
    def witnesses(self) -> Bools:
        """The objects that have a say in where the table is."""
        present = self.state.roster.present
        trusted = present & ~self.state.unseen.doubtful
        return trusted if trusted.any() else present

    @cached_property
    def still(self) -> Bools:
        return self.witnesses & ~self.particles.is_moving[self.particles.leaders]

    @cached_property
    def guess(self) -> Guess:
        particles, solids, prior, settings = self.particles, self.state.roster.solids, self.state.table, self.settings
        here, positions = particles.leaders[self.witnesses], particles.mean[:, POSITION]
        covariances = self.own + self.seen @ self.seen.mT
        turn_doubts = diagonals(covariances)[:, TURN].sum(1) / 3
        up, frames = self.state.plane.up if self.state.plane else None, prior.frames
        if up is None or frames <= _SEARCH_EVERY or frames % _SEARCH_EVERY == 0:
            normals = solids.normals[self.witnesses] @ particles.rotations[here].mT
            up = table.find_up(
                normals, solids.log_priors[self.witnesses], turn_doubts[here], prior, up, settings.sigma_tilt
            )
        up_doubt = 1 / (1 / (turn_doubts[here] + settings.sigma_tilt**2)).sum()
        stance = Stance.of(particles, solids, up, turn_doubts + up_doubt, settings.sigma_tilt)

        centre = np.sort(positions[here], 0)[len(here) // 2]
        places = (positions - centre) @ stance.axes.T
        doubts = np.vecdot(stance.axes @ covariances[:, POSITION, POSITION], stance.axes)
        height_doubts = doubts[:, 2] + settings.sigma_gap**2 + up_doubt * np.vecdot(places[:, :2], places[:, :2]) / 2
        anchor = prior.height_above(Plane(up, centre))
        may_vote = self.still & self.allowed[:, TABLE]
        voters = particles.leaders[may_vote] if anchor or may_vote.any() else here
        height, is_on = table.find_height((places[:, 2] - stance.depths)[voters], height_doubts[voters], anchor)
        is_on |= self.allowed[particles.owner[voters]].sum(1) == 1
        places[:, 2] -= height
        supports = Supports.of(particles, solids, self.allowed, stance, places, doubts, settings.sigma_gap)
        return Guess(Plane(up, centre + height * up), stance, supports, places, particles.owner[voters[is_on]])

    @cached_property
    def contacts(self) -> Contacts:
        guess = self.guess
        (level_x, level_y, up), supports, leaders = guess.stance.axes, guess.supports, self.particles.leaders
        which, parents, old = supports.particles, supports.parents, self.loadings.shape[-1]

        spread, pull = self.state.table.up_terms()
        tilting = np.array([-level_y, level_x])  # how `up` changes with a turn about each level axis
        tilt_covariance = np.linalg.inv(tilting @ spread @ tilting.T + np.eye(2) * np.sqrt(pull @ pull))
        rise, rise_variance = self.state.table.height_above(guess.plane) or (0.0, _SIGMA_TABLE_HEIGHT**2)
        table_mean = np.append(tilt_covariance @ tilting @ (pull - spread @ up), rise)
        table_root = np.zeros((3, 3))
        table_root[TILT, TILT], table_root[GAP, GAP] = np.linalg.cholesky(tilt_covariance), rise_variance**0.5
        table_rows = np.tile(-np.eye(3), (len(which), 1, 1))
        table_rows[:, GAP, 0], table_rows[:, GAP, 1] = -guess.places[which, 1], guess.places[which, 0]
        stacked = np.flatnonzero(parents >= 0)
        table_rows[stacked, GAP] = 0

        rows = np.zeros((3, 6))
        rows[TILT, TURN], rows[GAP, POSITION] = (level_x, level_y), up
        moved, own_covariances = rows @ self.loadings, rows @ self.own @ rows.T
        bearers, slots = np.unique(parents[stacked], return_inverse=True)
        shared = np.concatenate([moved[which], table_rows @ table_root, np.zeros((len(which), 3, len(bearers)))], -1)
        below = leaders[parents[stacked]]
        shared[stacked, GAP, :old] -= moved[below, GAP]
        shared[stacked, GAP, old + 3 + slots] = -np.sqrt(own_covariances[below, GAP, GAP])
        residuals = np.column_stack([guess.stance.tilts[which], -supports.gaps]) - table_rows @ table_mean
        return Contacts(rows, shared, residuals, own_covariances[which], bearers, table_mean, table_root)

    @cached_property
    def solution(self) -> Solution:
        guess, contacts = self.guess, self.contacts
        supports, leaders, still = guess.supports, self.particles.leaders, self.still
        owners = self.particles.owner[supports.particles]
        sites, touches = starts_of(supports.particles)[leaders], np.zeros(len(leaders), bool)
        touches[guess.grounded] = True
        held = (supports.parents >= 0) & (supports.particles == leaders[owners]) & still[owners]
        # One that is nearer to another object's top than to the table must first be found to be on the table.
        is_nearer = held & (np.abs(supports.gaps) < np.abs(supports.gaps[sites[owners]]))
        touches[owners[is_nearer]] &= self.state.parents[owners[is_nearer], TABLE] > 0.5
        held[held] = self.state.parents[owners[held], supports.parents[held]] > _SURE
        sites[owners[held]], touches[owners[held]] = np.flatnonzero(held), True

        rows, covariances = contacts.shared[sites], contacts.own_covariances[sites]
        residuals, bearers = contacts.residuals[sites], contacts.bearers
        # A bearer's own noise in height has become a factor, so it moves from its covariance to its rows.
        heights = covariances[bearers, GAP] / np.sqrt(covariances[bearers, GAP, GAP, None])
        rows[bearers, :, np.arange(-len(bearers), 0)] = heights
        covariances[bearers] -= heights[:, :, None] * heights[:, None]
        diagonals(covariances)[:, TILT] += np.where(still, guess.stance.tilt_noise[leaders], IGNORED)[:, None]
        diagonals(covariances)[:, GAP] += np.where(touches, supports.gap_noise[sites], IGNORED)
        factors, root = shared_posterior(Message.of(rows, residuals, np.linalg.inv(covariances)))

        # Take each object's own contact out again, so that it cannot vouch for itself.
        unknown, site_unknown = times(contacts.shared, root), times(rows, root)
        overlap = unknown @ site_unknown.mT[owners]
        regained = overlap @ np.linalg.inv(covariances - site_unknown @ site_unknown.mT)[owners]
        surprises = (
            contacts.residuals - contacts.shared @ factors + apply(regained, (residuals - rows @ factors)[owners])
        )
        variances = diagonals(contacts.own_covariances) + np.vecdot(unknown, unknown) + np.vecdot(regained, overlap)
        return Solution(factors, root, surprises, variances)

    @cached_property
    def terms(self) -> Floats:
        """(C, len(CONTACT_TERMS)), for each of `guess.supports`."""
        guess, surprises, variances = self.guess, self.solution.surprises, self.solution.variances
        supports, tilts, gaps = guess.supports, surprises[:, TILT], -surprises[:, GAP]
        log_flat, _ = table.log_flat(np.vecdot(tilts, tilts), variances[:, TILT].sum(1) / 2, self.settings.sigma_tilt)
        log_flat += np.log(table.P_FLAT) + guess.stance.log_face_priors[supports.particles]
        spreads = variances[:, GAP] + supports.gap_noise
        log_gap = np.where(
            supports.parents == WORLD, table.log_unsupported(gaps, spreads), table.log_touching(gaps, spreads)
        )
        log_tilt = np.logaddexp(log_flat, np.log1p(-table.P_FLAT))
        return np.column_stack([supports.log_priors, log_tilt, log_gap + np.log(table.HEADROOM)])
