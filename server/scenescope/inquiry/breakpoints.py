"""Conditions to run until. Each is met in the frame in which it becomes true, and not again while it lasts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.runs.record import Run
from scenescope.timeline import Fate, Lane, Timeline
from scenescope.wording import label_of, length, resting
from sgcore.arrays import Bools, Floats, Ints

Kind = Literal["structure", "sample size", "rejected", "error"]

_FRAMES_AT_ONCE = 512


@dataclass(frozen=True)
class Breakpoint:
    """An object's likeliest parent changes; the sample size falls below `bound` particles; a detection is rejected;
    or the position's error passes `bound` metres."""

    kind: Kind
    bound: float | None = None
    name: str | None = None  # only this object; the sample size is of them all

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise UserError(f"There is no breakpoint {self.kind!r}. Choose from: {', '.join(get_args(Kind))}.")
        if self.kind in ("sample size", "error") and not (self.bound is not None and 0 < self.bound < np.inf):
            unit = "metres" if self.kind == "error" else "particles"
            raise UserError(f"A breakpoint on the {self.kind} needs a bound above zero, in {unit}.")


@dataclass(frozen=True)
class Hit:
    index: int
    frame: int
    name: str | None
    breakpoint: Breakpoint
    sentence: str


def first_hit(run: Run, breakpoints: Iterable[Breakpoint], after: int = -1) -> Hit | None:
    """Among the finished frames that follow the one at index `after`."""
    breakpoints, count = list(breakpoints), run.refresh()
    names = [item.name for item in run.objects]
    for name in (each.name for each in breakpoints if each.name and each.name not in names):
        raise UserError(f"This run has no object {name!r}. {suggestion(name, names)}")
    for first in range(max(after + 1, 0), count, _FRAMES_AT_ONCE):
        start = max(first - _FRAMES_AT_ONCE // 4, 0)  # the frames before say whether a condition already held
        history = run.timeline(start, first + _FRAMES_AT_ONCE)
        hits = (
            Hit(start + at, int(history.frames[at]), name, each, f"At frame {history.frames[at]}, {what}.")
            for each in breakpoints
            for at, name, what in _onsets(run, history, each, first - start)
        )
        if hit := min(hits, key=lambda hit: hit.index, default=None):
            return hit
    return None


def likeliest_parents(lane: Lane) -> tuple[list[str], Ints]:
    """Names, and for each frame an index into them, or −1 where the object is absent."""
    table = np.array([*lane.parents.values(), np.full(len(lane.fates), 1e-9)])
    return list(lane.parents), np.where(table.argmax(0) == len(lane.parents), -1, table.argmax(0))


def _onsets(run: Run, history: Timeline, wanted: Breakpoint, first: int) -> Iterator[tuple[int, str | None, str]]:
    """For each object, the first from that place in the timeline on."""
    bound = wanted.bound or 0

    def onset(holds: Bools, applies: Bools) -> Iterator[int]:
        places = np.flatnonzero(applies)
        begins = places[holds[places] & ~np.append(False, holds[places][:-1])]
        return iter(begins[begins >= first][:1].tolist())

    if wanted.kind == "sample size":
        sizes: Floats = history.sample_size
        for at in onset(sizes < bound, ~np.isnan(sizes)):
            yield at, None, f"the effective sample size falls to {sizes[at]:.1f}, below {bound:g}"
        return
    for lane in (lane for lane in history.lanes if wanted.name in (None, lane.name)):
        who = label_of(lane.name, run.objects)
        if wanted.kind == "rejected":
            for at in onset(lane.fates == Fate.OUTLIER, lane.fates >= Fate.INLIER):
                yield at, lane.name, f"{who}'s detection is rejected"
        elif wanted.kind == "error":
            for at in onset(lane.position_error > bound, ~np.isnan(lane.position_error)):
                yield at, lane.name, f"{who} is {length(lane.position_error[at])} off, past {length(bound)}"
        else:
            names, best = likeliest_parents(lane)
            changes = np.flatnonzero((best[1:] != best[:-1]) & (np.minimum(best[1:], best[:-1]) >= 0)) + 1
            for at in changes[changes >= first][:1].tolist():
                was, now = (resting(names[best[each]], run.objects) for each in (at - 1, at))
                yield at, lane.name, f"{who} is {now}, having been {was}"
