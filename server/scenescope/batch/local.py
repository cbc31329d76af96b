"""Workers on this machine.

`ProcessPoolExecutor` would fail every task when one process dies, outlive a parent that is killed, and run a user's
script again in each process unless it has a main guard.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from threadpoolctl import threadpool_limits

from scenescope.batch.attempt import attempt
from scenescope.provenance import code_version

Submit = Callable[[bytes], Future[bytes | str]]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def this_process() -> Iterator[Submit]:
    def submit(work: bytes) -> Future[bytes | str]:
        future: Future[bytes | str] = Future()
        with threadpool_limits(1):  # as in the other workers: a task's matrices are too small to share out
            future.set_result(attempt(work, code_version()))
        return future

    yield submit


@contextmanager
def processes(count: int) -> Iterator[Submit]:
    """Each is started when there is work for it."""
    started: list[subprocess.Popen[bytes]] = []
    mine, is_over = threading.local(), threading.Event()

    def run(work: bytes) -> bytes | str:
        if not hasattr(mine, "process"):
            mine.process = _start()
            started.append(mine.process)
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            if not is_over.is_set():
                pickle.dump((work, code_version()), mine.process.stdin)
                mine.process.stdin.flush()
                return pickle.load(mine.process.stdout)  # from our own child, never from a user
        del mine.process
        return "Its process ended, perhaps for lack of memory. Use fewer workers or particles."

    threads = ThreadPoolExecutor(count)
    try:
        yield lambda work: threads.submit(run, work)
    finally:
        is_over.set()
        for process in started:
            process.kill()
        threads.shutdown(cancel_futures=True)
        for process in started:
            with suppress(BrokenPipeError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    environment = {"OMP_NUM_THREADS": "1"} | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command, pipe = [sys.executable, "-P", "-m", "scenescope.batch.worker"], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)
