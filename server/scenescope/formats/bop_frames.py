"""BOP's per-frame JSON files: cameras, true poses and, beyond BOP, true supports."""

from pathlib import Path
from typing import Any

import numpy as np

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import read_mapping
from scenescope.errors import UserError
from scenescope.formats.recording import Supports
from scenescope.formats.rows import METRES, Locate, PoseRows, checked_poses, refuse_any
from sgcore.arrays import Floats
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose


def read_cameras(path: Path, access: Access) -> tuple[dict[int, Camera], dict[int, Pose], list[str]]:
    """Each frame's intrinsics and `T_world_camera`, and notices. Extrinsics are there for all frames or none."""
    by_frame = _by_frame(path, access)
    frames, records = list(by_frame), list(by_frame.values())

    def locate(row: int) -> str:
        return f"{path}, frame {frames[row]}"

    matrices = numbers(records, "cam_K", 9, locate)
    refuse_any(
        (matrices[:, [0, 4]] <= 0).any(1) | (matrices[:, 6:] != (0, 0, 1)).any(1),
        locate,
        "cam_K should be row-major: fx, 0, cx, 0, fy, cy, 0, 0, 1, with positive focal lengths.",
    )
    values = matrices[:, [0, 4, 2, 5]].tolist()
    intrinsics = {frame: Camera(fx, fy, cx, cy, 0, 0) for frame, (fx, fy, cx, cy) in zip(frames, values, strict=True)}
    posed = np.array([record.get("cam_R_w2c") is not None for record in records], bool)
    if not posed.all():
        partial = [f"{locate(int(posed.argmin()))}: cam_R_w2c is missing, so no frame's extrinsics are used."]
        return intrinsics, {}, partial if posed.any() else []
    poses = _poses(records, "w2c", locate).inverse()
    return intrinsics, {frame: poses[row] for row, frame in enumerate(frames)}, []


def read_truth(path: Path, access: Access) -> PoseRows:
    frames, records = [], []
    for frame, objects in _by_frame(path, access).items():
        if not isinstance(objects, list):
            raise UserError(f"{path}, frame {frame}: expected a list of objects, each with obj_id and a pose.")
        frames += [frame] * len(objects)
        records += objects

    def locate(row: int) -> str:
        return f"{path}, frame {frames[row]}"

    ids = numbers(records, "obj_id", 1, locate)[:, 0].astype(int)
    return PoseRows(path, np.array(frames, int), ids, np.ones(len(ids)), _poses(records, "m2c", locate))


def read_supports(path: Path, access: Access) -> dict[int | None, Supports]:
    supports: dict[int | None, Supports] = {}
    for key, parents in read_mapping(path, access, limits.DATA_BYTES).items():
        if not isinstance(parents, dict) or not all(isinstance(names, list) for names in parents.values()):
            raise UserError(f'{path}, frame {key}: expected lists of supports, such as {{"mug": ["table"]}}.')
        frame = None if key == "all" else whole_key(key, path)
        supports[frame] = {child: tuple(map(str, names)) for child, names in parents.items()}
    return supports


def whole_key(key: str, path: Path) -> int:
    if not key.strip().isdecimal() or len(key) > 15:
        raise UserError(f"{path}: the key {key[:40]!r} should be a whole number, the id of a frame or an object.")
    return int(key)


def numbers(records: list[Any], key: str, count: int, locate: Locate, allow_nan: bool = False) -> Floats:
    """(records, count) finite numbers. Only a failure looks at single records."""

    def gathered(some: list[Any]) -> Floats | None:
        try:
            values = np.array([record[key] for record in some], float).reshape(len(some), count)
        except (KeyError, IndexError, TypeError, ValueError, OverflowError):
            return None
        return values if ((np.abs(values) < 1e15) | (allow_nan & np.isnan(values))).all() else None

    if (values := gathered(records)) is not None:
        return values
    rows = []
    for row, record in enumerate(records):
        if (values := gathered([record])) is None:
            expected = "a number" if count == 1 else f"a list of {count} numbers"
            raise UserError(f"{locate(row)}: {key} is missing or wrong. It should be {expected}.")
        rows.append(values)
    return np.concatenate(rows)


def _by_frame(path: Path, access: Access) -> dict[int, Any]:
    records = read_mapping(path, access, limits.DATA_BYTES)
    limits.check(len(records), limits.FRAMES, "frames", path, "Split the video.")
    return {whole_key(key, path): record for key, record in records.items()}


def _poses(records: list[Any], direction: str, locate: Locate) -> Pose:
    positions = numbers(records, f"cam_t_{direction}", 3, locate) * METRES["mm"]
    return checked_poses(numbers(records, f"cam_R_{direction}", 9, locate), positions, locate)
