"""The model as the filter's loop sees it: three stages, and a snapshot."""

from dataclasses import dataclass, replace

import numpy as np

from sgcore.geometry.pose import Pose
from sgcore.models.tracker import births, contacts, display, noise, prediction, weighing
from sgcore.models.tracker.constants import DAMPING, VERSION
from sgcore.models.tracker.hypotheses import LASTING
from sgcore.models.tracker.known_bias import without_known_bias
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.stages import Settled, TrackerState, places
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.supports import TABLE
from sgcore.models.tracker.table import TablePrior
from sgcore.observation import Detections, Observation, Ruling
from sgcore.scene import Scene
from sgcore.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class TrackerModel:
    """It keeps the likeliest hypotheses instead of drawing any, so it uses no random numbers."""

    scene: Scene
    settings: TrackerSettings
    version = VERSION

    @property
    def stages(self) -> tuple[str, ...]:
        return ("predict", "weigh", *["settle"] * self.settings.sweeps)

    def start(self) -> TrackerState:
        return TrackerState()

    def advance(
        self, state: TrackerState, observation: Observation, stage: str, rng: np.random.Generator
    ) -> TrackerState:
        if observation.detections is None:
            # Nothing is learned, so the next frame that has detections steps over the whole gap.
            seconds = observation.time - state.filtered.time if state.filtered else 0.0
            return replace(state, given=observation.T_world_camera, idle_seconds=max(seconds, prediction.SHORTEST_STEP))
        state = replace(state, given=observation.T_world_camera, idle_seconds=0.0, earlier_places=places(state))
        if stage == "predict":
            return self._predict(state, observation.time)
        if stage == "weigh":
            return self._weigh(state, without_known_bias(observation.detections, self.settings), observation.time)
        return replace(state, contacts=self.settle(state, observation.rulings))

    def snapshot(self, state: TrackerState) -> Snapshot:
        return display.snapshot(state, self.scene, self.settings)

    def settle(self, state: TrackerState, rulings: tuple[Ruling, ...]) -> contacts.Contacts | None:
        """The contacts after one more sweep, if there are any tracks."""
        filtered = state.filtered
        if filtered is None or not len(filtered.tracks):
            return None
        has_extrinsics = state.given is not None
        T_scene_world = filtered.camera.T_scene_camera @ state.given.inverse() if state.given else Pose.identity()
        prior = state.table.stated_by(self.scene, T_scene_world, has_extrinsics)
        fits, sites = (state.contacts.fits, state.contacts.sites) if state.contacts else (state.settled.fits, None)
        return contacts.settle(filtered, prior, rulings, fits, sites, self.settings)

    def _predict(self, state: TrackerState, time: float) -> TrackerState:
        filtered, table, settled = state.filtered, state.table, Settled()
        if filtered is None:
            return state
        if state.contacts is not None:
            table = _remembering(table, filtered, state.contacts, self.settings)
            if self.settings.sweeps:  # a fork may just have turned the contacts off
                settled = Settled.of(filtered, state.contacts)
        filtered = _with_present_evidence(filtered, state.contacts)
        filtered = prediction.predict(filtered, state.given, time, settled.parents, self.settings)
        return replace(state, filtered=filtered, table=table, contacts=None, settled=settled)

    def _weigh(self, state: TrackerState, found: Detections, time: float) -> TrackerState:
        if state.filtered is None and not len(found):
            return state
        filtered = state.filtered or births.first_state(found, state.given, time, self.settings)
        filtered = weighing.weigh(filtered, found, state.settled, self.scene, self.settings)
        return replace(state, filtered=filtered, table=state.table.seen_from(filtered.camera.axes, self.settings))


def _remembering(
    table: TablePrior, filtered: Filtered, found: contacts.Contacts, settings: TrackerSettings
) -> TablePrior:
    """The table stays where it was when something last rested on it."""
    resting = found.weight * (found.parent == TABLE) * filtered.hypotheses.at_rest[found.hypothesis]
    return table.remembering(found.plane if resting.max() > 0.5 else None, filtered.tracks.moving_share(settings))


def _with_present_evidence(filtered: Filtered, found: contacts.Contacts | None) -> Filtered:
    """With what the last frame showed of each track's drift and bias, through the contacts if there were any."""
    hypotheses, tracks = filtered.hypotheses, filtered.tracks
    if not len(tracks):
        return filtered
    if found is not None:
        evidence = found.evidence
    else:
        x, best = hypotheses.estimate[hypotheses.best], hypotheses.best
        evidence = noise.lasting_evidence(x.m[..., LASTING], x.variances()[..., LASTING], hypotheses.prior[best])
        evidence *= hypotheses.at_rest[best, None, None, None]
    # The variances and their evidence depend on each other, and would swing to and fro if each followed at once.
    present = tracks.present + DAMPING * (evidence - tracks.present)
    return replace(filtered, tracks=replace(tracks, present=present))
