"""From a user's names and arrays to the core's types. Poses are in metres, from their model's frame to the camera's."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scenescope import limits
from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.files import Location
from scenescope.formats import open_sequence
from scenescope.formats.rows import checked_poses, is_miss
from scenescope.live import checks
from scenescope.sequence import Frame, Sequence
from sgcore.arrays import Floats
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.observation import FRAMES_PER_SECOND, Detections, Observation
from sgcore.scene import Scene, SceneObject

SceneLike = Location | Sequence | Mapping[str, ArrayLike]  # a mapping gives each box's full extents by its name
Rows = Mapping[str, ArrayLike] | Iterable[tuple[Any, ...]]  # poses by class; or (class, pose) or (class, pose, score)
Intrinsics = tuple[float, float, float, float, int, int]  # fx, fy, cx, cy, width, height


def sequence_of(scene: SceneLike) -> Sequence:
    if isinstance(scene, Sequence):
        return scene
    if not isinstance(scene, Mapping):
        return open_sequence(Path(scene), None)
    boxes = [SceneObject(name, Shape(numbers(size, f"The size of {name}")), name) for name, size in scene.items()]
    return Sequence("live", checks.checked_scene(Scene(tuple(boxes))))


def numbers(values: ArrayLike, what: str) -> Floats:
    try:
        return np.array(values, float)
    except (TypeError, ValueError):
        raise UserError(f"{what} should be an array of numbers, with rows of equal length.") from None


def number(value: ArrayLike, what: str) -> float:
    if (given := numbers(value, what)).size != 1:
        raise UserError(f"{what} should be one number, but has shape {given.shape}.")
    return float(given.item())


def poses_of(values: ArrayLike, what: str, many: bool) -> Pose:
    """(N,) poses from 4×4 or 3×4 matrices, or from positions alone; if not `many`, from one of them."""
    given = numbers(values, what)
    matrices = given if many else given[None]
    if matrices.shape[1:] == (3,):
        matrices = np.concatenate([np.broadcast_to(np.eye(3), (len(matrices), 3, 3)), matrices[..., None]], -1)
    if matrices.shape[1:] not in ((4, 4), (3, 4)) or not len(matrices):
        wanted = "(N, 4, 4) matrices or (N, 3) positions" if many else "a 4×4 matrix or a position"
        raise UserError(f"{what} has shape {given.shape}. Give {wanted}.")
    if matrices.shape[1] == 4 and np.abs(matrices[:, 3, :3]).max() > 1e-6:
        raise UserError(f"{what} does not end in the row 0 0 0 1. If it is transposed, give its transpose.")
    locate = (lambda row: f"{what}, particle {row}") if many else (lambda _: what)
    return checked_poses(matrices[:, :3, :3].reshape(-1, 9), matrices[:, :3, 3], locate)


class Feed:
    """Makes each next frame. One that the scene already has brings its image, camera, detections and truth."""

    def __init__(self, sequence: Sequence, camera: Intrinsics | None) -> None:
        self._known = {frame.observation.frame: frame for frame in sequence.frames}
        self._following = dict(zip((None, *self._known), self._known, strict=False))
        self._shapes = {item.kind: item.shape for item in sequence.scene.objects}
        self._camera = sequence.frames[0].camera if sequence.frames else None
        if camera is not None:
            if (values := numbers(camera, "The camera")).shape != (6,) or not np.isfinite(values).all():
                raise UserError("The camera should be six numbers: fx, fy, cx, cy, width and height, in pixels.")
            fx, fy, cx, cy, width, height = values.tolist()
            self._camera = Camera(fx, fy, cx, cy, int(width), int(height))
        self._is_camera_given = camera is not None
        self.last: Frame | None = None

    def next(
        self,
        detections: Rows | None,
        frame: int | None,
        time: float | None,
        image: Location | None,
        camera_pose: ArrayLike | None,
    ) -> Frame:
        """It becomes `last` only once the caller has dealt with it, so that a refused frame can be given again."""
        before = self.last.observation if self.last else None
        if frame is None:
            frame = self._following.get(before.frame if before else None, before.frame + 1 if before else 0)
        if not isinstance(frame, int | np.integer):
            raise UserError(f"A frame's id should be a whole number, but is {frame!r}. Give seconds as `time`.")
        frame = int(frame)
        clock = before.time + (frame - before.frame) / FRAMES_PER_SECOND if before else frame / FRAMES_PER_SECOND
        known = self._known.get(frame) or Frame(Observation(frame, clock, None), self._camera)
        given = {
            "time": None if time is None else number(time, "The time"),
            "detections": None if detections is None else self._detections(detections),
            "T_world_camera": None if camera_pose is None else poses_of(camera_pose, "camera_pose", many=False)[0],
        }
        changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
        made = Frame(
            replace(known.observation, **changes),
            self._camera if self._is_camera_given else known.camera,
            known.image if image is None else Path(image),
            known.truth,
        )
        return checks.checked_frame(made, self.last)

    def _detections(self, given: Rows) -> Detections:
        kinds, scores, poses = [], [], []
        for row in given.items() if isinstance(given, Mapping) else given:
            if not isinstance(row, tuple | list) or len(row) not in (2, 3):
                raise UserError("A detection should be (class, pose) or (class, pose, score).")
            kind, pose, score = (*row, 1.0)[:3]
            if not isinstance(kind, str) or kind not in self._shapes:
                raise UserError(f"The scene has no object of class {kind!r}. {suggestion(str(kind), self._shapes)}")
            if pose is None or _is_miss(numbers(pose, what := f"The detection of {kind}")):
                continue
            kinds.append(kind)
            scores.append(number(score, f"The score of {kind}"))
            poses.append(self._shapes[kind].centred(poses_of(pose, what, many=False)[0]))
            limits.check(len(kinds), limits.ROWS_PER_FRAME, "detections", "This frame", "Keep the best.")
        return Detections.canonical(kinds, np.array(scores), Pose.stack(poses))


def _is_miss(pose: Floats) -> bool:
    if pose.shape in ((4, 4), (3, 4)):
        return bool(is_miss(pose[:3, :3].reshape(1, 9), pose[None, :3, 3])[0])
    return pose.shape == (3,) and bool(is_miss(np.ones((1, 9)), pose[None])[0])
