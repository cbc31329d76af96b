"""Putting what has timestamps and what has frame ids on one list of frames."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from scenescope.errors import UserError
from scenescope.formats.questions import Incomplete, Question
from scenescope.formats.recording import Footage
from scenescope.formats.rows import TICKS_PER_SECOND, PoseRows
from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry.pose import Pose
from sgcore.observation import FRAMES_PER_SECOND

_USUAL_STEP = TICKS_PER_SECOND / FRAMES_PER_SECOND
_SUSPICIOUS_STEP = 5 * TICKS_PER_SECOND


def with_frame_ids(
    rows: PoseRows | None, footage: Footage, first_frame: int | None, notices: list[str]
) -> tuple[PoseRows | None, Footage]:
    """Rows and images by frame id, with their timestamps in `Footage.times`."""
    is_timed = rows is not None and rows.is_timed
    if footage.images_are_timed:
        footage = _numbered_images(footage, rows if is_timed else None, first_frame or 0)
    if rows is None or not is_timed or not len(moments := _moments(rows)):
        return rows, footage
    step = _step(rows)
    if step > _SUSPICIOUS_STEP:
        notices.append(f"{rows.path}: its times were read as seconds, so rows are {step / TICKS_PER_SECOND:g} s apart.")
    if footage.times:
        ids, times = _columns(footage.times)
        _check_overlap(moments, times, rows.path)
    else:
        listed = footage.cameras or footage.images
        times = _clustered(moments, step)
        ids = _counted(times, step) + (min(listed, default=1) if first_frame is None else first_frame)
        footage = replace(footage, times=dict(zip(ids.tolist(), times.tolist(), strict=True)))
        if listed and first_frame is None:
            notices.append(
                f"{rows.path}: it has times but no frame ids, so its first time was taken as frame {ids[0]}, and each "
                f"{step / TICKS_PER_SECOND:.3g} s as one frame more. `first_frame` in a scene file sets the start."
            )
    missed = np.array(rows.missed_frames, int)
    missed = ids[_nearest(times, missed[_is_near(times, missed, step)])]
    if not (near := _is_near(times, rows.frames, step)).all():
        notices.append(
            f"{rows.locate(int(near.argmin()))}: no frame has this time. "
            f"All such rows, {np.count_nonzero(~near):,} of them, were left out."
        )
        rows = rows.take(near)
    frames = ids[_nearest(times, rows.frames)]
    return replace(rows, frames=frames, missed_frames=tuple(missed.tolist()), is_timed=False), footage


def seconds(frames: Ints, footage: Footage, frame_rate: float | None) -> Floats:
    """Timestamps count from the first frame. A stated rate overrules them."""
    if frame_rate or not footage.times:
        return frames / (frame_rate or FRAMES_PER_SECOND)
    times = _timestamps(frames, footage)
    return (times - times[:1]) / TICKS_PER_SECOND


def extrinsics(frames: Ints, footage: Footage, first_frame: int | None, notices: list[str]) -> list[Pose | None]:
    """Each frame's `T_world_camera`. All frames have one, or none does."""
    if (track := footage.trajectory) is None or not len(frames):
        found = [footage.extrinsics.get(frame, footage.T_world_camera) for frame in frames.tolist()]
        if any(found) and not all(found):
            notices.append(f"Frame {frames[found.index(None)]} has no camera pose, so no frame's extrinsics are used.")
            return [None] * len(found)
        return found
    if footage.times:
        times = _timestamps(frames, footage)
        _check_overlap(track.times, times, track.path)
    else:
        first = int(frames[0]) if first_frame is None else first_frame
        track, times = replace(track, times=first + _counted(track.times, _interval(track.times))), frames
        if first_frame is None:
            notices.append(
                f"{track.path}: the frames have no times, so its first pose was taken as frame {first}'s. "
                "`first_frame` in a scene file sets another."
            )
    if (far := np.abs(track.times[_nearest(track.times, times)] - times) > 2 * _interval(track.times)).any():
        notices.append(
            f"{track.path}: it has no pose near {np.count_nonzero(far):,} frames, the first of them "
            f"{frames[far.argmax()]}. There the camera's pose is interpolated or held."
        )
    poses = track.at(times)
    return [poses[index] for index in range(len(frames))]


def _numbered_images(footage: Footage, rows: PoseRows | None, first: int) -> Footage:
    """Rows between the images, as where a bag holds only some, make frames of their own."""
    times = np.array(sorted(footage.images))
    if rows is not None and len(moments := _moments(rows)):
        _check_overlap(moments, times, rows.path, may_be_shifted=False)
        step = _step(rows)
        times = np.union1d(times, _clustered(moments[~_is_near(times, moments, step)], step))
    numbered = dict(enumerate(times.tolist(), first))
    images = {frame: footage.images[time] for frame, time in numbered.items() if time in footage.images}
    return replace(footage, images=images, images_are_timed=False, times=numbered)


def _timestamps(frames: Ints, footage: Footage) -> Ints:
    """Frames that have none get them at the others' rate."""
    ids, times = _columns(footage.times)
    step = (times[-1] - times[0]) / (ids[-1] - ids[0]) if len(ids) > 1 else _USUAL_STEP
    beyond = frames - frames.clip(ids[0], ids[-1])
    return times[0] + np.round(np.interp(frames, ids, times - times[0]) + beyond * step).astype(int)


def _check_overlap(times: Ints, frame_times: Ints, where: object, may_be_shifted: bool = True) -> None:
    if times[0] <= frame_times[-1] + _USUAL_STEP and frame_times[0] - _USUAL_STEP <= times[-1]:
        return
    start, stop, first, last = (int(each) / TICKS_PER_SECOND for each in (*times[[0, -1]], *frame_times[[0, -1]]))
    reason = f"{where}: its times run from {start} to {stop} s, but the frames' from {first} to {last} s."
    if first or not may_be_shifted:
        raise UserError(f"{reason} Check that the files belong together, and use one clock.")
    title = "The time, on that file's clock, of the first frame"
    raise Incomplete(reason, Question(title, {}, {"seconds": start}, lambda numbers: {"start_time": numbers[0]}))


def _columns(times: Mapping[int, int]) -> tuple[Ints, Ints]:
    ids, values = np.array(sorted(times.items())).T
    return ids, values


def _moments(rows: PoseRows) -> Ints:
    return np.union1d(rows.frames, np.array(rows.missed_frames, int))


def _step(rows: PoseRows) -> float:
    """The usual time from one of a class's rows to the next, or from one miss to the next."""
    series = [rows.frames[rows.ids == id_] for id_ in np.unique(rows.ids)] + [np.array(rows.missed_frames, int)]
    return min((_interval(times) for each in series if len(times := np.unique(each)) > 1), default=_USUAL_STEP)


def _interval(times: Ints) -> float:
    return float(np.quantile(np.diff(times), 0.5, method="lower")) if len(times) > 1 else _USUAL_STEP


def _clustered(moments: Ints, step: float) -> Ints:
    """A detector may stamp each of a frame's objects a little later than the one before."""
    starts: list[int] = []
    for moment in moments.tolist():
        if not starts or moment - starts[-1] > step / 4:
            starts.append(moment)
    return np.array(starts, int)


def _counted(times: Ints, step: float) -> Ints:
    """From 0, one a step, so that a dropped frame keeps its number."""
    return np.r_[0, np.round(np.diff(times) / step).clip(1).cumsum()].astype(int)


def _nearest(times: Ints, moments: Ints) -> Ints:
    return np.searchsorted(times[:-1] + np.diff(times) // 2, moments)


def _is_near(times: Ints, moments: Ints, step: float) -> Bools:
    return np.abs(times[_nearest(times, moments)] - moments) <= step / 2
