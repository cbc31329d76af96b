"""The expected values are what the release that wrote each file gave for it."""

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
from scenescope import At
from scenescope.belief import Belief
from scenescope.runs.header import HEADER
from scenescope.settings import resolve_settings
from tests.api import conftest

HERE = Path(__file__).parent
OF_THE_FIRST_DEFAULT = ["runs-0.1.0/tracked", "runs-0.1.0/fork", "default-0.2.0/tracked"]
serve = conftest.serve
pytestmark = pytest.mark.filterwarnings("ignore:An earlier model made this run")


def assert_same_rows(earlier, later):
    """The later table may have more columns."""
    tables = (csv.DictReader(file.read_text("utf-8-sig").splitlines()) for file in (earlier, later))
    for then, now in zip(*tables, strict=True):
        assert then.items() <= now.items()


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


@pytest.mark.parametrize("name", ["thesis-settings-1", "thesis-settings-2", "default-settings-2"])
def test_a_settings_file_opens_whole(name):
    file = HERE / f"{name}.yaml"
    assert yaml.safe_load(file.read_text()).items() <= (asdict(resolve_settings(None, file)) | {"version": ANY}).items()


@pytest.mark.parametrize("name", ["default-settings-1", "fitted-settings-1"])
def test_each_key_of_the_first_defaults_settings_is_kept_or_named_in_the_notice(name):
    file = HERE / f"{name}.yaml"
    with pytest.warns(UserWarning, match="written for an earlier model") as caught:
        settings = asdict(resolve_settings(None, file)) | {"version": 1}
    (notice,) = (str(warning.message) for warning in caught)
    stated = yaml.safe_load(file.read_text())
    for kind, own in stated.pop("classes", {}).items():
        assert own.items() - settings["classes"][kind].items() == {("sigma_bias", own["sigma_bias"])}
    for key, value in stated.items():
        assert settings.get(key) == value or key in notice
    assert settings["noise_depth"] == stated["noise_depth"]


@pytest.mark.parametrize("name", ["runs-0.1.0/tracked", "default-0.2.0/tracked"])
def test_a_tracked_run_holds_what_its_tables_say(name):
    run = scenescope.open_run(folder := HERE / name)
    for index, line in enumerate((folder / "structure.jsonl").read_text().splitlines()):
        assert json.loads(line)["parents"].items() <= run.belief(index).parents.items()
    last = list(csv.DictReader((folder / "poses.csv").read_text().splitlines()))[-1]
    assert_allclose(1000 * run.belief(-1).poses["tin"][:3, 3], list(map(float, last["t"].split())), atol=1e-3)


@pytest.mark.parametrize("name", ["runs-0.1.0/fork", "default-0.2.0/tracked"])
def test_a_run_exports_the_table_that_it_did(name, tmp_path):
    assert_same_rows(HERE / f"{name}.csv", scenescope.export(HERE / name, tmp_path / "tracks.csv"))


def test_a_logged_run_keeps_its_terms_and_ancestors():
    block = scenescope.open_run(HERE / "runs-0.1.0/logged").belief(1).snapshot.blocks[0]
    assert_allclose(block.weights, [0.5, 0.25, 0.25])
    assert (block.ancestors.tolist(), list(block.terms)) == ([0, 0, 1], ["depth"])


@pytest.mark.parametrize("name", OF_THE_FIRST_DEFAULT)
def test_an_earlier_formats_particles_get_the_spread_of_rotation_that_it_recorded(name):
    belief = scenescope.open_run(HERE / name).belief(-1)
    again = Belief.of(belief.snapshot)
    assert_allclose(again.spread.angles, belief.spread.angles, rtol=0.02, atol=1e-9)
    assert_allclose(again.spread.covariances, belief.spread.covariances, rtol=0.02, atol=1e-9)
    tin = belief.names.index("tin")
    block = next(block for block in belief.snapshot.blocks if tin in block.objects)
    axis = block.poses[0, 0].matrix()[:3, 2]
    assert_allclose(block.covariances[3:, 3:, 0, 0] @ axis, 0, atol=1e-8)
    assert belief.error_90[tin] > belief.spread.covariances[..., tin].trace() ** 0.5


def test_a_thesis_run_in_version_3_gives_its_tables_and_replays(tmp_path):
    folder = HERE / "run-3"
    assert_same_rows(folder / "tracks.csv", scenescope.export(folder, tmp_path / "tracks.csv"))
    inquiry = scenescope.inquire(folder)
    assert inquiry.caveat(At(1, 0)) is None
    recorded, replayed = (each.snapshot.blocks[0] for each in (inquiry.run.belief(1), inquiry.belief(At(1))))
    assert_allclose(list(recorded.terms.values()), list(replayed.terms.values()), rtol=1e-5, atol=1e-6)


def test_runs_play_export_and_are_renamed_in_the_app(runs, serve):
    client, tracked, fork = serve(), str(runs / "tracked"), str(runs / "fork")
    before = {file: file.read_bytes() for file in runs.glob("*/*")}
    assert {card["done"] for card in client.get("/api/runs").json()} == {8, 2}
    assert all(client.view(tracked, index, mode="particles")["filtered"] for index in range(8))
    info = client.ask(fork, "info")
    assert (info["forked_at"], len(info["changes"]), len(info["spans"])) == (3, 3, 2)
    assert client.ask(fork, "difference", other=tracked)["frame"] == 4
    assert "Position spread" in [plot["title"] for plot in client.ask(fork, "timeline")["plots"]]
    order = {"run": fork, "index": 7, "stage": None, "view": {}, "format": "svg"}
    assert b"<svg" in client.post("/api/export", json=order).content
    assert all(file.read_bytes() == content for file, content in before.items())
    assert client.post("/api/runs/rename", params={"run": fork, "name": "Renamed"}).status_code == 200
    renamed = json.loads((runs / "fork" / HEADER).read_text())
    assert (json.loads(before[runs / "fork" / HEADER]) | {"name": "Renamed", "version": ANY}).items() <= renamed.items()


@pytest.mark.parametrize("name", OF_THE_FIRST_DEFAULT)
def test_the_first_defaults_runs_say_so_and_can_be_tracked_again(name, tmp_path, serve):
    run, client = str(shutil.copytree(HERE / name, tmp_path / "workspace/runs/old")), serve()
    assert client.ask(run, "info")["model_notice"].startswith("An earlier model made this run: version 1")
    response = client.post("/api/runs/retrack", params={"run": run})
    assert response.status_code == 200, response.text
    assert client.wait(response.json())["done"] == 8
    assert client.ask(response.json(), "info")["why_no_replay"] is None
