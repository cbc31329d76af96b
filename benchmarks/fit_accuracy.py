"""The tables of docs/fit.md: `python -m benchmarks.fit_accuracy ../shared [--sets ...] [--splits ...] [--from ...]`.

Each split of the `ycbv` scenes is used both ways. `scenescope fit` is run on a folder that holds one half, and the
other half is tracked and scored as in accuracy.py.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy import SETS, Case, cases, score

SPLITS = {"halves": (48, 49, 50, 51), "alternate": (48, 50, 53, 58), "outer": (48, 49, 58, 59)}  # and the rest
MAIN = ("dope", "posecnn", "megapose", "cosypose")
KEYS = ("pose_error_mm", "edit_distance", "coverage")


def fitted(scenes: list[Case], basis: str, folder: Path) -> Path:
    shutil.copytree(scenes[0].scene.parents[1] / "models", folder / "data" / "models")
    hidden = shutil.ignore_patterns("rgb", *(() if basis == "truth" else ("scene_gt.json", "scene_support.json")))
    for case in scenes:
        shutil.copytree(case.scene, folder / "data" / "test" / case.scene.name, ignore=hidden)
    command = [sys.executable, "-m", "scenescope", "fit", folder / "data", "--detections", scenes[0].detections]
    command += ["--out", folder / "fitted.yaml", "--workspace", folder]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return folder / "fitted.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=lambda text: Path(text).resolve())
    parser.add_argument("--sets", nargs="+", choices=[name for name in SETS if "ycbv/" in SETS[name]], default=MAIN)
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=list(SPLITS))
    parser.add_argument("--from", dest="basis", choices=("truth", "detections"), default="truth")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    totals: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(arguments.workers) as pool:
        for name in arguments.sets:
            scenes = list(cases(arguments.shared, name, "default", Path(scratch)))
            unfitted = dict(zip(scenes, pool.map(score, scenes), strict=True))
            for split in arguments.splits:
                first = [case for case in scenes if int(case.scene.name) in SPLITS[split]]
                second = [case for case in scenes if case not in first]
                for way, seen, unseen in ((f"{split} 1", first, second), (f"{split} 2", second, first)):
                    file = fitted(seen, arguments.basis, Path(scratch) / name / way)
                    after = pool.map(score, [replace(case, settings=file) for case in unseen])
                    pairs = [
                        (old, new) for case, new in zip(unseen, after, strict=True) if (old := unfitted[case]) and new
                    ]
                    means = {key: np.mean([[old[key], new[key]] for old, new in pairs], 0) for key in KEYS}
                    totals[way] = np.add(totals.get(way, 0), means["pose_error_mm"]).tolist()
                    changes = (f"{key} {old:.2f} -> {new:.2f}" for key, (old, new) in means.items())
                    print(f"{name:12} {way:12}", *changes, sep="  ", flush=True)
    for way, (before, later) in totals.items():
        print(f"{'sum':12} {way:12}  {before:.1f} -> {later:.1f} mm, {later / before - 1:+.1%}")


if __name__ == "__main__":
    main()
