from dataclasses import replace

import numpy as np
import pytest

import scenescope
from scenescope import At, Breakpoint, RuleEdge, UserError
from scenescope.inquiry import Inquiry
from scenescope.runs.recorder import Recorder
from scenescope.settings import resolve_settings
from sgcore.geometry.pose import Pose
from sgcore.observation import Detections
from tests.runs.samples import stack_sequence


def spoiled(indices, farther, count=40):
    """The top is reported so many metres too far along its ray."""
    sequence = stack_sequence(count)
    frames = list(sequence.frames)
    for index in indices:
        found = frames[index].observation.detections
        position = found.poses.position.copy()
        position[:, 1] *= 1 + farther / np.linalg.norm(position[:, 1])
        moved = replace(found, poses=Pose(found.poses.wxyz, position))
        frames[index] = replace(frames[index], observation=replace(frames[index].observation, detections=moved))
    return replace(sequence, frames=tuple(frames))


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_the_worst_error_is_named_with_its_cause_and_its_fork_mends_it(tmp_path, preset):
    run = scenescope.track(spoiled([0, 1], 0.4), tmp_path / "run", preset=preset)
    worst = Inquiry(run).findings()[0]
    lane = next(lane for lane in run.timeline().lanes if lane.name == "top")
    assert (worst.kind, worst.name, worst.index) == ("error", "top", np.nanargmax(lane.position_error))
    assert "too far along the viewing ray" in worst.sentence
    fork = scenescope.fork(run, tmp_path / "fork", worst.suggestion.index, *worst.suggestion.changes)
    assert max(np.nanmax(lane.position_error) for lane in fork.timeline().lanes if lane.name == "top") < 0.04
    assert "falls from" in worst.suggestion.outcome


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_a_detection_that_no_particle_explains_is_named_and_breaks_the_run(tmp_path, preset):
    run = Recorder.create(tmp_path, spoiled([20, 21], 0.9), resolve_settings(preset=preset))
    inquiry = Inquiry(run)
    hit = inquiry.run_until([Breakpoint("rejected"), Breakpoint("error", 1.0)])
    assert (hit.frame, hit.name, hit.sentence) == (50, "top", "At frame 50, top's detection is rejected.")
    assert len(run) < 40
    assert inquiry.run_until([Breakpoint("rejected")], after=hit.index) is None  # the next frame is the same spell
    assert len(run) == 40
    found = next(finding for finding in inquiry.findings() if finding.kind == "unexplained")
    assert (found.frame, found.name) == (50, "top")
    assert int(found.sentence.split("jumped ")[1].split(" mm")[0]) == pytest.approx(900, abs=25)
    assert len(inquiry.findings()) <= 12


def test_breakpoints_on_structure_sample_size_and_error_agree_with_the_timeline(run, tmp_path):
    pinned = scenescope.fork(run, tmp_path / "pinned", 0, RuleEdge("top", "base"))
    fork = scenescope.fork(pinned, tmp_path / "fork", 25, RuleEdge("top", "world"))
    inquiry, history = Inquiry(fork), fork.timeline()
    hit = inquiry.run_until([Breakpoint("structure", name="top")])
    assert hit.sentence == "At frame 60, top is unsupported, having been on base."
    assert any(finding.kind == "structure" and finding.index == 25 for finding in inquiry.findings())
    errors = next(lane for lane in history.lanes if lane.name == "top").position_error
    assert inquiry.run_until([Breakpoint("error", 0.999 * errors.max(), "top")]).index == errors.argmax()
    bound = np.nanmin(history.sample_size) + 1e-9
    assert inquiry.run_until([Breakpoint("sample size", bound)]).index == (history.sample_size < bound).argmax()
    for wrong in (lambda: Breakpoint("error"), lambda: Breakpoint("crash"), lambda: Breakpoint("rejected", name="x")):
        with pytest.raises(UserError):
            inquiry.run_until([wrong()])


def test_a_class_that_the_scene_lacks_and_a_long_miss_are_found_without_ground_truth(tmp_path):
    sequence, frames = stack_sequence(30), []
    for index, frame in enumerate(sequence.frames):
        found = frame.observation.detections
        found = Detections(("base", "vase"), found.scores, found.poses) if index > 9 else found
        frames.append(replace(frame, truth=None, observation=replace(frame.observation, detections=found)))
    inquiry = Inquiry(scenescope.track(replace(sequence, frames=tuple(frames)), tmp_path, preset="default"))
    found = {finding.kind: finding for finding in inquiry.findings()}
    assert "'vase' at frame 30" in found["unknown"].sentence
    assert found["lost"].sentence.startswith("The detector misses top from frame 30 to 68, 20 times")
    assert "error" not in found and inquiry.why(At(12), 0, 0).terms


def test_the_fork_suggested_for_a_sudden_start_lowers_the_error(tmp_path):
    run = scenescope.track(scenescope.examples()["throw"], tmp_path / "run", most_agility=5)
    worst = Inquiry(run).findings()[0]
    fork = scenescope.fork(run, tmp_path / "fork", worst.suggestion.index, *worst.suggestion.changes)
    before, after = (
        next(lane for lane in each.timeline().lanes if lane.name == worst.name).position_error[worst.index]
        for each in (run, fork)
    )
    assert after < 0.85 * before


def test_on_real_dope_detections_the_suggested_fork_lowers_the_worst_error(shared, tmp_path):
    data = shared / "data/poses/ycbv"
    sequence = scenescope.open(data / "test/000050", data / "results/dope_ycbv-test.csv")
    run = scenescope.track(replace(sequence, frames=sequence.frames[:120]), tmp_path / "run")
    worst = Inquiry(run).findings()[0]
    fork = scenescope.fork(run, tmp_path / "fork", worst.suggestion.index, *worst.suggestion.changes)
    before, after = (
        np.nanmax(next(lane for lane in each.timeline().lanes if lane.name == worst.name).position_error)
        for each in (run, fork)
    )
    assert "The detector misled it" in worst.sentence and after < 0.9 * before
