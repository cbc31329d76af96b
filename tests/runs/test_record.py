import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.runs import codec
from scenescope.runs.header import HEADER, LOGS, PARTICLES, SUMMARIES
from scenescope.runs.record import Run
from scenescope.runs.recorder import KEPT_GAUSSIANS, KEPT_POINTS, Recorder
from scenescope.runs.stepper import Stepper
from scenescope.runs.workspace import Workspace
from scenescope.settings import resolve_settings
from scenescope.timeline import Fate
from sgcore.geometry.pose import Pose
from sgcore.snapshot import Snapshot
from tests.runs.samples import BASE, STACK, bare_snapshot, factored_snapshot, stack_sequence, tentative_snapshot

SETTINGS = resolve_settings(preset="thesis", particles=30, sweeps=2)


def filtered(folder, count=12, settings=SETTINGS):
    run = Recorder.create(folder, stack_sequence(count), settings, seed=4)
    return run, list(Stepper(run).advance())


def test_a_run_gives_back_its_inputs_and_beliefs(tmp_path):
    _, beliefs = filtered(tmp_path)
    run, sequence = Run(tmp_path), stack_sequence()
    assert len(run) == run.frame_count == 12
    assert_array_equal(run.scene.objects[0].shape.centre, BASE.shape.centre)
    assert run.frame(4).observation.detections is None
    for index in (0, 3, 11):
        read, written, frame = run.belief(index), beliefs[index], sequence.frames[index]
        assert_array_equal(read.means.position, written.means.position)
        assert_allclose(read.snapshot.blocks[0].poses.position, written.snapshot.blocks[0].poses.position, atol=1e-6)
        assert_allclose(read.spread.covariances, written.spread.covariances, rtol=1e-5, atol=1e-12)
        assert (read.parents, read.structures) == (written.parents, written.structures)
        assert_array_equal(run.frame(index).observation.detections.poses.wxyz, frame.observation.detections.poses.wxyz)
        assert (run.frame(index).camera, run.frame(index).truth.supports) == (frame.camera, frame.truth.supports)
    assert_array_equal(run.moment(5).trails["top"].T, [belief.means.position[:, 1] for belief in beliefs[:5]])


def test_frames_summarised_together_match_frames_summarised_alone():
    snapshots = [factored_snapshot(), Snapshot((), ()), bare_snapshot(), factored_snapshot(7, extra=3)]
    for together, alone in zip(Belief.of_each(snapshots), map(Belief.of, snapshots), strict=True):
        assert_allclose(together.means.matrix(), alone.means.matrix(), atol=1e-12)
        assert_allclose(together.spread.covariances, alone.spread.covariances, atol=1e-15)


def test_the_timeline_has_fates_parents_and_errors(tmp_path):
    run, beliefs = filtered(tmp_path)
    timeline = run.timeline()
    top = timeline.lanes[1]
    assert timeline.frames.tolist() == list(range(10, 34, 2))
    assert top.fates[2:5].tolist() == [Fate.INLIER, Fate.MISSED, Fate.UNOBSERVED]
    errors = [np.linalg.norm(belief.means.position[:, 1] - STACK.position[:, 1]) for belief in beliefs]
    assert_allclose(top.position_error, errors, rtol=1e-5)
    assert_allclose(top.parents["base"], [belief.parent_probabilities[1, 0] for belief in beliefs], atol=0.01)
    assert_array_equal(timeline.log_evidence, [belief.snapshot.log_evidence for belief in beliefs])
    assert_array_equal(run.timeline(3, 5).sample_size, timeline.sample_size[3:5])


def test_any_filter_s_snapshots_are_kept_whole_as_objects_come_and_go(tmp_path):
    sequence = stack_sequence(3)
    writer, reader = Recorder.create(tmp_path, replace(sequence, frames=())), Run(tmp_path)
    for frame, snapshot in zip(
        sequence.frames, [Snapshot((), ()), factored_snapshot(99), bare_snapshot()], strict=True
    ):
        writer.add_frame(frame)
        writer.append(snapshot)
        assert reader.refresh() == len(writer)
        assert reader.belief(-1).names == tuple(item.name for item in snapshot.objects)
    further = reader.belief(1).snapshot
    assert further.objects[3].shape is reader.scene.objects[1].shape
    assert_array_equal(further.blocks[2].terms["all"], -np.arange(99) / 5)
    assert reader.belief(2).structures == ()
    lanes = {lane.name: lane for lane in reader.timeline().lanes}
    assert lanes["top#2"].fates.tolist() == [Fate.ABSENT, Fate.UNOBSERVED, Fate.ABSENT]
    with pytest.raises(UserError, match="another filter"):
        Stepper(reader)
    with pytest.raises(UserError, match="in order"):
        writer.add_frame(sequence.frames[0])


def test_a_large_block_is_thinned_but_its_summaries_are_exact(tmp_path):
    run, beliefs = filtered(tmp_path, 2, replace(SETTINGS, particles=2000))
    read = run.belief(1)
    assert len(read.snapshot.blocks[0].log_weights) <= KEPT_POINTS
    assert (read.structures, read.parents) == (beliefs[1].structures, beliefs[1].parents)
    assert_allclose(Belief.of(read.snapshot).means.position, beliefs[1].means.position, atol=0.002)


def test_six_objects_fit_in_13_mb_for_600_frames_however_many_gaussians_they_have(tmp_path):
    snapshot, run = factored_snapshot(KEPT_GAUSSIANS, extra=4), Recorder.create(tmp_path, stack_sequence(30), SETTINGS)
    run.extend([snapshot] * 30)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) * 20 < 13e6


def test_a_world_far_from_its_origin_keeps_its_millimetres(tmp_path):
    snapshot, far = bare_snapshot(), Pose.translation(np.array([5e5, 4e6, 0.0]))
    block = replace(snapshot.blocks[0], poses=far[None, None] @ snapshot.blocks[0].poses)
    run = Recorder.create(tmp_path, stack_sequence(1))
    run.append(replace(snapshot, blocks=(block,), T_world_camera=far @ snapshot.T_world_camera))
    assert_allclose(run.belief(0).snapshot.blocks[0].poses.position, block.poses.position, atol=1e-6, rtol=0)


@pytest.mark.parametrize("part", [PARTICLES, SUMMARIES])
@pytest.mark.parametrize("kept", [0.0, 0.37, 0.999])
def test_a_run_cut_anywhere_opens_and_resumes_to_the_same_end(tmp_path, part, kept):
    _, beliefs = filtered(tmp_path)
    data = (tmp_path / part).read_bytes()
    (tmp_path / part).write_bytes(data[: int(kept * len(data))])
    reader = Run(tmp_path)
    assert len(reader) == len(reader.timeline().frames) == int(kept * 12)
    list(Stepper(Recorder(tmp_path)).advance())
    assert reader.refresh() == 12
    assert_allclose(reader.belief(11).means.position, beliefs[11].means.position, atol=1e-12)


def test_every_reported_frame_survives_a_kill(tmp_path):
    Recorder.create(tmp_path, stack_sequence(3000), SETTINGS).close()
    program = (
        "import pathlib, sys; from scenescope.runs.stepper import Recorder, Stepper\n"
        "for _ in Stepper(Recorder(pathlib.Path(sys.argv[1]))).advance(): print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], stdout=subprocess.PIPE) as writer:
        reader = Run(tmp_path)
        for reported in range(1, 41):
            writer.stdout.readline()
            assert reader.refresh() >= reported
        writer.kill()
    assert writer.returncode == -signal.SIGKILL
    run = Run(tmp_path)
    assert 40 <= len(run) < 3000
    assert run.belief(-1).names == ("base", "top")


def test_a_second_writer_is_stopped(tmp_path):
    first, second = Recorder.create(tmp_path, stack_sequence()), Recorder(tmp_path)
    first.append(bare_snapshot())
    with pytest.raises(UserError, match="another process"):
        second.append(bare_snapshot())
    assert len(Run(tmp_path)) == 1


def test_damage_and_later_versions_are_named(tmp_path):
    filtered(tmp_path)
    data = bytearray((tmp_path / PARTICLES).read_bytes())
    data[100] ^= 1
    (tmp_path / PARTICLES).write_bytes(data)
    with pytest.raises(UserError, match="entry 1 is damaged"):
        Run(tmp_path).belief(0)
    assert Run(tmp_path).belief(1).names == ("base", "top")
    header = json.loads((tmp_path / HEADER).read_text())
    (tmp_path / HEADER).write_text(json.dumps(header | {"a later key": 1}))
    assert len(Run(tmp_path)) == 12
    (tmp_path / HEADER).write_text(json.dumps(header | {"version": 4}))
    with pytest.raises(UserError, match="later release"):
        Run(tmp_path)


def test_an_object_has_a_lane_only_while_it_is_confirmed(tmp_path):
    run, tentative = Recorder.create(tmp_path, stack_sequence(3)), tentative_snapshot()
    run.extend([tentative, replace(tentative, existence=np.array([1, 1, 1, 0.6, 0.4])), tentative])
    lanes = {lane.name: lane for lane in Run(tmp_path).timeline().lanes}
    assert set(lanes) == {"table", "base", "top", "top#2"}
    assert (lanes["top#2"].fates != Fate.ABSENT).tolist() == [False, True, False]
    assert np.isfinite(lanes["top#2"].error_90).tolist() == [False, True, False]
    assert lanes["top"].error_90[0] == run.belief(0).error_90[2]


def test_the_timelines_pose_error_is_that_of_the_worst_corner(tmp_path):
    run, beliefs = filtered(tmp_path)
    corners = np.r_[BASE.shape.corners, np.ones((1, 8))]
    apart = [(belief.means[0].matrix() - STACK[0].matrix()) @ corners for belief in beliefs]
    assert_allclose(run.timeline().lanes[0].pose_error, np.linalg.norm(apart, axis=1).max(1), rtol=1e-5)


@pytest.mark.parametrize("count", [12, 3 * KEPT_GAUSSIANS])
def test_recorded_terms_sum_to_the_recorded_weights(tmp_path, count):
    Recorder.create(tmp_path, stack_sequence(1), SETTINGS).append(factored_snapshot(count))
    block = Run(tmp_path).belief(0).snapshot.blocks[1]
    assert list(block.terms) == (["all"] if count <= KEPT_GAUSSIANS else ["all", "thinning"])
    assert_allclose(sum(block.terms.values()), block.log_weights, atol=1e-6)
    assert_allclose(block.terms["all"][:10], -np.arange(10) / 5, atol=1e-6)


def test_600_frames_of_six_objects_with_twelve_gaussians_each_take_under_13_mb(tmp_path):
    rng, snapshot = np.random.default_rng(0), factored_snapshot(12, extra=4)

    def incompressible(block):
        roots = rng.normal(0, 0.01, (6, 6, 1, 12))
        terms = {f"term number {number}": rng.normal(size=12) for number in range(12)}
        return replace(block, covariances=np.einsum("ij...,kj...->ik...", roots, roots), terms=terms)

    blocks = (factored_snapshot(1).blocks[0], *map(incompressible, snapshot.blocks[1:]))
    run = Recorder.create(tmp_path, stack_sequence(60), SETTINGS)
    run.extend([replace(snapshot, blocks=blocks, existence=np.ones(7))] * 60)
    assert 10 * sum((tmp_path / name).stat().st_size for name in LOGS) < 10e6  # the rest is for the tables


def test_a_run_stored_in_version_3_has_its_covariances_existence_and_terms():
    belief, given = Run(Path(__file__).parents[1] / "stored/run-of-snapshots-3").belief(0), tentative_snapshot()
    assert belief.score.tolist() == [1, 0.9999, 0.999, 0.3, 0.05]
    assert_allclose(belief.error_90, Belief.of(given).error_90, rtol=0.05)
    for read, written in zip(belief.snapshot.blocks, given.blocks, strict=True):
        assert_allclose(read.covariances, written.covariances, rtol=1e-6)
        assert_allclose(read.terms["all"], written.terms["all"])


def test_a_run_stored_in_version_1_opens():
    run = Run(Path(__file__).parents[1] / "stored/run-of-snapshots-1")
    assert run.belief(1).names == ("table", "base", "top", "top#2")
    assert run.belief(1).structures[0].parents == (-1, 0, 1, 0)
    assert_allclose(run.belief(0).means.position, STACK.position, atol=0.005)
    assert run.frame(0).observation.detections.kinds == ("base", "top")
    assert run.timeline().frames.tolist() == [10, 12]
    covariance = run.belief(1).snapshot.blocks[1].covariances[:, :, 0, 0]
    assert_allclose(covariance, np.diag([1, 4, 9, 0, 0, 0]) * 1e-6, atol=1e-10)


def test_changed_inputs_are_told(tmp_path):
    source = tmp_path / "détections.csv"
    source.write_text("one")
    header = Recorder.create(tmp_path / "run", replace(stack_sequence(), sources=(source,))).header
    assert header.changed_sources() == []
    source.write_text("two")
    assert header.changed_sources() == [source]


def test_the_workspace_lists_renames_and_deletes_only_its_runs(tmp_path):
    workspace = Workspace(tmp_path)
    assert workspace.runs() == {}
    older, newer = (workspace.create(stack_sequence(), SETTINGS).folder for _ in range(2))
    shutil.copytree(older, tmp_path / "outside")
    (older / "notes.txt").write_text("mine")
    workspace.rename(newer.name, "tight <slack>")
    assert [(key, run.name) for key, run in workspace.runs().items()] == [
        (newer.name, "tight <slack>"),
        (older.name, "thesis"),
    ]
    with pytest.raises(UserError, match="no run"):
        workspace.delete("../outside")
    workspace.delete(older.name)
    workspace.delete(newer.name)
    assert [path.name for path in (tmp_path / "runs").rglob("*")] == [older.name, "notes.txt"]
    assert len(list((tmp_path / "outside").iterdir())) == len(LOGS) + 1


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "i1"])
def test_deflating_shrinks_particles_and_loses_no_bit(dtype):
    values = np.random.default_rng(0).normal(50, 1, (900, 7, 3)).astype(dtype).T
    deflated = codec.pack({"values": values, "few": values[0, 0, :2]}, deflating=True)
    assert len(deflated) < 0.9 * values.nbytes
    entry = codec.unpack(deflated, deflating=True)
    assert np.array_equal(entry["values"], values) and np.array_equal(entry["few"], values[0, 0, :2])


def test_a_run_stored_in_version_2_has_the_particles_that_its_means_are_of():
    belief = Run(Path(__file__).parents[1] / "stored/run-2").belief(1)
    (block,) = belief.snapshot.blocks
    assert block.poses.position.shape == (3, 2, 80)
    assert_allclose(block.poses.position @ block.weights, belief.means.position, atol=1e-6)
