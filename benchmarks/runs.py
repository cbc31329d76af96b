"""What recording, opening, seeking and drawing cost: `python benchmarks/runs.py ../shared`.

Times are CPU time, so that they hold on a busy machine. The long run is the same detections ten times over.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import scenescope
from scenescope.belief import Belief
from scenescope.figures import overlay, structures
from scenescope.figures.view import LAYERS, View
from scenescope.runs.header import LOGS
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.tracks import write_tracks
from scenescope.sequence import Sequence
from scenescope.settings import resolve_settings
from sgcore.inference.filter import Filter
from sgcore.presets import DEFAULT_PRESET, PRESETS, build_model

_BATCH = 32


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def looped(sequence: Sequence, times: int) -> Sequence:
    frames = [
        replace(frame, observation=replace(frame.observation, frame=index, time=index / 30))
        for index, frame in enumerate(sequence.frames * times)
    ]
    return replace(sequence, frames=tuple(frames))


def measure(sequence: Sequence, preset: str, particles: int | None, folder: Path) -> None:
    settings, count = resolve_settings(preset=preset, particles=particles), len(sequence.frames)
    start = time.process_time()
    snapshots = list(Filter(build_model(sequence.scene, settings)).run(sequence.observations()))
    filtering = time.process_time() - start
    print(f"{preset}, {settings.particles} particles: the filter takes {1000 * filtering / count:.2f} ms a frame")

    def record(times: int) -> None:
        long, beliefs = looped(sequence, times), list[Belief]()
        start = time.process_time()
        run = Recorder.create(folder / str(times), long, settings)
        for first in range(0, count * times, _BATCH):
            indices = range(first, min(first + _BATCH, count * times))
            batch = run.extend([snapshots[index % count] for index in indices], long.frames[first : first + _BATCH])
            beliefs += batch
        recording = (time.process_time() - start) / times
        writing = seconds(lambda: write_tracks(folder, long, beliefs, lambda _: None)) / times
        size = sum((run.folder / name).stat().st_size for name in LOGS)
        opening = seconds(lambda: Run(run.folder).timeline())
        reader, targets = Run(run.folder), np.random.default_rng(0).integers(count * times, size=50).tolist()
        seeking = seconds(lambda: [overlay.camera_drawing(reader.moment(index), View()) for index in targets]) / 50
        print(
            f"  {count * times} frames: summaries and record {1000 * recording / count:.2f} ms a frame "
            f"({recording / filtering:.0%} of the filter), the two text files {1000 * writing / count:.2f} ms; "
            f"{size / 1e6:.1f} MB; opening with the timeline {opening:.2f} s; a seek {1000 * seeking:.1f} ms"
        )

    record(1)
    record(10)
    run = Run(folder / "1")
    for name, view in {"default view": View(), "cloud and all layers": View(mode="particles", layers=LAYERS)}.items():
        start = time.process_time()
        for moment in map(run.moment, range(count)):
            overlay.camera_drawing(moment, view)
            structures.likeliest_trees(moment, view.trees)
        print(f"  playback, {name}, with trees: {1000 * (time.process_time() - start) / count:.1f} ms a frame")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--preset", choices=list(PRESETS), default=DEFAULT_PRESET)
    parser.add_argument("--particles", type=int)
    arguments = parser.parse_args()
    data = arguments.shared / "data/poses/tabletop"
    sequence = scenescope.open(data / "test/000002", data / "simulated_tabletop-test.csv")
    with tempfile.TemporaryDirectory() as folder:
        measure(sequence, arguments.preset, arguments.particles, Path(folder))


if __name__ == "__main__":
    main()
