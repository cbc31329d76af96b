"""From the command to the first picture, with an empty workspace and a browser that is already open."""

import subprocess
import time
from collections.abc import Iterator

from benchmarks.bench import RUN_FRAMES, Bench
from benchmarks.figures import Cost, Figure, timed
from benchmarks.live_app import Server
from benchmarks.measuring import as_command, family, median, megabytes
from benchmarks.pages import PAINTED, shown

_LAUNCHES = 3
_TARGET = 3


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    def launches(*arguments: object) -> Cost:
        return median(_launch(bench, *arguments) for _ in range(bench.repeats(_LAUNCHES)))

    frames = bench.size(RUN_FRAMES * scale)
    if scale == 1:
        yield timed("Print the help", "command", "", median(as_command("--help") for _ in range(bench.repeats(3))))
        yield timed("Launch the demo, and click a scene", "browser", "", launches(), _TARGET)
    cost = launches(*bench.videos(frames).arguments)
    yield timed("Launch, to the first belief", "browser", f"{frames:,} frames", cost, _TARGET)


def _launch(bench: Bench, *arguments: object) -> Cost:
    with bench.page() as page:
        start = time.perf_counter()
        with Server(bench.folder(), *arguments, stderr=subprocess.DEVNULL) as server:
            page.goto(server.link)
            if not arguments:
                shown(page, ".tile > a")
                page.locator(".tile > a").first.click(force=True)
            shown(page, PAINTED)
            seconds = time.perf_counter() - start
            return Cost(seconds, sum(megabytes(each, "VmHWM") for each in family(server.process.pid)))
