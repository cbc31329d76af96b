"""A table with named columns: a frame or a time, a class, a position and a rotation."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from scenescope.access import Access
from scenescope.documents import readable
from scenescope.errors import UserError
from scenescope.formats import tables
from scenescope.formats.bop_results import chosen_scene
from scenescope.formats.questions import Incomplete, Question, nested
from scenescope.formats.recording import Footage, Options, Recording
from scenescope.formats.rows import METRES, TICKS_PER_SECOND, Locate, pose_rows, refuse_any, timestamps, whole_numbers
from sgcore.arrays import Floats, Ints
from sgcore.geometry import quaternion

SUFFIXES = (".csv", ".tsv")

# Names as `tables.plain` leaves them, the most telling first. Those with `field` are `rostopic echo -p`'s.
_FRAME = ("frame", "frameid", "frameindex", "frameidx", "framenumber", "frameno", "imid", "imageid", "image")
_TIME = ("fieldheaderstamp", "timestamp", "stamp", "time", "t")
_CLASS = ("class", "classname", "object", "objectname", "obj", "objname", "name", "label", "category")
_CLASS_ID = ("objid", "objectid", "classid", "categoryid", "id")
_SCORE = ("score", "confidence", "conf", "probability")
_POSITION = ("", "t", "p", "pos", "position", "trans", "translation", "location", "poseposition", "fieldposeposition")
_QUATERNION = (
    "q",
    "quat",
    "quaternion",
    "orientation",
    "ori",
    "rot",
    "rotation",
    "r",
    "poseorientation",
    "fieldposeorientation",
)
_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_RADIANS = {"rad": 1.0, "deg": np.pi / 180}
_LONGEST_STEP_IN_SECONDS = 5
_IMAGE_NAME = re.compile(r"([0-9]+)[^0-9]*\.(png|jpe?g|webp|bmp|tiff?)\s*$", re.IGNORECASE)
_NAME_AND_UNIT = re.compile(rf"(.+?)[\s_(\[/]+({'|'.join([*METRES, *_SECONDS, *_RADIANS])})[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class _Header:
    path: Path
    line: int
    delimiter: str
    titles: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}"

    def parts(self, column: int) -> tuple[str, str | None]:
        """`X (mm)` and `x_mm` are both x, in mm."""
        title = self.titles[column].strip()
        if split := _NAME_AND_UNIT.fullmatch(title):
            return tables.plain(split[1]), split[2].lower()
        return tables.plain(title), None

    def find(self, *options: str | list[str]) -> list[int]:
        """The columns of the first name, or set of names, that is there."""
        names = [self.parts(column)[0] for column in range(len(self.titles))]
        for wanted in ([option] if isinstance(option, str) else option for option in options):
            if set(wanted) <= set(names):
                if twice := [name for name in wanted if names.count(name) > 1]:
                    raise UserError(f"{self}: two columns are named {twice[0]!r}. Rename one.")
                return list(map(names.index, wanted))
        return []

    def position(self) -> list[int]:
        apart = ([prefix + axis for axis in "xyz"] for prefix in _POSITION)
        return self.find(*apart, "position", "translation", "location")

    def ask_to_rename(self, problem: str, columns: list[int], *options: Sequence[str]) -> Incomplete:
        choices = {}
        for names in options:
            renamed = dict(zip(columns, names, strict=True))
            titles = [renamed.get(column, title) for column, title in enumerate(self.titles)]
            choices[" ".join(names)] = nested("detections.columns", titles)
        titled = ", ".join(self.titles[column] for column in columns)
        reason = f"{self}: {problem} Name it {' or '.join(choices)}, there or in a scene file."
        return Incomplete(reason, Question(f"The meaning of {titled}", choices))


def recognises(path: Path, access: Access) -> bool:
    with suppress(UserError):
        return _header(tables.glance(path, access), path) is not None
    return True


def read(path: Path, options: Options, access: Access) -> Recording:
    header = _header(tables.head(readable(path, access)), path)
    assert header is not None
    if options.columns:
        if len(options.columns) != len(header.titles):
            raise UserError(
                f"{header}: it has {len(header.titles)} columns, but `columns` names {len(options.columns)}."
            )
        header = replace(header, titles=options.columns)
    frame, time, position = header.find(*_FRAME), header.find(*_TIME), header.position()
    if not (frame or time) or not position:
        raise UserError(f"{header}: columns named frame or time, and x, y and z, are needed. Add or rename them.")
    rotation, form = _rotation_columns(header)
    class_, score, scene = header.find(*_CLASS, *_CLASS_ID), header.find(*_SCORE), header.find("sceneid")

    wanted = (*frame, *time, *position, *rotation, *class_, *score, *scene)
    layout = tables.Layout(header.delimiter, wanted, header.line, header.titles, has_every_column=True)
    lines, rows = [], []
    for line, cells in tables.cells(path, layout):
        lines.append(line)
        rows.append(cells)
    if not rows:
        raise UserError(f"{path}: there are no rows below the header. Choose another file.")

    def locate(row: int) -> str:
        return f"{path}, line {lines[row]}"

    def texts(column: int) -> list[str]:
        at = wanted.index(column)
        return [row[at] for row in rows]

    def numbers(columns: list[int], count: int = 1) -> Floats:
        width, comma = count // len(columns), header.delimiter == ";"
        return np.hstack([tables.numbers(texts(at), header.titles[at], width, locate, comma) for at in columns])

    def times() -> Ints:
        with suppress(ValueError):
            if re.match(r"\d{4}-\d\d-\d\d", texts(time[0])[0]):
                dates = (datetime.fromisoformat(text.strip()) for text in texts(time[0]))
                return timestamps(np.array([d.replace(tzinfo=d.tzinfo or UTC).timestamp() for d in dates]), locate)
        values, unit = numbers(time)[:, 0], header.parts(time[0])[1]
        steps = np.diff(np.unique(stamps := timestamps(values, locate, _SECONDS.get(unit or ""))))
        if unit is None and len(steps) and np.median(steps) >= _LONGEST_STEP_IN_SECONDS * TICKS_PER_SECOND:
            likely = min(("ms", "us", "ns"), key=lambda each: abs(np.log(np.median(steps) * _SECONDS[each] / 1e5)))
            options = ([f"time_{each}"] for each in dict.fromkeys([likely, "s", "ms", "us", "ns"]))
            raise header.ask_to_rename("the times are too far apart to be seconds.", time, *options)
        return stamps

    def frame_ids() -> Ints:
        values = texts(frame[0])
        if _IMAGE_NAME.search(values[0]):
            values = [number[1] if (number := _IMAGE_NAME.search(text)) else text for text in values]
        title = header.titles[frame[0]]
        return whole_numbers(tables.numbers(values, title, 1, locate, header.delimiter == ";")[:, 0], title, locate)

    scene_id = None
    if scene:
        scenes = whole_numbers(numbers(scene)[:, 0], "scene_id", locate)
        scene_id = chosen_scene(np.unique(scenes).tolist(), options.scene_id, path)
        kept = np.flatnonzero(scenes == scene_id).tolist()
        lines, rows = [lines[row] for row in kept], [rows[row] for row in kept]
    # In ROS, frame_id names the camera's frame.
    is_timed = not frame or bool(time and re.fullmatch(r"\s*[/A-Za-z][\w/]*\s*|", texts(frame[0])[0]))
    frames = times() if is_timed else frame_ids()
    footage, notices = Footage(), []
    if time and not is_timed:
        try:
            footage = Footage(times=_times_of_frames(frames, times(), locate))
        except Incomplete:
            raise
        except UserError as error:
            notices.append(f"{error} So the column {header.titles[time[0]]!r} was not used.")

    units = {header.parts(column)[1] for column in position}
    if len(units) > 1:
        raise UserError(f"{header}: the columns of the position state different units. Give them the same.")
    unit = options.units or next((each for each in METRES if each in units), None)
    if not class_:
        notices.append(f"{path}: it has no column `class`, so all its rows were taken to be of one.")
    if unit is None:
        notices.append(f"{path}: it states no unit, so its positions were read as metres.")
    table = pose_rows(
        path,
        frames,
        _classes(texts(class_[0])) if class_ else [path.stem] * len(rows),
        _rotations(numbers(rotation, {"matrix": 9, "euler": 3}.get(form, 4)), form, header, rotation),
        numbers(position, 3) * METRES[unit or "m"],
        locate,
        scores=numbers(score)[:, 0] if score else None,
        lines=np.array(lines),
        is_timed=is_timed,
    )
    return Recording(
        table, footage, unit, is_class_guessed=not class_, scene_id=scene_id, sources=[path], notices=notices
    )


def _header(lines: list[str], path: Path) -> _Header | None:
    for number, line in enumerate(lines, 1):
        for delimiter in tables.DELIMITERS:
            if line.count(delimiter) >= 2:
                titles = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                if (header := _Header(path, number, delimiter, tuple(titles))).position():
                    return header
    return None


def _classes(texts: list[str]) -> list[str]:
    """An apostrophe keeps a spreadsheet from taking a name for a formula, and is no part of it."""
    names = {text: re.sub(r"^'(?=[-=+@'])", "", text.strip()) for text in set(texts)}
    return list(map(names.__getitem__, texts))


def _rotation_columns(header: _Header) -> tuple[list[int], str]:
    apart = ([prefix + axis for axis in "wxyz"] for prefix in _QUATERNION)
    if columns := header.find(*apart, *(prefix + "wxyz" for prefix in ("", *_QUATERNION))):
        return columns, "wxyz"
    if columns := header.find(*(prefix + "xyzw" for prefix in ("", *_QUATERNION))):
        return columns, "xyzw"
    entries = ([f"r{row}{column}" for row in digits for column in digits] for digits in ("012", "123"))
    if columns := header.find(*entries, "r", "rotationmatrix"):
        return columns, "matrix"
    if columns := header.find(["roll", "pitch", "yaw"]):
        if any(header.parts(column)[1] not in _RADIANS for column in columns):
            options = ([f"{angle}_{unit}" for angle in ("roll", "pitch", "yaw")] for unit in _RADIANS)
            raise header.ask_to_rename("the rotation does not say what unit its angles have.", columns, *options)
        return columns, "euler"
    unordered = "the quaternion does not say in which order its numbers are."
    numbered = ([prefix + digit for digit in digits] for prefix in _QUATERNION for digits in ("0123", "1234"))
    if columns := header.find(*numbered):
        raise header.ask_to_rename(unordered, columns, ("qw", "qx", "qy", "qz"), ("qx", "qy", "qz", "qw"))
    if columns := header.find(*_QUATERNION):
        raise header.ask_to_rename(unordered, columns, ["quat_wxyz"], ["quat_xyzw"])
    raise UserError(
        f"{header}: no columns hold a rotation. Name them qw, qx, qy, qz; or r11 to r33; "
        "or roll_deg, pitch_deg, yaw_deg."
    )


def _rotations(values: Floats, form: str, header: _Header, columns: list[int]) -> Floats:
    if form != "euler":
        return np.roll(values, 1, 1) if form == "xyzw" else values
    # As in ROS: about the camera's fixed x, then y, then z.
    angles = np.where(np.isfinite(values), values, np.nan) * [_RADIANS[header.parts(at)[1] or ""] for at in columns]
    roll, pitch, yaw = (quaternion.from_rotation_vector(np.outer(np.eye(3)[at], angles[:, at])) for at in range(3))
    return quaternion.multiply(yaw, quaternion.multiply(pitch, roll)).T


def _times_of_frames(frames: Ints, times: Ints, locate: Locate) -> dict[int, int]:
    """A column named time may also hold how long the detector took."""
    order = np.lexsort((times, frames))
    ids, first = np.unique(frames[order], return_index=True)
    rows = order[first]
    refuse_any(np.diff(times[rows]) <= 0, lambda at: locate(rows[at + 1]), "the time does not rise with the frames.")
    return dict(zip(ids.tolist(), times[rows].tolist(), strict=True))
