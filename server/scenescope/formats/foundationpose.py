"""FoundationPose's `ob_in_cam` folder: a 4×4 matrix a frame, in metres, of the mesh's origin. It names no object."""

from pathlib import Path

import numpy as np

from scenescope.access import Access
from scenescope.errors import UserError
from scenescope.formats.folders import absolute, by_frame, files_in, folders_in
from scenescope.formats.recording import Options, Recording
from scenescope.formats.rows import METRES, pose_rows, refuse_any
from scenescope.formats.tum import read_lines
from sgcore.arrays import Floats

_POSES = "ob_in_cam"


def recognises(path: Path, _: Access) -> bool:
    return bool(_pose_folders(path))


def home(path: Path) -> Path:
    """Where `cam_K.txt`, `rgb` and `mesh` would be."""
    return absolute(path).parent if absolute(path).name == _POSES else path


def read(path: Path, options: Options, access: Access) -> Recording:
    if not options.wants_rows:
        return Recording()
    frames, names, files, is_timed = list[int](), list[str](), list[Path](), False
    for folder in (folders := _pose_folders(path)):
        numbered, is_timed = by_frame(files_in(access.check(folder), (".txt",)))
        frames += numbered
        files += numbered.values()
        names += [absolute(folder).parent.name] * len(numbered)
    if not files:
        raise UserError(f"{folders[0]}: there is no pose in it, such as 000012.txt. Check the path.")
    matrices, unit = np.array([_matrix(file, access) for file in files]), options.units or "m"

    def locate(row: int) -> str:
        return str(files[row])

    transposed = np.abs(matrices[:, 3, :3]).max(1) > 1e-6
    refuse_any(transposed, locate, "the last row should be 0 0 0 1. If the matrix is transposed, turn it back.")
    rotations, positions = matrices[:, :3, :3].reshape(-1, 9), matrices[:, :3, 3] * METRES[unit]
    rows = pose_rows(path, np.array(frames), names, rotations, positions, locate, is_timed=is_timed)
    return Recording(rows, unit=unit, is_class_guessed=len(folders) == 1, sources=files)


def _pose_folders(path: Path) -> list[Path]:
    """One or, where a folder holds the runs on several objects over the same frames, one an object."""
    if not path.is_dir():
        return []
    if absolute(path).name == _POSES or (path / _POSES).is_dir():
        return [path if absolute(path).name == _POSES else path / _POSES]
    runs = [inner / _POSES for inner in folders_in(path) if (inner / _POSES).is_dir()]
    # Separate videos are numbered alike too; runs on one video have its images or intrinsics beside them.
    return runs if (path / "cam_K.txt").exists() or (path / "rgb").exists() else []


def _matrix(path: Path, access: Access) -> Floats:
    values = read_lines(path, access)[0]
    if values.size not in (12, 16):
        raise UserError(f"{path}: it should hold a 4×4 matrix, but has {values.size} numbers. Mend or remove it.")
    return np.r_[values.ravel(), 0, 0, 0, 1][:16].reshape(4, 4)
