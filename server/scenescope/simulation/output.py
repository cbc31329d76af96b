"""A simulation's folder. A manifest of hashes tells our own earlier files from any that a user made or edited."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from scenescope.documents import read_mapping
from scenescope.errors import UserError
from scenescope.files import scratch
from scenescope.formats.bop import CAMERAS, SUPPORTS, TRUTH
from scenescope.formats.bop_results import results_text
from scenescope.formats.rows import PoseRows
from scenescope.formats.scene_writer import pose_keys, write_scene
from scenescope.simulation.renderer import frames_of
from scenescope.simulation.script import Take
from sgcore.geometry.pose import Pose
from sgcore.scene import TABLE_NAME, WORLD_NAME

_MANIFEST, _SCENE, _DETECTIONS, _IMAGES = "simulation.json", "scene.yaml", "detections.csv", "rgb"
# In the order in which they are put in place: the folder is a scene only once it is whole.
_ENTRIES = (_MANIFEST, _IMAGES, "scene-meshes", CAMERAS, TRUTH, SUPPORTS, _DETECTIONS, _SCENE)
_SIGNATURE = {"format": "scenescope simulation", "version": 1}


@contextmanager
def claimed(out: Path, seed: int) -> Iterator[Path]:
    """A folder to write to, whose files take the place of an earlier simulation's in `out` if all goes well."""
    _check_ours(out)
    existed = out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with scratch(out) as staging:
            staging.mkdir()
            yield staging
            _write_json(staging / _MANIFEST, _SIGNATURE | {"seed": seed, "files": _hashes(staging)})
            _check_ours(out)
            for entry in reversed(_ENTRIES):
                shutil.rmtree(out / entry) if (out / entry).is_dir() else (out / entry).unlink(missing_ok=True)
            for entry in _ENTRIES:
                if (staging / entry).exists():
                    (staging / entry).replace(out / entry)
    finally:
        if not existed and not any(out.iterdir()):
            out.rmdir()


def write_images(take: Take, folder: Path, quality: int, progress: bool) -> None:
    (folder / _IMAGES).mkdir()
    frames = tqdm(frames_of(take), "Rendering", len(take.times), unit="frame", disable=not progress)
    for frame, image in enumerate(frames):
        image.save(folder / _IMAGES / f"{frame:06d}.webp", quality=quality)


def write_data(take: Take, detections: PoseRows, folder: Path, has_images: bool) -> None:
    script, ids = take.document.keys, take.document.object_ids()
    camera = {key: value for key, value in asdict(take.camera).items() if key != "distortion"}
    keys: dict[str, Any] = {"description": script.description, "model": take.model}
    keys["images"] = _IMAGES if has_images else None
    scene = replace(take.scene, up=take.document.up)
    if len(take.times) == 1:
        write_scene(folder / _SCENE, scene, camera=camera | pose_keys(take.T_world_camera[0]), **keys)
        return

    (folder / _DETECTIONS).write_text(results_text(0, detections), "utf-8")
    _write_json(folder / CAMERAS, _cameras(take))
    _write_json(folder / TRUTH, _truth(take, ids))
    _write_json(folder / SUPPORTS, _supports(take))
    # Poses and supports are the truth, and stay out of the scene that the filter is given.
    tracked = tuple(replace(scene.objects[index], pose=None, supported_by=None) for index in take.tracked)
    if not script.simulation.extrinsics:
        scene = replace(scene, objects=tracked, up=None, hierarchy=())
    else:
        scene = replace(scene, objects=(scene.table, *tracked) if scene.table else tracked)
    keys |= {
        "camera": camera | {"poses": CAMERAS},
        "frame_rate": take.document.frame_rate,
        "detections": {"path": _DETECTIONS, "empty_frames": "missed"} if len(detections.frames) else None,
        "truth": {"poses": TRUTH, "supports": SUPPORTS},
    }
    write_scene(folder / _SCENE, scene, ids, **keys)


def _check_ours(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give --out a folder.")
    manifest = read_mapping(out / _MANIFEST) if (out / _MANIFEST).is_file() else {}
    ours = manifest.get("files", {}) if manifest.get("format") == _SIGNATURE["format"] else None
    for name, digest in _hashes(out).items():
        if ours is None or (name != _MANIFEST and ours.get(name) != digest):
            raise UserError(
                f"{out / name} would be overwritten, and it is not as an earlier simulation left it. "
                "Choose another --out, or move the file away."
            )


def _hashes(folder: Path) -> dict[str, str]:
    paths = [path for entry in _ENTRIES for path in (folder / entry, *sorted((folder / entry).rglob("*")))]
    return {
        path.relative_to(folder).as_posix(): "link" if path.is_symlink() else _digest(path)
        for path in paths
        if path.is_file() or path.is_symlink()
    }


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def _write_json(path: Path, mapping: dict[Any, Any]) -> None:
    lines = (f"{json.dumps(str(key))}:{json.dumps(value, separators=(',', ':'))}" for key, value in mapping.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def bop_poses(poses: Pose, direction: str) -> list[dict[str, Any]]:
    """BOP's entries, in millimetres, for (N,) poses in metres. The direction is `m2c` or `w2c`."""
    matrices = poses.matrix()
    rotations, positions = np.round(matrices[:, :3, :3], 6).reshape(-1, 9), np.round(matrices[:, :3, 3] * 1000, 3)
    pairs = zip(rotations.tolist(), positions.tolist(), strict=True)
    return [{f"cam_R_{direction}": rotation, f"cam_t_{direction}": position} for rotation, position in pairs]


def _cameras(take: Take) -> dict[int, Any]:
    camera, known = take.camera, take.document.keys.simulation.extrinsics
    intrinsics = {"cam_K": [camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1]}
    extrinsics = bop_poses(take.T_world_camera.inverse(), "w2c")
    return {frame: intrinsics | pose if known else intrinsics for frame, pose in enumerate(extrinsics)}


def _truth(take: Take, ids: dict[str, int]) -> dict[int, Any]:
    in_camera, tracks = take.in_camera, []
    for index in take.tracked:
        item = take.cast[index]
        poses = bop_poses(item.shape.uncentred(in_camera[index]), "m2c")
        tracks.append([{"obj_id": ids[item.kind]} | pose for pose in poses])
    return dict(enumerate(zip(*tracks, strict=True)))


def _supports(take: Take) -> dict[int, Any]:
    """Resting on a prop is resting on nothing that the scene knows of."""
    known = {TABLE_NAME, *(item.name for item in take.scene.objects)}
    return {
        frame: {
            take.cast[index].name: [parent if (parent := take.supports[index][frame]) in known else WORLD_NAME]
            for index in take.tracked
        }
        for frame in range(len(take.times))
    }
