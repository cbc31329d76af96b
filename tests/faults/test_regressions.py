"""What the campaigns found, each with the rest of its kind."""

import json
from dataclasses import fields
from pathlib import Path

import pytest

import scenescope
from scenescope.documents import parse_mapping
from scenescope.errors import UserError
from scenescope.live import wire
from sgcore.presets import PRESETS
from tests.faults import inputs
from tests.grammar.rooms import room
from tests.runs.samples import stack_sequence

NUMBERS = [(name, key.name) for name, preset in PRESETS.items() for key in fields(preset) if "float" in str(key.type)]


@pytest.mark.parametrize(("preset", "key"), NUMBERS)
def test_a_setting_at_either_extreme_is_refused_or_gives_finite_beliefs(preset, key):
    def is_accepted(value):
        try:
            steps = scenescope.step(stack_sequence(3), preset=preset, particles=4, sweeps=1, **{key: value})
        except UserError:
            return False
        inputs.check_beliefs(step.belief for step in steps)
        return True

    limits = next(field.metadata for field in fields(PRESETS[preset]) if field.name == key)
    assert any(map(is_accepted, (1e-300, 1e-30, limits.get("ge", 0))))
    assert any(map(is_accepted, (1e308, 1e30, limits.get("le", 0.999999))))
    assert "ge" not in limits or is_accepted(limits["ge"])


@pytest.mark.parametrize("tag", ["int", "float", "bool", "timestamp", "binary"])
def test_a_yaml_scalar_stays_text_whatever_its_tag(tag):
    assert parse_mapping(f"a: !!{tag} x", Path("a.yaml")) == {"a": "x"}


def test_an_object_of_absurd_size_among_others_is_refused(tmp_path):
    scene = inputs.ycb_video(tmp_path)
    (tmp_path / "models/002_mug/points.xyz").write_text("0 1e30 0\n0.08 0.09 0.1\n")
    with pytest.raises(UserError, match="002_mug would be over a kilometre"):
        scenescope.open(scene)


@pytest.mark.parametrize(("kind", "at"), [("edges", {"move": -1}), ("caveats", {"stage": 99})])
def test_a_place_that_the_run_lacks_is_named(app_client, runs, kind, at):
    assert app_client.reply(runs[0], {"kind": kind, "at": {"index": 1} | at})["problem"].startswith("There is no")


def test_a_name_that_is_no_text_fails_no_answer(app_client):
    app_client.post("/api/logs", content=wire.scene_body(stack_sequence(1), "caf\udce9")).raise_for_status()
    assert "caf?" in [card["label"] for card in app_client.get("/api/runs").json()]
    body, headers = r'{"name": "fig4-5", "sliders": {"seen_cm": "\ud800"}}', {"Content-Type": "application/json"}
    assert "but is ?" in app_client.post("/api/experiments/run", content=body, headers=headers).text


def test_a_grammar_means_the_same_in_any_order_of_its_keys(tmp_path):
    stored = inputs.STORED / "grammar-1.json"
    turned = json.loads(stored.read_text(), object_pairs_hook=lambda pairs: dict(pairs[::-1]))
    (tmp_path / "turned.json").write_text(json.dumps(turned))
    first, second = (scenescope.parse_room(room(5), file) for file in (stored, tmp_path / "turned.json"))
    assert [item.label for item in first.scene.objects] == [item.label for item in second.scene.objects]
    assert first.energy == pytest.approx(second.energy)


def test_a_run_with_a_seed_of_128_bits_opens_and_can_be_made_again(app_client, world):
    run = app_client.post("/api/runs", json={"scene": str(world / "bop/scene.yaml"), "seed": 2**127}).json()
    assert app_client.post("/api/runs", json=app_client.ask(run, "info")["recipe"] | {"reuse": True}).json() == run
