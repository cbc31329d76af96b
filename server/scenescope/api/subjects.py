"""What the debugger can have open: a recorded run, or a still scene, which acts as a run of one frame."""

from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

from scenescope.access import Access
from scenescope.api.charts import timeline_message
from scenescope.api.drafts import redrafted
from scenescope.api.growth import FrameIndex, History
from scenescope.api.messages import DetectionRow, FrameView, Progress, Recipe, RunInfo, Span, Timeline, ViewRequest
from scenescope.api.questions import BeliefQuery, Outcome, Query, Replayed, Replaying, put
from scenescope.api.views import detection_rows, frame_view, object_info
from scenescope.api.worker import Workers
from scenescope.belief import Belief, Moment
from scenescope.errors import UserError
from scenescope.figures import ghosts, primitives
from scenescope.figures.palette import Palette
from scenescope.figures.view import DEFAULT_LAYERS, LAYERS, MOST_TREES, Layer
from scenescope.formats.images import has_image, image_file
from scenescope.inquiry import At, Inquiry
from scenescope.runs.record import Run
from scenescope.runs.still import still_moment
from scenescope.sequence import Sequence
from scenescope.settings import resolve_settings
from scenescope.timeline import Timeline as Recorded
from sgcore.model.settings import ThesisSettings
from sgcore.scene import WORLD_NAME, Scene


class Subject(Protocol):
    @property
    def info(self) -> RunInfo: ...

    def progress(self) -> Progress: ...

    def timeline(self, start: int = 0, stop: int | None = None) -> Timeline: ...

    def history(self) -> Recorded | None: ...

    def view(self, request: ViewRequest, draft: Sequence | None = None, other: Run | None = None) -> FrameView:
        """Soon, with the nearest that there is: the recorded frame for a stage not yet replayed, or the bare frame."""

    def moment(self, index: int, stage: int | None, move: int | None = None) -> Moment:
        """Exactly this one, or a refusal."""

    def photo(self, index: int) -> Path | None: ...


class OpenRun:
    """Shared by every tab that shows the run."""

    def __init__(
        self,
        folder: Path,
        label: str,
        recipe: Recipe | None,
        files: Access,
        workers: Workers,
        is_ours: bool,
        workspace: Path,
    ) -> None:
        self.run, self.label, self.files, self.is_ours = Run(folder), label, files, is_ours
        self._recipe, self._workers, self._workspace = recipe, workers, workspace
        self._frames, self._history = FrameIndex(self.run, self._readable), History(self.run)

    @property
    def info(self) -> RunInfo:
        run, header = self.run, self.run.header
        run.refresh()
        ids, times, photos, detected = self._frames.columns()
        if not ids:
            raise UserError(run.loss or f"{run.folder}: this run has no frames yet. Reload once it has one.")
        starts = [0, *(span["index"] for span in header.later)]
        spans = [Span(at, header.stages_at(at) if header.can_replay else [], header.settings_at(at)) for at in starts]
        empty: set[Layer] = set() if self._frames.has_truth else {"truth"}
        if (header.settings or {}).get("preset") == "thesis":
            empty.add("tentative")
        return RunInfo(
            path=str(run.folder),
            title=header.scene,
            label=self.label,
            still=False,
            recipe=self._recipe,
            resumable=self.is_ours and header.can_replay and not run.loss,
            frames=ids,
            times=times,
            photos=photos,
            detected=detected,
            stages=spans[0].stages,
            layers=_layers(run.scene, empty),
            default_layers=list(DEFAULT_LAYERS),
            most_trees=MOST_TREES,
            world=object_info(Palette(run.scene), WORLD_NAME),
            notices=header.notices,
            name=header.name,
            editable=self.is_ours,
            spans=spans,
            changes=header.changes,
            forked_at=header.forked_at,
            why_no_replay=header.why_no_replay,
            model_notice=header.model_notice,
        )

    def progress(self) -> Progress:
        worker, done = self._workers.find(self.run.folder), self.run.refresh()
        goal, problem = (worker.goal, worker.problem) if worker else (0, None)
        return Progress(done, self.run.frame_count, goal, done < goal and not problem, problem or self.run.loss)

    def run_to(self, frames: int) -> None:
        if self.is_ours and self.run.header.can_replay:
            worker = self._workers.get(self.run.folder, self._workspace)
            worker.aim_at(max(worker.goal, min(frames, self.run.frame_count)))

    def cancel(self) -> None:
        if worker := self._workers.find(self.run.folder):
            worker.aim_at(0)

    def history(self) -> Recorded:
        return self._history.latest()

    def timeline(self, start: int = 0, stop: int | None = None) -> Timeline:
        recorded, span = self.history(), range(self.run.frame_count)[start:stop]
        if (done := len(recorded.frames)) and (last := self.run.belief(done - 1)).names and not last.structures:
            # A filter that says nothing of parents has not said that everything floats.
            recorded = replace(recorded, lanes=tuple(replace(lane, parents={}) for lane in recorded.lanes))
        return timeline_message(recorded, Palette(self.run.scene), span.stop, span.start)

    def view(self, request: ViewRequest, draft: Sequence | None = None, other: Run | None = None) -> FrameView:
        index, view = request.index, request.view
        filtered, found = self._is_finished(index, request.stage), None
        # The record keeps a sample of the particles, in which only the heaviest is sure of its rank.
        wants_all = request.ghost is not None or (view.mode == "particle" and view.particle > 1)
        if filtered and self.run.header.can_replay and (wants_all or (request.stage, request.move) != (None, None)):
            found = self._put(BeliefQuery(At(index, request.stage, request.move), request.ghost))
        replayed = found if isinstance(found, Replayed) else None
        moment = self._moment(index, replayed.belief if replayed else None)
        moment = redrafted(moment, draft) if draft else moment
        drawn = _rival_ghosts(moment, index, other) if other and filtered else []
        if replayed and (ghost := replayed.ghost):
            drawn += ghosts.proposal(moment, ghost.name, ghost.pose, ghost.proposed_pose)
        message = frame_view(moment, view, index, replayed.at.stage if replayed else None, filtered, drawn)
        if replayed is None:
            return replace(message, replaying=found.frames_left) if isinstance(found, Replaying) else message
        sentence = replayed.ghost.sentence if replayed.ghost else None
        return replace(message, move=replayed.at.move, moves=replayed.moves, ghost=sentence, caveat=replayed.caveat)

    def moment(self, index: int, stage: int | None, move: int | None = None) -> Moment:
        if not self._is_finished(index, stage):
            raise UserError("The filter has not reached this frame yet. Let it run up to here first.")
        if stage is None and move is None:
            return self._moment(index)
        while not isinstance(found := self._put(BeliefQuery(At(index, stage, move))), Replayed):
            pass  # each round replays further
        if found.caveat:
            raise UserError(found.caveat)
        return self._moment(index, found.belief)

    def photo(self, index: int) -> Path | None:
        self._is_finished(index)
        return self._readable(self.run.frame(index).image)

    def detections(self, index: int) -> list[DetectionRow]:
        self._is_finished(index)
        return detection_rows(self._moment(index))

    def input_notices(self) -> list[str]:
        header = self.run.header
        sources = {path: known for path, known in header.sources.items() if self.files.allows(Path(path))}
        return replace(header, sources=sources).input_notices()

    def ask(self, query: Query) -> Outcome:
        outcome = self._put(query)
        assert not isinstance(outcome, Replayed)
        return outcome

    def _put(self, query: Query | BeliefQuery) -> Outcome | Replayed:
        if self.run.header.can_replay:
            found = self._workers.get(self.run.folder, self._workspace).ask(query)
            return found.with_meshes_of(self.run.objects) if isinstance(found, Replayed) else found
        return put(query, self._from_record)

    @cached_property
    def _from_record(self) -> Inquiry:
        return Inquiry(self.run)

    def _is_finished(self, index: int, stage: int | None = None) -> bool:
        """Refuses a frame or a stage that the run does not have."""
        is_finished = index < len(self.run) or index < self.run.refresh()
        if index not in range(self.run.frame_count):
            raise UserError(f"There is no frame at index {index}: the run has {self.run.frame_count}.")
        if stage is not None and stage not in range(stages := len(self.run.header.stages_at(index))):
            raise UserError(f"There is no stage at index {stage}: this frame has {stages}.")
        return is_finished

    def _readable(self, image: Path | None) -> Path | None:
        return image if image and self.files.allows(image_file(image)) and has_image(image) else None

    def _moment(self, index: int, belief: Belief | None = None) -> Moment:
        run = self.run
        moment = run.moment(index, belief) if index < len(run) else Moment.unfiltered(run.scene, run.frame(index))
        assert moment.frame is not None
        return replace(moment, frame=replace(moment.frame, image=self._readable(moment.frame.image)))


def _rival_ghosts(moment: Moment, index: int, other: Run) -> list[primitives.Path]:
    assert moment.observation is not None
    has_it = index < len(other) and other.frame(index).observation.frame == moment.observation.frame
    return list(ghosts.other_run(moment, other.belief(index))) if has_it else []


class OpenStill:
    def __init__(self, path: Path, sequence: Sequence) -> None:
        self._moment = _exact(sequence)
        self.info = RunInfo(
            path=str(path),
            title=sequence.name,
            label="exact posterior",
            still=True,
            recipe=None,
            resumable=False,
            frames=[0],
            times=[0],
            photos=[self.photo(0) is not None],
            detected=[False],
            stages=[],
            layers=_layers(sequence.scene, {"truth", "detections", "rays", "trails", "ellipsoids", "tentative"}),
            default_layers=list(DEFAULT_LAYERS),
            most_trees=MOST_TREES,
            world=object_info(Palette(sequence.scene), WORLD_NAME),
            notices=list(sequence.notices),
        )

    def progress(self) -> Progress:
        return Progress(1, 1, 0, False, None)

    def history(self) -> None:
        return None

    def timeline(self, start: int = 0, stop: int | None = None) -> Timeline:
        return Timeline(1, [], [])

    def view(self, request: ViewRequest, draft: Sequence | None = None, other: Run | None = None) -> FrameView:
        return frame_view(_exact(draft) if draft else self._moment, request.view, 0, None, filtered=True)

    def moment(self, index: int, stage: int | None, move: int | None = None) -> Moment:
        return self._moment

    def photo(self, index: int) -> Path | None:
        return self._moment.frame.image if self._moment.frame else None


@lru_cache(2)
def _exact(sequence: Sequence) -> Moment:
    settings = resolve_settings(sequence.model, preset="thesis")
    assert isinstance(settings, ThesisSettings)
    return still_moment(sequence, settings)


def _layers(scene: Scene, empty: set[Layer]) -> list[Layer]:
    has_meshes = any(item.shape.mesh for item in scene.objects)
    return [layer for layer in LAYERS if layer not in empty and (has_meshes or layer != "meshes")]
