"""What exports cost, through the command line and start-up included: `python benchmarks/export.py`.

It gives CPU time beside the clock's, since only the first holds on a busy machine. Each figure is the best of three.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import scenescope

STILLS = ["figure.png", "figure.svg", "figure.pdf", "camera.png", "collage.png", "3d.pdf", "timeline.pdf", "figure.dot"]
RUNS = ["camera.mp4", "figure.mp4", "camera.gif", "figure.html", "figure.csv"]


def best_of(repeats: int, command: list[object]) -> tuple[float, float]:
    def once() -> tuple[float, float]:
        start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-m", "scenescope", *map(str, command)], check=True, capture_output=True)
        return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used

    clocks, cpus = zip(*(once() for _ in range(repeats)), strict=True)
    return min(clocks), min(cpus)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path, nargs="?", default=scenescope.examples()["story"])
    parser.add_argument("--detections", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        run = scenescope.track(arguments.scene, Path(name, "run"), detections=arguments.detections)
        first, last = (run.frame(index).observation.time for index in (0, -1))
        print(f"{run.header.scene}: {len(run)} frames, {last - first:.1f} s")
        for out in (Path(name, file) for file in (*STILLS, *RUNS)):
            clock, cpu = best_of(arguments.repeats, ["export", run.folder, "--view", out.stem, "--out", out])
            line = f"{out.name:13} {clock:5.2f} s, CPU {cpu:5.2f} s, {out.stat().st_size / 1e6:6.2f} MB"
            print(line + (f", {(last - first) / clock:.1f} times real time" if out.name in RUNS else ""), flush=True)


if __name__ == "__main__":
    main()
