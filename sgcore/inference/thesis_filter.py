"""The thesis's particle filter (Fig. 2-5): joint particles of whole scene graphs, rejuvenated by moves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from sgcore.arrays import Floats, Ints, dot, log_sum_exp, softmax
from sgcore.geometry.graph import SceneGraphs
from sgcore.geometry.pose import Pose
from sgcore.inference import moves, resampling
from sgcore.inference.matching import greedy_pairs
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.dynamics import IndependentTrees, MarkovTrees, Transition
from sgcore.model.thesis.likelihood import RobustDetector
from sgcore.model.thesis.prior import Prior
from sgcore.observation import FRAMES_PER_SECOND, Observation, Ruling
from sgcore.scene import Scene, SceneObject
from sgcore.snapshot import UNASSIGNED, Block, Moves, Snapshot, Verdicts

_STEP_SHARE = 0.8  # of a pose's deviation given one frame; near the best step for a walk in six dimensions

# From an object, its detection and its (N,) poses, both as T_camera_box, to named (N,) terms of the log likelihood.
DetectorTerms = Callable[[SceneObject, Pose, Pose], Mapping[str, Floats]]


@dataclass(frozen=True, eq=False)
class Sightings:
    """The detections of objects that were already known, in the world frame."""

    objects: Ints  # (S,)
    rows: Ints  # (S,)
    poses: Pose  # (S, 1)


@dataclass(frozen=True, eq=False)
class ThesisState:
    objects: tuple[SceneObject, ...]  # those seen so far
    graphs: SceneGraphs
    terms: Mapping[str, Floats]  # they sum to the log weights
    time: float | None = None
    T_world_camera: Pose = field(default_factory=Pose.identity)
    transition: Transition | None = None
    sightings: Sightings | None = None
    owners: Ints | None = None  # the object of each of the frame's detections
    ancestors: Ints | None = None
    moves: tuple[Moves, ...] = ()
    accepted: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # by kind of move, a share per sweep
    log_evidence: float | None = None
    weighed_sample_size: float | None = None

    @property
    def log_weights(self) -> Floats:
        return np.sum(list(self.terms.values()), 0)


@dataclass(frozen=True, eq=False)
class ThesisModel:
    """An object enters at its first detection, which counts as an inlier, and takes one detection a frame."""

    version = 1

    scene: Scene
    settings: ThesisSettings
    own_detector: DetectorTerms | None = None  # in place of eq. 2.7; it gives no verdicts

    @property
    def stages(self) -> tuple[str, ...]:
        return ("predict", "weigh", "resample", *["rejuvenate"] * self.settings.sweeps)

    def start(self) -> ThesisState:
        count, table = self.settings.particles, self.scene.table
        objects = () if table is None else (table,)
        poses = Pose.stack([item.pose for item in objects if item.pose is not None]).repeated(count)
        return ThesisState(
            objects, SceneGraphs.floating(self._prior(objects).sizes, poses), {"carried": np.zeros(count)}
        )

    def advance(
        self, state: ThesisState, observation: Observation, stage: str, rng: np.random.Generator
    ) -> ThesisState:
        state = replace(state, ancestors=None, moves=())
        match stage:
            case "predict":
                return self._predict(self._resized(state, rng), observation, rng)
            case "weigh":
                return self._weigh(state)
            case "resample":
                return self._resample(state, rng)
            case _:
                return self._rejuvenate(state, rng)

    def snapshot(self, state: ThesisState) -> Snapshot:
        graphs, log_weights, verdicts = state.graphs, state.log_weights, None
        is_judged = state.log_evidence is not None and self.own_detector is None
        if is_judged and state.owners is not None and state.sightings is not None:
            seen, inliers = state.sightings, (state.owners != UNASSIGNED).astype(float)
            inliers[seen.rows] = self._detector.inlier_probability(seen.poses, graphs.poses[seen.objects]) @ softmax(
                log_weights
            )
            verdicts = Verdicts(state.owners, inliers)
        block = Block(
            np.arange(len(state.objects)),
            log_weights,
            graphs.poses,
            graphs.parents,
            graphs.faces,
            ancestors=state.ancestors,
            terms=state.terms,
            moves=state.moves,
        )
        return Snapshot(
            state.objects,
            (block,) if state.objects else (),
            state.T_world_camera,
            verdicts,
            state.log_evidence,
            {kind: float(np.mean(shares)) for kind, shares in state.accepted.items()},
            state.weighed_sample_size,
        )

    def partway(self, before: ThesisState, after: ThesisState, count: int) -> ThesisState:
        """Between the states on either side of a sweep: after its first `count` single moves."""
        graphs = moves.partly_made(before.graphs, after.moves, count)
        return replace(after, graphs=graphs, accepted=before.accepted)

    @property
    def _detector(self) -> RobustDetector:
        return RobustDetector(self.settings, self.scene.bounds)

    def _prior(self, objects: tuple[SceneObject, ...], rulings: tuple[Ruling, ...] = ()) -> Prior:
        return Prior.of(replace(self.scene, objects=objects), self.settings, rulings)

    def detection_terms(self, state: ThesisState, poses: Pose) -> list[Mapping[str, Floats]]:
        """For each sighting, given the (K, N) poses of all objects."""
        assert state.sightings is not None
        seen, poses = state.sightings, poses[state.sightings.objects]
        if self.own_detector is None:
            return [{"detection": values} for values in self._detector.log_density(seen.poses, poses)]
        T_camera_world = state.T_world_camera.inverse()
        detected, poses = T_camera_world @ seen.poses[:, 0], T_camera_world @ poses
        return [
            self.own_detector(state.objects[index], detected[row], poses[row]) for row, index in enumerate(seen.objects)
        ]

    def _resized(self, state: ThesisState, rng: np.random.Generator) -> ThesisState:
        """To the number of particles that the settings have come to ask for."""
        count = self.settings.particles
        if len(state.log_weights) == count:
            return state
        ancestors = resampling.systematic(softmax(state.log_weights), count, rng.random())
        graphs = state.graphs.select(ancestors)
        return replace(state, graphs=graphs, terms={"carried": np.zeros(count)}, ancestors=ancestors)

    def _predict(self, state: ThesisState, observation: Observation, rng: np.random.Generator) -> ThesisState:
        settings, known = self.settings, len(state.objects)
        camera = observation.T_world_camera or state.T_world_camera
        objects, owners, detected = self._assign(state, observation, camera)
        rows = np.flatnonzero((owners != UNASSIGNED) & (owners < known))
        first_rows = np.array([owners.tolist().index(index) for index in range(known, len(objects))], int)

        frames = 1.0 if state.time is None else max((observation.time - state.time) * FRAMES_PER_SECOND, 1e-3)
        sigma, kappa = settings.sigma_walk * frames**0.5, settings.kappa_walk / frames
        prior = self._prior(objects, observation.rulings)
        transition: Transition
        has_past = len(objects) == known > prior.fixed.sum() and prior.obeyed_by(state.graphs.parents).all()
        if settings.dynamics == "markov" and has_past:
            transition = MarkovTrees(prior, state.graphs, sigma, kappa)
        else:  # a tree over new objects, or under a new ruling, has no past: it comes from the prior
            is_new = np.arange(len(objects))[:, None] >= known
            transition = IndependentTrees(
                prior,
                Pose.concatenate([state.graphs.poses, detected[first_rows].repeated(settings.particles)]),
                np.where(is_new, settings.sigma_inlier, sigma),
                np.where(is_new, settings.kappa_inlier, kappa),
            )
        graphs, log_structure = transition.draw(rng)
        terms = {"carried": state.log_weights - log_sum_exp(state.log_weights), "structure": log_structure}
        for item in objects[known:]:
            terms[f"{item.name}: first detection"] = np.full(settings.particles, prior.log_floating)
        sightings = Sightings(owners[rows], rows, detected[rows, None])
        run_on = None if observation.detections is None else owners
        time = observation.time
        return ThesisState(objects, graphs, terms, time, camera, transition, sightings, run_on, state.ancestors)

    def _assign(
        self, state: ThesisState, observation: Observation, camera: Pose
    ) -> tuple[tuple[SceneObject, ...], Ints, Pose]:
        """The objects with any new ones, each detection's object, and the detections in the world frame."""
        found = observation.detections
        if not found:
            return state.objects, np.zeros(0, int), Pose.identity(0)
        detected, objects, owners = camera @ found.poses, list(state.objects), np.full(len(found), UNASSIGNED)
        leaders = state.graphs.poses[:, int(state.log_weights.argmax())]
        expected = {item: leaders[index] for index, item in enumerate(objects)}
        for kind in dict.fromkeys(found.kinds):
            items = [item for item in self.scene.objects if item.kind == kind and item is not self.scene.table]
            rows = [row for row, other in enumerate(found.kinds) if other == kind][: len(items)]  # the best scored
            costs = np.full((len(items), len(rows)), np.finfo(float).max)
            for index, item in enumerate(items):
                if (pose := expected.get(item, item.pose)) is not None:
                    apart = detected.position[:, rows] - pose.position[:, None]
                    costs[index] = dot(apart, apart)
            for index, column in greedy_pairs(costs):
                item, row = items[index], rows[column]
                if item in expected:
                    detected[row] = item.shape.symmetry.nearest_pose(detected[row], expected[item].wxyz)
                else:
                    objects.append(item)
                owners[row] = objects.index(item)
        return tuple(objects), owners, detected

    def _weigh(self, state: ThesisState) -> ThesisState:
        assert state.sightings is not None
        found = zip(state.sightings.objects, self.detection_terms(state, state.graphs.poses), strict=True)
        terms = {f"{state.objects[index].name}: {name}": own[name] for index, own in found for name in own}
        state = replace(state, terms={**state.terms, **terms})
        return replace(
            state,
            log_evidence=float(log_sum_exp(state.log_weights)),
            weighed_sample_size=resampling.effective_sample_size(softmax(state.log_weights)),
        )

    def _resample(self, state: ThesisState, rng: np.random.Generator) -> ThesisState:
        assert state.transition is not None and state.weighed_sample_size is not None
        count, log_weights = self.settings.particles, state.log_weights
        if state.weighed_sample_size >= self.settings.resample_below * count:
            return state
        ancestors = resampling.systematic(softmax(log_weights), count, rng.random())
        terms = {name: values[ancestors] for name, values in state.terms.items()}
        terms["resampling"] = log_sum_exp(log_weights) - np.log(count) - log_weights[ancestors]
        graphs, transition = state.graphs.select(ancestors), state.transition.select(ancestors)
        return replace(state, graphs=graphs, transition=transition, terms=terms, ancestors=ancestors)

    def _rejuvenate(self, state: ThesisState, rng: np.random.Generator) -> ThesisState:
        assert state.transition is not None and state.sightings is not None
        transition, seen, settings = state.transition, state.sightings, self.settings
        fixed = transition.prior.fixed
        if fixed.all():
            return state

        def log_posterior(graphs: SceneGraphs) -> Floats:
            terms = transition.log_edges(graphs)
            for index, own in zip(seen.objects.tolist(), self.detection_terms(state, graphs.poses), strict=True):
                for values in own.values():
                    terms[index] += values
            return terms

        step = _STEP_SHARE * (settings.sigma_walk**-2 + settings.sigma_inlier**-2) ** -0.5
        turn = _STEP_SHARE * 2 * (settings.kappa_walk + settings.kappa_inlier) ** -0.5
        graphs, jumps = moves.reversible_jump(state.graphs, transition.log_edges, transition.log_tree, fixed, rng)
        graphs, drifts = moves.drift(graphs, log_posterior, fixed, step, turn, rng)
        accepted = {
            made.kind: (*state.accepted.get(made.kind, ()), float(made.accepted[~fixed].mean()))
            for made in (jumps, drifts)
        }
        return replace(state, graphs=graphs, moves=(jumps, drifts), accepted=accepted)
