"""The accuracy benchmarks. No test here tracks one of the held-out kinds of scene, or names one."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import scenescope
from benchmarks import accuracy, fit_accuracy
from benchmarks.inputs import tool
from benchmarks.suite import Suite
from benchmarks.suite_table import report
from benchmarks.unseen import __main__ as unseen
from benchmarks.unseen import catalogue
from benchmarks.unseen.dataset import NAME, write_scenes, write_suite
from benchmarks.unseen.kinds import KINDS
from benchmarks.unseen.motions import clock, standing, viewpoint
from benchmarks.unseen.situation import Body, Situation


def plain(rng):
    """Three things stand on a table."""
    parts = (catalogue.TEA, catalogue.CAN, catalogue.BRICK)
    bodies = [Body(part, standing(part, 0.2 * n - 0.2, rng.uniform(-0.1, 0.1))) for n, part in enumerate(parts)]
    camera = viewpoint(1, 0.6, np.linspace(0, 0.2, 12))
    return Situation(clock(12, 30), bodies, camera, catalogue.FIDUCIAL, camera, has_supports=True)


@pytest.fixture(scope="module")
def suite(shared, tmp_path_factory):
    suite = Suite(shared, tmp_path_factory.mktemp("suite"))
    write_suite(suite, {"plain": plain}, 0)
    return suite


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_every_held_out_scene_opens_with_its_objects_detected(tmp_path):
    rows = write_scenes(tmp_path, KINDS, 0)
    assert len(rows) == 20
    for entry in (entry for row in rows for entry in row["scenes"]):
        sequence = scenescope.open(tmp_path / NAME / entry["file"])
        assert 50 <= len(sequence.frames) <= 200
        assert not sequence.notices
        true = sum(map(len, json.loads((tmp_path / NAME / entry["scene"] / "scene_gt.json").read_text()).values()))
        found = sum(len(frame.observation.detections or ()) for frame in sequence.frames)
        assert true >= len(sequence.frames)
        assert 0.3 < found / true < 1.5


def test_the_seed_decides_the_scenes(tmp_path):
    for number in range(3):
        write_scenes(tmp_path / str(number), {"plain": plain}, number // 2)
    assert contents(tmp_path / "0") == contents(tmp_path / "1") != contents(tmp_path / "2")


def test_truth_and_extrinsics_give_back_the_drawn_world(tmp_path):
    (row,) = write_scenes(tmp_path, {"plain": plain}, 0)
    for frame in scenescope.open(tmp_path / NAME / row["scenes"][0]["file"]).frames:
        x, _, z = (frame.observation.T_world_camera @ frame.truth.poses).position
        np.testing.assert_allclose(sorted(zip(x, z, strict=True)), [(-0.2, 0.05), (0, 0.055), (0.2, 0.01)], atol=1e-5)


def test_the_scorer_knows_the_symmetries_and_the_baseline_helps(suite):
    (row,) = suite.groups()[NAME]["rows"]
    assert 0.1 < row["baseline"] < row["detector"] == row["target"] < 2


def test_a_row_scores_as_it_does_by_the_shared_command(suite, shared):
    (row,) = suite.score_rows(suite.groups()[NAME]["rows"], {}, jobs=2)
    product = Path(sys.executable).with_name("scenescope")
    command = [sys.executable, "-B", shared / "tools/score_suite.py", suite.folder, "--product", product, "--jobs", "1"]
    line = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[1]
    figures = [f"{row[key]:.2f}" for key in tool(shared, "score_suite").COLUMNS if key in row]
    assert line.split()[: 1 + len(figures)] == ["plain", *figures]


def test_a_kept_folder_is_used_again_with_the_settings_given(suite, shared, capsys):
    def ours(*options):
        unseen.main([str(shared), "--keep", str(suite.folder), *options])
        return capsys.readouterr().out.splitlines()[2].split("**")[1]

    before = contents(suite.folder)
    assert ours() != ours("--set", "preset=thesis", "particles=20")
    with pytest.raises(SystemExit):
        ours("--seed", "1")
    assert contents(suite.folder) == before


def test_the_table_leaves_blanks_and_takes_geometric_means(capsys):
    rows = [
        {"name": "a", "detector": 8, "baseline": 4, "pose_error_mm": 1, "coverage": 0.9},
        {"name": "b", "detector": 50, "baseline": 25, "pose_error_mm": 100},
    ]
    report("Row", rows, ("pose_error_mm", "coverage"))
    lines = capsys.readouterr().out.splitlines()
    assert lines[1:4] == ["|---|---|---|", "| `a` | **1.00** | 90% |", "| `b` | **100.0** |  |"]
    assert "0.50 of the detections' and 1.00 of the baseline's. It is above the detections' in 1 of 2." in lines[5]


def test_an_unknown_row_is_refused_with_the_known_ones(shared):
    with pytest.raises(SystemExit, match=r"named tles\. .*tless-megapose"):
        accuracy.main([str(shared), "--rows", "tles"])


def test_a_split_shares_out_every_scene_of_a_row(shared):
    for row in accuracy.ycbv_rows(Suite.of_shared_data(shared)):
        for split in fit_accuracy.SPLITS:
            first, second = (half["scenes"] for half in fit_accuracy.split_folds(row, split)[0])
            assert first and second
            assert sorted(first + second, key=lambda entry: entry["scene"]) == row["scenes"]
