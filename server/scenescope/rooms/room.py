"""Opening a room from a scene file, glTF, GLB, COLLADA or OBJ."""

import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import reading
from scenescope.errors import UserError
from scenescope.formats import models
from scenescope.formats.answers import with_lines
from scenescope.formats.discovery import SCENE_SUFFIXES, scene_file_in
from scenescope.formats.models.graph import Model
from scenescope.formats.questions import Incomplete
from scenescope.formats.scene_file import name_of, read_document
from scenescope.formats.scene_objects import SceneDocument
from scenescope.rooms import frame, labels
from scenescope.rooms.importing import scene_of
from scenescope.rooms.labels import Labelling
from scenescope.rooms.pieces import split_parts
from scenescope.rooms.tree import depth_of
from sgcore.scene import Scene

SUFFIXES = (*SCENE_SUFFIXES, *models.SUFFIXES)
SCALES = (1e-6, 1e6)
MESHES_OF_A_SCENE_FILE = re.compile(r"\.meshes-[0-9a-f]{8}\.glb$")

_FAR_OFF = 8  # a room this many times too large or small is refused until its scale is stated
_CLEARLY_MORE = 0.15  # of the parts must rest on something with z up, to overrule OBJ's custom of y


@dataclass(frozen=True, eq=False)
class Room:
    scene: Scene  # in metres with z up, and every object has a pose
    name: str
    path: Path
    sources: tuple[Path, ...]  # every file that it was read from
    digest: str  # tells whether its file has changed
    document: SceneDocument | None = None  # if it is a scene file
    description: str | None = None
    up: str | None = None  # the axis of a modeller's file that was taken as up
    scale: float = 1.0  # on top of that file's own unit
    has_unit: bool = True  # its file states one
    suggested_scale: float | None = None  # if its height is not believable as it stands
    notices: tuple[str, ...] = ()


def is_only_a_room(path: Path) -> bool:
    """By its name. A scene file may be a room too, or a tabletop."""
    return path.suffix.lower() in models.SUFFIXES or labels.is_labels_file(path)


def read_room(
    path: Path,
    access: Access = UNRESTRICTED,
    scale: float | None = None,
    up: str | None = None,
    split: Collection[str] | bool = False,
) -> Room:
    """`scale` and `up` are for a modeller's file; a scene file states its own. `split` names parts, or means all."""
    room = _read(path, access, scale, up)
    if not split:
        return room
    names = {item.name for item in room.scene.objects} if split is True else split
    scene = split_parts(room.scene, names, path)
    # A scene file's own lines do not have the pieces.
    return room if len(scene.objects) == len(room.scene.objects) else replace(room, scene=scene, document=None)


def room_for(path: Path, access: Access, labelling: Labelling | None) -> Room:
    """As the page shows it: never refused for its size, since that doubt stands beside the control that settles it."""
    chosen = labelling or Labelling([])
    scale = 1 if chosen.scale is None and not labels.is_labels_file(path) else chosen.scale
    return read_room(path, access, scale, chosen.up, chosen.split)


def _read(path: Path, access: Access, scale: float | None, up: str | None) -> Room:
    with reading(path):
        if access.check(path).is_dir():
            path = scene_file_in(path) or _only_room_in(path)
    if labels.is_labels_file(path):
        return _from_labels(path, access, scale, up)
    if path.suffix.lower() in SCENE_SUFFIXES:
        unused = f"{path}: a scene file states its own unit and up axis, so --room-scale and --up do not apply."
        return replace(
            _from_scene_file(read_document(path, access)), notices=(unused,) * bool(up or scale not in (None, 1))
        )
    if path.suffix.lower() == ".zip":
        raise UserError(f"{path}: this is an archive. Unpack it, and open the files inside together.")
    if path.suffix.lower() not in models.SUFFIXES:
        raise UserError(f"{path}: this is not a room. Give a file that ends in one of {', '.join(SUFFIXES)}.")
    if scale is not None and not SCALES[0] <= scale <= SCALES[1]:
        raise UserError(f"The scale is {scale:g}; give a number from {SCALES[0]:g} to {SCALES[1]:g}.")
    return _from_model(models.read_model(path, access), path, scale, up)


def open_room(
    path: str | PathLike[str],
    *,
    scale: float | None = None,
    up: str | None = None,
    split: Collection[str] | bool = False,
) -> Scene:
    """A room's parts and hierarchy, in metres with z up. A doubt about its unit or axis is given as a warning."""
    room = read_room(Path(path), scale=scale, up=up, split=split)
    for notice in room.notices:
        warnings.warn(notice, stacklevel=2)
    return room.scene


def room_of(scene: Scene, name: str) -> Room:
    """For a scene that was made or parsed in Python."""
    if unplaced := [item.name for item in scene.objects if item.pose is None]:
        raise UserError(f"In a room every object needs a pose, and {unplaced[0]!r} has none.")
    return Room(
        frame.turned(scene, frame.standing(frame.UP if scene.up is None else scene.up)),
        name,
        Path(name),
        (),
        labels.digest_of(scene),
    )


def _only_room_in(folder: Path) -> Path:
    found = sorted(path for path in folder.iterdir() if path.suffix.lower() in models.SUFFIXES)
    if len(found) == 1 and MESHES_OF_A_SCENE_FILE.search(found[0].name):  # which has the labels and the poses
        found = [path for path in folder.iterdir() if path.suffix.lower() in SCENE_SUFFIXES]
    if len(found) != 1:
        raise UserError(f"{folder}: this is a folder. Name the rooms in it, as in {folder / '*.json'}.")
    return found[0]


def _from_labels(path: Path, access: Access, scale: float | None, up: str | None) -> Room:
    source, digest, labelling = labels.read_labels(path, access)
    room = read_room(source, access, scale or labelling.scale, up or labelling.up, labelling.split)
    notices = room.notices + (() if digest == room.digest else (labels.changed_notice(source),))
    return replace(
        room, scene=labels.labelled(room.scene, labelling.nodes), sources=(path, *room.sources), notices=notices
    )


def _from_scene_file(document: SceneDocument) -> Room:
    path, entries = document.path, document.keys.objects
    limits.check(len(entries), limits.ROOM_PARTS, "parts", path, "Split the room.")
    try:
        scene = document.scene()
    except Incomplete as error:
        raise with_lines(error, document, None) from None
    if not scene.objects:
        raise UserError(f"{path}: this is not a room: it lists no objects. Give each a name, a size and a position.")
    for item in scene.objects:
        if item.pose is None:
            raise document.mistake(f"object {item.name!r}", "in a room it needs a place. Add a position or a contact.")
    limits.check(depth_of(scene.hierarchy), limits.ROOM_DEPTH, "levels of groups", path, "Flatten the hierarchy.")
    meshes = dict.fromkeys(document.file(entry.mesh.path) for entry in entries if entry.mesh)
    upright, digest = frame.turned(scene, frame.standing(document.up)), labels.digest_of(scene)
    return Room(upright, name_of(path), path, (path, *meshes), digest, document, document.keys.description)


def _from_model(model: Model, path: Path, scale: float | None, up: str | None) -> Room:
    def stood(axis: str) -> Scene:
        metres = (model.metres or 1) * (scale or 1)
        return scene_of(model, path, frame.standing(frame.direction(axis)).matrix() * np.array([*[metres] * 3, 1]))

    notices, axis = list(model.notices), up or model.up or "+y"
    scene = stood(axis)
    if not (up or model.up):
        if frame.share_resting(other := stood("+z")) > frame.share_resting(scene) + _CLEARLY_MORE:
            scene, axis = other, "+z"
        notices.append(
            f"{path}: it does not say which way is up, and seems to have {axis} up. If not, set the up axis (--up)."
        )

    height = frame.height(scene)
    factor = frame.better_scale(height)
    suggested = factor and float(f"{factor * (scale or 1):.3g}")
    if scale is None and factor:
        taken = "it does not state its unit. In metres" if model.metres is None else "by its own unit"
        doubt = f"{path}: {taken} it is {height:,.4g} m high. With --room-scale {factor:g} it would be "
        doubt += f"{height * factor:.2g} m, like a room."
        if not 1 / _FAR_OFF < factor < _FAR_OFF:
            raise UserError(f"{doubt} Give that, or --room-scale 1 to keep it as it is.")
        notices.append(f"{doubt} It is left as it is, and a grammar judges by size.")
    elif scale is None and model.metres is None:
        notices.append(f"{path}: it does not state its unit. In metres it is {height:.2g} m high; see --room-scale.")
    return Room(
        scene,
        name_of(path),
        path,
        (path, *model.sources),
        labels.digest_of(scene),
        up=axis,
        scale=scale or 1,
        has_unit=model.metres is not None,
        suggested_scale=suggested,
        notices=tuple(notices),
    )
