"""A real scheduler and two workers, each a process of its own on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import pytest

import scenescope
from scenescope.batch import Batch, Task, run_batch
from scenescope.evaluation import tracking
from tests.evaluation.data import write_data
from tests.evaluation.waiting import until

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path, missing):
    try:
        from distributed import Client
    except ImportError:
        missing("scenescope[dask]")
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(module, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.{module}", *LOOPBACK, *arguments]
            environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path), "OMP_NUM_THREADS": "1"}
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=environment))
            stack.callback(process.kill)
            return process

        scheduler = start("dask_scheduler", "--port", "0", "--scheduler-file", file)
        options = ["--scheduler-file", file, "--nthreads", "1", "--no-nanny"]
        workers = {name: start("dask_worker", *options, "--name", name) for name in ("doomed", "survivor")}
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        yield SimpleNamespace(address=address, client=client, scheduler=scheduler, workers=workers)


def test_a_cluster_gives_the_numbers_of_a_local_run_even_if_a_worker_is_killed(cluster, tmp_path, monkeypatch):
    data, held_at_death = write_data(tmp_path / "toy", scenes=2), []

    def numbers(workspace, **where):
        options = {"settings": ["default", "thesis"], "particles": 10, "seeds": 2, "workspace": tmp_path / workspace}
        return scenescope.evaluate(data.root, data.results(), **options, **where).as_json()

    local = numbers("local", workers=2)
    assert not local["failures"] and len(local["scenes"]) == 2
    assert numbers("whole", scheduler=cluster.address) == local

    [doomed] = (at for at, info in cluster.client.scheduler_info()["workers"].items() if info["name"] == "doomed")

    def killing(tasks, batch, progress):
        def watch(done):
            if done and not held_at_death and (held := cluster.client.processing([doomed])[doomed]):
                cluster.workers["doomed"].kill()
                held_at_death.extend(held)

        return run_batch(tasks, batch, watch)

    monkeypatch.setattr(tracking, "run_batch", killing)
    assert numbers("killed", scheduler=cluster.address) == local
    assert held_at_death and len(cluster.client.nthreads()) == 1


def test_losing_the_scheduler_ends_the_batch_and_keeps_what_was_done(cluster, tmp_path):
    def tasks():
        yield Task("quick", partial(abs, -1))
        yield Task("slow", partial(time.sleep, 60))

    with pytest.raises(scenescope.UserError, match="is gone"):
        batch = Batch(scheduler=cluster.address, store=tmp_path / "finished")
        run_batch(tasks(), batch, lambda done: done and cluster.scheduler.kill())
    assert run_batch([next(tasks())], Batch(1, store=tmp_path / "finished"))[0].was_kept
