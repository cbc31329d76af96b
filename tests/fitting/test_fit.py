import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import scenescope
from scenescope import UserError
from scenescope.cli import main
from scenescope.fitting import annotation_file
from scenescope.fitting.confirmation import Sample
from scenescope.fitting.output import figure_charts, save_settings
from scenescope.fitting.settings_text import settings_text
from scenescope.fitting.summary import checks
from scenescope.settings import parse_settings, resolve_settings
from sgcore.models.tracker.known_bias import known_bias
from sgcore.models.tracker.settings import TrackerSettings
from tests.fitting.data import Faults, write_data

KNOWN = Faults()
UNBIASED = Faults(right=0, depth=dict.fromkeys(KNOWN.depth, 0), turn_z={})


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("known"), scenes=3)


@pytest.fixture(scope="module")
def fitted(data):
    return scenescope.fit(data.root, data.results, scenes=[1, 2], workspace=data.root / "workspace")


def fit_to(folder, *arguments, basis=None, preset="default", **options):
    data = write_data(folder, *arguments, **options)
    return scenescope.fit(data.root, data.results, basis=basis, preset=preset, workspace=folder / "workspace")


def depth_biases(settings):
    return [known_bias(settings, f"obj_{kind:06}")[2] for kind in KNOWN.depth]


def test_it_recovers_the_biases_that_the_detections_were_drawn_with(tmp_path):
    fit = fit_to(tmp_path, replace(KNOWN, drift_seconds=0.2), scenes=4, frames=120)
    found = fit.settings
    assert depth_biases(found) == pytest.approx(list(KNOWN.depth.values()), abs=0.004)
    assert (found.bias_right, found.bias_down) == pytest.approx((KNOWN.right, 0), abs=0.0005)
    assert [own.turn_z for own in found.classes.values()] == pytest.approx([0, 0.1, 0, 0], abs=0.012)
    assert 0 <= known_bias(found, "never seen")[2] < 0.025
    assert fit.detector.miss_rate == pytest.approx(KNOWN.p_miss, abs=0.02)
    assert "# Depth bias by class: kept. On left-out scenes" in settings_text(fit)


def test_with_no_real_bias_none_is_corrected(tmp_path):
    fit = fit_to(tmp_path, UNBIASED, scenes=4, frames=40)
    assert fit.values.keys() <= {"preset", "sigma_bias", "common_ratio"}
    assert "# Depth bias by class: not kept." in settings_text(fit)


def test_biases_that_do_not_help_the_tracker_are_dropped(data, tmp_path, monkeypatch):
    def pose_errors(sample, settings_without, *_):
        return np.array([10.0 + (settings_without(name) != TrackerSettings()) for name in sample.names])

    monkeypatch.setattr(Sample, "pose_errors", pose_errors)
    fit = scenescope.fit(data.root, data.results, workspace=tmp_path)
    assert fit.settings == TrackerSettings() and not any(check.is_kept for check in checks(fit))
    assert "But tracking did not confirm it." in " ".join(check.evidence for check in checks(fit))
    assert "so they are unchanged" in settings_text(fit)


def test_one_scene_corrects_half_of_what_its_objects_share(tmp_path):
    fit = fit_to(tmp_path, replace(KNOWN, depth={1: 0.05, 2: 0.04, 3: 0.03, 4: 0.04}), scenes=1)
    assert fit.settings.bias_depth == pytest.approx(0.02, abs=0.003) and not fit.settings.classes
    assert "One scene cannot show what recurs" in settings_text(fit)


def test_detections_alone_correct_part_of_the_depth_bias_and_nothing_else(tmp_path):
    fit = fit_to(tmp_path, truth=False, scenes=3, frames=60)
    assert set(fit.bases.values()) == {"detections"}
    assert fit.values.keys() <= {"preset", "bias_depth", "classes"}
    true = np.array(list(KNOWN.depth.values()))
    assert 0.25 < depth_biases(fit.settings) @ true / (true @ true) < 0.7


def test_without_extrinsics_or_truth_no_bias_is_claimed(tmp_path):
    fit = fit_to(tmp_path, truth=False, extrinsics=False, frames=20)
    assert not fit.settings.classes and fit.settings.bias_depth == 0
    assert "No bias is corrected" in settings_text(fit)


def test_a_fit_helps_on_a_scene_that_it_has_not_seen(data, fitted):
    comparison = scenescope.score_fit(fitted, data.root, data.results, workers=1, workspace=data.root / "workspace")
    assert [row.name for row in comparison.rows] == ["Held out", "000003", "Fitted on", "000001", "000002"]
    held = comparison.rows[0]
    assert held.after["pose_error_mm"] < 0.8 * held.before["pose_error_mm"] < 0.8 * held.detector["pose_error_mm"]
    assert "Held out" in comparison.as_text()


def test_the_thesis_fit_recovers_its_deviations(tmp_path):
    sideways = 0.004  # and as much in depth, at about 0.9 m
    plain = Faults((sideways, sideways, 0.01), (0, 0, 0), 1, (1, 0, 0), 0, dict.fromkeys(KNOWN.depth, 0), {})
    fit = fit_to(tmp_path, plain, preset="thesis")
    assert fit.settings.sigma_inlier == pytest.approx(0.87 * sideways, rel=0.05)
    assert fit.settings.sigma_slack == pytest.approx(1e-4)  # they are flush
    on_table = np.array([[-60, 0], [150, 60], [90, -130]])
    squares = np.square(on_table - on_table.mean(0)).sum() + 10**2 + 10**2
    assert fit.settings.sigma_sliding_xy == pytest.approx(np.sqrt(squares / 6) / 1000, rel=0.01)
    assert fit.thesis.shortfall < 1e-3
    assert len(figure_charts(fit)) == 6


def test_a_perfect_detector_gives_settings_that_run(tmp_path):
    perfect = Faults((0, 0, 0), (0, 0, 0), 1, (1, 0, 0), 0, dict.fromkeys(KNOWN.depth, 0), {}, 0, 0, 0)
    data = write_data(tmp_path, perfect, scenes=1, frames=12)
    fit = scenescope.fit(data.root, data.results, tmp_path / "fit.yaml", workspace=tmp_path)
    *_, last = scenescope.step(data.scene(1), detections=data.results, settings=tmp_path / "fit.yaml")
    true = json.loads((data.scene(1) / "scene_gt.json").read_text())["11"][0]["cam_t_m2c"]
    assert 1000 * last.belief.poses["obj_000001"][:3, 3] == pytest.approx(true, abs=0.5)
    assert all(np.isfinite([each.x.most, each.y.most]).all() for each in figure_charts(fit))


def test_the_command_writes_a_file_that_says_the_same_and_a_figure(data, fitted, tmp_path, capsys):
    out, figure = tmp_path / "new" / "fit.yaml", tmp_path / "fit.svg"
    arguments = [data.root, "--detections", data.results, "--scenes", "1,2", "--out", out, "--figure", figure]
    with pytest.raises(SystemExit, match="0"):
        main(["fit", *map(str, arguments), "--workspace", str(tmp_path)])
    assert capsys.readouterr().out.split() == [str(out), str(figure)]
    assert resolve_settings(None, out) == fitted.settings
    assert "Correlation over time" in figure.read_text()
    scenescope.fit(data.root, data.results, out, scenes=[3], workspace=tmp_path)  # an earlier fit is replaced
    assert resolve_settings(None, out) != fitted.settings
    for _ in range(2):
        save_settings(fitted, tmp_path / "fit.json")
    assert resolve_settings(None, tmp_path / "fit.json") == fitted.settings


@pytest.mark.parametrize("name", ["007", "no", "a: b # c", "two\nlines", "ü" * 200, "{x}"])
def test_any_name_survives_the_file(fitted, name):
    values = fitted.values | {"classes": {name: {"bias_depth": 1e-5}}}
    text = settings_text(replace(fitted, values=values, detector_name=name, labels={name: f"the\n{name}"}))
    assert resolve_settings(parse_settings(text, Path("fit.yaml"))) == resolve_settings(values)


def test_mistakes_are_named_and_lose_nothing(data, tmp_path):
    def refusal(*arguments, **options):
        with pytest.raises(UserError) as caught:
            scenescope.fit(data.root, *arguments, workspace=tmp_path, **options)
        return str(caught.value)

    (mine := tmp_path / "scene.yaml").write_text("objects: []")
    assert "not an earlier fit" in refusal(data.results, mine) and mine.read_text() == "objects: []"
    assert "is a folder" in refusal(data.results, tmp_path)
    assert "--detections" in refusal()
    assert "Did you mean 'truth'" in refusal(data.results, basis="truht")
    assert "000001: It has no annotations" in refusal(data.results, basis="annotations")
    assert "ground truth or annotations" in refusal(data.results, basis="detections", preset="thesis")
    (few := tmp_path / "few.csv").write_text("".join(data.results.read_text().splitlines(True)[:8]))
    assert "a fit needs 20" in refusal(few)


@pytest.mark.parametrize(
    ("classes", "words"),
    [
        ("{mug: {bias_dept: 0.1}}", "classes.mug has no setting 'bias_dept'. Did you mean 'bias_depth'"),
        ("{mug: 0.1}", "classes.mug should hold keys with values"),
        ("{mug: {bias_depth: 8}}", "classes.mug.bias_depth should be less than or equal to 1"),
        ("{mug: {turn_x: nan}}", "classes.mug.turn_x should be"),
        ("[mug]", "classes should be"),
    ],
)
def test_a_wrong_value_by_class_is_named(classes, words):
    with pytest.raises(UserError, match=words):
        parse_settings(f"classes: {classes}", Path("fit.yaml"))


def test_a_scene_with_no_detections_is_left_out_and_a_given_table_is_no_object(tmp_path):
    fit = scenescope.fit(scenescope.examples()["story"].parent, workspace=tmp_path)
    assert list(fit.bases) == ["look-alikes", "scattered-views", "story", "throw"]
    assert "no detections: desk" in " ".join(fit.notices)
    assert "table" not in fit.tracker.offsets.kinds


def test_a_fork_takes_up_stated_errors_from_its_frame(data, fitted, tmp_path):
    sequence = scenescope.open(data.scene(3), data.results)
    run = scenescope.track(replace(sequence, frames=sequence.frames[:6]), tmp_path / "run")
    for number, values in enumerate([{"bias_depth": 0.02}, {"classes": fitted.values["classes"]}]):
        fork = scenescope.fork(run, tmp_path / f"fork{number}", 3, scenescope.ChangeSettings(values))
        apart = [np.abs(fork.belief(at).means.position - run.belief(at).means.position).max() for at in (2, 5)]
        assert apart[0] == 0 and apart[1] > 1e-4


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/fit.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", manual, re.S):
        exec(example)
    assert resolve_settings(None, Path("fitted.yaml")).preset == "default"
    settings, annotations = re.findall(r"```yaml\n(.*?)```", manual, re.S)
    assert parse_settings(settings, Path("a.yaml"))["classes"]["obj_000002"]["bias_depth"] == 0.08
    (file := tmp_path / "a.yaml").write_text(annotations)
    assert annotation_file.read(file).outliers["obj_000003"] == [(12, 18), (40, 40)]


def test_a_stored_fit_opens():
    settings = resolve_settings(None, Path(__file__).parents[1] / "stored" / "fitted-settings-1.yaml")
    assert isinstance(settings, TrackerSettings)
    assert depth_biases(settings) == pytest.approx(list(KNOWN.depth.values()), abs=0.01)


def test_on_real_scenes_that_it_has_not_seen_a_fit_cuts_the_error(shared, tmp_path):
    root = shared / "data/poses/ycbv"
    results, out = root / "results/cnos-fastsammegapose_ycbv-test.csv", tmp_path / "fit.yaml"
    scenescope.fit(root, results, out, scenes=[51, 53], workspace=tmp_path)
    found = scenescope.evaluate(root, results, settings=["default", out], scenes=[49], workers=1, workspace=tmp_path)
    assert found.overall.scores["fit"]["pose_error_mm"] < 0.95 * found.overall.scores["default"]["pose_error_mm"]
