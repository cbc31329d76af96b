"""How soon the Lab answers: `python -m benchmarks.lab`. An experiment in Python and from slider to picture, beside a
bare request; and a slice among 6 objects and among 60, beside one step of the same filter."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import scenescope
from benchmarks.live_app import Server, chromium
from benchmarks.timing import seconds
from scenescope.sequence import Frame, Sequence
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.inference.slices import Coordinate
from sgcore.observation import Detections, Observation
from sgcore.scene import Scene, SceneObject

_FRAMES = 4
_FREED: tuple[tuple[Coordinate, ...], ...] = (("depth",), ("depth", "lift"), ("lift", "parent"))

# From the slider's event until the frame after the one in which the answer was put on the page.
_SLIDE = """async (slider) => {
    const figure = document.querySelector(".lab-figure"), times = [];
    const frame = () => new Promise(requestAnimationFrame);
    for (let turn = 0; turn < 15; turn++) {
        const drawn = new Promise(done => new MutationObserver((_, watcher) => {
            if (figure.ariaBusy === "false") { watcher.disconnect(); done(); }
        }).observe(figure, {attributeFilter: ["aria-busy"]}));
        const start = performance.now();
        slider.value = slider.valueAsNumber + (turn % 2 ? -2 : 3);
        slider.dispatchEvent(new Event("input", {bubbles: true}));
        await drawn;
        await frame();
        times.push(performance.now() - start);
        await frame();
    }
    return times;
}"""
_BARE = """async () => {
    const start = performance.now();
    await fetch("api/health");
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""


def milliseconds(work: Callable[[], object]) -> float:
    return 1000 * min(seconds(work) for _ in range(3))


def sliders(workspace: Path) -> None:
    with chromium() as browser, Server(workspace) as server:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(server.link)
        print(f"A bare request and a frame: {median(page.evaluate(_BARE) for _ in range(15)):.0f} ms")
        for each in scenescope.experiments():
            page.goto(server.link_to("lab", name=each.name))
            page.wait_for_selector(f".lab-figure[aria-busy=false]:has-text('Fig. {each.figure}:')")
            on_screen = median(page.get_by_role("slider").first.evaluate(_SLIDE))
            in_python = milliseconds(partial(scenescope.experiment, each.name))
            print(f"{each.name}: {in_python:.0f} ms in Python, {on_screen:.0f} ms from slider to picture")


def stacks(count: int) -> Sequence:
    """Cubes in pairs, one on the other, in rows before the camera."""
    names, rng = [f"cube {number:03}" for number in range(count)], np.random.default_rng(0)
    pair, level = np.divmod(np.arange(count), 2)
    places = np.array([0.2 * (pair % 6) - 0.5, 0.3 - 0.1 * level, 1 + 0.2 * (pair // 6)])
    seen = (Pose.translation(places + rng.normal(0, 0.002, places.shape)) for _ in range(_FRAMES))
    frames = (
        Frame(Observation(index, index / 30, Detections.canonical(names, np.ones(count), poses)), None, None, None)
        for index, poses in enumerate(seen)
    )
    return Sequence(
        "stacks", Scene(tuple(SceneObject(name, Shape(np.full(3, 0.1)), name) for name in names)), (*frames,)
    )


def slices(folder: Path) -> None:
    for preset in ("default", "thesis"):
        for count in (6, 60):
            run = scenescope.track(stacks(count), folder / f"{preset}-{count}", preset=preset)
            inquiry, at = scenescope.inquire(run), scenescope.At(_FRAMES - 1)
            stepper, table = inquiry.stepper, inquiry.particles(at)[0]
            step = partial(stepper.schedule.filter_at(0).step, stepper.state_before(at.index))
            frame = milliseconds(partial(step, run.frame(at.index).observation))
            print(f"{preset}, {count} objects: a frame of the filter takes {frame:.0f} ms")
            for freed in _FREED:
                free = [(table.names[-1], coordinate) for coordinate in freed]
                taken = milliseconds(partial(inquiry.slice, at, 0, 0, *free))
                print(f"  {' and '.join(freed)}: {taken:.0f} ms, or {taken / frame:.1f} frames")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sliders(Path(scratch) / "workspace")
        slices(Path(scratch))
