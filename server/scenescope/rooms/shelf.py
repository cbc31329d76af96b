"""Finding rooms and grammars below a folder, by their names and first lines and without opening them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from scenescope.access import Access
from scenescope.formats import models
from scenescope.formats.discovery import SCENE_SUFFIXES
from scenescope.formats.folders import files_in, folders_in
from scenescope.rooms.labels import is_labels_file
from scenescope.rooms.room import MESHES_OF_A_SCENE_FILE, SUFFIXES

_DEEPEST = 6
_HEAD_BYTES = 1 << 14
_KEY = re.compile(rb"""\b([a-z_]+)["']?\s*:""")
_OF_A_VIDEO = {b"camera", b"images", b"detections", b"data", b"simulation"}


@dataclass(frozen=True)
class Found:
    path: Path
    kind: Literal["room", "labelled room", "grammar"]


def found_below(path: Path, access: Access) -> Iterator[Found]:
    """A file that is named outright counts if it could be a room."""
    if path.is_dir():
        yield from _below(path, access, _DEEPEST, set())
    elif is_labels_file(path):
        yield Found(path, "labelled room")
    elif path.suffix.lower() in SUFFIXES and (found := _recognised(path)):
        yield found


def _below(folder: Path, access: Access, depth: int, visited: set[str]) -> Iterator[Found]:
    if not access.allows(folder) or (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    if (folder / "models_info.json").exists():
        return  # the single objects of a BOP data set
    files = (file for file in files_in(folder, SUFFIXES) if not is_labels_file(file) and access.allows(file))
    yield from filter(None, map(_recognised, files))
    for inner in folders_in(folder) if depth else []:
        if inner.name != "node_modules":
            yield from _below(inner, access, depth - 1, visited)


def _recognised(path: Path) -> Found | None:
    if path.suffix.lower() in models.SUFFIXES:
        return None if MESHES_OF_A_SCENE_FILE.search(path.name) else Found(path, "room")
    with suppress(OSError):
        if path.suffix.lower() in SCENE_SUFFIXES and path.is_file():
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
            keys = set(_KEY.findall(head))
            if {b"objects", b"name", b"position"} <= keys and not keys & _OF_A_VIDEO:
                return Found(path, "labelled room" if b"label" in keys else "room")
            if b'"scenescope grammar"' in head:
                return Found(path, "grammar")
    return None
