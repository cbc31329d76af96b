"""The fit's mathematics, against dense linear algebra, SciPy and closed forms."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.spatial.transform import Rotation

from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.learning import ascent, rig
from sgcore.learning.effects import Spreads, _Given, pooled
from sgcore.learning.residuals import Mixture, contour
from sgcore.learning.series import Series, Split, _Solution
from sgcore.model import densities
from sgcore.model.default.bias import displaced, errors_between


def test_the_banded_solution_is_the_dense_one():
    rng, tracks = np.random.default_rng(0), np.repeat([0, 1], [7, 5])
    series, precisions = Series(rng.normal(size=(12, 2)), rng.random(12).cumsum(), tracks), rng.uniform(1, 5, 12)
    vague, same = 1e6, tracks[:, None] == tracks

    def both(drift, seconds):
        split = Split(1.0, np.array([1.0, 2.0]), np.ones(3), drift, seconds, np.zeros(0), np.zeros(0))
        slow = drift**2 * split.own_noise[tracks] * np.exp(-np.abs(series.times[:, None] - series.times) / seconds)
        return _Solution(series, split, precisions), same * (slow + vague) + np.diag(1 / precisions)

    (solution, covariance), (other, other_covariance) = both(0.7, 1.5), both(1.9, 0.4)
    dense = [
        stats.multivariate_normal(cov=each).logpdf(series.errors.T).sum() for each in (covariance, other_covariance)
    ]
    assert solution.log_likelihood - other.log_likelihood == pytest.approx(dense[0] - dense[1], abs=1e-4)

    inverse, (misses, doubts), members = np.linalg.inv(covariance), solution.left_out(), np.eye(2)[tracks]
    assert misses == pytest.approx(inverse @ series.errors / inverse.diagonal()[:, None], abs=1e-4)
    assert doubts + 1 / precisions == pytest.approx(1 / inverse.diagonal(), abs=1e-4)
    assert solution.constants == pytest.approx(vague * members.T @ inverse @ series.errors, abs=1e-4)


@pytest.mark.parametrize(("kind", "track"), [(0.03, 0.005), (0.002, 0.03)])
def test_pooling_keeps_what_recurs_with_a_class_and_drops_what_does_not(kind, track):
    rng, kinds, scenes = np.random.default_rng(1), np.tile(np.arange(30), 3), np.repeat(np.arange(15), 6)
    true = 0.02 + rng.normal(0, kind, 30)
    constants = true[kinds] + rng.normal(0, track, 90)
    found = pooled(constants[:, None], np.zeros(90), kinds, scenes, Spreads(0.02, 0.01, 0.004, 0.01))
    errors = [np.std(each - true) for each in (np.bincount(kinds, constants) / 3, constants.mean())]
    assert np.std(found.by_kind[:, 0] - true) < 1.5 * min(errors)  # about as good as the better of no pooling and full
    assert max(found.spreads.kind, found.spreads.track) == pytest.approx(0.03, rel=0.3)


def test_integrating_the_scenes_out_gives_the_dense_evidence_and_posterior():
    rng, kinds, scenes = np.random.default_rng(5), np.array([0, 1, 2, 0, 1, 0, 2]), np.array([1, 0, 0, 2, 1, 0, 1])
    constants, design = rng.normal(size=(7, 2)), np.column_stack([np.ones(7), np.eye(3)[kinds]])
    priors, by_scene, noise = rng.uniform(0.2, 2, (2, 4)), np.array([0.3, 1.5]), rng.uniform(0.2, 2, (2, 7))
    given = _Given.of(constants, design, scenes, priors, by_scene, noise)
    for at in range(2):
        covariance = design * priors[at] @ design.T + by_scene[at] * (scenes[:, None] == scenes) + np.diag(noise[at])
        dense = stats.multivariate_normal(cov=covariance).logpdf(constants.T).sum()
        assert given.log_evidences[at] == pytest.approx(dense + 7 * np.log(2 * np.pi))
        assert given.means[at] == pytest.approx((design * priors[at]).T @ np.linalg.solve(covariance, constants))


def test_what_a_whole_scene_shares_is_not_taken_for_the_detectors():
    kinds, expected = np.arange(8), Spreads(0.003, 0.001, 0.003, 0.001)
    one, eight = (pooled(np.full((8, 1), 0.005), np.zeros(8), kinds, at, expected) for at in (kinds * 0, kinds))
    assert one.overall[0] < 0.7 * eight.overall[0] and eight.overall[0] > 0.0045


@pytest.mark.parametrize("true", [(0.013, 0.008, 0.1), (0.06, 0.0005, 0.3), (0.001, 0.04, 0.02)])
@pytest.mark.parametrize("count", [20, 200_000])
def test_the_ascent_ends_at_the_closed_form_and_never_goes_downhill(true, count):
    samples, start = np.random.default_rng(2).normal(0, true, (count, 3)), np.array([0.01, 0.01, 0.25])
    squares = ascent.Squares(np.full(3, float(count)), np.square(samples).sum(0))
    path = ascent.ascend(squares, start)
    assert squares.optimum(start) == pytest.approx([stats.norm.fit(each, floc=0)[1] for each in samples.T])
    assert path[-1] == pytest.approx(squares.optimum(start), rel=1e-3)
    assert (np.diff(squares.log_likelihoods(path), axis=0) >= 0).all()
    assert squares.log_likelihoods(start) == pytest.approx(stats.norm.logpdf(samples, 0, start).sum(0))
    slope = optimize.approx_fprime(start, lambda sigmas: squares.log_likelihoods(sigmas).sum(), 1e-8)
    assert squares.gradient(start) == pytest.approx(slope, rel=1e-3)


def test_a_deviation_that_nothing_measures_stays():
    squares, start = ascent.Squares(np.array([9.0, 0, 0]), np.zeros(3)), np.array([0.01, 0.01, 0.25])
    assert ascent.ascend(squares, start)[-1] == pytest.approx([1e-4, 0.01, 0.25])
    assert squares.optimum(start) == pytest.approx([1e-4, 0.01, 0.25])


def test_a_table_is_found_under_boxes_that_lie_on_different_faces():
    table = Pose(quaternion.from_rotation_vector(np.array([2.3, 0.1, 0])), np.array([0, 0.1, 0.9]))
    turns = Rotation.from_euler("xz", [[0, 10], [90, 70], [180, 200]], degrees=True).as_quat(scalar_first=True)
    boxes = Pose(turns.T, np.array([[-0.2, 0, 0.15], [0.2, 0.1, 0.1], [0, -0.1, 0.15]]).T)
    found = table.inverse() @ ascent.table_under(table[None] @ boxes, np.tile([[0.1], [0.2], [0.3]], 3))
    assert found.position == pytest.approx(np.zeros(3), abs=1e-9)
    assert found.matrix()[2, 2] == pytest.approx(1)


def test_extrinsics_that_stray_are_measured_and_a_moved_object_is_ignored():
    rng, times, found = np.random.default_rng(3), np.arange(300) / 10, []
    cameras = np.outer([0.2, 0, 0], times)
    for _ in range(30):
        walk = (rng.normal(size=(3, 300)) * np.array([[0.3], [0.3], [1]]) * 0.004 * 0.02**0.5).cumsum(1)
        found.append(rig.stray(times, cameras, np.stack([walk, walk + 1, cameras], -1)))
    assert np.sqrt(np.mean(np.square(found))) == pytest.approx(0.004, rel=0.15)
    assert rig.stray(times, 0 * cameras, np.zeros((3, 300, 1))) is None


def test_errors_and_displacement_are_inverses():
    rng = np.random.default_rng(4)
    poses = densities.draw_uniform_pose(np.array([[-0.4, -0.4, 0.5], [0.4, 0.4, 2]]), (50,), rng)
    errors = rng.normal(0, 0.2, (50, 6))
    assert errors_between(poses, displaced(poses, errors)) == pytest.approx(errors, abs=1e-6)


def test_a_contour_holds_its_share():
    x, y = contour(Mixture.normal(2.0), Mixture.normal(0.5), 0.95)
    assert np.hypot(x / 2, y / 0.5) == pytest.approx(np.full(len(x), stats.chi.ppf(0.95, 2)), rel=0.02)
