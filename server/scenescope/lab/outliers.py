"""§4.4: whether an object jumped, or its detection did."""

from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from scenescope.figures.chart import BLUE, GREEN, ORANGE, PINK, RED, Axis, Chart, Mark, bars, chart, line, vertical
from scenescope.lab.cubes import BOUNDS, CM, SIGMA_INLIER, raised
from scenescope.lab.definition import Experiment, Fact, Results, Slider, runs
from sgcore.arrays import Floats, Ints
from sgcore.inference.enumeration import Posterior, Variable, enumerate_posterior, even_odds
from sgcore.model import densities
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.likelihood import RobustDetector

_KAPPA = 500.0  # the thesis states none, but this gives its numbers
_INLIER, _OUTLIER = 0, 1
_SHARES = np.array([0.3, 1, 1.4])  # of the jump, for the three curves


def _log_terms(settings: ThesisSettings, jumps: Floats, places: Floats, fates: Ints) -> dict[str, Floats]:
    detector, poses = RobustDetector(settings, BOUNDS), raised(places)
    return {
        "walk": densities.log_pose_noise(poses, raised(np.zeros(1)), settings.sigma_walk, settings.kappa_walk),
        "detection": np.where(fates == _OUTLIER, detector.log_outlier, detector.log_inlier(raised(jumps), poses)),
    }


def _posterior(settings: ThesisSettings, jumps_cm: Floats, cells_per_sigma: float) -> Posterior:
    """Along the jump alone, as in the thesis. The trapezoid rule is all but exact at one cell to a normal's σ."""
    walk, inlier = settings.sigma_walk / CM, settings.sigma_inlier / CM
    narrowest, furthest = (walk**-2 + inlier**-2) ** -0.5, jumps_cm.max() * walk**2 / (walk**2 + inlier**2)
    places = np.arange(-5 * walk, max(furthest + 5 * narrowest, 5 * walk), narrowest / cells_per_sigma)
    free = [Variable.continuous("place", places), Variable.discrete("fate", 2)]
    return enumerate_posterior(partial(_log_terms, settings), free, [Variable.discrete("jump", jumps_cm)])


def _outlier_odds(settings: ThesisSettings, jumps_cm: Floats) -> Floats:
    fates = _posterior(settings, jumps_cm, 1).marginal("fate").log_joint
    return fates[:, _OUTLIER] - fates[:, _INLIER]


def _places_chart(settings: ThesisSettings, jump_cm: float) -> Chart:
    jumps = jump_cm * _SHARES
    posterior, marks = _posterior(settings, jumps, 8), list[Mark]()
    places, doubts = posterior.marginal("place"), posterior.marginal("fate").density[:, _OUTLIER]
    for jump, density, doubt in zip(jumps, places.density, doubts, strict=True):
        colour = GREEN if doubt < 0.1 else RED if doubt > 0.9 else BLUE
        label = f"{jump:.3g} cm: {doubt:.0%} outlier"
        marks += [vertical(jump, colour=colour), line(places.free[0].values, density, label, colour)]
    walk = settings.sigma_walk / CM
    across = Axis("True place", "cm", -3 * walk, max(1.05 * jumps[-1], 3 * walk))
    return chart(f"Walk {walk:.3g} cm; dashed is where it was seen", across, Axis("Density", "per cm", least=0), marks)


@runs(
    Experiment(
        "fig4-7",
        "4-7",
        "A jump or an outlier",
        "A detection leaps away from an object. Under a tight walk it is soon called an outlier. Under a broad one the "
        "model believes a leap of five deviations, because a sharp detector outweighs an unlikely step.",
        "The log densities are §4.4's. The tight walk's even odds come at 9.33 cm, where the thesis says about 9.6.",
        [
            Slider("sigma_tight_cm", "Tight walk", "cm", 1, 0.5, 5, "The deviation of a step.", log=True),
            Slider(
                "jump_tight_cm", "Jump, tight walk", "cm", 9.3, 1, 40, "Drawn at 0.3, 1 and 1.4 times this.", log=True
            ),
            Slider("sigma_broad_cm", "Broad walk", "cm", 10, 2, 20, "The deviation of a step.", log=True),
            Slider(
                "jump_broad_cm", "Jump, broad walk", "cm", 50, 5, 100, "Drawn at 0.3, 1 and 1.4 times this.", log=True
            ),
            replace(SIGMA_INLIER, default=1, least=0.5),
            Slider("p_outlier", "Outliers", "", 0.1, 0.001, 0.9, "The prior probability of an outlier.", log=True),
        ],
    )
)
def jump(
    sigma_tight_cm: float,
    jump_tight_cm: float,
    sigma_broad_cm: float,
    jump_broad_cm: float,
    sigma_inlier_cm: float,
    p_outlier: float,
) -> Results:
    base = ThesisSettings(sigma_inlier=sigma_inlier_cm * CM, p_outlier=p_outlier, kappa_walk=_KAPPA)
    tight, broad = (replace(base, sigma_walk=sigma * CM) for sigma in (sigma_tight_cm, sigma_broad_cm))
    curves, facts = [], []
    for name, settings, colour in (("tight", tight, PINK), ("broad", broad, ORANGE)):
        spread = np.hypot(settings.sigma_walk, settings.sigma_inlier) / CM
        jumps = spread * np.r_[0, np.linspace(4, 8, 49)]
        known = _outlier_odds(settings, jumps)
        # The odds only grow with the jump, so the last of them stands for the rest of the axis.
        label = f"walk {settings.sigma_walk / CM:.3g} cm"
        curves.append((np.append(jumps, 1e3), scipy.special.expit(np.append(known, known[-1])), label, colour))
        even = even_odds(partial(_outlier_odds, settings), jumps, known)
        facts.append(Fact(f"even_odds_{name}_cm", f"Even odds, {label}", even, "cm"))

    terms = _log_terms(broad, np.full(2, jump_broad_cm), np.array([0, jump_broad_cm]), np.array([_OUTLIER, _INLIER]))
    totals, places = sum(terms.values(), np.zeros(2)), np.arange(3)
    hypotheses = [("stayed", "it stayed: an outlier", RED, -0.19), ("jumped", "it jumped: an inlier", GREEN, 0.19)]
    columns = []
    for index, (name, label, colour, shift) in enumerate(hypotheses):
        columns.append(
            bars(places + shift, [*(each[index] for each in terms.values()), totals[index]], label, colour, 0.36)
        )
        facts.append(Fact(f"log_density_{name}", f"Log density, {name}", float(totals[index]), "nats", "broad walk"))
    across = Axis("Jump", "cm", most=max(each[0][-2] for each in curves))
    parts = Axis("", categories=[*terms, "total"])
    return Results(
        [
            _places_chart(tight, jump_tight_cm),
            _places_chart(broad, jump_broad_cm),
            chart(
                "When a jump is disbelieved",
                across,
                Axis("Probability of an outlier", least=-0.02, most=1.02),
                [line(*each) for each in curves],
            ),
            chart(
                f"Two hypotheses of {jump_broad_cm:.3g} cm, under the broad walk",
                parts,
                Axis("Log density", "nats"),
                columns,
            ),
        ],
        facts,
    )
