"""Draws twenty kinds of scene that the model was not developed on, tracks them blind, and prints a Markdown table."""

import tempfile
from pathlib import Path

from benchmarks import suite_options
from benchmarks.suite import Suite
from benchmarks.suite_table import report
from benchmarks.unseen.dataset import NAME, write_suite
from benchmarks.unseen.kinds import KINDS

COLUMNS = ("detector", "baseline", "pose_error_mm", "extra", "edit_distance", "coverage")


def main(arguments: list[str] | None = None) -> None:
    parser = suite_options.parser("python -m benchmarks.unseen", __doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the scenes here, or use those kept before")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of the scenes")
    parser.add_argument("--generate-only", action="store_true", help="stop before tracking")
    options = parser.parse_args(arguments)
    if options.generate_only and not options.keep:
        parser.error("--generate-only needs --keep FOLDER.")

    with tempfile.TemporaryDirectory() as scratch:
        suite = Suite(options.shared, (options.keep or Path(scratch)).resolve())
        if not suite.index.exists():
            write_suite(suite, KINDS, options.seed)
        if suite.groups().get(NAME, {}).get("seed") != options.seed:
            parser.error(f"{suite.folder} holds other scenes than those of seed {options.seed}. Choose another folder.")
        if options.generate_only:
            return
        rows = suite.groups()[NAME]["rows"]
        if unknown := set(options.rows) - {row["name"] for row in rows}:
            parser.error(f"there is no kind named {min(unknown)}.")
        chosen = [row for row in rows if not options.rows or row["name"] in options.rows]
        scored = suite.score_rows(chosen, suite_options.tracking(options), options.jobs)
        report("Kind", scored, COLUMNS, baseline="Tuned Kalman")


if __name__ == "__main__":
    main()
