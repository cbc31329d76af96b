"""Inputs of any size, made from the shared data or, without it, from the built-in scenes and rooms."""

import importlib
import json
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import scenescope
from scenescope.formats.bop_results import results_text
from scenescope.formats.rows import PoseRows
from scenescope.sequence import Frame, Sequence
from sgcore.arrays import unit
from sgcore.geometry.pose import Pose
from sgcore.observation import Detections
from sgcore.scene import Scene

_TABLETOP = Path("data/poses/tabletop")
_CLASSES = 10
_TILE_SPACING = 1.2  # metres
_ROOM_SPACING = 11.0


@dataclass(frozen=True)
class Videos:
    """A BOP data set."""

    root: Path

    @property
    def scene(self) -> Path:
        return self.root / "test" / "000001"

    @property
    def results(self) -> Path:
        return self.root / "results.csv"

    @property
    def arguments(self) -> tuple[object, ...]:
        return self.scene, "--detections", self.results

    def open(self) -> Sequence:
        return scenescope.open(self.scene, self.results)


def tool(shared: Path, name: str) -> ModuleType:
    """The scorer or the baselines that come with the shared data."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(shared / "tools"))
    return importlib.import_module(name)


def write_videos(root: Path, shared: Path | None, frames: int, scenes: int = 1) -> Videos:
    """One video, played forwards and backwards for as long as it takes. Each scene starts at another frame of it."""
    models, files, rows = _tabletop(shared) if shared else _story()
    length, lines = len(files["camera"]), []
    write_json(root / "models" / "models_info.json", models)
    for scene in range(1, scenes + 1):
        places = (np.arange(frames) + (scene - 1) * length // scenes) % (2 * length)
        sources = list(map(str, np.minimum(places, 2 * length - 1 - places)))
        for name, content in files.items():
            write_json(root / f"test/{scene:06}/scene_{name}.json", dict(enumerate(map(content.get, sources))))
        lines += [f"{scene},{frame},{row}\n" for frame, source in enumerate(sources) for row in rows[source]]
    (videos := Videos(root)).results.write_text("".join(lines))
    return videos


def _tabletop(shared: Path) -> tuple[Any, dict[str, Any], dict[str, list[str]]]:
    root = shared / _TABLETOP
    files = {name: _json(root / f"test/000002/scene_{name}.json") for name in ("camera", "gt", "support")}
    return _json(root / "models/models_info.json"), files, _rows(root / "simulated_tabletop-test.csv", "2")


def _story() -> tuple[Any, dict[str, Any], dict[str, list[str]]]:
    story = scenescope.open(root := scenescope.examples()["story"])
    models = {
        story.object_ids[item.kind]: {
            f"{key}_{axis}": share * side
            for axis, side in zip("xyz", item.shape.size, strict=True)
            for key, share in (("size", 1000), ("min", -500))
        }
        for item in story.scene.objects
        if item.kind in story.object_ids
    }
    files = {name: _json(root / f"scene_{name}.json") for name in ("camera", "gt")}
    return models, files, _rows(root / "detections.csv", "0")


def _rows(results: Path, scene: str) -> dict[str, list[str]]:
    """By frame, without the scene and the frame."""
    rows = defaultdict(list)
    for its_scene, frame, rest in (line.split(",", 2) for line in results.read_text().splitlines()):
        if its_scene == scene:
            rows[frame].append(rest)
    return rows


def tiled(sequence: Sequence, count: int) -> Sequence:
    """Copies of the scene's objects, each its own class, side by side on a wider table."""
    originals, side = sequence.scene.objects, int(np.ceil(np.sqrt(count / len(sequence.scene.objects))))
    copies = [(originals[index % len(originals)], index // len(originals)) for index in range(count)]
    objects = tuple(replace(item, name=f"{item.name}.{tile}", kind=f"{item.kind}.{tile}") for item, tile in copies)

    def widened(frame: Frame) -> Frame:
        found, camera = frame.observation.detections, frame.observation.T_world_camera
        assert found is not None and camera is not None
        pairs = [
            (copy, found.kinds.index(item.kind), tile)
            for copy, (item, tile) in zip(objects, copies, strict=True)
            if item.kind in found.kinds
        ]
        rows, tiles = np.array([(row, tile) for _, row, tile in pairs], int).reshape(-1, 2).T
        shifts = Pose.translation(_TILE_SPACING * np.array([tiles % side - (side - 1) / 2, tiles // side, 0 * tiles]))
        poses = camera.inverse() @ shifts @ camera @ found.poses[rows]
        detections = Detections.canonical([copy.kind for copy, _, _ in pairs], found.scores[rows], poses)
        return Frame(replace(frame.observation, detections=detections), frame.camera)

    return Sequence("tiled", Scene(objects), tuple(map(widened, sequence.frames)))


def write_stacks(path: Path, count: int) -> Path:
    """A still scene of cubes in pairs, one on the other."""
    pair, level = np.divmod(np.arange(count), 2)
    places = np.array([0.2 * (pair % 8), 0.2 * (pair // 8), 0.1 * level]).T
    places += np.random.default_rng(0).normal(0, 0.002, places.shape)
    cubes = [{"name": f"cube {n}", "size": [0.1] * 3, "position": at} for n, at in enumerate(places.tolist())]
    return write_json(path, {"up": "+z", "objects": cubes})


def write_script(path: Path, frames: int) -> Path:
    """For `simulate`: five boxes that it places on a table."""
    table = {"name": "table", "size": [1.2, 0.9, 0.04], "position": [0, 0, -0.02]}
    boxes = [{"name": f"box {n}", "size": [0.2 - 0.02 * n, 0.1, 0.08]} for n in range(5)]
    return write_json(path, {"up": "+z", "objects": [table, *boxes], "simulation": {"seconds": (frames - 1) / 30}})


def write_boxes(path: Path) -> Path:
    """The scene file that random rows are of."""
    objects = [{"name": f"box{number}", "size": [0.1] * 3} for number in range(_CLASSES)]
    return write_json(path, {"objects": objects, "detections": {"scene_id": 0}})


def write_random_results(path: Path, rows: int, scenes: int) -> Path:
    numbers, rng = np.arange(rows // scenes), np.random.default_rng(0)
    poses = Pose(unit(rng.normal(size=(4, len(numbers)))), rng.uniform(0.5, 1, (3, len(numbers))))
    text = results_text(0, PoseRows(path, numbers // _CLASSES, numbers % _CLASSES + 1, rng.random(len(numbers)), poses))
    path.write_text("".join(f"\n{text}".replace("\n0,", f"\n{scene},")[1:] for scene in range(scenes)))
    return path


def write_random_table(path: Path, rows: int) -> Path:
    """With named columns, and times for frames."""
    numbers, rng = np.arange(rows), np.random.default_rng(0)
    poses = np.c_[rng.uniform(0.5, 1, (rows, 3)), unit(rng.normal(size=(4, rows))).T]
    values = np.c_[numbers // _CLASSES / 30, numbers % _CLASSES, poses]
    np.savetxt(path, values, "%.6f,box%d" + ",%.6f" * 7, header="time,class,x,y,z,qw,qx,qy,qz", comments="")
    return path


def side_by_side(room: Scene, copies: int) -> Scene:
    """Without its hierarchy."""
    objects = (
        replace(item, name=f"{n}-{item.name}", pose=Pose.translation(np.array([_ROOM_SPACING * n, 0, 0])) @ item.pose)
        for n in range(copies)
        for item in room.objects
        if item.pose
    )
    return Scene(tuple(objects))


def _json(path: Path) -> Any:
    return json.loads(path.read_text())


def write_json(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path
