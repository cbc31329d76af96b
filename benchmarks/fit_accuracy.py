"""The tables of docs/fit.md: `python -m benchmarks.fit_accuracy ../shared [--sets ...] [--splits ...] [--from ...]`.

Each split of the `ycbv` scenes is used both ways. `scenescope fit` is run on a folder that holds one half, and the
other half is tracked and scored as in accuracy.py.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.accuracy import ycbv_rows
from benchmarks.suite import Row, Suite

SPLITS = {"halves": (48, 49, 50, 51), "alternate": (48, 50, 53, 58), "outer": (48, 49, 58, 59)}  # and the rest
MAIN = ("dope", "posecnn", "megapose", "cosypose")
KEYS = ("pose_error_mm", "edit_distance", "coverage")


def halves(row: Row, split: str) -> tuple[Row, Row]:
    """The row with only the split's scenes, and with only the others."""
    first = [entry for entry in row["scenes"] if int(Path(entry["scene"]).name) in SPLITS[split]]
    second = [entry for entry in row["scenes"] if entry not in first]
    return row | {"scenes": first}, row | {"scenes": second}


def fit(suite: Suite, row: Row, basis: str, folder: Path) -> Path:
    """Fits on a copy, in the folder, of the row's scenes alone. Returns the settings file."""
    dataset = suite.folder / row["dataset"]
    shutil.copytree(dataset / "models", folder / "data" / "models")
    shutil.copyfile(dataset / "camera.json", folder / "data" / "camera.json")
    hidden = shutil.ignore_patterns("rgb", *(() if basis == "truth" else ("scene_gt.json", "scene_support.json")))
    for entry in row["scenes"]:
        shutil.copytree(dataset / entry["scene"], folder / "data" / entry["scene"], ignore=hidden)
    detections = dataset / row["scenes"][0]["detections"]
    command = [sys.executable, "-m", "scenescope", "fit", folder / "data", "--detections", detections]
    command += ["--out", folder / "fitted.yaml", "--workspace", folder]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return folder / "fitted.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=lambda text: Path(text).resolve())
    parser.add_argument("--sets", nargs="+", default=MAIN, help="rows of accuracy.py on the `ycbv` scenes")
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=list(SPLITS))
    parser.add_argument("--from", dest="basis", choices=("truth", "detections"), default="truth")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="scenes to track at once")
    options = parser.parse_args()
    suite = Suite.of_shared_data(options.shared)
    rows = {row["name"]: row for row in ycbv_rows(suite)}
    if not set(options.sets) <= set(rows):
        parser.error(f"choose --sets from: {', '.join(rows)}.")

    totals: dict[str, list[float]] = {}
    for name in options.sets:
        for split in options.splits:
            first, second = halves(rows[name], split)
            for way, seen, left_out in ((f"{split} 1", first, second), (f"{split} 2", second, first)):
                with tempfile.TemporaryDirectory() as scratch:
                    settings = fit(suite, seen, options.basis, Path(scratch))
                    (before,) = suite.score_rows([left_out], {}, options.jobs)
                    (after,) = suite.score_rows([left_out], {"settings": settings}, options.jobs)
                totals[way] = np.add(totals.get(way, 0), [before["pose_error_mm"], after["pose_error_mm"]]).tolist()
                changes = (f"{key} {before[key]:.2f} -> {after[key]:.2f}" for key in KEYS)
                print(f"{name:12} {way:12}", *changes, sep="  ", flush=True)
    for way, (unfitted, fitted) in totals.items():
        print(f"{'sum':12} {way:12}  {unfitted:.1f} -> {fitted:.1f} mm, {fitted / unfitted - 1:+.1%}")


if __name__ == "__main__":
    main()
