"""Matching the classes that files name or number with the scene's objects, and finding shapes for the rest."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats.questions import Incomplete, Lines, Question
from scenescope.formats.recording import Recording
from scenescope.formats.rows import METRES, PoseRows
from scenescope.formats.scene_objects import SceneDocument
from sgcore.scene import TABLE_NAME, WORLD_NAME, SceneObject

_MOST_LISTED = 8


def object_name(id_: int) -> str:
    return f"obj_{id_:06d}"


@dataclass(frozen=True)
class Cast:
    """The objects that the data adds to the scene file's, and the tables of poses by their ids."""

    objects: tuple[SceneObject, ...]
    ids: dict[str, int]
    rows: PoseRows | None
    truth: PoseRows | None
    sizeless: list[str]


def cast(
    document: SceneDocument, data: Recording, detected: Recording, truth: PoseRows | None, notices: list[str]
) -> Cast:
    """`detected` holds the rows, and may be `data` itself."""
    names, rows = _Names(document, data), detected.rows
    if rows is not None and (ignored := document.keys.detections.ignore):
        dropped = [id_ for id_, called in rows.classes.items() if str(called) in ignored]
        missed = (*rows.missed_frames, *np.unique(rows.frames[np.isin(rows.ids, dropped)]).tolist())
        rows = replace(rows.take(~np.isin(rows.ids, dropped)), missed_frames=missed)
    of_rows, of_truth = names.kinds(rows, detected.is_class_guessed, notices), names.kinds(truth, False, notices)

    added = [kind for kind in dict.fromkeys([*of_rows.values(), *of_truth.values()]) if kind not in names.stated]
    called = {kind: str(rows.classes[id_]) for id_, kind in of_rows.items()} if rows else {}
    ids = names.numbered(added)
    objects = []
    for kind in sorted(added, key=ids.__getitem__):
        if shape := data.shape_of(kind) or detected.shape_of(called.get(kind, kind)):
            objects.append(SceneObject(kind, shape, kind, data.labels.get(kind)))
    sizeless = [kind for kind in added if all(kind != item.kind for item in objects)]
    if (unseen := [kind for kind in sizeless if kind not in of_rows.values()]) and (objects or names.stated):
        notices.append(
            f"The ground truth of {listed(unseen)} is not shown, for want of a size or a mesh. "
            "A scene file can give them under `objects`."
        )
        sizeless = [kind for kind in sizeless if kind not in unseen]
    ids = {kind: id_ for kind, id_ in ids.items() if kind in names.stated or any(kind == o.kind for o in objects)}
    return Cast(tuple(objects), ids, _renumbered(rows, of_rows, ids), _renumbered(truth, of_truth, ids), sizeless)


def ask_for_sizes(kinds: list[str], detected: Recording, document: SceneDocument, meshes: list[Path]) -> Incomplete:
    unit = document.keys.units

    def question(kind: str) -> Question:
        def lines(**keys: object) -> Lines:
            return {"objects": [{"name": kind, **keys}]}

        nearest = sorted(meshes, key=lambda mesh: mesh.stem != kind)
        return Question(
            f"The size of {kind}, in {unit}, along its own axes",
            {mesh.name: lines(mesh={"path": str(mesh.absolute())}) for mesh in nearest},
            dict.fromkeys("xyz", round(0.1 / METRES[unit], 6)),
            lambda size: lines(size=size),
            prefers_choice=bool(nearest) and nearest[0].stem == kind,
        )

    reason = f"{detected.rows.path if detected.rows else document.path}: there is no size or mesh for {listed(kinds)}."
    if detected.is_class_guessed:
        reason += " The name is the file's or folder's, as the rows name no class."
    if stated := [entry.kind or entry.name for entry in document.keys.objects if entry.name != TABLE_NAME]:
        reason += f" The scene's classes are {listed(stated)}: an object's `class` or `id` says what the detector calls"
        reason += " it, and `ignore` under detections leaves a class out."
    return Incomplete(reason, *map(question, kinds))


def listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MOST_LISTED} more" if len(distinct) > _MOST_LISTED else ""
    return ", ".join(map(repr, distinct[:_MOST_LISTED])) + more


class _Names:
    def __init__(self, document: SceneDocument, data: Recording) -> None:
        entries = document.keys.objects
        self.stated = {entry.kind or entry.name for entry in entries}
        # Where the data set numbers its classes, an object that states no id must not take one of those numbers.
        own = document.object_ids(number_all=data.class_ids is None)
        self._ids = {kind: id_ for kind, id_ in (data.class_ids or {}).items() if id_ not in own.values()} | own
        self._data_labels = {label: kind for kind, label in data.labels.items()}
        self._aliases = {
            alias: entry.kind or entry.name for entry in entries for alias in (entry.label, entry.name) if alias
        }
        self._order = [entry.kind or entry.name for entry in entries]

    def kinds(self, rows: PoseRows | None, is_guessed: bool, notices: list[str]) -> dict[int, str]:
        if rows is None:
            return {}
        limits.check(len(rows.classes), limits.TRACKED_OBJECTS, "classes of object", rows.path, "Track fewer.")
        movable = self.stated - {TABLE_NAME}
        known = {*self._ids, *self._data_labels}
        if is_guessed and len(movable) == 1 and known.isdisjoint(rows.classes.values()):
            return dict.fromkeys(rows.classes, *movable)
        if set(rows.classes.values()) & (self._data_labels.keys() - self.stated):
            notices.append(
                f"{rows.path}: its poses were taken to be of the data set's models, with their origins and axes."
            )
        return {id_: self._kind(called, rows, id_) for id_, called in rows.classes.items()}

    def numbered(self, added: list[str]) -> dict[str, int]:
        ids = dict(self._ids)
        ids |= {kind: int(kind[4:]) for kind in added if re.fullmatch(r"obj_[0-9]{6,15}", kind) and kind not in ids}
        free = itertools.count(max(ids.values(), default=0) + 1)
        for kind in [*added, *self._order]:
            if kind not in ids:
                ids[kind] = next(free)
        return ids

    def _kind(self, called: int | str, rows: PoseRows, id_: int) -> str:
        if isinstance(called, str):
            if called in self.stated or called in self._ids:
                return called
            if further := re.fullmatch(r"(.+?)(#[0-9]+)+", called):  # as our own tracks name a second of a class
                return self._kind(further[1], rows, id_)
            if kind := self._aliases.get(called) or self._data_labels.get(called):
                return kind
            if not (number := re.fullmatch(r"(?:obj_)?([0-9]{1,15})(\.0*)?", called)):
                return self._new(called, rows, id_)
            called = int(number[1])
        return next((kind for kind, known in self._ids.items() if known == called), object_name(called))

    def _new(self, name: str, rows: PoseRows, id_: int) -> str:
        where = rows.locate(int((rows.ids == id_).argmax()))
        if alike := [kind for kind in self._order if kind.casefold() == name.casefold()]:
            raise UserError(
                f"{where}: no object has the class {name!r}. Class names are case-sensitive: "
                f"to match it with {alike[0]!r}, give that object `class: {name}`."
            )
        if name == WORLD_NAME or len(name) > 200:
            raise UserError(f"{where}: {name[:40]!r} cannot name an object. Add one that has it as its `class`.")
        return name


def _renumbered(rows: PoseRows | None, kinds: dict[int, str], ids: dict[str, int]) -> PoseRows | None:
    if rows is None:
        return None
    old, which = np.unique(rows.ids, return_inverse=True)
    new = np.array([ids.get(kinds[id_], -1) for id_ in old.tolist()], int)[which]
    rows = replace(rows, ids=new, names=None)
    return rows if (new >= 0).all() else rows.take(new >= 0)
