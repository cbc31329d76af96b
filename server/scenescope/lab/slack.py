"""§4.3: where the model puts a cube that it believes to rest on another, but sees above it."""

from dataclasses import replace
from functools import partial

import numpy as np

from scenescope.figures.chart import (
    BLUE,
    GREEN,
    MUTED,
    ORANGE,
    RED,
    Axis,
    Chart,
    Mark,
    chart,
    dots,
    heat_map,
    horizontal,
    line,
    vertical,
)
from scenescope.lab.cubes import BOUNDS, CM, SIGMA_INLIER, SIGMA_SLACK, STACKED, UPPER, graphs_at, prior_of
from scenescope.lab.definition import Experiment, Fact, Results, Slider, runs
from sgcore.arrays import Floats
from sgcore.inference.enumeration import Posterior, Variable, enumerate_posterior, inner_mode
from sgcore.model.settings import ThesisSettings
from sgcore.model.thesis.likelihood import RobustDetector

_SEEN = Slider("seen_cm", "Seen gap", "cm", 5, 0.5, 10, "How far above the lower cube the upper one is detected.")
_RATE = Slider("rate_per_cm", "Rate", "1/cm", 0.2, 0.05, 2, "Of the hyperprior: 1 / the mean of σ slack.", log=True)
_SHARES = ((0.2, BLUE), (0.6, ORANGE), (1.0, GREEN))  # of the seen gap, for the three curves
_TRUE_GAP, _DENSITY = Axis("True gap", "cm"), Axis("Posterior density", "per cm", least=0)


def _log_terms(
    settings: ThesisSettings, seen: Floats | float, gaps: Floats, sigmas: Floats | None = None
) -> dict[str, Floats]:
    prior = replace(prior_of(settings), gap_sigmas=None if sigmas is None else sigmas * CM)
    graphs, detected = graphs_at(gaps, STACKED), graphs_at(seen + 0 * gaps, STACKED).poses[UPPER]
    detection = RobustDetector(settings, BOUNDS).log_density(detected, graphs.poses[UPPER])
    return {"contact": prior.log_edges(graphs)[UPPER], "detection": detection}


def _settings(
    sigma_inlier_cm: float, *, sigma_slack_cm: float = 1.0, rate_per_cm: float | None = None
) -> ThesisSettings:
    fixed = ThesisSettings(sigma_inlier=sigma_inlier_cm * CM, p_outlier=0, sigma_slack=sigma_slack_cm * CM)
    return (
        fixed if rate_per_cm is None else replace(fixed, slack_prior="exponential", sigma_slack_mean=CM / rate_per_cm)
    )


def _gap_posterior(settings: ThesisSettings, seen_cm: float) -> Posterior:
    """Given each of the three seen gaps."""
    margin = 5 * settings.sigma_inlier / CM
    gap = Variable.continuous("gap", np.linspace(-margin, seen_cm + margin, 501))
    seen = Variable.discrete("seen", [share * seen_cm for share, _ in _SHARES])
    return enumerate_posterior(partial(_log_terms, settings), [gap], [seen])


def _gap_chart(title: str, posterior: Posterior) -> Chart:
    gaps, marks = posterior.variable("gap").values, list[Mark]()
    for seen, density, (_, colour) in zip(posterior.variable("seen").values, posterior.density, _SHARES, strict=True):
        marks += [vertical(seen, colour=colour), line(gaps, density, f"seen at {seen:.3g} cm", colour)]
    return chart(title, _TRUE_GAP, _DENSITY, marks)


def _gap_facts(posterior: Posterior) -> list[Fact]:
    (mean, deviation), seen = (each[-1] for each in posterior.moments("gap")), posterior.variable("seen").values[-1]
    return [
        Fact("mean_gap_cm", "Mean gap", float(mean), "cm", f"seen at {seen:.3g} cm"),
        Fact("mean_over_seen", "Mean over seen", float(mean / seen)),
        Fact("deviation_cm", "Deviation", float(deviation), "cm"),
    ]


def _joint(settings: ThesisSettings, seen_cm: float) -> tuple[Posterior, tuple[float, ...] | None]:
    """Over the gap and σ slack; and its mode, but for the spike where both are zero."""
    sigma_inlier, log_terms = settings.sigma_inlier / CM, partial(_log_terms, settings, seen_cm)
    gap = Variable.continuous("gap", seen_cm + sigma_inlier * np.linspace(-6, 4, 81))
    sigma = Variable.continuous("sigma", np.linspace(0, 2.4 * (seen_cm + sigma_inlier), 81)[1:])
    posterior = enumerate_posterior(log_terms, [gap, sigma])
    return posterior, inner_mode(log_terms, posterior)


@runs(
    Experiment(
        "fig4-4",
        "4-4",
        "The gap in a contact",
        "A cube is known to rest on another but is seen above it. The model believes neither: it puts the cube in "
        "between, at a place that explains the detection badly.",
        "As in the thesis, each posterior is normal and falls short of its dashed line, here by a fifth.",
        [_SEEN, SIGMA_SLACK, SIGMA_INLIER],
    )
)
def fixed(seen_cm: float, sigma_slack_cm: float, sigma_inlier_cm: float) -> Results:
    posterior = _gap_posterior(_settings(sigma_inlier_cm, sigma_slack_cm=sigma_slack_cm), seen_cm)
    return Results(
        [_gap_chart("The gap, given a contact; dashed is where it was seen", posterior)], _gap_facts(posterior)
    )


@runs(
    Experiment(
        "fig4-5",
        "4-5",
        "A hyperprior over the slack",
        "If σ slack is itself unknown, a wide gap is evidence of a wide σ slack, and the cube is believed to be nearly "
        "where it was seen. The thesis preset does this with slack_prior: exponential.",
        "The mode lies by the dashed line, as the thesis's star does. It is only a local mode: the density grows "
        "without bound as the gap and σ slack both go to zero.",
        [_SEEN, _RATE, SIGMA_INLIER, replace(SIGMA_SLACK, title="σ slack, if fixed")],
    )
)
def hyperprior(seen_cm: float, rate_per_cm: float, sigma_inlier_cm: float, sigma_slack_cm: float) -> Results:
    settings = _settings(sigma_inlier_cm, rate_per_cm=rate_per_cm)
    joint, mode = _joint(settings, seen_cm)
    (gap, sigma), relative = joint.free, np.exp(joint.log_joint - joint.log_joint.max())
    heat = heat_map(sigma.values, gap.values, relative.T, Axis("Density over its peak", least=0, most=1))
    marks = [horizontal(seen_cm, "seen", RED), *([dots(mode[1], mode[0], "mode", BLUE, 9)] if mode else [])]
    summed = _gap_posterior(settings, seen_cm)
    plain = _gap_posterior(_settings(sigma_inlier_cm, sigma_slack_cm=sigma_slack_cm), seen_cm)
    gaps = summed.variable("gap").values
    curves = [
        vertical(seen_cm, "seen", RED),
        line(gaps, summed.density[-1], "hyperprior", GREEN),
        line(gaps, plain.density[-1], f"σ slack {sigma_slack_cm:.3g} cm", MUTED),
    ]
    missing = "" if mode else "none but the spike at zero"
    return Results(
        [
            chart("The gap and σ slack together", Axis("σ slack", "cm"), _TRUE_GAP, marks, heat),
            chart("The gap, with σ slack summed out", _TRUE_GAP, _DENSITY, curves),
        ],
        [
            Fact("mode_sigma_slack_cm", "Mode, σ slack", mode[1] if mode else None, "cm", missing),
            Fact("mode_gap_cm", "Mode, gap", mode[0] if mode else None, "cm", missing),
            _gap_facts(summed)[0],
        ],
    )


@runs(
    Experiment(
        "fig4-6",
        "4-6",
        "The gap at the best slack",
        "Fig. 4-4 again, with σ slack at the mode of Fig. 4-5: each posterior now lies on its detection. The price is "
        "that a wide gap no longer tells against a contact.",
        "As in the thesis, the posteriors move onto their dashed lines. The second chart, which sums over σ slack as "
        "the preset does, is ours; its spike at zero is the belief that the faces touch exactly.",
        [_SEEN, _RATE, SIGMA_INLIER],
    )
)
def at_the_mode(seen_cm: float, rate_per_cm: float, sigma_inlier_cm: float) -> Results:
    settings = _settings(sigma_inlier_cm, rate_per_cm=rate_per_cm)
    summed = _gap_chart("With σ slack summed out", _gap_posterior(settings, seen_cm))
    if (mode := _joint(settings, seen_cm)[1]) is None:
        return Results([summed], [Fact("sigma_slack_cm", "σ slack", None, "cm", "so small a gap has no mode but zero")])
    posterior = _gap_posterior(_settings(sigma_inlier_cm, sigma_slack_cm=mode[1]), seen_cm)
    charts = [_gap_chart(f"With σ slack held at {mode[1]:.3g} cm", posterior), summed]
    return Results(charts, [Fact("sigma_slack_cm", "σ slack", mode[1], "cm", "at the mode"), *_gap_facts(posterior)])
