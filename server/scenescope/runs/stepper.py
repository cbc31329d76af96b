"""The filter of a run: it fills the record, and replays any frame's stages from checkpoints."""

import math
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scenescope.belief import Belief, Moment
from scenescope.errors import UserError
from scenescope.runs.checkpoints import Checkpoints, Shelf, Waypoints
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.schedule import NotReproducedError, Schedule
from scenescope.sequence import Frame
from sgcore.inference.filter import Model
from sgcore.inference.summaries import parent_probabilities
from sgcore.snapshot import Snapshot

_CHECKPOINT_POSES = 2_000_000  # particles × objects over all checkpoints: some hundreds of megabytes at most
_MOST_CHECKPOINTS = 128
_MOST_WITH_SHELF = 32
_BATCH_FRAMES = 32
_BATCH_POSES = 50_000
_BATCH_SECONDS = 0.2  # the longest that a filtered frame waits to be recorded


class Stepper:
    """Works from the run alone. With a folder for `checkpoints`, a replay is as quick after a restart or in a fork."""

    def __init__(self, run: Run, checkpoints: Path | None = None, *, only_forwards: bool = False) -> None:
        """One that goes only forwards keeps next to nothing in memory for replays."""
        if run.header.why_no_replay:
            raise UserError(run.header.why_no_replay)
        self.run, self.schedule, self._lock = run, Schedule(run.scene, run.header), threading.RLock()
        self._poses = self.schedule.most_particles * max(len(run.scene.objects), 1)
        self._affordable = max(_CHECKPOINT_POSES // self._poses, 2)
        capacity = min(self._affordable, _MOST_WITH_SHELF if checkpoints else _MOST_CHECKPOINTS)
        self._checkpoints = Checkpoints(self.model(0).start(), 2 if only_forwards else capacity)
        self._shelf = Shelf(checkpoints, run) if checkpoints else None
        self._waypoints = Waypoints(run)
        self._staged: dict[tuple[int, int], object] = {}  # of the frame last replayed

    @property
    def stages(self) -> tuple[str, ...]:
        """Of the first frame. In a fork on the number of sweeps, later frames have others."""
        return self.model(0).stages

    def model(self, index: int) -> Model[Any]:
        return self.schedule.filter_at(index).model

    def advance(self, until: int | None = None) -> Iterator[Belief]:
        """Filters and records until so many frames are finished, or all; yields each once it is in the record."""
        run = self.run
        if not isinstance(run, Recorder):
            raise TypeError("only a run opened with Recorder can be advanced")
        stop = run.frame_count if until is None else min(until, run.frame_count)
        batch = min(max(_BATCH_POSES // self._poses, 1), _BATCH_FRAMES)
        while len(run) < stop:
            with self._lock:
                start, state = len(run), self.state_before(len(run))
                frames: list[Frame] = []
                snapshots: list[Snapshot] = []
                deadline = time.monotonic() + _BATCH_SECONDS
                for index in range(start, min(start + batch, stop)):
                    frames.append(run.frame(index))
                    state = self.schedule.filter_at(index).step(state, frames[-1].observation)
                    snapshots.append(self.model(index).snapshot(state))
                    self._keep(index + 1, state)
                    if not self._shelf:
                        self._waypoints.keep(index + 1, state)
                    if time.monotonic() > deadline:
                        break
                beliefs = run.extend(snapshots, frames)
            yield from beliefs

    def snapshot(self, index: int, stage: int = -1) -> Snapshot:
        """All the particles, with terms, ancestors and moves, after a stage of any frame, finished or not."""
        index = range(self.run.frame_count)[index]
        return self.model(index).snapshot(self.state(index, stage))

    def moment(self, index: int, stage: int = -1) -> Moment:
        return self.run.moment(index, Belief.of(self.snapshot(index, stage)))

    def state(self, index: int, stage: int = -1) -> Any:
        """The model's own, after that stage."""
        stage, reach = range(len(self.model(index).stages))[stage], max(self._affordable // 4, 1)
        with self._lock:
            if (index, stage) not in self._staged:
                states = self.schedule.filter_at(index).stages(
                    self.state_before(index), self.run.frame(index).observation
                )
                staged = {}
                for number, state in enumerate(states):
                    if abs(number - stage) <= reach:
                        staged[index, number] = state
                self._check(index, state)
                self._keep(index + 1, state)
                self._staged = staged
            return self._staged[index, stage]

    def state_before(self, index: int) -> Any:
        with self._lock:
            start, state = self._latest(index)
            for earlier in range(start, index):
                state = self.schedule.filter_at(earlier).step(state, self.run.frame(earlier).observation)
                self._keep(earlier + 1, state)
            if index:
                self._check(index - 1, state)
            return state

    def approach(self, index: int, seconds: float) -> int:
        """Replays towards a frame for about so long, and returns how many frames are left. With 0, only counts."""
        deadline = time.monotonic() + seconds
        with self._lock:
            reached, state = self._latest(index)
            while reached < index and time.monotonic() < deadline:
                state = self.schedule.filter_at(reached).step(state, self.run.frame(reached).observation)
                self._check(reached, state)
                self._keep(reached := reached + 1, state)
        return index - reached

    def _latest(self, index: int) -> tuple[int, object]:
        start, state = self._checkpoints.latest(index)
        for store in (self._shelf, self._waypoints):
            if store and (stored := store.latest(index, after=start)):
                start, state = stored
                self._checkpoints.keep(start, state)
        return start, state

    def _keep(self, index: int, state: object) -> None:
        self._checkpoints.keep(index, state)
        if self._shelf:
            self._shelf.keep(index, state)

    def _check(self, index: int, state: object) -> None:
        """The evidence and the edges depend on every particle, so a replay that has strayed gives others."""
        if index >= len(self.run):
            return
        model, recorded = self.model(index), self.run.belief(index)
        replayed = model.snapshot(state)
        if not (
            list(model.stages) == self.run.header.stages_at(index)
            and recorded.names == tuple(item.name for item in replayed.objects)
            and math.isclose(
                recorded.snapshot.log_evidence or 0, replayed.log_evidence or 0, rel_tol=1e-6, abs_tol=1e-6
            )
            and np.allclose(recorded.parent_probabilities, parent_probabilities(replayed), atol=1e-5)
        ):
            raise NotReproducedError(
                f"A replay does not reproduce frame {self.run.frame(index).observation.frame}: the filter here differs "
                "from the one that made this run. Its frames still show as recorded; to step by stage, start a new "
                "run or fork this one at its first frame."
            )
