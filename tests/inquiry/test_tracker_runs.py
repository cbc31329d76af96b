"""Checkpoints, forks and questions on runs of the `default` preset, in scenes with several hypotheses and supports."""

import dataclasses
from collections.abc import Mapping
from dataclasses import fields, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scenescope
from scenescope import At, ChangeSettings
from scenescope.figures import overlay
from scenescope.figures.view import View
from scenescope.runs import states
from scenescope.runs.stepper import Stepper
from sgcore.models.tracker.display import TERMS
from sgcore.models.tracker.settings import TrackerSettings
from tests.faults.inputs import check_beliefs
from tests.inquiry.alike import assert_identical
from tests.runs.samples import stack_sequence

NUMBERS = [field for field in fields(TrackerSettings) if field.type in (int, float)]


@pytest.fixture(scope="module", params=["look-alikes", "scattered-views"])
def tracked(request, tmp_path_factory):
    sequence = scenescope.open(scenescope.examples()[request.param])
    return scenescope.track(replace(sequence, frames=sequence.frames[:24]), tmp_path_factory.mktemp("run"), sweeps=2)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    return scenescope.track(stack_sequence(12), tmp_path_factory.mktemp("stack"), preset="default")


def assert_same_bits(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(ours, np.ndarray | np.generic):
        assert (ours.dtype, ours.shape, ours.tobytes()) == (theirs.dtype, theirs.shape, theirs.tobytes())
    elif isinstance(ours, Mapping):
        assert_same_bits(list(ours.items()), list(theirs.items()))
    elif isinstance(ours, tuple | list):
        for one, other in zip(ours, theirs, strict=True):
            assert_same_bits(one, other)
    elif dataclasses.is_dataclass(ours):
        for field in fields(ours):
            assert_same_bits(getattr(ours, field.name), getattr(theirs, field.name))
    else:
        assert ours == theirs


def test_a_checkpoint_holds_the_state_to_the_last_bit_and_goes_on_alike(tracked):
    stepper = Stepper(tracked)
    state = stepper.state_before(12)
    assert np.isinf(state.filtered.tracks.genuine).any() and state.earlier_places
    restored = states.loads(states.dumps(state, tracked.scene), tracked.scene)
    assert_same_bits(restored, state)
    for index in range(12, 24):
        restored = stepper.schedule.filter_at(index).step(restored, tracked.frame(index).observation)
        assert_identical(stepper.model(index).snapshot(restored), stepper.snapshot(index))


@pytest.mark.parametrize("field", NUMBERS, ids=lambda field: field.name)
def test_a_fork_may_take_any_setting_to_its_limits_and_still_replays(stack, tmp_path, field):
    for limit in ("ge", "le"):
        fork = scenescope.fork(stack, tmp_path / limit, 6, ChangeSettings({field.name: field.metadata[limit]}))
        check_beliefs(fork.belief(index) for index in range(6, 12))
        assert scenescope.inquire(fork).caveat(At(6, 0)) is None


@pytest.mark.parametrize(
    "values", [{"depth_bias": False}, {"classes": {"top": {"bias_depth": 0.05}}}, {"sweeps": 0}], ids=str
)
def test_a_fork_may_change_a_switch_and_change_it_back(stack, tmp_path, values):
    fork = scenescope.fork(stack, tmp_path / "fork", 5, ChangeSettings(values))
    back = scenescope.fork(fork, tmp_path / "back", 8, ChangeSettings(stack.header.settings))
    assert scenescope.first_difference(stack, fork).index == 5
    check_beliefs(back.belief(index) for index in range(12))
    inquiry = scenescope.inquire(back)
    assert all(inquiry.edges(At(index)).exact is not None for index in range(12))
    assert back.belief(11).parents["top"]["base"] > 0.5


def test_doubt_about_structure_carries_through_the_stages(tracked):
    inquiry, doubts = scenescope.inquire(tracked), 0
    for index in range(1, 24):
        before, predicted, weighed = (inquiry.belief(at) for at in (At(index - 1), At(index, 0), At(index, 1)))
        for child, parents in before.parents.items():
            parent = max(parents, key=parents.get)
            if parents[parent] < 0.9 and parent in (*weighed.names, "world") and child in weighed.names:
                doubts += 1
                # The chance that it has gone elsewhere is all given to one support.
                blocks = (each.snapshot.blocks[each.names.index(child)] for each in (before, predicted))
                lost = max(block.weights[block.terms["lost"] != 0].sum() for block in blocks)
                assert predicted.parents[child][parent] == pytest.approx(parents[parent], abs=0.1 + lost)
                assert weighed.parents[child][parent] < 0.99
    assert doubts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("at", [At(0), At(3, 0), At(3, 1), At(3, 2), At(20)], ids=str)
def test_every_particle_and_every_pair_has_an_answer(tracked, at):
    inquiry = scenescope.inquire(tracked)
    names = [name for name in inquiry.belief(at).names if name != "table"]
    for block, name in enumerate(names):
        for particle in range(len(inquiry.particles(at)[block].weights)):
            terms = inquiry.why(at, block, particle).terms
            assert len(terms) == len(TERMS) and not any("your own" in term.meaning for term in terms)
            assert np.isfinite(inquiry.slice(at, block, particle, (name, "turn z")).density).all()
        for parent in {*names, "table", "world"} - {name}:
            assert np.isfinite(inquiry.why_not(at, name, parent).waterfall.total)
    if at.stage in (None, 2):
        assert_allclose(inquiry.edges(at).exact, inquiry.edges(at).sampled, atol=3e-3)


def test_the_collage_is_full_though_each_object_has_few_particles(tracked):
    cells = overlay.collage(tracked.moment(23), View(kind="collage"))
    assert len(cells) == View.cells


def test_the_table_marks_the_particle_for_a_pose_that_was_never_reported(tracked):
    inquiry = scenescope.inquire(tracked)
    *objects, table = inquiry.particles(At(0))
    assert table.lost == [] and any(each.lost for each in objects)
    assert all(each.lost in ([], [len(each.weights) - 1]) for each in objects)
