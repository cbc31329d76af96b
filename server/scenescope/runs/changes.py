"""What a fork may change. Frames go by index; `until` is the last one changed, and −1 is the run's last."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from scenescope import limits
from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.runs.header import Header
from scenescope.runs.record import Run
from scenescope.sequence import Frame
from scenescope.settings import resolve_settings
from scenescope.wording import angle, label_of, length
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.observation import Detections, Observation, Ruling
from sgcore.presets import PRESETS, build_model
from sgcore.scene import TABLE_NAME, WORLD_NAME

Vector = tuple[float, float, float]

_FARTHEST_SHIFT = 1000.0  # metres


@dataclass(frozen=True)
class ChangeSettings:
    """From the fork on. Values equal to those in force are no change, so a whole form may be given."""

    values: dict[str, Any]
    kind: Literal["settings"] = "settings"


@dataclass(frozen=True)
class DropDetections:
    """An object's detections; or else one row of the fork's frame, in the frame's canonical order."""

    name: str | None = None
    row: int | None = None
    until: int | None = None  # None: only the fork's frame
    kind: Literal["drop"] = "drop"


@dataclass(frozen=True)
class EditDetections:
    """Chosen as for dropping; then turned about their centres and shifted, both in the camera's axes."""

    name: str | None = None
    row: int | None = None
    until: int | None = None
    shift: Vector = (0.0, 0.0, 0.0)  # metres
    turn: Vector = (0.0, 0.0, 0.0)  # a rotation vector, in radians
    kind: Literal["edit"] = "edit"


@dataclass(frozen=True)
class RuleEdge:
    """Pins an edge, or forbids it. It takes the place of any earlier ruling that says otherwise."""

    child: str
    parent: str  # an object, "table" or "world"
    holds: bool = True
    until: int = -1
    kind: Literal["edge"] = "edge"


Change = ChangeSettings | DropDetections | EditDetections | RuleEdge


class Variant:
    """A run's inputs with changes from one frame on, checked and put into words. It writes nothing."""

    def __init__(self, run: Run, index: int, changes: Iterable[Change]) -> None:
        if run.header.why_no_replay:
            raise UserError(run.header.why_no_replay)
        if index not in range(run.frame_count):
            raise UserError(f"There is no frame at index {index} to fork at: the run has {run.frame_count}.")
        self._run, self._index = run, index
        self.header, self.edited = run.header, dict[int, Frame]()
        self.labels = [label for change in changes if (label := self._apply(change))]

    def frame(self, index: int) -> Frame:
        return self.edited.get(index) or self._run.frame(index)

    def _apply(self, change: Change) -> str | None:
        if isinstance(change, ChangeSettings):
            return self._change_settings(change)
        last = self._run.frame_count - 1
        until = self._index if change.until is None else last if change.until == -1 else change.until
        if not self._index <= until <= last:
            raise UserError(f"The change ends at index {until}. Give one from {self._index}, the fork's, to {last}.")
        span = range(self._index, until + 1)
        what = self._rule(change, span) if isinstance(change, RuleEdge) else self._alter(change, span)
        first, final = (self._id(index) for index in (self._index, until))
        where = f"at frame {first}" if len(span) == 1 else f"in frames {first}–{final}"
        return f"{what} {f'from frame {first}' if until == last and len(span) > 1 else where}"

    def _change_settings(self, change: ChangeSettings) -> str | None:
        header, index, scene = self.header, self._index, self._run.scene
        stored = header.settings_at(index) or {}
        # An earlier release's run lacks the settings that came later, and runs at their defaults.
        before = (asdict(PRESETS[stored["preset"]]()) if stored.get("preset") in PRESETS else {}) | stored
        if not (values := {key: value for key, value in change.values.items() if before.get(key) != value}):
            return None
        if "preset" in values and index:
            raise UserError("One preset cannot take over another's particles. Fork at the first frame to change it.")
        if "preset" in values:
            header, values = replace(header, later=[]), change.values

        def span(start: int) -> dict[str, Any]:
            settings = resolve_settings(header.settings_at(start), None, **values)
            limits.check_particles(settings.particles, len(scene.objects))
            return {"index": start, "settings": asdict(settings), "stages": list(build_model(scene, settings).stages)}

        earlier = [each for each in header.later if each["index"] < index]
        spans = [span(start) for start in (index, *(each["index"] for each in header.later if each["index"] > index))]
        after = spans[0]["settings"]
        self.header = replace(header, later=earlier + spans) if index else _starting_with(header, spans)
        said = [
            f"{key} {_short(before[key])} → {_short(after[key])}"
            for key in after
            if before.get(key, after[key]) != after[key]
        ]
        said = said[:1] if "preset" in values and before["preset"] != after["preset"] else said
        return f"{', '.join(said)} from frame {self._id(index)}" if said else None

    def _alter(self, change: DropDetections | EditDetections, span: range) -> str:
        if (change.name is None) == (change.row is None) or (change.row is not None and len(span) > 1):
            raise UserError("Give an object's name or, for a single frame, a detection's row; and not both.")
        if isinstance(change, EditDetections) and not (_is_vector(change.shift) and _is_vector(change.turn)):
            raise UserError(f"A shift and a turn need three numbers each, of at most {_FARTHEST_SHIFT:g}.")
        name, count = change.name and self._known(change.name), 0
        for index in span:
            observation = self.frame(index).observation
            if (found := observation.detections) and (rows := self._rows(change, index, found)):
                name, count = name or found.kinds[rows[0]], count + len(rows)
                self._replace(index, replace(observation, detections=_altered(found, rows, change)))
        if not count or name is None:
            whose = f"detection of {self._label(name)}" if name else f"detection in row {change.row}"
            raise UserError(
                f"There is no {whose} to change at frame {self._id(span[0])}{' or after' * (len(span) > 1)}."
            )
        whose = f"{self._label(name)}'s {f'{count} detections' if count > 1 else 'detection'}"
        if isinstance(change, DropDetections):
            return f"without {whose}"
        moved = [f"moved {length(np.linalg.norm(change.shift))}"] * (any(change.shift) or not any(change.turn))
        turned = [f"turned {angle(np.linalg.norm(change.turn))}"] * any(change.turn)
        return f"{whose} {' and '.join(moved + turned)}"

    def _rows(self, change: DropDetections | EditDetections, index: int, found: Detections) -> list[int]:
        """Of a class with several objects, those that the parent gave to this one."""
        if change.name is None:
            return [row for row in range(len(found)) if row == change.row]
        kind = next(item.kind for item in self._run.objects if item.name == change.name)
        rows = [row for row, other in enumerate(found.kinds) if other == kind]
        if not rows or len({item.name for item in self._run.objects if item.kind == kind}) == 1:
            return rows
        if index >= len(self._run):
            raise UserError(f"Frame {self._id(index)} is not filtered yet, so its {kind} detections have no owners.")
        belief, original = self._run.belief(index), self._run.frame(index).observation.detections
        if original is None or belief.snapshot.verdicts is None or change.name not in belief.names:
            return []
        owned = original.poses.position.T[belief.snapshot.verdicts.objects == belief.names.index(change.name)].tolist()
        return [row for row in rows if found.poses.position[:, row].tolist() in owned]

    def _rule(self, change: RuleEdge, span: range) -> str:
        infers_table = (self.header.settings or {}).get("preset") != "thesis"
        child, parent = self._known(change.child), self._known(change.parent, WORLD_NAME, *[TABLE_NAME] * infers_table)
        if child in (parent, TABLE_NAME):
            raise UserError(f"{self._label(child)} cannot rest on {self._label(parent)}. Choose another pair.")
        for index in span:
            observation = self.frame(index).observation
            kept = [
                old for old in observation.rulings if old.child != child or not (old.parent == parent or change.holds)
            ]
            rulings = (*kept, Ruling(child, parent, change.holds))
            if rulings != observation.rulings:
                self._check_possible(rulings, child, infers_table)
            self._replace(index, replace(observation, rulings=rulings))
        if parent == WORLD_NAME:
            return f"{self._label(child)} {'pinned as' if change.holds else 'forbidden to be'} unsupported"
        return f"{self._label(child)} {'pinned on' if change.holds else 'forbidden on'} {self._label(parent)}"

    def _check_possible(self, rulings: tuple[Ruling, ...], child: str, infers_table: bool) -> None:
        pinned = {ruling.child: ruling.parent for ruling in rulings if ruling.holds}
        below = pinned.pop(child, None)
        while below in pinned:
            below = pinned.pop(below)
        if below == child:
            raise UserError(f"With the earlier pins, {self._label(child)} would rest on itself. Forbid one of them.")
        options = {item.name for item in self._run.objects} | {WORLD_NAME, *[TABLE_NAME] * infers_table}
        if options <= {child, *(ruling.parent for ruling in rulings if ruling.child == child and not ruling.holds)}:
            raise UserError(f"Every parent of {self._label(child)} would be forbidden. Pin one instead.")

    def _replace(self, index: int, observation: Observation) -> None:
        self.edited[index] = replace(self.frame(index), observation=observation)

    def _known(self, name: str, *others: str) -> str:
        if name not in (names := [*dict.fromkeys(item.name for item in self._run.objects), *others]):
            raise UserError(f"This run has no object {name!r}. {suggestion(name, names)}")
        return name

    def _label(self, name: str) -> str:
        return label_of(name, self._run.objects)

    def _id(self, index: int) -> int:
        return self.frame(index).observation.frame


def _is_vector(values: Vector) -> bool:
    return np.shape(values) == (3,) and bool((np.abs(values) <= _FARTHEST_SHIFT).all())


def _short(value: object) -> str:
    if isinstance(value, dict):
        return f"({len(value)})"
    return f"{value:g}" if isinstance(value, float) else "empty" if value is None else str(value)


def _starting_with(header: Header, spans: list[dict[str, Any]]) -> Header:
    first, *later = spans
    return replace(header, settings=first["settings"], stages=first["stages"], later=later).with_present_model()


def _altered(found: Detections, rows: list[int], change: DropDetections | EditDetections) -> Detections:
    if isinstance(change, DropDetections):
        kept = np.delete(np.arange(len(found)), rows)
        return Detections(tuple(found.kinds[row] for row in kept), found.scores[kept], found.poses[kept])
    poses, turn = found.poses.copy(), quaternion.from_rotation_vector(np.array(change.turn, float))
    wxyz = quaternion.multiply(turn, poses.wxyz[:, rows]) if any(change.turn) else poses.wxyz[:, rows]
    poses[rows] = Pose(wxyz, poses.position[:, rows] + np.array(change.shift)[:, None])
    return Detections.canonical(found.kinds, found.scores, poses)
