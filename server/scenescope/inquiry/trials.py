"""Suggested forks, tried in memory before they are offered."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.inquiry.causes import Episode
from scenescope.runs import vitals
from scenescope.runs.changes import Change, DropDetections, EditDetections, Variant
from scenescope.runs.record import Run
from scenescope.runs.schedule import Schedule
from scenescope.runs.stepper import Stepper
from scenescope.wording import counted
from sgcore.arrays import Floats

_AFTERMATH = 20  # frames past the episode, in which a change might only have put the error off
_MOST_POSES = 1_000_000  # particles × objects × frames of one trial: a second or two
_MENDED, _HELPED = 0.6, 0.85  # of the worst error


@dataclass(frozen=True)
class Suggestion:
    index: int  # where to fork
    changes: tuple[Change, ...]
    label: str
    outcome: str | None = None  # what a trial showed; None if there was none


def suggest(run: Run, index: int, change: Change) -> Suggestion | None:
    labels = Variant(run, index, [change]).labels
    source = ", towards the ground truth" if isinstance(change, EditDetections) else ""
    return Suggestion(index, (change,), f"Fork: {labels[0]}{source}") if labels else None


def tried(
    stepper: Stepper, episode: Episode, options: Iterable[Suggestion], span: range | None = None
) -> Suggestion | None:
    """The first that mends the error, or else the best that helps. One that is too costly to try is taken as it is."""
    frames, results = episode.history.frames, []
    for option in options:
        dropped = (change.until or 0 for change in option.changes if isinstance(change, DropDetections))
        stop = min(max((span or episode.span).stop, 0, *dropped) + _AFTERMATH, len(frames))
        if stepper.schedule.most_particles * len(stepper.run.scene.objects) * (stop - option.index) > _MOST_POSES:
            return option
        before, after = episode.errors[option.index : stop], _errors(stepper, episode, option, stop)
        if np.isnan(after).all() or np.isnan(before).all():
            continue
        was, now, absent = np.nanmax(before), np.nanmax(after), (np.isnan(after) & ~np.isnan(before)).sum()
        outcome = f"Its worst error in frames {frames[option.index]}–{frames[stop - 1]} then falls from "
        outcome += f"{episode.size(was)} to {episode.size(now)}"
        outcome += f", though it goes untracked in {counted(absent, 'frame')}." if absent else "."
        ratio = float(now / (was + 1e-12))
        # Losing the object in the very frame that was wrong is a last resort.
        if np.isnan(after[np.nanargmax(before)]):
            ratio = max(ratio, _HELPED)
        results.append((ratio, replace(option, outcome=outcome)))
        if results[-1][0] <= _MENDED:
            break
    ratio, best = min(results, key=lambda result: result[0], default=(1.0, None))
    return best if ratio <= _HELPED else None


def _errors(stepper: Stepper, episode: Episode, option: Suggestion, stop: int) -> Floats:
    run, name = stepper.run, episode.lane.name
    variant = Variant(run, option.index, option.changes)
    schedule, errors = Schedule(run.scene, variant.header), np.full(stop - option.index, np.nan)
    try:
        state = stepper.state_before(option.index) if option.index else schedule.filter_at(0).model.start()
    except UserError:  # a fork from here could not be computed either
        return errors
    frames, snapshots = [variant.frame(index) for index in range(option.index, stop)], []
    for index, frame in enumerate(frames, option.index):
        state = schedule.filter_at(index).step(state, frame.observation)
        snapshots.append(schedule.filter_at(index).model.snapshot(state))
    beliefs = Belief.of_each(snapshots)
    for place, (belief, found) in enumerate(zip(beliefs, vitals.errors(run.scene, beliefs, frames), strict=True)):
        if name in belief.names:
            errors[place] = found[int(episode.turned), belief.names.index(name)]
    return errors
