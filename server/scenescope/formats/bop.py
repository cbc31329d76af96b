"""A scene folder of a BOP data set. Every file in it is optional."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.access import Access
from scenescope.formats import bop_frames
from scenescope.formats.bop_dataset import Dataset
from scenescope.formats.bop_frames import Intrinsics
from scenescope.formats.bop_results import read_results
from scenescope.formats.footage import Footage, with_frames
from scenescope.formats.images import fitted, image_size, numbered_images
from scenescope.formats.rows import DetectionSource
from scenescope.sequence import Sequence
from sgcore.geometry.camera import Camera
from sgcore.observation import FRAMES_PER_SECOND
from sgcore.scene import Scene

CAMERAS, TRUTH, SUPPORTS = "scene_camera.json", "scene_gt.json", "scene_support.json"
_IMAGE_FOLDERS = ("rgb", "gray")


def is_scene(folder: Path) -> bool:
    if any((folder / name).is_file() for name in (CAMERAS, TRUTH)):
        return True
    return folder.is_dir() and scene_id_of(folder) is not None and Dataset.around(folder).has_models


def scene_id_of(folder: Path) -> int | None:
    name = folder_name(folder)
    return int(name) if name.isdecimal() else None


def image_folder(folder: Path) -> Path | None:
    return next(filter(Path.is_dir, (folder / name for name in _IMAGE_FOLDERS)), None)


def read_scene(
    folder: Path, source: DetectionSource | None, access: Access, frame_rate: float = FRAMES_PER_SECOND
) -> Sequence:
    dataset, scene_id = Dataset.around(access.check(folder)), scene_id_of(folder)
    sources = [folder / name for name in (CAMERAS, TRUTH, SUPPORTS) if (folder / name).exists()]
    rows = None
    if source is not None:
        wanted = scene_id if source.scene_id is None else source.scene_id
        scene_id, rows = read_results(source.path, wanted, access, source.units or "mm")
        sources.append(source.path)
    footage, notices = _footage(folder, dataset.camera(access, sources), access)

    ids = sorted({id_ for table in (rows, footage.truth) if table is not None for id_ in np.unique(table.ids).tolist()})
    limits.check(len(ids), limits.TRACKED_OBJECTS, "classes of object", folder, "Track fewer.")
    objects = dataset.objects(ids, access, sources)
    object_ids = {item.kind: id_ for item, id_ in zip(objects, ids, strict=True)}
    still = Sequence(
        folder_name(folder), Scene(objects), (), {}, scene_id or 0, object_ids, tuple(sources), tuple(notices)
    )

    def cure(setting: str) -> str:
        detections = f"{{path: {rows.path.absolute() if rows else ''}, {setting}}}"
        return (
            f"To convert them, open a scene file with the lines\n  bop: {folder.absolute()}\n  detections: {detections}"
        )

    return with_frames(still, replace(footage, frame_rate=frame_rate), rows, source, cure)


def folder_name(folder: Path) -> str:
    return folder.resolve().name if folder.name in ("", "..") else folder.name


def _footage(folder: Path, sensor: Camera | None, access: Access) -> tuple[Footage, list[str]]:
    images = numbered_images(place, access) if (place := image_folder(folder)) else {}
    size = image_size(images[min(images)], access) if images else None
    footage, notices = Footage(images=images), list[str]()
    if (folder / CAMERAS).exists():
        intrinsics, extrinsics, notices = bop_frames.read_cameras(folder / CAMERAS, access)
        distinct = {values: _camera(values, sensor, size, folder) for values in dict.fromkeys(intrinsics.values())}
        notices += dict.fromkeys(notice for _, rescaled in distinct.values() for notice in rescaled)
        cameras = {frame: distinct[values][0] for frame, values in intrinsics.items()}
        footage = replace(footage, cameras=cameras, extrinsics=extrinsics)
    elif sensor is not None:
        camera, notices = fitted(sensor, size, folder) if size else (sensor, [])
        footage = replace(footage, camera=camera)
    if (folder / TRUTH).exists():
        footage = replace(footage, truth=bop_frames.read_truth(folder / TRUTH, access))
    if (folder / SUPPORTS).exists():
        footage = replace(footage, supports=bop_frames.read_supports(folder / SUPPORTS, access))
    return footage, notices


def _camera(
    intrinsics: Intrinsics, sensor: Camera | None, size: tuple[int, int] | None, where: Path
) -> tuple[Camera, list[str]]:
    """cam_K does not say what image size it is for. The data set's camera does, if it is much the same camera."""
    fx, fy, cx, cy = intrinsics
    if sensor and np.allclose(intrinsics, (sensor.fx, sensor.fy, sensor.cx, sensor.cy), rtol=0.05):
        camera = Camera(fx, fy, cx, cy, sensor.width, sensor.height)
        return fitted(camera, size, where) if size else (camera, [])
    width, height = size or (max(round(2 * cx), 1), max(round(2 * cy), 1))
    limits.check(width * height, limits.IMAGE_PIXELS, "pixels", where / CAMERAS, "Check cam_K.")
    camera = Camera(fx, fy, cx, cy, width, height)
    if abs(cx / width - 0.5) < 0.2 and abs(cy / height - 0.5) < 0.2:
        return camera, []
    return camera, [
        f"{where}: the principal point of cam_K is far from the middle of the {width}×{height} images. If they were "
        "resized, give the original width and height in the data set's camera.json."
    ]
