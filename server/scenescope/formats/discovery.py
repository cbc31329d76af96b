"""Finding scenes by their layout, without opening them."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import reading
from scenescope.errors import UserError
from scenescope.formats import bag, bop, dope, layouts, named_csv, scene_file, tum
from scenescope.formats.answers import named_paths
from scenescope.formats.bop_dataset import Dataset
from scenescope.formats.bop_results import scenes_in
from scenescope.formats.folders import files_in, folder_name, folders_in
from scenescope.formats.scene_objects import SceneDocument

SCENE_SUFFIXES = (".yaml", ".yml", ".json")
_DEEPEST = 6
_HEAD_BYTES = 1 << 16
_OBJECTS = re.compile(rb"""\bobjects["']?\s*:.*\bname["']?\s*:""", re.DOTALL)
_SHAPE = re.compile(rb"""\b(size|mesh)["']?\s*:""")
_DATA = re.compile(rb"""^(\s*\{?\s*")?data"?\s*:[ ]*[^\s\[{]""", re.MULTILINE)
_VERSION = re.compile(rb"""^(\xef\xbb\xbf)?(\s*\{?\s*")?version"?\s*:""", re.MULTILINE)


@dataclass(frozen=True)
class FoundScene:
    name: str  # its folder's or file's
    path: Path  # for `open_sequence`
    results: tuple[Path, ...] = ()  # detections for it, beyond its own


def document_at(path: Path, access: Access = UNRESTRICTED) -> SceneDocument:
    """The scene file at a path or, for data in another format, one that only names it."""
    with reading(path):
        if not access.check(path).exists():
            raise UserError(f"{path}: there is no such file or folder. Check the path.")
        if file := scene_file_at(path):
            return scene_file.read_document(file, access)
        if path.is_file() or layouts.format_of(path, access):
            return scene_file.implied_document(path, access)
    below = discover(path, access)
    cure = f"Choose one of those below it, such as {below[0].path}." if below else f"A scene is {layouts.KNOWN}."
    raise UserError(f"{path}: this folder is not a scene, and has no scene.yaml. {cure}")


def scene_file_in(folder: Path) -> Path | None:
    return next(filter(Path.is_file, (folder / f"scene{suffix}" for suffix in SCENE_SUFFIXES)), None)


def scene_file_at(path: Path) -> Path | None:
    if path.is_dir():
        return scene_file_in(path)
    return path if path.suffix.lower() in SCENE_SUFFIXES and not dope.recognises(path, UNRESTRICTED) else None


def discover(path: Path, access: Access = UNRESTRICTED) -> list[FoundScene]:
    """The scenes at or below a path, in order of their paths. A file named outright always counts as one."""
    if access.allows(path) and path.is_file():
        return [FoundScene(scene_file.name_of(path), path)]
    return _below(path, access, _DEEPEST, set())


def access_for(paths: Iterable[Path]) -> Access:
    """These paths, with the models and metadata of scenes at them and the files that scene files among them name.

    Scene files that merely lie in a folder bring nothing, since anyone may have put them there.
    """
    roots = list(paths)
    for path in list(roots):
        if path.is_file() and scene_file_at(path):
            with suppress(UserError):  # opening it will say what is wrong
                roots += named_paths(scene_file.read_document(path))
    for folder in list(filter(Path.is_dir, roots)):
        inside = (path for path in [folder, *folder.glob("[0-9]*")] if path.is_dir() and Access((folder,)).allows(path))
        brought = (found.brings(path) for path in inside if (found := layouts.format_of(path, UNRESTRICTED)))
        # What lies in the folder is readable already, unless it is a link that leads out.
        roots += [path for path in next(brought, []) if not path.absolute().is_relative_to(folder.absolute())]
    return Access(tuple(roots))


def _below(folder: Path, access: Access, depth: int, visited: set[str]) -> list[FoundScene]:
    if not access.allows(folder) or (real := os.path.realpath(folder)) in visited:
        return []
    visited.add(real)
    try:
        if scene_file_in(folder):
            return [FoundScene(Path(real).name, folder)]
        form, detectors = None, []
        with suppress(UserError):  # a link that leads out; other scenes may still lie here
            form = layouts.format_of(folder, access)
            detectors = tum.detector_folders(folder, access) if form is layouts.TUM else []
        files = list(filter(access.allows, files_in(folder, (*SCENE_SUFFIXES, *bag.SUFFIXES, *named_csv.SUFFIXES))))
        named = (file for file in files if not file.name[0].isdigit() or form is None)  # not each of a video's frames
        found = [FoundScene(file.stem, file) for file in named if _looks_like_scene_file(file)]
        if form is layouts.BOP:
            return [FoundScene(folder_name(folder), folder, _bop_results(folder, access)), *found]
        if form not in (None, layouts.TUM, layouts.TABLE_FOLDER):
            return found or [FoundScene(folder_name(folder), folder)]
        # Loose files count only where no scene file ties them together, and other scenes may lie below them.
        if form and not found:
            found = [FoundScene(folder_name(folder), folder, tuple(detectors[1:]))]
        elif not found:
            tables = (file for file in files if file.suffix.lower() in named_csv.SUFFIXES)
            found = [FoundScene(file.stem, file) for file in tables if named_csv.recognises(file, access)]
        found += [FoundScene(file.stem, file) for file in files if file.suffix.lower() in bag.SUFFIXES]
    except OSError:
        return []
    for inner in folders_in(folder) if depth else []:
        if inner.name != "node_modules" and inner not in detectors:
            found += _below(inner, access, depth - 1, visited)
    return sorted(found, key=lambda scene: scene.path)


def _looks_like_scene_file(path: Path) -> bool:
    with suppress(OSError):
        if path.suffix.lower() in SCENE_SUFFIXES and path.is_file():
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
            return bool(
                (_SHAPE.search(head) and _OBJECTS.search(head)) or (_VERSION.search(head) and _DATA.search(head))
            )
    return False


def _bop_results(scene: Path, access: Access) -> tuple[Path, ...]:
    scene_id = bop.scene_id_of(scene)
    files = dict.fromkeys([*sorted(scene.absolute().glob("*.csv")), *Dataset.around(scene).result_files()])
    held = {path: scenes_in(path) for path in files if access.allows(path) and path.is_file()}
    return tuple(path for path, ids in held.items() if (len(ids) == 1 if scene_id is None else scene_id in ids))
