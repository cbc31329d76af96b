"""The search against exhaustive listing, and its parts against sums and SciPy."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats
from sklearn.tree import ExtraTreeClassifier

from scenescope.rooms.trials import trial_of
from sgcore.grammar.cardinality import Cardinality
from sgcore.grammar.chart import Beam
from sgcore.grammar.forest import Forest
from sgcore.grammar.learning import learn
from sgcore.grammar.parsing import parse
from sgcore.grammar.problem import Problem
from tests.grammar import rooms
from tests.grammar.exhaustive import least_energy


def small_room(seed, count):
    """Some objects of a room, shaken so that no parse is obvious."""
    rng, whole = np.random.default_rng(seed), rooms.room(100 + seed, floor=False)
    chosen = np.roll(np.arange(len(whole.objects)), -rng.integers(4))[:count]
    shaken = [
        rooms.box(item.name, None, size, *(item.pose.position[:2] + rng.normal(0, 0.15, 2)), bottom)
        for item in (whole.objects[index] for index in chosen)
        for size in [item.shape.size * np.exp(rng.normal(0, 0.3, 3))]
        for bottom in [item.pose.position[2] - item.shape.size[2] / 2]
    ]
    return replace(whole, objects=tuple(shaken), hierarchy=())


@pytest.mark.parametrize(
    "method, terms, grouped",
    [
        ("hierarchy", "default", True),
        ("hierarchy", "default", False),
        ("hierarchy", "slides", True),
        ("flat", "default", True),
    ],
)
def test_the_search_finds_the_least_energy_of_all_hierarchies(method, terms, grouped):
    grammar = learn(rooms.training(floor=False, grouped=grouped), method, terms)
    nested = 0
    for seed in range(6):
        scene = small_room(seed, 3 + seed % 2)
        least, listed = least_energy(scene, grammar)
        parsed = parse(scene, grammar)
        assert listed >= len(grammar.terminals) ** 3
        assert parsed.energy == pytest.approx(least, abs=1e-6)
        nested += len(rooms.groups(parsed.scene)) > 1
    assert nested or method == "flat"


def test_a_beam_without_bounds_is_exact_and_too_narrow_a_one_is_not():
    grammar = learn(rooms.training(floor=False), terms="slides")
    scenes = [small_room(seed, 3) for seed in range(6, 14)]
    least = np.array([least_energy(scene, grammar)[0] for scene in scenes])
    assert [parse(scene, grammar, beam=Beam(10**6, 10**3)).energy for scene in scenes] == pytest.approx(least)
    assert (np.array([parse(scene, grammar, beam=Beam(1, 0)).energy for scene in scenes]) > least + 0.01).any()


def test_the_search_is_exact_where_pieces_may_or_may_not_be_one_thing():
    grammar, doubtful = learn(rooms.training(floor=False)), 0
    for seed in range(12):
        scene = trial_of(small_room(seed, 2), np.random.default_rng(seed), 0.002).scene
        problem = Problem.of(scene, grammar)
        if len(scene.objects) <= 5:
            doubtful += len(problem.atoms) > problem.things
            assert parse(scene, grammar).energy == pytest.approx(least_energy(scene, grammar)[0], abs=1e-6)
    assert doubtful


def test_the_nodes_terms_add_up_to_the_energy(grammar):
    parsed = parse(rooms.hidden(rooms.room(50)), grammar)
    assert sum(terms.total for terms in parsed.terms.values()) == pytest.approx(parsed.energy)
    for group in rooms.groups(parsed.scene).values():
        assert parsed.terms[group.name].t == max(len(group.members) - 1, 1)


def test_a_cardinality_is_a_distribution_over_counts():
    seen = {"one": [0, 20], "pairs": [10, 0, 10], "many": [1, 0, 0, 0, 2, 5, 0, 0, 0, 12]}
    counts = Cardinality.of(seen, 20, [*seen, "never"], np.full(4, 0.3))
    shares = np.array([[np.exp(-counts.energy(k, n) - special.gammaln(n + 1)) for n in range(80)] for k in range(4)])
    assert shares.sum(1) == pytest.approx(1, abs=1e-6)
    assert shares[0, 1] > 0.9 and shares[1, 1] < 0.1 and shares[2, 4:].sum() > 0.9 and 0 < shares[3, 1] < 0.02
    poisson = Cardinality.poisson(np.array([2.5]))
    assert [poisson.energy(0, n) + special.gammaln(n + 1) for n in range(9)] == pytest.approx(
        -stats.poisson.logpmf(range(9), 2.5)
    )


def test_the_census_prices_give_nearly_the_exact_marginals():
    counts = Cardinality.of({"a": [0, 0, 20], "b": [1, 18, 1], "c": [5, 5, 5, 3, 1, 1]}, 20, "abc", np.ones(3))
    own = np.random.default_rng(0).normal(0, 2, (3, 6))
    exact = np.zeros_like(own)
    for labels in itertools.product(range(3), repeat=6):
        energy = own[labels, range(6)].sum() + sum(counts.energy(k, labels.count(k)) for k in range(3))
        exact[labels, range(6)] += np.exp(-energy)
    exact /= exact.sum(0)
    assert np.abs(special.softmax(-own, 0) - exact).max() > 0.3
    assert special.softmax(-own - counts.prices(own), 0) == pytest.approx(exact, abs=0.08)


def test_the_stored_trees_vote_as_scikit_learns_do():
    rng = np.random.default_rng(0)
    seen, unseen, labels = rng.normal(0, 50, (5, 200)), rng.normal(0, 50, (5, 40)), rng.integers(4, size=200)
    forest = Forest.grow(seen, labels)
    trees = [
        ExtraTreeClassifier(max_features=0.3, random_state=s).fit(seen.T, labels) for s in range(len(forest.roots))
    ]
    assert forest.votes(unseen, 4).T == pytest.approx(np.mean([t.predict_proba(unseen.T) for t in trees], 0), abs=0.01)


def test_each_labels_sizes_have_a_density(grammar):
    """Over sorted sizes it would integrate to one, less the share that is kept for models not yet seen."""
    rng, label = np.random.default_rng(0), grammar.terminals.index("desk")
    proposal = stats.multivariate_normal(np.log(rooms.SIZES["desk"]), 0.25**2)
    samples = proposal.rvs(20_000, random_state=rng)
    is_sorted = (samples[:, 0] > samples[:, 2]) & (samples[:, 2] > samples[:, 1])
    weights = np.exp(grammar.sizes.log_densities(samples.T)[label] - proposal.logpdf(samples))
    assert 0.55 < (weights * is_sorted).mean() < 1
