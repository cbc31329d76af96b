"""DOPE's and NDDS's JSON: a file a frame, whose `objects` have `class`, `location` and `quaternion_xyzw`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scenescope.access import Access
from scenescope.documents import read_mapping
from scenescope.errors import UserError
from scenescope.formats import beside, calibration, dope_cuboids, images, tables
from scenescope.formats.bop_frames import numbers
from scenescope.formats.folders import by_frame, files_in, folders_in
from scenescope.formats.recording import Footage, Options, Recording
from scenescope.formats.rows import METRES, Unit, pose_rows
from sgcore.arrays import Floats
from sgcore.geometry.camera import Camera
from sgcore.geometry.shape import Shape

_OBJECT_SETTINGS, _VIEW = "_object_settings.json", "camera_view_matrix"
_UNPERMUTE = np.array([[0, 0, 1], [1, 0, 0], [0, -1, 0]])  # from Unreal's left-handed axes
_MOST_GLANCED = 8

Record = dict[str, Any]


def recognises(path: Path, access: Access) -> bool:
    return bool(_folders(path, access)) if path.is_dir() else _is_frame(path, access)


def pictures(path: Path, access: Access) -> Footage:
    """Those named like a frame's file; NDDS puts depth and masks beside them."""
    files = _frame_files(_folders(path, access)[0], access) if path.is_dir() else [path]
    stems = {file.stem for file in files}
    named = [file for file in files_in(files[0].parent, images.SUFFIXES) if file.stem in stems and access.allows(file)]
    frames, is_timed = _numbered(files)
    by_stem = {file.stem: file for file in named}
    found = {frame: by_stem[file.stem] for frame, file in frames.items() if file.stem in by_stem}
    return Footage(images=found, images_are_timed=is_timed and bool(found))


def read(path: Path, options: Options, access: Access) -> Recording:
    records, frames, places, run_on, sources = list[Record](), [], list[str](), list[int](), list[Path]()
    generator: Record | None = None  # DOPE's generator alone puts intrinsics in each frame, and it writes metres
    for files in [_frame_files(folder, access) for folder in _folders(path, access)] if path.is_dir() else [[path]]:
        numbered, is_timed = _numbered(files)
        for frame, file in numbered.items():
            objects, camera_data = _content(file, access)
            generator = generator or (camera_data if "intrinsics" in camera_data else None)
            records += objects
            frames += [frame] * len(objects)
            places += [f"{file}, objects[{index}]" for index in range(len(objects))]
        run_on += numbered
        sources += numbered.values()

    unit: Unit = options.units or ("m" if generator else "cm")
    folder, notices = sources[0].parent, list[str]()
    camera = _camera(generator, folder, access, sources)
    boxes = dope_cuboids.Boxes(records, *_poses(records, places), camera if generator else None)
    if boxes.camera is None and boxes.rotations.shape[1] == 4:
        # So it is in DOPE's own sample data.
        swapped = replace(boxes, rotations=np.roll(boxes.rotations, -1, 1))
        if swapped.camera is not None:
            boxes = swapped
            notices.append(f"{path}: quaternion_xyzw was read as w, x, y, z, since only that fits projected_cuboid.")
    rows = pose_rows(
        path,
        np.array(frames, int),
        [record["class"] for record in records],
        boxes.rotations,
        boxes.positions * METRES[unit],
        places.__getitem__,
        is_timed=is_timed,
        run_on=tuple(run_on),
    )
    recorded, footage = _recorded_sizes(folder / _OBJECT_SETTINGS, access, sources), pictures(path, access)
    if camera is None and footage.images and (camera := boxes.camera):
        notices.append(f"{path}: the intrinsics were worked out from projected_cuboid.")

    def shape_of(kind: str) -> Shape | None:
        box = boxes.stated(kind) or recorded.get(kind)
        if box is None and (box := boxes.fitted(kind)) is not None:
            notices.append(f"{path}: sizes were worked out from projected_cuboid. A scene file can state them instead.")
        return box and Shape(box[0] * METRES[unit], box[1] * METRES[unit])

    footage = replace(footage, camera=camera)
    return Recording(rows if options.wants_rows else None, footage, unit, shape_of, sources=sources, notices=notices)


def _is_frame(path: Path, access: Access) -> bool:
    text = "".join(tables.glance(path, access)) if path.suffix.lower() == ".json" else ""
    return '"camera_data"' in text or ('"objects"' in text and '"location"' in text and '"size"' not in text)


def _frame_files(folder: Path, access: Access) -> list[Path]:
    """Of a stereo pair, such as `000000.left.json` and `000000.right.json`, the left."""
    files = [file for file in files_in(folder, (".json",)) if not file.name.startswith(("_", "scene.", "camera"))]
    files = [file for file in files if not file.stem.endswith(".right")] or files
    return files if any(_is_frame(file, access) for file in files[:_MOST_GLANCED]) else []


def _numbered(files: list[Path]) -> tuple[dict[int, Path], bool]:
    numbered, is_timed = by_frame(files)
    return (numbered, is_timed) if numbered else (dict(enumerate(files)), False)


def _folders(folder: Path, access: Access) -> list[Path]:
    """The folder itself or, as DOPE is run once a class, those below it if they have the same frames."""
    if _frame_files(folder, access):
        return [folder]
    runs = {inner: files for inner in folders_in(folder) if (files := _frame_files(inner, access))}
    if len(runs) < 2 or len({tuple(file.name for file in files) for files in runs.values()}) > 1:
        return []
    heads = [["".join(tables.glance(file, access)) for file in files[:_MOST_GLANCED]] for files in runs.values()]
    classes = [name for texts in heads for name in set(re.findall(r'"class"\s*:\s*"(.*?)"', "".join(texts)))]
    is_rendered = any(re.search(r'"camera_data"\s*:\s*\{\s*"', texts[0]) for texts in heads)
    return [] if is_rendered or len(set(classes)) < len(classes) else list(runs)


def _content(path: Path, access: Access) -> tuple[list[Record], Record]:
    """A frame's objects, and its camera_data."""
    content = read_mapping(path, access)
    if not isinstance(objects := content.get("objects"), list):
        raise UserError(f"{path}: it has no list `objects`, as DOPE's files do. Move it out of this folder.")
    camera_data = content["camera_data"] if isinstance(content.get("camera_data"), dict) else {}
    for index, record in enumerate(objects):
        if not isinstance(record, dict) or not isinstance(record.get("class"), str):
            raise UserError(f"{path}, objects[{index}]: it should have a class, in quotes.")
        record[_VIEW] = camera_data.get(_VIEW)
    return objects, camera_data


def _poses(records: list[Record], places: list[str]) -> tuple[Floats, Floats]:
    """Quaternions as wxyz, or else matrices, and positions in the file's unit. DOPE writes null where PnP fails."""

    def values(key: str, count: int) -> Floats:
        blank = [{key: [None] * count} if record.get("location", 0) is None else record for record in records]
        return numbers(blank, key, count, places.__getitem__, allow_nan=True)

    def transposed(key: str) -> Floats:
        return values(key, 16).reshape(-1, 4, 4).transpose(0, 2, 1)

    first = next((record for record in records if record.get("location", 0) is not None), {"quaternion_xyzw": None})
    if first.get(_VIEW) and first.get("local_to_world_matrix") and first.get("provenance") == "nvisii":
        # This generator takes its quaternion from a matrix that may scale the mesh, which spoils it.
        scaled = (transposed(_VIEW) @ transposed("local_to_world_matrix"))[:, :3, :3]
        return (scaled / np.linalg.norm(scaled, axis=1, keepdims=True).clip(1e-12)).reshape(-1, 9), values(
            "location", 3
        )
    if "quaternion_xyzw" in first:
        return np.roll(values("quaternion_xyzw", 4), 1, 1), values("location", 3)
    if "quaternion_wxyz" in first:
        return values("quaternion_wxyz", 4), values("location", 3)
    if "pose_transform_permuted" in first:
        matrices = transposed("pose_transform_permuted")
        return (matrices[:, :3, :3] @ _UNPERMUTE).reshape(-1, 9), matrices[:, :3, 3]
    problem = (
        "'quaternion' does not say in which order its numbers are" if "quaternion" in first else "it has no rotation"
    )
    raise UserError(f"{places[records.index(first)]}: {problem}. Name it quaternion_xyzw or quaternion_wxyz.")


def _camera(camera_data: Record | None, folder: Path, access: Access, sources: list[Path]) -> Camera | None:
    if camera_data is not None:
        try:
            return calibration.from_keys(camera_data["intrinsics"], camera_data, sources[0])
        except (KeyError, TypeError, ValueError, OverflowError):
            raise UserError(
                f"{sources[0]}: camera_data's intrinsics should be the numbers fx, fy, cx and cy."
            ) from None
    if len(files := beside.calibrations(folder, access)) != 1:
        return None
    sources.append(files[0])
    return calibration.read_camera(files[0], access)


def _recorded_sizes(path: Path, access: Access, sources: list[Path]) -> dict[str, dope_cuboids.Box]:
    if not access.allows(path) or not path.is_file():
        return {}
    sources.append(path)
    entries = read_mapping(path, access).get("exported_objects")
    if not isinstance(entries, list):
        raise UserError(f"{path}: it should have a list `exported_objects`, each with class and cuboid_dimensions.")
    sizes = numbers(entries, "cuboid_dimensions", 3, lambda row: f"{path}, exported_objects[{row}]")
    return {
        str(entry.get("class")): (size, np.zeros(3))
        for entry, size in zip(entries, sizes, strict=True)
        if size.min() > 0
    }
