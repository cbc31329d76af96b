import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import scenescope
from scenescope.evaluation.estimates import Estimates, of_filter
from scenescope.evaluation.metrics import METRICS
from scenescope.evaluation.scoring import score_estimates, score_scene
from scenescope.settings import resolve_settings
from sgcore.geometry.pose import Pose
from sgcore.inference.filter import Filter
from sgcore.snapshot import Block, Snapshot
from tests.evaluation.data import FRAMES, SUPPORTS, looking_alike
from tests.runs.samples import BASE, STACK, T_WORLD_CAMERA, TOP, stack_sequence

OF_POSES = [m for m in METRICS if m.group in ("Pose", "Detection") and m.key != "pose_error_between_mm"]


def of_detector(data, rows):
    sequence = scenescope.open(data.scene(1), data.results(noise=0, rows=rows))
    return score_scene(sequence, None)


def test_the_ground_truth_and_a_symmetric_equivalent_score_perfectly(data):
    exact, alike = (of_detector(data, rows) for rows in (lambda _, poses: poses, looking_alike))
    for found in (exact, alike):
        assert len(found["objects"]) == 4
        for part in (found, *found["objects"].values()):
            for metric in OF_POSES:
                if metric.key != "plain_add_auc" or found is exact:
                    assert part["scores"][metric.key] == pytest.approx(metric.best, abs=1e-6), metric.key
    assert alike["scores"]["plain_add_auc"] < 70


def test_true_supports_score_perfectly_whatever_the_tracks_are_called(data):
    sequence = scenescope.open(data.scene(1), data.results())
    called = {"obj_000003": "obj_000003#2", "obj_000003#2": "obj_000003", "obj_000001": "plank"}
    parents = {called.get(child, child): {called.get(on, on): 1.0} for child, [on] in SUPPORTS.items()}
    kinds, names = zip(*((name.partition("#")[0], called.get(name, name)) for name in SUPPORTS), strict=True)
    said = [Estimates(kinds, frame.truth.poses, names, parents) for frame in sequence.frames]
    scores = score_estimates(sequence, said)["scores"]
    assert [scores[key] for key in ("edit_distance", "undirected_edit_distance", "brier", "calibration_error")] == [
        0
    ] * 4
    parents["plank"], parents["obj_000002"] = {"obj_000002": 1.0}, {"world": 1.0}  # upside down, and off the table
    scores = score_estimates(sequence, said)["scores"]
    assert (scores["edit_distance"], scores["undirected_edit_distance"]) == (3, 1)


def scores_of_tops(monkeypatch, tops, deviation=0.0):
    """Of a filter that is exact about the base, and has tracks of the top: each an offset along x, and a score."""
    offsets, existence = np.array([(0, 1), *tops]).T
    positions = STACK.position[:, [0] + [1] * len(tops)] + np.outer([1, 0, 0], offsets)
    objects = (BASE, *(replace(TOP, name=f"top#{number + 2}") for number in range(len(tops))))
    covariances = np.multiply.outer(np.diag([deviation**2, 0, 0, 0, 0, 0]), np.ones((len(objects), 1)))
    block = Block(np.arange(len(objects)), np.zeros(1), Pose.translation(positions[..., None]), covariances=covariances)
    snapshot, sequence = Snapshot(objects, (block,), T_WORLD_CAMERA, existence=existence), stack_sequence(3)
    monkeypatch.setattr(Filter, "run", lambda *_: [snapshot] * 3)
    return score_estimates(sequence, of_filter(sequence, resolve_settings()))["objects"]["top"]["scores"]


@pytest.mark.parametrize(
    ("tops", "error_mm", "false", "missed"),
    [
        ([(0.06, 0.999), (0.01, 0.9999)], 10, 1, 0),  # the best-scored stands for it
        ([(0.06, 0.3), (0.01, 0.9)], 10, 0, 0),  # a tentative track is not false
        ([(0.01, 0.3)], 10, 0, 100),  # nor has it found the object
        ([(2.0, 0.99), (0.01, 0.6)], 10, 1, 0),  # one outside the picture ranks last
    ],
)
def test_the_filters_tracks_are_ranked_by_score(monkeypatch, tops, error_mm, false, missed):
    scores = scores_of_tops(monkeypatch, tops)
    found = [scores[key] for key in ("pose_error_mm", "false_per_frame", "missed")]
    assert found == pytest.approx([error_mm, false, missed])


@pytest.mark.parametrize(("offset", "coverage"), [(0.015, 100), (0.018, 0)])
def test_coverage_is_of_error_90(monkeypatch, offset, coverage):
    """A Gaussian of 10 mm along one axis is within 16.4 mm nine times in ten."""
    assert scores_of_tops(monkeypatch, [(0.3, 0.1), (offset, 1)], deviation=0.01)["coverage"] == coverage


def test_a_miss_costs_the_cap_but_a_frame_that_was_not_run_costs_nothing(data):
    def rows(frame, poses):
        return [] if frame % 2 == 0 else poses[1:] if frame > 10 else poses

    found = of_detector(data, rows)
    plank = found["objects"]["obj_000001"]["scores"]
    assert found["frames"] == 10 and found["scores"]["missed"] == 12.5
    assert [plank[key] for key in ("pose_error_mm", "missed", "add_auc")] == pytest.approx([50, 50, 50])
    assert plank["pose_error_detected_mm"] == pytest.approx(0, abs=1e-6)
    assert found["objects"]["obj_000002"]["scores"]["pose_error_between_mm"] == pytest.approx(0, abs=1e-6)
    (data.scene(1) / "scene.yaml").write_text("{version: 1, data: ., detections: {empty_frames: missed}}")
    found = of_detector(data, rows)
    assert found["frames"] == 20 and found["objects"]["obj_000001"]["scores"]["missed"] == 75


def test_the_best_scored_row_stands_for_an_object_and_the_rest_are_false(data):
    def rows(frame, poses):
        kind, _, rotation, position = poses[1]
        ghost = (kind, 2 if frame == 7 else 0.1, rotation, position + np.array([0, 0, 400]))
        return [*poses, ghost]

    found = of_detector(data, rows)
    box = found["objects"]["obj_000002"]
    assert (box["scores"]["false_per_frame"], box["scores"]["missed"], found["scores"]["false_per_frame"]) == (1, 0, 1)
    assert box["scores"]["pose_error_mm"] == pytest.approx(100 / len(FRAMES), abs=1e-6)
    assert box["worst"] == found["worst"] == {"frame": 7, "error_mm": pytest.approx(400), "track": None}


def test_one_row_cannot_stand_for_two_instances(data):
    objects = of_detector(data, lambda _, poses: [*poses[:2], poses[3]])["objects"]
    assert [objects[name]["scores"]["missed"] for name in ("obj_000003", "obj_000003#2")] == [100, 0]
    assert objects["obj_000003"]["worst"]["error_mm"] is None


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_the_log_likelihood_is_the_runs_own(data, tmp_path, preset):
    sequence = scenescope.open(data.scene(1), data.results())
    steps = scenescope.step(sequence, preset=preset, seed=3)
    scores = score_scene(sequence, resolve_settings(preset=preset), seed=3)["scores"]
    assert scores["log_likelihood"] == pytest.approx(np.mean([step.belief.snapshot.log_evidence for step in steps]))


@pytest.mark.parametrize(
    ("scene", "results"),
    [
        ("ycbv-stacks/test/000002", "ycbv-stacks/results/perturbed_ycbv-test.csv"),
        ("ycbv/test/000053", "ycbv/results/cnos-fastsammegapose_ycbv-test.csv"),
    ],
)
def test_the_data_sets_own_scorer_agrees(shared, tmp_path, scene, results):
    scene, results = (shared / "data" / "poses" / each for each in (scene, results))
    sequence = scenescope.open(scene, results)
    scenescope.track(sequence, tmp_path / "run")
    command = [sys.executable, "-B", shared / "tools" / "score_tracks.py", scene, results, tmp_path / "run"]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    detector, tracker = (score_scene(sequence, settings)["scores"] for settings in (None, resolve_settings()))
    assert detector["pose_error_mm"] == pytest.approx(theirs["detector"]["pose_error_mm"], abs=0.05)
    # They try a continuous symmetry in whole degrees, which adds up to a millimetre to a bowl's error.
    assert tracker["pose_error_mm"] == pytest.approx(theirs["tracker"]["pose_error_mm"], abs=0.1)
    for key in ("edit_distance", "brier"):
        assert tracker[key] == pytest.approx(theirs["tracker"][key], abs=1e-5)


def test_real_ground_truth_scores_perfectly_under_its_declared_symmetries(shared, tmp_path):
    root, rng, lines = shared / "data" / "poses" / "ycbv-stacks", np.random.default_rng(0), []
    infos = json.loads((root / "models" / "models_info.json").read_text())
    for frame, truths in list(json.loads((root / "test" / "000002" / "scene_gt.json").read_text()).items())[:12]:
        for truth in truths:
            info, pose = infos[str(truth["obj_id"])], np.c_[np.reshape(truth["cam_R_m2c"], (3, 3)), truth["cam_t_m2c"]]
            pose = pose @ rng.choice(np.reshape(info.get("symmetries_discrete", np.eye(4)), (-1, 4, 4)))
            for spin in info.get("symmetries_continuous", []):
                pose[:, :3] @= Rotation.from_rotvec(rng.uniform(0, 6) * np.array(spin["axis"])).as_matrix()
            numbers = (" ".join(map(str, each.ravel())) for each in (pose[:, :3], pose[:, 3]))
            lines.append(f"2,{frame},{truth['obj_id']},1,{','.join(numbers)},-1\n")
    (tmp_path / "alike.csv").write_text("".join(lines))
    scores = score_scene(scenescope.open(root / "test" / "000002", tmp_path / "alike.csv"), None)["scores"]
    assert scores["plain_add_auc"] < 90
    for metric in OF_POSES:
        assert metric.key == "plain_add_auc" or scores[metric.key] == pytest.approx(metric.best, abs=0.05), metric.key
