"""The disk fills: the cause is named, what was saved stays as it was, and once there is space all goes on."""

import shutil
from contextlib import closing, suppress

import pytest

import scenescope
from scenescope.api.app import create_app
from scenescope.api.library import Library
from scenescope.api.worker import Workers
from scenescope.cli import main
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from tests.api.conftest import Client
from tests.faults import inputs
from tests.faults.disk import contents, files_at_most, filled, small_disk
from tests.rooms.samples import write_gltf
from tests.runs.samples import bare_snapshot, stack_sequence

FULL = "The disk is full"


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk") as folder:
        yield folder


@pytest.fixture
def client(disk, stack):
    app = create_app(Library([stack.root, disk], None, disk / "workspace"), workers := Workers(), "secret")
    yield Client(app, headers={"Authorization": "Bearer secret"})
    workers.stop()


def test_a_logged_frame_that_does_not_fit_changes_nothing(tmp_path):
    """Wherever among a frame's three writes the space runs out."""
    sequence, outcomes = stack_sequence(3), set()
    for room in range(0, 2400, 40):
        with closing(Recorder.create(tmp_path / str(room), stack_sequence(0))) as run:
            with files_at_most(room), suppress(OSError):
                run.add(sequence.frames[0], bare_snapshot(1))
            outcomes.add(kept := len(run))
            run.add(sequence.frames[1], bare_snapshot(2))
        read = Run(run.folder)
        assert (len(read), read.frame(-1).observation.frame) == (kept + 1, 12)
        assert len(read.belief(-1).snapshot.blocks[0].weights) == 2
    assert outcomes == {0, 1}


def test_a_filter_stops_says_why_and_resumes_to_the_same_end(client, disk, stack, tmp_path):
    with filled(disk, but=200_000):
        stopped = client.wait(run := client.start(stack))
        assert FULL in stopped["problem"]
        assert client.view(run, 0)["filtered"] == (stopped["done"] > 0)
    client.post("/api/runs/resume", params={"run": run, "frames": 60})
    assert (client.wait(run)["done"], client.wait(run)["problem"]) == (60, None)
    undisturbed = scenescope.track(stack.scene, tmp_path / "run", detections=stack.results, preset="thesis")
    assert scenescope.first_difference(undisturbed, scenescope.open_run(run)) is None


def test_no_save_of_the_page_loses_anything(client, disk):
    scene, room = str(inputs.table(disk / "data")), str(write_gltf(disk / "data/room.gltf"))
    text, saved = (disk / "data/scene.yaml").read_text(), client.get("/api/rooms/labels", params={"room": room}).json()
    run = client.post("/api/runs", json={"scene": scene}).json()
    client.wait(run)
    flag = {"scene": scene, "detections": None, "supports": [], "flags": [{"name": "mug", "first": 1, "last": 1}]}
    client.post("/api/fit/annotations", json=flag).raise_for_status()
    labelled = {"room": room, "labelling": saved["labelling"]}
    labelled["revision"] = client.post("/api/rooms/labels", json=labelled).json()["revision"]
    flag["flags"][0]["last"], labelled["labelling"]["nodes"][0]["label"] = 3, "changed"
    saves = [
        lambda: client.post(
            "/api/scene-file/save", json={"recipe": {"scene": scene}, "text": f"{text}#", "original": text}
        ),
        lambda: client.post("/api/fit/annotations", json=flag),
        lambda: client.post("/api/fit/keep", json={"name": "a.yaml", "text": "sweeps: 2"}),
        lambda: client.post("/api/rooms/labels", json=labelled),
        lambda: client.post("/api/runs/rename", params={"run": run, "name": "other"}),
        lambda: client.post("/api/runs/fork", json={"run": run, "index": 2, "changes": []}),
        lambda: client.post("/api/runs", json={"scene": scene, "seed": 1}),
        lambda: client.put(f"/api/uploads/{client.post('/api/uploads').json()}?name=a.csv", content=b"rows"),
    ]
    with filled(disk):
        before = contents(disk)
        for save in saves:
            assert FULL in (response := save()).text and ".partial" not in response.text
            assert contents(disk) == before
        assert client.view(run, 5, 0)["filtered"]
    assert [save().status_code for save in saves] == [200] * len(saves)


@pytest.mark.parametrize("out", ["run", "a.png", "a.mp4", "a.gif", "a.csv", "room.json", "fitted.yaml"])
def test_a_command_keeps_its_earlier_result(disk, world, stack, out):
    arguments = {
        "run": ["track", world / "bop/scene.yaml"],
        "room.json": ["export", world / "rooms/room.gltf"],
        "fitted.yaml": [
            "fit",
            stack.scene,
            "--detections",
            stack.results,
            "--workspace",
            disk.parent,
            "--preset",
            "thesis",
        ],
    }.get(out, ["export", world / "tracked"])
    command = [*map(str, arguments), "--out", str(disk / out)]
    if out == "run":
        shutil.copytree(world / "tracked", disk / out)
    else:
        (disk / out).write_text("# Fitted by Scenescope.")
    with filled(disk):
        before = contents(disk)
        with pytest.raises(SystemExit, match=FULL):
            main(command)
        assert contents(disk) == before
