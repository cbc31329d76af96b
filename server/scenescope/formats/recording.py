"""What a reader is told, and what it finds. `assembly` makes a Sequence of that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from scenescope.formats.questions import Incomplete
from scenescope.formats.rows import PoseRows, Unit
from sgcore.arrays import Ints, dot, unit
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape

Supports = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Options:
    """What a scene file says about how to read the data."""

    units: Unit | None = None  # None: the format's own
    scene_id: int | None = None
    columns: tuple[str, ...] | None = None
    bag: Mapping[str, Any] = field(default_factory=dict)
    first_frame: int = 0  # of a video
    wants_rows: bool = True  # not if the detections come from another file


@dataclass(frozen=True, eq=False)
class Trajectory:
    path: Path
    times: Ints  # rising
    poses: Pose

    def at(self, times: Ints) -> Pose:
        """Interpolated between poses, and held before the first and after the last."""
        place = np.interp(times - self.times[0], self.times - self.times[0], np.arange(len(self.times)))
        before, after = self.poses[np.floor(place).astype(int)], self.poses[np.ceil(place).astype(int)]
        share, sign = place % 1, np.where(dot(before.wxyz, after.wxyz) < 0, -1, 1)
        wxyz = unit((1 - share) * before.wxyz + share * sign * after.wxyz)
        return Pose(wxyz, (1 - share) * before.position + share * after.position)


@dataclass(frozen=True, eq=False)
class Footage:
    """All that is known per frame apart from the detections, by frame id. A camera of width 0 fits any images."""

    camera: Camera | None = None  # for the frames that have none of their own
    T_world_camera: Pose | None = None  # likewise
    cameras: Mapping[int, Camera] = field(default_factory=dict)  # if there are any, these are the frames
    extrinsics: Mapping[int, Pose] = field(default_factory=dict)
    trajectory: Trajectory | None = None  # T_world_camera by timestamp
    images: Mapping[int, Path] = field(default_factory=dict)
    images_are_timed: bool = False  # they have no ids yet, and are listed by timestamp
    times: Mapping[int, int] = field(default_factory=dict)  # timestamps, of some frames or all
    truth: PoseRows | None = None
    supports: Mapping[int | None, Supports] = field(default_factory=dict)  # None: in every frame

    @property
    def has_intrinsics(self) -> bool:
        return bool(self.camera or self.cameras)

    @property
    def has_extrinsics(self) -> bool:
        return bool(self.T_world_camera or self.extrinsics or self.trajectory)

    def over(self, other: "Footage") -> "Footage":
        """This, with the other's intrinsics, extrinsics, images, times or truth where it has none."""
        lens, track = self if self.has_intrinsics else other, self if self.has_extrinsics else other
        pictures, truth = self if self.images else other, self if self.truth else other
        return replace(
            track,
            camera=lens.camera,
            cameras=lens.cameras,
            images=pictures.images,
            images_are_timed=pictures.images_are_timed,
            times=self.times or other.times,
            truth=truth.truth,
            supports=truth.supports,
        )


@dataclass(frozen=True, eq=False)
class Recording:
    rows: PoseRows | None = None
    footage: Footage = field(default_factory=Footage)
    unit: Unit | None = "m"  # in which the rows were read; None if the file does not say, and metres were assumed
    shape_of: Callable[[str], Shape | None] = lambda _: None  # by class; it adds what it reads to `sources`
    class_ids: Mapping[str, int] | None = None  # None: the format does not number its classes
    labels: Mapping[str, str] = field(default_factory=dict)
    is_class_guessed: bool = False  # the rows have one class, named after their file
    scene_id: int | None = None
    sources: list[Path] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    undecided_track: Incomplete | None = None  # to be raised unless the scene file says where the camera is
