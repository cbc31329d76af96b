import gc
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import scenescope
from scenescope import At, UserError
from scenescope.inquiry import Inquiry
from scenescope.runs import checkpoints, states
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper
from scenescope.settings import resolve_settings
from sgcore.geometry.graph import SceneGraphs, is_tree
from sgcore.model.thesis.likelihood import RobustDetector
from tests.inquiry.alike import assert_identical
from tests.runs.samples import stack_sequence


@pytest.mark.parametrize("unit", ["frame", "stage", "move"])
def test_going_back_and_forward_again_gives_identical_states(run, unit):
    inquiry, points = Inquiry(run), [At(2)]
    while points[-1] != At(6):
        points.append(inquiry.step(points[-1], unit))
    forward = [inquiry.snapshot(at) for at in points]
    fresh, at = Inquiry(run), points[-1]
    for wanted, snapshot in zip(points[::-1], forward[::-1], strict=True):
        assert at == wanted
        assert_identical(fresh.snapshot(at), snapshot)
        at = fresh.step(at, unit, -1)
    per_frame = {"frame": 1, "stage": len(run.header.stages), "move": 3 + 2 * 4 * (len(run.header.stages) == 5)}
    assert len(points) == 1 + 4 * per_frame[unit]


def test_steps_stop_at_the_ends_and_wrong_places_are_refused(run):
    inquiry = Inquiry(run)
    assert inquiry.step(At(0, 0), "move", -1) == At(0, 0)
    assert inquiry.step(At(-1), "move") == inquiry.step(At(39), "frame") == At(39)
    for wrong in (At(40), At(3, 9), At(3, -1), At(3, 0, 0), At(3, None, 99)):
        with pytest.raises(UserError, match="There is no"):
            inquiry.belief(wrong)


@pytest.mark.parametrize("dynamics", ["independent", "markov"])
def test_each_single_move_changes_the_joint_density_by_the_ratio_that_it_reports(tmp_path, dynamics):
    settings = {"dynamics": dynamics, "particles": 40, "sigma_slack": 0.3, "kappa_slack": 0.5, "p_redraw": 0.9}
    run = scenescope.track(stack_sequence(3), tmp_path, sweeps=1, **settings)
    inquiry, kinds = Inquiry(run), set()
    state, model = inquiry.stepper.state(2, 3), inquiry.stepper.model(2)

    def log_joint(at):
        block, seen = inquiry.snapshot(at).blocks[0], state.sightings
        assert is_tree(block.parents).all()
        graphs = SceneGraphs(state.graphs.sizes, block.parents, block.faces, block.poses)
        likelihood = RobustDetector(model.settings, run.scene.bounds).log_density(seen.poses, block.poses[seen.objects])
        return state.transition.log_edges(graphs).sum(0) + state.transition.log_tree(block.parents) + likelihood.sum(0)

    gains = np.diff([log_joint(At(2, 2)), *(log_joint(At(2, 3, move)) for move in range(4))], axis=0)
    for particle in range(40):
        moves = inquiry.moves(At(2, 3, 1), particle)
        assert [move.is_made for move in moves] == [True, True, False, False]
        wanted = [move.log_density_ratio + move.log_jacobian if move.accepted else 0 for move in moves]
        assert_allclose(gains[:, particle], wanted, atol=1e-7)
        kinds |= {move.kind for move in moves if move.accepted}
    assert kinds >= ({"jump", "drift"} if dynamics == "independent" else {"drift"})


def test_an_ancestor_has_the_weight_that_its_descendant_carried_in(run):
    inquiry = Inquiry(run)
    for particle in range(len(inquiry.particles(At(20))[0].weights)):
        line = inquiry.ancestry(At(20), 0, particle, frames=4)
        assert line[-1].is_born or line[-1].at == At(16, 0)
        for later, earlier in pairwise(line):
            block = inquiry.snapshot(later.at).blocks[later.block]
            source = inquiry.snapshot(earlier.at).blocks[earlier.block]
            if later.stage in ("resample", "settle"):
                assert block.terms["carried"][later.particle] == source.terms["carried"][earlier.particle]
            if later.stage == "resample":
                assert_array_equal(later.poses.position, earlier.poses.position)
    assert inquiry.ancestry(At(1), 0, 0)[-1].is_born


def test_after_a_restart_a_stage_comes_from_a_checkpoint_on_disk_and_is_the_same_to_the_bit(run, tmp_path):
    wanted = Inquiry(run, tmp_path).snapshot(At(38, 1))
    restarted = Inquiry(scenescope.open_run(run.folder), tmp_path)
    assert restarted.stepper.approach(38, 0) == 6
    assert Stepper(run).approach(38, 0) == 38
    assert_identical(restarted.snapshot(At(38, 1)), wanted)

    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-9] + b"damaged!!")
    assert_identical(Inquiry(run, tmp_path).snapshot(At(38, 1)), wanted)


def test_checkpoints_on_disk_keep_to_their_budget(run, tmp_path, monkeypatch):
    size = len(states.dumps(Stepper(run).state_before(32), run.scene))
    monkeypatch.setattr(checkpoints, "SHELF_BYTES", size + 100)
    Stepper(run, tmp_path).snapshot(39)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= size + 100


def test_a_checkpoint_can_name_only_the_cores_dataclasses(run):
    with pytest.raises(ValueError, match="no dataclass of the core"):
        states.loads(states.dumps(At(1), run.scene), run.scene)


@pytest.mark.parametrize("difference", [{"p_outlier": 0.4}, {"a_setting_of_another_release": 1}])
def test_a_run_that_cannot_be_reproduced_still_shows_and_says_why(tmp_path, difference):
    header = scenescope.track(stack_sequence(), tmp_path, particles=20).header
    replace(header, settings=header.settings | difference).write(tmp_path)
    inquiry = scenescope.inquire(tmp_path)
    assert "still show as recorded" in inquiry.caveat(At(5))
    assert "top: detection" in [term.label for term in inquiry.why(At(5), 0, 0).terms]
    assert_identical(inquiry.snapshot(At(5)), inquiry.run.belief(5).snapshot)
    assert inquiry.findings() and inquiry.edges(At(5)).sentence and inquiry.ancestry(At(5), 0, 0)
    with pytest.raises(UserError, match="still show as recorded"):
        inquiry.belief(At(5, 0))


def test_memory_does_not_grow_with_the_frames_filtered(tmp_path):
    run = Recorder.create(tmp_path / "run", stack_sequence(450), resolve_settings(preset="thesis", sweeps=0))
    stepper, held = Stepper(run, tmp_path / "checkpoints"), []
    tracemalloc.start()
    for until in (128, 450):
        for _ in stepper.advance(until):
            pass
        gc.collect()
        # Only what the core made: tracing sees the whole process, with whatever earlier tests left running.
        traces = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/sgcore/*")]).traces
        held.append(sum(trace.size for trace in traces))
    tracemalloc.stop()
    assert 0 < held[1] < 1.5 * held[0]
