"""Where all readers meet: cameras, images and tables of poses become checked frames."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats.rows import DetectionSource, PoseRows, check_in_view
from scenescope.sequence import Frame, Sequence, Truth
from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.observation import FRAMES_PER_SECOND, Detections, Observation

Supports = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Footage:
    """All that is known per frame apart from the detections, by frame id."""

    camera: Camera | None = None  # for the frames that have none of their own
    T_world_camera: Pose | None = None  # likewise
    cameras: Mapping[int, Camera] = field(default_factory=dict)  # if there are any, these are the frames
    extrinsics: Mapping[int, Pose] = field(default_factory=dict)
    images: Mapping[int, Path] = field(default_factory=dict)
    truth: PoseRows | None = None
    supports: Mapping[int | None, Supports] = field(default_factory=dict)  # None: in every frame
    frame_rate: float = FRAMES_PER_SECOND


def with_frames(
    sequence: Sequence,
    footage: Footage,
    rows: PoseRows | None,
    source: DetectionSource | None,
    cure: Callable[[str], str],
) -> Sequence:
    """`cure` says where a setting of the detections, such as `units: m`, is to be written."""
    kinds = {id_: kind for kind, id_ in sequence.object_ids.items()}
    by_kind = {item.kind: item.shape for item in sequence.scene.objects}
    shapes = {id_: by_kind[kind] for id_, kind in kinds.items()}
    notices: list[str] = []
    detections: dict[int, Detections] = {}
    nothing = Detections((), np.zeros(0), Pose.identity(0))
    unreported = nothing if source and source.empty_frames == "missed" else None

    if rows is not None and source is not None:
        limits.check(len(sequence.scene.objects), limits.TRACKED_OBJECTS, "objects", sequence.name, "Track fewer.")
        rows = _of_listed_frames(rows, footage, notices)
        limits.check(len(np.unique(rows.frames)), limits.FRAMES, "frames", rows.path, "Split the video.")
        rows = _centred(rows.from_opengl() if source.axes == "opengl" else rows, shapes, kinds)
        ids, which = np.unique(rows.ids, return_inverse=True)
        diameters = np.array([shapes[id_].diameter for id_ in ids.tolist()])[which]
        origins = rows.poses.position - _offsets(rows, shapes)
        check_in_view(origins, diameters, rows.path, source.units or "mm", cure)
        detections = dict.fromkeys(rows.missed_frames, nothing)
        for frame, classes, scores, poses in rows.by_frame():
            detections[frame] = Detections.canonical([kinds[id_] for id_ in classes], scores, poses)

    truths = _truths(sequence, footage, shapes, kinds)
    # The truth adds frames only where nothing can be tracked, so that no track depends on it.
    frame_ids = sorted(footage.cameras or {*footage.images, *(truths if rows is None else detections)})
    limits.check(len(frame_ids), limits.FRAMES, "frames", sequence.name, "Split the video.")
    frames = tuple(
        Frame(
            Observation(
                frame,
                frame / footage.frame_rate,
                detections.get(frame, unreported),
                footage.extrinsics.get(frame, footage.T_world_camera),
            ),
            footage.cameras.get(frame, footage.camera),
            footage.images.get(frame),
            truths.get(frame),
        )
        for frame in frame_ids
    )
    return replace(sequence, frames=frames, notices=(*sequence.notices, *notices))


def _of_listed_frames(rows: PoseRows, footage: Footage, notices: list[str]) -> PoseRows:
    if not footage.cameras or (listed := np.isin(rows.frames, list(footage.cameras))).all():
        return rows
    extent = f"the scene's frames, {min(footage.cameras)} to {max(footage.cameras)}"
    if not listed.any():
        raise UserError(f"{rows.path}: no row is for one of {extent}. Check that the file belongs to this scene.")
    notices.append(
        f"{rows.locate(int(listed.argmin()))}: this row is not for one of {extent}. "
        f"All such rows, {np.count_nonzero(~listed):,} of them, were left out."
    )
    return rows.take(listed)


def _centred(rows: PoseRows, shapes: Mapping[int, Shape], kinds: Mapping[int, str]) -> PoseRows:
    if (unknown := ~np.isin(rows.ids, list(shapes))).any():
        row = int(unknown.argmax())
        known = ", ".join(f"{id_} ({kind})" for id_, kind in list(kinds.items())[:20])
        raise UserError(f"{rows.locate(row)}: no object has the id {rows.ids[row]}. Add one that has, beside {known}.")
    return replace(rows, poses=Pose(rows.poses.wxyz, rows.poses.position + _offsets(rows, shapes)))


def _offsets(rows: PoseRows, shapes: Mapping[int, Shape]) -> Floats:
    """From each model's origin to its box's centre, in the camera's axes."""
    ids, which = np.unique(rows.ids, return_inverse=True)
    centres = np.array([shapes[id_].centre for id_ in ids.tolist()]).reshape(-1, 3).T
    return quaternion.rotate(rows.poses.wxyz, centres[:, which])


def _truths(
    sequence: Sequence, footage: Footage, shapes: Mapping[int, Shape], kinds: Mapping[int, str]
) -> dict[int, Truth]:
    if footage.truth is None:
        return {}

    @cache
    def names(ids: tuple[int, ...]) -> tuple[str, ...]:
        """A class's rows go to its objects in order; those beyond are `name#2` and so on."""
        found, seen = [], Counter[int]()
        for id_ in ids:
            own = [item.name for item in sequence.scene.objects if item.kind == kinds[id_]]
            found.append(own[seen[id_]] if seen[id_] < len(own) else f"{own[0]}#{seen[id_] + 1}")
            seen[id_] += 1
        return tuple(found)

    return {
        frame: Truth(names(tuple(ids)), poses, footage.supports.get(frame, footage.supports.get(None, {})))
        for frame, ids, _, poses in _centred(footage.truth, shapes, kinds).by_frame()
    }
