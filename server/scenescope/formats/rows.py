"""Tables of poses as every reader yields them, and the checks that they all pass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats.questions import Incomplete, choice
from sgcore.arrays import Bools, Floats, Ints, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose

Unit = Literal["m", "cm", "mm"]
METRES: dict[Unit, float] = {"m": 1.0, "cm": 0.01, "mm": 0.001}
Certainty = Literal["stated", "usual", "assumed"]  # of a unit: by the user, by the format, or by nobody
Locate = Callable[[int], str]  # from a row's index to its file and line or key

ROTATION_TOLERANCE = 0.02
FARTHEST = 1e7  # metres; map coordinates fit, and squares cannot overflow
TICKS_PER_SECOND = 1_000_000  # timestamps are whole microseconds
_NEAREST_DIAMETERS, _FARTHEST_DIAMETERS = 0.5, 200  # closer, the camera is inside; farther, a few pixels are left
_FARTHEST_ASSUMED_DIAMETERS = 45  # so that centimetres cannot pass for metres
_USUAL_DIAMETERS = 6
_USUAL_DISTANCES = (0.03, 30.0)  # metres
_OPENCV_FROM_OPENGL = Pose(np.array([0.0, 1.0, 0.0, 0.0]), np.zeros(3))


@dataclass(frozen=True, eq=False)
class PoseRows:
    path: Path
    frames: Ints  # ids or, if `is_timed`, timestamps
    ids: Ints  # of each row's class or, if there are `names`, indices into them
    scores: Floats
    poses: Pose  # T_camera_model, in metres
    lines: Ints | None = None
    missed_frames: tuple[int, ...] = ()  # where the detector ran, whether or not it found anything
    names: tuple[str, ...] | None = None
    is_timed: bool = False

    @property
    def classes(self) -> dict[int, int | str]:
        """For each id that occurs, what the file calls its class."""
        return {id_: id_ if self.names is None else self.names[id_] for id_ in np.unique(self.ids).tolist()}

    def take(self, rows: Ints | Bools) -> "PoseRows":
        lines = None if self.lines is None else self.lines[rows]
        frames, ids, scores, poses = self.frames[rows], self.ids[rows], self.scores[rows], self.poses[rows]
        return replace(self, frames=frames, ids=ids, scores=scores, poses=poses, lines=lines)

    def locate(self, row: int) -> str:
        if self.lines is not None:
            return f"{self.path}, line {self.lines[row]}"
        frame = self.frames[row]
        return f"{self.path}, time {frame / TICKS_PER_SECOND}" if self.is_timed else f"{self.path}, frame {frame}"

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


def pose_rows(
    path: Path,
    frames: Ints,
    classes: Ints | list[str],
    rotations: Floats,
    positions: Floats,
    locate: Locate,
    *,
    scores: Floats | None = None,
    lines: Ints | None = None,
    is_timed: bool = False,
    run_on: tuple[int, ...] = (),
) -> PoseRows:
    """Checks a reader's numbers, as `checked_poses` takes them, and sets the misses aside."""
    missed = is_miss(rotations, positions)
    seen = np.flatnonzero(~missed)

    def locate_seen(row: int) -> str:
        return locate(int(seen[row]))

    names = None
    if isinstance(classes, list):
        names = tuple(sorted(set(classes)))
        classes = np.fromiter(map({name: id_ for id_, name in enumerate(names)}.__getitem__, classes), int)
        if "" in names:
            refuse_any(classes[seen] == 0, locate_seen, "the object's class is empty. Name it.")
    scores = np.ones(len(seen)) if scores is None else scores[seen]
    refuse_any(~np.isfinite(scores), locate_seen, "the score is no finite number. Write 1 if there is none.")
    poses = checked_poses(rotations[seen], positions[seen], locate_seen)
    misses = (*run_on, *np.unique(frames[missed]).tolist())
    kept_lines = None if lines is None else lines[seen]
    return PoseRows(path, frames[seen], classes[seen], scores, poses, kept_lines, misses, names, is_timed)


def is_miss(rotations: Floats, positions: Floats) -> Bools:
    """Detectors write zeros or NaN for an object that they did not find. Both arrays have one row a pose."""
    return np.asarray(np.isnan(np.c_[rotations, positions]).any(1) | ~rotations.any(1) | ~positions.any(1))


def refuse_any(wrong: Bools, locate: Locate, message: str) -> None:
    if wrong.any():
        raise UserError(f"{locate(int(wrong.argmax()))}: {message}")


def whole_numbers(values: Floats, name: str, locate: Locate) -> Ints:
    whole = (values >= 0) & (values < 2**53) & (values == np.round(values))
    refuse_any(~whole, locate, f"{name} should be a whole number from 0 up.")
    return values.astype(int)


def timestamps(values: Floats, locate: Locate, seconds: float | None = None) -> Ints:
    """From times in units of `seconds`. By default in seconds, unless only a finer unit makes them a date."""
    if seconds is None:
        latest = np.abs(values).max(initial=0)
        seconds = next((each for each in (1, 1e-3, 1e-6) if latest * each < 1e11), 1e-9)
    refuse_any(~(np.abs(values) * seconds < 1e11), locate, "the time is missing, or no finite number.")
    return np.round(values * (seconds * TICKS_PER_SECOND)).astype(int)


def checked_poses(rotations: Floats, positions: Floats, locate: Locate) -> Pose:
    """From (N, 9) row-major rotations or (N, 4) wxyz, repaired if nearly right, and (N, 3) positions in metres."""
    usable = np.abs(np.c_[rotations, positions]).max(1) < FARTHEST
    refuse_any(~usable, locate, "the pose holds a number that is NaN, infinite or huge. Mend or remove it.")
    positions = np.ascontiguousarray(positions.T)
    if rotations.shape[1] == 4:
        refuse_any(
            np.abs(np.linalg.norm(rotations, axis=1) - 1) > ROTATION_TOLERANCE,
            locate,
            f"the rotation is scaled: its quaternion's length is more than {ROTATION_TOLERANCE} from 1. "
            "Check the order of the columns, or divide it by its length.",
        )
        return Pose(unit(np.ascontiguousarray(rotations.T)), positions)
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
    return Pose(quaternion.from_matrix(matrices), positions)


def check_in_view(
    positions: Floats,
    diameters: Floats,
    where: object,
    read_as: Unit,
    certainty: Certainty,
    sizes_in: Unit | None = None,
) -> None:
    """Refuses (3, N) positions that no camera could have seen. The less sure their unit, the sooner.

    `sizes_in` is the scene file's unit, if the sizes come from one.
    """
    if not len(diameters):
        return
    if (positions[2] < 0).all():
        raise Incomplete(
            f"{where}: every object is behind the camera (z < 0), as in OpenGL's axes, where the camera looks "
            "along -z. Scenescope uses OpenCV's.",
            choice("The camera's axes", "detections.axes", ["opengl", "opencv"]),
        )
    distances = np.linalg.norm(positions, axis=0)
    distance, ratio = float(np.median(distances)), float(np.median(distances / diameters))
    nearest, farthest = _USUAL_DISTANCES
    most = _FARTHEST_ASSUMED_DIAMETERS if certainty == "assumed" else _FARTHEST_DIAMETERS
    if _NEAREST_DIAMETERS <= ratio <= most and (certainty == "stated" or nearest < distance < farthest):
        return
    found = f"{where}: objects {np.median(diameters):.3g} m across would be {distance:.3g} m away."
    units = sorted(METRES, key=lambda other: abs(np.log(distance * METRES[other] / METRES[read_as] + 1e-12)))
    if units[0] != read_as:
        reason = f"{found} Most likely the positions are in {units[0]}, not {read_as}."
    elif _NEAREST_DIAMETERS <= ratio <= _FARTHEST_DIAMETERS:
        reason = f"{found} If that is so, confirm the positions' unit."
    else:
        reason = f"{found} Check the objects' sizes, and their unit."
        if sizes_in is None:
            raise UserError(reason)
        units = sorted(
            METRES, key=lambda other: abs(np.log(ratio * METRES[sizes_in] / METRES[other] / _USUAL_DIAMETERS + 1e-12))
        )
        raise Incomplete(reason, choice("The unit of the scene file's lengths", "units", units))
    raise Incomplete(reason, choice("The unit of the positions", "detections.units", units))
