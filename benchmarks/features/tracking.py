"""Filtering. `track` includes reading the files and writing its results; the Kalman filter includes neither."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

import scenescope
from benchmarks.bench import RUN_FRAMES, Bench
from benchmarks.figures import Cost, Figure, timed
from benchmarks.inputs import Videos, tiled, tool
from benchmarks.measuring import apart, as_command, here, in_python

_GEN_MOVES_PER_SECOND = 37_000  # a reconstruction in Gen.jl, on another machine
_SWEEPS, _MOVES_PER_SWEEP = 5, 2


def default(bench: Bench, scale: int) -> Iterator[Figure]:
    task, frames = "Track, `default`", bench.size(100 * scale)
    videos, label = bench.videos(frames), f"{frames:,} frames"
    yield from _both_ways(bench, task, label, videos)
    long = bench.size(RUN_FRAMES * scale)
    yield timed(task, "HTTP", f"{long:,} frames", bench.run(long)[1])
    with bench.server(*videos.arguments) as client, bench.page() as page:
        cost = client.cost(watch_to_the_end, page, client.link)
        yield timed(task, "browser", label, cost)
    if scale == 1:
        yield from _against_kalman(bench, task, 6)
    short = bench.videos(frames := bench.size(100)).open()
    for task, objects in ("few", 3 * scale), ("many", 10 * scale):
        cost = in_python(scenescope.track, tiled(short, objects), bench.folder())
        each = Cost(cost.seconds / frames, cost.megabytes, (cost.processor_seconds or 0) / frames)
        yield timed(f"A frame of {task} objects", "Python", f"{objects} objects", each)


def thesis(bench: Bench, scale: int) -> Iterator[Figure]:
    task, particles, frames = "Track 60 frames, `thesis`", bench.size(100 * scale), bench.size(60)
    videos, label = bench.videos(frames), f"{particles:,} particles"
    settings: dict[str, Any] = {"preset": "thesis", "particles": particles, "sweeps": _SWEEPS}
    called, commanded = _both_ways(bench, task, label, videos, **settings)
    yield from (called, commanded)
    with bench.server(videos.root) as client:
        yield timed(task, "HTTP", label, client.cost(client.track, videos.scene, videos.results, **settings))
    moves = frames * len(videos.open().scene.objects) * particles * _SWEEPS * _MOVES_PER_SWEEP
    rate = moves / (called.processor_seconds or called.value) / _GEN_MOVES_PER_SECOND
    yield Figure("Moves a second, against Gen", "Python", label, rate, "×", at_least=20 if scale > 1 else None)
    if scale == 1:
        yield from _against_kalman(bench, "Track, `thesis`", 17, **settings)


def smoothing(bench: Bench, scale: int) -> Iterator[Figure]:
    frames = bench.size(50 * scale)
    yield from _both_ways(bench, "Track and smooth", f"{frames:,} frames", bench.videos(frames), smooth=True)


def watch_to_the_end(page: Page, link: str) -> None:
    page.goto(link)
    page.wait_for_function("() => document.body.textContent.includes('frames filtered')", polling=20)


def _both_ways(bench: Bench, task: str, label: str, videos: Videos, **options: Any) -> Iterator[Figure]:
    cost = in_python(scenescope.track, videos.scene, bench.folder(), detections=videos.results, **options)
    yield timed(task, "Python", label, cost)
    flags = (f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items())
    yield timed(task, "command", label, as_command("track", *videos.arguments, "--out", bench.folder(), *flags))


def _against_kalman(bench: Bench, task: str, at_most: float, **options: Any) -> Iterator[Figure]:
    if bench.shared:
        frames = bench.size(RUN_FRAMES)
        ratio = apart(_kalman_ratio, bench.shared, bench.videos(frames), bench.folder(), options)
        yield Figure(f"{task}, against a Kalman filter", "Python", f"{frames} frames", ratio, "×", at_most=at_most)


def _kalman_ratio(shared: Path, videos: Videos, out: Path, options: dict[str, Any]) -> float:
    """In processor time, with the baseline run before and after."""

    def kalman() -> Cost:
        rows = tool(shared, "score_tracks").read_poses(videos.results, 1)
        return here(tool(shared, "track_baselines").BASELINES["kalman"], videos.scene, rows)

    costs = kalman(), here(scenescope.track, videos.scene, out, detections=videos.results, **options), kalman()
    before, ours, after = (cost.processor_seconds or 0 for cost in costs)
    return 2 * ours / (before + after)
