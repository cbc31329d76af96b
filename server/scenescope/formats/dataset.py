"""A data set: the scenes at or below a path, each with its rows of one detector's results."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os.path import commonpath
from pathlib import Path

from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import reading, suggestion
from scenescope.errors import UserError
from scenescope.formats import bop, bop_results, layouts, scene_file
from scenescope.formats.discovery import discover, document_at
from scenescope.formats.folders import absolute
from scenescope.formats.recording import Options
from scenescope.sequence import Sequence


@dataclass(frozen=True)
class Member:
    name: str  # unique in its data set
    path: Path
    detections: Path | None  # None: the scene's own
    access: Access = UNRESTRICTED

    def open(self) -> Sequence:
        return scene_file.read_scene(document_at(self.path, self.access), self.detections)


@dataclass(frozen=True)
class Dataset:
    scenes: tuple[Member, ...]  # never empty; none is read until it is opened
    notices: tuple[str, ...] = ()


def open_dataset(
    path: Path, detections: Path | None = None, access: Access = UNRESTRICTED, only: Iterable[str | int] | int = ()
) -> Dataset:
    """`detections` is one file for all the scenes, or the name of one that each scene's folder has.

    `only` chooses scenes by name or number. Those for which the file has no rows are left out, with a notice.
    """
    only = [only] if isinstance(only, str | int) else only
    if not access.check(path).exists():
        raise UserError(f"{path}: there is no such file or folder. Check the path.")
    found = [each for each in discover(path, access) if not detections or absolute(each.path) != absolute(detections)]
    if not found:
        raise UserError(f"{path}: there are no scenes in it. A scene is a scene file, or {layouts.KNOWN}.")
    scenes = [Member(each.name, each.path, detections, access) for each in found]
    if detections is None:
        return Dataset(_chosen(scenes, only, path))
    if not access.check(detections).exists():
        scenes = [replace(each, detections=each.path / detections) for each in scenes]
        if not any(access.allows(each.path / detections) and (each.path / detections).exists() for each in scenes):
            raise UserError(f"{detections}: there is no such file or folder. Check the path.")
        return Dataset(_chosen(scenes, only, path))
    split = _of_split(scenes, detections)
    chosen = _chosen(split, only, path)
    dataset = Dataset(chosen) if len(found) == 1 else _sharing(chosen, detections, access)
    if len(split) == len(scenes):
        return dataset
    notice = f"Only the scenes in {split[0].path.parent.name} are taken, since {detections.name} is named for them."
    return replace(dataset, notices=(notice, *dataset.notices))


def _of_split(scenes: list[Member], detections: Path) -> list[Member]:
    """BOP numbers each split's scenes afresh, and names a results file METHOD_DATASET-SPLIT[-TYPE][_ID].csv."""

    def is_named(split: str) -> bool:
        return any(f"-{split.replace('_', '-')}{end}" in f"{detections.stem}_" for end in "_-")

    splits = {each.path.parent.name for each in scenes}
    named = set(filter(is_named, splits)) or {split for split in splits if is_named(split.partition("_")[0])}
    return [each for each in scenes if each.path.parent.name in named] or scenes


def _chosen(scenes: list[Member], only: Iterable[str | int], path: Path) -> tuple[Member, ...]:
    if len({each.name for each in scenes}) < len(scenes):
        root = commonpath([absolute(each.path) for each in scenes])
        scenes = [replace(each, name=absolute(each.path).relative_to(root).as_posix()) for each in scenes]
    wanted = {_plain(name): name for name in map(str, only)}
    for name in sorted(wanted.keys() - {_plain(each.name) for each in scenes}):
        cure = suggestion(wanted[name], [each.name for each in scenes])
        raise UserError(f"{path}: there is no scene {wanted[name]!r} in it. {cure}")
    return tuple(each for each in scenes if not wanted or _plain(each.name) in wanted)


def _plain(name: str) -> str:
    return str(int(name)) if name.isdecimal() else name


def _sharing(scenes: tuple[Member, ...], detections: Path, access: Access) -> Dataset:
    held, by_id, left_out = _scene_ids_in(detections, access), dict[int | None, Member](), []
    if held is None and len(scenes) == 1:
        return Dataset(scenes)
    if held is None:
        raise UserError(
            f"{detections}: its rows do not say which of the {len(scenes)} scenes they are of. "
            "Add a column scene_id, or give one scene."
        )
    kept = []
    for scene in scenes:
        try:
            scene_id = _scene_id(scene)
        except UserError:  # opening it says what is wrong, and does not stop the others
            kept.append(scene)
            continue
        if scene_id not in held and (scene_id is not None or len(scenes) > 1):
            left_out.append(scene.name)
        elif (other := by_id.setdefault(scene_id, scene)) is not scene:
            raise UserError(
                f"{other.path} and {scene.path} are both scene {scene_id}, so the rows of {detections} could be "
                "of either. Give the folder of one split, or choose with --scenes."
            )
        else:
            kept.append(scene)
    if not kept:
        raise UserError(
            f"{detections}: it has rows for scenes {_listed(sorted(held))}, but for none of {_listed(left_out)}. "
            "Choose another file."
        )
    notice = f"Left out, since {detections.name} has no rows for them: {_listed(left_out)}."
    return Dataset(tuple(kept), (notice,) if left_out else ())


def _scene_id(scene: Member) -> int | None:
    document = document_at(scene.path, scene.access)
    stated = document.keys.detections.scene_id
    return bop.scene_id_of(document.data) if stated is None and document.data else stated


def _scene_ids_in(detections: Path, access: Access) -> frozenset[int] | None:
    """None if its rows name no scene."""
    with reading(detections):
        if detections.is_file() and (held := bop_results.scenes_in(detections)):
            return held
        try:
            scene_id = layouts.read(detections, Options(), access).scene_id
        except bop_results.SeveralScenes as several:
            return frozenset(several.scene_ids)
    return None if scene_id is None else frozenset([scene_id])


def _listed(names: list[str] | list[int]) -> str:
    return ", ".join(map(str, names[:20])) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
