"""What if: a new run that is its parent up to some frame, and from there on has other inputs or settings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.runs import codec
from scenescope.runs.changes import Change, Variant
from scenescope.runs.header import FRAMES, LONGEST_NAME, OBJECTS, PARTICLES, SUMMARIES, checked_name
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder, now
from scenescope.wording import label_of, length, resting, share
from sgcore.geometry import quaternion

_VISIBLE_SHIFT = 0.001  # metres
_VISIBLE_TURN = 0.02  # radians
_VISIBLE_SHARE = 0.05


@dataclass(frozen=True)
class Difference:
    index: int
    frame: int
    name: str | None  # the object that differs most
    sentence: str


def fork(parent: Run, folder: Path, index: int, changes: Iterable[Change] = (), name: str | None = None) -> Recorder:
    """Holds its own copy of the frames before `index`, so it outlives its parent. A `Stepper` computes the rest."""
    if parent.loss:
        raise UserError(parent.loss)
    finished = min(parent.refresh(), index)
    variant = Variant(parent, index, changes)
    label = "; ".join(variant.labels) or f"unchanged from frame {parent.frame(index).observation.frame}"
    header = replace(
        variant.header,
        name=checked_name(label[:LONGEST_NAME] if name is None else name),
        created=now(),
        frame_count=parent.frame_count,
        outputs={},
        parent=parent.header.created,
        forked_at=index,
        changes=[*parent.header.changes, *variant.labels],
    )
    frames = (
        codec.pack(codec.frame_entry(variant.edited[at])) if at in variant.edited else chunk
        for at, chunk in enumerate(parent.chunks(FRAMES))
    )
    copied = {part: parent.chunks(part, 0, finished) for part in (PARTICLES, SUMMARIES)}
    return Recorder.of_chunks(folder, header, {OBJECTS: parent.chunks(OBJECTS), FRAMES: frames, **copied})


def first_difference(run: Run, other: Run) -> Difference | None:
    """The first frame that both have finished whose means, edges or evidence differ by more than rounding."""
    count = min(run.refresh(), other.refresh())
    for index, (ours, theirs) in enumerate(
        zip(*(each.chunks(SUMMARIES, 0, count) for each in (run, other)), strict=True)
    ):
        if ours == theirs:
            continue
        frame, other_frame = (each.frame(index).observation.frame for each in (run, other))
        if frame != other_frame:
            return Difference(index, frame, None, f"From frame {frame} on, the two runs are not of the same frames.")
        if found := _contrast(run.belief(index), other.belief(index)):
            return Difference(index, frame, found[0], f"They first differ at frame {frame}: {found[1]}.")
    return None


def _contrast(ours: Belief, theirs: Belief) -> tuple[str | None, str] | None:
    objects = (*ours.snapshot.objects, *theirs.snapshot.objects)
    if lone := sorted(set(ours.names) ^ set(theirs.names)):
        return lone[0], f"only one of them has {label_of(lone[0], objects)}"
    if not ours.names:
        return None
    order = [theirs.names.index(name) for name in ours.names]
    table = theirs.parent_probabilities[order][:, [*order, -1]]
    shares = np.abs(ours.parent_probabilities - table)
    our_means, their_means = (each.snapshot.T_world_camera.inverse() @ each.means for each in (ours, theirs))
    shifts = np.linalg.norm(our_means.position - their_means.position[:, order], axis=0)
    turns = quaternion.angle_between(our_means.wxyz, their_means.wxyz[:, order])
    evidence = abs((ours.snapshot.log_evidence or 0) - (theirs.snapshot.log_evidence or 0))
    if max(shares.max(), shifts.max(), turns.max() / 100, evidence) < 1e-8:
        return None
    if shares.max() >= _VISIBLE_SHARE:
        child, column = np.unravel_index(shares.argmax(), shares.shape)
        name, parent = ours.names[child], (*ours.names, "world")[column]
        odds = f"{share(ours.parent_probabilities[child, column])} against {share(table[child, column])}"
        return name, f"{label_of(name, objects)} is {resting(parent, objects)} with {odds}"
    moved = [index for index in np.argsort(-shifts) if not ours.snapshot.objects[index].shape.is_plane][:1]
    if moved and shifts[moved[0]] >= _VISIBLE_SHIFT:
        name = ours.names[moved[0]]
        return name, f"{label_of(name, objects)} is {length(shifts[moved[0]])} apart"
    if turns.max() >= _VISIBLE_TURN:
        name = ours.names[int(turns.argmax())]
        return name, f"{label_of(name, objects)} is turned {np.degrees(turns.max()):.0f}° apart"
    return None, f"the evidence by {evidence:.2g} nats, and no pose by as much as {length(_VISIBLE_SHIFT)}"
