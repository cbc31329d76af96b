"""Finding the moment that an export asks for: in a run, in a scene yet to be filtered, or in a still scene."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from scenescope.belief import Moment
from scenescope.errors import UserError
from scenescope.runs.record import Run, find_frame
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper
from scenescope.runs.still import still_moment
from scenescope.sequence import Frame, Sequence
from scenescope.timeline import Timeline
from sgcore.model.settings import ThesisSettings
from sgcore.presets import Settings


@dataclass(frozen=True)
class Choice:
    frame: int | None = None  # the source's own id. By default the last frame that has an image, else the last.
    stage: int | str | None = None  # a number from 1, or a name, which means the last stage of that name
    with_timeline: bool = False

    def of_run(self, run: Run) -> tuple[Moment, Timeline | None]:
        if not run.refresh():
            raise UserError(f"{run.folder}: this run has no finished frame yet.")
        index, stage = self._index(len(run), run.frame, run.header.scene), self._stage(run.header.stages)
        moment = run.moment(index) if stage is None else Stepper(run).moment(index, stage)
        return moment, run.timeline() if self.with_timeline else None

    def of_sequence(
        self, sequence: Sequence, settings: Settings, seed: int, progress: Callable[[int], object]
    ) -> tuple[Moment, Timeline | None]:
        """Through a passing run, so that the figure is the one that `track` and then `export` would give."""
        with (
            tempfile.TemporaryDirectory(prefix="scenescope-") as folder,
            closing(Recorder.create(Path(folder), sequence, settings, seed)) as run,
        ):
            stepper, index, stage = Stepper(run), self._index_in(sequence), self._stage(run.header.stages)
            for _ in stepper.advance(self.frames_needed(sequence)):
                progress(1)
            moment = run.moment(index) if stage is None else stepper.moment(index, stage)
            return moment, run.timeline() if self.with_timeline else None

    def of_still(self, sequence: Sequence, settings: Settings, seed: int) -> Moment:
        """The poses that the scene states or, where it has only ground truth, a frame with that."""
        if self.stage is not None or not isinstance(settings, ThesisSettings):
            raise UserError(
                f"{sequence.name} has no detections, so no filter runs on it. Leave out --stage and --preset."
            )
        index = self._index_in(sequence) if sequence.frames or self.frame is not None else 0
        if sequence.frames and sequence.frames[index].truth and not all(item.pose for item in sequence.scene.objects):
            return Moment.unfiltered(sequence.scene, sequence.frames[index])
        return still_moment(sequence, settings, seed, index)

    def frames_needed(self, sequence: Sequence) -> int:
        index = self._index_in(sequence)
        return len(sequence.frames) if self.with_timeline else index + 1

    def _index_in(self, sequence: Sequence) -> int:
        return self._index(len(sequence.frames), sequence.frames.__getitem__, sequence.name)

    def _index(self, count: int, frame_at: Callable[[int], Frame], name: str) -> int:
        if self.frame is not None:
            return find_frame(self.frame, count, lambda index: frame_at(index).observation.frame, name)
        return next((index for index in range(count)[::-1] if self.with_timeline or frame_at(index).image), count - 1)

    def _stage(self, stages: list[str]) -> int | None:
        if self.stage is None:
            return None
        known = {str(index + 1): index for index in range(len(stages))} | {name: i for i, name in enumerate(stages)}
        if str(self.stage) not in known:
            options = f"Give a number from 1 to {len(stages)}, or one of: {', '.join(dict.fromkeys(stages))}."
            raise UserError(f"There is no stage {self.stage!r}. {options if stages else 'This run has only frames.'}")
        return known[str(self.stage)]
