"""What `track` leaves in its folder: the run, poses.csv, tracks.csv and structure.jsonl, each whole or not there."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.runs import own_detector
from scenescope.runs.header import HEADER, LOGS, UNFINISHED, WAYPOINTS, Header, digest, remove_run
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper
from scenescope.runs.track_table import SCORE_FORMAT, TrackTable, model_poses
from scenescope.sequence import Sequence
from sgcore.geometry import quaternion
from sgcore.inference import smoothing
from sgcore.inference.filter import Filter
from sgcore.observation import Observation
from sgcore.presets import Settings, build_model
from sgcore.scene import TABLE_NAME

POSES, TRACKS, STRUCTURE = OUTPUTS = "poses.csv", "tracks.csv", "structure.jsonl"

_COLUMNS = "scene_id,im_id,obj_id,score,R,t,time\n"
_ROW = f"%d,%d,%d,%{SCORE_FORMAT}," + " ".join(["%.8f"] * 9) + "," + " ".join(["%.4f"] * 3) + ",-1\n"
_BATCH_FRAMES = 32


def track_into(
    out: Path,
    sequence: Sequence,
    settings: Settings,
    seed: int = 0,
    *,
    smooth: bool = False,
    detector: own_detector.Detector | None = None,
    scene_path: Path | None = None,
    detections_path: Path | None = None,
    progress: Callable[[int], object] = lambda _: None,
) -> Run:
    """An earlier result in `out` stays whole until this one is. `progress` is told how many more steps are done."""
    _check_replaceable(out, sequence)
    if smooth and detector:
        raise UserError("A run with your own detector model cannot be smoothed. Leave out `smooth`.")
    own_model = own_detector.model_with(detector, sequence.scene, settings) if detector else None
    work = out / UNFINISHED
    _discard(work)
    run = Recorder.create(
        work,
        sequence,
        settings,
        seed,
        smoothed=smooth,
        detector=own_detector.name_of(detector) if detector else None,
        scene_path=scene_path,
        detections_path=detections_path,
    )
    if smooth:
        write_tracks(work, sequence, _smoothed(run, sequence, settings, progress), lambda _: None)
    elif own_model:
        snapshots = own_detector.snapshots(own_model, seed, sequence.observations())
        write_tracks(work, sequence, map(run.append, snapshots), progress)
    else:
        write_tracks(work, sequence, Stepper(run, only_forwards=True).advance(), progress)
    run.sync()
    run.close()
    if not (work / HEADER).is_file() or Header.read(work) != run.header:
        raise UserError(f"Another `track` began to write to {out} while this one ran. Give each its own --out.")
    replace(run.header, outputs={name: digest(work / _hidden(name)) for name in OUTPUTS}).write(work)

    # In this order, a crash at any point leaves no results beside a header that is not theirs.
    _check_replaceable(out, sequence)
    for name in (*OUTPUTS, HEADER, WAYPOINTS):
        (out / name).unlink(missing_ok=True)
    for name in (*LOGS, HEADER):
        (work / name).replace(out / name)
    for name in OUTPUTS:
        (work / _hidden(name)).replace(out / name)
    with suppress(FileNotFoundError):
        (work / WAYPOINTS).replace(out / WAYPOINTS)
    _discard(work)
    return Run(out)


def write_tracks(
    folder: Path, sequence: Sequence, beliefs: Iterable[Belief], progress: Callable[[int], object]
) -> None:
    """One belief for each of the sequence's frames, written under hidden names."""
    object_ids = _object_ids(sequence)
    framed = zip(sequence.observations(), beliefs, strict=True)
    with (
        (folder / _hidden(POSES)).open("w", encoding="utf-8", newline="") as poses,
        (folder / _hidden(TRACKS)).open("wb") as tracks,
        (folder / _hidden(STRUCTURE)).open("w", encoding="utf-8", newline="") as structure,
    ):
        poses.write(_COLUMNS)
        table = TrackTable(tracks, sequence.scene)
        while batch := list(islice(framed, _BATCH_FRAMES)):
            poses.writelines(_pose_rows(batch, sequence.scene_id, object_ids))
            table.write(batch)
            for observation, belief in batch:
                parents = {name: found for name, found in belief.parents.items() if name != TABLE_NAME}
                structure.write(json.dumps({"frame": observation.frame, "parents": parents}) + "\n")
            progress(len(batch))
        for file in (poses, tracks, structure):
            file.flush()
            os.fsync(file.fileno())


def _smoothed(
    run: Recorder, sequence: Sequence, settings: Settings, progress: Callable[[int], object]
) -> Iterator[Belief]:
    causal = Filter(build_model(sequence.scene, settings), run.header.seed)
    snapshots = smoothing.smooth(causal, list(sequence.observations()), lambda: progress(1))
    while batch := list(islice(snapshots, _BATCH_FRAMES)):
        yield from run.extend(batch)


def _pose_rows(batch: list[tuple[Observation, Belief]], scene_id: int, object_ids: dict[str, int]) -> Iterator[str]:
    """In the camera's frame and millimetres, of the user's own model frame. The table is no row."""
    beliefs = [belief for _, belief in batch]
    _, T_camera_model = model_poses(beliefs)
    scores = np.concatenate([belief.score for belief in beliefs])
    rotations = quaternion.to_matrix(T_camera_model.wxyz).reshape(9, -1)
    values = np.vstack([scores, rotations, 1000 * T_camera_model.position]).T.tolist()
    items = ((observation.frame, item) for observation, belief in batch for item in belief.snapshot.objects)
    for (frame, item), numbers in zip(items, values, strict=True):
        if item.name != TABLE_NAME:
            yield _ROW % (scene_id, frame, object_ids[item.kind], *numbers)


def _object_ids(sequence: Sequence) -> dict[str, int]:
    """Kinds that the input gives no number are numbered on, in the scene's order."""
    ids = dict(sequence.object_ids)
    for item in sequence.scene.objects:
        if item.name != TABLE_NAME:
            ids.setdefault(item.kind, max(ids.values(), default=0) + 1)
    return ids


def _check_replaceable(out: Path, sequence: Sequence) -> None:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give a folder for --out.")
    ours = Header.read(out).outputs if (out / HEADER).is_file() else {}
    if (out / HEADER).is_file() and not ours:
        raise UserError(f"{out} holds a run that `track` did not write, which would be lost. Give another --out.")
    for path in (out / name for name in OUTPUTS if (out / name).exists()):
        if any(source.exists() and path.samefile(source) for source in sequence.sources):
            raise UserError(f"{path} is an input of this run, and would be overwritten. Give another --out.")
        if not path.is_file() or digest(path) != ours.get(path.name):
            raise UserError(
                f"{path} was not written by `track`, or has been edited since. Move it away, or give another --out."
            )


def _discard(work: Path) -> None:
    for name in OUTPUTS:
        (work / _hidden(name)).unlink(missing_ok=True)
    remove_run(work)


def _hidden(name: str) -> str:
    return f".{name}.partial"
