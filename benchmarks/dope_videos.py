"""The videos of `ycbv-dope` that `ycbv` lacks, rewritten as a BOP data set so that its scorer can read them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from sgcore.arrays import Floats

_FIRST_OF_SECOND_CAMERA = 60  # the videos from this one on have other intrinsics


def as_bop(poses: Path, out: Path) -> Path:
    """Writes the data set into the folder `out`, and returns its results file."""
    results, videos = out / "dope.csv", poses / "ycbv-dope"
    if results.exists():
        return results
    (out / "models").symlink_to(poses / "ycbv" / "models")
    (out / "camera.json").symlink_to(poses / "ycbv" / "camera.json")
    ids = {name: int(key) for key, name in _json(poses / "ycbv" / "object_names.json").items()}
    offsets, frames = _json(poses / "ycbv" / "ycbv_offsets.json"), _json(videos / "dope_from_ycb.json")
    relations, rows = _json(poses / "support_relations.json"), []
    bop_name = {name: f"obj_{number:06d}" for name, number in ids.items()} | {"table": "table"}
    for video in sorted(path.parent for path in videos.glob("*/dope")):
        if (poses / "ycbv" / "test" / f"{int(video.name):06d}").exists():
            continue
        cameras = np.linalg.inv(_trajectory(video / "camera_gt.txt"))
        truths: list[list[dict[str, object]]] = [[] for _ in cameras]
        for path in sorted(video.glob("dope/*.txt")):
            number, T_ycb_bop = ids[path.stem], np.eye(4)
            T_ycb_bop[:3, 3] = np.array(offsets[str(number)]) / 1000
            actual = _poses(*np.split(np.loadtxt(video / "gt" / path.name)[:, [4, 5, 6, 1, 2, 3, 0]], [3], 1))
            for truth, pose in zip(truths, actual @ T_ycb_bop, strict=False):
                truth.append({"obj_id": number, **_entry("m2c", pose)})
            found = _trajectory(path)
            for frame in np.flatnonzero(found[: len(cameras), :3, 3].any(1)):
                rotation, position = _entry(
                    "m2c", found[frame] @ frames[path.stem]["T_dope_from_ycb"] @ T_ycb_bop
                ).values()
                numbers = (" ".join(map(str, values)) for values in (rotation, position))
                rows.append(f"{int(video.name)},{frame + 1},{number},1,{','.join(numbers)},-1\n")
        supports = {
            bop_name[child]: [bop_name[parent] for parent in entry["on"] + entry["leans_on"]]
            for child, entry in relations[video.name].items()
        }
        calibration = "camera_info.yaml" if int(video.name) < _FIRST_OF_SECOND_CAMERA else "camera_info_ycb2.yaml"
        intrinsics = yaml.safe_load((videos / calibration).read_text())["camera_matrix"]["data"]
        files = {
            "camera": {frame: {"cam_K": intrinsics, **_entry("w2c", pose)} for frame, pose in enumerate(cameras, 1)},
            "gt": dict(enumerate(truths, 1)),
            "support": {"all": supports},
        }
        scene = out / "test" / f"{int(video.name):06d}"
        scene.mkdir(parents=True)
        for name, content in files.items():
            (scene / f"scene_{name}.json").write_text(json.dumps(content))
    results.write_text("".join(rows))
    return results


def _json(path: Path) -> Any:
    return json.loads(path.read_text())


def _trajectory(path: Path) -> Floats:
    table = np.loadtxt(path)
    return _poses(table[:, 1:4], table[:, 4:])


def _poses(positions: Floats, xyzw: Floats) -> Floats:
    matrices = np.tile(np.eye(4), (len(positions), 1, 1))
    matrices[:, :3, :3] = Rotation.from_quat(np.where(xyzw.any(1, keepdims=True), xyzw, 1)).as_matrix()
    matrices[:, :3, 3] = positions
    return matrices


def _entry(frames: str, pose: Floats) -> dict[str, list[float]]:
    return {f"cam_R_{frames}": pose[:3, :3].ravel().tolist(), f"cam_t_{frames}": (1000 * pose[:3, 3]).tolist()}
