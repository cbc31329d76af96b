import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import logsumexp

from sgcore.arrays import unit
from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD, SceneGraphs, is_tree
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.inference import moves, summaries
from sgcore.inference.filter import Filter
from sgcore.inference.structure import exact_samples, exact_structure, sampled_structure
from sgcore.model import densities
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis import prior as prior_module
from sgcore.model.thesis.dynamics import MarkovTrees
from sgcore.model.thesis.likelihood import RobustDetector
from sgcore.model.thesis.prior import Prior
from sgcore.observation import Detections, Observation
from sgcore.presets import build_model
from sgcore.scene import Scene, SceneObject

CUBIC_METRE = np.array([[-0.5] * 3, [0.5] * 3])
BROAD = ThesisSettings(sigma_slack=0.2, kappa_slack=2.0, sigma_sliding_xy=0.2)


def boxes(*positions, size=(0.1, 0.1, 0.1), names="abcdef"):
    shape = Shape(np.array(size))
    poses = [Pose.translation(np.array(position, float)) for position in positions]
    return Scene(
        tuple(SceneObject(name, shape, name, pose=pose) for name, pose in zip(names, poses, strict=False)), CUBIC_METRE
    )


def seen(frame, **positions):
    poses = Pose.translation(np.array(list(positions.values()), float).reshape(-1, 3).T)
    return Observation(frame, frame / 30, Detections.canonical(list(positions), np.ones(len(positions)), poses))


@pytest.mark.parametrize("kappa", [0.5, 20, 4000])
def test_von_mises_fisher_agrees_with_scipy(kappa):
    rng, on_sphere, on_rotations = (
        np.random.default_rng(0),
        stats.vonmises_fisher([0, 0, 1], kappa),
        stats.vonmises_fisher([1, 0, 0, 0], kappa),
    )
    normals, wxyz = densities.draw_vmf_direction(kappa, (3000,), rng), densities.draw_vmf_rotation(kappa, (3000,), rng)
    assert densities.log_vmf_direction(2 - 2 * normals[2], kappa) == pytest.approx(on_sphere.logpdf(normals.T))
    both_signs = np.logaddexp(on_rotations.logpdf(wxyz.T), on_rotations.logpdf(-wxyz.T))
    assert densities.log_vmf_rotation(wxyz, quaternion.IDENTITY, kappa) == pytest.approx(both_signs)
    assert stats.ks_2samp(normals[2], on_sphere.rvs(3000, rng)[:, 2]).pvalue > 1e-3
    assert stats.ks_2samp(wxyz[0], on_rotations.rvs(3000, rng)[:, 0]).pvalue > 1e-3


def test_the_log_densities_of_section_4_4():
    detector, origin = RobustDetector(ThesisSettings(), CUBIC_METRE), Pose.identity()
    stay, jump = densities.log_pose_noise(
        Pose.translation(np.array([[0, 0.5], [0, 0], [0, 0]])), origin[None], 0.1, 500
    )
    assert (stay, jump) == pytest.approx((10.717, -1.783), abs=1e-3)
    assert stay + detector.log_outlier == pytest.approx(6.125, abs=1e-3)
    assert jump + detector.log_inlier(origin, origin) == pytest.approx(15.736, abs=1e-3)


@pytest.mark.parametrize(("sigma", "gap"), [(0.005, 0.02160), (0.01, 0.04157), (0.02, 0.07989)])
def test_even_odds_of_contact_in_figure_4_1(sigma, gap):
    def excess(apart):
        found = exact_structure(boxes((0, 0, 0), (0, 0, 0.1 + apart)), ThesisSettings(sigma_slack=sigma))
        return found.parent_probabilities[:, :2].sum() - 0.5

    assert optimize.brentq(excess, 0, 0.15) == pytest.approx(gap, abs=1e-5)


def test_a_contact_is_a_density_of_the_absolute_pose():
    """Its integral, by uniform sampling, is one only if the Jacobian is 8."""
    scene, count = boxes((0, 0, 0), (0, 0, 0)), 100_000
    anywhere = densities.draw_uniform_pose(2 * CUBIC_METRE, (count,), np.random.default_rng(0))
    poses = Pose.stack([Pose.identity(count), anywhere])
    log_densities = Prior.of(scene, BROAD).log_edge_weights(poses)[1, 0]
    assert np.exp(log_densities - densities.log_uniform_pose(8)).mean() == pytest.approx(1, abs=0.04)


def test_the_prior_draws_uniform_trees_and_its_own_slack():
    prior = Prior.of(boxes((0, 0, 0), (0, 0, 0), (0, 0, 0)), ThesisSettings())
    graphs = prior.draw(4000, np.random.default_rng(0))
    counts = np.unique(graphs.parents, axis=1, return_counts=True)[1]
    assert len(counts) == 16 and stats.chisquare(counts).pvalue > 1e-3
    gap, offset, chord = np.array(graphs.slack())[:, graphs.in_contact]
    for values, law in (
        (gap, stats.norm(0, 0.01)),
        (offset, stats.expon(0, 2 * 0.25**2)),
        (chord, stats.expon(0, 2 / 500)),
    ):
        assert stats.kstest(values, law.cdf).pvalue > 1e-3


def test_a_table_rests_on_nothing_and_the_trees_that_remain_share_the_prior():
    scene = boxes((0, 0, 0), (0, 0, 0.1), (0, 0, 0.2), names=["table", "a", "b"])
    assert exact_structure(scene, ThesisSettings()).top[0].parents == (WORLD, 0, 1)
    prior = Prior.of(scene, ThesisSettings())
    assert np.unique(prior.draw_trees(500, np.random.default_rng(0)), axis=1).shape[1] == round(np.exp(-prior.log_tree))


@pytest.mark.parametrize(("jacobian", "agrees"), [(8, True), (4, False)])
def test_the_sampler_matches_the_broad_case_only_with_a_jacobian_of_8(shared, monkeypatch, jacobian, agrees):
    case, expected = (
        json.loads((shared / "cases/structure" / name).read_text()) for name in ("broad.json", "broad.expected.json")
    )
    objects = tuple(
        SceneObject(
            o["name"],
            Shape(np.array(o["size"])),
            o["name"],
            pose=Pose(unit(np.array(o["quat_wxyz"])), np.array(o["position"])),
        )
        for o in case["objects"]
    )
    monkeypatch.setattr(prior_module, "LOG_JACOBIAN", np.log(jacobian))
    found = sampled_structure(Scene(objects, np.array(case["bounds"])), ThesisSettings(**case["model"]), sweeps=60)
    names = [item.name for item in objects]
    wanted = [[expected["parents"][child].get(parent, 0) for parent in [*names, "world"]] for child in names]
    assert (np.abs(found.parent_probabilities - wanted).max() < 0.02) == agrees


def test_both_samplers_match_the_exact_posterior():
    scene = boxes((0, 0, 0), (0.1, 0, 0.2), (-0.1, 0.2, 0.1))
    exact = exact_structure(scene, BROAD).parent_probabilities
    assert sampled_structure(scene, BROAD, sweeps=60).parent_probabilities == pytest.approx(exact, abs=0.02)
    assert summaries.parent_probabilities(exact_samples(scene, BROAD, 6000)) == pytest.approx(exact, abs=0.02)


def test_drift_leaves_the_prior_as_it_is():
    """A chain of three, so that a move is judged by its child's contact as well as its own."""
    scene, rng, count = (
        boxes((0, 0, 0), (0, 0, 0), (0, 0, 0), names=["table", "a", "b"]),
        np.random.default_rng(0),
        1500,
    )
    prior, parents = Prior.of(scene, ThesisSettings()), np.repeat([[WORLD], [0], [1]], count, 1)
    graphs = start = SceneGraphs.from_relative(prior.sizes, parents, *prior.draw_edges(parents, rng))
    for _ in range(40):
        graphs, made = moves.drift(graphs, prior.log_edges, prior.fixed, 0.008, 0.02, rng)
    assert 0.1 < made.accepted[1:].mean() < 0.9
    assert (graphs.poses.position[:, 0] == start.poses.position[:, 0]).all()
    for gap, chord in zip(graphs.slack().gap[1:], graphs.slack().chord_squared[1:], strict=True):
        assert stats.kstest(gap, stats.norm(0, 0.01).cdf).pvalue > 1e-3
        assert stats.kstest(chord, stats.expon(0, 2 / 500).cdf).pvalue > 1e-3


def test_the_markov_dynamics_draw_from_their_own_density():
    scene, rng, count = boxes((0, 0, 0), (0, 0, 0), (0, 0, 0)), np.random.default_rng(0), 20_000
    prior, parents = Prior.of(scene, replace(BROAD, p_redraw=0.3)), np.array([[WORLD], [0], [1]])
    before = SceneGraphs.from_relative(prior.sizes, parents, *prior.draw_edges(parents, rng)).select(
        np.zeros(count, int)
    )
    dynamics = MarkovTrees(prior, before, 0.05, 20.0)
    drawn, _ = dynamics.draw(rng)
    distinct, first, counts = np.unique(drawn.parents, axis=1, return_index=True, return_counts=True)
    probabilities = np.exp(dynamics.log_tree(drawn.parents)[first])
    assert is_tree(distinct).all() and probabilities.sum() == pytest.approx(1)
    assert stats.chisquare(counts, count * probabilities).pvalue > 1e-3
    # Under any normalised density that it draws from, the mean of prior ÷ that density is one.
    lasting = drawn.parents[2] == 1
    assert np.exp(prior.log_edges(drawn) - dynamics.log_edges(drawn))[2, lasting].mean() == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("dynamics", ["independent", "markov"])
def test_with_one_object_the_filter_is_a_kalman_filter(dynamics):
    """Rotations are made uninformative, so each axis of position is a scalar random walk seen through noise."""
    settings = ThesisSettings(
        particles=4000, sweeps=2, p_outlier=0, kappa_inlier=1e-9, dynamics=dynamics, p_redraw=1e-9
    )
    frames, points = [0, 1, 2, 6, 7], np.random.default_rng(1).normal(0, 0.008, (5, 3))
    observations = [seen(frame, a=point) for frame, point in zip(frames, points, strict=True)]
    snapshots = list(Filter(build_model(boxes((0, 0, 0)), settings), seed=1).run(observations))

    mean, variance, log_evidence = points[0], 0.01**2, -np.log(np.pi**2)
    for gap, point in zip(np.diff(frames), points[1:], strict=True):
        variance += gap * 0.008**2
        log_evidence += stats.norm(mean, np.sqrt(variance + 0.01**2)).logpdf(point).sum() - np.log(np.pi**2)
        gain = variance / (variance + 0.01**2)
        mean, variance = mean + gain * (point - mean), (1 - gain) * variance
    block = snapshots[-1].blocks[0]
    assert sum(each.log_evidence for each in snapshots) == pytest.approx(log_evidence, abs=0.15)
    assert block.poses.position[:, 0] @ block.weights == pytest.approx(mean, abs=6e-4)
    assert np.cov(block.poses.position[:, 0], aweights=block.weights) == pytest.approx(
        variance * np.eye(3), abs=variance / 8
    )


def test_with_two_objects_the_filter_agrees_with_plain_importance_sampling():
    """The reference draws whole paths, and sums over the three trees by hand."""
    settings, count = ThesisSettings(particles=4000, sweeps=3, kappa_slack=50, sigma_sliding_xy=0.5), 30_000
    scene, rng = boxes((0, 0, 0), (0, 0, 0)), np.random.default_rng(0)
    observations = [seen(0, a=(0, 0, 0), b=(0, 0, 0.14)), seen(1, a=(0, 0, 0.002), b=(0.003, 0, 0.145))]
    snapshots = list(Filter(build_model(scene, settings), seed=3).run(observations))

    prior, detector = Prior.of(scene, settings), RobustDetector(settings, CUBIC_METRE)
    first = densities.draw_pose_noise(observations[0].detections.poses.repeated(count), 0.01, 500, rng)
    second = densities.draw_pose_noise(first, 0.008, 25_000, rng)
    log_weights = 2 * prior.log_floating + detector.log_density(observations[1].detections.poses[:, None], second).sum(
        0
    )
    for poses in first, second:
        odds = np.exp(prior.log_edge_weights(poses) - prior.log_floating)
        log_weights += np.log((1 + odds[0, 1] + odds[1, 0]) / 3)
    weights = np.exp(log_weights - logsumexp(log_weights))
    block = snapshots[-1].blocks[0]
    assert sum(each.log_evidence for each in snapshots) == pytest.approx(
        logsumexp(log_weights) - np.log(count), abs=0.3
    )
    p_contact = weights @ (1 - 1 / (1 + odds[0, 1] + odds[1, 0]))
    assert summaries.parent_probabilities(snapshots[-1])[:, :2].sum() == pytest.approx(p_contact, abs=0.04)
    assert block.poses.position[2] @ block.weights == pytest.approx(second.position[2] @ weights, abs=1.5e-3)


def test_stages_are_deterministic_and_their_terms_sum_to_the_weights():
    model = build_model(boxes((0, 0, 0), (0, 0, 0)), ThesisSettings(particles=30, sweeps=2))
    observations = [seen(0), seen(1, a=(0, 0, 1)), Observation(2, 2 / 30, None), seen(3, a=(5, 5, 5), b=(0, 0, 1.1))]

    def positions(seed):
        state, found = model.start(), []
        for observation in observations:
            for state in Filter(model, seed).stages(state, observation):  # noqa: B020
                for block in model.snapshot(state).blocks:
                    assert sum(block.terms.values()) == pytest.approx(block.log_weights)
                    assert is_tree(block.parents).all() and np.isfinite(block.log_weights).all()
                    found.append(block.poses.position.tobytes())
        return found

    assert positions(1) == positions(1) != positions(2)
