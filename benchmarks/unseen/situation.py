"""What truly happens in one scene, and what a detector makes of it. Lengths are in metres, and the world's z is up."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from scenescope.formats.rows import PoseRows
from scenescope.formats.scene_schema import DetectorKeys
from scenescope.simulation.detector import CameraView, detect
from sgcore.arrays import Bools, Floats, unit
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape

CAMERA = Camera(600, 600, 320, 240, 640, 480)
_BEHIND_THE_CAMERA = Pose.translation(np.array([0.0, 0.0, -1000.0]))
_GARBAGE_SCORE = 0.5  # as a share of the score that a good row would have had


@dataclass(frozen=True, eq=False)
class Part:
    """A class of objects."""

    class_id: int | None  # BOP's obj_id, or None for what is never detected and only hides things
    shape: Shape

    @property
    def name(self) -> str:
        return f"obj_{self.class_id:06d}"

    @property
    def height(self) -> float:
        return float(self.shape.size[2])


@dataclass(frozen=True, eq=False)
class Body:
    """One object. Its pose, support and presence are each one value for all frames, or one for each."""

    part: Part
    T_world_box: Pose
    support: ArrayLike = "table"  # or "world", or a part's name
    is_present: Bools | bool = True


@dataclass(frozen=True, eq=False)
class Situation:
    times: Floats  # (frames,), in seconds and evenly spaced
    bodies: list[Body]
    T_world_camera: Pose  # one, or (frames,)
    detector: DetectorKeys
    stated_T_world_camera: Pose | None = None  # the extrinsics that the tracker is given, if any
    has_supports: bool = False  # whether the bodies' supports are beyond dispute, and so are scored
    has_scores: bool = True  # if not, every row's score is 1
    garbage_frames: int = 0  # for so many frames at the start, every row has a random attitude and depth

    @property
    def frame_rate(self) -> float:
        return round(1 / float(self.times[1]), 6)

    @property
    def view(self) -> CameraView:
        every_frame = Pose.identity(len(self.times))
        T_camera_world = self.T_world_camera.inverse() @ every_frame
        poses = []
        for body in self.bodies:
            is_present = np.asarray(body.is_present)
            poses.append(Pose.where(is_present, T_camera_world @ body.T_world_box, _BEHIND_THE_CAMERA @ every_frame))
        shapes = tuple(body.part.shape for body in self.bodies)
        class_ids = {index: body.part.class_id for index, body in enumerate(self.bodies) if body.part.class_id}
        classes = tuple(dict.fromkeys(class_ids.values()))
        return CameraView(CAMERA, self.frame_rate, shapes, Pose.stack(poses), classes, class_ids)

    def detections(self, rng: np.random.Generator) -> PoseRows:
        rows = detect(self.view, self.detector, rng)
        count = len(rows.frames)
        is_garbage = rows.frames < self.garbage_frames
        garbage = Pose(unit(rng.normal(size=(4, count))), rows.poses.position * rng.uniform(0.6, 1.6, count))
        scores = rows.scores * np.where(is_garbage, _GARBAGE_SCORE, 1) if self.has_scores else np.ones(count)
        return replace(rows, poses=Pose.where(is_garbage, garbage, rows.poses), scores=scores)
