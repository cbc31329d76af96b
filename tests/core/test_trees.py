import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import chisquare

from sgcore.geometry.graph import is_tree
from sgcore.inference import trees
from sgcore.inference.best_trees import ranked_trees


def random_weights(count, scale, seed):
    log_weights = np.random.default_rng(seed).normal(0, scale, (count, count + 1))
    np.fill_diagonal(log_weights, -np.inf)
    return log_weights


def every_tree(log_weights):
    count = len(log_weights)
    parents = np.array(list(itertools.product(range(-1, count), repeat=count)))
    parents = parents[is_tree(parents.T)]
    assert len(parents) == (count + 1) ** (count - 1)
    return parents, log_weights[np.arange(count), parents].sum(1)


@pytest.mark.parametrize(("count", "scale"), [(1, 1), (2, 1), (3, 1), (5, 1), (4, 30), (5, 300)])
@pytest.mark.parametrize("seed", range(3))
def test_exact_inference_agrees_with_listing_every_tree(count, scale, seed):
    log_weights = random_weights(count, scale, seed)
    parents, scores = every_tree(log_weights)
    expected = np.zeros_like(log_weights)
    np.add.at(
        expected, (np.tile(np.arange(count), (len(parents), 1)), parents), np.exp(scores - logsumexp(scores))[:, None]
    )
    assert trees.log_partition(log_weights) == pytest.approx(logsumexp(scores))
    assert trees.edge_probabilities(log_weights) == pytest.approx(expected, rel=1e-9, abs=1e-20)
    ranked = list(itertools.islice(ranked_trees(log_weights), 40))
    assert [score for _, score in ranked] == pytest.approx(np.sort(scores)[::-1][:40])
    assert len({tuple(tree) for tree, _ in ranked}) == len(ranked)


def test_two_huge_opposite_edges_do_not_cancel():
    huge, log_weights = 10**40, np.array([[-np.inf, 40 * np.log(10), 0], [40 * np.log(10), -np.inf, np.log(3)]])
    total = Fraction(3 + huge * 3 + huge)
    assert trees.log_partition(log_weights) == pytest.approx(np.log(float(total)), abs=1e-12)
    assert trees.edge_probabilities(log_weights)[0] == pytest.approx([0, 0.75, 0.25])


@pytest.mark.parametrize("scale", [0.7, 25])
def test_samples_are_exact(scale):
    log_weights, draws = random_weights(4, 0.7, 5), 20_000
    log_weights[[0, 1, 2, 3], [1, 0, 3, 2]] += scale  # tight pairs, which trap a random walk
    parents, scores = every_tree(log_weights)
    drawn, log_partitions = trees.draw_trees(np.repeat(log_weights[..., None], draws, -1), np.random.default_rng(0))
    counts, expected = (drawn.T[:, None] == parents).all(-1).sum(0), draws * np.exp(scores - logsumexp(scores))
    assert counts.sum() == draws
    assert log_partitions == pytest.approx(np.full(draws, logsumexp(scores)))
    common = expected > 5
    assert chisquare(counts[common], expected[common] * counts[common].sum() / expected[common].sum()).pvalue > 1e-3
    assert counts[~common].sum() <= 3 * expected[~common].sum() + 3
