"""Opening detections. Python's `csv`, which only splits the lines, is the yardstick."""

import csv
from collections.abc import Iterator
from pathlib import Path

import scenescope
from benchmarks import inputs
from benchmarks.bench import RUN_FRAMES, Bench
from benchmarks.figures import Figure, timed
from benchmarks.measuring import here, in_python
from benchmarks.pages import visit

_SCENES = 100


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    frames = bench.size(RUN_FRAMES * scale)
    videos, label = bench.videos(frames), f"{frames:,} frames"
    yield timed("Open a BOP scene", "Python", label, in_python(videos.open))
    given = {"scene": videos.scene, "detections": videos.results}
    with bench.server(videos.root) as client:
        yield timed("Open a BOP scene", "HTTP", label, client.cost(client.get, "scenes/preview", **given))
    with bench.server(videos.root) as client, bench.page() as page:
        cost = client.cost(visit, page, client.link_to("preview", **given), ".preview .facts")
        yield timed("Open a BOP scene", "browser", label, cost)
    if bench.shared and scale == 1:
        ycbv = bench.shared / "data/poses/ycbv"
        cost = in_python(scenescope.open, ycbv / "test/000049", ycbv / "results/dope_ycbv-test.csv")
        yield timed("Open YCB-Video 49, with meshes", "Python", "2,401 frames", cost)

    folder, rows = bench.folder(), bench.size(100_000 * scale)
    scene, label = inputs.write_boxes(folder / "scene.json"), f"{rows:,} rows"
    files = {
        f"Read results, one scene of {_SCENES}": inputs.write_random_results(folder / "many.csv", rows, _SCENES),
        "Read results, all one scene": inputs.write_random_results(folder / "one.csv", rows, 1),
        "Read a table with times": inputs.write_random_table(folder / "table.csv", rows),
    }
    for task, file in files.items():
        yield timed(task, "Python", label, cost := in_python(scenescope.open, scene, file))
        yield Figure(f"{task}, against `csv`", "Python", label, cost.seconds / here(_split, file).seconds, "×")
        file.unlink()


def _split(path: Path) -> None:
    with path.open() as file:
        sum(1 for _ in csv.reader(file))
