"""The tables of docs/model.md: `python -m benchmarks.accuracy ../shared [--sets ...] [--methods ...]`.

Every scene is tracked from a copy that has no ground truth and whose world frame is moved at random, and
is scored by the data's own tools/score_tracks.py.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

import scenescope
from benchmarks.dope_videos import as_bop
from benchmarks.inputs import tool
from scenescope.runs.record import Run
from sgcore.geometry import quaternion

SETS = {
    "tabletop": "tabletop/simulated_tabletop-test.csv",
    "dope": "ycbv/results/dope_ycbv-test.csv",
    "posecnn": "ycbv/results/posecnn_ycbv-test.csv",
    "megapose": "ycbv/results/cnos-fastsammegapose_ycbv-test.csv",
    "cosypose": "ycbv/results/cosypose_ycbv-test.csv",
    "stacks": "ycbv-stacks/results/perturbed_ycbv-test.csv",
    # Held out: no setting was chosen on these.
    "posecnn-icp": "ycbv/results/posecnn-icp_ycbv-test.csv",
    "epos": "ycbv/results-gpl/epos_ycbv-test.csv",
    "gdrnpp": "ycbv/results-gpl/gdrnpp-pbr_ycbv-test.csv",
    "dope-videos": "ycbv-dope",
}
METHODS: dict[str, dict[str, Any]] = {
    "default": {},
    "smooth": {"smooth": True},
    "no-contacts": {"sweeps": 0},
    "no-bias": {"depth_bias": False},
    "thesis": {"preset": "thesis"},
}
BASELINES = "baselines"


@dataclass(frozen=True)
class Case:
    shared: Path
    scene: Path
    detections: Path
    method: str
    settings: Path | None = None


def blind_copy(scene: Path, folder: Path) -> Path:
    copy = folder / "test" / scene.name
    copy.mkdir(parents=True)
    (folder / "models").symlink_to(scene.parents[1] / "models")
    rng = np.random.default_rng(int(scene.name))
    turn, shift = Rotation.from_quat(rng.normal(size=4)).as_matrix(), rng.normal(0, 1000, 3)
    cameras = json.loads((scene / "scene_camera.json").read_text())
    for camera in cameras.values():
        if "cam_R_w2c" in camera:
            rotation = np.reshape(camera["cam_R_w2c"], (3, 3))
            camera["cam_R_w2c"] = (rotation @ turn).ravel().tolist()
            camera["cam_t_w2c"] = (rotation @ shift + camera["cam_t_w2c"]).tolist()
    (copy / "scene_camera.json").write_text(json.dumps(cameras))
    return copy


def coverage(run: Run, scene: Path, frames: set[int]) -> float:
    """How often the true centre is in the 90% ellipsoid of the belief's mean and covariance."""
    truths, distances = json.loads((scene / "scene_gt.json").read_text()), []
    for frame in frames:
        belief = run.belief(run.index_of(frame))
        camera = belief.snapshot.T_world_camera
        for truth in truths[str(frame)]:
            if (name := f"obj_{truth['obj_id']:06d}") in belief.names:
                index = belief.names.index(name)
                centre = np.reshape(truth["cam_R_m2c"], (3, 3)) @ belief.snapshot.objects[index].shape.centre
                centre += np.array(truth["cam_t_m2c"]) / 1000
                miss = quaternion.rotate(camera.wxyz, centre) + camera.position - belief.means.position[:, index]
                distances.append(
                    miss @ np.linalg.solve(belief.spread.covariances[..., index] + 1e-12 * np.eye(3), miss)
                )
    return float(np.mean(np.array(distances) < chi2.ppf(0.9, 3)))


def score(case: Case) -> dict[str, float] | None:
    scorer = tool(case.shared, "score_tracks")
    if not (raw := scorer.read_poses(case.detections, int(case.scene.name))):
        return None
    if case.method == BASELINES:
        baselines = tool(case.shared, "track_baselines").BASELINES.items()
        return {
            name: scorer.score_poses(case.scene, raw, run(case.scene, raw))["pose_error_mm"] for name, run in baselines
        }
    with tempfile.TemporaryDirectory() as name:
        scene, out = blind_copy(case.scene, Path(name)), Path(name) / "out"
        run = scenescope.track(scene, out, detections=case.detections, settings=case.settings, **METHODS[case.method])
        return scorer.score(case.scene, raw, out) | {"coverage": coverage(run, case.scene, scorer.scored(raw)[0])}


def cases(shared: Path, name: str, method: str, scratch: Path) -> Iterator[Case]:
    poses = shared / "data" / "poses"
    root, detections = poses / SETS[name].split("/")[0], poses / SETS[name]
    if name == "dope-videos":
        root, detections = scratch, as_bop(poses, scratch)
    return (Case(shared, scene, detections, method) for scene in sorted(root.glob("test/*")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=lambda text: Path(text).resolve())
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--methods", nargs="+", choices=[BASELINES, *METHODS], default=[BASELINES, *METHODS])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        for name in arguments.sets:
            for method in arguments.methods:
                scores = [
                    each for each in pool.map(score, cases(arguments.shared, name, method, Path(scratch))) if each
                ]
                means = {key: np.mean([each[key] for each in scores]) for key in scores[0]}
                print(f"{name:12} {method:12}", *(f"{key} {value:.3f}" for key, value in means.items()), flush=True)


if __name__ == "__main__":
    main()
