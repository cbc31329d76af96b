"""What the page needs of every frame, gathered once: as a run grows, only its new frames are read."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from scenescope.runs.record import Run
from scenescope.timeline import Lane, Timeline
from sgcore.arrays import Floats

_MEASURES = ("position_error", "position_spread", "rotation_error", "rotation_spread", "pose_error", "error_90")


class FrameIndex:
    """Of the inputs, filtered or not."""

    def __init__(self, run: Run, readable: Callable[[Path | None], Path | None]) -> None:
        self._run, self._readable, self._lock = run, readable, threading.Lock()
        self._rows: list[tuple[int, float, bool, bool]] = []
        self.has_truth = False

    def columns(self) -> tuple[list[int], list[float], list[bool], list[bool]]:
        """Ids, times, and whether each frame has a photo and detections."""
        with self._lock:
            for frame in map(self._run.frame, range(len(self._rows), self._run.frame_count)):
                seen = frame.observation
                self._rows.append((seen.frame, seen.time, bool(self._readable(frame.image)), bool(seen.detections)))
                self.has_truth |= frame.truth is not None
            rows = self._rows[:]
        return [row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows], [row[3] for row in rows]


class History:
    """Of the finished frames."""

    def __init__(self, run: Run) -> None:
        self._run, self._lock, self._timeline = run, threading.Lock(), run.timeline(0, 0)

    def latest(self) -> Timeline:
        with self._lock:
            if (known := len(self._timeline.frames)) < self._run.refresh():
                self._timeline = _joined(self._timeline, self._run.timeline(known))
            return self._timeline


def _joined(first: Timeline, second: Timeline) -> Timeline:
    counts = len(first.frames), len(second.frames)

    def merged(before: Mapping[str, Floats], after: Mapping[str, Floats], blank: float) -> dict[str, Floats]:
        gaps = [np.full(count, blank) for count in counts]
        return {key: np.append(before.get(key, gaps[0]), after.get(key, gaps[1])) for key in {**before, **after}}

    def lane(name: str) -> Lane:
        before, after = (
            next((each for each in part.lanes if each.name == name), None) or _absent(name, len(part.frames))
            for part in (first, second)
        )
        columns = (np.append(getattr(before, key), getattr(after, key)) for key in ("fates", *_MEASURES))
        return Lane(name, merged(before.parents, after.parents, 0), *columns)

    return Timeline(
        np.append(first.frames, second.frames),
        np.append(first.times, second.times),
        tuple(map(lane, dict.fromkeys(each.name for each in (*first.lanes, *second.lanes)))),
        np.append(first.sample_size, second.sample_size),
        np.append(first.log_evidence, second.log_evidence),
        merged(first.acceptance, second.acceptance, np.nan),
    )


def _absent(name: str, count: int) -> Lane:
    return Lane(name, {}, np.zeros(count, int), *np.full((len(_MEASURES), count), np.nan))
