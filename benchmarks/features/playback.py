"""Frames shown a second, with the cloud of the `thesis` preset's particles."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.figures import Figure
from benchmarks.pages import PAINTED, visit

_SECONDS = 2
_VIDEO_RATE = 29  # of 30: a count over two seconds may lose a frame at either end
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


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    videos, particles = bench.videos(bench.size(75)), bench.size(256 * scale)
    with bench.server(videos.root) as client, bench.page() as page:
        run = client.track(videos.scene, videos.results, preset="thesis", particles=particles, sweeps=1)
        for view in ("camera", "3d"):
            visit(page, client.link_to("run", run=run, view=view, mode="particles", frame=0), PAINTED)
            page.get_by_label("Play", exact=True).click()
            rate = page.evaluate(_COUNT_FRAMES, _SECONDS / 10 if bench.is_quick else _SECONDS)
            page.goto("about:blank")
            target = _VIDEO_RATE if scale == 1 else None
            yield Figure(
                f"Play the {view} view", "browser", f"{particles:,} particles", rate, "frames/s", at_least=target
            )
