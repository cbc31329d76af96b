"""Acting a scene file out, frame by frame."""

from dataclasses import dataclass, replace

import numpy as np

from scenescope import limits
from scenescope.formats.assembly import stated_camera
from scenescope.formats.calibration import fitted
from scenescope.formats.scene_objects import SceneDocument
from scenescope.formats.scene_schema import ObjectKeys
from scenescope.settings import checked_model, resolve_settings
from scenescope.simulation.detector import CameraView
from scenescope.simulation.motion import Choreography, camera_path
from scenescope.simulation.placement import place
from sgcore.arrays import Floats
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.model.settings import ThesisSettings
from sgcore.scene import TABLE_NAME, Scene, SceneObject

_DEFAULT_CAMERA = Camera(600, 600, 319.5, 239.5, 640, 480)
_DEFAULT_SECONDS = 3.0
# The thesis's slack allows for a detector's error. In a picture it would look like hovering.
_FLUSH = {"sigma_slack": 0.0003, "kappa_slack": 200_000, "sigma_sliding_xy": 0.12}


@dataclass(frozen=True, eq=False)
class Take:
    """All that truly happens."""

    document: SceneDocument
    scene: Scene
    model: dict[str, object]
    cast: tuple[SceneObject, ...]  # the scene's objects, then the props
    entries: tuple[ObjectKeys, ...]  # the script's words on each of the cast
    poses: Pose  # (cast, frames), in the world
    supports: tuple[tuple[str, ...], ...]  # (cast, frames)
    camera: Camera
    T_world_camera: Pose  # (frames,)
    times: Floats

    @property
    def tracked(self) -> list[int]:
        return [index for index, item in enumerate(self.scene.objects) if item.name != TABLE_NAME]

    @property
    def in_camera(self) -> Pose:
        return self.T_world_camera.inverse()[None] @ self.poses

    @property
    def view(self) -> CameraView:
        ids = self.document.object_ids()
        class_ids = {index: ids[self.cast[index].kind] for index in self.tracked}
        shapes = tuple(item.shape for item in self.cast)
        return CameraView(self.camera, self.document.frame_rate, shapes, self.in_camera, tuple(ids.values()), class_ids)


def perform(document: SceneDocument, rng: np.random.Generator) -> Take:
    keys = document.keys
    _check_script(document)
    model = checked_model(keys.model, f"{document.path}, model", document.metres)
    settings = resolve_settings({key: model.get(key, value) for key, value in _FLUSH.items()}, preset="thesis")
    assert isinstance(settings, ThesisSettings)

    scene, entries = document.scene(), [*keys.objects, *keys.simulation.props]
    scene = replace(scene, objects=place(scene, settings, document.up, rng))
    cast = document.objects(keys.simulation.props, scene.objects)
    if unplaced := [name for name, item in cast.items() if item.pose is None]:
        raise document.mistake(f"prop {unplaced[0]!r}", "it has no place. Give it a position or a contact.")

    times, choreography = _times(document, entries), Choreography(document, cast, entries)
    states = [[choreography.at(name, time) for time in times.tolist()] for name in cast]
    poses = Pose.stack([Pose.stack([pose for pose, _ in row]) for row in states])
    supports = tuple(tuple(parent for _, parent in row) for row in states)
    corners = [
        poses[index, :, None].apply(item.shape.corners[:, None]).reshape(3, -1)
        for index, item in enumerate(scene.objects)
        if item.name != TABLE_NAME
    ]
    camera = fitted(stated_camera(document) or _DEFAULT_CAMERA, None, document.path)[0]
    path = camera_path(document, camera, times, np.concatenate(corners, 1), rng)
    return Take(document, scene, model, tuple(cast.values()), tuple(entries), poses, supports, camera, path, times)


def _check_script(document: SceneDocument) -> None:
    keys = document.keys
    limits.check(len(keys.objects), limits.TRACKED_OBJECTS, "objects", document.path, "Simulate fewer.")
    if keys.data:
        raise document.mistake("data", "a recorded scene cannot be simulated. List the objects instead.")
    if all(entry.name == TABLE_NAME for entry in keys.objects):
        raise document.mistake("objects", "there is only a table. Add something to put on it.")
    if any(entry.name == TABLE_NAME and entry.motion for entry in keys.objects):
        raise document.mistake("object 'table'", "the table never moves. Give it another name, or no motion.")
    if keys.simulation.scattered_views and keys.camera and (keys.camera.position or keys.camera.motion):
        raise document.mistake("simulation.scattered_views", "it places the camera. Remove its position and motion.")
    if (camera := stated_camera(document)) and any(camera.distortion):
        raise document.mistake("camera.distortion", "the simulated camera is a plain pinhole. Remove this key.")


def _times(document: SceneDocument, entries: list[ObjectKeys]) -> Floats:
    keys = document.keys
    ends = [way.time for entry in entries for way in entry.motion]
    ends += [way.time for way in keys.camera.motion] if keys.camera else []
    seconds = max(ends, default=_DEFAULT_SECONDS) if keys.simulation.seconds is None else keys.simulation.seconds
    count = round(seconds * document.frame_rate) + 1
    limits.check(count, limits.FRAMES, "frames", document.path, "Simulate a shorter time.")
    limits.check(count * len(entries), limits.SIMULATED_POSES, "poses", document.path, "Simulate a shorter time.")
    return np.arange(count) / document.frame_rate
