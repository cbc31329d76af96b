"""What recording, opening, seeking, replaying and asking cost: `python benchmarks/runs.py ../shared`.

Times are CPU time, so that they hold on a busy machine. The long run is the same detections ten times over; its
record reuses the short run's snapshots, so it can be replayed only under --filter-long, which filters it all.
"""

import argparse
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from timing import seconds

import scenescope
from scenescope.figures import overlay, structures
from scenescope.figures.view import LAYERS, View
from scenescope.inquiry import At, Inquiry
from scenescope.inquiry.findings import findings
from scenescope.runs.changes import DropDetections
from scenescope.runs.forks import fork
from scenescope.runs.header import LOGS
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper
from scenescope.sequence import Sequence
from scenescope.settings import resolve_settings
from sgcore.inference.filter import Filter
from sgcore.presets import DEFAULT_PRESET, PRESETS, Settings, build_model
from sgcore.snapshot import Snapshot

_BATCH = 32
_SEEKS = 50
_REPLAYS = 20


def peak_megabytes(work: Callable[[], object]) -> float:
    """Of what Python and NumPy allocate meanwhile."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def milliseconds(times: list[float]) -> str:
    return f"{1000 * np.median(times):.1f} ms, at worst {1000 * max(times):.1f} ms"


def looped(sequence: Sequence, times: int) -> Sequence:
    frames = [
        replace(frame, observation=replace(frame.observation, frame=index, time=index / 30))
        for index, frame in enumerate(sequence.frames * times)
    ]
    return replace(sequence, frames=tuple(frames))


def targets(run: Run, count: int) -> list[int]:
    return np.random.default_rng(0).integers(len(run), size=count).tolist()


def measure_record(sequence: Sequence, settings: Settings, snapshots: list[Snapshot], folder: Path) -> None:
    def record() -> None:
        run, frames = Recorder.create(folder, sequence, settings), sequence.frames
        for first in range(0, len(frames), _BATCH):
            indices = range(len(frames))[first : first + _BATCH]
            run.extend([snapshots[index % len(snapshots)] for index in indices], frames[first : first + _BATCH])

    def browse() -> list[float]:
        run = Run(folder)
        return [seconds(lambda: overlay.camera_drawing(run.moment(at), View())) for at in targets(run, _SEEKS)]  # noqa: B023

    print(f"  summaries and recording: {1000 * seconds(record) / len(sequence.frames):.2f} ms a frame")
    print(f"  size: {sum((folder / name).stat().st_size for name in LOGS) / 1e6:.1f} MB")
    print(f"  opening, with the whole timeline: {seconds(lambda: Run(folder).timeline()):.2f} s")
    print(f"  a seek, up to the projected strokes: {milliseconds(browse())}")
    print(f"  memory to open and seek: {peak_megabytes(browse):.1f} MB")
    run, name = Run(folder), sequence.scene.objects[1].name
    print(f"  findings, untried: {seconds(lambda: findings(run)):.2f} s")
    change = DropDetections(name, until=len(run) // 2 + 30)
    print(f"  making a fork half-way: {seconds(lambda: fork(run, folder / 'fork', len(run) // 2, [change])):.2f} s")


def measure_replay(sequence: Sequence, settings: Settings, folder: Path) -> None:
    shelf = folder / "checkpoints"

    def compute() -> None:
        for _ in Stepper(Recorder.create(folder, sequence, settings), shelf).advance():
            pass

    print(f"  memory to filter and record, with checkpoints: {peak_megabytes(compute):.0f} MB")
    print(f"  checkpoints on disk: {sum(path.stat().st_size for path in shelf.iterdir()) / 1e6:.0f} MB")
    run = Run(folder)
    restarted = [seconds(partial(Inquiry(run, shelf).moment, At(index, 1))) for index in targets(run, _REPLAYS)]
    print(f"  a seek to a stage, just after a restart: {milliseconds(restarted)}")
    inquiry, at = Inquiry(run, shelf), At(len(run) // 2)
    child, parent = inquiry.belief(at).names[1:3]
    questions: dict[str, Callable[[], object]] = {
        "a stage back": lambda: inquiry.belief(inquiry.step(at, "stage", -1)),
        "why": lambda: inquiry.why(at, 0, 0),
        "why not": lambda: inquiry.why_not(at, child, parent),
        "exact edges": lambda: inquiry.edges(at),
        "ancestry": lambda: inquiry.ancestry(at, 0, 0),
        "findings, tried": inquiry.findings,
    }
    print("  " + "; ".join(f"{name} {1000 * seconds(ask):.0f} ms" for name, ask in questions.items()))


def measure_playback(run: Run) -> None:
    for name, view in {"default view": View(), "cloud and all layers": View(mode="particles", layers=LAYERS)}.items():
        start = time.process_time()
        for moment in map(run.moment, range(len(run))):
            overlay.camera_drawing(moment, view)
            structures.likeliest_trees(moment, view.trees)
        print(f"  playback, {name}, with trees: {1000 * (time.process_time() - start) / len(run):.1f} ms a frame")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--preset", choices=list(PRESETS), default=DEFAULT_PRESET)
    parser.add_argument("--particles", type=int)
    parser.add_argument("--filter-long", action="store_true")
    arguments = parser.parse_args()
    data = arguments.shared / "data/poses/tabletop"
    sequence = scenescope.open(data / "test/000002", data / "simulated_tabletop-test.csv")
    settings = resolve_settings(preset=arguments.preset, particles=arguments.particles)
    start = time.process_time()
    snapshots = list(Filter(build_model(sequence.scene, settings)).run(sequence.observations()))
    filtering = 1000 * (time.process_time() - start) / len(snapshots)
    print(f"{settings.preset}, {settings.particles} particles: the filter takes {filtering:.2f} ms a frame")
    for times in (1, 10):
        print(f"{len(snapshots) * times:,} frames")
        with tempfile.TemporaryDirectory() as folder:
            measure_record(looped(sequence, times), settings, snapshots, Path(folder, "reused"))
            if times == 1:
                measure_playback(Run(Path(folder, "reused")))
            if times == 1 or arguments.filter_long:
                measure_replay(looped(sequence, times), settings, Path(folder, "filtered"))


if __name__ == "__main__":
    main()
