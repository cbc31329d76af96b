"""Fitting and evaluating, on one scene and on ten. Python uses one process; the others use what they do by default."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import scenescope
from benchmarks.bench import Bench
from benchmarks.figures import Cost, Figure, timed
from benchmarks.inputs import Videos
from benchmarks.measuring import as_command, in_python
from benchmarks.pages import press, visit

_FRAMES = 100


def fit(bench: Bench, scale: int) -> Iterator[Figure]:
    task, videos, label = "Fit to ground truth", *_videos(bench, scale)
    data = videos.root, videos.results
    yield timed(task, "Python", label, in_python(scenescope.fit, *data, workspace=bench.folder()))
    yield timed(task, "command", label, _command(bench, "fit", videos, "--out", bench.folder() / "fitted.yaml"))
    yield timed(task, "HTTP", label, _request(bench, "fit/run", videos))
    yield timed(task, "browser", label, _click(bench, "fit", videos, "Fit the settings", ".chart"))
    others: dict[str, dict[str, Any]] = {
        "to detections alone": {"basis": "detections"},
        "`thesis`": {"preset": "thesis"},
    }
    for way, options in others.items():
        yield timed(
            f"Fit {way}", "Python", label, in_python(scenescope.fit, *data, workspace=bench.folder(), **options)
        )


def evaluate(bench: Bench, scale: int) -> Iterator[Figure]:
    task, videos, label = "Evaluate", *_videos(bench, scale)
    work = partial(scenescope.evaluate, videos.root, videos.results, workers=1, workspace=bench.folder())
    yield timed(task, "Python", label, in_python(work))
    yield timed(task, "command", label, _command(bench, "evaluate", videos))
    yield timed(task, "HTTP", label, _request(bench, "evaluate/tracking", videos))
    yield timed(task, "browser", label, _click(bench, "evaluate", videos, "Evaluate", "tbody.overall"))
    yield timed("Evaluate again, all finished", "Python", label, in_python(work))


def _videos(bench: Bench, scenes: int) -> tuple[Videos, str]:
    frames = bench.size(_FRAMES, least=30)
    return bench.videos(frames, scenes), f"{scenes} × {frames} frames"


def _command(bench: Bench, name: str, videos: Videos, *flags: object) -> Cost:
    return as_command(name, videos.root, "--detections", videos.results, "--workspace", bench.folder(), *flags)


def _request(bench: Bench, route: str, videos: Videos) -> Cost:
    with bench.server(videos.root) as client:
        return client.cost(client.long_work, route, dataset=videos.root, detections=videos.results)


def _click(bench: Bench, name: str, videos: Videos, button: str, result: str) -> Cost:
    with bench.server(videos.root, "--detections", videos.results) as client, bench.page() as page:
        visit(page, client.link_to(name), "button.primary:enabled")
        return client.cost(press, page, button, result)
