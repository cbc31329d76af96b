"""Workers of a Dask cluster. The scheduler gives the tasks of a worker that dies to another."""

import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from scenescope.batch.attempt import attempt
from scenescope.batch.local import Submit
from scenescope.errors import UserError
from scenescope.provenance import code_version

CONNECT_SECONDS = 5


@contextmanager
def cluster(address: str) -> Iterator[tuple[Submit, int]]:
    """Also says how many tasks the workers can do at once."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UserError("--scheduler needs Dask. Install it with: pip install 'scenescope[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` prints, "
            "such as tcp://127.0.0.1:8786."
        ) from None
    lost = f"The scheduler at {address} is gone. Finished work is kept: start it, and run this again."
    wanted = set()  # Dask forgets a task once nothing refers to its future

    def submit(work: bytes) -> Future[bytes | str]:
        future: Future[bytes | str] = Future()

        def finish(remote: Any) -> None:
            try:
                future.set_result(remote.result())
            except KilledWorker:
                future.set_result("Every worker that tried it ended, perhaps for lack of memory.")
            except ModuleNotFoundError as error:
                future.set_result(f"The worker has no module {error.name}. Install Scenescope there.")
            except CancelledError:
                future.set_exception(UserError(lost))
            except BaseException as error:
                future.set_result(f"The worker failed with {error!r}.")
            wanted.discard(remote)

        if client.status != "running":
            raise UserError(lost)
        with warnings.catch_warnings():
            # A task carries its scene on purpose: scattered data would be lost with the worker that held it.
            warnings.filterwarnings("ignore", "Sending large graph")
            wanted.add(remote := client.submit(attempt, work, code_version(), pure=False))
        remote.add_done_callback(finish)
        return future

    with client:
        if not (threads := sum(client.nthreads().values())):
            print(f"The scheduler has no workers yet. Waiting for `dask worker {address}`.", file=sys.stderr)
        yield submit, threads
