"""What a parse promises: labels and groups that fit, pins kept, pieces joined, and nothing owed to a file's layout."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from scenescope.rooms.generated import labelled_rooms
from scenescope.rooms.tree import groups_in, leaves_in
from scenescope.rooms.trials import trial_of
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.grammar.attachment import support_tree
from sgcore.grammar.learning import learn
from sgcore.grammar.parsing import parse
from sgcore.grammar.room import Room
from sgcore.grammar.spelling import labels_by_name, relabelled
from sgcore.scene import Group, Scene
from tests.grammar import rooms


def objects_of(parsed):
    merged = {leaves: label for (label, leaves), group in rooms.groups(parsed).items() if group.is_object}
    single = {frozenset([item.name]): item.label for item in parsed.objects}
    return merged | {leaves: label for leaves, label in single.items() if not any(leaves < whole for whole in merged)}


@pytest.mark.parametrize("terms", ["default", "slides"])
def test_every_level_is_labelled_as_in_the_examples(terms):
    grammar = learn(rooms.training(), terms=terms)
    for seed in range(50, 55):
        truth = rooms.room(seed)
        parsed = parse(rooms.hidden(truth), grammar).scene
        assert rooms.labels(parsed) == rooms.labels(truth)
        assert rooms.groups(truth).keys() < rooms.groups(parsed).keys()


def test_context_tells_apart_what_shape_cannot(grammar):
    def right(grammar):
        tests = [rooms.room(seed) for seed in range(50, 70)]
        return sum(rooms.labels(parse(rooms.hidden(room), grammar).scene) == rooms.labels(room) for room in tests)

    assert right(grammar) == 20
    assert right(learn(rooms.training(), "shape")) < 12


def test_groups_are_derived_from_labels_alone_and_named_after_their_anchors():
    grammar = learn(rooms.training(grouped=False))
    members = {rule.label: set(rule.members) for rule in grammar.rules}
    assert members["desk area"] == {"chair", "lamp"}
    assert members["nightstand area"] == {"lamp"}


def test_a_files_own_hierarchy_takes_precedence(grammar):
    assert {rule.label: rule.is_object for rule in grammar.rules} == {
        "bed": True,
        "sleeping area": False,
        "study area": False,
    }
    assert [rule.label for rule in learn(rooms.training(), "flat").rules] == ["bed"]
    assert not learn(rooms.training(), "shape").rules


def test_the_outermost_group_names_the_type_of_room():
    def named(room):
        label = "bedroom" if any(item.label == "frame" for item in room.objects) else "office"
        return replace(room, hierarchy=(Group("all", label, room.hierarchy),))

    grammar = learn([named(room) for room in rooms.training()])
    assert parse(rooms.hidden(rooms.room(50, bed=False)), grammar).scene.hierarchy[0].label == "office"
    assert parse(rooms.hidden(rooms.room(50)), grammar).scene.hierarchy[0].label == "bedroom"


def test_the_support_tree_is_what_stands_on_what():
    scene = rooms.room(3, floor=False)
    names = [item.label for item in scene.objects]
    found = {(names[i], names[p]) for i, p in enumerate(support_tree(Room.of(scene).leaves)) if p != WORLD}
    assert ("mattress", "frame") in found
    assert found <= {("mattress", "frame"), ("lamp", "desk"), ("lamp", "nightstand")}


def test_the_result_owes_nothing_to_the_frame_the_order_or_the_naming_of_axes(grammar):
    scene = rooms.hidden(rooms.room(51))
    relabel = Pose(quaternion.from_matrix(np.roll(np.eye(3), 1, 0)), np.zeros(3))
    turned = [replace(o, shape=Shape(np.roll(o.shape.size, -1)), pose=o.pose @ relabel) for o in scene.objects]
    other = rooms.moved(replace(scene, objects=tuple(turned[::-1])), (0.4, -1.1, 0.7), (30, -8, 2))
    first, second = parse(scene, grammar), parse(other, grammar)
    assert rooms.groups(first.scene).keys() == rooms.groups(second.scene).keys()
    assert second.energy == pytest.approx(first.energy, abs=0.1)


def test_a_room_that_is_larger_than_life_is_labelled_as_if_it_were_not(grammar):
    truth = rooms.room(50)
    grown = [
        replace(item, shape=Shape(1.6 * item.shape.size), pose=Pose(item.pose.wxyz, 1.6 * item.pose.position))
        for item in rooms.hidden(truth).objects
    ]
    parsed = parse(Scene(tuple(grown)), grammar)
    assert parsed.scale == pytest.approx(1.6, rel=0.1) and parse(rooms.hidden(truth), grammar).scale == 1
    assert rooms.labels(parsed.scene) == rooms.labels(truth)
    assert [item.shape for item in parsed.scene.objects] == [item.shape for item in grown]


def test_cut_objects_are_put_together_again_and_whole_ones_are_left_apart(grammar):
    for seed in range(50, 55):
        truth = rooms.room(seed)
        for rng in (None, np.random.default_rng(seed)):
            trial = trial_of(truth, rng)
            parsed = parse(trial.scene, grammar).scene
            nodes = {leaves: label for label, leaves in rooms.groups(parsed)}
            nodes |= {frozenset([name]): label for name, label in rooms.labels(parsed).items()}
            assert (trial.things | trial.groups).items() <= nodes.items()


def test_a_modellers_nameless_parts_are_joined_into_objects():
    def nameless(room):
        parts = {name for group in groups_in(room.hierarchy) if group.is_object for name in leaves_in(group.members)}
        return replace(room, objects=tuple(replace(o, label=None) if o.name in parts else o for o in room.objects))

    examples = [nameless(room) for room in labelled_rooms()]
    grammar, found, total = learn(examples[::2], "flat"), 0, 0
    for trial in map(trial_of, examples[1::8]):
        found += len(trial.things.items() & objects_of(parse(trial.scene, grammar).scene).items())
        total += len(trial.things)
    assert found > 0.75 * total


def test_pinned_labels_stay_even_wrong_or_unknown_ones(grammar):
    scene = rooms.hidden(rooms.room(50))
    pins = {"n0": "mattress", "n1": "Grandmother's $chair"}
    scene = replace(scene, objects=tuple(replace(o, label=pins.get(o.name, o.label)) for o in scene.objects))
    parsed = {item.name: item for item in parse(scene, grammar).scene.objects}
    assert {name: (parsed[name].label, parsed[name].confidence) for name in pins} == {n: (pins[n], None) for n in pins}
    assert all(0 <= item.confidence <= 1 for name, item in parsed.items() if name not in (*pins, "floor"))


def test_labels_that_are_typed_differently_are_one_and_stay_as_typed(grammar):
    typed = {"nightstand": "Night stand ", "sleeping area": "sleeping_area", "desk": "DESK"}
    examples = rooms.training()
    examples[:3] = [relabelled(room, lambda _, label: typed.get(label, label)) for room in examples[:3]]
    assert learn(examples).nodes == grammar.nodes
    parsed = parse(examples[0], grammar)
    assert parsed.energy == parse(rooms.training()[0], grammar).energy
    assert labels_by_name(examples[0]).items() <= labels_by_name(parsed.scene).items()


def test_a_pin_changes_its_neighbours():
    grammar = learn(rooms.training(), terms="slides")
    twins = Scene(
        (rooms.box("a", None, (1.5, 1.0, 0.5), 0, 0), rooms.box("b", None, rooms.SIZES["chair"], 0, -0.8)), up=rooms.UP
    )

    def neighbour(label):
        pinned = replace(twins, objects=(replace(twins.objects[0], label=label), twins.objects[1]))
        return parse(pinned, grammar).scene.objects[1].label

    assert (neighbour("desk"), neighbour("frame")) == ("chair", "nightstand")


def test_what_a_user_merged_is_labelled_and_its_parts_are_named(grammar):
    truth = rooms.room(50)
    (parts,) = (leaves for label, leaves in rooms.groups(truth) if label == "bed")
    scene = replace(rooms.hidden(truth), hierarchy=(Group("mine", None, tuple(parts), is_object=True),))
    parsed = parse(scene, grammar).scene
    assert rooms.groups(parsed)["bed", parts].name == "mine"
    assert rooms.labels(parsed) == rooms.labels(truth)


def test_a_box_like_nothing_known_has_no_confidence(grammar):
    scene = rooms.hidden(rooms.room(50))
    parsed = parse(replace(scene, objects=(*scene.objects, rooms.box("pole", None, (0.01, 0.01, 3), 0, 0))), grammar)
    assert parsed.scene.objects[-1].confidence < 0.05 < 0.8 < parsed.scene.objects[0].confidence


def test_walls_are_called_walls_by_a_grammar_that_has_seen_none(grammar):
    truth = rooms.room(50)
    walls = rooms.box("north", None, (5, 0.1, 2.6), 0, 2.55), rooms.box("lid", None, (5, 5, 0.1), 0, 0, 2.6)
    scene = rooms.hidden(truth, keep=())
    parsed = parse(replace(scene, objects=(*scene.objects, *walls)), grammar).scene
    assert rooms.labels(parsed) == rooms.labels(truth) | {"north": "wall", "lid": "ceiling"}


@st.composite
def marked_rooms(draw):
    """Any boxes, flat and coincident ones too, under any nesting of groups with any labels."""
    label = st.sampled_from([None, None, "desk", "lamp", "bed", "study area", "floor", "unheard of"])
    length, place = st.sampled_from([0, 0.2, 0.4, 1.3, 6]), st.sampled_from([0, 0.2, 0.4, 1])
    count = draw(st.integers(1, 9))
    objects = [
        rooms.box(f"n{i}", draw(label), draw(st.tuples(*[length] * 3)), *draw(st.tuples(*[place] * 3)))
        for i in range(count)
    ]
    members = [item.name for item in objects]
    for number in range(draw(st.integers(0, 4))):
        start, taken = draw(st.integers(0, len(members) - 1)), draw(st.integers(1, 4))
        members[start : start + taken] = [
            Group(f"g{number}", draw(label), tuple(members[start : start + taken]), draw(st.booleans()))
        ]
    return Scene(tuple(objects), up=rooms.UP, hierarchy=tuple(m for m in members if isinstance(m, Group)))


@settings(max_examples=120, phases=[Phase.generate], deadline=None, derandomize=True)
@given(scene=marked_rooms())
def test_any_room_gets_a_whole_parse_that_keeps_what_was_marked(grammar, scene):
    parsed = parse(scene, grammar)
    assert np.isfinite(parsed.energy)
    for before, after in zip(scene.objects, parsed.scene.objects, strict=True):
        assert after.label is not None and before.label in (None, after.label)
    leaves, groups = list(leaves_in(parsed.scene.hierarchy)), list(groups_in(parsed.scene.hierarchy))
    assert len(set(leaves)) == len(leaves) and len({group.name for group in groups}) == len(groups)
    by_name = {group.name: group for group in groups}
    assert all(group.label is not None and 0 <= (group.confidence or 0) <= 1 for group in groups)
    for group in groups_in(scene.hierarchy):
        if group.label is not None or group.is_object:
            kept = by_name[group.name]
            assert set(leaves_in(kept.members)) == set(leaves_in(group.members))
            assert group.label in (None, kept.label) and kept.is_object == group.is_object


@settings(max_examples=12, deadline=None, derandomize=True)
@given(scenes=st.lists(marked_rooms(), min_size=1, max_size=3))
def test_any_labelled_rooms_give_a_grammar_that_parses(scenes):
    scenes.append(Scene((rooms.box("only", "desk", (1, 1, 1), 0, 0),)))
    assert np.isfinite(parse(rooms.hidden(scenes[0]), learn(scenes)).energy)
