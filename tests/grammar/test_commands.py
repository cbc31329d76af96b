"""`scenescope grammar`, its file, and the Python API."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import scenescope
from scenescope.cli import main
from scenescope.formats.scene_writer import write_scene
from scenescope.rooms.trials import families_of, trial_of
from sgcore.grammar.parsing import parse
from tests.grammar import rooms

STORED = Path(__file__).parents[1] / "stored" / "grammar-1.json"


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["grammar", *map(str, arguments)])
    return stopped.value.code, capsys.readouterr().out


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    (folder / "labelled").mkdir()
    for number, room in enumerate(rooms.training()):
        write_scene(folder / "labelled" / f"{number:02}.json", room)
    write_scene(folder / "new.yaml", rooms.hidden(rooms.room(50)))
    scenescope.learn_grammar(folder / "labelled", folder / "grammar.json")
    return folder


def test_learning_then_parsing_writes_the_same_scene_with_labels(folder, tmp_path, capsys):
    assert run(capsys, "learn", *sorted((folder / "labelled").iterdir()), "--out", tmp_path / "g.json")[0] == 0
    assert (tmp_path / "g.json").read_bytes() == (folder / "grammar.json").read_bytes()
    code, printed = run(
        capsys, "parse", folder / "new.yaml", "--grammar", tmp_path / "g.json", "--out", tmp_path / "out"
    )
    assert (code, printed) == (0, f"{tmp_path / 'out' / 'new.json'}\n")
    parsed, truth = scenescope.open_room(tmp_path / "out" / "new.json"), rooms.room(50)
    assert rooms.labels(parsed) == rooms.labels(truth)
    assert rooms.groups(truth).keys() < rooms.groups(parsed).keys()
    assert parsed.objects[0].pose.position == pytest.approx(truth.objects[0].pose.position, abs=1e-5)
    again = scenescope.parse_room(tmp_path / "out" / "new.json", tmp_path / "g.json").scene
    assert rooms.groups(again).keys() == rooms.groups(parsed).keys()


@pytest.mark.parametrize("method, terms", [("hierarchy", "default"), ("shape", "default"), ("flat", "slides")])
def test_a_saved_grammar_parses_as_the_learned_one_does(method, terms, tmp_path):
    learned = scenescope.learn_grammar(rooms.training(), tmp_path / "g.json", method=method, terms=terms)
    scene = rooms.hidden(rooms.room(51))
    assert parse(scene, scenescope.open_grammar(tmp_path / "g.json")).energy == pytest.approx(
        parse(scene, learned).energy
    )


def test_a_grammar_of_version_1_opens_and_parses():
    grammar, truth = scenescope.open_grammar(STORED), rooms.room(50)
    assert grammar.rooms == 9 and {rule.label for rule in grammar.rules} == {"bed", "sleeping area", "study area"}
    parsed = parse(rooms.hidden(truth), grammar).scene
    assert rooms.labels(parsed) == rooms.labels(truth) and rooms.groups(truth).keys() < rooms.groups(parsed).keys()


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda keys: keys.update(version=2), "reads version 1, not 2"),
        (lambda keys: keys.pop("format"), "not a grammar"),
        (lambda keys: keys["labels"].pop("desk"), "'desk' is used"),
        (lambda keys: keys["forest"][0]["targets"].__setitem__(0, 0), "points outside"),
        (lambda keys: keys["forest"][0]["features"].__setitem__(0, 500), "points outside"),
        (lambda keys: keys["rules"][0].update(outlines=[[1, 2, 3, float("nan")]]), "rules.0.outlines"),
    ],
)
def test_a_damaged_grammar_is_refused_with_the_cause(damage, message, tmp_path):
    keys = json.loads(STORED.read_text())
    damage(keys)
    (tmp_path / "g.json").write_text(json.dumps(keys))
    with pytest.raises(scenescope.UserError, match=message):
        scenescope.open_grammar(tmp_path / "g.json")


def test_mistakes_are_named_and_nothing_is_lost(folder, tmp_path, capsys):
    labelled, grammar = folder / "labelled", folder / "grammar.json"
    (tmp_path / "half.json").write_text(grammar.read_text()[:5000])
    (tmp_path / "00.json").write_bytes(before := (labelled / "00.json").read_bytes())
    write_scene(tmp_path / "bare.json", rooms.hidden(rooms.room(1), keep=()))
    for arguments, message in [
        (("learn", tmp_path / "bare.json", "--out", tmp_path / "g"), "nothing has a label"),
        (("learn", labelled, "--out", tmp_path / "g", "--method", "flatt"), "Did you mean 'flat'"),
        (("learn", labelled, "--out", labelled / "00.json"), "would be lost"),
        (("parse", labelled, "--grammar", grammar, "--out", labelled), "would be lost"),
        (("parse", labelled, tmp_path / "00.json", "--grammar", grammar, "--out", tmp_path / "o"), "both be written"),
        (("parse", labelled, "--grammar", tmp_path / "half.json", "--out", tmp_path / "o"), "not a whole grammar"),
        (("parse", labelled, "--grammar", labelled / "00.json", "--out", tmp_path / "o"), "not a grammar"),
        (("evaluate", labelled / "00.json", tmp_path / "00.json"), "not copies of each other"),
        (("evaluate", labelled, "--family", "00,nowhere"), "'nowhere'"),
    ]:
        assert message in run(capsys, *arguments)[0]
    assert (labelled / "00.json").read_bytes() == before and not (tmp_path / "o").exists()


def test_evaluation_compares_the_methods_and_its_matrix_adds_up(folder, tmp_path, capsys):
    options = "--folds", 2, "--workers", 1, "--figure", tmp_path / "matrix.svg"
    scores = json.loads(run(capsys, "evaluate", folder / "labelled", "--json", *options)[1])
    assert scores["objects"] == sum(len(room.objects) - 1 for room in rooms.training())
    for method in scores["methods"].values():
        right = sum(row.get(label, 0) for label, row in method["confusion"].items())
        assert sum(sum(row.values()) for row in method["confusion"].values()) == scores["objects"]
        assert right / scores["objects"] == method["accuracy"] and right == sum(
            room["right"] for room in method["rooms"]
        )
    assert scores["methods"]["shape"]["accuracy"] < scores["methods"]["hierarchy"]["accuracy"]
    assert scores["methods"]["shape"]["groups"] == 0 < scores["methods"]["hierarchy"]["groups"]
    assert "nightstand" in (tmp_path / "matrix.svg").read_text()


def test_a_given_grammar_is_scored_on_the_labels_that_it_shares_however_spelled(grammar):
    room = rooms.room(50, grouped=False)
    spelled = {"desk": "Desk", "nightstand": "Night Stand", "floor": "Floor"}
    other = replace(room, objects=tuple(replace(item, label=spelled.get(item.label, "misc")) for item in room.objects))
    scores = scenescope.evaluate_grammar([other], grammar, workers=1)
    assert scores.confusion("hierarchy") == {"desk": {"desk": 1}, "nightstand": {"nightstand": 1}}
    assert "2 objects in 1 room" in scores.as_text()


def test_a_trial_shows_nothing_but_boxes_and_the_floor():
    room = rooms.room(50)
    room = replace(room, objects=tuple(replace(item, supported_by="floor") for item in room.objects))
    trial = trial_of(room, np.random.default_rng(0))
    assert not trial.scene.hierarchy and {(o.label, o.supported_by) for o in trial.scene.objects} == {
        (None, None),
        ("floor", None),
    }
    volumes = {item.name: item.shape.size.prod() for item in trial.scene.objects}
    for pieces, whole in zip(trial.things, room.objects, strict=False):
        assert 2 <= len(pieces) <= 4 and sum(map(volumes.get, pieces)) == pytest.approx(whole.shape.size.prod())


def test_cut_outs_and_rearrangements_are_one_family():
    first, second = rooms.room(1), rooms.room(2)
    variants = replace(first, objects=first.objects[:3], hierarchy=()), rooms.moved(second, (0, 0, 1), (2, 0, 0))
    assert families_of([first, second, rooms.room(3), *variants]).tolist() == [0, 1, 2, 0, 1]


def test_real_rooms_are_labelled_better_than_by_shape(shared):
    paths = sorted((shared / "data/rooms/ithor-boxes").glob("*.json"))
    training, held = [path for i, path in enumerate(paths) if i % 5], paths[::5]
    right = {
        method: scenescope.evaluate_grammar(
            held, scenescope.learn_grammar(training, method=method), workers=1
        ).accuracy(method)
        for method in ("shape", "hierarchy")
    }
    assert right["hierarchy"] >= max(0.94, right["shape"] + 0.05)
