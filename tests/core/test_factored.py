"""The linear-cost Gaussian against one dense Kalman filter."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from sgcore.inference.factored import Factored, Message, compress, condition, cross_matrices, shared_posterior

THINGS, SIZE, FACTORS = 5, 4, 7


def random_errors(rng):
    roots = rng.normal(size=(THINGS, SIZE, SIZE))
    return Factored(roots @ roots.mT, rng.normal(size=(THINGS, SIZE, FACTORS)))


def dense(errors):
    loadings = errors.loadings.reshape(THINGS * SIZE, -1)
    return block_diag(*errors.own) + loadings @ loadings.T


@pytest.mark.parametrize("seed", range(5))
def test_an_update_equals_the_dense_one(seed):
    rng = np.random.default_rng(seed)
    errors, rows = random_errors(rng), rng.normal(size=(THINGS, 2, SIZE))
    residuals, noise = rng.normal(size=(THINGS, 2)), rng.uniform(0.1, 1, (THINGS, 2))
    given = condition(errors, rows, rows @ errors.loadings, residuals, noise)
    factors, root = shared_posterior(Message.of(rows @ errors.loadings, residuals, given.precision))

    prior, joint_rows = dense(errors), block_diag(*rows)
    gain = prior @ joint_rows.T @ np.linalg.inv(joint_rows @ prior @ joint_rows.T + np.diag(noise.ravel()))
    assert (given.shift + given.errors.loadings @ factors).ravel() == pytest.approx(gain @ residuals.ravel())
    assert dense(Factored(given.errors.own, given.errors.loadings @ root)) == pytest.approx(
        prior - gain @ joint_rows @ prior
    )


def test_compression_keeps_every_marginal_and_all_that_the_camera_shares():
    rng = np.random.default_rng(0)
    errors, camera = random_errors(rng), rng.normal(size=(2, FACTORS))
    smaller, kept = compress(errors, np.ones(THINGS), camera, extra=1)
    assert kept.shape == (2, 3)
    assert kept @ kept.T == pytest.approx(camera @ camera.T)
    assert smaller.loadings @ kept.T == pytest.approx(errors.loadings @ camera.T)
    assert smaller.own + smaller.loadings @ smaller.loadings.mT == pytest.approx(
        errors.own + errors.loadings @ errors.loadings.mT
    )


def test_cross_matrices():
    a, b = np.random.default_rng(0).normal(size=(2, 3))
    assert cross_matrices(a) @ b == pytest.approx(np.cross(a, b))
