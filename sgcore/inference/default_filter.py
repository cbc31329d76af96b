"""The filter of the `default` preset: Rao-Blackwellised particles for each object, tied together by the camera.

It expands every successor and keeps the likeliest, so it draws no random numbers.
"""

from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry.pose import Pose
from sgcore.inference.factored import widened
from sgcore.model.default import detector, motion, rivals, update
from sgcore.model.default.camera import CameraBelief
from sgcore.model.default.noise import Noise
from sgcore.model.default.particles import POSITION, VELOCITY, Motion, log_totals, starts_of
from sgcore.model.default.roster import View
from sgcore.model.default.settling import Settler
from sgcore.model.default.sight import Sight, newborn
from sgcore.model.default.state import DefaultState, snapshot
from sgcore.model.default.table import TablePrior
from sgcore.model.settings import DefaultSettings
from sgcore.observation import Detections, Observation
from sgcore.scene import Scene
from sgcore.snapshot import UNASSIGNED, Snapshot, Verdicts

_SHORTEST_STEP = 1e-4  # seconds; two frames may share a timestamp
_SEARCH_EVERY = 10  # frames, and on each of the first so many
_SURELY_MOVING = 0.99
_RIDING = 0.01


@dataclass(frozen=True, eq=False)
class DefaultModel:
    scene: Scene
    settings: DefaultSettings

    @property
    def stages(self) -> tuple[str, ...]:
        return ("predict", "weigh", "settle")

    def start(self) -> DefaultState:
        return DefaultState(Noise.first(self.settings), TablePrior(np.zeros(3), np.zeros((3, 3)), 0))

    def advance(
        self, state: DefaultState, observation: Observation, stage: str, rng: np.random.Generator
    ) -> DefaultState:
        found = observation.detections
        if stage == "predict":
            idle = max(observation.time - state.time, _SHORTEST_STEP) if found is None else 0.0
            given = observation.T_world_camera
            state = replace(state, idle_seconds=idle, given_camera=given, verdicts=None, log_evidence=None)
        if found is None:
            return state  # nothing is learned, so the next frame that has detections steps over the whole gap
        if stage == "weigh":
            return self._weigh(state, found, observation.time)
        if state.camera is None:
            return state
        if stage == "predict":
            return self._predict(state, state.camera, observation.time)
        return self._settle(state, state.camera)

    def snapshot(self, state: DefaultState) -> Snapshot:
        return snapshot(state, self.scene, self.settings)

    def _predict(self, state: DefaultState, camera: CameraBelief, time: float) -> DefaultState:
        settings, particles, seconds = self.settings, state.particles, max(time - state.time, _SHORTEST_STEP)
        camera = camera.predicted(state.given_camera, seconds, settings)
        moving = np.bincount(particles.owner, particles.weights * particles.is_moving)
        has_moved, table = state.has_moved or bool(moving.max() > _SURELY_MOVING), state.table
        if has_moved and state.settled is not None and state.settled.plane is not None and self.scene.table is None:
            table = table.remembering(state.settled.plane)
        rides, riding_from = _rides(state, moving, seconds)

        move_rate = settings.later_move_rate if has_moved else settings.move_rate
        particles = motion.branch(particles, seconds, move_rate, rides, settings.particles)
        distances = np.linalg.norm(particles.mean[:, POSITION] - camera.T_scene_camera.position, axis=1) + 1e-9
        kept = state.noise.drift_kept(seconds, np.linalg.norm(camera.travel) / distances)
        particles = motion.propagate(particles, seconds, rides, kept, state.noise.drift_sigmas[particles.owner])
        new_factors = camera.loadings.shape[-1] - particles.loadings.shape[-1]
        return replace(
            state,
            camera=camera,
            particles=replace(particles, loadings=widened(particles.loadings, new_factors)),
            table=table,
            time=time,
            seconds=seconds,
            has_moved=has_moved,
            riding_from=riding_from,
            is_settled=False,
            earlier_places=state.places(),
        )

    def _weigh(self, state: DefaultState, found: Detections, time: float) -> DefaultState:
        if state.camera is None:
            if not any(item.kind in found.kinds and item is not self.scene.table for item in self.scene.objects):
                return state
            state = self._begun(state, found, time)
        assert state.camera is not None
        settings, camera, particles, noise, known = (
            self.settings,
            state.camera,
            state.particles,
            state.noise,
            len(state.roster.objects),
        )
        seen = camera.T_scene_camera @ found.poses
        view = View(camera.T_scene_camera.position, found.kinds, seen, particles.poses[particles.leaders])
        roster, owners = state.roster.assign(self.scene, view, time)
        for item in roster.objects[known:]:
            noise = noise.with_object(item.shape.diameter)
        reported, unseen_seconds = (
            np.bincount(owners[owners >= 0], minlength=len(roster.objects)) > 0,
            time - roster.last_seen,
        )

        inliers, log_densities, totals = (
            (owners >= known).astype(float),
            np.full(len(found), detector.LOG_CLUTTER),
            np.zeros(0),
        )
        is_new = owners >= known
        if known:
            sight = Sight.of(particles, camera, roster.symmetries)
            verdict = detector.judge(sight, owners, seen, noise, unseen_seconds, settings.p_outlier, state.has_moved)
            totals, log_densities = (
                log_totals(particles.log_weight + verdict.log_likelihoods, particles.owner),
                verdict.log_others,
            )
            particles, camera, noise = update.absorb(sight, verdict, camera, noise)
            inliers += np.bincount(verdict.rows + 1, particles.weights * verdict.trust, len(found) + 1)[1:]
            is_new = verdict.unexplained & (owners != UNASSIGNED)
        unseen, log_newborn = state.unseen.after(reported, totals, unseen_seconds, settings.p_outlier)
        if (rows := np.flatnonzero(is_new)).size:
            born = newborn(owners[rows], camera.T_scene_camera @ found.poses[rows], camera, noise, settings.depth_bias)
            if 0 < known < len(roster.objects):
                particles = rivals.surrendered(particles, born[np.flatnonzero(born.owner >= known)], roster.objects)
            particles = rivals.admitted(particles, born, log_newborn, found.scores[rows])
        particles, camera = update.compressed(rivals.tidied(particles), camera)

        leaders, bearing = particles.leaders, np.zeros(len(reported), bool)
        bearing[:known] = state.parents[:, :known].T @ reported[:known] > 0.5
        in_camera = camera.axes.T @ (particles.mean[leaders, POSITION] - camera.T_scene_camera.position).T
        return replace(
            state,
            camera=camera,
            particles=particles,
            noise=noise,
            roster=roster.after(
                reported, particles.is_moving[leaders], bearing, in_camera, time, state.seconds, settings.patience
            ),
            unseen=unseen,
            earlier_places=state.places(),
            verdicts=Verdicts(owners, np.minimum(inliers, 1)),
            log_evidence=float(totals.sum() + log_densities.sum()),
        )

    def _begun(self, state: DefaultState, found: Detections, time: float) -> DefaultState:
        pose = state.given_camera or Pose.identity()
        camera = CameraBelief.first(state.given_camera, np.median(pose.apply(found.poses.position), 1), self.settings)
        particles = replace(state.particles, loadings=widened(state.particles.loadings, camera.loadings.shape[-1]))
        table = state.table.stated_by(self.scene, pose, has_extrinsics=state.given_camera is not None)
        return replace(state, camera=camera, particles=particles, table=table, time=time)

    def _settle(self, state: DefaultState, camera: CameraBelief) -> DefaultState:
        particles, roster, count = state.particles, state.roster, len(state.roster.objects)
        last_parents, known = np.zeros((count, count + 2)), len(state.parents)
        last_parents[:known, :known] = state.parents[:, :known]
        particles = replace(particles, ancestor=np.arange(len(particles)))
        state = replace(
            state, frames=state.frames + 1, table=state.table.after(camera.axes), earlier_places=state.places()
        )
        if not self.settings.contacts or not roster.present.any():
            last_parents[:, :-1], last_parents[:, -1] = 0, 1
            return replace(state, particles=particles, parents=last_parents)
        last = state.settled and state.settled.plane
        search = state.frames <= _SEARCH_EVERY or state.frames % _SEARCH_EVERY == 0
        settler = Settler(state.particles, camera, roster.solids, roster.present, state.table, self.settings)
        settled = settler.settle(last and last.up, search, last_parents)
        particles = replace(particles, log_contact=settled.log_contact())
        return replace(
            state,
            particles=particles,
            settled=settled,
            is_settled=True,
            parents=settled.parent_probabilities(particles),
        )


def _rides(state: DefaultState, moving: Floats, seconds: float) -> tuple[motion.Rides, Pose]:
    """A rider follows the changes in its support's expected pose, so the support's corrections reach it too."""
    particles, count = state.particles, len(moving)
    ahead = particles.mean[:, POSITION] + motion.coasting_seconds(seconds) * particles.mean[:, VELOCITY]
    positions = np.add.reduceat(particles.weights[:, None] * ahead, starts_of(particles.owner))
    now, before = Pose(particles.wxyz[particles.leaders].T, positions.T), state.riding_from
    supports: Ints = state.parents[:, :count].argmax(1)
    probability = state.parents[np.arange(count), supports] * moving[supports]
    probability *= probability > _RIDING
    if (
        before is None
        or before.shape != now.shape
        or not (probability.any() or (particles.motion == Motion.CARRIED).any())
    ):
        return motion.Rides(np.zeros(count), Pose.identity(count)), now
    step = Pose.where(
        state.parents[np.arange(count), supports] > _RIDING, (now @ before.inverse())[supports], Pose.identity(count)
    )
    return motion.Rides(probability, step), now
