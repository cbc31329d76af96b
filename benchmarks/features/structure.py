"""What rests on what in a still scene."""

from collections.abc import Iterator
from pathlib import Path

import scenescope
from benchmarks.bench import Bench
from benchmarks.client import Client, ask
from benchmarks.figures import Figure, timed
from benchmarks.inputs import write_stacks
from benchmarks.measuring import as_command, in_python
from benchmarks.pages import PAINTED, visit


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    task, objects = "Structure, exact", bench.size(10 * scale)
    scene, label = write_stacks(bench.folder() / "stacks.json", objects), f"{objects} objects"
    yield timed(task, "Python", label, in_python(scenescope.structure, scene))
    yield timed(task, "command", label, as_command("structure", scene))
    with bench.server(scene) as client:
        yield timed(task, "HTTP", label, client.cost(_trees, client, scene))
    with bench.server(scene) as client, bench.page() as page:
        yield timed(task, "browser", label, client.cost(visit, page, client.link_to("run", run=scene), PAINTED))

    scene, chains = write_stacks(bench.folder() / "stacks.json", 4), bench.size(200 * scale)
    cost = in_python(scenescope.structure, scene, "rjmcmc", particles=chains, sweeps=bench.size(200))
    yield timed("Structure of 4 objects, sampled", "Python", f"{chains:,} chains", cost)


def _trees(client: Client, scene: Path) -> None:
    with client.tab(scene) as connection:
        ask(connection, "view", index=0, stage=None, view={"kind": "structure"})
