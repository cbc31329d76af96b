"""The one loop that hands out tasks, whoever does them."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scenescope.batch import local
from scenescope.batch.attempt import value_of
from scenescope.batch.cluster import cluster
from scenescope.batch.store import Store
from scenescope.errors import UserError
from scenescope.provenance import is_code_edited

_LEAST_QUEUE = 32  # tasks sent ahead to a cluster, which may yet grow


@dataclass(frozen=True)
class Task:
    """`work` is a module's function or a `partial` of one, and returns numbers, text, arrays, lists and dicts.

    It carries its data, not paths to it: a cluster then needs no shared disk, and a kept result cannot be stale.
    """

    name: str
    work: Callable[[], object]


@dataclass(frozen=True)
class Outcome:
    name: str
    value: Any = None  # with lists in place of tuples
    problem: str | None = None
    was_kept: bool = False  # from an earlier batch


@dataclass(frozen=True)
class Batch:
    """Where tasks are done, and where their results are kept."""

    workers: int | None = None  # local processes; by default one a core. A single one is this process itself.
    scheduler: str | None = None  # Dask's address, in their place
    store: Path | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UserError(f"--workers is {self.workers}; give 1 or more.")
        if self.scheduler is not None and not self.scheduler.strip():
            raise UserError("--scheduler is empty. Give an address, such as tcp://127.0.0.1:8786, or leave it out.")
        if self.workers is not None and self.scheduler is not None:
            raise UserError("With --scheduler the cluster's own workers are used. Leave out --workers.")


def run_batch(
    tasks: Iterable[Task | Outcome], batch: Batch | None = None, progress: Callable[[int], object] = lambda _: None
) -> list[Outcome]:
    """The outcomes in the tasks' order. `progress` is told how many there are so far.

    Tasks are drawn as workers come free, so a generator that reads each one's data holds little in memory.
    It may yield an Outcome in place of a task that it could not make.
    """
    batch = batch or Batch()
    store = Store(batch.store) if batch.store and not is_code_edited() else None
    outcomes: dict[int, Outcome] = {}
    running: dict[Future[bytes | str], tuple[int, str, str]] = {}

    def note(index: int, outcome: Outcome) -> None:
        outcomes[index] = outcome
        progress(len(outcomes))

    def collect(seconds: float | None) -> None:
        for future in wait(running, seconds, FIRST_COMPLETED).done:
            index, name, key = running.pop(future)
            if isinstance(result := future.result(), str):
                note(index, Outcome(name, problem=result))
                continue
            if store:
                store.put(key, result)
            note(index, Outcome(name, value_of(result)))

    with _workers(batch) as (submit, queue_length):
        progress(0)
        for index, task in enumerate(tasks):
            if isinstance(task, Outcome):
                note(index, task)
                continue
            work = pickle.dumps(task.work)
            key = store.key(work) if store else ""
            if store and (kept := store.get(key)) is not None:
                note(index, Outcome(task.name, value_of(kept), was_kept=True))
                continue
            running[submit(work)] = index, task.name, key
            collect(None if len(running) >= queue_length else 0)
        while running:
            collect(None)
    return [outcomes[index] for index in range(len(outcomes))]


@contextmanager
def _workers(batch: Batch) -> Iterator[tuple[local.Submit, int]]:
    """How to hand over a task, and how many to have under way so that no worker waits."""
    if batch.scheduler is not None:
        with cluster(batch.scheduler) as (submit, threads):
            yield submit, max(2 * threads, _LEAST_QUEUE)
    else:
        count = batch.workers or local.cores()
        with local.this_process() if count == 1 else local.processes(count) as submit:
            yield submit, 2 * count
