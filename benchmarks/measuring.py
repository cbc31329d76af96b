"""The time and the peak memory of a call, of a command, and of whatever a server does meanwhile."""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from benchmarks.figures import Cost

Result = TypeVar("Result")

_LOOK_SECONDS = 0.02
_FRESH = multiprocessing.get_context("forkserver")
# A call in Python is timed with start-up aside, so these are imported before it.
_FRESH.set_forkserver_preload(
    [
        *(
            "benchmarks.features",
            "scenescope.library.tracking",
            "scenescope.library.exporting",
            "scenescope.library.studies",
            "scenescope.library.debugging",
            "scenescope.posterior",
            "scenescope.rooms.grammars",
            "scipy.interpolate",
            "scenescope.simulation",
            "scenescope.figures.export",
        ),
        *("scenescope.publishing.video", "scenescope.fitting.fit", "scenescope.evaluation.scoring"),
        *("sgcore.grammar.learning", "sgcore.grammar.parsing", "sklearn.ensemble", "scipy.optimize", "trimesh"),
    ]
)


def here(work: Callable[..., object], *arguments: object, **options: object) -> Cost:
    clock, processor = time.perf_counter(), time.process_time()
    work(*arguments, **options)
    return Cost(time.perf_counter() - clock, None, time.process_time() - processor)


def apart(work: Callable[..., Result], *arguments: object) -> Result:
    """In a new process, whose caches and memory no earlier work has touched."""
    with ProcessPoolExecutor(1, _FRESH) as pool:
        return pool.submit(work, *arguments).result()


def in_python(work: Callable[..., object], *arguments: object, **options: object) -> Cost:
    return apart(with_memory, partial(work, *arguments, **options))


def with_memory(work: Callable[[], object]) -> Cost:
    """The memory is what the work adds, at its peak, to that of this process."""
    _forget_peak(process := os.getpid())
    before = megabytes(process)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # notices about the inputs
        cost = here(work)
    return replace(cost, megabytes=megabytes(process, "VmHWM") - before if before else None)


def as_command(*arguments: object) -> Cost:
    """The whole of `scenescope ARGUMENTS`, start-up included."""
    command = [sys.executable, "-m", "scenescope", *map(str, arguments)]
    clock, before = time.perf_counter(), _children_seconds()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    with _peaks(process.pid) as peaks:
        complaint = process.communicate()[1]
        seconds = time.perf_counter() - clock
    if process.returncode:
        raise RuntimeError(f"{arguments}: {complaint}")
    return Cost(seconds, max(peaks) or None, _children_seconds() - before)


def served(server: int, work: Callable[..., object], *arguments: object, **options: object) -> Cost:
    """With the memory of that process and all of its own. Work that times itself gives its `Cost`."""
    for process in family(server):
        _forget_peak(process)
    with _peaks(server) as peaks:
        clock = time.perf_counter()
        result = work(*arguments, **options)
        seconds = result.seconds if isinstance(result, Cost) else time.perf_counter() - clock
    return Cost(seconds, max(peaks) or None)


def median(costs: Iterable[Cost]) -> Cost:
    ordered = sorted(costs, key=lambda cost: cost.seconds)
    return replace(ordered[len(ordered) // 2], seconds=statistics.median(cost.seconds for cost in ordered))


def megabytes(process: int, key: str = "VmRSS") -> float:
    """0 for a process that has ended, and anywhere but on Linux."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{process}/status").read_text().partition(f"{key}:")[2].split()[0]) * 1024 / 1e6
    return 0


def family(process: int) -> list[int]:
    """It, and then its descendants."""
    children = []
    with suppress(OSError):
        children = [
            int(each) for file in Path(f"/proc/{process}/task").glob("*/children") for each in file.read_text().split()
        ]
    return [process, *(each for child in children for each in family(child))]


def size_of(path: Path) -> float:
    """Of a file or a folder, in megabytes."""
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file()) / 1e6


@contextmanager
def _peaks(process: int) -> Iterator[list[float]]:
    """The kernel keeps each process's peak, so a look now and then misses only the last moments of one that ends."""
    peaks, finished = list[float](), threading.Event()

    def look() -> None:
        peaks.append(sum(megabytes(each, "VmHWM") for each in family(process)))

    def watch() -> None:
        while not finished.wait(_LOOK_SECONDS):
            look()

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        finished.set()
        watcher.join()
        look()


def _forget_peak(process: int) -> None:
    with suppress(OSError):
        Path(f"/proc/{process}/clear_refs").write_text("5")


def _children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
