import numpy as np
import pytest
from scipy import stats

from sgcore.inference.enumeration import Variable, enumerate_posterior, even_odds, inner_mode


@pytest.mark.parametrize("seed", range(5))
def test_a_correlated_normal_has_its_own_evidence_moments_and_mode(seed):
    rng = np.random.default_rng(seed)
    mean, sigmas, correlation = rng.uniform(-1, 1, 2), rng.uniform(0.3, 1, 2), rng.uniform(-0.9, 0.9)
    normal = stats.multivariate_normal(mean, np.outer(sigmas, sigmas) * [[1, correlation], [correlation, 1]])

    def log_terms(x, y):
        return {"normal": normal.logpdf(np.c_[x, y]), "constant": 2.5}

    uneven = np.sinh(np.linspace(-2.7, 2.7, 301))
    free = [Variable.continuous("x", np.linspace(-7, 7, 101)), Variable.continuous("y", uneven)]
    posterior = enumerate_posterior(log_terms, free)
    assert posterior.log_evidence == pytest.approx(2.5, abs=1e-3)
    assert posterior.marginal("y").density == pytest.approx(stats.norm(mean[1], sigmas[1]).pdf(uneven), abs=1e-3)
    assert posterior.moments("x") == pytest.approx((mean[0], sigmas[0]), abs=1e-4)
    assert inner_mode(log_terms, posterior) == pytest.approx(mean, abs=1e-3)


def test_each_given_value_has_a_posterior_of_its_own():
    """A coin that is fair or always shows heads, after some heads in a row."""
    heads = np.arange(5)
    posterior = enumerate_posterior(
        lambda heads, is_fair: {"tosses": -np.log(2) * heads * is_fair},
        [Variable.discrete("is fair", 2)],
        [Variable.discrete("heads", heads)],
    )
    assert posterior.density[:, 1] == pytest.approx(1 / (1 + 2.0**heads))


def test_a_slope_has_no_inner_mode_and_odds_that_never_turn_are_never_even():
    def slope(x):
        return {"slope": x}

    grid = np.linspace(0, 3, 10)
    assert inner_mode(slope, enumerate_posterior(slope, [Variable.continuous("x", grid)])) is None
    assert even_odds(np.exp, grid, np.exp(grid)) is None
    assert even_odds(np.cos, grid, np.cos(grid)) == pytest.approx(np.pi / 2, abs=1e-5)
