import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import scenescope
from scenescope import UserError
from scenescope.fitting import annotation_file
from scenescope.fitting.annotations import MarkOutliers, SetSupport, with_annotated_truth
from tests.evaluation import data as cans
from tests.fitting.data import PLACES, SUPPORTS, Faults, write_data

UNBIASED = Faults(right=0, depth=dict.fromkeys(PLACES, 0), turn_z={}, tails=(0.9, 0.1, 0))
BOX = "obj_000002"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("unlabelled"), UNBIASED, scenes=1, frames=40, truth=False)


@pytest.fixture
def annotator(data, tmp_path):
    return scenescope.annotate(data.scene(1), data.results, workspace=tmp_path)


def flagged(annotator):
    now = annotator.current()
    return {
        (1, frame, int(each.item.name[4:]))
        for each in annotator.sightings(now)
        for frame in annotator.frame_ids(each)[annotator.flags(now, each)].tolist()
    }


def test_the_suggestions_are_the_true_outliers_and_structure_and_nothing_is_saved_yet(annotator, data, tmp_path):
    assert flagged(annotator) == data.wrong
    assert annotator.current().supports == SUPPORTS
    assert not annotator.is_saved and with_annotated_truth(annotator.sequence, tmp_path) is annotator.sequence


def test_the_true_pose_is_the_mean_of_the_inliers(annotator):
    now = annotator.edit(MarkOutliers(BOX, 0, 19))
    (box,) = (each for each in annotator.sightings(now) if each.item.name == BOX)
    kept = ~annotator.flags(now, box)
    assert annotator.frame_ids(box)[kept].min() >= 20
    mean = annotator.poses(now)[BOX].position
    assert mean == pytest.approx(annotator.in_world(box).position[:, kept].mean(1))
    assert 1000 * mean == pytest.approx(PLACES[2], abs=10)
    assert BOX not in annotator.poses(annotator.edit(MarkOutliers(BOX, 0, 99)))


def test_editors_at_work_together_lose_nothing(annotator, data, tmp_path):
    annotator.edit(MarkOutliers(BOX, 0, 99, outlier=False))
    editors = [annotator, scenescope.annotate(annotator.sequence, workspace=tmp_path)]
    (box,) = (each for each in annotator.sightings(annotator.current()) if each.item.name == BOX)
    frames = annotator.frame_ids(box)[::2].tolist()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: editors[at % 2].edit(MarkOutliers(BOX, frames[at], frames[at])), range(len(frames))))
    assert sorted(frame for _, frame, kind in flagged(editors[1]) if kind == 2) == frames


def test_a_ring_or_an_unknown_name_is_refused_and_changes_nothing(annotator):
    before = annotator.edit()
    with pytest.raises(UserError, match=f"ring: obj_000001 on {BOX} on obj_000001"):
        annotator.edit(MarkOutliers(BOX, 0, 99), SetSupport("obj_000001", BOX))
    with pytest.raises(UserError, match="Did you mean 'table'"):
        annotator.edit(SetSupport(BOX, "tabel"))
    assert annotator.current() == before


@pytest.mark.parametrize(
    ("text", "words"), [("version: 2", "Upgrade"), ("version: 1\nplaces: {a: [0]}", "places.a"), ("a: [", "line")]
)
def test_a_file_that_cannot_be_read_is_never_overwritten(annotator, text, words):
    annotator.path.parent.mkdir()
    annotator.path.write_text(text)
    with pytest.raises(UserError, match=words):
        annotator.edit(MarkOutliers(BOX, 0, 1))
    assert annotator.path.read_text() == text


def test_annotations_follow_the_detections_and_serve_fit_and_evaluate(annotator, data, tmp_path):
    annotator.edit()
    moved = shutil.copytree(data.root, tmp_path / "moved")
    results = (moved / data.results.name).rename(moved / "renamed.csv")
    fit = scenescope.fit(moved, results, workspace=tmp_path)
    assert fit.bases == {"000001": "annotations"}
    assert sum((~track.inliers).sum() for track in fit.detector.tracks) == len(data.wrong)
    assert scenescope.fit(moved, results, preset="thesis", workspace=tmp_path).settings.sigma_sliding_xy < 0.1
    scores = scenescope.evaluate(moved, results, workers=1, workspace=tmp_path).overall.scores
    assert scores["filter"]["pose_error_mm"] < scores["detector"]["pose_error_mm"]

    results.write_text("".join(results.read_text().splitlines(True)[1:]))
    assert not scenescope.annotate(moved / "test/000001", results, workspace=tmp_path).is_saved


def test_look_alikes_and_symmetric_objects_get_their_own_poses(tmp_path):
    data = cans.write_data(tmp_path, scenes=1)
    results = data.results(rows=lambda frame, poses: cans.looking_alike(frame, poses) if frame % 2 else poses)
    annotator = scenescope.annotate(data.scene(1), results, workspace=tmp_path)
    now = annotator.edit()
    assert annotator.current() == now and not any(now.outliers.values())
    poses = sorted(annotator.poses(now).items(), key=lambda pair: (pair[0][:10], pair[1].position[0]))
    assert 1000 * np.array([pose.position for _, pose in poses]) == pytest.approx(
        np.array([at for _, at in cans.PLACES]), abs=3
    )
    assert [[now.supports[name]] for name, _ in poses] == list(cans.SUPPORTS.values())


def test_stored_annotations_open_and_are_found_by_their_detections():
    stored = Path(__file__).parents[1] / "stored" / "annotations-1"
    sequence = with_annotated_truth(scenescope.open(stored / "scene.yaml"), stored)
    truth = sequence.frames[0].truth
    assert truth.supports == {"box": ("table",)}
    assert truth.poses.position[:, 0] == pytest.approx([0.01, 0, 0.8])  # without the row at 1.5 m
    assert annotation_file.read(annotation_file.path_for(sequence, stored)).outliers == {"box": [(2, 2)]}
