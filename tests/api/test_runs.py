import shlex
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from scenescope.api import charts
from scenescope.api.schema import schema_text
from scenescope.cli import main
from scenescope.figures import overlay
from scenescope.figures.view import View
from scenescope.runs.record import Run
from scenescope.runs.stepper import Stepper
from sgcore.presets import PRESETS


def test_the_pages_types_are_in_step_with_the_messages():
    stored = Path(__file__).parents[2] / "frontend/src/api/schema.json"
    assert stored.read_text() == schema_text(), "run: python -m scenescope.api.schema > frontend/src/api/schema.json"


def test_the_form_has_every_setting_of_every_preset(client):
    forms = {form["name"]: form["fields"] for form in client.get("/api/settings").json()}
    for name, preset in PRESETS.items():
        defaults = {field.name: field.default for field in fields(preset) if field.name not in ("preset", "classes")}
        assert {field["name"]: field["default"] for field in forms[name]} == defaults
        assert all(field["description"] for field in forms[name])


def test_scenes_are_listed_by_name_with_detectors_and_runs(client, stack):
    run = client.start(stack, particles=20)
    card = next(card for card in client.get("/api/scenes").json() if card["name"] == "000001")
    assert [detector["name"] for detector in card["detectors"]] == ["steady_stack-test"]
    assert [(run["path"], run["label"]) for run in card["runs"]] == [(run, "steady_stack-test · thesis · particles 20")]


def test_the_preview_gives_metres_and_follows_the_file(client, stack):
    def preview():
        parameters = {"scene": str(stack.scene), "detections": str(stack.results)}
        return client.unpack(client.get("/api/scenes/preview", params=parameters).content)

    assert preview()["median_distance"] == pytest.approx(0.935, abs=0.01)
    assert (preview()["frame"], preview()["detections"]) == (10, 180)
    stack.results.write_text("".join(stack.results.read_text().splitlines(True)[3:]))
    assert (preview()["frame"], preview()["detections"]) == (11, 177)


def test_a_scene_opens_its_earlier_run_unless_its_inputs_changed(client, stack):
    recipe = {"scene": str(stack.scene), "detections": str(stack.results)}
    first = client.post("/api/runs", json=recipe).json()
    assert client.post("/api/runs", json=recipe).json() == first
    stack.results.write_text("".join(stack.results.read_text().splitlines(True)[1:]))
    assert client.post("/api/runs", json=recipe).json() != first


def test_the_socket_sends_what_python_draws_also_after_a_restart(serve, stack):
    first = serve(stack.root)
    first.wait(run := first.start(stack))
    stepper = Stepper(Run(Path(run)))

    def check(client, stage, moment):
        sent = client.view(run, 40, stage, mode="particles")
        drawn = overlay.camera_drawing(moment, View("camera", "particles")).segments
        assert sent["stage"] == stage
        np.testing.assert_allclose(sent["drawing"]["segments"], drawn.ravel(), atol=1e-3)

    check(first, None, stepper.run.moment(40))
    check(first, 1, stepper.moment(40, 1))
    second = serve(stack.root)
    while second.view(run, 40, 1)["replaying"]:
        pass
    check(second, 1, stepper.moment(40, 1))


def test_a_run_is_viewed_while_it_computes_and_resumes_after_a_cancel_or_a_kill(client, stack):
    run = client.start(stack, sweeps=60)
    assert not client.view(run, 59)["filtered"]
    client.wait(run, lambda progress: progress["done"] > 0)
    client.post("/api/runs/cancel", params={"run": run})
    assert client.wait(run)["done"] < 60
    assert client.view(run, 0)["filtered"]
    client.workers.find(Path(run)).stop()
    assert "ended" in client.wait(run, lambda progress: progress["problem"])["problem"]
    client.post("/api/runs/resume", params={"run": run, "frames": 60})
    assert client.wait(run) == {"done": 60, "total": 60, "goal": 60, "running": False, "problem": None}


def test_bad_questions_are_answered_and_the_socket_lives_on(client, stack):
    run, view = client.start(stack), {"kind": "view", "index": 0, "stage": None, "view": {}}
    wrong = [
        {"index": 60},
        {"index": -1},
        {"stage": 99},
        {"view": {"trees": 0}},
        {"view": {"mode": "?"}},
        {"kind": "?"},
    ]
    with client.socket(run) as socket:
        socket.send_text("not JSON")
        assert client.unpack(socket.receive_bytes())["problem"]
        for number, change in enumerate([*wrong, {}]):
            socket.send_json({"id": number, "request": view | change})
            reply = client.unpack(socket.receive_bytes())
            assert reply["id"] == number
            assert bool(reply["problem"]) == bool(change) and "server failed" not in (reply["problem"] or "")


@pytest.mark.parametrize(("settings", "named"), [({"particles": 0}, "particles"), ({"sweps": 1}, "sweeps")])
def test_bad_settings_are_refused_by_name(client, stack, settings, named):
    recipe = {"scene": str(stack.scene), "detections": str(stack.results), "settings": {"preset": "thesis"} | settings}
    assert named in client.post("/api/runs", json=recipe).json()["detail"]
    assert client.get("/api/runs").json() == []


def test_a_long_timeline_is_binned_without_hiding_a_collapse(client, stack, monkeypatch):
    monkeypatch.setattr(charts, "MOST_COLUMNS", 9)
    client.wait(run := client.start(stack))
    sent, sizes = client.ask(run, "timeline"), Run(Path(run)).timeline().sample_size
    assert sent["frames_per_column"] == 7
    least = [sizes[start : start + 7].min() for start in range(0, 60, 7)]
    assert sent["plots"][3]["title"] == "Sample size"
    np.testing.assert_allclose(sent["plots"][3]["curves"][0]["values"], least, rtol=1e-6)
    zoomed = client.ask(run, "timeline", start=20, stop=28)
    assert (zoomed["start"], zoomed["frames_per_column"]) == (20, 1)
    np.testing.assert_allclose(zoomed["plots"][3]["curves"][0]["values"], sizes[20:28], rtol=1e-6)
    np.testing.assert_allclose(np.sum([band["shares"] for band in sent["lanes"][1]["bands"]], 0), 1, atol=0.03)


@pytest.mark.parametrize(
    ("stage", "view"),
    [
        (None, {"kind": "camera", "mode": "particles", "crop": [-20.5, 10, 400, 300], "highlight": "obj_000002"}),
        (1, {"kind": "3d", "eye": [-1, -1, 1], "target": [0, 0, 0.1], "theme": "dark", "layers": ["boxes", "truth"]}),
        (None, {"kind": "timeline", "layers": []}),
    ],
)
def test_the_command_shown_makes_the_same_file(client, stack, tmp_path, monkeypatch, stage, view):
    client.wait(run := client.start(stack))
    request = {"run": run, "index": 5, "stage": stage, "view": view, "format": "svg"}
    plan = client.post("/api/export/plan", json=request).json()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as ended:
        main(shlex.split(plan["command"])[1:])
    assert not ended.value.code
    assert Path(plan["file_name"]).read_bytes() == client.post("/api/export", json=request).content
