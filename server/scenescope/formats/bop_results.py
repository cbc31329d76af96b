"""BOP results files: `scene_id,im_id,obj_id,score,R,t,time`, with R row-major and t in millimetres."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import readable
from scenescope.errors import UserError
from scenescope.formats import tables
from scenescope.formats.questions import Incomplete, choice
from scenescope.formats.recording import Options, Recording
from scenescope.formats.rows import METRES, PoseRows, pose_rows, whole_numbers

COLUMNS = ("scene_id", "im_id", "obj_id", "score", "R", "t")
_WIDTHS = (1, 1, 1, 1, 9, 3)
_HEADER = (*COLUMNS, "time")


class SeveralScenes(Incomplete):
    def __init__(self, reason: str, scene_ids: list[int]) -> None:
        super().__init__(reason, choice("The scene", "detections.scene_id", scene_ids))
        self.scene_ids = scene_ids


def recognises(path: Path, access: Access) -> bool:
    try:
        return _layout(tables.glance(path, access), path) is not None
    except UserError:  # nearly BOP's header; reading it says what is amiss
        return True


def read(path: Path, options: Options, access: Access) -> Recording:
    layout = _layout(tables.head(readable(path, access)), path)
    assert layout is not None
    scenes: dict[str, int] = {}
    lines, rows = [], []
    for line, cells in tables.cells(path, layout):
        if (scene := scenes.get(cells[0])) is None:
            scene = scenes[cells[0]] = _scene_id(cells[0], f"{path}, line {line}")
        if scene == options.scene_id or options.scene_id is None:
            lines.append(line)
            rows.append(cells)
    scene_id = chosen_scene(sorted(set(scenes.values())), options.scene_id, path)

    def locate(row: int) -> str:
        return f"{path}, line {lines[row]}"

    frames, ids, scores, rotations, positions = (
        tables.numbers([row[column] for row in rows], COLUMNS[column], _WIDTHS[column], locate, layout.delimiter == ";")
        for column in range(1, len(COLUMNS))
    )
    unit = options.units or "mm"
    table = pose_rows(
        path,
        whole_numbers(frames[:, 0], "im_id", locate),
        whole_numbers(ids[:, 0], "obj_id", locate),
        rotations,
        positions * METRES[unit],
        locate,
        scores=scores[:, 0],
        lines=np.array(lines),
    )
    return Recording(table, unit=unit, scene_id=scene_id, sources=[path])


def chosen_scene(found: list[int], wanted: int | None, path: Path) -> int:
    """With none wanted, the file must hold a single scene."""
    listed = ", ".join(map(str, found[:20]))
    if not found:
        raise UserError(f"{path}: there are no rows. Choose another file.")
    if wanted is None and len(found) > 1:
        raise SeveralScenes(f"{path}: it holds scenes {listed}.", found)
    if wanted is not None and wanted not in found:
        raise UserError(f"{path}: there are no rows for scene {wanted}, only for {listed}. Choose another file.")
    return found[0] if wanted is None else wanted


def scenes_in(path: Path) -> frozenset[int]:
    """The scenes that a file has rows for; none if it is no results file."""
    status = path.stat()
    return _scenes_in(path, status.st_mtime_ns, status.st_size)


def results_text(scene_id: int, rows: PoseRows) -> str:
    matrices = rows.poses.matrix()
    numbers = np.c_[rows.frames, rows.ids, rows.scores, matrices[:, :3, :3].reshape(-1, 9), matrices[:, :3, 3] * 1000]
    line = f"{scene_id},%d,%d,%.3f,{' '.join(['%.6f'] * 9)},%.3f %.3f %.3f,-1\n"
    return "".join([",".join(_HEADER) + "\n", *(line % tuple(row) for row in numbers.tolist())])


@lru_cache(256)
def _scenes_in(path: Path, *_version: int) -> frozenset[int]:
    with suppress(UserError):
        if layout := _layout(tables.head(readable(path, UNRESTRICTED)), path):
            return frozenset(_scene_id(text, path) for text in {cells[0] for _, cells in tables.cells(path, layout)})
    return frozenset()


def _layout(lines: list[str], path: Path) -> tables.Layout | None:
    """From the header, or from the first row if that comes first."""
    wanted = [tables.plain(name) for name in COLUMNS]
    for index, line in enumerate(lines):
        for delimiter in tables.DELIMITERS:
            cells = line.split(delimiter)
            names = [tables.plain(cell) for cell in cells]
            if set(wanted) <= set(names):
                return tables.Layout(delimiter, tuple(map(names.index, wanted)), index + 1, _HEADER)
            if len(set(wanted) & set(names)) >= 3:
                absent = next(name for name in COLUMNS if tables.plain(name) not in names)
                raise UserError(
                    f"{path}, line {index + 1}: there is no column {absent!r}. BOP's are {','.join(_HEADER)}."
                )
            if len(cells) >= len(COLUMNS) and names[0].isdigit() and len(cells[4].split()) != 1:
                return tables.Layout(delimiter, tuple(range(len(COLUMNS))), index, _HEADER)
    return None


def _scene_id(text: str, where: object) -> int:
    if whole := re.fullmatch(r"\s*([0-9]{1,15})([.,]0*)?\s*", text):
        return int(whole[1])
    raise UserError(f"{where}: scene_id should be a whole number, but is {text[:40]!r}.")
