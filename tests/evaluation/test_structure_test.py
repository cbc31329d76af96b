import json
from dataclasses import replace

import numpy as np
import pytest

import scenescope
from scenescope.cli import main
from sgcore.geometry.pose import Pose
from sgcore.inference.trees import edge_probabilities
from sgcore.learning.metrics import trials
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import Prior


def test_the_sampler_converges_to_the_exact_posterior():
    broad = ThesisSettings(sigma_slack=0.2, kappa_slack=2, sigma_sliding_xy=0.3)
    prior = Prior(broad, np.array([[0.0] * 3, [1.0] * 3]), np.full((3, 3), 0.1), np.array([True, False, False]))
    poses = Pose.translation(np.array([[0, 0.1, 0.2], [0, 0, 0.1], [0, 0.2, 0.45]]))[:, None]
    log_weights = prior.log_edge_weights(poses)
    trees = trials.sampled_trees(prior, log_weights, 8000, 40, np.random.default_rng(0))
    shares = np.array([np.bincount(parents % 4, minlength=4) for parents in trees]) / 8000
    assert shares == pytest.approx(edge_probabilities(log_weights[..., 0]), abs=0.02)
    assert (shares[1:] > 0.1).sum() >= 5  # a posterior that is far from sure
    sampled, exact = trials.modes(replace(prior, settings=ThesisSettings()), poses, 5, 5, np.random.default_rng(0))
    assert sampled.shape == exact.shape == (3, 1)


def test_poses_are_disturbed_as_the_thesis_says():
    poses = trials.disturbed(Pose.identity(2, 4000), np.array([True, False]), np.random.default_rng(0))
    assert not poses.position[:, 0].any() and poses.position[:, 1].std() == pytest.approx(0.005, rel=0.03)
    assert poses.wxyz[1:, 1].var() == pytest.approx(1 / 4000, rel=0.05)


def test_a_clean_stack_is_found_and_fitting_recovers_the_noise(data, tmp_path):
    options = {"workers": 1, "workspace": tmp_path, "particles": 50, "sweeps": 50}
    test = scenescope.evaluate_structure(data.root, data.results(noise=3), **options)
    assert test.overall.frames == 40 == sum(test.overall.sampler["after"].histogram)
    assert test.deviations["after"]["sigma_inlier"] == pytest.approx(0.003, rel=0.15) and test.log_likelihood_gain > 0
    assert test.overall.exact["before"].share_right > 0.8
    assert test.overall.sampler["before"].mean < 2  # to claim no contact would cost 4
    assert "narrower" in test.notices[0]  # these faces are exactly flush


def test_the_command_writes_the_histogram_and_reports_a_scene_without_supports(data, tmp_path, capsys):
    (data.scene(2) / "scene_support.json").unlink()
    flags = ["--structure-test", "--json", "--figure", tmp_path / "5-5.svg", "--workers", 1, "--workspace", tmp_path]
    with pytest.raises(SystemExit, match="3"):
        main(list(map(str, ["evaluate", data.root, "--detections", data.results(), *flags])))
    out, err = capsys.readouterr()
    assert [json.loads(out)[key] for key in ("particles", "sweeps")] == [5, 5]
    assert "000002: It has no true supports" in err and "after fitting" in (tmp_path / "5-5.svg").read_text()
