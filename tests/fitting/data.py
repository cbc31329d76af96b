"""A BOP data set whose detector has known faults, made without the product's own code. The camera circles a table."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

SIZES = {1: (200, 160, 60), 2: (110, 80, 100), 3: (60, 90, 120), 4: (80, 80, 50)}
PLACES = {1: (-60, 0, 30), 2: (-70, 10, 110), 3: (150, 60, 60), 4: (90, -130, 25)}
SUPPORTS = {"obj_000001": "table", "obj_000002": "obj_000001", "obj_000003": "table", "obj_000004": "table"}


@dataclass(frozen=True)
class Faults:
    """Deviations are sideways, in depth and in rotation."""

    noise: tuple = (0.001, 0.006, 0.01)
    drift: tuple = (0.0015, 0.005, 0.015)
    drift_seconds: float = 1.0
    tails: tuple = (0.75, 0.2, 0.05)
    right: float = 0.003
    depth: dict = field(default_factory=lambda: {1: 0.06, 2: 0.03, 3: -0.02, 4: 0.01})
    turn_z: dict = field(default_factory=lambda: {2: 0.1})
    p_outlier: float = 0.03
    p_turned: float = 0.08
    p_miss: float = 0.1


@dataclass(frozen=True)
class Data:
    root: Path
    results: Path
    wrong: set  # (scene, frame, class) of each outlier or flip

    def scene(self, number):
        return self.root / "test" / f"{number:06}"


def write_data(root, faults=None, scenes=2, frames=90, truth=True, extrinsics=True, seed=0):
    rng, faults, rows = np.random.default_rng(seed), faults or Faults(), []
    data = Data(root, root / "known_toy-test.csv", set())
    models = {
        kind: {
            f"{key}_{axis}": side * share
            for axis, side in zip("xyz", size, strict=True)
            for key, share in (("size", 1), ("min", -0.5))
        }
        for kind, size in SIZES.items()
    }
    (root / "models").mkdir(parents=True)
    (root / "models" / "models_info.json").write_text(json.dumps(models))
    for scene in range(1, scenes + 1):
        turns, shifts = _cameras(np.linspace(0, 1.2, frames) + scene)
        cameras = {frame: {"cam_K": [600, 0, 320, 0, 600, 240, 0, 0, 1]} for frame in range(frames)}
        for frame in range(frames) if extrinsics else ():
            cameras[frame] |= {"cam_R_w2c": turns[frame].ravel().tolist(), "cam_t_w2c": shifts[frame].tolist()}
        true = {frame: [] for frame in range(frames)}
        for kind, place in PLACES.items():
            rotations, positions = turns @ Rotation.from_rotvec([0, 0, kind]).as_matrix(), turns @ place + shifts
            seen, at, wrong = _detected(rotations, positions, kind, faults, rng)
            for frame in range(frames):
                pose = {"cam_R_m2c": rotations[frame].ravel().tolist(), "cam_t_m2c": positions[frame].tolist()}
                true[frame].append({"obj_id": kind} | pose)
            for frame in np.flatnonzero(rng.random(frames) >= faults.p_miss).tolist():
                numbers = (" ".join(map(str, each[frame].ravel())) for each in (seen, at))
                rows.append(f"{scene},{frame},{kind},1,{','.join(numbers)},-1\n")
                data.wrong.update([(scene, frame, kind)] * int(wrong[frame]))
        supports = {"all": {child: [parent] for child, parent in SUPPORTS.items()}}
        data.scene(scene).mkdir(parents=True)
        for name, content in ({"camera": cameras} | ({"gt": true, "support": supports} if truth else {})).items():
            (data.scene(scene) / f"scene_{name}.json").write_text(json.dumps(content))
    data.results.write_text("".join(rows))
    return data


def _cameras(angles):
    eyes = 900 * np.column_stack([0.8 * np.cos(angles), 0.8 * np.sin(angles), np.full(len(angles), 0.6)])
    right = _unit(np.cross(-eyes, [0, 0, 1]))
    turns = np.stack([right, np.cross(_unit(-eyes), right), _unit(-eyes)], 1)
    return turns, -np.einsum("nij,nj->ni", turns, eyes)


def _detected(rotations, positions, kind, faults, rng):
    count, part, kept = len(positions), [0, 0, 1, 2, 2, 2], np.exp(-1 / 30 / faults.drift_seconds)
    drift = rng.normal(size=(count, 6))
    for frame in range(1, count):
        drift[frame] = kept * drift[frame - 1] + np.sqrt(1 - kept**2) * drift[frame]
    widths = rng.choice([1, 2.5, 7], (count, 3), p=faults.tails) * faults.noise
    errors = drift * np.take(faults.drift, part) + rng.normal(size=(count, 6)) * widths[:, part]
    errors += [faults.right, 0, faults.depth[kind], 0, 0, faults.turn_z.get(kind, 0)]
    misplaced, turned = rng.random(count) < faults.p_outlier, rng.random(count) < faults.p_turned
    errors[misplaced, 0] += rng.uniform(0.1, 0.3, misplaced.sum())
    errors[turned, 3] += 3
    along = _unit(positions)
    down = _unit(np.cross(along, [1, 0, 0]))
    direction = _unit(along + errors[:, :1] * np.cross(down, along) + errors[:, 1:2] * down)
    at = direction * np.linalg.norm(positions, axis=1, keepdims=True) * np.exp(errors[:, 2:3])
    return rotations @ Rotation.from_rotvec(errors[:, 3:]).as_matrix(), at, misplaced | turned


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
