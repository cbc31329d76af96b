"""Recognising scenes by their layout, without opening them."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scenescope.access import UNRESTRICTED, Access
from scenescope.errors import UserError
from scenescope.formats import bop
from scenescope.formats.bop_dataset import Dataset
from scenescope.formats.bop_results import scenes_in

SCENE_SUFFIXES = (".yaml", ".yml", ".json")
_DEEPEST = 6
_HEAD_BYTES = 1 << 16
_SCENE_KEYS = re.compile(rb"""\bobjects["']?\s*:.*\bname["']?\s*:|(^|[{,"])\s*bop["']?\s*:""", re.DOTALL | re.MULTILINE)
_SHAPE_KEYS = re.compile(rb"""\b(size|mesh|bop)["']?\s*:""")


@dataclass(frozen=True)
class FoundScene:
    name: str  # its folder's or file's
    path: Path  # for `open_sequence`
    results: tuple[Path, ...] = ()  # files of detections that have rows for it, beyond any that it names itself


def scene_file_in(folder: Path) -> Path | None:
    return next(filter(Path.is_file, (folder / f"scene{suffix}" for suffix in SCENE_SUFFIXES)), None)


def discover(path: Path, access: Access = UNRESTRICTED) -> list[FoundScene]:
    """The scenes at or below a path, in order of their paths. A file named outright always counts as one."""
    if access.allows(path) and path.is_file():
        return [FoundScene(path.resolve().parent.name if path.stem == "scene" else path.stem, path)]
    return _below(path, access, _DEEPEST, set())


def access_for(paths: Iterable[Path]) -> Access:
    """These paths, with the models and metadata of BOP scenes at them and the files that scene files among them name.

    Scene files that merely lie in a folder bring nothing, since anyone may have put them there.
    """
    roots = list(paths)
    for path in list(roots):
        if path.is_file() and path.suffix.lower() in SCENE_SUFFIXES:
            from scenescope.formats.scene_file import named_paths, read_document

            with suppress(UserError):  # opening it will say what is wrong
                roots += named_paths(read_document(path))
    for folder in list(filter(Path.is_dir, roots)):
        inside = (path for path in [folder, *folder.glob("[0-9]*")] if Access((folder,)).allows(path))
        if (scene := next(filter(bop.is_scene, inside), None)) and (dataset := Dataset.around(scene)).has_models:
            # What lies in the folder is readable already, unless it is a link that leads out.
            roots += [path for path in dataset.paths if not path.is_relative_to(folder.absolute())]
    return Access(tuple(roots))


def _below(folder: Path, access: Access, depth: int, visited: set[str]) -> list[FoundScene]:
    if not access.allows(folder) or (real := os.path.realpath(folder)) in visited:
        return []
    visited.add(real)
    try:
        if scene_file_in(folder):
            return [FoundScene(Path(real).name, folder)]
        if bop.is_scene(folder):
            return [FoundScene(bop.folder_name(folder), folder, _results(folder, access))]
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError:
        return []
    found = []
    for entry in entries:
        if entry.suffix.lower() in SCENE_SUFFIXES and access.allows(entry) and _looks_like_scene_file(entry):
            found.append(FoundScene(entry.stem, entry))
        elif depth and entry.name != "node_modules" and os.path.isdir(entry):  # noqa: PTH112 - never raises
            found += _below(entry, access, depth - 1, visited)
    return found


def _looks_like_scene_file(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
            return bool(_SHAPE_KEYS.search(head) and _SCENE_KEYS.search(head))
    return False


def _results(scene: Path, access: Access) -> tuple[Path, ...]:
    scene_id = bop.scene_id_of(scene)
    files = dict.fromkeys([*sorted(scene.absolute().glob("*.csv")), *Dataset.around(scene).result_files()])
    held = {path: scenes_in(path) for path in files if access.allows(path) and path.is_file()}
    return tuple(path for path, ids in held.items() if (len(ids) == 1 if scene_id is None else scene_id in ids))
