import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import scenescope
from scenescope import At
from scenescope.inquiry import Inquiry
from sgcore.geometry.graph import is_tree
from sgcore.inference.best_trees import ranked_trees
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import Prior
from tests.runs.samples import stack_sequence


def test_why_not_measures_the_gap_and_the_offset_that_the_scene_was_built_with(run):
    inquiry = Inquiry(run)
    answer = inquiry.why_not(At(30), "top", "base")
    assert answer.asked.gap == approx(0, abs=0.012)
    assert answer.asked.offset == approx(0.03, abs=0.012)
    assert answer.asked.tilt < 0.15
    for child, parent in itertools.permutations([*inquiry.belief(At(30)).names, "world"], 2):
        if child not in ("world", "table"):
            why = inquiry.why_not(At(30), child, parent).waterfall
            assert sum(term.nats for term in why.terms) == approx(why.total)
            assert np.isfinite(why.total) and "nats" in why.sentence


def test_the_default_presets_answer_is_in_the_terms_of_its_own_particles(tmp_path):
    inquiry = Inquiry(scenescope.track(stack_sequence(), tmp_path, preset="default"))
    belief = inquiry.belief(At(9))
    block, terms = belief.snapshot.blocks[belief.names.index("top")], inquiry.why_not(At(9), "top", "base").asked.terms
    best = block.log_weights.argmax()
    assert terms == approx({key: block.terms[key][best] for key in ("support", "offset", "tilt", "gap")})

    on_table = inquiry.why_not(At(9), "top", "table")
    assert on_table.asked.gap == approx(0.1, abs=0.01)
    assert "less likely than being on base, mostly by the gap" in on_table.waterfall.sentence
    assert not inquiry.why_not(At(9), "base", "top").asked.is_considered
    for index in range(12):
        edges = inquiry.edges(At(index))
        assert_allclose(edges.exact, edges.sampled, atol=3e-3)


def test_the_thesis_presets_answer_is_its_edge_weight_and_its_particles_near_the_exact_edges(tmp_path):
    inquiry = Inquiry(scenescope.track(stack_sequence(3), tmp_path, particles=1500, sweeps=0, resample_below=0))
    belief = inquiry.belief(At(0))
    prior = Prior.of(inquiry.run.scene, ThesisSettings())
    weight = prior.log_edge_weights(belief.means[:, None])[1, 0, 0] - prior.log_floating
    assert inquiry.why_not(At(0), "top", "base").asked.nats == approx(weight)
    edges = inquiry.edges(At(0))
    assert 0.1 < edges.exact[1, 0] < 0.9  # with no table, either may rest on the other
    assert_allclose(edges.sampled, edges.exact, atol=0.08)


def test_markov_dynamics_have_no_exact_edges(tmp_path):
    edges = Inquiry(scenescope.track(stack_sequence(3), tmp_path, dynamics="markov")).edges(At(2))
    assert edges.exact is None and "Markov" in edges.sentence


@pytest.mark.parametrize("seed", range(12))
def test_ranked_trees_are_all_the_trees_in_order(seed):
    rng = np.random.default_rng(seed)
    weights = rng.normal(0, 3, (5, 6))
    weights[:, :5] += 2 * weights[:, :5].T + 3 * (seed % 3)  # mutual edges make cycles, and cycles of cycles
    weights[:, :5][(rng.random((5, 5)) < 0.2) | np.eye(5, dtype=bool)] = -np.inf
    every = np.array(list(itertools.product(range(-1, 5), repeat=5))).T
    totals = np.take_along_axis(weights, every[:, is_tree(every)], 1).sum(0)
    assert_allclose([total for _, total in ranked_trees(weights)], np.sort(totals[np.isfinite(totals)])[::-1])
