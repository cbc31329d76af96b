"""A run that another version of its model made shows as recorded, and nothing else speaks for it."""

from dataclasses import replace
from pathlib import Path

import pytest

import scenescope
from scenescope import At, UserError
from scenescope.cli import main
from scenescope.runs.header import FRAMES, Header
from scenescope.runs.stepper import Stepper
from sgcore.models.tracker import constants
from sgcore.presets import MODEL_VERSIONS
from tests.runs.samples import stack_sequence

EARLIER = "An earlier model made this run"


def outdate(folder, **settings):
    header = Header.read(folder)
    replace(header, model_version=header.model_version - 1, settings=header.settings | settings).write(folder)
    return folder


@pytest.fixture(params=MODEL_VERSIONS)
def old(request, tmp_path):
    run = scenescope.track(stack_sequence(), tmp_path / "workspace/runs/old", preset=request.param)
    assert run.header.model_version == MODEL_VERSIONS[request.param]
    return outdate(run.folder, a_setting_that_is_gone=1)


def test_a_run_records_the_constants_of_its_model(tmp_path):
    scenescope.track(stack_sequence(), tmp_path / "run", preset="default")
    assert Header.read(tmp_path / "run").model_constants["WANDER"] == constants.WANDER


def test_python_warns_and_answers_only_from_the_record(old, tmp_path):
    with pytest.warns(UserWarning, match=EARLIER):
        inquiry = scenescope.inquire(old, tmp_path / "checkpoints")
    waterfall = inquiry.why(At(5), 0, 0)
    assert len(waterfall.terms) > 1 and "unexplained" not in str(waterfall)
    assert sum(term.nats for term in waterfall.terms) == pytest.approx(waterfall.total, abs=1e-4)
    assert inquiry.edges(At(5)).exact is None
    assert all(finding.suggestion is None for finding in inquiry.findings())
    for ask in (
        lambda: inquiry.why_not(At(5), "top", "base"),
        lambda: inquiry.slice(At(5), 0, 0, ("base", "depth")),
        lambda: inquiry.belief(At(5, 0)),
        lambda: scenescope.fork(inquiry.run, tmp_path / "fork", 0),
        lambda: Stepper(inquiry.run, tmp_path / "checkpoints"),  # the only reader of checkpoints
    ):
        with pytest.raises(UserError, match=EARLIER):
            ask()


def test_the_command_line_exports_it_with_a_notice(old, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["scenescope", "export", str(old), "--out", str(tmp_path / "a.csv")])
    with pytest.raises(SystemExit) as ended:
        main()
    assert not ended.value.code
    assert EARLIER in capsys.readouterr().err
    assert (tmp_path / "a.csv").read_bytes() == (old / "tracks.csv").read_bytes()


def test_settings_that_have_no_meaning_now_stop_only_tracking_again(old, serve):
    client = serve()
    assert EARLIER in client.ask(str(old), "info")["model_notice"]
    assert client.view(str(old), 5)["filtered"]
    assert "model version" in client.get("/api/runs").json()[0]["label"]
    refusal = client.post("/api/runs/retrack", params={"run": str(old)})
    assert (refusal.status_code, "a_setting_that_is_gone" in refusal.text) == (400, True)


def test_opening_a_scene_does_not_reuse_it(client, stack):
    recipe = {"scene": str(stack.scene), "detections": str(stack.results)}
    client.wait(first := client.post("/api/runs", json=recipe).json())
    assert client.post("/api/runs", json=recipe).json() == first
    outdate(Path(first))
    assert client.post("/api/runs", json=recipe).json() != first


def test_tracking_again_needs_no_inputs_and_equals_a_fresh_run(tmp_path, serve):
    fresh = scenescope.track(stack_sequence(), tmp_path / "fresh", seed=3, particles=20)
    old = scenescope.track(stack_sequence(), tmp_path / "old", seed=3, particles=20).folder
    client = serve(outdate(old))
    again = client.post("/api/runs/retrack", params={"run": str(old)}).json()
    assert client.wait(again)["done"] == 12
    assert (Path(again) / FRAMES).read_bytes() == (old / FRAMES).read_bytes()
    assert scenescope.first_difference(scenescope.open_run(again), fresh) is None
    assert client.ask(again, "info")["why_no_replay"] is None


def test_a_fork_onto_another_preset_names_that_models_version(tmp_path, monkeypatch):
    monkeypatch.setitem(MODEL_VERSIONS, "default", 7)
    run = scenescope.track(stack_sequence(3), tmp_path / "run")
    fork = scenescope.fork(run, tmp_path / "fork", 0, scenescope.ChangeSettings({"preset": "default"}))
    assert (run.header.model_version, fork.header.model_version) == (1, 7)
