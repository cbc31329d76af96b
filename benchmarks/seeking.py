"""Opening and seeking in the browser, also beside a slow tab: `python benchmarks/seeking.py ../shared`.

Times are by the clock, so use an idle machine. The long run is the same detections ten times over.
"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from live_app import Server, chromium
from playwright.sync_api import Browser, Page, ViewportSize
from runs import looped

import scenescope
from scenescope.runs.stepper import Stepper
from scenescope.runs.workspace import Workspace
from scenescope.sequence import Sequence
from scenescope.settings import resolve_settings

_SEEKS = 30
_SLOWDOWN, _PLAY_SECONDS = 6, 6
_SCREEN = ViewportSize(width=1280, height=720)
_OPENED = """() => document.querySelector(".viewport[data-filtered=true]") && document.querySelector(".plot")
    && performance.now()"""
# From the change of address to the animation frame after the picture was drawn.
_TIME_SEEK = """([frame, stage]) => new Promise((resolve, reject) => {
    setTimeout(reject, 30_000, "the picture never came");
    const start = performance.now(), viewport = document.querySelector(".viewport");
    new MutationObserver((_, observer) => {
        if (viewport.dataset.frame != frame || viewport.dataset.stage != (stage ? stage - 1 : "last")) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - start));
    }).observe(viewport, {attributes: true});
    location.hash = location.hash.replace(/&frame=.*|$/, `&frame=${frame}` + (stage ? `&stage=${stage}` : ""));
})"""
_PLAY = """seconds => new Promise(resolve => {
    const start = performance.now(), viewport = document.querySelector(".viewport"), seen = new Set();
    new MutationObserver(() => {
        const passed = (performance.now() - start) / 1000;
        seen.add(+viewport.dataset.frame);
        if (passed > seconds) resolve([seen.size, +viewport.dataset.frame, passed]);
    }).observe(viewport, {attributes: true});
    document.querySelector("[aria-label=Play]").click();
})"""


def record(workspace: Workspace, sequence: Sequence) -> Path:
    run = workspace.create(sequence, resolve_settings())
    for _ in Stepper(run, workspace.checkpoints).advance():
        pass
    run.close()
    return run.folder


def seeks(page: Page, frames: int, stage: int | None, seed: int) -> str:
    times = []
    for frame in np.random.default_rng(seed).choice(range(1, frames), _SEEKS, replace=False).tolist():
        times.append(page.evaluate(_TIME_SEEK, [frame, stage]))
        page.wait_for_timeout(100)
    return f"{statistics.median(times):.0f} ms (nine in ten within {np.quantile(times, 0.9):.0f})"


def memory(page: Page, server: Server) -> str:
    rows = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True).splitlines()
    table = np.array([row.split() for row in rows], int)
    own, workers = (table[table[:, column] == server.process.pid, 2].sum() / 1024 for column in (0, 1))
    devtools = page.context.new_cdp_session(page)
    devtools.send("HeapProfiler.collectGarbage")
    heap = devtools.send("Runtime.getHeapUsage")["usedSize"] / 2**20
    return f"server {own:.0f} MB, filter {workers:.0f} MB, the page's heap {heap:.1f} MB"


def beside_a_slow_tab(browser: Browser, page: Page, link: str, frames: int) -> None:
    """Chromium slows a tab by keeping a core busy, so the other tab is timed while this one is frozen outright."""
    with browser.new_page(viewport=_SCREEN) as slow:
        slow.goto(link)
        slow.wait_for_function(_OPENED)
        devtools = slow.context.new_cdp_session(slow)
        devtools.send("Emulation.setCPUThrottlingRate", {"rate": _SLOWDOWN})
        shown, reached, passed = slow.evaluate(_PLAY, _PLAY_SECONDS)
        print(
            f"  a tab {_SLOWDOWN} times slower shows {shown} frames in {passed:.1f} s, and is at {reached / 30:.1f} s"
        )
        devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
        devtools.send("Debugger.enable")
        devtools.send("Debugger.pause")
        print(f"  a seek to a frame, beside a tab frozen in playback, {seeks(page, frames, None, seed=2)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    data = parser.parse_args().shared / "data/poses/tabletop"
    sequence = scenescope.open(data / "test/000002", data / "simulated_tabletop-test.csv")
    with chromium() as browser:
        for times in (1, 10):
            frames = times * len(sequence.frames)
            with tempfile.TemporaryDirectory() as folder, browser.new_page(viewport=_SCREEN) as page:
                run = record(Workspace(Path(folder)), looped(sequence, times))
                with Server(Path(folder)) as server:
                    page.goto(server.link)
                    page.locator(".tile").first.wait_for()
                    page.goto("about:blank")
                    page.goto(link := server.link_to("run", run=run))
                    opened = page.wait_for_function(_OPENED).json_value()
                    print(f"{frames} frames: opening, to the picture and the timeline, {opened / 1000:.2f} s")
                    print(f"  a seek to a frame {seeks(page, frames, None, seed=0)}")
                    print(f"  a seek to a stage {seeks(page, frames, 2, seed=1)}")
                    print(f"  {memory(page, server)}")
                    beside_a_slow_tab(browser, page, link, frames)


if __name__ == "__main__":
    main()
