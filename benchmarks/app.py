"""From the command to the first picture, and the rate of playback: `python benchmarks/app.py ../shared`.

Times are by the clock, in a Chromium that is already open, so use an idle machine. Every launch has a new workspace.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from live_app import Server, chromium
from playwright.sync_api import Browser, Page

from scenescope.builtin import builtin_scenes

_LAUNCHES = 5
_PLAY_SECONDS = 5
_PAINTED = ".viewport[data-filtered=true]"
# A frame counts once the browser has composited it, and only if it differs from the one before.
_COUNT_FRAMES = """seconds => new Promise(resolve => {
    const seen = new Set(), start = performance.now();
    const look = () => {
        seen.add(document.querySelector(".viewport").dataset.frame);
        const passed = (performance.now() - start) / 1000;
        passed < seconds ? requestAnimationFrame(look) : resolve((seen.size - 1) / passed);
    };
    look();
})"""
_TIME_SEEK = """index => new Promise(resolve => {
    const start = performance.now(), slider = document.querySelector("[aria-label=Scrub]");
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - start));
    }).observe(document.querySelector(".viewport"), {attributeFilter: ["data-frame"]});
    slider.value = index;
    slider.dispatchEvent(new Event("input"));
})"""


def launch(browser: Browser, *arguments: object) -> tuple[float, float]:
    """Seconds to the first frame on screen, and to the first belief over it. With no scene, it clicks the first."""
    with tempfile.TemporaryDirectory() as workspace, browser.new_page() as page:
        start = time.perf_counter()
        with Server(Path(workspace), *arguments) as server:
            page.goto(server.link)
            if not arguments:
                page.locator(".tile > a").first.click(force=True)
            page.wait_for_function("() => document.querySelector('.viewport canvas')")
            picture = time.perf_counter() - start
            page.wait_for_function("selector => document.querySelector(selector)", arg=_PAINTED)
            return picture, time.perf_counter() - start


def playback(page: Page, server: Server, name: str, scene: Path, detections: Path | None) -> None:
    page.goto(server.link)
    recipe = {"scene": str(scene), "detections": detections and str(detections)}
    settings = {"preset": "thesis", "particles": 256}
    run = page.request.post(f"{server.address}api/runs", data=recipe | {"settings": settings}).json()
    for view, mode in (("camera", "aggregate"), ("camera", "particles"), ("3d", "particles"), ("collage", "particles")):
        page.goto(server.link_to("run", run=run, view=view, mode=mode))
        page.get_by_text("frames filtered").wait_for(timeout=600_000)
        page.locator(_PAINTED).wait_for()
        seek = statistics.median(page.evaluate(_TIME_SEEK, index) for index in (250, 40, 190, 90, 140, 10, 0))
        rates = []
        for speed in ("1", "2"):
            page.get_by_label("Speed").select_option(speed)
            page.get_by_label("First frame").click()
            page.get_by_label("Play", exact=True).click()
            rates.append(page.evaluate(_COUNT_FRAMES, _PLAY_SECONDS / int(speed)))
        print(f"{name:9} {view:8} {mode:10} {rates[0]:5.1f} frames/s at 1×, {rates[1]:5.1f} at 2×; seek {seek:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", choices=("launch", "playback"))
    options = parser.parse_args()
    poses = options.shared.resolve() / "data" / "poses"
    tabletop, results = poses / "tabletop/test/000001", next((poses / "tabletop").rglob("*.csv"))
    launches = {
        "the demo": [],
        "tabletop": [tabletop, "--detections", results],
        "ycbv 49": [poses / "ycbv/test/000049", "--detections", poses / "ycbv/results/dope_ycbv-test.csv"],
    }
    with chromium() as browser:
        for name, arguments in launches.items() if options.only != "playback" else ():
            picture, belief = map(
                statistics.median, zip(*(launch(browser, *arguments) for _ in range(_LAUNCHES)), strict=True)
            )
            print(f"{name:9} first picture {picture:.2f} s, first belief {belief:.2f} s")
        if options.only != "launch":
            with tempfile.TemporaryDirectory() as workspace, Server(Path(workspace), poses) as server:
                page = browser.new_page(viewport={"width": 1280, "height": 720})
                playback(page, server, "tabletop", tabletop, results)
                playback(page, server, "story", builtin_scenes()[0], None)


if __name__ == "__main__":
    main()
