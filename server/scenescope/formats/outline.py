"""What a scene's card shows, read without its meshes and detections."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import read_text
from scenescope.errors import UserError
from scenescope.formats import beside, bop, layouts
from scenescope.formats.assembly import stated_images
from scenescope.formats.bop_dataset import Dataset
from scenescope.formats.classes import object_name
from scenescope.formats.discovery import document_at
from scenescope.formats.recording import Footage


@dataclass(frozen=True)
class Outline:
    description: str | None = None
    objects: tuple[str, ...] = ()  # labels, or else names
    frames: int | None = None  # None: unknown until it is opened
    image: Path | None = None  # the first


def outline(path: Path, access: Access = UNRESTRICTED) -> Outline:
    """Empty for a scene that cannot be read: opening it says why."""
    with suppress(UserError, OSError):
        keys = (document := document_at(path, access)).keys
        inner = _of_data(access.check(document.data), access) if document.data else Outline()
        own = _of_footage(stated_images(document))
        frames = inner.frames or own.frames or (None if keys.detections.path or document.data else 1)
        if keys.camera and keys.camera.poses and keys.camera.poses.lower().endswith(".json"):
            frames = _count_cameras(document.file(keys.camera.poses), access)
        names = dict.fromkeys([*inner.objects, *(entry.label or entry.name for entry in keys.objects)])
        return Outline(keys.description or inner.description, tuple(names), frames, own.image or inner.image)
    return Outline()


def _of_data(path: Path, access: Access) -> Outline:
    if (found := layouts.format_of(path, access)) is None:
        return Outline()
    footage = found.pictures(path, access)
    if not footage.images and found.home and path.is_dir():
        footage = beside.pictures(found.home(path), access)
    if found is layouts.BAG:
        return Outline(found.name, image=_of_footage(footage).image)
    if found is not layouts.BOP:
        return replace(_of_footage(footage), description=found.name)
    truth = read_text(path / bop.TRUTH, access) if (path / bop.TRUTH).exists() else ""
    ids = sorted(map(int, set(re.findall(r'"obj_id"\s*:\s*([0-9]{1,15})', truth))))
    labels = Dataset.around(path).labels(access, [])
    names, shown = tuple(labels.get(id_, object_name(id_)) for id_ in ids), _of_footage(footage)
    return replace(shown, objects=names, frames=_count_cameras(path / bop.CAMERAS, access) or shown.frames)


def _of_footage(footage: Footage) -> Outline:
    return (
        Outline(frames=len(footage.images), image=footage.images[min(footage.images)]) if footage.images else Outline()
    )


def _count_cameras(path: Path, access: Access) -> int | None:
    return read_text(path, access).count('"cam_K"') if path.exists() else None
