"""The tools of `sgcore.probability` against dense algebra, SciPy and enumeration."""

import itertools

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from scipy.linalg import block_diag

from sgcore.probability.association import availabilities
from sgcore.probability.gaussians import Gaussians, Information, invert
from sgcore.probability.scales import likeliest_variance, student_density, student_weight

COUNT, SIZE, FACTORS, CHANNELS = 4, 5, 6, 3


def random_covariances(rng, count, size):
    roots = rng.normal(size=(count, size, size))
    return roots @ roots.mT + 0.1 * np.eye(size)


def random_gaussians(rng):
    means = rng.normal(size=(COUNT, SIZE))
    return Gaussians(means, random_covariances(rng, COUNT, SIZE), rng.normal(size=(COUNT, SIZE, FACTORS)))


def joint_covariance(x):
    loadings = x.L.reshape(COUNT * SIZE, -1)
    return block_diag(*x.P) + loadings @ loadings.T


def random_measurements(rng):
    """H, J, R and y, of measurements y = H x + J z + noise of covariance R."""
    H = rng.normal(size=(COUNT, CHANNELS, SIZE))
    J = rng.normal(size=(COUNT, CHANNELS, FACTORS))
    return H, J, random_covariances(rng, COUNT, CHANNELS), rng.normal(size=(COUNT, CHANNELS))


@pytest.mark.parametrize("seed", range(3))
def test_the_factored_update_is_the_joint_kalman_update(seed):
    rng = np.random.default_rng(seed)
    x = random_gaussians(rng)
    H, J, R, y = random_measurements(rng)
    innovation = y - np.einsum("kij,kj->ki", H, x.m)
    G = H @ x.L + J
    W = np.linalg.inv(H @ x.P @ H.mT + R)
    factors = (Information.of(G[:1], innovation[:1], W[:1]) + Information.of(G[1:], innovation[1:], W[1:])).posterior()
    updated = x.condition(x.P @ H.mT, G, innovation, W).given(factors)

    # The dense state is every x, and then z.
    loadings = x.L.reshape(-1, FACTORS)
    prior = np.block([[joint_covariance(x), loadings], [loadings.T, np.eye(FACTORS)]])
    jacobian = np.hstack([block_diag(*H), J.reshape(-1, FACTORS)])
    gain = prior @ jacobian.T @ np.linalg.inv(jacobian @ prior @ jacobian.T + block_diag(*R))
    mean = np.append(x.m, np.zeros(FACTORS)) + gain @ innovation.ravel()
    covariance = prior - gain @ jacobian @ prior
    assert np.append(updated.m, factors.mean) == pytest.approx(mean)
    assert joint_covariance(updated) == pytest.approx(covariance[:-FACTORS, :-FACTORS])
    assert factors.root @ factors.root.T == pytest.approx(covariance[-FACTORS:, -FACTORS:])


def test_josephs_form_gives_the_error_of_any_gain():
    rng = np.random.default_rng(0)
    x = random_gaussians(rng)
    H, _, R, innovation = random_measurements(rng)
    K = rng.normal(size=(COUNT, SIZE, CHANNELS))
    corrected = x.correct(K, x.P @ H.mT, H @ x.L, innovation, H @ x.P @ H.mT + R)

    gain = block_diag(*K)
    kept = np.eye(COUNT * SIZE) - gain @ block_diag(*H)
    expected = kept @ joint_covariance(x) @ kept.T + gain @ block_diag(*R) @ gain.T
    assert joint_covariance(corrected) == pytest.approx(expected)
    assert corrected.m.ravel() == pytest.approx(x.m.ravel() + gain @ innovation.ravel())


def test_mixing_matches_the_moments_of_a_mixture():
    rng = np.random.default_rng(0)
    x = random_gaussians(rng)
    weights = rng.dirichlet(np.ones(COUNT), 2)
    mixed = x.mix(weights)
    for index, shares in enumerate(weights):
        between = np.cov(x.m.T, aweights=shares, ddof=0)
        assert mixed.m[index] == pytest.approx(np.average(x.m, 0, shares))
        assert mixed.P[index] == pytest.approx(np.average(x.P, 0, shares) + between)
        assert mixed.L[index] == pytest.approx(np.average(x.L, 0, shares))


def test_compression_keeps_each_marginal_and_the_ties_of_the_kept_factors():
    rng = np.random.default_rng(0)
    x = random_gaussians(rng)
    basis = stats.ortho_group.rvs(FACTORS, random_state=rng)
    fewer = x.keep_factors(basis, 2)
    dropped = x.L.reshape(-1, FACTORS) @ basis[:, 2:]
    between_things = 1 - block_diag(*np.ones((COUNT, SIZE, SIZE)))
    assert fewer.L.shape[-1] == 2
    assert joint_covariance(fewer) == pytest.approx(joint_covariance(x) - between_things * (dropped @ dropped.T))
    assert fewer.with_factors(9).variances().ravel() == pytest.approx(joint_covariance(x).diagonal())


@pytest.mark.parametrize("scale", [1e-12, 1, 1e6])
def test_inversion_by_cofactors_agrees_with_lapack(scale):
    matrices = scale * random_covariances(np.random.default_rng(0), 6, 3).reshape(2, 3, 3, 3)
    inverses, determinants = invert(matrices)
    np.testing.assert_allclose(inverses, np.linalg.inv(matrices))
    np.testing.assert_allclose(determinants, np.linalg.det(matrices))


@pytest.mark.parametrize("dimensions", [1, 2, 3])
@pytest.mark.parametrize("tail", [1, 5, 300])
def test_students_density_agrees_with_scipy(tail, dimensions):
    rng = np.random.default_rng(0)
    scale = random_covariances(rng, 1, dimensions)[0]
    points = 3 * rng.normal(size=(20, dimensions))
    distances_squared = np.vecdot(points @ np.linalg.inv(scale), points)
    densities = student_density(distances_squared, np.linalg.det(scale), tail, dimensions)
    np.testing.assert_allclose(densities, stats.multivariate_t(shape=scale, df=tail).pdf(points))


@pytest.mark.parametrize("tail", [2, 5])
def test_students_density_integrates_to_one(tail):
    total, _ = integrate.quad(lambda radius: 4 * np.pi * radius**2 * student_density(radius**2, 1.0, tail), 0, np.inf)
    assert total == pytest.approx(1)


@pytest.mark.parametrize("distance", [0.1, 2, 6])
def test_students_weight_is_the_posterior_mean_of_the_precision(distance):
    def moment(power):
        def integrand(u):
            return u**power * stats.gamma.pdf(u, 2.5, scale=1 / 2.5) * u**1.5 * np.exp(-u * distance**2 / 2)

        return integrate.quad(integrand, 0, 50)[0]

    assert student_weight(distance**2, tail=5) == pytest.approx(moment(1) / moment(0), rel=1e-4)


@pytest.mark.parametrize("spread", [0.15, 1.3])
@pytest.mark.parametrize(("squares", "count"), [(0, 0), (0, 3), (1e-9, 40), (2e-4, 0.5), (30, 5000)])
def test_the_likeliest_variance_maximises_the_posterior(squares, count, spread):
    median = 1e-5

    def cost(log_variance):
        log_likelihood = -(squares / np.exp(log_variance) + count * log_variance) / 2
        return -log_likelihood - stats.norm.logpdf(log_variance / 2, np.log(median) / 2, spread)

    best = optimize.minimize_scalar(cost, bounds=(-60, 10), options={"xatol": 1e-8})
    assert np.log(likeliest_variance(squares, count, median, spread)) == pytest.approx(best.x, abs=1e-4)


def enumerated_marginals(odds):
    """(tracks, detections + 1) probabilities that each track made each detection, or none."""
    tracks, detections = odds.shape
    padded = np.column_stack([odds, np.ones(tracks)])
    marginals = np.zeros(padded.shape)
    for choice in itertools.product(range(detections + 1), repeat=tracks):
        made = [column for column in choice if column < detections]
        if len(made) == len(set(made)):
            marginals[range(tracks), choice] += padded[range(tracks), choice].prod()
    return marginals / marginals.sum(1, keepdims=True)


def propagated_marginals(odds):
    weights = np.column_stack([odds * availabilities(odds), np.ones(len(odds))])
    return weights / weights.sum(1, keepdims=True)


@pytest.mark.parametrize("tree", [np.ones((1, 4)), np.ones((4, 1)), np.eye(4, 5) + np.eye(4, 5, 1)])
@pytest.mark.parametrize("magnitude", [0.1, 10, 1e20])
def test_belief_propagation_is_exact_on_trees(tree, magnitude):
    odds = magnitude * tree * np.random.default_rng(0).lognormal(0, 2, tree.shape)
    assert propagated_marginals(odds) == pytest.approx(enumerated_marginals(odds), abs=2e-3)


def test_belief_propagation_is_close_on_graphs_with_loops():
    problems = np.random.default_rng(0).lognormal(0, 2, (30, 4, 4))
    errors = [np.abs(propagated_marginals(odds) - enumerated_marginals(odds)).max() for odds in problems]
    assert np.mean(errors) < 0.08
    assert max(errors) < 0.25
