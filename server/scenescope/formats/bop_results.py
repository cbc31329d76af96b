"""BOP results files: `scene_id,im_id,obj_id,score,R,t,time`, with R row-major and t in millimetres."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from pathlib import Path

import numpy as np

from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import readable, reading
from scenescope.errors import UserError
from scenescope.formats.rows import METRES, PoseRows, Unit, checked_poses, is_miss, refuse_any
from sgcore.arrays import Floats

COLUMNS = ("scene_id", "im_id", "obj_id", "score", "R", "t")
_WIDTHS = (1, 1, 1, 1, 9, 3)
_MOST_TITLE_LINES = 20
_HEADER = ",".join((*COLUMNS, "time"))


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    columns: tuple[int, ...]  # where each of COLUMNS is
    lines_before: int


def read_results(path: Path, scene_id: int | None, access: Access, units: Unit = "mm") -> tuple[int, PoseRows]:
    """One scene's id and rows. With no id, the file must hold a single scene."""
    scenes: dict[str, int] = {}
    lines, rows = [], []
    for line, cells in _cells(readable(path, access)):
        if (scene := scenes.get(cells[0])) is None:
            scene = scenes[cells[0]] = _scene_id(cells[0], f"{path}, line {line}")
        if scene == scene_id or scene_id is None:
            lines.append(line)
            rows.append(cells)
    found = sorted(set(scenes.values()))
    listed = ", ".join(map(str, found[:20]))
    if not found:
        raise UserError(f"{path}: there are no rows. Each should hold {_HEADER}.")
    if not rows:
        raise UserError(f"{path}: there are no rows for scene {scene_id}, only for {listed}. Choose another file.")
    if scene_id is None and len(found) > 1:
        raise UserError(
            f"{path}: it holds scenes {listed}. Choose one with `scene_id` under a scene file's detections."
        )

    frames, ids, scores, rotations, positions = (
        _numbers([row[column] for row in rows], column, path, lines) for column in range(1, len(COLUMNS))
    )
    for name, values in (("im_id", frames[:, 0]), ("obj_id", ids[:, 0])):
        whole = (values >= 0) & (values < 2**53) & (values == np.round(values))
        refuse_any(~whole, lambda row: f"{path}, line {lines[row]}", f"{name} should be a whole number from 0 up.")
    missed = is_miss(rotations, positions)
    frame_ids, seen_lines = frames[:, 0].astype(int), np.array(lines)[~missed]

    def locate(row: int) -> str:
        return f"{path}, line {seen_lines[row]}"

    refuse_any(~np.isfinite(scores[~missed, 0]), locate, "the score is no finite number. Write 1 if there is none.")
    poses = checked_poses(rotations[~missed], positions[~missed] * METRES[units], locate)
    seen = frame_ids[~missed], ids[~missed, 0].astype(int), scores[~missed, 0]
    table = PoseRows(path, *seen, poses, seen_lines, tuple(np.unique(frame_ids[missed]).tolist()))
    return found[0] if scene_id is None else scene_id, table


def scenes_in(path: Path) -> frozenset[int]:
    """The scenes that a file has rows for; none if it is no results file."""
    status = path.stat()
    return _scenes_in(path, status.st_mtime_ns, status.st_size)


def results_text(scene_id: int, rows: PoseRows) -> str:
    matrices = rows.poses.matrix()
    numbers = np.c_[rows.frames, rows.ids, rows.scores, matrices[:, :3, :3].reshape(-1, 9), matrices[:, :3, 3] * 1000]
    line = f"{scene_id},%d,%d,%.3f,{' '.join(['%.6f'] * 9)},%.3f %.3f %.3f,-1\n"
    return "".join([f"{_HEADER}\n", *(line % tuple(row) for row in numbers.tolist())])


@lru_cache(256)
def _scenes_in(path: Path, *_version: int) -> frozenset[int]:
    try:
        texts = {cells[0] for _, cells in _cells(readable(path, UNRESTRICTED))}
        return frozenset(_scene_id(text, path) for text in texts)
    except UserError:
        return frozenset()


def _cells(path: Path) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row's line and its cells in the order of COLUMNS."""
    with reading(path), path.open(encoding="utf-8-sig", newline="") as file:
        layout = _layout(list(itertools.islice(file, _MOST_TITLE_LINES)), path)
        file.seek(0)
        lines: Iterator[str] = itertools.islice(file, layout.lines_before, None)
        if layout.delimiter == ";":  # as spreadsheets save it where the comma is the decimal mark
            lines = (line.replace(",", ".") for line in lines)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
        pick, needed, first = itemgetter(*layout.columns), max(layout.columns) + 1, layout.columns[0]
        try:
            for row in reader:
                line = layout.lines_before + reader.line_num
                if len(row) >= needed and row[first].isdigit():
                    yield line, pick(row)
                elif not _is_aside(row):
                    if len(row) < needed:
                        raise UserError(f"{path}, line {line}: {len(row)} columns are too few for {_HEADER}.")
                    yield line, pick(row)
        except csv.Error as error:
            raise UserError(f"{path}, line {layout.lines_before + reader.line_num}: {error}.") from None


def _is_aside(row: list[str]) -> bool:
    """An empty row, a comment, or the header again where files were joined."""
    text = "".join(row).strip()
    return not text or text.startswith("#") or "sceneid" in map(_plain, row)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _layout(lines: list[str], path: Path) -> _Layout:
    """From the header, or from the first row if that comes first."""
    wanted = [_plain(name) for name in COLUMNS]
    for index, line in enumerate(lines):
        for delimiter in ";\t|,":
            cells = line.split(delimiter)
            names = [_plain(cell) for cell in cells]
            if set(wanted) <= set(names):
                return _Layout(delimiter, tuple(map(names.index, wanted)), index + 1)
            if len(set(wanted) & set(names)) >= 3:
                absent = next(name for name in COLUMNS if _plain(name) not in names)
                raise UserError(f"{path}, line {index + 1}: there is no column {absent!r}. BOP's are {_HEADER}.")
            if len(cells) >= len(COLUMNS) and names[0].isdigit():
                return _Layout(delimiter, tuple(range(len(COLUMNS))), index)
    raise UserError(f"{path}: this is not a BOP results file, whose lines hold {_HEADER}.")


def _scene_id(text: str, where: object) -> int:
    if whole := re.fullmatch(r"\s*([0-9]{1,15})(\.0*)?\s*", text):
        return int(whole[1])
    raise UserError(f"{where}: scene_id should be a whole number, but is {text[:40]!r}.")


def _numbers(cells: list[str], column: int, path: Path, lines: list[int]) -> Floats:
    """(rows, width), in one pass. Only a failure looks at single rows, by halving."""
    width = _WIDTHS[column]
    if (numbers := _parsed(cells, width)) is not None:
        return numbers
    if width > 1:  # a miss may be an empty cell or a lone NaN; NumPy and Python print brackets and commas
        blank, punctuation = " ".join(["nan"] * width), str.maketrans("[],\r\n", "     ")
        cells = [blank if cell.strip().lower() in ("", "nan") else cell.translate(punctuation) for cell in cells]
    else:
        cells = [cell.strip() or "nan" for cell in cells]
    if (numbers := _parsed(cells, width)) is not None:
        return numbers
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _parsed(cells[low:middle], width) is None else (middle, high)
    expected = "a number" if width == 1 else f"{width} numbers with spaces between them"
    raise UserError(f"{path}, line {lines[low]}: {COLUMNS[column]} should be {expected}, but is {cells[low][:120]!r}.")


def _parsed(cells: list[str], width: int) -> Floats | None:
    try:
        numbers = np.loadtxt(cells, ndmin=2, comments=None) if cells[0].strip() else np.empty(0)
    except ValueError:
        return None
    return numbers if numbers.shape == (len(cells), width) else None
