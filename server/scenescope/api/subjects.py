"""What the debugger can have open: a recorded run, or a still scene, which acts as a run of one frame."""

from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

from scenescope.access import Access
from scenescope.api.charts import timeline_message
from scenescope.api.messages import FrameView, Progress, Recipe, RunInfo, Timeline
from scenescope.api.views import frame_view, object_info
from scenescope.api.worker import Workers
from scenescope.belief import Belief, Moment
from scenescope.errors import UserError
from scenescope.figures.palette import Palette
from scenescope.figures.view import DEFAULT_LAYERS, LAYERS, MOST_TREES, Layer, View
from scenescope.runs.record import Run
from scenescope.runs.still import still_moment
from scenescope.sequence import Sequence
from scenescope.settings import resolve_settings
from scenescope.timeline import Timeline as History
from sgcore.model.settings import ThesisSettings
from sgcore.scene import WORLD_NAME, Scene


class Subject(Protocol):
    @property
    def info(self) -> RunInfo: ...

    def progress(self) -> Progress: ...

    def timeline(self) -> Timeline: ...

    def history(self) -> History | None: ...

    def view(self, index: int, stage: int | None, view: View) -> FrameView:
        """At once, with the nearest that there is: the last stage for one not yet replayed, or the bare frame."""

    def moment(self, index: int, stage: int | None) -> Moment:
        """Exactly this one, or a refusal."""

    def photo(self, index: int) -> Path | None: ...


class OpenRun:
    """Shared by every tab that shows the run."""

    def __init__(
        self, folder: Path, label: str, recipe: Recipe | None, images: Access, workers: Workers, may_write: bool
    ) -> None:
        self._run, self._label, self._recipe, self._images = Run(folder), label, recipe, images
        self._workers, self._may_write = workers, may_write and self._run.header.can_replay
        self._timeline_of = lru_cache(1)(self._chart)
        self._stage_belief = lru_cache(2)(self._replay)

    @cached_property
    def info(self) -> RunInfo:
        run, has_truth = self._run, False
        ids, times, photos, detected = [], [], [], []
        for frame in map(run.frame, range(run.frame_count)):
            ids.append(frame.observation.frame)
            times.append(frame.observation.time)
            photos.append(self._readable(frame.image) is not None)
            detected.append(bool(frame.observation.detections))
            has_truth |= frame.truth is not None
        if not ids:
            raise UserError(f"{run.folder}: this run has no frames yet. Reload once it has one.")
        return RunInfo(
            path=str(run.folder),
            title=run.header.scene,
            label=self._label,
            still=False,
            recipe=self._recipe,
            resumable=self._may_write,
            frames=ids,
            times=times,
            photos=photos,
            detected=detected,
            stages=run.header.stages,
            layers=_layers(run.scene, set() if has_truth else {"truth"}),
            default_layers=list(DEFAULT_LAYERS),
            most_trees=MOST_TREES,
            world=object_info(Palette(run.scene), WORLD_NAME),
            notices=run.header.notices,
        )

    def progress(self) -> Progress:
        if (worker := self._workers.find(self._run.folder)) is None:
            return Progress(self._run.refresh(), 0, 0, False, None)
        # Read before the record, so that a worker that has just finished is not seen beside a record that has not.
        reached, running = worker.reached, worker.running
        return Progress(self._run.refresh(), reached, worker.goal, running, worker.problem)

    def run_to(self, frames: int) -> None:
        run = self._run
        most = run.frame_count if self._may_write else run.refresh()
        worker = self._workers.get(run.folder, self._may_write)
        worker.aim_at(max(worker.goal, min(frames, most)))

    def cancel(self) -> None:
        if worker := self._workers.find(self._run.folder):
            worker.aim_at(0)

    def history(self) -> History:
        return self._run.timeline()

    def timeline(self) -> Timeline:
        return self._timeline_of(self._run.refresh())

    def view(self, index: int, stage: int | None, view: View) -> FrameView:
        self._check(index, stage)
        if index >= len(self._run) and index >= self._run.refresh():
            bare = self._confined(Moment.unfiltered(self._run.scene, self._run.frame(index)))
            return frame_view(bare, view, index, None, filtered=False)
        stage = stage if self._can_replay(index) else None
        return frame_view(self.moment(index, stage), view, index, stage, filtered=True)

    def moment(self, index: int, stage: int | None) -> Moment:
        self._check(index, stage)
        if index >= len(self._run) or (stage is not None and not self._can_replay(index)):
            raise UserError("The filter has not reached this frame yet. Let it run up to here first.")
        return self._confined(self._run.moment(index, None if stage is None else self._stage_belief(index, stage)))

    def photo(self, index: int) -> Path | None:
        self._check(index, None)
        return self._readable(self._run.frame(index).image)

    def _can_replay(self, index: int) -> bool:
        worker = self._workers.find(self._run.folder)
        return worker is not None and index < worker.reached and not worker.problem

    def _replay(self, index: int, stage: int) -> Belief:
        return self._workers.get(self._run.folder, self._may_write).belief(index, stage)

    def _chart(self, done: int) -> Timeline:
        recorded = self._run.timeline(0, done)
        if done and (last := self._run.belief(done - 1)).names and not last.structures:
            # A filter that says nothing of parents has not said that everything floats.
            recorded = replace(recorded, lanes=tuple(replace(lane, parents={}) for lane in recorded.lanes))
        return timeline_message(recorded, Palette(self._run.scene), self._run.frame_count)

    def _check(self, index: int, stage: int | None) -> None:
        if index not in range(self._run.frame_count):
            raise UserError(f"There is no frame at index {index}: the run has {self._run.frame_count}.")
        if stage is not None and stage not in range(len(self._run.header.stages)):
            raise UserError(f"There is no stage at index {stage}: a frame has {len(self._run.header.stages)}.")

    def _readable(self, image: Path | None) -> Path | None:
        return image if image and self._images.allows(image) and image.is_file() else None

    def _confined(self, moment: Moment) -> Moment:
        assert moment.frame is not None
        return replace(moment, frame=replace(moment.frame, image=self._readable(moment.frame.image)))


class OpenStill:
    def __init__(self, path: Path, sequence: Sequence) -> None:
        settings = resolve_settings(sequence.model, preset="thesis")
        assert isinstance(settings, ThesisSettings)
        self._moment = still_moment(sequence, settings)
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
            layers=_layers(sequence.scene, {"truth", "detections", "rays", "trails", "ellipsoids"}),
            default_layers=list(DEFAULT_LAYERS),
            most_trees=MOST_TREES,
            world=object_info(Palette(sequence.scene), WORLD_NAME),
            notices=list(sequence.notices),
        )

    def progress(self) -> Progress:
        return Progress(1, 1, 0, False, None)

    def history(self) -> None:
        return None

    def timeline(self) -> Timeline:
        return Timeline(1, [], [])

    def view(self, index: int, stage: int | None, view: View) -> FrameView:
        return frame_view(self._moment, view, 0, None, filtered=True)

    def moment(self, index: int, stage: int | None) -> Moment:
        return self._moment

    def photo(self, index: int) -> Path | None:
        return self._moment.frame.image if self._moment.frame else None


def _layers(scene: Scene, empty: set[Layer]) -> list[Layer]:
    has_meshes = any(item.shape.mesh for item in scene.objects)
    return [layer for layer in LAYERS if layer not in empty and (has_meshes or layer != "meshes")]
