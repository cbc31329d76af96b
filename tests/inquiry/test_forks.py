import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scenescope
from scenescope import At, ChangeSettings, DropDetections, EditDetections, RuleEdge, UserError
from scenescope.runs.header import LOGS
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper
from scenescope.runs.workspace import Workspace
from scenescope.settings import resolve_settings
from sgcore.geometry.symmetry import Symmetry
from tests.inquiry.alike import assert_identical
from tests.runs.samples import BASE, TOP, stack_sequence


def stored(run):
    return [(run.folder / name).read_bytes() for name in LOGS]


@pytest.mark.parametrize("index", [0, 17, 39])
def test_a_fork_with_no_change_equals_its_parent(run, tmp_path, index):
    fork = scenescope.fork(run, tmp_path, index, ChangeSettings(run.header.settings))
    assert scenescope.first_difference(run, fork) is None
    assert fork.header.name == f"unchanged from frame {10 + 2 * index}"
    for at in range(40):
        assert_identical(fork.belief(at).snapshot, run.belief(at).snapshot)
        assert_allclose(fork.belief(at).means.position, run.belief(at).means.position, atol=1e-12)


def test_dropping_detections_gives_what_a_file_without_them_would(run, tmp_path):
    before = stored(run)
    fork = scenescope.fork(run, tmp_path / "fork", 20, DropDetections("top", until=24))
    assert fork.header.name == "without top's 5 detections in frames 50–58"
    assert [fork.frame(at).observation.detections.kinds for at in (19, 24)] == [("base", "top"), ("base",)]
    assert scenescope.first_difference(run, fork).frame == 50
    sequence = replace(stack_sequence(), frames=tuple(map(fork.frame, range(40))))
    afresh = scenescope.track(sequence, tmp_path / "afresh", seed=3, **run.header.settings)
    assert scenescope.first_difference(afresh, fork) is None
    assert stored(run) == before


def test_an_edit_moves_only_that_detection(run, tmp_path):
    fork = scenescope.fork(run, tmp_path, 8, EditDetections(row=1, shift=(0, 0, 0.05), turn=(0, 0, np.pi / 2)))
    ours, theirs = (each.frame(8).observation.detections.poses for each in (fork, run))
    assert_allclose(ours.position - theirs.position, [[0, 0], [0, 0], [0, 0.05]], atol=1e-12)
    assert_allclose(
        ours.matrix()[1, :3, :3], [[0, -1, 0], [1, 0, 0], [0, 0, 1]] @ theirs.matrix()[1, :3, :3], atol=1e-12
    )
    assert fork.header.name == "top's detection moved 50 mm and turned 90° at frame 26"


@pytest.mark.parametrize("settings", [{"preset": "default"}, {"dynamics": "markov"}, {"dynamics": "independent"}])
@pytest.mark.parametrize("ruling", [("top", "world", True), ("top", "base", False), ("top", "base", True)])
def test_every_particle_obeys_a_ruling_while_it_lasts(tmp_path, settings, ruling):
    run = scenescope.track(stack_sequence(), tmp_path / "run", **settings)
    fork = scenescope.fork(run, tmp_path / "fork", 5, RuleEdge(*ruling, until=8))
    assert [len(fork.frame(at).observation.rulings) for at in (4, 5, 8, 9)] == [0, 1, 1, 0]
    for index in range(5, 9):
        assert fork.belief(index).parents["top"].get(ruling[1], 0) == ruling[2]
        assert np.isfinite(fork.belief(index).snapshot.log_evidence)
    assert "You " in scenescope.inquire(fork).why_not(At(6), "top", "base").waterfall.sentence
    if (exact := scenescope.inquire(fork).edges(At(6)).exact) is not None:
        assert exact[1, 0 if ruling[1] == "base" else -1] == pytest.approx(float(ruling[2]))


def test_a_setting_changes_from_the_fork_on_and_every_frame_still_replays(run, tmp_path):
    fork = scenescope.fork(run, tmp_path, 10, ChangeSettings({"particles": 7, "sweeps": 4, "p_outlier": 0.3}))
    assert scenescope.first_difference(run, fork).index == 10
    assert "sweeps" in fork.header.name and fork.header.name.endswith("from frame 30")
    assert len(fork.header.stages_at(10)) - len(fork.header.stages_at(9)) == 4 - run.header.settings["sweeps"]
    inquiry = scenescope.inquire(fork)
    assert_identical(inquiry.snapshot(At(9, 1)), scenescope.inquire(run).snapshot(At(9, 1)))
    assert inquiry.caveat(At(39)) is None and inquiry.ancestry(At(11), 0, 0, frames=3)


def test_the_preset_changes_only_at_the_first_frame(run, tmp_path):
    other = {"thesis": "default", "default": "thesis"}[run.header.settings["preset"]]
    fork = scenescope.fork(run, tmp_path / "fork", 0, ChangeSettings({"preset": other}))
    afresh = scenescope.track(stack_sequence(40), tmp_path / "afresh", preset=other, seed=3)
    assert scenescope.first_difference(fork, afresh) is None
    with pytest.raises(UserError, match="first frame"):
        scenescope.fork(run, tmp_path / "late", 3, ChangeSettings({"preset": other}))


def test_a_fork_of_a_fork_keeps_both_changes_and_outlives_its_parents(run, tmp_path):
    workspace = Workspace(tmp_path)
    first = workspace.fork(run, 34, [ChangeSettings({"p_outlier": 0.3})])
    list(Stepper(first, workspace.checkpoints).advance())
    same = workspace.fork(first, 5)
    second = workspace.fork(first, 33, [DropDetections("top"), ChangeSettings({"sweeps": 3})])
    list(Stepper(same).advance())
    assert scenescope.first_difference(first, same) is None

    workspace.delete(first.folder.name)
    workspace.rename(second.folder.name, "  mended\n run ")
    stepper = Stepper(Recorder(second.folder), workspace.checkpoints)
    assert stepper.approach(33, 0) == 1  # by its parent's checkpoint
    list(stepper.advance())
    header = workspace.runs()[second.folder.name]
    assert (header.name, header.parent, len(header.changes)) == ("mended run", first.header.created, 3)
    assert [(header.settings_at(at)["sweeps"], header.settings_at(at)["p_outlier"] == 0.3) for at in (33, 34)] == [
        (3, False),
        (3, True),
    ]
    assert scenescope.inquire(second.folder).caveat(At(39)) is None


@pytest.mark.parametrize(
    ("index", "changes", "words"),
    [
        (40, [], "no frame at index 40"),
        (4, [DropDetections("top")], "no detection of top"),
        (5, [DropDetections("tpo")], "no object 'tpo'"),
        (5, [DropDetections()], "name or"),
        (5, [DropDetections(row=7)], "row 7"),
        (5, [DropDetections("top", until=2)], "ends at index 2"),
        (5, [EditDetections("top", shift=(np.nan, 0, 0))], "three numbers"),
        (5, [EditDetections("top", shift=(0.1, 0))], "three numbers"),
        (5, [ChangeSettings({"particles": 0})], "particles"),
        (5, [ChangeSettings({"partcles": 3})], "no setting"),
        (5, [RuleEdge("top", "top")], "cannot rest"),
        (5, [RuleEdge("top", "base"), RuleEdge("base", "top")], "rest on itself"),
    ],
)
def test_a_change_that_makes_no_sense_is_refused_and_leaves_nothing(run, tmp_path, index, changes, words):
    with pytest.raises(UserError, match=words):
        scenescope.fork(run, tmp_path / "fork", index, *changes)
    assert not list(tmp_path.iterdir())


def test_a_fork_never_overwrites_a_run(run):
    with pytest.raises(UserError, match="already holds a run"):
        scenescope.fork(run, run.folder, 3)


def test_a_killed_run_opens_and_resumes_to_the_same_result(run, tmp_path):
    Recorder.create(tmp_path, stack_sequence(40), resolve_settings(run.header.settings), 3).close()
    program = (
        "import os, signal, sys; from pathlib import Path\n"
        "from scenescope.runs.recorder import Recorder; from scenescope.runs.stepper import Stepper\n"
        "list(Stepper(Recorder(Path(sys.argv[1]))).advance(21)); os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path], check=False).returncode == -signal.SIGKILL
    assert len(scenescope.open_run(tmp_path)) == 21
    list(Stepper(resumed := Recorder(tmp_path)).advance())
    assert len(resumed) == 40 and scenescope.first_difference(run, resumed) is None


def test_a_run_says_which_inputs_have_changed_and_keeps_its_symmetries_pivot(tmp_path):
    sources = tmp_path / "kept.csv", tmp_path / "edited.csv", tmp_path / "lost.csv"
    for path in sources:
        path.write_text("rows")
    top = replace(TOP, shape=replace(TOP.shape, symmetry=Symmetry(axis=np.eye(3)[2], pivot=np.array([0.01, 0, 0]))))
    sequence = replace(stack_sequence(2), sources=sources)
    run = scenescope.track(replace(sequence, scene=replace(sequence.scene, objects=(BASE, top))), tmp_path / "run")
    sources[1].write_text("other rows")
    sources[2].unlink()
    edited, lost = run.header.input_notices()
    assert "edited.csv has changed" in edited and "lost.csv is gone" in lost
    assert run.scene.objects[1].shape.symmetry.pivot.tolist() == [0.01, 0, 0]
