"""§4.2.3: the reversible-jump sampler against the enumeration."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy

from scenescope.figures.chart import BLUE, GREEN, MUTED, ORANGE, Axis, band, chart, dots, horizontal, line
from scenescope.lab.cubes import CM, FLOATING, SIGMA_SLACK, graphs_at, prior_of, structures_of
from scenescope.lab.definition import Experiment, Fact, Results, Slider, runs
from scenescope.lab.structure import CONTACT, GAP, log_odds_of_contact, structure_posterior
from sgcore.arrays import Floats, Ints, draw_index
from sgcore.geometry.graph import SceneGraphs
from sgcore.inference.enumeration import Posterior
from sgcore.inference.moves import reversible_jump
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.prior import FACE_PAIRS

_GAPS = np.array([0, 1, 2, 3, *np.linspace(3.4, 5, 9), 5.5, 6, 7])  # in σ slack: most are where the answer is in doubt
_DOUBT = 0.01  # a sampler that has mixed is called wrong in at most this share of seeds


@runs(
    Experiment(
        "fig4-3",
        "4-3",
        "The sampler, checked",
        "Reversible-jump moves should land on the enumerated curve, within the scatter of so few particles. They do, "
        "whether they propose likely faces, as the thesis's listing does, or any faces, as our filter does.",
        "The thesis reports agreement for 100 particles after 3 sweeps, and so do we. With any of the 36 pairs of "
        "faces proposed, it takes dozens of sweeps.",
        [
            Slider("particles", "Particles", "", 100, 10, 300, "Independent chains at each gap.", log=True, whole=True),
            Slider(
                "sweeps_likely", "Sweeps, likely faces", "", 3, 0, 10, "Each proposes once to each cube.", whole=True
            ),
            Slider("sweeps_any", "Sweeps, any faces", "", 100, 0, 200, "Each proposes once to each cube.", whole=True),
            SIGMA_SLACK,
            Slider("seed", "Seed", "", 0, 0, 99, "The same seed gives the same result.", whole=True),
        ],
    )
)
def sampler(particles: int, sweeps_likely: int, sweeps_any: int, sigma_slack_cm: float, seed: int) -> Results:
    settings, gaps = ThesisSettings(sigma_slack=sigma_slack_cm * CM), sigma_slack_cm * _GAPS
    posterior, fine = structure_posterior(settings, gaps), np.linspace(0, gaps[-1], 100)
    exact, curve = (
        scipy.special.expit(log_odds_of_contact(posterior)),
        scipy.special.expit(log_odds_of_contact(structure_posterior(settings, fine))),
    )
    below = scipy.special.bdtr(np.arange(particles + 1)[:, None], particles, curve)
    low, high = ((below < share).sum(0) / particles for share in (0.025, 0.975))
    chance = float(np.sqrt(np.mean(exact * (1 - exact)) / particles))

    marks = [band(fine, low, high, "95% of exact samples", BLUE), line(fine, curve, "enumerated", BLUE)]
    errors = [horizontal(chance, "Monte Carlo error", MUTED)]
    facts = [Fact("monte_carlo_error", "Monte Carlo error", chance, note="root mean square, expected")]
    for faces, sweeps, colour, size in (("any", sweeps_any, GREEN, 8), ("likely", sweeps_likely, ORANGE, 5)):
        rng = np.random.default_rng([seed, faces == "likely"])
        counts = np.array(list(_contacts(settings, posterior, particles, sweeps, faces == "likely", rng)))
        error = np.sqrt(np.mean((counts / particles - exact) ** 2, 1))
        marks.append(dots(gaps, counts[-1] / particles, f"{faces} faces", colour, size))
        errors.append(line(np.arange(1, sweeps + 1), error[1:], f"{faces} faces", colour))
        # Each count is binomial if the chains have mixed; Bonferroni's bound joins the tests.
        tail = np.minimum(
            scipy.special.bdtr(counts[-1], particles, exact), scipy.special.bdtrc(counts[-1] - 1, particles, exact)
        )
        p_value = min(2 * len(gaps) * float(tail.min()), 1.0)
        verdict = "agrees with the enumeration" if p_value > _DOUBT else "differs from the enumeration"
        facts.append(Fact(f"error_{faces}", f"Error, {faces} faces", float(error[-1]), note=verdict))
        facts.append(Fact(f"p_value_{faces}", f"p-value, {faces} faces", p_value, note="of the worst gap"))
    sweeps_axis = Axis("Sweeps", least=1, most=max(sweeps_any, sweeps_likely, 10), log=True)
    return Results(
        [
            chart("Sampled against enumerated", GAP, CONTACT, marks),
            chart("How soon the chains mix", sweeps_axis, Axis("Root mean square error", log=True), errors),
        ],
        facts,
    )


def _contacts(
    settings: ThesisSettings,
    posterior: Posterior,
    particles: int,
    sweeps: int,
    informed: bool,
    rng: np.random.Generator,
) -> Iterator[Ints]:
    """How many chains at each gap are in contact, at the start and after each sweep. They start from uniform trees."""
    prior, gaps = prior_of(settings), posterior.variable("gap").values
    rows = np.arange(len(gaps)).repeat(particles)
    # No move changes a pose, so each structure's density is looked up, not worked out in every sweep.
    table = posterior.log_joint - posterior.log_joint[:, [FLOATING]]
    face_odds = np.stack([table[rows, 1 + FACE_PAIRS :].T, table[rows, 1 : 1 + FACE_PAIRS].T], 1)
    face_odds = np.maximum(face_odds, face_odds.max(0) - 40)  # any proposal is valid, and underflow is slow

    def log_edges(graphs: SceneGraphs) -> Floats:
        return table[rows, structures_of(graphs)]

    graphs = graphs_at(gaps[rows], 1 + draw_index(face_odds[:, 1], rng))
    faces = np.stack([graphs.faces[::-1, 1], graphs.faces[:, 1]], 1)
    graphs = replace(graphs, parents=prior.draw_trees(len(rows), rng), faces=faces)
    for sweep in range(sweeps + 1):
        if sweep:
            proposal = (lambda _: face_odds) if informed else None
            graphs, _ = reversible_jump(graphs, log_edges, lambda _: prior.log_tree, prior.fixed, rng, proposal)
        yield graphs.in_contact.any(0).reshape(len(gaps), -1).sum(1)
