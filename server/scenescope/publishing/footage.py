"""The moments that an export draws on: those of a run, of a scene yet to be filtered, or of a still scene."""

import bisect
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scenescope.access import UNRESTRICTED, Access
from scenescope.belief import Moment
from scenescope.errors import UserError
from scenescope.files import scratch
from scenescope.formats.images import has_image, image_file
from scenescope.progress import Progress
from scenescope.publishing.order import Order
from scenescope.runs.record import Run, find_frame
from scenescope.runs.recorder import Recorder
from scenescope.runs.still import still_moment
from scenescope.sequence import Frame, Sequence
from scenescope.timeline import Timeline
from sgcore.model.settings import ThesisSettings
from sgcore.presets import Settings
from sgcore.scene import Scene

if TYPE_CHECKING:
    from scenescope.inquiry import Inquiry


_REPLAY_SECONDS = 0.2  # between reports


class Shot(NamedTuple):
    index: int  # type: ignore[assignment]
    stage: int | None = None  # None: as recorded, after the last stage
    move: int | None = None


class Footage(ABC):
    """Frames go by index, stages and moves from 0."""

    model_notice: str | None = None  # that another version of the model made the run

    def __init__(self, title: str, scene: Scene, count: int) -> None:
        self.title, self.scene, self.count = title, scene, count

    @abstractmethod
    def frame(self, index: int) -> Frame | None: ...

    @abstractmethod
    def moment(self, shot: Shot) -> Moment: ...

    @abstractmethod
    def stages(self, index: int) -> list[str]:
        """Those that can be shown, or a refusal."""

    @abstractmethod
    def timeline(self, indices: range) -> Timeline | None: ...

    @abstractmethod
    def sources(self) -> list[Path]: ...

    def prepare(self, indices: range, progress: Progress) -> None:  # noqa: B027
        """Filters as far as these frames, if that has not been done."""

    def approach(self, shot: Shot, progress: Progress) -> None:  # noqa: B027
        """Replays up to this shot, if it is of a stage, so that the wait for its moment is not a silent one."""

    def owns(self, file: Path) -> bool:
        """Whether this existing file is one that an export must never overwrite."""
        images = {frame.image for frame in map(self.frame, range(self.count)) if frame and frame.image}
        return any(path.exists() and path.samefile(file) for path in {*self.sources(), *map(image_file, images)})

    def lost_image(self) -> Path | None:
        """Judged by the first and the last that the source names, since folders are moved whole."""
        ends = (range(self.count), range(self.count)[::-1])
        named = (next((f.image for f in map(self.frame, end) if f and f.image), None) for end in ends)
        return next((image for image in named if image and not has_image(image)), None)

    def frame_id(self, index: int) -> int:
        frame = self.frame(index)
        return frame.observation.frame if frame else 0

    def index_of(self, frame_id: int | None) -> int:
        """By default the last frame that has an image, else the last."""
        if frame_id is not None:
            return find_frame(frame_id, self.count, self.frame_id, self.title)
        pictured = (index for index in range(self.count)[::-1] if (frame := self.frame(index)) and frame.image)
        return next(pictured, self.count - 1)

    def span(self, order: Order) -> range:
        """The frames that the order names; all, if it names no range."""
        first, last, *step = order.frames or (None, None)
        everything = range(self.count)
        start = 0 if first is None else bisect.bisect_left(everything, first, key=self.frame_id)
        stop = self.count if last is None else bisect.bisect_right(everything, last, key=self.frame_id)
        if start >= stop:
            known = f"Its frames go from {self.frame_id(0)} to {self.frame_id(self.count - 1)}"
            raise UserError(f"{self.title} has no frame in that range. {known}.")
        return range(start, stop, *step)

    def single(self, order: Order) -> range:
        index = self.index_of(order.frame)
        return range(index, index + 1)

    def shots(self, indices: range, order: Order) -> list[Shot]:
        if order.stages:
            return [Shot(index, stage) for index in indices for stage in range(len(self.stages(index)))]
        if order.stage is None:
            return list(map(Shot, indices))
        move = None if order.move is None else order.move - 1
        return [Shot(index, _stage_number(order.stage, self.stages(index)), move) for index in indices]

    def caption(self, shot: Shot, moment: Moment) -> str:
        words = [f"Frame {moment.observation.frame}"] if moment.observation else []
        if shot.stage is not None:
            stages = self.stages(shot.index)
            name = stages[shot.stage]
            turn = f" {stages[: shot.stage + 1].count(name)}/{stages.count(name)}" if stages.count(name) > 1 else ""
            words.append(f"after {name}{turn}")
        return " · ".join(words)


class RunFootage(Footage):
    """The finished frames of a run. Images that may not be read are left out."""

    def __init__(self, run: Run, images: Access = UNRESTRICTED, checkpoints: Path | None = None) -> None:
        self._run, self._images, self._checkpoints = run, images, checkpoints
        super().__init__(run.header.scene, run.scene, self._available())
        self.model_notice = run.header.model_notice

    @staticmethod
    def at(folder: Path, images: Access, checkpoints: Path) -> "RunFootage":
        return RunFootage(Run(folder), images, checkpoints)

    def frame(self, index: int) -> Frame:
        return self._confined(self._run.frame(index))

    def moment(self, shot: Shot) -> Moment:
        if shot.stage is None:
            moment = self._run.moment(shot.index)
        else:
            from scenescope.inquiry import At

            moment = self._inquiry.moment(At(*shot))
        return replace(moment, frame=moment.frame and self._confined(moment.frame))

    def stages(self, index: int) -> list[str]:
        if self._run.header.why_no_replay:
            raise UserError(self._run.header.why_no_replay)
        return self._run.header.stages_at(index)

    def timeline(self, indices: range) -> Timeline:
        recorded = self._run.timeline(indices.start, indices[-1] + 1, indices.step)
        if (last := self._run.belief(indices[-1])).names and not last.structures:  # unsaid, rather than unsupported
            return replace(recorded, lanes=tuple(replace(lane, parents={}) for lane in recorded.lanes))
        return recorded

    def approach(self, shot: Shot, progress: Progress) -> None:
        total = left = 0 if shot.stage is None else self._inquiry.stepper.approach(shot.index, 0)
        while left:
            left = self._inquiry.stepper.approach(shot.index, _REPLAY_SECONDS)
            progress("Replaying", total - left, total)

    def sources(self) -> list[Path]:
        header = self._run.header
        return [*map(Path, header.sources), *(self._run.folder / name for name in header.outputs)]

    def _available(self) -> int:
        if not self._run.refresh():
            raise UserError(f"{self._run.folder}: this run has no finished frame yet.")
        return len(self._run)

    def _confined(self, frame: Frame) -> Frame:
        is_barred = frame.image and not self._images.allows(image_file(frame.image))
        return replace(frame, image=None) if is_barred else frame

    @cached_property
    def _inquiry(self) -> "Inquiry":
        from scenescope.inquiry import Inquiry

        return Inquiry(self._run, self._checkpoints)


class _PassingRun(RunFootage):
    def prepare(self, indices: range, progress: Progress) -> None:
        for done, _ in enumerate(self._inquiry.stepper.advance(indices[-1] + 1), len(self._run) + 1):
            progress("Filtering", done, indices[-1] + 1)

    def _available(self) -> int:
        return self._run.frame_count


@contextmanager
def filtering(sequence: Sequence, settings: Settings, seed: int) -> Iterator[Footage]:
    """Through a passing run, filtered as far as is needed, so that an export is what `track` would have led to."""
    with scratch(Path(tempfile.gettempdir())) as folder:
        folder.mkdir(0o700)
        with closing(Recorder.create(folder, sequence, settings, seed)) as run:
            yield _PassingRun(run)


class StillFootage(Footage):
    """A scene with no detections: the poses that it states or, where it has only ground truth, its frames with that."""

    def __init__(self, sequence: Sequence, settings: Settings, seed: int = 0) -> None:
        super().__init__(sequence.name, sequence.scene, max(len(sequence.frames), 1))
        if not isinstance(settings, ThesisSettings):
            raise self._unfiltered("--preset")
        self._sequence, self._settings, self._seed = sequence, settings, seed

    def frame(self, index: int) -> Frame | None:
        return self._sequence.frames[index] if self._sequence.frames else None

    def moment(self, shot: Shot) -> Moment:
        frame = self.frame(shot.index)
        if frame and frame.truth and not all(item.pose for item in self.scene.objects):
            return Moment.unfiltered(self.scene, frame)
        return still_moment(self._sequence, self._settings, self._seed, shot.index)

    def stages(self, index: int) -> list[str]:
        raise self._unfiltered("--stage and --stages")

    def timeline(self, indices: range) -> None:
        return None

    def sources(self) -> list[Path]:
        return list(self._sequence.sources)

    def _unfiltered(self, options: str) -> UserError:
        return UserError(f"{self.title} has no detections, so no filter runs on it. Leave out {options}.")


def _stage_number(stage: int | str, stages: list[str]) -> int:
    known = {str(index + 1): index for index in range(len(stages))} | {name: i for i, name in enumerate(stages)}
    if str(stage) not in known:
        names = ", ".join(dict.fromkeys(stages))
        raise UserError(f"There is no stage {stage!r}. Give a number from 1 to {len(stages)}, or one of: {names}.")
    return known[str(stage)]
