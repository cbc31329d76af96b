import csv

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import scenescope
from scenescope.errors import UserError
from scenescope.runs.recorder import Recorder
from scenescope.runs.track_table import as_text
from tests.api.stack import write_stack
from tests.runs.samples import bare_snapshot, stack_sequence


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_tracks_are_those_of_poses_csv(clip, tmp_path):
    rows, results = rows_of(scenescope.export(clip, tmp_path / "a.csv")), rows_of(clip.folder / "poses.csv")
    assert len(rows) == len(results) == 12
    for row, result in zip(rows, results, strict=True):
        assert (row["frame"], row["object"]) == (result["im_id"], {"3": "base", "5": "top"}[result["obj_id"]])
        assert [1000 * float(row[axis]) for axis in "xyz"] == pytest.approx(
            np.fromstring(result["t"], sep=" "), abs=0.01
        )
        turn = Rotation.from_quat([row[f"q{axis}"] for axis in "xyzw"]).as_matrix()
        assert turn.ravel() == pytest.approx(np.fromstring(result["R"], sep=" "), abs=1e-3)
        parents = clip.belief(clip.index_of(int(row["frame"]))).parents[row["object"]]
        assert parents[row["parent"]] == max(parents.values()) == pytest.approx(float(row["parent_probability"]))
    assert [float(rows[-1][f"world_{axis}"]) for axis in "xyz"] == pytest.approx((0.03, 0, 0.12), abs=0.02)


def test_a_filter_that_gave_no_parents_has_none_in_the_table(tmp_path):
    Recorder.create(tmp_path, stack_sequence(1)).append(bare_snapshot())
    assert [row["parent"] for row in rows_of(scenescope.export(tmp_path, tmp_path / "a.csv"))] == ["", ""]


def test_no_cell_can_start_a_formula():
    names = ["=1+1", "+a", "-a", "@SUM(1)", " =1", "a;=1", "'a", "a=b-c", "é"]
    assert list(map(as_text, names)) == ["'=1+1", "'+a", "'-a", "'@SUM(1)", "' =1", "a;'=1", "''a", "a=b-c", "é"]


def test_neither_the_detections_nor_track_s_results_are_overwritten(clip, tmp_path):
    stack = write_stack(tmp_path)
    with pytest.raises(UserError, match="would be lost"):
        scenescope.export(stack.scene, stack.results, detections=stack.results)
    with pytest.raises(UserError, match="would be lost"):
        scenescope.export(clip, clip.folder / "poses.csv")
