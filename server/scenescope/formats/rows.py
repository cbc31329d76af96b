"""Tables of poses as every reader yields them, and the checks that they all pass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from scenescope import limits
from scenescope.errors import UserError
from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose

Unit = Literal["m", "cm", "mm"]
METRES: dict[Unit, float] = {"m": 1.0, "cm": 0.01, "mm": 0.001}
Locate = Callable[[int], str]  # from a row's index to its file and line or key

ROTATION_TOLERANCE = 0.02
FARTHEST = 1e7  # metres; map coordinates fit, and squares cannot overflow
_NEAREST_DIAMETERS, _FARTHEST_DIAMETERS = 0.5, 200  # closer, the camera is inside; farther, a few pixels are left
_OPENCV_FROM_OPENGL = Pose(np.array([0.0, 1.0, 0.0, 0.0]), np.zeros(3))


@dataclass(frozen=True)
class DetectionSource:
    """A file of detections, and what its format does not record."""

    path: Path
    units: Unit | None = None  # None: the format's own
    axes: Literal["opencv", "opengl"] = "opencv"
    scene_id: int | None = None
    empty_frames: Literal["not_run", "missed"] = "not_run"


@dataclass(frozen=True, eq=False)
class PoseRows:
    path: Path
    frames: Ints
    ids: Ints  # of each row's class
    scores: Floats
    poses: Pose  # T_camera_model, in metres
    lines: Ints | None = None
    missed_frames: tuple[int, ...] = ()  # where a row said that nothing was found

    def take(self, rows: Ints | Bools) -> "PoseRows":
        lines = None if self.lines is None else self.lines[rows]
        chosen = self.frames[rows], self.ids[rows], self.scores[rows], self.poses[rows]
        return PoseRows(self.path, *chosen, lines, self.missed_frames)

    def locate(self, row: int) -> str:
        place = f"frame {self.frames[row]}" if self.lines is None else f"line {self.lines[row]}"
        return f"{self.path}, {place}"

    def from_opengl(self) -> "PoseRows":
        return replace(self, poses=_OPENCV_FROM_OPENGL @ self.poses)

    def by_frame(self) -> Iterator[tuple[int, list[int], Floats, Pose]]:
        """Each frame's ids, scores and poses, in the file's order."""
        rows = self.take(self.frames.argsort(kind="stable"))
        frames, starts, counts = np.unique(rows.frames, return_index=True, return_counts=True)
        limits.check(counts.max(initial=0), limits.ROWS_PER_FRAME, "rows in a frame", self.path, "Keep the best.")
        ids = rows.ids.tolist()
        for frame, start, stop in zip(frames.tolist(), starts.tolist(), (starts + counts).tolist(), strict=True):
            yield frame, ids[start:stop], rows.scores[start:stop], rows.poses[start:stop]


def is_miss(rotations: Floats, positions: Floats) -> Bools:
    """Detectors write zeros or NaN for an object that they did not find. Both arrays have one row a pose."""
    return np.asarray(np.isnan(np.c_[rotations, positions]).any(1) | ~rotations.any(1) | ~positions.any(1))


def refuse_any(wrong: Bools, locate: Locate, message: str) -> None:
    if wrong.any():
        raise UserError(f"{locate(int(wrong.argmax()))}: {message}")


def checked_poses(rotations: Floats, positions: Floats, locate: Locate) -> Pose:
    """From (N, 9) row-major rotations, repaired if they are nearly orthonormal, and (N, 3) positions in metres."""
    usable = np.abs(np.c_[rotations, positions]).max(1) < FARTHEST
    refuse_any(~usable, locate, "the pose holds a number that is NaN, infinite or huge. Mend or remove it.")
    matrices = np.ascontiguousarray(rotations.T).reshape(3, 3, -1)
    error = np.abs(np.einsum("ikn,jkn->ijn", matrices, matrices) - np.eye(3)[..., None]).max((0, 1), initial=0)
    # An entry of R·Rᵀ is off by twice as much as one of R.
    refuse_any(
        error > (1 + ROTATION_TOLERANCE) ** 2 - 1,
        locate,
        f"the rotation is scaled or sheared: it is more than {ROTATION_TOLERANCE} from orthonormal. "
        "Write a pure rotation, and put any scale in the object's size.",
    )
    refuse_any(
        (np.cross(matrices[0], matrices[1], axis=0) * matrices[2]).sum(0) < 0,
        locate,
        "the rotation is mirrored (its determinant is -1). Convert it to right-handed axes.",
    )
    return Pose(quaternion.from_matrix(matrices), np.ascontiguousarray(positions.T))


def check_in_view(positions: Floats, diameters: Floats, where: object, unit: Unit, cure: Callable[[str], str]) -> None:
    """Refuses (3, N) positions, read in `unit`, that no camera could have seen. `cure` words a setting's place."""
    if not len(diameters):
        return
    if (positions[2] < 0).all():
        raise UserError(
            f"{where}: every object is behind the camera (z < 0), as in OpenGL's axes, where the camera looks "
            f"along -z. Scenescope uses OpenCV's. {cure('axes: opengl')}"
        )
    distances = np.linalg.norm(positions, axis=0)
    ratio = float(np.median(distances / diameters))
    if not _NEAREST_DIAMETERS <= ratio <= _FARTHEST_DIAMETERS:
        likely = min(METRES, key=lambda other: abs(np.log((ratio + 1e-12) * METRES[other] / METRES[unit] / 6)))
        found = f"{where}: objects {np.median(diameters):.3g} m across would be {np.median(distances):.3g} m away"
        if likely == unit:
            raise UserError(f"{found}. Check the unit (m, cm or mm) of the objects' sizes.")
        raise UserError(
            f"{found}. Either the sizes' unit is wrong, or the positions are in {likely}, not {unit}. "
            + cure(f"units: {likely}")
        )
