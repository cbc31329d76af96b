"""A video of YCB-Video in its own layout: `000001-meta.mat` with the true poses, beside `000001-color.png`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenescope.access import Access
from scenescope.documents import read_text, readable
from scenescope.errors import UserError
from scenescope.formats import calibration, images
from scenescope.formats.folders import absolute, by_frame, files_in, folder_name
from scenescope.formats.matlab import small_arrays
from scenescope.formats.meshes import shape_with_mesh
from scenescope.formats.recording import Footage, Options, Recording
from scenescope.formats.rows import checked_poses, pose_rows, whole_numbers
from scenescope.formats.tum import read_lines
from sgcore.arrays import Floats
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry

_KEYS = ("cls_indexes", "poses", "intrinsic_matrix", "rotation_translation_matrix")


def recognises(path: Path, _: Access) -> bool:
    return bool(files_in(path, ("-meta.mat",)))


def brings(folder: Path) -> list[Path]:
    """The data set's list of classes, and its models."""
    above = absolute(folder).parents
    root = next((root for root in above[:2] if (root / "image_sets/classes.txt").is_file()), None)
    return [root / "image_sets/classes.txt", root / "models"] if root else []


def pictures(folder: Path, access: Access) -> Footage:
    return images.numbered(files_in(folder, ("-color.png", "-color.jpg")), access)


def read(folder: Path, _options: Options, access: Access) -> Recording:
    files = by_frame(files_in(folder, ("-meta.mat",)))[0]
    records = {frame: _record(file, access) for frame, file in files.items()}
    frames = [frame for frame, record in records.items() for _ in record["cls_indexes"]]

    def locate(row: int) -> str:
        return str(files[frames[row]])

    ids, poses = (np.concatenate([record[key] for record in records.values()]) for key in _KEYS[:2])
    ids = whole_numbers(ids, "cls_indexes", locate)
    truth = pose_rows(folder, np.array(frames, int), ids, poses[:, :, :3].reshape(-1, 9), poses[:, :, 3], locate)
    first = next(iter(records))
    camera = calibration.from_matrix(records[first]["intrinsic_matrix"].ravel().tolist(), (0, 0), files[first])
    footage = replace(pictures(folder, access), camera=camera, truth=truth)
    if posed := [frame for frame, record in records.items() if _KEYS[3] in record]:
        matrices = np.array([records[frame][_KEYS[3]] for frame in posed])
        T_camera_world = checked_poses(
            matrices[:, :, :3].reshape(-1, 9), matrices[:, :, 3], lambda at: str(files[posed[at]])
        )
        inverse = T_camera_world.inverse()
        footage = replace(footage, extrinsics={frame: inverse[row] for row, frame in enumerate(posed)})

    sources, names, models = list(files.values()), list[str](), None
    if (around := brings(folder)) and access.allows(around[0]):
        sources.append(around[0])
        names, models = read_text(around[0], access).split(), around[1]
    return Recording(
        footage=footage,
        shape_of=lambda kind: _shape(models / kind, access, sources) if models and kind in names else None,
        class_ids={name: id_ for id_, name in enumerate(names, 1)},
        scene_id=int(name) if (name := folder_name(folder)).isdecimal() else None,
        sources=sources,
    )


def _record(path: Path, access: Access) -> dict[str, Floats]:
    try:
        record = small_arrays(readable(path, access).read_bytes(), _KEYS)
        record["intrinsic_matrix"] = record["intrinsic_matrix"].reshape(3, 3)
        record["cls_indexes"] = record["cls_indexes"].ravel()
        # MATLAB drops the last axis if there is a single object.
        record["poses"] = record["poses"].reshape(3, 4, len(record["cls_indexes"])).transpose(2, 0, 1)
        if _KEYS[3] in record:
            record[_KEYS[3]] = record[_KEYS[3]].reshape(-1, 4)[:3].reshape(3, 4)
    except (KeyError, ValueError) as error:
        raise UserError(
            f"{path}: it should be a MATLAB file (before version 7.3) with cls_indexes, poses as 3×4×N, "
            f"and intrinsic_matrix ({error}{' is missing' * isinstance(error, KeyError)})."
        ) from None
    return record


def _shape(folder: Path, access: Access, sources: list[Path]) -> Shape | None:
    files = [folder / name for name in ("textured_simple.obj", "textured.obj", "points.xyz")]
    if (file := next(filter(Path.is_file, files), None)) is None:
        return None
    sources.append(file)
    if file.suffix == ".obj":
        return shape_with_mesh(file, 1.0, access, Symmetry(), None, None, "")
    points = read_lines(file, access, 3)[0]
    if not len(points) or not np.isfinite(points).all() or not np.ptp(points, axis=0).any():
        raise UserError(f"{file}: each line should hold a point of the object's surface: x y z.")
    return Shape(np.ptp(points, axis=0), (points.min(0) + points.max(0)) / 2)
