import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, stats

import scenescope
from sgcore.geometry.graph import WORLD
from sgcore.inference.enumeration import Variable, enumerate_posterior
from sgcore.inference.filter import Filter
from sgcore.inference.structure import exact_structure, sampled_structure
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis import gaps
from sgcore.observation import Ruling
from sgcore.presets import build_model
from tests.core.test_thesis import boxes, seen

HYPERPRIOR = ThesisSettings(slack_prior="exponential")


@pytest.mark.parametrize("mean", [0.002, 0.05])
@pytest.mark.parametrize("gap", [0, 1e-6, 1e-4, -0.003, 0.05, 0.7])
def test_the_density_of_a_gap_is_scipys_integral(gap, mean):
    def joint(log_sigma):
        sigma = np.exp(log_sigma)
        return sigma * stats.expon.pdf(sigma, mean * gaps.FLOOR, mean) * stats.norm.pdf(gap, 0, sigma)

    total = integrate.quad(joint, np.log(mean * gaps.FLOOR), np.log(500 * mean), epsabs=0, epsrel=1e-7)[0]
    found = gaps.log_gap(np.array(gap), replace(HYPERPRIOR, sigma_slack_mean=mean))
    assert found == pytest.approx(np.log(total), abs=2e-5)


def test_the_setting_is_the_enumerated_joint_with_the_deviation_summed_out():
    spans = Variable.discrete("gap", [0, 0.001, 0.05, 2.0, 80.0])  # the last is beyond the table
    sigma = Variable.continuous("sigma", np.geomspace(0.05 * gaps.FLOOR, 50, 20_000))
    joint = enumerate_posterior(lambda d, s: {"gap": gaps.log_gap(d, HYPERPRIOR, s)}, [sigma], [spans])
    assert gaps.log_gap(spans.values, HYPERPRIOR) == pytest.approx(joint.log_evidence, abs=1e-3)


def test_gaps_are_drawn_from_their_density():
    grid = 1e-5 * np.sinh(np.linspace(-13, 13, 4001))
    cumulative = integrate.cumulative_trapezoid(np.exp(gaps.log_gap(grid, HYPERPRIOR)), grid, initial=0)
    assert cumulative[-1] == pytest.approx(1, abs=1e-4)
    drawn = gaps.draw_gaps((20_000,), HYPERPRIOR, np.random.default_rng(0))
    assert stats.kstest(drawn, lambda x: np.interp(x, grid, cumulative)).pvalue > 0.01


def test_faces_that_touch_exactly_have_finite_odds():
    found = exact_structure(boxes([0, 0, 0], [0, 0, 0.1]), HYPERPRIOR)
    assert np.isfinite(found.log_evidence)
    assert found.parent_probabilities[:, :2].sum() == pytest.approx(1, abs=1e-3)


def test_the_sampler_agrees_with_the_exact_structure():
    scene = boxes([0, 0, 0], [0, 0, 0.9])
    exact, sampled = exact_structure(scene, HYPERPRIOR), sampled_structure(scene, HYPERPRIOR, 2000, 100)
    assert 0.1 < exact.parent_probabilities[1, 0] < 0.4
    assert sampled.parent_probabilities == pytest.approx(exact.parent_probabilities, abs=0.04)


@pytest.mark.parametrize("prior", ["fixed", "exponential"])
def test_the_filter_finds_the_gap_that_the_lab_enumerates(prior):
    """Fig. 4-4's scene, with the lower cube as the table and the contact pinned."""
    scene = boxes([0, 0, 0], [0, 0, 0.15], names=("table", "top"))
    settings = ThesisSettings(particles=1500, sweeps=60, sigma_inlier=0.005, sigma_slack=0.015, slack_prior=prior)
    observation = replace(seen(0, top=[0, 0, 0.15]), rulings=(Ruling("top", "table", True),))
    (block,) = next(Filter(build_model(scene, settings)).run([observation])).blocks
    assert (block.parents[1] != WORLD).all()
    figure = {"fixed": "fig4-4", "exponential": "fig4-5"}[prior]
    expected = scenescope.experiment(figure, sigma_slack_cm=1.5).numbers["mean_gap_cm"]
    assert 100 * (block.poses.position[2, 1] - 0.1) @ block.weights == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("dynamics", ["independent", "markov"])
def test_a_run_stored_by_release_0_1_0_replays_and_takes_the_new_setting(tmp_path, dynamics):
    stored = shutil.copytree(Path(__file__).parents[1] / "stored" / f"thesis-{dynamics}-0.1.0", tmp_path / "run")
    inquiry = scenescope.inquire(stored)
    assert inquiry.caveat(scenescope.At(2)) is None
    replayed, recorded = inquiry.belief(scenescope.At(2)), inquiry.run.belief(2)
    assert replayed.means.position == pytest.approx(recorded.means.position, abs=1e-6)
    fork = scenescope.fork(stored, tmp_path / "fork", 1, scenescope.ChangeSettings({"slack_prior": "exponential"}))
    assert fork.header.changes == ["slack_prior fixed → exponential from frame 12"]
    assert fork.belief(2).snapshot.log_evidence != recorded.snapshot.log_evidence
