"""Listing folders, and telling frames by their files' names."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats.rows import timestamps

_DATE = re.compile(r"(?<![0-9])1[0-9]{9}(\.[0-9]+|([0-9]{3}){1,3})(?![0-9])")  # since 1970, finer than in seconds


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """By name, without hidden ones; none if the folder cannot be listed."""
    return [folder / name for name in _names(folder, is_folder=False) if name.lower().endswith(suffixes)]


def folders_in(folder: Path) -> list[Path]:
    return [folder / name for name in _names(folder, is_folder=True)]


def folder_name(folder: Path) -> str:
    return folder.resolve().name if folder.name in ("", "..") else folder.name


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - keeps links, since a data set's layout may be made of them


def by_frame(paths: Iterable[Path]) -> tuple[dict[int, Path], bool]:
    """Files by the last number in their names, or by the timestamps there; and which of the two it is."""
    paths = [path for path in paths if re.search("[0-9]", path.stem)]
    if not paths:
        return {}, False
    limits.check(len(paths), limits.FRAMES, "frames", paths[0].parent, "Split the video.")
    dates = [date[0] for path in paths if (date := _DATE.search(path.stem))]
    if is_timed := len(dates) == len(paths):
        frames = timestamps(np.array(dates, float), lambda row: str(paths[row])).tolist()
    else:
        frames = [int(re.findall("[0-9]+", path.stem)[-1]) for path in paths]
    found: dict[int, Path] = {}
    for frame, path in zip(frames, paths, strict=True):
        if frame >= 2**53:
            raise UserError(f"{path}: the number in its name is too large for a frame id. Number the files from 0.")
        if (earlier := found.setdefault(frame, path)).stem != path.stem:
            raise UserError(
                f"{path.parent}: {earlier.name} and {path.name} have the same frame number. Move one away or, "
                "for images, choose with a pattern, as in `images: frames/*-color.png`."
            )
    return found, is_timed


def _names(folder: Path, is_folder: bool) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        shown = (entry for entry in entries if not entry.name.startswith("."))
        return sorted(entry.name for entry in shown if _is_folder(entry) == is_folder)
    return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):  # a loop of links
        return entry.is_dir()
    return False
