"""Simulating five boxes and a detector."""

from collections.abc import Iterator

import scenescope
from benchmarks.bench import Bench
from benchmarks.figures import Figure, timed
from benchmarks.inputs import write_script
from benchmarks.measuring import as_command, in_python


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    task, frames = "Simulate poses", bench.size(300 * scale)
    script, label = write_script(bench.folder() / "script.json", frames), f"{frames:,} frames"
    yield timed(task, "Python", label, in_python(scenescope.simulate, bench.folder(), script, images=False))
    yield timed(task, "command", label, as_command("simulate", script, "--out", bench.folder(), "--no-images"))
    write_script(script, frames := bench.size(3 * scale))
    cost = as_command("simulate", script, "--out", bench.folder())
    yield timed("Simulate with images", "command", f"{frames} frames", cost)
