"""What rests on what, and what that says about the poses.

For objects at rest it makes no difference when Bayes' rule is applied to a contact. So the filter's
Gaussians hold no contacts, and every frame settles them afresh: a contact that was a mistake leaves no
trace. A contact is a measurement of three numbers, two of tilt and one of gap, each expected to be zero.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, sum_by, unit
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.inference.factored import Factored, apply, condition, diagonals, shared_posterior, times, widened
from sgcore.model.default import table
from sgcore.model.default.camera import CameraBelief
from sgcore.model.default.noise import Noise
from sgcore.model.default.particles import POSE, POSITION, TURN, Particles, log_totals, normalised, starts_of
from sgcore.model.default.supports import TABLE, Solids, Stance, Supports
from sgcore.model.default.table import Plane, TablePrior
from sgcore.model.settings import DefaultSettings

TILT, GAP = slice(0, 2), 2
CONTACT_TERMS = ("support", "tilt", "gap")
_SIGMA_TABLE_HEIGHT = 0.3
_IGNORED = 1e3  # the variance of a measurement that is not made
_LOG_NEGLIGIBLE = np.log(1e-3)
_SURE = 0.8


@dataclass(frozen=True, eq=False)
class Settled:
    """Each particle under each support that it might have, sorted by particle."""

    particles: Ints
    parents: Ints  # an object, TABLE or WORLD
    terms: Floats  # (C, len(CONTACT_TERMS)): the log odds of that support and pose, against a pose anywhere
    poses: Pose
    covariances: Floats  # (C, 6, 6), of pose relative to the camera
    T_scene_camera: Pose
    plane: Plane | None
    tilts: Floats = field(default_factory=lambda: np.zeros(0))  # of each resting object, from the others' level

    @staticmethod
    def unsettled(particles: Particles, camera: CameraBelief, parents: Ints, plane: Plane | None) -> "Settled":
        """The particles as the filter has them, each object under the given parent."""
        seen = camera.apparent(particles.mean[:, POSITION], particles.loadings[:, POSE])
        covariances = particles.own[:, POSE, POSE] + seen @ seen.mT
        terms = np.pad(particles.log_contact[:, None], ((0, 0), (0, len(CONTACT_TERMS) - 1)))
        every = np.arange(len(particles))
        return Settled(
            every, parents[particles.owner], terms, particles.poses, covariances, camera.T_scene_camera, plane
        )

    @cached_property
    def log_odds(self) -> Floats:
        return self.terms.sum(1)

    def log_contact(self) -> Floats:
        return log_totals(self.log_odds, self.particles)

    def parent_probabilities(self, particles: Particles) -> Floats:
        """(K, K + 2), with TABLE and WORLD last."""
        owners, count = particles.owner[self.particles], len(particles.leaders)
        weights = np.exp(normalised(particles.log_weight[self.particles] + self.log_odds, owners))
        cells = owners * (count + 2) + self.parents % (count + 2)
        return sum_by(cells, weights, count * (count + 2)).reshape(count, -1)


@dataclass(frozen=True, eq=False)
class _Guess:
    """A first plane, about which everything is then linear."""

    plane: Plane
    stance: Stance
    supports: Supports
    places: Floats  # (P, 3), in the plane's frame
    grounded: Ints  # the objects that it was found from


@dataclass(frozen=True, eq=False)
class _Contacts:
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
class Settler:
    """One frame's settling."""

    particles: Particles
    camera: CameraBelief
    solids: Solids
    present: Bools
    allowed: Bools  # (K, K + 2), child by parent
    noise: Noise
    prior: TablePrior
    settings: DefaultSettings

    def settle(self, last: Plane | None, search: bool, last_parents: Floats) -> Settled:
        """`search` looks for a better direction of gravity; `last_parents` are (K, K + 2) probabilities."""
        guess = self._guess(last.up if last else None, search)
        contacts = self._linearise(guess)
        factors, root, surprises, variances = self._solve(guess, contacts, last_parents)
        terms = self._terms(guess, surprises, variances)

        stance, supports, old = guess.stance, guess.supports, self.particles.loadings.shape[-1]
        kept = np.flatnonzero(normalised(terms.sum(1), supports.particles) > _LOG_NEGLIGIBLE)
        which, parents = supports.particles[kept], supports.parents[kept]
        tilt_noise = diagonals(contacts.own_covariances)[kept, TILT] * (1 / stance.levelling[which, None] - 1) + 1e-12
        noise = np.column_stack([tilt_noise, np.where(parents == WORLD, _IGNORED, supports.gap_noise[kept])])
        errors = Factored(self._own[which], widened(self._loadings[which], len(factors)))
        given = condition(errors, contacts.rows, contacts.shared[kept], contacts.residuals[kept], noise)
        shift = given.shift + given.errors.loadings @ factors
        wxyz = quaternion.multiply(quaternion.from_rotation_vector(shift[:, TURN].T), self.particles.wxyz[which].T)
        poses = Pose(wxyz, (self.particles.mean[which, POSITION] + shift[:, POSITION]).T)
        blur = given.errors.loadings.copy()
        blur[..., :old] += (self._seen - self._loadings)[which]
        blur = times(blur, root)
        covariances = given.errors.own + blur @ blur.mT

        tilt_x, tilt_y, rise = contacts.table_mean + contacts.table_root @ factors[old : old + 3]
        level_x, level_y, up = stance.axes
        plane = Plane(unit(up - tilt_x * level_y + tilt_y * level_x), guess.plane.point + rise * up)
        tilts = np.hypot(*surprises[starts_of(supports.particles)[self.particles.leaders[self._still]], TILT].T)
        return Settled(
            which, parents, terms[kept], poses, covariances, self.camera.pose_given(factors[:old]), plane, tilts
        )

    @cached_property
    def _own(self) -> Floats:
        particles, own = self.particles, self.particles.own[:, POSE, POSE].copy()
        towards = particles.mean[:, POSITION] - self.camera.T_scene_camera.position
        sideways, turn = self.noise.lasting_variances[particles.owner].T
        diagonals(own)[:, POSITION] += (sideways * np.vecdot(towards, towards))[:, None]
        diagonals(own)[:, TURN] += turn[:, None]
        return own

    @property
    def _loadings(self) -> Floats:
        return self.particles.loadings[:, POSE]

    @cached_property
    def _seen(self) -> Floats:
        return self.camera.apparent(self.particles.mean[:, POSITION], self._loadings)

    @cached_property
    def _still(self) -> Bools:
        return self.present & ~self.particles.is_moving[self.particles.leaders]

    def _guess(self, up: Floats | None, search: bool) -> _Guess:
        particles, solids, prior, settings = self.particles, self.solids, self.prior, self.settings
        here, positions = particles.leaders[self.present], particles.mean[:, POSITION]
        covariances = self._own + self._seen @ self._seen.mT
        turn_doubts = diagonals(covariances)[:, TURN].sum(1) / 3
        if up is None or search:
            normals = solids.normals[self.present] @ particles.rotations[here].mT
            up = table.find_up(
                normals, solids.log_priors[self.present], turn_doubts[here], prior, up, settings.sigma_tilt
            )
        up_doubt = 1 / (1 / (turn_doubts[here] + settings.sigma_tilt**2)).sum()
        stance = Stance.of(particles, solids, up, turn_doubts + up_doubt, settings.sigma_tilt)

        centre = np.sort(positions[here], 0)[len(here) // 2]
        places = (positions - centre) @ stance.axes.T
        doubts = np.vecdot(stance.axes @ covariances[:, POSITION, POSITION], stance.axes)
        height_doubts = doubts[:, 2] + settings.sigma_gap**2 + up_doubt * np.vecdot(places[:, :2], places[:, :2]) / 2
        anchor = prior.height_above(Plane(up, centre))
        may_vote = self._still & self.allowed[:, TABLE]
        voters = particles.leaders[may_vote] if anchor or may_vote.any() else here
        height, is_on = table.find_height((places[:, 2] - stance.depths)[voters], height_doubts[voters], anchor)
        is_on |= self.allowed[particles.owner[voters]].sum(1) == 1
        places[:, 2] -= height
        supports = Supports.of(particles, solids, self.allowed, stance, places, doubts, settings.sigma_gap)
        return _Guess(Plane(up, centre + height * up), stance, supports, places, particles.owner[voters[is_on]])

    def _linearise(self, guess: _Guess) -> _Contacts:
        (level_x, level_y, up), supports, leaders = guess.stance.axes, guess.supports, self.particles.leaders
        which, parents, old = supports.particles, supports.parents, self._loadings.shape[-1]

        spread, pull = self.prior.up_terms()
        tilting = np.array([-level_y, level_x])  # how `up` changes with a turn about each level axis
        tilt_covariance = np.linalg.inv(tilting @ spread @ tilting.T + np.eye(2) * np.sqrt(pull @ pull))
        rise, rise_variance = self.prior.height_above(guess.plane) or (0.0, _SIGMA_TABLE_HEIGHT**2)
        table_mean = np.append(tilt_covariance @ tilting @ (pull - spread @ up), rise)
        table_root = np.zeros((3, 3))
        table_root[TILT, TILT], table_root[GAP, GAP] = np.linalg.cholesky(tilt_covariance), rise_variance**0.5
        table_rows = np.tile(-np.eye(3), (len(which), 1, 1))
        table_rows[:, GAP, 0], table_rows[:, GAP, 1] = -guess.places[which, 1], guess.places[which, 0]
        stacked = np.flatnonzero(parents >= 0)
        table_rows[stacked, GAP] = 0

        rows = np.zeros((3, 6))
        rows[TILT, TURN], rows[GAP, POSITION] = (level_x, level_y), up
        moved, own_covariances = rows @ self._loadings, rows @ self._own @ rows.T
        bearers, slots = np.unique(parents[stacked], return_inverse=True)
        shared = np.concatenate([moved[which], table_rows @ table_root, np.zeros((len(which), 3, len(bearers)))], -1)
        below = leaders[parents[stacked]]
        shared[stacked, GAP, :old] -= moved[below, GAP]
        shared[stacked, GAP, old + 3 + slots] = -np.sqrt(own_covariances[below, GAP, GAP])
        residuals = np.column_stack([guess.stance.tilts[which], -supports.gaps]) - table_rows @ table_mean
        return _Contacts(rows, shared, residuals, own_covariances[which], bearers, table_mean, table_root)

    def _solve(self, guess: _Guess, contacts: _Contacts, last_parents: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The factors' mean and root given one contact of each resting object; and, given those of all other
        objects, each candidate's expected residual and its variance."""
        supports, leaders, still = guess.supports, self.particles.leaders, self._still
        owners = self.particles.owner[supports.particles]
        sites, touches = starts_of(supports.particles)[leaders], np.zeros(len(leaders), bool)
        touches[guess.grounded] = True
        held = (supports.parents >= 0) & (supports.particles == leaders[owners]) & still[owners]
        held[held] = last_parents[owners[held], supports.parents[held]] > _SURE
        sites[owners[held]], touches[owners[held]] = np.flatnonzero(held), True

        rows, covariances, residuals = (
            contacts.shared[sites],
            contacts.own_covariances[sites],
            contacts.residuals[sites],
        )
        bearers = contacts.bearers
        heights = covariances[bearers, GAP] / np.sqrt(covariances[bearers, GAP, GAP, None])
        rows[bearers, :, np.arange(-len(bearers), 0)] = heights
        covariances[bearers] -= heights[:, :, None] * heights[:, None]
        diagonals(covariances)[:, TILT] += np.where(still, guess.stance.tilt_noise[leaders], _IGNORED)[:, None]
        diagonals(covariances)[:, GAP] += np.where(touches, supports.gap_noise[sites], _IGNORED)
        factors, root = shared_posterior(rows, residuals, np.linalg.inv(covariances))

        # Take each object's own contact out again, so that it cannot vouch for itself.
        unknown, site_unknown = times(contacts.shared, root), times(rows, root)
        overlap = unknown @ site_unknown.mT[owners]
        regained = overlap @ np.linalg.inv(covariances - site_unknown @ site_unknown.mT)[owners]
        surprises = (
            contacts.residuals - contacts.shared @ factors + apply(regained, (residuals - rows @ factors)[owners])
        )
        variances = diagonals(contacts.own_covariances) + np.vecdot(unknown, unknown) + np.vecdot(regained, overlap)
        return factors, root, surprises, variances

    def _terms(self, guess: _Guess, surprises: Floats, variances: Floats) -> Floats:
        supports, tilts, gaps = guess.supports, surprises[:, TILT], -surprises[:, GAP]
        log_flat, _ = table.log_flat(np.vecdot(tilts, tilts), variances[:, TILT].sum(1) / 2, self.settings.sigma_tilt)
        log_flat += np.log(table.P_FLAT) + guess.stance.log_face_priors[supports.particles]
        spreads = variances[:, GAP] + supports.gap_noise
        log_gap = np.where(
            supports.parents == WORLD, table.log_unsupported(gaps, spreads), table.log_touching(gaps, spreads)
        )
        log_tilt = np.logaddexp(log_flat, np.log1p(-table.P_FLAT))
        return np.column_stack([supports.log_priors, log_tilt, log_gap + np.log(table.HEADROOM)])
