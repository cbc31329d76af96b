"""Prints the Markdown table of docs/fit.md: how a fit does on scenes that it has not seen.

The `ycbv` scenes are split in two, and each half is scored, as in accuracy.py, with the fit to the other half.
The row `dope-videos` is DOPE fitted on all of `ycbv`, and scored on the 16 videos that `ycbv` lacks.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import scenescope
from benchmarks.accuracy import ycbv_rows
from benchmarks.dope_videos import as_bop
from benchmarks.suite import Row, Suite
from sgcore.arrays import Floats

SPLITS = {"halves": (48, 49, 50, 51), "alternate": (48, 50, 53, 58), "outer": (48, 49, 58, 59)}  # and the rest
QUICK_SETS = ("megapose", "cosypose", "posecnn")
DOPE_VIDEOS = "dope-videos"
# By the scorer's key, each column's title and the format of its numbers.
COLUMNS = {
    "pose_error_mm": ("Pose error, mm", ".1f"),
    "edit_distance": ("Wrong edges a frame", ".2f"),
    "coverage": ("Within `error_90`", ".0%"),
}

Fold = tuple[Row, Row]  # the scenes to fit on, and those to score


def split_folds(row: Row, split: str) -> list[Fold]:
    """The split, used both ways."""
    first = [entry for entry in row["scenes"] if int(Path(entry["scene"]).name) in SPLITS[split]]
    second = [entry for entry in row["scenes"] if entry not in first]
    halves = row | {"scenes": first}, row | {"scenes": second}
    return [halves, halves[::-1]]


def dope_videos_fold(suite: Suite, dope: Row, scratch: Path) -> Fold:
    """The other videos are converted into `scratch`."""
    results = as_bop(suite.folder, scratch)
    scenes = [{"scene": f"test/{scene.name}", "detections": results.name} for scene in sorted(scratch.glob("test/*"))]
    return dope, dope | {"dataset": str(scratch), "scenes": scenes}


def score_fold(suite: Suite, fold: Fold, basis: str, jobs: int) -> tuple[Floats, list[str]]:
    """The (2, COLUMNS) figures of the left-out scenes, unfitted and fitted, and the names of the fitted settings."""
    seen, left_out = fold
    dataset = suite.folder / seen["dataset"]
    detections = dataset / seen["scenes"][0]["detections"]
    names = [Path(entry["scene"]).name for entry in seen["scenes"]]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "fitted.yaml"
        fit = scenescope.fit(dataset, detections, file, scenes=names, basis=basis, workspace=scratch)
        changed = [key for key in fit.values if key != "preset"]
        (before,) = suite.score_rows([left_out], {}, jobs)
        (after,) = suite.score_rows([left_out], {"settings": file}, jobs) if changed else (before,)
    return np.array([[scored[key] for key in COLUMNS] for scored in (before, after)]), changed


def table_row(name: str, suite: Suite, folds: list[Fold], basis: str, jobs: int) -> str:
    """The means over all left-out scenes, each fold's change in pose error, and the settings that any fold changed."""
    scored = [score_fold(suite, fold, basis, jobs) for fold in folds]
    sizes = [len(left_out["scenes"]) for _, left_out in folds]
    before, after = np.average([figures for figures, _ in scored], axis=0, weights=sizes)
    forms = [form for _, form in COLUMNS.values()]
    cells = [f"{old:{form}} → {new:{form}}" for old, new, form in zip(before, after, forms, strict=True)]
    by_fold = ", ".join(f"{figures[1, 0] / figures[0, 0] - 1:+.1%}".replace("-", "−") for figures, _ in scored)
    changed = dict.fromkeys(f"`{key}`" for _, keys in scored for key in keys)
    return _markdown([name, cells[0], by_fold, *cells[1:], ", ".join(changed) or "none"])


def _markdown(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fit_accuracy", description=__doc__)
    parser.add_argument("shared", type=lambda text: Path(text).resolve())
    parser.add_argument("--sets", nargs="+", default=QUICK_SETS, help=f"detectors on `ycbv`, or {DOPE_VIDEOS}")
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=["halves"])
    parser.add_argument("--from", dest="basis", choices=("truth", "detections"), default="truth")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="scenes to track at once")
    options = parser.parse_args()
    suite = Suite.of_shared_data(options.shared)
    rows = {row["name"]: row for row in ycbv_rows(suite)}
    if not set(options.sets) <= {*rows, DOPE_VIDEOS}:
        parser.error(f"choose --sets from: {', '.join(rows)}, {DOPE_VIDEOS}.")

    error, *others = (title for title, _ in COLUMNS.values())
    titles = ["Detector", error, "By fit", *others, "Settings changed"]
    print(_markdown(titles), "|---" * len(titles) + "|", sep="\n")
    for name in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            if name == DOPE_VIDEOS:
                folds = [dope_videos_fold(suite, rows["dope"], Path(scratch))]
            else:
                folds = [fold for split in options.splits for fold in split_folds(rows[name], split)]
            print(table_row(f"`{name}`", suite, folds, options.basis, options.jobs), flush=True)


if __name__ == "__main__":
    main()
