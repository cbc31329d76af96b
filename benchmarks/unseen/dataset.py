"""Writing drawn scenes as a BOP data set, with the `suite.json` that the shared scorer reads."""

import zlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from tqdm import tqdm

from benchmarks.inputs import write_json
from benchmarks.suite import Row, Suite
from benchmarks.unseen.kinds import Kind
from benchmarks.unseen.situation import CAMERA, Situation
from scenescope.formats.bop import CAMERAS, SUPPORTS, TRUTH
from scenescope.formats.bop_results import results_text
from scenescope.simulation.detector import in_picture
from scenescope.simulation.output import bop_poses
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape

NAME = "unseen"  # of the data set's folder, and of the suite's one group
_SCENES_OF_A_KIND = 2


def write_suite(suite: Suite, kinds: Mapping[str, Kind], seed: int) -> None:
    """Writes the scenes, and then `suite.json` with each kind's errors of the detector and the tuned Kalman filter."""
    rows = write_scenes(suite.folder, kinds, seed)
    for row in tqdm(rows, "Baselines", unit="kind"):
        row["detector"] = suite.baseline_error(row, "detector")
        row["baseline"] = suite.baseline_error(row, "tuned_kalman")
        row["target"] = row["detector"]
    write_json(suite.index, {NAME: {"seed": seed, "rows": rows}})


def write_scenes(folder: Path, kinds: Mapping[str, Kind], seed: int) -> list[Row]:
    """Writes the data set into the folder, and returns a row of the suite for each kind, as yet without figures."""
    root = folder / NAME
    rows = []
    models: dict[int, Shape] = {}
    for number, (name, draw) in enumerate(kinds.items(), 1):
        entries = []
        for copy in range(1, _SCENES_OF_A_KIND + 1):
            rng = np.random.default_rng([seed, zlib.crc32(name.encode()), copy])
            situation = draw(rng)
            entries.append(_write_scene(root, f"{name}-{copy}", 100 * number + copy, draw.__doc__, situation, rng))
            models |= {body.part.class_id: body.part.shape for body in situation.bodies if body.part.class_id}
        rows.append({"name": name, "dataset": NAME, "blind_world": True, "scenes": entries})
    write_json(root / "models" / "models_info.json", {key: _model_info(shape) for key, shape in models.items()})
    write_json(root / "camera.json", {key: value for key, value in asdict(CAMERA).items() if key != "distortion"})
    return rows


def _write_scene(
    root: Path, name: str, scene_id: int, description: str | None, situation: Situation, rng: np.random.Generator
) -> dict[str, str]:
    """Returns the scene's entry in the suite: the paths of its folder, its detections and its scene file."""
    entry = {"scene": f"test/{scene_id:06d}", "detections": f"results/{name}.csv", "file": f"scenes/{name}.yaml"}
    truth, supports = _truth_and_supports(situation)
    write_json(root / entry["scene"] / CAMERAS, _cameras(situation))
    write_json(root / entry["scene"] / TRUTH, truth)
    if situation.has_supports:
        write_json(root / entry["scene"] / SUPPORTS, supports)
    scene_file = {
        "version": 1,
        "description": description,
        "data": f"../{entry['scene']}",
        "frame_rate": situation.frame_rate,
        "detections": f"../{entry['detections']}",
    }
    texts = {"detections": results_text(scene_id, situation.detections(rng)), "file": yaml.safe_dump(scene_file)}
    for key, text in texts.items():
        (root / entry[key]).parent.mkdir(exist_ok=True)
        (root / entry[key]).write_text(text)
    return entry


def _cameras(situation: Situation) -> dict[int, Any]:
    count = len(situation.times)
    intrinsics = {"cam_K": [CAMERA.fx, 0, CAMERA.cx, 0, CAMERA.fy, CAMERA.cy, 0, 0, 1]}
    if situation.stated_T_world_camera is None:
        return dict.fromkeys(range(count), intrinsics)
    T_camera_world = situation.stated_T_world_camera.inverse() @ Pose.identity(count)
    return {frame: intrinsics | pose for frame, pose in enumerate(bop_poses(T_camera_world, "w2c"))}


def _truth_and_supports(situation: Situation) -> tuple[dict[int, Any], dict[int, Any]]:
    """By frame, for the objects whose centres are in the picture, hidden or not."""
    view, count = situation.view, len(situation.times)
    truth: dict[int, Any] = {frame: [] for frame in range(count)}
    supports: dict[int, Any] = {frame: {} for frame in range(count)}
    for index, class_id in view.class_ids.items():
        body, poses = situation.bodies[index], view.T_camera_box[index]
        entries = bop_poses(poses, "m2c")
        parents = np.broadcast_to(body.support, count).tolist()
        for frame in np.flatnonzero(in_picture(CAMERA, poses.position)).tolist():
            truth[frame].append({"obj_id": class_id} | entries[frame])
            supports[frame][body.part.name] = [parents[frame]]
    return truth, supports


def _model_info(shape: Shape) -> dict[str, Any]:
    """A shape's entry in `models_info.json`, in millimetres."""
    info: dict[str, Any] = {"diameter": 1000 * shape.diameter}
    for axis, extent in zip("xyz", (1000 * shape.size).tolist(), strict=True):
        info |= {f"min_{axis}": -extent / 2, f"size_{axis}": extent}
    turns = shape.symmetry.turns[:, 1:]
    if turns.size:
        info["symmetries_discrete"] = Pose(turns, np.zeros_like(turns[1:])).matrix().reshape(-1, 16).tolist()
    if shape.symmetry.axis is not None:
        info["symmetries_continuous"] = [{"axis": shape.symmetry.axis.tolist(), "offset": [0, 0, 0]}]
    return info
