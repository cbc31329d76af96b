import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scenescope
from scenescope.cli import main
from scenescope.errors import UserError
from scenescope.runs.header import UNFINISHED
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper
from scenescope.runs.tracks import OUTPUTS, track_into
from scenescope.settings import resolve_settings
from sgcore.geometry.pose import Pose
from tests.runs.samples import BASE, STACK, T_WORLD_CAMERA, factored_snapshot, stack_sequence, tentative_snapshot

SETTINGS = resolve_settings(preset="thesis", particles=30, sweeps=1)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_poses_are_in_millimetres_of_the_user_s_model_frame_in_every_frame(tmp_path):
    run = scenescope.track(stack_sequence(), tmp_path)
    rows = list(csv.DictReader((tmp_path / "poses.csv").read_text().splitlines()))
    assert [(row["scene_id"], row["im_id"], row["obj_id"]) for row in rows] == [
        ("7", str(frame), number) for frame in range(10, 34, 2) for number in "35"
    ]
    true = np.linalg.inv(T_WORLD_CAMERA.matrix()) @ Pose.translation(STACK.position[:, 0] - BASE.shape.centre).matrix()
    rotation, position = (np.array(rows[-2][key].split(), float) for key in "Rt")
    assert_allclose(position, 1000 * true[:3, 3], atol=12)
    assert_allclose(rotation.reshape(3, 3), true[:3, :3], atol=0.1)
    assert_allclose(position / 1000, run.belief(-1).poses["base"][:3, 3], atol=1e-6)
    lines = [json.loads(line) for line in (tmp_path / "structure.jsonl").read_text().splitlines()]
    assert [line["frame"] for line in lines] == list(range(10, 34, 2))
    assert all(sum(parents.values()) == pytest.approx(1, abs=1e-5) for parents in lines[-1]["parents"].values())


def test_the_table_is_a_parent_and_no_row_and_further_instances_share_an_id(tmp_path, monkeypatch):
    monkeypatch.setattr(Stepper, "advance", lambda self: iter([self.run.append(factored_snapshot())]))
    track_into(tmp_path, stack_sequence(1), SETTINGS)
    assert [row["obj_id"] for row in csv.DictReader((tmp_path / "poses.csv").read_text().splitlines())] == list("355")
    parents = json.loads((tmp_path / "structure.jsonl").read_text())["parents"]
    assert {child: next(iter(found)) for child, found in parents.items()} == {
        "base": "table",
        "top": "base",
        "top#2": "table",
    }


def test_both_tables_keep_tentative_objects_with_scores_that_rank(tmp_path, monkeypatch):
    monkeypatch.setattr(Stepper, "advance", lambda self: iter([self.run.append(tentative_snapshot())]))
    run = track_into(tmp_path, stack_sequence(1), SETTINGS)
    for name in ("poses.csv", "tracks.csv"):
        rows = list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        assert [row["score"] for row in rows] == ["0.9999", "0.999", "0.3", "0.05"]
    assert_allclose([float(row["error_90"]) for row in rows], run.belief(0).error_90[1:], atol=1e-6)
    assert run.belief(0).score.tolist() == [1, 0.9999, 0.999, 0.3, 0.05]


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_tracks_csv_is_what_export_writes(tmp_path, preset):
    run = scenescope.track(stack_sequence(40), tmp_path / "run", preset=preset)
    assert scenescope.export(run, tmp_path / "a.csv").read_bytes() == (run.folder / "tracks.csv").read_bytes()


def test_an_edited_tracks_csv_is_kept(tmp_path):
    run = track_into(tmp_path, stack_sequence(2), SETTINGS)
    with pytest.raises(UserError):
        scenescope.export(run, tmp_path / "tracks.csv")
    (tmp_path / "tracks.csv").write_text("mine")
    with pytest.raises(UserError, match=r"tracks\.csv was not written by `track`, or has been edited"):
        track_into(tmp_path, stack_sequence(2), SETTINGS)
    assert (tmp_path / "tracks.csv").read_text() == "mine"


def test_a_result_is_causal_and_fixed_by_its_seed(tmp_path):
    for name, count, seed in (("long", 40, 0), ("short", 7, 0), ("other", 7, 1)):
        track_into(tmp_path / name, stack_sequence(count), SETTINGS, seed)
    for name in OUTPUTS:
        assert contents(tmp_path / "long")[name].startswith(contents(tmp_path / "short")[name])
    assert contents(tmp_path / "other")["poses.csv"] != contents(tmp_path / "short")["poses.csv"]


def test_a_rerun_replaces_its_own_files_and_no_others(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    opened = track_into(tmp_path, stack_sequence(5), SETTINGS)
    assert len(track_into(tmp_path, stack_sequence(3), SETTINGS)) == 3
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / UNFINISHED).exists()
    assert opened.belief(4).names == ("base", "top")


@pytest.mark.parametrize("was_tracked", [False, True])
def test_results_that_are_not_ours_are_refused_and_kept(tmp_path, was_tracked):
    if was_tracked:
        track_into(tmp_path, stack_sequence(2), SETTINGS)
    (tmp_path / "poses.csv").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(UserError, match=r"poses\.csv was not written by"):
        track_into(tmp_path, stack_sequence(2), SETTINGS)
    assert contents(tmp_path) == before


def test_neither_an_input_nor_a_run_of_the_app_is_overwritten(tmp_path):
    track_into(tmp_path, stack_sequence(2), SETTINGS)
    with pytest.raises(UserError, match="is an input"):
        track_into(tmp_path, replace(stack_sequence(2), sources=(tmp_path / "poses.csv",)), SETTINGS)
    Recorder.create(tmp_path / "app", stack_sequence(2))
    with pytest.raises(UserError, match="would be lost"):
        track_into(tmp_path / "app", stack_sequence(2), SETTINGS)


def test_an_interruption_leaves_the_earlier_result_whole_and_no_new_one(tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    track_into(tmp_path / "used", stack_sequence(2), SETTINGS)
    before = contents(tmp_path / "used")
    for name in ("used", "fresh"):
        with pytest.raises(KeyboardInterrupt):
            track_into(tmp_path / name, stack_sequence(80), SETTINGS, progress=interrupt)
    assert (contents(tmp_path / "used"), contents(tmp_path / "fresh")) == (before, {})
    assert 32 <= len(scenescope.open_run(tmp_path / "fresh")) < 80
    assert len(track_into(tmp_path / "fresh", stack_sequence(3), SETTINGS)) == 3


def test_of_two_at_once_into_one_folder_the_later_wins_whole(tmp_path):
    def start_another(_):
        track_into(tmp_path, stack_sequence(2), SETTINGS)

    with pytest.raises(UserError, match="Another `track`"):
        track_into(tmp_path, stack_sequence(5), SETTINGS, progress=start_another)
    assert len(scenescope.open_run(tmp_path)) == len((tmp_path / "structure.jsonl").read_text().splitlines()) == 2


def test_the_command_s_output_is_read_by_the_scorer(tmp_path, shared, capsys):
    data = shared / "data/poses/ycbv-stacks"
    scene, detections = data / "test/000017", data / "results/perturbed_ycbv-test.csv"
    with pytest.raises(SystemExit, match="0"):
        main(["track", str(scene), "--detections", str(detections), "--out", str(tmp_path)])
    printed = capsys.readouterr()
    assert printed.out.splitlines() == [str(tmp_path / name) for name in OUTPUTS]
    assert "60/60" in printed.err
    command = [sys.executable, shared / "tools/score_tracks.py", scene, detections, tmp_path]
    assert json.loads(subprocess.check_output(command))["tracker"]["pose_error_mm"] < 30
