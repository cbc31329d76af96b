"""Opening a recorded run, seeking in it and asking it questions. A seek is the median of many, to random frames."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

import scenescope
from benchmarks.bench import RUN_FRAMES, Bench
from benchmarks.client import Client, ask
from benchmarks.figures import Cost, Figure, timed
from benchmarks.measuring import apart, here, median, size_of, with_memory
from benchmarks.pages import PAINTED, seek, visit
from scenescope.figures import overlay
from scenescope.figures.view import View
from scenescope.runs.forks import fork
from scenescope.runs.workspace import Workspace

_SEEKS = 15
_OPEN, _TO_FRAME, _TO_STAGE = "Open a run", "Seek to a frame", "Seek to a stage"
_OPEN_TARGET, _SEEK_TARGET, _SIZE_TARGET = 1, 0.1, 13


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    frames = bench.size(RUN_FRAMES * scale)
    run, label = bench.run(frames)[0], f"{frames:,} frames"
    yield Figure("A run's size", "Python", label, size_of(run), "MB", at_most=_SIZE_TARGET if scale == 1 else None)
    places = partial(bench.places, frames, _SEEKS)
    for task, cost in apart(_in_python, run, Workspace(bench.workspace).checkpoints, places(), bench.folder()).items():
        yield timed(task, "Python", label, cost)

    with Client(bench.workspace) as client:
        with bench.page() as page:
            link = client.link_to("run", run=run)
            cost = client.cost(visit, page, link, f"body:has({PAINTED}) .plot")
            yield timed(_OPEN, "browser", label, cost, _OPEN_TARGET)
            for seed, (task, stage) in enumerate([(_TO_FRAME, None), (_TO_STAGE, 2)]):
                cost = client.cost(median, (seek(page, frame, stage) for frame in places(seed)))
                yield timed(task, "browser", label, cost, _SEEK_TARGET)
            yield Figure("The page's heap", "browser", label, _heap(page), "MB")
            with bench.page() as frozen:
                _freeze_in_playback(frozen, link)
                cost = median(seek(page, frame) for frame in places(2))
                yield timed("Seek beside a frozen tab", "browser", label, cost, _SEEK_TARGET)
        with client.tab(run) as connection:
            for seed, (task, stage) in enumerate([(_TO_FRAME, None), (_TO_STAGE, 1)], 3):
                views = (partial(ask, connection, "view", index=at, stage=stage, view={}) for at in places(seed))
                yield timed(task, "HTTP", label, client.cost(median, map(here, views)))


def _in_python(folder: Path, checkpoints: Path, places: list[int], out: Path) -> dict[str, Cost]:
    costs = {_OPEN: with_memory(lambda: scenescope.open_run(folder).timeline())}
    run = scenescope.open_run(folder)

    def each(work: Callable[[int], object]) -> Cost:
        return median(with_memory(partial(work, index)) for index in places)

    costs[_TO_FRAME] = each(lambda index: overlay.camera_drawing(run.moment(index), View()))
    costs[_TO_STAGE] = each(lambda index: scenescope.inquire(run, checkpoints).moment(scenescope.At(index, 1)))
    inquiry, at = scenescope.inquire(run, checkpoints), scenescope.At(len(run) // 2)
    child, parent = inquiry.belief(at).names[1:3]
    questions: dict[str, Callable[[], object]] = {
        "Ask why, why not and for exact edges": lambda: (
            inquiry.why(at, 0, 0),
            inquiry.why_not(at, child, parent),
            inquiry.edges(at),
        ),
        "Trace a particle's ancestry": lambda: inquiry.ancestry(at, 0, 0),
        "List findings, with their forks tried": inquiry.findings,
        "Fork half-way, before filtering": lambda: fork(run, out, at.index, []),
    }
    return costs | {task: with_memory(question) for task, question in questions.items()}


def _heap(page: Page) -> float:
    devtools = page.context.new_cdp_session(page)
    devtools.send("HeapProfiler.collectGarbage")
    return devtools.send("Runtime.getHeapUsage")["usedSize"] / 1e6


def _freeze_in_playback(page: Page, link: str) -> None:
    """The slowest tab that there can be. Chromium's own throttling would keep a core busy."""
    visit(page, link, PAINTED)
    page.get_by_label("Play", exact=True).click()
    devtools = page.context.new_cdp_session(page)
    devtools.send("Debugger.enable")
    devtools.send("Debugger.pause")
