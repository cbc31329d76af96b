"""The filter of the `default` preset: Rao-Blackwellised particles for each object, tied together by the camera.

It expands every successor and keeps the likeliest, so it draws no random numbers.
"""

from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Floats, sum_by
from sgcore.geometry.pose import Pose
from sgcore.inference.factored import widened
from sgcore.model.default import bias, detector, motion, rivals, update
from sgcore.model.default.camera import CameraBelief
from sgcore.model.default.contact_odds import ContactOdds
from sgcore.model.default.noise import Noise
from sgcore.model.default.particles import POSITION, log_totals
from sgcore.model.default.roster import View
from sgcore.model.default.settling import settle
from sgcore.model.default.sight import Sight, doubting, newborn
from sgcore.model.default.state import DefaultState, snapshot
from sgcore.model.default.table import TablePrior
from sgcore.model.settings import DefaultSettings
from sgcore.observation import Detections, Observation, Ruling
from sgcore.scene import Scene
from sgcore.snapshot import Snapshot, Verdicts

_SHORTEST_STEP = 1e-4  # seconds; two frames may share a timestamp
_CALIBRATION_FRAMES = 10
_REVISION_FRAMES = 40  # later on, more drift means a detector that has got worse, and the past stands
_SURELY_MOVING = 0.99


@dataclass(frozen=True, eq=False)
class DefaultModel:
    version = 1

    scene: Scene
    settings: DefaultSettings

    @property
    def stages(self) -> tuple[str, ...]:
        return ("predict", "weigh", *["settle"] * self.settings.sweeps)

    def start(self) -> DefaultState:
        return DefaultState(Noise.first(self.settings), TablePrior(), CameraBelief.first(None, np.zeros(3), 0.0))

    def advance(
        self, state: DefaultState, observation: Observation, stage: str, rng: np.random.Generator
    ) -> DefaultState:
        found = observation.detections
        if stage == "predict":
            idle = max(observation.time - state.time, _SHORTEST_STEP) if found is None else 0.0
            given = observation.T_world_camera
            state = replace(state, idle_seconds=idle, given_camera=given, verdicts=None, log_evidence=None)
        if found is None:
            return state  # nothing is learned, so the next frame with detections steps over the whole gap
        if stage == "weigh":
            return self._weigh(state, bias.unbiased(found, self.settings), observation.time)
        if not state.roster.objects:
            return state
        return (
            self._predict(state, observation.time) if stage == "predict" else self._settle(state, observation.rulings)
        )

    def snapshot(self, state: DefaultState) -> Snapshot:
        return snapshot(state, self.scene, self.settings)

    def _predict(self, state: DefaultState, time: float) -> DefaultState:
        settings, particles, seconds = self.settings, state.particles, max(time - state.time, _SHORTEST_STEP)
        if not settings.sweeps and state.plane is not None:  # a fork has just turned the contacts off
            particles = replace(particles, log_contact=np.zeros(len(particles)))
            state = replace(state, plane=None, parents=_with_new_objects(np.zeros((0, 2)), len(state.parents)))
        noise = state.noise
        if state.table.frames <= _REVISION_FRAMES and (revision := noise.revised()):
            noise, missing = revision
            particles = doubting(particles, state.camera, missing[particles.owner])
        particles = update.reassured(particles, noise.drift_sigmas[particles.owner])
        camera = state.camera.predicted(state.given_camera, seconds, settings.camera_drift)
        has_moved, table = state.has_moved or bool(particles.p_moving.max() > _SURELY_MOVING), state.table
        if has_moved and state.plane is not None and self.scene.table is None:
            table = table.remembering(state.plane)
        rides = motion.Rides.of(particles, state.parents, state.rides, seconds)

        move_rate = settings.later_move_rate if has_moved else settings.move_rate
        particles = motion.branch(particles, seconds, move_rate, rides, settings.particles)
        distances = np.linalg.norm(particles.mean[:, POSITION] - camera.T_scene_camera.position, axis=1) + 1e-9
        kept = noise.drift_kept(seconds, np.linalg.norm(camera.travel) / distances)
        particles = motion.propagate(particles, seconds, rides, kept, noise.drift_sigmas[particles.owner])
        return replace(
            state,
            camera=camera,
            particles=replace(particles, loadings=widened(particles.loadings, camera.factors)),
            table=table,
            time=time,
            seconds=seconds,
            has_moved=has_moved,
            noise=noise,
            rides=rides,
            settled=None,
            earlier_places=state.places(),
        )

    def _weigh(self, state: DefaultState, found: Detections, time: float) -> DefaultState:
        if not state.roster.objects:
            if not any(item.kind in found.kinds and item is not self.scene.table for item in self.scene.objects):
                return state
            state = self._begun(state, found, time)
        camera, particles, known = state.camera, state.particles, len(state.roster.objects)
        seen = camera.T_scene_camera @ found.poses
        view = View(camera.T_scene_camera.position, found.kinds, seen, particles.poses[particles.leaders])
        roster, owners = state.roster.assign(self.scene, view, time)
        noise = state.noise.with_objects(roster.solids.diameters[known:])
        noise = noise.told(self.settings, (item.kind for item in roster.objects))
        reported = np.bincount(owners[owners >= 0], minlength=len(roster.objects)) > 0
        unseen_seconds, p_outlier = time - roster.last_seen, self.settings.p_outlier

        sight = Sight.of(particles, camera, roster.symmetries)
        verdict = detector.judge(sight, owners, seen, noise, unseen_seconds, self.settings, state.has_moved)
        totals = log_totals(particles.log_weight + verdict.log_likelihoods, particles.owner)
        if known:
            particles, camera, noise = update.absorb(sight, verdict, camera, noise, self.settings)
        inliers = sum_by(verdict.rows + 1, particles.weights * verdict.trust, len(found) + 1)[1:] + (owners >= known)

        explained = np.bincount(owners[~verdict.unexplained], minlength=len(reported)) > 0
        unseen, log_newborn = state.unseen.after(
            reported, explained, totals, unseen_seconds, p_outlier, state.has_moved
        )
        if (rows := np.flatnonzero(verdict.unexplained & (owners >= 0))).size:
            seen = camera.T_scene_camera @ found.poses[rows]
            born = newborn(owners[rows], seen, camera, noise, self.settings.depth_bias)
            born = replace(born, log_weight=log_newborn[born.owner])
            if state.has_moved:
                born = motion.on_the_run(born, verdict.escaped[rows])
            particles = rivals.admitted(particles, born, found.scores[rows], roster.objects)
        particles, camera = update.compressed(rivals.tidied(particles, state.has_moved), camera)

        parents, leaders = _with_new_objects(state.parents, len(roster.objects)), particles.leaders
        in_camera = camera.axes.T @ (particles.mean[leaders, POSITION] - camera.T_scene_camera.position).T
        bearing = reported @ parents[:, :-2] > 0.5
        moving, patience = particles.is_moving[leaders], self.settings.patience
        return replace(
            state,
            camera=camera,
            particles=particles,
            noise=noise,
            roster=roster.after(reported, moving, bearing, in_camera, time, state.seconds, patience),
            unseen=unseen,
            table=state.table.after(camera.axes),
            parents=parents,
            earlier_places=state.places(),
            verdicts=Verdicts(owners, np.minimum(inliers, 1)),
            log_evidence=float(totals.sum() + verdict.log_others.sum()),
        )

    def _begun(self, state: DefaultState, found: Detections, time: float) -> DefaultState:
        given, pose = state.given_camera, state.given_camera or Pose.identity()
        camera = CameraBelief.first(given, np.median(pose.apply(found.poses.position), 1), self.settings.common_bias)
        particles = replace(state.particles, loadings=widened(state.particles.loadings, camera.factors))
        table = state.table.stated_by(self.scene, pose, has_extrinsics=given is not None)
        return replace(state, camera=camera, particles=particles, table=table, time=time)

    def _settle(self, state: DefaultState, rulings: tuple[Ruling, ...]) -> DefaultState:
        if not state.roster.present.any():
            return state
        particles, settled = state.particles, settle(ContactOdds(state, self.settings, rulings))
        return replace(
            state,
            particles=replace(particles, log_contact=settled.log_contact(), ancestor=np.arange(len(particles))),
            noise=state.noise.calibrated(settled.tilts) if state.table.frames <= _CALIBRATION_FRAMES else state.noise,
            settled=settled,
            plane=settled.plane,
            parents=settled.parent_probabilities(particles),
            earlier_places=state.places(),
        )


def _with_new_objects(parents: Floats, count: int) -> Floats:
    """Which rest on WORLD until they are settled."""
    if (known := len(parents)) == count:
        return parents
    grown = np.zeros((count, count + 2))
    grown[:known, :known], grown[:known, -2:], grown[known:, -1] = parents[:, :known], parents[:, -2:], 1
    return grown
