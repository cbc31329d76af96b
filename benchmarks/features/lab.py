"""The Lab. An experiment has no size to vary, so the slowest of them stands for all; a slice grows with its scene."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import scenescope
from benchmarks.bench import Bench
from benchmarks.figures import Cost, Figure, Interface, timed
from benchmarks.inputs import tiled
from benchmarks.measuring import apart, as_command, here, median, with_memory
from benchmarks.pages import visit
from scenescope.sequence import Sequence
from sgcore.inference.slices import Coordinate

_TURNS, _FRAMES = 5, 4
_FREED: tuple[tuple[Coordinate, Coordinate], ...] = (("depth", "lift"), ("lift", "parent"))
# From the slider's event until the frame after the one in which the answer was put on the page.
_SLIDE = """async (slider, turn) => {
    const figure = document.querySelector(".lab-figure");
    const drawn = new Promise(done => new MutationObserver((_, watcher) => {
        if (figure.ariaBusy === "false") { watcher.disconnect(); done(); }
    }).observe(figure, {attributeFilter: ["aria-busy"]}));
    const start = performance.now();
    slider.value = slider.valueAsNumber + (turn % 2 ? -2 : 3);
    slider.dispatchEvent(new Event("input", {bubbles: true}));
    await drawn;
    await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}"""


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    if scale == 1:
        yield from _experiments(bench)
    sequence = tiled(bench.videos(_FRAMES).open(), 6 * scale)
    for preset in ("default", "thesis"):
        for freed, cost in apart(_slices, sequence, preset, bench.folder()).items():
            yield timed(f"Slice `{preset}` by {freed}", "Python", f"{6 * scale} objects", cost)


def _experiments(bench: Bench) -> Iterator[Figure]:
    turns, experiments = range(bench.repeats(_TURNS)), scenescope.experiments()[: bench.repeats(99)]
    called, asked, slid = (dict[str, Cost]() for _ in range(3))
    with bench.server() as client, bench.page() as page:
        for each in experiments:
            called[each.name] = median(here(scenescope.experiment, each.name) for _ in turns)
            answers = (here(client.post, "experiments/run", name=each.name, sliders={}) for _ in turns)
            asked[each.name] = client.cost(median, answers)
            page.goto("about:blank")
            visit(page, client.link_to("lab", name=each.name), ".lab-figure[aria-busy=false]")
            slider = page.get_by_role("slider").first
            slid[each.name] = client.cost(median, (Cost(slider.evaluate(_SLIDE, turn)) for turn in turns))
    interfaces: dict[Interface, dict[str, Cost]] = {"Python": called, "HTTP": asked, "browser": slid}
    for interface, costs in interfaces.items():
        name = max(costs, key=lambda name: costs[name].seconds)
        yield timed("The slowest experiment", interface, name, costs[name])
    name = experiments[0].name if bench.is_quick else "all"
    yield timed(
        "Write the experiments' figures", "command", name, as_command("experiment", name, "--out", bench.folder())
    )


def _slices(sequence: Sequence, preset: str, out: Path) -> dict[str, Cost]:
    inquiry, at = scenescope.inquire(scenescope.track(sequence, out, preset=preset)), scenescope.At(_FRAMES - 1)
    name = inquiry.particles(at)[0].names[-1]
    return {
        f"{first} and {second}": with_memory(partial(inquiry.slice, at, 0, 0, (name, first), (name, second)))
        for first, second in _FREED
    }
