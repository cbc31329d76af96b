"""Each feature's benchmark is called with a scale of 1, and again with 10. It names its tasks alike both times."""

from collections.abc import Callable, Iterator

from benchmarks import peers
from benchmarks.bench import Bench
from benchmarks.features import (
    data_sets,
    exports,
    grammar,
    lab,
    launch,
    playback,
    reading,
    rooms,
    runs,
    simulation,
    structure,
    tracking,
)
from benchmarks.figures import Figure

FEATURES: dict[str, Callable[[Bench, int], Iterator[Figure]]] = {
    "launch": launch.measure,
    "reading": reading.measure,
    "track": tracking.default,
    "thesis": tracking.thesis,
    "smoothing": tracking.smoothing,
    "structure": structure.measure,
    "simulate": simulation.measure,
    "runs": runs.measure,
    "playback": playback.measure,
    "exports": exports.measure,
    "lab": lab.measure,
    "fit": data_sets.fit,
    "evaluate": data_sets.evaluate,
    "rooms": rooms.measure,
    "learn": grammar.learn,
    "parse": grammar.parse,
    "peers": peers.measure,
}
