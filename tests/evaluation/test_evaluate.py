import json
import os
import shutil

import numpy as np
import pytest

import scenescope
from scenescope import UserError
from scenescope.cli import main
from scenescope.evaluation import tracking
from scenescope.fitting.annotations import Annotator
from sgcore.models.tracker.settings import TrackerSettings


@pytest.fixture
def evaluate(data, tmp_path):
    def run(results=None, **options):
        return scenescope.evaluate(data.root, results or data.results(), workers=1, workspace=tmp_path, **options)

    return run


@pytest.fixture
def command(data, tmp_path, capsys):
    def run(*flags):
        arguments = ["evaluate", data.root, "--detections", data.results(), "--workers", 1, "--workspace", tmp_path]
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, [*arguments, *flags])))
        return ended.value.code, *capsys.readouterr()

    return run


def test_the_table_and_the_json_give_the_filter_beside_its_detector(command, data, tmp_path):
    status, out, _ = command("--json", "--figure", tmp_path / "curves.pdf")
    found = json.loads(out)
    detector, filtered = (found["overall"]["scores"][method] for method in found["methods"])
    assert status == 0 and detector["pose_error_mm"] == pytest.approx(3 * np.sqrt(8 / np.pi), rel=0.1)  # a chi's mean
    assert detector["edit_distance"] == 4 > filtered["edit_distance"]
    alone = tracking.score_scene(scenescope.open(data.scene(2), data.results()), TrackerSettings())
    assert found["scenes"][1]["scores"]["filter"] == alone["scores"]
    assert [len(scene["objects"]) for scene in found["scenes"]] == [4, 4] and len(found["objects"]) == 4
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")
    summary = next(line for line in command()[1].splitlines() if line.startswith("Pose error"))
    assert summary.split()[-2:] == [f"{each['pose_error_mm']:.1f}" for each in (detector, filtered)]


def test_seeds_and_settings_are_averaged_and_compared(evaluate, tmp_path):
    (file := tmp_path / "sharp.yaml").write_text("{preset: thesis, sigma_inlier: 0.003}")
    options = {"settings": [file, "thesis"], "particles": 10, "scenes": [1]}
    both, singles = evaluate(seeds=2, **options), [evaluate(seed=seed, **options) for seed in (0, 1)]
    assert both.methods == ["detector", "sharp", "thesis"]
    assert both.scenes[0].settings["sharp"] == {"preset": "thesis", "particles": 10, "sigma_inlier": 0.003}
    errors = [each.overall.scores["sharp"]["pose_error_mm"] for each in singles]
    assert both.overall.scores["sharp"]["pose_error_mm"] == pytest.approx(np.mean(errors))
    assert 0 < both.overall.deviations["sharp"]["pose_error_mm"] == pytest.approx(np.std(errors, ddof=1))
    assert both.overall.worst["sharp"] == max(
        (each.overall.worst["sharp"] for each in singles), key=lambda w: w.error_mm
    )


def test_work_is_reused_until_what_went_into_it_changes(evaluate, data, monkeypatch):
    done, score, results = [], tracking.score_scene, data.results()
    monkeypatch.setattr(tracking, "score_scene", lambda *given: done.append(given[0].name) or score(*given))

    def runs(**options):
        done.clear()
        evaluate(results, **options)
        return len(done)

    assert (runs(), runs(), runs(seeds=2), runs(leave_rate=0.5)) == (4, 0, 2, 2)
    for file, old, new, again in (
        (data.scene(1) / "scene_support.json", '["table"]', '["world"]', 2),
        (data.root / "models" / "models_info.json", "300", "301", 4),
        (results, "2,20,1,1,", "2,20,1,0,", 2),
    ):
        status = file.stat()
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))  # neither its size nor its date tells
        assert runs() == again


def test_a_bad_scene_is_reported_and_the_rest_are_scored(command, evaluate, data):
    (data.scene(1) / "scene_gt.json").write_text("{")
    status, out, err = command("--json")
    found = json.loads(out)
    assert status == 3 and "Error: 000001: " in err and "scene_gt.json" in found["failures"][0]["problem"]
    assert found["overall"]["scores"] == found["scenes"][0]["scores"] == evaluate(scenes=[2]).overall.scores
    (data.scene(2) / "scene_gt.json").unlink()
    assert "None of the 2 scenes could be scored" in command()[0]


def test_a_scene_that_fails_under_one_method_counts_for_none(evaluate, monkeypatch):
    score = tracking.score_scene

    def failing(sequence, settings, *rest):
        if settings and sequence.name == "000002":
            raise FloatingPointError
        return score(sequence, settings, *rest)

    monkeypatch.setattr(tracking, "score_scene", failing)
    found = evaluate()
    assert [each.scene for each in found.failures] == ["000002"] and found.overall.scores == found.scenes[0].scores


def test_smoothing_is_scored_and_has_no_likelihood(evaluate):
    causal, smoothed = (evaluate(scenes=1, smooth=smooth).overall.scores["filter"] for smooth in (False, True))
    assert smoothed["pose_error_mm"] < causal["pose_error_mm"] and smoothed["log_likelihood"] is None


def test_a_class_that_is_never_detected_is_named_and_not_scored(evaluate, data):
    found = evaluate(data.results(rows=lambda _, poses: poses[1:]))
    assert found.notices == ["000001, 000002: Never detected, so not scored: obj_000001."]
    assert len(found.objects) == 3 and found.overall.scores["detector"]["missed"] == 0


def test_annotations_stand_in_for_ground_truth(evaluate, data, tmp_path):
    shutil.rmtree(data.scene(2))
    for name in ("scene_gt.json", "scene_support.json"):
        (data.scene(1) / name).unlink()
    results = data.results(rows=lambda _, poses: poses[:3])
    with pytest.raises(UserError, match="no ground truth"):
        evaluate(results)
    Annotator(scenescope.open(data.scene(1), results), tmp_path).edit()
    found = evaluate(results)
    assert "annotated" in found.notices[0] and 3 < found.overall.scores["detector"]["pose_error_mm"] < 6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--settings", "lost.yaml"], "lost.yaml"),
        (["--settings", "thesis", "--preset", "default"], "not of the preset"),
        (["--figure", "curves.jpg"], ".png, .svg or .pdf"),
        (["--workers", 0], "1 or more"),
        (["--seeds", 10**9], "limit"),
        (["--structure-test", "--settings", "default"], "preset thesis"),
    ],
)
def test_mistakes_are_refused_before_any_work(command, tmp_path, flags, message):
    assert message in command(*flags)[0] and not (tmp_path / "finished").exists()
