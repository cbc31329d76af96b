"""A small BOP data set of our own: a plank on the table, with a box and a can on it, and a second can beside it."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from tests.api.stack import ROTATION, TRANSLATION

SIZES = {1: (300, 240, 60), 2: (120, 80, 100), 3: (70, 70, 90)}
PLACES = [(1, (0, 0, 30)), (2, (-70, 0, 110)), (3, (80, 0, 105)), (3, (260, 0, 45))]
SUPPORTS = {
    "obj_000001": ["table"],
    "obj_000002": ["obj_000001"],
    "obj_000003": ["obj_000001"],
    "obj_000003#2": ["table"],
}
HALF_TURN = np.diag([-1.0, -1, 1, 1])
SYMMETRIES = {
    1: {},
    2: {"symmetries_discrete": [HALF_TURN.ravel().tolist()]},
    3: {"symmetries_continuous": [{"axis": [0, 0, 1], "offset": [0, 0, 0]}]},
}
FRAMES = range(1, 21)


@dataclass(frozen=True)
class Data:
    root: Path
    scenes: range

    def scene(self, number):
        return self.root / "test" / f"{number:06}"

    def results(self, name="noisy", noise=3, rows=lambda frame, poses: poses):
        """`rows` may change a frame's list of (class, score, rotation, position in mm)."""
        rng, lines = np.random.default_rng(0), []
        for scene in self.scenes:
            for frame in FRAMES:
                poses = [(kind, 1, ROTATION, centre(at) + rng.normal(0, noise, 3)) for kind, at in PLACES]
                for kind, score, rotation, position in rows(frame, poses):
                    numbers = (" ".join(map(str, np.ravel(each))) for each in (rotation, position))
                    lines.append(f"{scene},{frame},{kind},{score},{','.join(numbers)},-1\n")
        (file := self.root / f"{name}_toy-test.csv").write_text("".join(lines))
        return file


def centre(at):
    return ROTATION @ at + TRANSLATION


def looking_alike(frame, poses):
    """The same scene to the eye: the box half turned, the cans spun, and the rows in another order."""
    turns = {1: np.eye(3), 2: HALF_TURN[:3, :3], 3: Rotation.from_rotvec([0, 0, 0.7 * frame]).as_matrix()}
    return [(kind, score, rotation @ turns[kind], position) for kind, score, rotation, position in poses[::-1]]


def write_data(root, scenes=2, first=1):
    data, rotation = Data(root, range(first, first + scenes)), ROTATION.ravel().tolist()
    models = {
        kind: {f"size_{axis}": side for axis, side in zip("xyz", size, strict=True)}
        | {f"min_{axis}": -side / 2 for axis, side in zip("xyz", size, strict=True)}
        | SYMMETRIES[kind]
        for kind, size in SIZES.items()
    }
    (root / "models").mkdir(parents=True)
    (root / "models" / "models_info.json").write_text(json.dumps(models))
    camera = {"cam_K": [600, 0, 320, 0, 600, 240, 0, 0, 1], "cam_R_w2c": rotation, "cam_t_w2c": TRANSLATION.tolist()}
    truth = [{"obj_id": kind, "cam_R_m2c": rotation, "cam_t_m2c": centre(at).tolist()} for kind, at in PLACES]
    files = {"camera": dict.fromkeys(FRAMES, camera), "gt": dict.fromkeys(FRAMES, truth), "support": {"all": SUPPORTS}}
    for number in data.scenes:
        data.scene(number).mkdir(parents=True)
        for name, content in files.items():
            (data.scene(number) / f"scene_{name}.json").write_text(json.dumps(content))
    return data
