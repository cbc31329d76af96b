"""Prints the Markdown tables of docs/model.md: one for each group of the shared suite, and one of held-out rows.

Every scene is tracked from a copy that has no ground truth, and is scored by the data's own tools.
"""

import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from benchmarks import suite_options
from benchmarks.dope_videos import as_bop
from benchmarks.inputs import tool
from benchmarks.suite import Row, Suite
from benchmarks.suite_table import ALL_COLUMNS, report

GROUPS = ("situations", "views", "videos")
HELD_OUT = "held-out"
# Detectors on the `ycbv` scenes that no setting was chosen on. The errors, in millimetres, are as `--baselines` finds.
_HELD_OUT_DETECTORS = (
    ("posecnn-icp", "results/posecnn-icp_ycbv-test.csv", {"detector": 25.1, "baseline": 22.2}),
    ("epos", "results-gpl/epos_ycbv-test.csv", {"detector": 30.5, "baseline": 25.8}),
    ("gdrnpp", "results-gpl/gdrnpp-pbr_ycbv-test.csv", {"detector": 28.8, "baseline": 24.3}),
)
_DOPE_VIDEOS: Row = {"name": "dope-videos", "detector": 68.6, "baseline": 40.9, "target": 34}


def ycbv_rows(suite: Suite) -> list[Row]:
    """Every detector's row on the eight YCB-Video scenes, held out or not."""
    rows = [row for row in suite.groups()["videos"]["rows"] if row["dataset"] == "ycbv"]
    return rows + _held_out_detectors(suite)


def _held_out_detectors(suite: Suite) -> list[Row]:
    return [
        {"name": name, **errors, **_every_scene(suite.folder / "ycbv", results)}
        for name, results, errors in _HELD_OUT_DETECTORS
    ]


def _every_scene(dataset: Path, results: str) -> Row:
    """The keys that give a row all the scenes of a data set, each in a world frame that is moved at random."""
    scenes = [{"scene": f"test/{scene.name}", "detections": results} for scene in sorted(dataset.glob("test/*"))]
    return {"dataset": str(dataset), "blind_world": True, "scenes": scenes}


def _chosen_groups(suite: Suite, names: set[str], scratch: Path) -> dict[str, list[Row]]:
    """By group, the rows that are named or whose group is. The DOPE videos, if wanted, are converted into `scratch`."""
    groups = {name: group["rows"] for name, group in suite.groups().items()}
    groups[HELD_OUT] = [*_held_out_detectors(suite), dict(_DOPE_VIDEOS)]
    known = {*groups, *(row["name"] for rows in groups.values() for row in rows)}
    if unknown := names - known:
        sys.exit(f"No group or row is named {min(unknown)}. Choose from: {', '.join(sorted(known))}.")
    if names & {HELD_OUT, _DOPE_VIDEOS["name"]}:
        results = as_bop(suite.folder, scratch)
        groups[HELD_OUT][-1] |= _every_scene(scratch, results.name)
    chosen = {group: [row for row in rows if names & {group, row["name"]}] for group, rows in groups.items()}
    return {group: rows for group, rows in chosen.items() if rows}


def _missed_targets(suite: Suite, group: str, scored: list[Row]) -> list[str]:
    """The targets that each row misses and, if the group is whole, those that it misses."""
    scorer = tool(suite.shared, "score_suite")
    misses = {row["name"]: scorer.row_misses(row) for row in scored if "target" in row}
    limits: dict[str, Any] = suite.groups().get(group, {"rows": []})
    if len(scored) == len(limits["rows"]):
        with redirect_stdout(None):  # it prints what the table's summary says
            misses[group] = scorer.group_misses(group, limits, scored)[1]
    return [f"`{name}` ({', '.join(what)})" for name, what in misses.items() if what]


def _print_baselines(suite: Suite, rows: list[Row]) -> None:
    for row in rows:
        names = tool(suite.shared, "track_baselines").BASELINES
        print(row["name"], *(f"{name} {suite.baseline_error(row, name):.1f}" for name in names), sep="  ", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = suite_options.parser("python -m benchmarks.accuracy", __doc__)
    parser.add_argument("--baselines", action="store_true", help="instead, measure the untuned baselines on each row")
    options = parser.parse_args(arguments)
    suite = Suite.of_shared_data(options.shared)
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        for group, rows in _chosen_groups(suite, set(options.rows or (*GROUPS, HELD_OUT)), Path(scratch)).items():
            if options.baselines:
                _print_baselines(suite, rows)
                continue
            scored = suite.score_rows(rows, suite_options.tracking(options), options.jobs)
            missed += _missed_targets(suite, group, report(group.capitalize(), scored, ALL_COLUMNS))
    if missed:
        print(f"Targets missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
