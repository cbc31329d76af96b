"""Times every feature through each of its interfaces, on a usual input and on one ten times as large."""

import argparse
import json
import os
import platform
import sys
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.features import FEATURES
from benchmarks.figures import Figure, table

SCALES = (1, 10)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("shared", nargs="?", type=Path, help="the real data; without it, built-in scenes and rooms")
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=FEATURES, metavar="|".join(FEATURES))
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every figure here")
    parser.add_argument("--quick", action="store_true", help="tiny inputs, only to see that it all runs")
    options = parser.parse_args()
    if options.shared and not (options.shared / "data").is_dir():
        parser.error(f"{options.shared} has no folder named data.")

    figures, failed, loads = list[Figure](), [], [os.getloadavg()[0]]
    with Bench(options.shared and options.shared.resolve(), options.quick) as bench:
        for name in options.only:
            start = time.perf_counter()
            try:
                for scale in SCALES[:1] if options.quick else SCALES:
                    for figure in FEATURES[name](bench, scale):
                        figures.append(figure)
            except Exception as error:  # the minutes spent on the others are not lost
                sys.excepthook(type(error), error, error.__traceback__)
                failed.append(name)
            loads.append(os.getloadavg()[0])
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr, flush=True)

    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print(f"{table(figures)}\n\n{machine}. The load average was {loads[0]:.1f} before, and at most {max(loads):.1f}.")
    if options.json:
        found = {"machine": machine, "loads": loads, "figures": list(map(asdict, figures))}
        options.json.write_text(json.dumps(found, indent=1))
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
