"""How long files take to open, in processor time and as a multiple of merely splitting them with `csv`.

Usage: python benchmarks/reading.py SHARED_FOLDER
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import seconds

from scenescope.formats import open_sequence
from scenescope.formats.bop_results import results_text
from scenescope.formats.rows import PoseRows
from sgcore.arrays import unit
from sgcore.geometry.pose import Pose

CLASSES = 10


def report(name: str, scene: Path, results: Path) -> None:
    opening = seconds(lambda: open_sequence(scene, results))
    with results.open() as file:
        splitting = seconds(lambda: sum(1 for _ in csv.reader(file)))
    print(f"{name:44} {opening:6.2f} s {opening / splitting:6.1f} × csv")


def write_results(path: Path, scenes: int, frames: int) -> None:
    rng, count = np.random.default_rng(0), frames * CLASSES
    poses = Pose(unit(rng.normal(size=(4, count))), rng.uniform(0.5, 1, (3, count)))
    rows = PoseRows(path, np.arange(count) // CLASSES, np.arange(count) % CLASSES + 1, rng.random(count), poses)
    path.write_text("".join(results_text(scene, rows) for scene in range(scenes)))


def write_table(path: Path, frames: int) -> None:
    rng, count = np.random.default_rng(0), frames * CLASSES
    poses = np.c_[rng.uniform(0.5, 1, (count, 3)), unit(rng.normal(size=(4, count))).T]
    values = np.c_[np.arange(count) // CLASSES / 30, np.arange(count) % CLASSES, poses]
    np.savetxt(path, values, "%.6f,box%d" + ",%.6f" * 7, header="time,class,x,y,z,qw,qx,qy,qz", comments="")


def main(shared: Path) -> None:
    ycbv = shared / "data/poses/ycbv"
    for name in ("YCB-Video 49, first (imports trimesh)", "YCB-Video 49, again"):
        report(name, ycbv / "test/000049", ycbv / "results/dope_ycbv-test.csv")
    with tempfile.TemporaryDirectory() as folder:
        scene, results = Path(folder, "scene.json"), Path(folder, "results.csv")
        objects = [{"name": f"box{number}", "size": [0.1] * 3} for number in range(CLASSES)]
        scene.write_text(json.dumps({"objects": objects, "detections": {"scene_id": 0}}))
        for scenes in (100, 1):
            write_results(results, scenes, 100_000 // scenes)
            report(f"A million rows, one scene of {scenes}", scene, results)
        write_table(results, 100_000)
        report("A million rows with named columns and times", scene, results)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
