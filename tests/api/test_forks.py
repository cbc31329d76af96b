import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from scenescope.api.growth import History
from scenescope.formats import open_sequence
from scenescope.runs.header import SUMMARIES
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper
from scenescope.settings import resolve_settings


def fork(client, run, index, *changes):
    return client.post("/api/runs/fork", json={"run": str(run), "index": index, "changes": changes})


def test_a_fork_on_sweeps_has_its_own_stages_and_is_never_taken_for_the_scenes_run(client, stack):
    client.wait(parent := client.start(stack))
    client.wait(child := fork(client, parent, 20, {"kind": "settings", "values": {"sweeps": 1}}).json())
    assert [(span["index"], len(span["stages"])) for span in client.ask(child, "info")["spans"]] == [(0, 8), (20, 4)]
    assert client.view(child, 19, 6)["stage"] == 6
    assert "no stage" in client.reply(child, {"kind": "view", "index": 20, "stage": 6, "view": {}})["problem"]
    assert client.ask(child, "difference", other=parent)["index"] == 20

    recipe = {"scene": str(stack.scene), "detections": str(stack.results)}
    client.wait(plain := client.post("/api/runs", json=recipe).json())
    fork(client, plain, 5, {"kind": "drop", "name": "obj_000001"})
    assert client.post("/api/runs", json=recipe).json() == plain


@pytest.mark.parametrize(
    ("index", "change", "named"),
    [
        (60, {"kind": "drop", "name": "obj_000001"}, "no frame at index 60"),
        (0, {"kind": "drop", "name": "mug"}, "no object 'mug'"),
        (0, {"kind": "edge", "child": "obj_000001"}, "parent"),
        (0, {"kind": "settings", "values": {"particles": -1}}, "particles"),
        (0, {"kind": "?"}, "kind"),
    ],
)
def test_a_bad_fork_is_refused_by_name_and_leaves_nothing(client, stack, index, change, named):
    run = client.start(stack, particles=5)
    assert named in fork(client, run, index, change).json()["detail"]
    assert len(client.get("/api/runs").json()) == 1


def test_a_run_outside_the_workspace_is_neither_renamed_nor_deleted_nor_trusted_through_a_fork(serve, stack, tmp_path):
    sequence = open_sequence(stack.scene, stack.results)
    Recorder.create(folder := tmp_path / "given" / "run", sequence, resolve_settings()).close()
    client = serve(folder.parent)  # its images and inputs are elsewhere
    assert "outside the workspace" in client.delete("/api/runs", params={"run": folder}).json()["detail"]
    assert client.post("/api/runs/rename", params={"run": folder, "name": "x"}).status_code == 400
    assert "outside the folders" in fork(client, folder, 0).json()["detail"]
    assert fork(serve(folder), folder, 0).status_code == 200


def test_two_servers_that_resume_one_run_take_turns(serve, stack):
    first, second = serve(stack.root), serve(stack.root)
    run = first.start(stack, sweeps=30)
    second.post("/api/runs/resume", params={"run": run, "frames": 60})
    second.wait(run, lambda progress: progress["done"] > 5)
    first.workers.stop()
    assert second.wait(run) == {"done": 60, "total": 60, "goal": 60, "running": False, "problem": None}
    second.wait(alone := second.start(stack, sweeps=30))
    assert list(Run(Path(run)).chunks(SUMMARIES)) == list(Run(Path(alone)).chunks(SUMMARIES))


def test_a_replay_without_checkpoints_says_how_far_it_has_to_go(serve, stack, tmp_path):
    first = serve(stack.root)
    first.wait(run := first.start(stack, sweeps=60))
    expected = first.view(run, 59, 1)["drawing"]
    shutil.rmtree(tmp_path / "workspace" / ".checkpoints")
    second, left = serve(stack.root), []
    while (sent := second.view(run, 59, 1))["replaying"]:
        assert sent["stage"] is None
        left.append(sent["replaying"])
    assert left == sorted(set(left), reverse=True)
    assert (sent["stage"], sent["drawing"]) == (1, expected)


def test_a_history_gathered_in_pieces_equals_one_read_whole(stack, tmp_path):
    sequence = open_sequence(stack.scene, stack.results)
    late = [replace(frame, observation=replace(frame.observation, detections=None)) for frame in sequence.frames[:4]]
    run = Recorder.create(tmp_path / "run", replace(sequence, frames=(*late, *sequence.frames[4:])), resolve_settings())
    history, stepper = History(Run(run.folder)), Stepper(run)
    for until in (0, 3, 5, 6, 30, 60):
        list(stepper.advance(until))
        assert len(history.latest().frames) == until
    pieces, whole = (
        vars(each) | {"lanes": {lane.name: vars(lane) for lane in each.lanes}}
        for each in (history.latest(), run.timeline())
    )
    np.testing.assert_equal(pieces, whole)
