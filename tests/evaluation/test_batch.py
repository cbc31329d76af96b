import os
import subprocess
import sys
from functools import partial

import numpy as np
import psutil
import pytest

from scenescope import UserError
from scenescope.batch import Batch, Outcome, Task, attempt, cluster, run_batch, store
from tests.evaluation.tasks import refuse, square
from tests.evaluation.waiting import until


def squares(count):
    return (Task(str(number), partial(square, number)) for number in range(count))


def test_failures_and_a_dying_process_sink_no_other_task():
    bad = [Task("dies", partial(os._exit, 1)), Task("refuses", refuse), Task("bug", partial(divmod, 1, 0))]
    outcomes = run_batch([*bad, Outcome("unread", problem="No file."), *squares(6)], Batch(workers=2))
    problems = [outcome.problem for outcome in outcomes]
    assert "process ended" in problems[0] and "ZeroDivisionError" in problems[2]
    assert problems[1::2][:2] == ["scene.yaml, line 3: mend it.", "No file."]
    assert [outcome.value["square"].item() for outcome in outcomes[4:]] == [0, 1, 4, 9, 16, 25]
    assert outcomes[4].value[3] == [None, np.inf] and outcomes[4].value["square"].dtype == np.float32


def test_finished_work_survives_an_interruption(tmp_path):
    def interrupt(done):
        if done == 3:
            raise KeyboardInterrupt

    batch = Batch(workers=1, store=tmp_path / "finished")
    with pytest.raises(KeyboardInterrupt):
        run_batch(squares(5), batch, interrupt)
    outcomes = run_batch(squares(5), batch)
    assert [outcome.was_kept for outcome in outcomes] == [True, True, True, False, False]
    assert [outcome.value["square"].item() for outcome in outcomes] == [0, 1, 4, 9, 16]


def test_nothing_damaged_old_failed_or_of_other_code_is_reused(tmp_path, monkeypatch):
    def kept():
        return [each.was_kept for each in run_batch([*squares(1), Task("", refuse)], Batch(1, store=tmp_path))]

    assert (kept(), kept()) == ([False, False], [True, False])
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert (kept(), kept()) == ([False, False], [True, False])
    os.utime(file, (0, 0))
    assert kept() == [False, False]
    monkeypatch.setattr(store, "code_version", lambda: "edited")
    assert (kept(), kept()) == ([False, False], [True, False])
    monkeypatch.setattr("scenescope.provenance._IMPORTED_AT", 0)  # as if every file had been edited since
    assert kept() == [False, False]


def test_a_worker_with_other_code_refuses():
    assert "another version" in attempt.attempt(b"", "other")


def test_workers_end_when_their_parent_is_killed(tmp_path):
    script = (
        "import sys, pathlib, functools; from scenescope.batch import *; from tests.evaluation.tasks import linger\n"
        "run_batch([Task('', functools.partial(linger, pathlib.Path(sys.argv[1])))], Batch(2))"
    )
    file, environment = tmp_path / "pid", os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script, file], env=environment) as parent:
        until(lambda: file.exists() and file.read_text())
        worker = psutil.Process(int(file.read_text()))
        parent.kill()
    until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch, deaf_address):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with pytest.raises(UserError, match=f"No Dask scheduler answers at {deaf_address}"):
        run_batch(squares(1), Batch(scheduler=deaf_address))
    with pytest.raises(UserError, match="Leave out --workers"):
        Batch(2, deaf_address)


def test_dask_is_an_extra(monkeypatch, deaf_address):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"pip install 'scenescope\[dask\]'"):
        run_batch(squares(1), Batch(scheduler=deaf_address))
