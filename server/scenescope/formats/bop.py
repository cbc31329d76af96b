"""A scene folder of a BOP data set. Every file in it is optional."""

from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from scenescope.access import Access
from scenescope.formats import bop_frames, images
from scenescope.formats.bop_dataset import Dataset
from scenescope.formats.classes import object_name
from scenescope.formats.folders import files_in, folder_name
from scenescope.formats.recording import Footage, Options, Recording
from sgcore.geometry.camera import Camera

CAMERAS, TRUTH, SUPPORTS = "scene_camera.json", "scene_gt.json", "scene_support.json"
_IMAGE_FOLDERS = ("rgb", "gray")


def recognises(folder: Path, _: Access) -> bool:
    if any((folder / name).is_file() for name in (CAMERAS, TRUTH)):
        return True
    return folder.is_dir() and scene_id_of(folder) is not None and Dataset.around(folder).has_models


def brings(folder: Path) -> list[Path]:
    dataset = Dataset.around(folder)
    return list(dataset.paths) if dataset.has_models else []


def scene_id_of(folder: Path) -> int | None:
    name = folder_name(folder)
    return int(name) if name.isdecimal() else None


def pictures(folder: Path, access: Access) -> Footage:
    place = next(filter(Path.is_dir, (folder / name for name in _IMAGE_FOLDERS)), None)
    return images.numbered(files_in(access.check(place), images.SUFFIXES) if place else [], access)


def read(folder: Path, _options: Options, access: Access) -> Recording:
    dataset, footage, notices = Dataset.around(folder), pictures(folder, access), list[str]()
    sources = [folder / name for name in (CAMERAS, TRUTH, SUPPORTS) if (folder / name).exists()]
    sensor = dataset.camera(access, sources)
    if (folder / CAMERAS).exists():
        cameras, extrinsics, notices = bop_frames.read_cameras(folder / CAMERAS, access)
        sized = {camera: _sized(camera, sensor) for camera in set(cameras.values())}
        footage = replace(
            footage, cameras={frame: sized[each] for frame, each in cameras.items()}, extrinsics=extrinsics
        )
    else:
        footage = replace(footage, camera=sensor)
    if (folder / TRUTH).exists():
        footage = replace(footage, truth=bop_frames.read_truth(folder / TRUTH, access))
    if (folder / SUPPORTS).exists():
        footage = replace(footage, supports=bop_frames.read_supports(folder / SUPPORTS, access))
    labels = dataset.labels(access, sources)
    return Recording(
        footage=footage,
        unit="mm",
        shape_of=dataset.shapes(access, sources),
        class_ids={object_name(id_): id_ for id_ in labels},
        labels={object_name(id_): label for id_, label in labels.items()},
        scene_id=scene_id_of(folder),
        sources=sources,
        notices=notices,
    )


def _sized(camera: Camera, sensor: Camera | None) -> Camera:
    """cam_K does not say what image size it is for. The data set's camera does, if it is much the same camera."""
    if sensor and np.allclose(astuple(camera)[:4], astuple(sensor)[:4], rtol=0.05):
        return replace(camera, width=sensor.width, height=sensor.height)
    return camera
