from dataclasses import replace

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import scenescope
from scenescope.errors import UserError
from scenescope.runs.checkpoints import Checkpoints
from scenescope.runs.header import WAYPOINTS
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper
from scenescope.settings import resolve_settings
from sgcore.presets import PRESETS
from tests.runs.samples import stack_sequence


@pytest.mark.parametrize("preset", PRESETS)
def test_a_replay_from_the_record_alone_gives_every_stage_exactly_in_any_order(tmp_path, preset):
    sequence = stack_sequence(8)
    list(Stepper(Recorder.create(tmp_path, sequence, resolve_settings(preset=preset, particles=20), 3)).advance())
    original = list(scenescope.step(sequence, stages=True, seed=3, preset=preset, particles=20))
    stepper = Stepper(Run(tmp_path))
    for position in (len(original) - 1, 0, 17, 16, 17, 3):
        replayed = stepper.snapshot(*divmod(position, len(stepper.stages)))
        for block, wanted in zip(replayed.blocks, original[position].belief.snapshot.blocks, strict=True):
            assert_array_equal(block.log_weights, wanted.log_weights)
            assert_array_equal(block.poses.wxyz, wanted.poses.wxyz)
            assert_array_equal(block.ancestors, wanted.ancestors)
    assert_allclose(stepper.moment(7).belief.means.position, stepper.run.belief(7).means.position, atol=1e-12)


def test_a_replay_that_differs_from_the_record_says_so(tmp_path):
    run = Recorder.create(tmp_path, stack_sequence(), resolve_settings(preset="thesis"))
    list(Stepper(run).advance(until=4))
    replace(run.header, seed=1).write(tmp_path)
    with pytest.raises(UserError, match="does not reproduce"):
        Stepper(Run(tmp_path)).snapshot(2)
    with pytest.raises(UserError, match="does not reproduce"):
        next(Stepper(Recorder(tmp_path)).advance())
    assert len(Run(tmp_path)) == 4


def test_checkpoints_stay_few_and_evenly_spread():
    checkpoints = Checkpoints(0, capacity=32)
    for index in range(1, 6001):
        checkpoints.keep(index, index)
        assert len(checkpoints) <= 64
    assert checkpoints.latest(5997) == (5997, 5997)
    assert all(0 <= index - checkpoints.latest(index)[0] < 2 * 6000 / 32 for index in range(0, 6000, 7))


def test_a_tracked_run_replays_from_its_own_checkpoints_unless_they_are_damaged_or_another_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("scenescope.runs.checkpoints.WAYPOINT_SPACING", 4)
    run, file = scenescope.track(stack_sequence(), tmp_path), tmp_path / WAYPOINTS
    assert [Stepper(run).approach(index, 0) for index in (3, 4, 11)] == [3, 0, 3]
    quick, kept = Stepper(run).snapshot(11, 1), file.read_bytes()

    file.write_bytes(kept[:20] + b"damage" + kept[26:])
    assert [Stepper(run).approach(index, 0) for index in (5, 11)] == [5, 3]
    file.unlink()
    for block, wanted in zip(quick.blocks, Stepper(run).snapshot(11, 1).blocks, strict=True):
        assert_array_equal(block.log_weights, wanted.log_weights)
        assert_array_equal(block.poses.position, wanted.poses.position)

    other = scenescope.track(stack_sequence(), tmp_path, sweeps=0)
    file.write_bytes(kept)
    assert Stepper(other).approach(11, 0) == 11
