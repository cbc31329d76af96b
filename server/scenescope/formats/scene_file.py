"""Reading the scene file, in YAML or JSON."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from scenescope import limits
from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import parse_mapping, read_text
from scenescope.errors import UserError
from scenescope.formats import bop, bop_frames
from scenescope.formats.bop_results import read_results
from scenescope.formats.footage import Footage, with_frames
from scenescope.formats.images import fitted, image_size, numbered_images
from scenescope.formats.rows import DetectionSource
from scenescope.formats.scene_objects import SceneDocument
from scenescope.formats.scene_schema import VERSION, SceneFile
from scenescope.sequence import Frame, Sequence
from scenescope.settings import checked_model
from sgcore.geometry.camera import Camera
from sgcore.observation import Observation


def read_document(path: Path, access: Access = UNRESTRICTED) -> SceneDocument:
    return parse_document(read_text(path, access, limits.DOCUMENT_BYTES), path, access)


def parse_document(text: str, path: Path, access: Access = UNRESTRICTED) -> SceneDocument:
    """Text that stands for the file at `path`, such as an editor's."""
    data = parse_mapping(text, path)
    if (version := str(data.get("version"))).isdecimal() and int(version) > VERSION:
        raise UserError(
            f"{path}: it has version {version}, and this release reads up to {VERSION}. Upgrade Scenescope."
        )
    try:
        return SceneDocument(SceneFile.model_validate(data), path, access)
    except ValidationError as error:
        raise UserError(_explained(error, data, path)) from None


def read_scene(document: SceneDocument, detections: Path | None = None) -> Sequence:
    keys, path = document.keys, document.path
    detections = detections or (document.file(keys.detections.path) if keys.detections.path else None)
    source = DetectionSource(detections, **keys.detections.model_dump(exclude={"path"})) if detections else None
    sequence = _from_bop(document, keys.bop, source) if keys.bop else _from_keys(document, source)
    meshes = (document.file(entry.mesh.path) for entry in keys.objects if entry.mesh)
    return replace(
        sequence,
        name=path.resolve().parent.name if path.stem == "scene" else path.stem,
        model=checked_model(keys.model, f"{path}, model", document.metres),
        sources=tuple(dict.fromkeys((path, *meshes, *sequence.sources))),
        description=keys.description,
    )


def named_paths(document: SceneDocument) -> list[Path]:
    """Every file and folder that the scene file points to."""
    keys = document.keys
    names = [keys.images, keys.detections.path, keys.bop, keys.camera and keys.camera.poses]
    names += [keys.truth.poses, keys.truth.supports] if keys.truth else []
    names += [entry.mesh.path for entry in keys.objects if entry.mesh]
    return [document.file(name) for name in names if name]


def stated_camera(document: SceneDocument) -> Camera | None:
    if (keys := document.keys.camera) is None:
        return None
    limits.check(keys.width * keys.height, limits.IMAGE_PIXELS, "pixels", document.path, "Scale the images down.")
    return Camera(keys.fx, keys.fy, keys.cx, keys.cy, keys.width, keys.height, tuple(keys.distortion))


def _from_bop(document: SceneDocument, folder: str, source: DetectionSource | None) -> Sequence:
    if not bop.is_scene(document.access.check(document.file(folder))):
        raise document.mistake("bop", f"{folder} is not a BOP scene folder, such as ycbv/test/000049.")
    sequence = bop.read_scene(document.file(folder), source, document.access, document.keys.frame_rate)
    if known := [entry.name for entry in document.keys.objects if entry.name in sequence.object_ids]:
        raise document.mistake(f"object {known[0]!r}", "the BOP data set describes it already. Remove it here.")
    return replace(sequence, scene=document.scene(sequence.scene.objects))


def _from_keys(document: SceneDocument, source: DetectionSource | None) -> Sequence:
    keys = document.keys
    footage, notices = _footage(document)
    scene_id, rows = keys.detections.scene_id, None
    if source is not None:
        scene_id, rows = read_results(source.path, scene_id, document.access, source.units or "mm")
    elsewhere = [keys.camera and keys.camera.poses, *([keys.truth.poses, keys.truth.supports] if keys.truth else [])]
    sources = (*(document.file(name) for name in elsewhere if name), *([source.path] if source else []))
    still = Sequence(
        str(document.path), document.scene(), (), {}, scene_id or 0, document.object_ids(), sources, tuple(notices)
    )
    sequence = with_frames(
        still,
        footage,
        rows,
        source,
        lambda setting: f"To convert them, add `{setting}` under detections in {still.name}.",
    )
    if sequence.frames or footage.camera is None:
        return sequence
    return replace(sequence, frames=(Frame(Observation(0, 0.0, None, footage.T_world_camera), footage.camera),))


def _footage(document: SceneDocument) -> tuple[Footage, list[str]]:
    keys, access = document.keys, document.access
    footage, notices = Footage(frame_rate=keys.frame_rate), list[str]()
    if keys.truth is not None:
        supports = bop_frames.read_supports(document.file(keys.truth.supports), access) if keys.truth.supports else {}
        truth = bop_frames.read_truth(document.file(keys.truth.poses), access)
        footage = replace(footage, truth=truth, supports=supports)
    if keys.camera is None or (camera := stated_camera(document)) is None:
        return footage, notices

    images = stated_images(document)
    size = image_size(images[min(images)], access) if images else (camera.width, camera.height)
    where = f"{document.path}, camera"
    scaled, notices = fitted(camera, size, where)
    footage = replace(footage, camera=scaled, T_world_camera=document.pose(keys.camera), images=images)
    if keys.camera.poses:
        intrinsics, extrinsics, partial = bop_frames.read_cameras(document.file(keys.camera.poses), access)
        distinct = {
            (fx, fy, cx, cy): fitted(replace(camera, fx=fx, fy=fy, cx=cx, cy=cy), size, where)[0]
            for fx, fy, cx, cy in set(intrinsics.values())
        }
        cameras = {frame: distinct[values] for frame, values in intrinsics.items()}  # type: ignore[index]
        return replace(footage, cameras=cameras, extrinsics=extrinsics), notices + partial
    return footage, notices


def stated_images(document: SceneDocument) -> dict[int, Path]:
    if document.keys.images is None:
        return {}
    path = document.access.check(document.file(document.keys.images))
    images = numbered_images(path, document.access) if path.is_dir() else {0: path}
    if not images:
        raise document.mistake("images", f"{path} has no image with a frame id in its name, such as 000012.png.")
    return images


def _explained(error: ValidationError, data: Any, path: Path) -> str:
    """The first mistake, at a key such as `objects[2] ('book').size`."""
    errors = error.errors(include_url=False)
    # A member of the hierarchy fails both as a name and as a group; the second says more.
    first = next((each for each in errors if "constrained-str" not in each["loc"]), errors[0])
    key = ""
    for step in first["loc"]:
        if isinstance(data, list) and isinstance(step, int):
            data = data[step]
            key += f"[{step}]" + (f" ({data['name']!r})" if isinstance(data, dict) and data.get("name") else "")
        elif isinstance(data, dict) and data.get(step) is not None:
            data, key = data[step], f"{key}.{step}"
    where = f"{path}, {key[1:]}" if key else str(path)
    if first["type"] == "mistake":
        return f"{where}: {first['msg']}"
    if first["type"] == "missing":
        return f"{where}: the key {first['loc'][-1]!r} is missing. Add it."
    if first["type"] in ("too_short", "too_long"):
        return f"{where}: {first['msg'].replace(' after validation', '').replace('List', 'it')}."
    expected = "should hold keys and values" if first["type"] == "model_type" else first["msg"].removeprefix("Input ")
    return f"{where}: it {expected.split(', unable')[0].removeprefix('String ')}, but is {str(first['input'])[:80]!r}."
