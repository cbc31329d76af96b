"""Exports of the built-in story, which has photos of 640×480, and of the long runs."""

from collections.abc import Iterator

from playwright.sync_api import Page

import scenescope
from benchmarks.bench import RUN_FRAMES, Bench
from benchmarks.client import Client
from benchmarks.figures import Figure, timed
from benchmarks.measuring import as_command, in_python
from benchmarks.pages import PAINTED, visit

_STILL_TARGET, _FRAME_RATE = 1, 30


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    yield from _of_a_long_run(bench, bench.size(RUN_FRAMES * scale))
    yield from _of_the_story(bench, bench.size(30 * scale), is_usual=scale == 1)


def _of_a_long_run(bench: Bench, frames: int) -> Iterator[Figure]:
    run, out, label, task = bench.run(frames)[0], bench.folder(), f"{frames:,} frames", "Export a figure as PNG"
    yield timed(task, "Python", label, in_python(scenescope.export, run, out / "a.png"), _STILL_TARGET)
    yield timed(task, "command", label, as_command("export", run, "--out", out / "b.png"), _STILL_TARGET)
    with Client(bench.workspace) as client, bench.page() as page:
        cost = client.cost(client.post, "export", run=run, index=frames - 1, stage=None, view={}, format="png")
        yield timed(task, "HTTP", label, cost, _STILL_TARGET)
        visit(page, client.link_to("run", run=run), PAINTED)
        yield timed(task, "browser", label, client.cost(_download, page, "PNG"), _STILL_TARGET)
    cost = as_command("export", run, "--view", "timeline", "--out", out / "a.pdf")
    yield timed("Export the timeline as PDF", "command", label, cost, _STILL_TARGET)
    yield timed("Export tracks as CSV", "command", label, as_command("export", run, "--out", out / "a.csv"))


def _of_the_story(bench: Bench, frames: int, is_usual: bool) -> Iterator[Figure]:
    out, label, task, last = bench.folder(), f"{frames} frames", "Export an MP4", frames - 1
    with Client(bench.workspace) as client, bench.page() as page:
        run = client.track(scenescope.examples()["story"], None)
        command = ("export", run, "--view", "camera", "--frames", f"0:{last}", "--out")
        target = None if is_usual else frames / _FRAME_RATE
        cost = in_python(scenescope.export, run, out / "a.mp4", view="camera", frames=(0, last))
        yield timed(task, "Python", label, cost, target)
        yield timed(task, "command", label, as_command(*command, out / "b.mp4"), target)
        request = {"run": run, "index": 0, "stage": None, "view": {"kind": "camera"}, "frames": (0, last)}
        yield timed(
            task, "HTTP", label, client.cost(client.long_work, "export/stream", format="mp4", **request), target
        )
        visit(page, client.link_to("run", run=run), PAINTED)
        yield timed(task, "browser", label, client.cost(_download, page, "MP4", last), target)
    for ending in ("gif", "html"):
        yield timed(f"Export as {ending.upper()}", "command", label, as_command(*command, out / f"a.{ending}"))
    for ending in ("svg", "pdf") if is_usual else ():
        cost = as_command("export", run, "--out", out / f"a.{ending}")
        yield timed(f"Export a figure as {ending.upper()}", "command", "with a photo", cost, _STILL_TARGET)


def _download(page: Page, file_format: str, last_frame: int | None = None) -> None:
    """From the click on Export, since the dialog draws a picture while it is open."""
    for name in ("Export", file_format):
        page.get_by_role("button", name=name, exact=True).click()
    if last_frame:
        page.get_by_label("Last frame to export").fill(str(last_frame))
        page.keyboard.press("Tab")
    with page.expect_download():
        page.get_by_role("button", name="Download", exact=True).click()
