"""The expected values are what release 0.1.0 gave for the same files."""

import csv
import json
import shutil
from dataclasses import asdict
from pathlib import Path
from unittest.mock import ANY

import pytest
import yaml
from numpy.testing import assert_allclose

import scenescope
from scenescope.runs.header import HEADER
from scenescope.settings import resolve_settings
from tests.api import conftest

HERE = Path(__file__).parent
serve = conftest.serve


@pytest.fixture
def runs(tmp_path):
    """In a workspace, where the app may go on with them."""
    return shutil.copytree(HERE / "runs-0.1.0", tmp_path / "workspace/runs")


def test_a_still_scene_file_opens_whole():
    sequence = scenescope.open(HERE / "scenes-1/still.yaml")
    scene = sequence.scene
    desk, lamp, book, wedge = scene.objects
    assert (desk.label, lamp.supported_by, sequence.model["sigma_slack"]) == ("Desk", "desk", 0.01)
    assert_allclose([book.pose.position, wedge.pose.position], [[-0.2, 0.1, 0.716], [-0.2, 0.1, 0.751]])
    assert_allclose([wedge.shape.size, wedge.shape.centre], [[0.08, 0.06, 0.04], [0.04, 0.03, 0.02]])
    assert_allclose(lamp.pose.wxyz, [0.8, 0, 0, 0.6])
    (study,) = scene.hierarchy
    assert (study.label, study.members[1].members) == ("Study area", ("lamp", "book", "wedge"))
    assert sequence.frames[0].camera.fx == 600
    assert scenescope.structure(sequence).parents["wedge"]["book"] == pytest.approx(0.74187053)


def test_a_videos_scene_file_gives_the_frames_that_it_gave():
    sequence, run = scenescope.open(HERE / "scenes-1/video.json"), scenescope.open_run(HERE / "runs-0.1.0/tracked")
    assert (sequence.object_ids, len(sequence.frames)) == ({"box": 3, "can": 5}, 8)
    for now, then in zip(sequence.scene.objects, run.scene.objects, strict=True):
        assert (now.name, now.kind, now.label) == (then.name, then.kind, then.label)
        assert_allclose([now.shape.size, now.shape.centre], [then.shape.size, then.shape.centre])
        assert_allclose(now.shape.symmetry.turns, then.shape.symmetry.turns, atol=1e-12)
    for index, frame in enumerate(sequence.frames):
        now, then = frame.observation, run.frame(index).observation
        assert (frame.camera, now.frame, now.time) == (run.frame(index).camera, then.frame, pytest.approx(then.time))
        assert_allclose(now.detections.poses.matrix(), then.detections.poses.matrix(), atol=1e-12)
        assert_allclose(now.T_world_camera.matrix(), then.T_world_camera.matrix(), atol=1e-12)


@pytest.mark.parametrize("preset", ["thesis", "default"])
def test_a_settings_file_opens_whole(preset):
    file = HERE / f"{preset}-settings-1.yaml"
    assert yaml.safe_load(file.read_text()).items() <= (asdict(resolve_settings(None, file)) | {"version": 1}).items()


def test_a_tracked_run_holds_what_its_tables_say():
    run = scenescope.open_run(folder := HERE / "runs-0.1.0/tracked")
    for index, line in enumerate((folder / "structure.jsonl").read_text().splitlines()):
        assert json.loads(line)["parents"].items() <= run.belief(index).parents.items()
    last = list(csv.DictReader((folder / "poses.csv").read_text().splitlines()))[-1]
    assert_allclose(1000 * run.belief(-1).poses["tin"][:3, 3], list(map(float, last["t"].split())), atol=1e-3)


def test_a_fork_exports_the_table_that_it_did(tmp_path):
    tables = HERE / "runs-0.1.0/fork.csv", scenescope.export(HERE / "runs-0.1.0/fork", tmp_path / "fork.csv")
    for then, now in zip(*(csv.DictReader(file.read_text("utf-8-sig").splitlines()) for file in tables), strict=True):
        assert then.items() <= now.items()


def test_a_logged_run_keeps_its_terms_and_ancestors():
    block = scenescope.open_run(HERE / "runs-0.1.0/logged").belief(1).snapshot.blocks[0]
    assert_allclose(block.weights, [0.5, 0.25, 0.25])
    assert (block.ancestors.tolist(), list(block.terms)) == ([0, 0, 1], ["depth"])


def test_runs_play_replay_export_and_fork_in_the_app(runs, serve):
    client, tracked, fork = serve(), str(runs / "tracked"), str(runs / "fork")
    before = {file: file.read_bytes() for file in runs.glob("*/*")}
    assert {card["done"] for card in client.get("/api/runs").json()} == {8, 2}
    assert all(client.view(tracked, index)["filtered"] for index in range(8))
    info = client.ask(fork, "info")
    assert (info["forked_at"], len(info["changes"]), len(info["spans"])) == (3, 3, 2)
    assert client.ask(fork, "difference", other=tracked)["frame"] == 4
    for stage in range(len(info["spans"][1]["stages"])):
        shown = client.view(fork, 7, stage)
        assert (shown["stage"], shown["caveat"]) == (stage if stage < 3 else None, None)  # None: the last
    order = {"run": fork, "index": 7, "stage": 1, "view": {}, "format": "svg"}
    assert b"<svg" in client.post("/api/export", json=order).content
    again = client.post("/api/runs/fork", json={"run": fork, "index": 5, "changes": []}).json()
    assert client.wait(again)["done"] == 8
    assert client.ask(again, "difference", other=fork) is None
    assert all(file.read_bytes() == content for file, content in before.items())
    assert client.post("/api/runs/rename", params={"run": fork, "name": "Renamed"}).status_code == 200
    renamed = json.loads((runs / "fork" / HEADER).read_text())
    assert (json.loads(before[runs / "fork" / HEADER]) | {"name": "Renamed", "version": ANY}).items() <= renamed.items()
