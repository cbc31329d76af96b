import base64
import json
import re
import runpy
import socket
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
import uvicorn
from numpy.testing import assert_allclose

import scenescope
from scenescope import At, Logger, Tracker, UserError
from scenescope.api.app import create_app
from scenescope.api.library import Library
from scenescope.api.worker import Workers
from scenescope.live import wire
from scenescope.runs import codec
from scenescope.runs.workspace import Workspace
from scenescope.settings import resolve_settings
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_NAMES
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.likelihood import RobustDetector
from tests.runs.samples import SCENE, bare_snapshot, stack_sequence, tentative_snapshot

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZES = {"mug": (0.1, 0.1, 0.1), "tray": (0.3, 0.02, 0.2)}
PLACES = {"mug": np.tile([0, 0.05, 0.7], (3, 1)), "tray": np.tile([0, 0.11, 0.7], (3, 1))}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    workspace, workers = tmp_path_factory.mktemp("workspace"), Workers()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app = create_app(Library([], None, workspace), workers, "secret")
        running = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        while not running.started and thread.is_alive():
            time.sleep(0.01)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx.Client(base_url=address, headers={"Authorization": "Bearer secret"}, trust_env=False) as client:
            yield SimpleNamespace(address=address, link=f"{address}/?token=secret", root=workspace, client=client)
        running.should_exit = True
        thread.join()
    workers.stop()


def example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    return runpy.run_path(str(EXAMPLES / name))


def test_the_own_filter_example_logs_the_same_run_to_a_folder_and_to_a_server(tmp_path, monkeypatch, server):
    run = scenescope.open_run(example("own_filter.py", monkeypatch, tmp_path)["log"].folder)
    served = scenescope.open_run(example("own_filter.py", monkeypatch, server.link)["log"].folder)
    assert len(run) == len(served) == 60
    assert str(served.folder) in server.client.get("/api/runs").text
    for index in (0, 33, 59):
        assert_allclose(served.belief(index).means.position, run.belief(index).means.position, atol=1e-6)
    inquiry = scenescope.inquire(served)
    assert any("mug is unsupported, having been on tray" in finding.sentence for finding in inquiry.findings())
    assert [ancestor.frame for ancestor in inquiry.ancestry(At(9), 0, 5, frames=3)] == [9, 8, 7, 6]
    with pytest.raises(UserError, match="cannot be answered"):
        inquiry.why_not(At(59), "mug", "tray")
    block = run.belief(5).snapshot.blocks[0]
    assert [FACE_NAMES[face] for face in block.faces[:, 0, block.log_weights.argmax()]] == ["-y", "+y"]
    with pytest.raises(UserError, match="logged from another filter"):
        scenescope.fork(run, tmp_path / "fork", 3)


def test_the_live_detector_example(monkeypatch, server):
    for arguments in ((), (server.link,)):
        made = example("live_detector.py", monkeypatch, *arguments)
        assert made["belief"].parents["box"]["book"] > 0.8
        assert_allclose(made["belief"].poses["box"][:3, 3], [0.02, 0.14, 0.8], atol=0.01)
    assert scenescope.open_run(made["tracker"].folder).belief(44).parents == made["belief"].parents


def test_the_own_detector_example_leaves_its_terms_in_the_record(tmp_path, monkeypatch):
    example("own_detector.py", monkeypatch, tmp_path)
    inquiry = scenescope.inquire(tmp_path)
    why = inquiry.why(At(100), 0, 3)
    assert {"depth", "sideways", "turn"} <= {term.label.partition(": ")[2] for term in why.terms}
    assert sum(term.nats for term in why.terms) == pytest.approx(why.total)
    assert why.caveat is None and not inquiry.run.header.can_replay
    assert len(inquiry.ancestry(At(100), 0, 3, frames=5)) == 6 and inquiry.edges(At(100)).exact is not None


def test_the_notebook_example_shows_a_picture_and_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads((EXAMPLES / "notebook.ipynb").read_text())["cells"][1:]:
        exec("".join(cell["source"][:-1]), names)
        html = eval(cell["source"][-1], names)._repr_html_()
        assert b"<svg" in base64.b64decode(re.search('base64,([^"]*)', html)[1])
        assert "<td>tea</td><td>on book" in html


def test_names_stay_text_in_a_notebook(tmp_path):
    with Logger({"a<b> & $1$": (0.1, 0.1, 0.1)}, tmp_path) as log:
        assert "<td>a&lt;b&gt; &amp; $1$</td>" in log.frame({"a<b> & $1$": PLACES["mug"]})._repr_html_()


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_pushing_frames_gives_what_track_does_and_a_run_that_replays(tmp_path, preset):
    sequence = stack_sequence()
    sequence = replace(sequence, frames=sequence.frames[5:])
    tracked, shapes = scenescope.track(sequence, tmp_path / "tracked", preset=preset), sequence.scene.objects
    with Tracker(replace(sequence, frames=()), tmp_path / "live", preset=preset) as tracker:
        for index, seen in enumerate(sequence.observations()):
            rows = {item.kind: item.shape.uncentred(seen.detections.poses[k]).matrix() for k, item in enumerate(shapes)}
            belief = tracker.push(rows, frame=seen.frame, time=seen.time, camera_pose=seen.T_world_camera.matrix())
            assert_allclose(belief.poses["base"], tracked.belief(index).poses["base"], atol=1e-6)
    assert scenescope.inquire(tmp_path / "live").caveat(At(6)) is None
    assert len(scenescope.fork(tmp_path / "live", tmp_path / "fork", 3, scenescope.DropDetections("top"))) == 7


def test_existence_and_covariances_reach_a_server_and_are_checked():
    sent, frame = tentative_snapshot(), stack_sequence().frames[0]
    _, received = wire.read_frame(wire.frame_body(frame, sent), SCENE, None)
    assert_allclose(received.existence, sent.existence)
    assert_allclose(received.blocks[2].covariances, sent.blocks[2].covariances, rtol=1e-6)
    with pytest.raises(UserError, match="from 0 to 1"):
        wire.read_frame(wire.frame_body(frame, replace(sent, existence=2 * sent.existence)), SCENE, None)


def test_a_tracker_takes_nan_for_a_miss_and_refuses_millimetres():
    tracker = Tracker(SIZES)
    with pytest.raises(UserError, match="in mm"):
        tracker.push({"mug": [0, 50, 700]})
    assert tracker.push([]).names == ()
    assert "tray" not in tracker.push([("mug", [0, 0.05, 0.7], 0.9), ("tray", np.full((4, 4), np.nan))]).names


def test_an_own_detector_equal_to_the_thesis_gives_its_run_and_a_wrong_one_is_told(tmp_path):
    sequence = stack_sequence(6)
    robust, shapes = (
        RobustDetector(ThesisSettings(), sequence.scene.bounds),
        {o.name: o.shape for o in sequence.scene.objects},
    )

    def same(name, seen, poses):
        boxes = (shapes[name].centred(Pose.from_matrix(each)) for each in (seen[None], poses))
        return {"detection": robust.log_density(*boxes)}

    own, builtin = scenescope.track(sequence, tmp_path / "a", detector=same), scenescope.track(sequence, tmp_path / "b")
    assert_allclose(own.timeline().log_evidence, builtin.timeline().log_evidence, atol=1e-6)
    hopeless = scenescope.track(sequence, tmp_path / "c", detector=lambda *_: {"never": -np.inf})
    assert np.isfinite(hopeless.belief(-1).means.position).all()
    for wrong in (lambda *_: 0.0, lambda *_: {"x": np.nan}, lambda *_: {"x": np.zeros(3)}):
        with pytest.raises(UserError, match="The detector model"):
            scenescope.track(sequence, tmp_path / "d", detector=wrong)
    with pytest.raises(UserError, match="thesis preset"):
        scenescope.track(sequence, tmp_path / "d", detector=same, preset="default")


def test_a_logger_on_a_scene_takes_its_frames_and_scores_against_their_truth(tmp_path):
    sequence = stack_sequence(3)
    with Logger(sequence, tmp_path) as log:
        for frame in sequence.frames:
            poses = sequence.scene.objects[0].shape.uncentred(frame.truth.poses[:1]).matrix()
            log.frame({"base": np.tile(poses, (2, 1, 1))}, weights=[1, 0], terms={"part": [-1, -1]})
    run = scenescope.open_run(tmp_path)
    assert run.timeline().frames.tolist() == [10, 12, 14]
    assert run.timeline().lanes[0].position_error.max() < 1e-6
    why = scenescope.inquire(run).why(At(1), 0, 0)
    assert [(term.label, term.nats) for term in why.terms] == [("part", -1), ("unexplained", 1)]


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"poses": {"cup": PLACES["mug"]}}, "no object 'cup'"),
        ({"poses": {"mug": np.zeros((3, 7))}}, r"shape \(3, 7\)"),
        ({"poses": PLACES | {"mug": PLACES["mug"][:2]}}, "same number"),
        ({"poses": {"mug": np.tile(np.diag([2.0, 2, 2, 1]), (3, 1, 1))}}, "scaled"),
        ({"poses": {"mug": np.full((3, 3), np.nan)}}, "NaN"),
        ({"log_weights": [0, np.nan, 0]}, "particle 1"),
        ({"log_weights": [0, 0]}, "shape"),
        ({"weights": [0, 0, 0]}, "zero"),
        ({"weights": [-1, -2, -3]}, "log_weights"),
        ({"parents": {"mug": "tray", "tray": "mug"}}, "cycle"),
        ({"parents": {"mug": "shelf"}}, "shelf"),
        ({"parents": {"mug": ["tray", "world"]}}, "one name or 3"),
        ({"ancestors": [1, 2, 3]}, "Julia"),
        ({"terms": {"prior": [1]}}, "prior"),
        ({"frame": 0}, "in order"),
        ({"frame": 1.5}, "whole number"),
        ({"time": -1}, "before"),
        ({"time": [1, 2]}, "one number"),
        ({"detections": {"cup": [0, 0, 1]}}, "class 'cup'"),
    ],
)
def test_a_wrong_frame_is_refused_and_the_log_goes_on(tmp_path, wrong, words):
    with Logger(SIZES, tmp_path) as log:
        log.frame(PLACES)
        with pytest.raises(UserError, match=words):
            log.frame(**{"poses": PLACES} | wrong)
        log.frame(PLACES)
    assert scenescope.open_run(tmp_path).timeline().frames.tolist() == [0, 1]


def test_the_server_wants_its_token_and_keeps_no_image_that_it_may_not_read(server, tmp_path, monkeypatch):
    monkeypatch.delenv("SCENESCOPE_TOKEN", raising=False)
    with pytest.raises(UserError, match="wants its token"):
        Logger(SIZES, server.address)
    monkeypatch.setenv("SCENESCOPE_TOKEN", "secret")
    with Logger(SIZES, server.address) as log:
        log.frame(PLACES, image=tmp_path / "private.png")
        log.frame(PLACES, image=server.root / "shared.png")
    run = scenescope.open_run(log.folder)
    assert [run.frame(index).image for index in (0, 1)] == [None, server.root / "shared.png"]
    Workspace(server.root).delete(log.folder.name)
    with pytest.raises(UserError, match="deleted"):
        log.frame(PLACES)


def test_the_server_refuses_what_is_not_a_frame_and_stays_whole(server, monkeypatch):
    sequence, post = stack_sequence(1), server.client.post
    started = post("/api/logs", content=wire.scene_body(sequence, "mine")).json()
    body = wire.frame_body(sequence.frames[0], bare_snapshot())
    good = codec.unpack(body)
    spoilt = [good | {key: value} for key in good for value in ("text", 7, [[]])]
    spoilt += [
        good | {"blocks": [good["blocks"][0] | {key: np.full((2, 20), 9)}]} for key in ("parents", "poses", "faces")
    ]
    refused = [
        post(f"/api/logs/{started['id']}", content=codec.pack(each)).status_code
        for each in spoilt
        if each["log_evidence"] != 7 != each["sample_size"]
    ]
    assert set(refused) == {400}
    assert post(f"/api/logs/{started['id']}", content=b"\xc1").status_code == 400
    assert post("/api/logs", content=body).status_code == 400
    ours = Workspace(server.root).create(sequence, resolve_settings())
    assert "own" in post(f"/api/logs/{ours.folder.name}", content=body).json()["detail"]
    assert post(f"/api/logs/{started['id']}", content=body).json() == 1
    monkeypatch.setattr(wire, "MOST_BYTES", 10)
    assert "limit" in post("/api/logs", content=body).json()["detail"]
