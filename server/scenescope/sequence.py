"""What every reader ends in: a scene and, unless it is a still, its frames."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.observation import Observation
from sgcore.scene import Scene


@dataclass(frozen=True, eq=False)
class Truth:
    """For display and scoring; no filter ever sees it."""

    names: tuple[str, ...]
    poses: Pose  # (len(names),), T_camera_box
    supports: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a bridging object has several


@dataclass(frozen=True, eq=False)
class Frame:
    observation: Observation
    camera: Camera | None = None
    image: Path | None = None
    truth: Truth | None = None


@dataclass(frozen=True, eq=False)
class Sequence:
    """A scene file with no detections has no frames, or a single one that holds its camera and image."""

    name: str
    scene: Scene
    frames: tuple[Frame, ...] = ()  # in order of time
    model: Mapping[str, object] = field(default_factory=dict)  # the settings that the scene file gives
    scene_id: int = 0  # and, by kind, the object ids: what a BOP results file calls them
    object_ids: Mapping[str, int] = field(default_factory=dict)
    sources: tuple[Path, ...] = ()  # every file that was read, images aside
    notices: tuple[str, ...] = ()  # what was repaired or assumed
    description: str | None = None

    def observations(self) -> Iterator[Observation]:
        return (frame.observation for frame in self.frames)
