import numpy as np
import pytest
from pytest import approx

import scenescope
from scenescope import At, UserError
from scenescope.inquiry import Inquiry
from tests.runs.samples import stack_sequence


def total(waterfall):
    return sum(term.nats for term in waterfall.terms)


def test_the_terms_sum_to_the_weight_at_every_stage(run):
    inquiry, at = Inquiry(run), At(0, 1)
    while at.index < 7:
        for table in inquiry.particles(at):
            for particle, log_weight in enumerate(table.log_weights):
                why = inquiry.why(at, table.block, particle)
                assert total(why) == approx(log_weight, abs=1e-9) == why.total
                assert not any("unexplained" in term.label for term in why.terms)
            rather = inquiry.why_rather(at, table.block, 0, particle)
            assert total(rather) == approx(table.log_weights[0] - log_weight, abs=1e-9)
        at = inquiry.step(at, "stage")


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_the_terms_between_two_structures_sum_to_their_log_odds(tmp_path, preset):
    inquiry = Inquiry(scenescope.track(stack_sequence(3), tmp_path, preset=preset))
    structures = inquiry.belief(At(2, 1)).structures if preset == "thesis" else inquiry.belief(At(2)).structures
    at = At(2, 1) if preset == "thesis" else At(2)
    assert len(structures) > 1
    for rank, other in enumerate(structures[1:], 2):
        why = inquiry.why_structure(at, 1, rank)
        assert total(why) == approx(np.log(structures[0].probability / other.probability), abs=1e-8) == why.total


def test_what_is_not_there_is_refused_by_name(run):
    inquiry = Inquiry(run)
    for ask in (
        lambda: inquiry.why(At(3), 9, 0),
        lambda: inquiry.why(At(3), 0, -1),
        lambda: inquiry.why_structure(At(3), 1, 99),
        lambda: inquiry.why_not(At(3), "topp", "base"),
        lambda: inquiry.why_not(At(3), "top", "top"),
    ):
        with pytest.raises(UserError):
            ask()


def test_a_smoothed_run_answers_what_it_can(tmp_path):
    inquiry = Inquiry(scenescope.track(stack_sequence(), tmp_path, preset="default", smooth=True))
    assert "--smooth" in inquiry.caveat(At(5))
    assert inquiry.why(At(5), 0, 0).terms
    with pytest.raises(UserError, match=r"cannot be answered.*--smooth"):
        inquiry.why_not(At(5), "top", "table")
    assert inquiry.edges(At(5)).exact is None
    assert inquiry.step(At(5), "move") == At(6)
    assert all(finding.suggestion is None for finding in inquiry.findings())
