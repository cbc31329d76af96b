"""A small BOP data set of our own: three boxes in a stack, seen by a camera that looks along the world's y."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

FRAMES = range(10, 70)
PICTURED = range(10, 30)
SIZES = {1: (300, 240, 80), 2: (160, 140, 100), 3: (70, 70, 90)}
HEIGHTS = {1: 40, 2: 130, 3: 225}
ROTATION = np.array([[1, 0, 0], [0, -0.5, -(0.75**0.5)], [0, 0.75**0.5, -0.5]])  # camera from world
TRANSLATION = np.array([0, 100, 1000])


@dataclass(frozen=True)
class Stack:
    root: Path
    scene: Path
    results: Path


def photo_colour(frame):
    """Each photo is of one colour, which tells its frame."""
    return [5 * frame, 60, 90]


def write_stack(root):
    scene, results = root / "test" / "000001", root / "results" / "steady_stack-test.csv"
    for folder in (scene / "rgb", results.parent, root / "models"):
        folder.mkdir(parents=True)
    models = {
        number: {f"size_{axis}": side for axis, side in zip("xyz", size, strict=True)}
        | {f"min_{axis}": -side / 2 for axis, side in zip("xyz", size, strict=True)}
        for number, size in SIZES.items()
    }
    rotation = ROTATION.ravel().tolist()
    centres = {number: ROTATION @ [0, 0, height] + TRANSLATION for number, height in HEIGHTS.items()}
    camera = {"cam_K": [600, 0, 320, 0, 600, 240, 0, 0, 1], "cam_R_w2c": rotation, "cam_t_w2c": TRANSLATION.tolist()}
    truth = [{"obj_id": number, "cam_R_m2c": rotation, "cam_t_m2c": at.tolist()} for number, at in centres.items()]
    (root / "models" / "models_info.json").write_text(json.dumps(models))
    (scene / "scene_camera.json").write_text(json.dumps(dict.fromkeys(FRAMES, camera)))
    (scene / "scene_gt.json").write_text(json.dumps(dict.fromkeys(FRAMES, truth)))
    for frame in PICTURED:
        Image.new("RGB", (640, 480), tuple(photo_colour(frame))).save(scene / "rgb" / f"{frame:06}.png")
    rng = np.random.default_rng(0)
    rows = [
        f"1,{frame},{number},1,{' '.join(map(str, rotation))},{' '.join(map(str, at + rng.normal(0, 3, 3)))},-1\n"
        for frame in FRAMES
        for number, at in centres.items()
    ]
    results.write_text("".join(rows))
    return Stack(root, scene, results)
