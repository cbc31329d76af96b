"""From a scene file's keys, and the recordings that they name, to a Sequence. A bare folder is a file of one key."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenescope.errors import UserError
from scenescope.formats import beside, bop_frames, calibration, layouts, tum
from scenescope.formats.classes import Cast, ask_for_sizes, cast
from scenescope.formats.footage import Timing, with_frames
from scenescope.formats.images import image_file, image_size, read_images
from scenescope.formats.questions import Incomplete, Question
from scenescope.formats.recording import Footage, Options, Recording
from scenescope.formats.rows import TICKS_PER_SECOND, Certainty, PoseRows, check_in_view
from scenescope.formats.scene_objects import SceneDocument
from scenescope.formats.scene_schema import SceneFile
from scenescope.sequence import Frame, Sequence
from sgcore.geometry.camera import Camera
from sgcore.observation import Observation


def assemble(document: SceneDocument, detections: Path | None) -> Sequence:
    keys, notices, sources = document.keys, list[str](), list[Path]()
    data, detected = _recordings(document, detections)
    footage = _stated_footage(document, sources, notices).over(data.footage)
    if detected is not data:
        brought = replace(detected.footage, truth=None, supports={})
        if not (footage.has_intrinsics or brought.has_intrinsics):
            brought = replace(brought, images={}, images_are_timed=False)
        footage = footage.over(brought)

    members = cast(document, data, detected, footage.truth, notices)
    _check_complete(document, data, detected, members, footage)
    footage = _fitted(replace(footage, truth=members.truth), document, notices)
    if footage.images and image_file(first := footage.images[min(footage.images)]) != first:
        sources.append(image_file(first))  # unlike an image, a video gives the frames their times

    rows = members.rows
    if rows is not None and keys.detections.axes == "opengl":
        rows = rows.from_opengl()
    sequence = Sequence(
        str(document.path),
        document.scene(members.objects),
        scene_id=detected.scene_id or data.scene_id or keys.detections.scene_id or 0,
        object_ids=members.ids,
        sources=(*data.sources, *detected.sources, *sources),
        notices=tuple(dict.fromkeys([*data.notices, *detected.notices, *notices])),
    )
    if rows is not None:
        _check_scale(rows, sequence, detected, document.keys)
    timing = Timing(keys.frame_rate, keys.first_frame, keys.detections.empty_frames == "missed")
    sequence = with_frames(sequence, footage, rows, timing)
    if sequence.frames or footage.camera is None:
        return sequence
    return replace(sequence, frames=(Frame(Observation(0, 0.0, None, footage.T_world_camera), footage.camera),))


def stated_camera(document: SceneDocument) -> Camera | None:
    if (keys := document.keys.camera) is None:
        return None
    if keys.path is not None:
        camera = calibration.read_camera(document.file(keys.path), document.access, keys.rectified)
    elif keys.fx is None or keys.fy is None or keys.cx is None or keys.cy is None:
        return None
    else:
        camera = Camera(keys.fx, keys.fy, keys.cx, keys.cy, 0, 0)
    distortion = camera.distortion if keys.distortion is None else tuple(keys.distortion)
    width, height = keys.width or camera.width, keys.height or camera.height
    return calibration.checked(replace(camera, width=width, height=height, distortion=distortion), document.path)


def stated_images(document: SceneDocument) -> Footage:
    if document.keys.images is None:
        return Footage()
    return read_images(document.file(document.keys.images), document.access, document.keys.first_frame or 0)


def _recordings(document: SceneDocument, detections: Path | None) -> tuple[Recording, Recording]:
    """The data, and where the detections come from, which may be the same."""
    keys, access = document.keys.detections, document.access
    bag = document.keys.bag.model_dump(exclude_none=True) if document.keys.bag else {}
    common = Options(bag=bag, first_frame=document.keys.first_frame or 0)
    options = replace(common, units=keys.units, scene_id=keys.scene_id, columns=tuple(keys.columns or ()) or None)
    if document.data is None:
        data = Recording()
    else:
        data = layouts.read(document.data, replace(common, wants_rows=False) if detections else options, access)
    if detections is None:
        return data, data
    if keys.scene_id is None:
        options = replace(options, scene_id=data.scene_id)
    detected = layouts.read(detections, options, access)
    if (rows := detected.rows or detected.footage.truth) is None:
        raise UserError(f"{detections}: there are no poses of objects in it. Choose a detector's results.")
    return data, replace(detected, rows=rows)


def _stated_footage(document: SceneDocument, sources: list[Path], notices: list[str]) -> Footage:
    keys, access, camera = document.keys, document.access, stated_camera(document)

    def source(name: str) -> Path:
        sources.append(document.file(name))
        return sources[-1]

    footage = replace(stated_images(document), camera=camera)
    if keys.truth is not None:
        supports = bop_frames.read_supports(source(keys.truth.supports), access) if keys.truth.supports else {}
        footage = replace(footage, truth=bop_frames.read_truth(source(keys.truth.poses), access), supports=supports)
    if keys.camera is None:
        return footage
    if keys.camera.path:
        source(keys.camera.path)
    footage = replace(footage, T_world_camera=document.pose(keys.camera))
    if keys.camera.poses is None:
        return footage
    if (poses := source(keys.camera.poses)).suffix.lower() != ".json":
        return replace(footage, trajectory=tum.read_trajectory(poses, access))
    cameras, extrinsics, partial = bop_frames.read_cameras(poses, access)
    notices += partial
    if camera is not None:
        sized = {
            each: replace(camera, fx=each.fx, fy=each.fy, cx=each.cx, cy=each.cy) for each in set(cameras.values())
        }
        cameras = {frame: sized[each] for frame, each in cameras.items()}
    return replace(footage, cameras=cameras, extrinsics=extrinsics)


def _check_complete(
    document: SceneDocument, data: Recording, detected: Recording, members: Cast, footage: Footage
) -> None:
    """Asks for all that is missing at once."""
    where, missing = document.data or document.path, []
    if members.sizeless:
        meshes = beside.meshes_near(where, document.access)
        missing.append(ask_for_sizes(members.sizeless, detected, document, meshes))
    if footage.images and not footage.has_intrinsics:
        width, height = image_size(footage.images[min(footage.images)], document.access)
        examples = {"fx": width, "fy": width, "cx": (width - 1) / 2, "cy": (height - 1) / 2}
        question = Question(
            f"The intrinsics, in pixels of these {width}×{height} images",
            {
                file.name: {"camera": {"path": str(file.absolute())}}
                for file in beside.calibrations(where, document.access)
            },
            examples,
            lambda numbers: {"camera": dict(zip(examples, numbers, strict=True)) | {"width": width, "height": height}},
        )
        missing.append(Incomplete(f"{where}: the images need intrinsics, and none are recorded.", question))
    if data.undecided_track and not footage.has_extrinsics:
        missing.append(data.undecided_track)
    if missing:
        reason = "\n".join(each.reason for each in missing)
        raise Incomplete(reason, *(question for each in missing for question in each.questions))


def _fitted(footage: Footage, document: SceneDocument, notices: list[str]) -> Footage:
    """With intrinsics for the images' size, and the times of a video on the other files' clock."""
    size = image_size(footage.images[min(footage.images)], document.access) if footage.images else None
    fitted: dict[Camera, Camera] = {}
    for camera in dict.fromkeys(filter(None, [footage.camera, *footage.cameras.values()])):
        fitted[camera], rescaled = calibration.fitted(camera, size, document.path)
        notices += rescaled
    times = footage.times
    if (start := document.keys.start_time) is not None and times:
        shift = round(start * TICKS_PER_SECOND) - min(times.values())
        times = {frame: time + shift for frame, time in times.items()}
    cameras = {frame: fitted[camera] for frame, camera in footage.cameras.items()}
    return replace(footage, camera=footage.camera and fitted[footage.camera], cameras=cameras, times=times)


def _check_scale(rows: PoseRows, sequence: Sequence, detected: Recording, keys: SceneFile) -> None:
    by_id = {sequence.object_ids[item.kind]: item.shape.diameter for item in sequence.scene.objects}
    ids, which = np.unique(rows.ids, return_inverse=True)
    diameters = np.array([by_id[id_] for id_ in ids.tolist()])[which]
    certainty: Certainty = "stated" if keys.detections.units else "usual" if detected.unit else "assumed"
    check_in_view(
        rows.poses.position, diameters, rows.path, detected.unit or "m", certainty, keys.units if keys.objects else None
    )
