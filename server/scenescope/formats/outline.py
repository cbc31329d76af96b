"""What a scene's card shows, read without its meshes and detections."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import read_text
from scenescope.errors import UserError
from scenescope.formats import bop
from scenescope.formats.bop_dataset import Dataset, object_name
from scenescope.formats.discovery import scene_file_in
from scenescope.formats.images import numbered_images


@dataclass(frozen=True)
class Outline:
    description: str | None = None
    objects: tuple[str, ...] = ()  # labels, or else names
    frames: int | None = None  # None: unknown until it is opened
    image: Path | None = None  # the first


def outline(path: Path, access: Access = UNRESTRICTED) -> Outline:
    """Empty for a scene that cannot be read: opening it says why."""
    with suppress(UserError, OSError):
        file = scene_file_in(path) if path.is_dir() else path
        return _of_scene_file(file, access) if file else _of_bop(path, access)
    return Outline()


def _of_scene_file(path: Path, access: Access) -> Outline:
    from scenescope.formats.scene_file import read_document, stated_images

    keys = (document := read_document(path, access)).keys
    names = tuple(entry.label or entry.name for entry in keys.objects)
    if keys.bop:
        inner = _of_bop(document.file(keys.bop), access)
        return Outline(keys.description, inner.objects + names, inner.frames, inner.image)
    images = stated_images(document)
    if keys.camera and keys.camera.poses:
        frames = _count_cameras(document.file(keys.camera.poses), access)
    else:
        frames = len(images) or (None if keys.detections.path else 1)
    return Outline(keys.description, names, frames, images[min(images)] if images else None)


def _of_bop(folder: Path, access: Access) -> Outline:
    images = numbered_images(place, access) if (place := bop.image_folder(folder)) else {}
    truth = read_text(folder / bop.TRUTH, access) if (folder / bop.TRUTH).exists() else ""
    ids = sorted(map(int, set(re.findall(r'"obj_id"\s*:\s*([0-9]{1,15})', truth))))
    labels = Dataset.around(folder).labels(access, [])
    names = tuple(labels.get(id_, object_name(id_)) for id_ in ids)
    frames = _count_cameras(folder / bop.CAMERAS, access) or len(images) or None
    return Outline(None, names, frames, images[min(images)] if images else None)


def _count_cameras(path: Path, access: Access) -> int | None:
    return read_text(path, access).count('"cam_K"') if path.exists() else None
