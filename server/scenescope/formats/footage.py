"""Where all readers meet: cameras, images and tables of poses become checked frames."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats import clock
from scenescope.formats.recording import Footage
from scenescope.formats.rows import PoseRows
from scenescope.sequence import Frame, Sequence, Truth
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.observation import Detections, Observation

_LARGEST_TRACKED = 1000.0  # metres


@dataclass(frozen=True)
class Timing:
    """What a scene file says about its frames."""

    frame_rate: float | None = None
    first_frame: int | None = None
    empty_frames_are_missed: bool = False


def with_frames(sequence: Sequence, footage: Footage, rows: PoseRows | None, timing: Timing) -> Sequence:
    """The ids in the rows and the truth are the sequence's `object_ids`."""
    kinds = {id_: kind for kind, id_ in sequence.object_ids.items()}
    by_kind = {item.kind: item.shape for item in sequence.scene.objects}
    shapes = {id_: by_kind[kind] for id_, kind in kinds.items()}
    notices: list[str] = []
    detections: dict[int, Detections] = {}
    nothing = Detections((), np.zeros(0), Pose.identity(0))
    unreported = nothing if rows is not None and timing.empty_frames_are_missed else None

    rows, footage = clock.with_frame_ids(rows, footage, timing.first_frame, notices)
    if rows is not None:
        limits.check(len(sequence.scene.objects), limits.TRACKED_OBJECTS, "objects", sequence.name, "Track fewer.")
        for item in sequence.scene.objects:
            if item.pose is None and not np.abs([item.shape.size, item.shape.centre]).max() < _LARGEST_TRACKED:
                raise UserError(f"{sequence.name}: {item.name} would be over a kilometre long. Check its model's unit.")
        rows = _of_listed_frames(rows, footage, notices)
        limits.check(len(np.unique(rows.frames)), limits.FRAMES, "frames", rows.path, "Split the video.")
        detections = dict.fromkeys(rows.missed_frames, nothing)
        for frame, classes, scores, poses in _centred(rows, shapes).by_frame():
            detections[frame] = Detections.canonical([kinds[id_] for id_ in classes], scores, poses)
        if footage.images and detections and not footage.cameras:
            notices += _miscounted(detections.keys(), footage.images.keys(), rows.path)

    truths = _truths(sequence, footage, shapes, kinds)
    # The truth adds frames only where nothing can be tracked, so that no track depends on it.
    frame_ids = sorted(footage.cameras or {*footage.images, *(truths if rows is None else detections)})
    limits.check(len(frame_ids), limits.FRAMES, "frames", sequence.name, "Split the video.")
    times = clock.seconds(np.array(frame_ids, int), footage, timing.frame_rate).tolist()
    extrinsics = clock.extrinsics(np.array(frame_ids, int), footage, timing.first_frame, notices)
    frames = tuple(
        Frame(
            Observation(frame, time, detections.get(frame, unreported), T_world_camera),
            footage.cameras.get(frame, footage.camera),
            footage.images.get(frame),
            truths.get(frame),
        )
        for frame, time, T_world_camera in zip(frame_ids, times, extrinsics, strict=True)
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


def _miscounted(detected: Set[int], pictured: Set[int], where: object) -> list[str]:
    """One may count from 0 and the other from 1, and then each box would lie over its neighbour's image."""
    spans = [(min(frames), max(frames)) for frames in (detected, pictured)]
    shifts = np.subtract(spans[0], spans[1])
    if not (detected.isdisjoint(pictured) or shifts[0] == shifts[1] != 0):
        return []
    rows, images = (f"{first} to {last}" for first, last in spans)
    return [
        f"{where}: its frames are {rows}, but the images' are {images}. Check that both count alike; "
        "`first_frame` in a scene file sets where a video starts."
    ]


def _centred(rows: PoseRows, shapes: Mapping[int, Shape]) -> PoseRows:
    ids, which = np.unique(rows.ids, return_inverse=True)
    centres = np.array([shapes[id_].centre for id_ in ids.tolist()]).reshape(-1, 3).T
    offsets = quaternion.rotate(rows.poses.wxyz, centres[:, which])
    return replace(rows, poses=Pose(rows.poses.wxyz, rows.poses.position + offsets))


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
        for frame, ids, _, poses in _centred(footage.truth, shapes).by_frame()
    }
