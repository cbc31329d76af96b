"""Fitting and evaluating, on one scene and on ten. Python uses one process; the others use what they do by default."""

from collections.abc import Iterator
from functools import partial

import scenescope
from benchmarks.bench import Bench
from benchmarks.figures import Cost, Figure, timed
from benchmarks.inputs import Videos
from benchmarks.measuring import as_command, in_python
from benchmarks.pages import press, visit


def fit(bench: Bench, scale: int) -> Iterator[Figure]:
    task, videos, label = "Fit to ground truth", *_videos(bench, scale)
    data = videos.root, videos.results
    yield timed(task, "Python", label, in_python(scenescope.fit, *data, workspace=bench.folder()))
    yield timed(task, "command", label, _command(bench, "fit", videos, "--out", bench.folder() / "fitted.yaml"))
    yield timed(task, "HTTP", label, _request(bench, "fit/run", videos))
    yield timed(task, "browser", label, _click(bench, "fit", videos, "Fit the settings", ".chart"))
    yield timed(
        "Fit `thesis`", "Python", label, in_python(scenescope.fit, *data, workspace=bench.folder(), preset="thesis")
    )
    videos, label = _videos(bench, scale, 40)
    cost = in_python(scenescope.fit, videos.root, videos.results, workspace=bench.folder(), basis="detections")
    yield timed("Fit to detections alone", "Python", label, cost)


def evaluate(bench: Bench, scale: int) -> Iterator[Figure]:
    task, videos, label = "Evaluate", *_videos(bench, scale)
    work = partial(scenescope.evaluate, videos.root, videos.results, workers=1, workspace=bench.folder())
    yield timed(task, "Python", label, in_python(work))
    yield timed(task, "command", label, _command(bench, "evaluate", videos))
    yield timed(task, "HTTP", label, _request(bench, "evaluate/tracking", videos))
    yield timed(task, "browser", label, _click(bench, "evaluate", videos, "Evaluate", "tbody.overall"))
    yield timed("Evaluate again, all finished", "Python", label, in_python(work))


def _videos(bench: Bench, scenes: int, frames: int = 100) -> tuple[Videos, str]:
    frames = bench.size(frames, least=30)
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
