"""The filter of a run: it fills the record, and replays any frame's stages from checkpoints."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from scenescope.belief import Belief, Moment
from scenescope.errors import UserError
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.sequence import Frame
from scenescope.settings import resolve_settings
from sgcore.inference.filter import Filter
from sgcore.presets import build_model
from sgcore.snapshot import Snapshot

_CHECKPOINT_POSES = 2_000_000  # particles × objects over all checkpoints: some hundreds of megabytes at most
_MOST_CHECKPOINTS = 128
_BATCH_FRAMES = 32
_BATCH_POSES = 50_000
_BATCH_SECONDS = 0.2  # the longest that a filtered frame waits to be recorded


class Checkpoints:
    """States by the index of the frame that they come before: the latest few, and others evenly through the run."""

    def __init__(self, start: object, capacity: int) -> None:
        self._even, self._spacing, self._capacity = {0: start}, 1, capacity
        self._recent: deque[tuple[int, object]] = deque(maxlen=max(capacity // 4, 2))

    def __len__(self) -> int:
        return len(self._even) + len(self._recent)

    def keep(self, index: int, state: object) -> None:
        self._recent.append((index, state))
        if index % self._spacing == 0:
            self._even[index] = state
        while len(self._even) > self._capacity:
            self._spacing *= 2
            self._even = {at: kept for at, kept in self._even.items() if at % self._spacing == 0}

    def latest(self, index: int) -> tuple[int, object]:
        return max(
            (kept for kept in (*self._even.items(), *self._recent) if kept[0] <= index), key=lambda kept: kept[0]
        )


class Stepper:
    """Works from the run alone. A new one has no checkpoints, so its first replay starts from the first frame."""

    def __init__(self, run: Run) -> None:
        if run.header.settings is None:
            raise UserError(f"{run.header.name!r} was logged from another filter, so it cannot be stepped or replayed.")
        if run.header.smoothed:
            raise UserError(f"{run.header.name!r} has no stages to replay. Track the scene without --smooth.")
        settings = resolve_settings(run.header.settings)
        self.run, self._lock = run, threading.Lock()
        self._filter: Filter[Any] = Filter(build_model(run.scene, settings), run.header.seed)
        self._poses = settings.particles * max(len(run.scene.objects), 1)
        capacity = min(max(_CHECKPOINT_POSES // self._poses, 2), _MOST_CHECKPOINTS)
        self._checkpoints = Checkpoints(self._filter.model.start(), capacity)

    @property
    def stages(self) -> tuple[str, ...]:
        return self._filter.model.stages

    def advance(self, until: int | None = None) -> Iterator[Belief]:
        """Filters and records until so many frames are finished, or all; yields each once it is in the record."""
        run = self.run
        if not isinstance(run, Recorder):
            raise TypeError("only a run opened with Recorder can be advanced")
        stop = run.frame_count if until is None else min(until, run.frame_count)
        batch = min(max(_BATCH_POSES // self._poses, 1), _BATCH_FRAMES)
        while len(run) < stop:
            with self._lock:
                start, state = len(run), self._state_before(len(run))
                frames: list[Frame] = []
                snapshots: list[Snapshot] = []
                deadline = time.monotonic() + _BATCH_SECONDS
                for index in range(start, min(start + batch, stop)):
                    frames.append(run.frame(index))
                    state = self._filter.step(state, frames[-1].observation)
                    snapshots.append(self._filter.model.snapshot(state))
                    self._checkpoints.keep(index + 1, state)
                    if time.monotonic() > deadline:
                        break
                beliefs = run.extend(snapshots, frames)
            yield from beliefs

    def snapshot(self, index: int, stage: int = -1) -> Snapshot:
        """All the particles, with terms, ancestors and moves, after `stages[stage]` of any frame, finished or not."""
        stage, observation = range(len(self.stages))[stage], self.run.frame(index).observation
        with self._lock:
            for number, state in enumerate(self._filter.stages(self._state_before(index), observation)):
                if number == stage:
                    wanted = state
            self._check(index, state)
            self._checkpoints.keep(index + 1, state)
        return self._filter.model.snapshot(wanted)

    def moment(self, index: int, stage: int = -1) -> Moment:
        return self.run.moment(index, Belief.of(self.snapshot(index, stage)))

    def _state_before(self, index: int) -> object:
        start, state = self._checkpoints.latest(index)
        for earlier in range(start, index):
            state = self._filter.step(state, self.run.frame(earlier).observation)
            if earlier == index - 1:
                self._check(earlier, state)
            self._checkpoints.keep(earlier + 1, state)
        return state

    def _check(self, index: int, state: object) -> None:
        """The evidence depends on every particle, so a replay that has strayed gives another."""
        if index >= len(self.run):
            return
        recorded, replayed = self.run.belief(index).snapshot, self._filter.model.snapshot(state)
        is_same = math.isclose(recorded.log_evidence or 0, replayed.log_evidence or 0, rel_tol=1e-6, abs_tol=1e-6)
        if not is_same or list(self.stages) != self.run.header.stages:
            raise UserError(
                f"A replay does not reproduce frame {self.run.frame(index).observation.frame}: the filter here differs "
                "from the one that made this run. Its frames still show as recorded; start a new run to step by stage."
            )
