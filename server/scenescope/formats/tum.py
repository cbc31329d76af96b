"""TUM trajectories, `time x y z qx qy qz qw` in seconds and metres: a file for each object, and one for the camera."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenescope.access import Access
from scenescope.documents import read_text
from scenescope.errors import UserError
from scenescope.formats import tables
from scenescope.formats.folders import files_in, folders_in
from scenescope.formats.questions import Incomplete, Question, choice
from scenescope.formats.recording import Footage, Options, Recording, Trajectory
from scenescope.formats.rows import METRES, Locate, checked_poses, pose_rows, timestamps, whole_numbers
from sgcore.arrays import Floats, Ints

_SUFFIXES = (".txt", ".tum")
_COLUMNS = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")
_POSITION, _WXYZ, _XYZW = ["x", "y", "z"], ["qw", "qx", "qy", "qz"], ["qx", "qy", "qz", "qw"]
_CAMERA_NAME = re.compile(r"(^|[\W_])cam($|[\W_])|camera|groundtruth|odom|slam|keyframetrajectory", re.IGNORECASE)
_TRUTH_NAME = re.compile(r"gt|(ground.?)?truth", re.IGNORECASE)
_ROW = re.compile(r"\s*([-+.]?[0-9]|nan\b)", re.IGNORECASE)
_MOST_GLANCED = 20


def recognises(path: Path, access: Access) -> bool:
    if not path.is_dir():
        rows = [line for line in tables.glance(path, access) if _ROW.match(line)][:3]
        return any(len(cells := _split(row)) in (7, 8) and all(map(_ROW.match, cells)) for row in rows)
    return any(recognises(file, access) for file in files_in(path, _SUFFIXES)[:_MOST_GLANCED])


def detector_folders(folder: Path, access: Access) -> list[Path]:
    """Where a folder holds only the camera's track: those below it, each with a file an object. The truth is last."""
    if not folder.is_dir() or _tracks(folder, access)[1]:
        return []
    below = filter(access.allows, folders_in(folder))
    found = [inner for inner in below if recognises(inner, access) and not _tracks(inner, access)[0]]
    return sorted(found, key=lambda inner: bool(_TRUTH_NAME.fullmatch(inner.name)))


def read(path: Path, options: Options, access: Access) -> Recording:
    cameras, objects = _tracks(path, access) if path.is_dir() else ([], [path])
    recording = Recording()
    if options.wants_rows and (folders := detector_folders(path, access)):
        recording = _read_objects(folders[0], _tracks(access.check(folders[0]), access)[1], options, access)
        if len(folders) > 1:
            recording.notices.append(
                f"{path}: the detections are those in {folders[0].name}; --detections picks others."
            )
    elif options.wants_rows and objects:
        recording = _read_objects(path, objects, options, access)
    if len(cameras) == 1:
        recording.sources.append(cameras[0])
        return replace(recording, footage=Footage(trajectory=read_trajectory(cameras[0], access)))
    if cameras:
        choices = {file.name: {"camera": {"poses": str(file.absolute())}} for file in cameras}
        reason = f"{path}: there are several tracks of the camera."
        return replace(recording, undecided_track=Incomplete(reason, Question("The camera's track", choices)))
    return recording


def read_trajectory(path: Path, access: Access) -> Trajectory:
    """`T_world_camera`. Here a zero translation is a pose; a zero quaternion or NaN means that the track was lost."""
    values, lines = read_lines(path, access, len(_COLUMNS))
    kept = values[:, 4:].any(1) & ~np.isnan(values).any(1)
    if not kept.any():
        raise UserError(f"{path}: it has no pose. Each line should hold {' '.join(_COLUMNS)}.")
    values, lines = values[kept], np.array(lines)[kept].tolist()

    def locate(row: int) -> str:
        return f"{path}, line {lines[row]}"

    times, first = np.unique(timestamps(values[:, 0], locate), return_index=True)
    return Trajectory(path, times, checked_poses(np.roll(values[:, 4:], 1, 1), values[:, 1:4], locate)[first])


def read_lines(path: Path, access: Access, width: int | None = None) -> tuple[Floats, list[int]]:
    """A file's rows of numbers, and their lines. Comments, and text before the first row, are passed over."""
    texts, lines = list[str](), list[int]()
    for number, line in enumerate(read_text(path, access).split("\n"), 1):
        text = line.partition("#")[0].replace('"', "").strip(" \t\xa0,;")
        if text and (texts or _starts_rows(text)):
            texts.append(text if "," not in text and ";" not in text else " ".join(_split(text)))
            lines.append(number)
    width = width or (len(texts[0].split()) if texts else len(_COLUMNS))
    return tables.numbers(texts, "the line", width, lambda row: f"{path}, line {lines[row]}"), lines


def _starts_rows(line: str) -> bool:
    """Mostly numbers, so that a title such as "3 objects on a table" is none, but a row with a mistake is."""
    cells = _split(line)
    return 2 * sum(bool(_ROW.match(cell)) for cell in cells) > len(cells)


def _split(line: str) -> list[str]:
    """Commas separate the numbers, unless semicolons or spaces already do."""
    line = line.replace('"', "").strip()
    if ";" in line or re.search(r"[0-9],[0-9]+\s+[-+0-9]", line):
        line = line.replace(",", ".")
    return line.replace(",", " ").replace(";", " ").split()


def _tracks(folder: Path, access: Access) -> tuple[list[Path], list[Path]]:
    """The camera's, and the objects'."""
    files = [file for file in files_in(folder, _SUFFIXES) if recognises(file, access)]
    cameras = [file for file in files if _CAMERA_NAME.search(file.stem)]
    return cameras, [file for file in files if file not in cameras]


def _read_objects(path: Path, files: list[Path], options: Options, access: Access) -> Recording:
    parts, places, frames = [], list[tuple[Path, int]](), []
    columns = options.columns or _COLUMNS
    if not {*_POSITION, *_WXYZ} <= set(columns):
        raise UserError(f"{path}: `columns` should name x, y, z, qw, qx, qy and qz, and may name time or frame.")
    for file in files:
        values, lines = read_lines(file, access, len(options.columns) if options.columns else None)
        if values.shape[1] != len(columns):
            raise _ask_for_columns(file, values, lines[0])
        parts.append(values)
        places += [(file, line) for line in lines]
        frames.append(np.arange(1, len(lines) + 1))
    by_name = dict(zip(columns, np.concatenate(parts).T, strict=True))

    def locate(row: int) -> str:
        return "{}, line {}".format(*places[row])

    unit = options.units or "m"
    rows = pose_rows(
        path,
        _frames(by_name, locate) if {"frame", "time"} & by_name.keys() else np.concatenate(frames),
        [file.stem for file, _ in places],
        np.array([by_name[name] for name in _WXYZ]).T,
        np.array([by_name[name] for name in _POSITION]).T * METRES[unit],
        locate,
        scores=by_name.get("score"),
        is_timed="time" in by_name and "frame" not in by_name,
    )
    others = [
        file.name for file in files_in(path, _SUFFIXES) if not recognises(file, access) and file.name != "cam_K.txt"
    ]
    notices = [f"{path}: not read, since they hold no trajectory in UTF-8: {', '.join(others[:8])}."] if others else []
    return Recording(rows, unit=unit, is_class_guessed=len(files) == 1, sources=list(files), notices=notices)


def _frames(by_name: dict[str, Floats], locate: Locate) -> Ints:
    return (
        whole_numbers(by_name["frame"], "frame", locate) if "frame" in by_name else timestamps(by_name["time"], locate)
    )


def _ask_for_columns(path: Path, values: Floats, line: int) -> UserError:
    found = f"{path}, line {line}: it has {values.shape[1]} numbers, where TUM has 8: {' '.join(_COLUMNS)}."
    if values.shape[1] != 7:
        return UserError(f"{found} Name them with `columns` under detections in a scene file.")
    start, end = (
        np.abs(np.linalg.norm(np.nan_to_num(part), axis=1) - 1).sum() for part in (values[:, :4], values[:, 3:])
    )
    first, last = [_WXYZ + _POSITION, _XYZW + _POSITION], [_POSITION + _XYZW, _POSITION + _WXYZ]
    orders = first + last if start < end else last + first
    return Incomplete(f"{found} Their order is not recorded.", choice("The columns", "detections.columns", orders))
