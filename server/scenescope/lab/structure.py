"""§4.2: whether one cube rests on another, as the gap between them closes."""

from functools import partial

import numpy as np
import scipy

from scenescope.figures.chart import BLUE, GREEN, MUTED, ORANGE, PINK, RED, Axis, chart, dots, line
from scenescope.lab.cubes import CM, FLOATING, SIGMA_SLACK, STACKED, STRUCTURES, UPPER, graphs_at, prior_of
from scenescope.lab.definition import Experiment, Fact, Results, Slider, runs
from sgcore.arrays import Floats, Ints, log_sum_exp
from sgcore.inference.enumeration import Posterior, Variable, enumerate_posterior, even_odds
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.dynamics import MarkovTrees

GAP = Axis("Gap between the cubes", "cm")
CONTACT = Axis("Probability of contact", least=-0.02, most=1.02)
_START_CM, _FRAMES = 10.0, 30
_KAPPA = 500.0  # the thesis states none for a turn; this is the one that gives §4.4's numbers


def structure_posterior(settings: ThesisSettings, gaps_cm: Floats) -> Posterior:
    """Over every tree and pair of faces, given each gap."""
    prior = prior_of(settings)

    def log_terms(gaps: Floats, structures: Ints) -> dict[str, Floats | float]:
        return {"tree": prior.log_tree, "poses": prior.log_edges(graphs_at(gaps, structures)).sum(0)}

    return enumerate_posterior(
        log_terms, [Variable.discrete("structure", STRUCTURES)], [Variable.discrete("gap", gaps_cm)]
    )


def log_odds_of_contact(posterior: Posterior) -> Floats:
    return log_sum_exp(np.delete(posterior.log_joint, FLOATING, -1)) - posterior.log_joint[..., FLOATING]


def _still_odds(settings: ThesisSettings, gaps_cm: Floats) -> Floats:
    return log_odds_of_contact(structure_posterior(settings, gaps_cm))


@runs(
    Experiment(
        "fig4-1",
        "4-1",
        "Contact or not",
        "Two cubes are seen with a gap between them. The model is sure that they touch up to about four times σ slack, "
        "and then that they do not. The doubt that stays under a wide σ slack is a contact between two side faces.",
        "The thesis finds the same sharp cut-off, which a wider σ slack moves out. Its text gives no gaps to compare.",
        [
            SIGMA_SLACK,
            Slider("sigma_sliding_cm", "σ sliding", "cm", 25, 2, 100, "How far off centre a child lies.", log=True),
            Slider(
                "kappa_slack", "κ slack", "", 500, 10, 20_000, "Higher keeps touching faces more parallel.", log=True
            ),
        ],
    )
)
def still(sigma_slack_cm: float, sigma_sliding_cm: float, kappa_slack: float) -> Results:
    curves, odds, marks, facts = [], [], [], []
    widest = max(12, 10 * sigma_slack_cm)
    for name, factor, colour in (("half", 0.5, BLUE), ("given", 1, ORANGE), ("double", 2, GREEN)):
        sigma, label = factor * sigma_slack_cm, f"σ slack {factor * sigma_slack_cm:.3g} cm"
        settings = ThesisSettings(
            sigma_slack=sigma * CM, sigma_sliding_xy=sigma_sliding_cm * CM, kappa_slack=kappa_slack
        )
        gaps = np.union1d(np.linspace(0, min(6 * sigma, widest), 70), np.linspace(0, widest, 21))
        known = _still_odds(settings, gaps)
        even = even_odds(partial(_still_odds, settings), gaps, known)
        curves.append(line(gaps, scipy.special.expit(known), label, colour))
        odds.append(line(gaps, known, label, colour))
        marks.append(dots([] if even is None else [even], [] if even is None else [0.5], colour=colour, size=7))
        facts.append(Fact(f"even_odds_at_{name}_sigma_cm", f"Even odds, {label}", even, "cm"))
    return Results(
        [
            chart("The posterior", GAP, CONTACT, [*curves, *marks]),
            chart(
                "Why it is so sharp: the log odds are a parabola",
                GAP,
                Axis("Log odds of contact", "nats", -15),
                odds,
            ),
        ],
        facts,
    )


def _moving_odds(sigmas_cm: tuple[float, float], sigma_slack_cm: float, step_cm: float, gaps_cm: Floats) -> Floats:
    """Each frame's structure is new, and the step into that frame is the walk of that structure."""
    prior = prior_of(ThesisSettings(sigma_slack=sigma_slack_cm * CM))

    def log_terms(gaps: Floats, structures: Ints) -> dict[str, Floats]:
        before, now = graphs_at(gaps + step_cm, structures), graphs_at(gaps, structures)
        floating, sliding = (MarkovTrees(prior, before, sigma * CM, _KAPPA).log_walk(now)[UPPER] for sigma in sigmas_cm)
        return {"walk": np.where(structures == FLOATING, floating, sliding)}

    free, given = Variable.discrete("structure", [FLOATING, STACKED]), Variable.discrete("gap", gaps_cm)
    return log_odds_of_contact(enumerate_posterior(log_terms, [free], [given]))


@runs(
    Experiment(
        "fig4-2",
        "4-2",
        "Contact in motion",
        "One cube is lowered through another. Every walk here explains the motion, yet the tighter of the floating and "
        "the sliding walk wins, and so decides when contact is believed: the Bayesian Occam's razor.",
        "As in the thesis, contact is likeliest when sliding is the tighter walk (blue) and least likely when floating "
        "is (orange). Its text does not give its deviations, so the widths may differ.",
        [
            Slider("sigma_tight_cm", "Tight walk", "cm", 1, 0.3, 10, "The deviation of a step, in a frame.", log=True),
            Slider("sigma_broad_cm", "Broad walk", "cm", 5, 0.3, 30, "The deviation of a step, in a frame.", log=True),
            SIGMA_SLACK,
            Slider("step_cm", "Step", "cm", 0.67, 0.35, 2, "How far the cube is lowered in each frame."),
        ],
    )
)
def moving(sigma_tight_cm: float, sigma_broad_cm: float, sigma_slack_cm: float, step_cm: float) -> Results:
    frames, walks = np.linspace(0, _FRAMES, 241), {"tight": sigma_tight_cm, "broad": sigma_broad_cm}
    gaps, curves, facts = _START_CM - step_cm * frames, [], []
    pairs = (("broad", "tight", BLUE), ("broad", "broad", GREEN), ("tight", "tight", PINK), ("tight", "broad", RED))
    for floating, sliding, colour in pairs:
        odds = partial(_moving_odds, (walks[floating], walks[sliding]), sigma_slack_cm, step_cm)
        label = f"floating {walks[floating]:.3g}, sliding {walks[sliding]:.3g} cm"
        curves.append(line(frames, scipy.special.expit(odds(gaps)), label, colour))
        reach = np.linspace(0, 10 * sigma_slack_cm, 41)
        name, even = f"even_odds_{floating}_floating_{sliding}_sliding_cm", even_odds(odds, reach, odds(reach))
        facts.append(Fact(name, label.capitalize(), even, "cm", "the gap at even odds" if even else "never even odds"))
    unmoved = _still_odds(ThesisSettings(sigma_slack=sigma_slack_cm * CM), gaps[::2])
    curves.append(line(frames[::2], scipy.special.expit(unmoved), "still scene (Fig. 4-1)", MUTED, dashed=True))
    title = f"The gap starts at {_START_CM:g} cm and is zero at frame {_START_CM / step_cm:.0f}"
    return Results([chart(title, Axis("Frame", whole=True), CONTACT, curves)], facts)
