"""Small stand-ins of our own making for the data that the manual's examples name."""

import shutil

import numpy as np
from scipy import stats

import scenescope
from tests.evaluation.data import write_data
from tests.manual import pages
from tests.rooms.samples import write_gltf


def lay_out(folder):
    data = write_data(folder / "ycbv", first=48)
    results = data.results()
    for name in ("results", "ycbv/results"):
        (folder / name).mkdir()
    for name in [
        *("dope_ycbv-test.csv", "perturbed_ycbv-test.csv", "results.csv"),
        *("results/dope_ycbv-test.csv", "results/cosypose_ycbv-test.csv", "ycbv/results/dope_ycbv-test.csv"),
    ]:
        shutil.copy(results, folder / name)
    rows = results.read_text().splitlines(keepends=True)
    (folder / "my-results.csv").write_text("".join(row for row in rows if row.startswith("49,")))
    (folder / "ycbv-stacks").symlink_to(data.root)
    (folder / "my-scene").symlink_to(data.scene(49))
    for name, scene in scenescope.examples().items():
        (folder / name).symlink_to(scene)
    (folder / "script.yaml").write_text(pages.blocks(pages.ROOT / "docs/simulation.md", "yaml")[0])
    scenescope.export(write_gltf(folder / "room.gltf"), folder / "kitchen.glb")


def names():
    """What docs/live.md leaves to its reader."""
    places = np.tile([0.0, 0.0, 0.7], (10, 1))
    return {
        "scenescope": scenescope,
        "sizes": {"mug": (0.08, 0.1, 0.08)},
        "my_filter": lambda: [({"mug": places}, np.zeros(10), {"mug": "world"})] * 3,
        "my_detector": lambda: [{"mug": places[0]}] * 3,
        "scene": scenescope.examples()["look-alikes"],
        "norm": stats.norm,
        "t": stats.t,
    }
