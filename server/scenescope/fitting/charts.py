"""A fit's figures: how it converged (the thesis's Fig. 5-2), and its residuals (Fig. 5-3)."""

from collections.abc import Iterator, Mapping

import numpy as np

from scenescope.figures.chart import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    Axis,
    Chart,
    Mark,
    chart,
    dots,
    histogram,
    horizontal,
    line,
)
from scenescope.fitting.fit import Fit
from scenescope.fitting.thesis import ThesisFit
from sgcore.arrays import Floats
from sgcore.learning.ascent import NAMES
from sgcore.learning.residuals import Mixture, Residuals, contour
from sgcore.learning.tracks import Track

_COLOURS = (BLUE, ORANGE, GREEN)
_MOST_DOTS = 2500
_SHOWN = 0.995  # of the errors lie within the axes
_SHARE = "% of distance"


def convergence_charts(fit: Fit) -> list[Chart]:
    return _ascent(fit.thesis) if fit.thesis else []


def residual_charts(fit: Fit) -> list[Chart]:
    if fit.thesis:
        sigma, tracks = fit.thesis.settings.sigma_inlier, [each for each in fit.detector.tracks if each.inliers.any()]
        parts = {name: _offsets(tracks, "xyz".index(name), sigma) for name in "xzy"}
        return _residuals(parts, "mm", 1000, None)
    return []


def bias_charts(fit: Fit) -> list[Chart]:
    return []


def _ascent(fit: ThesisFit) -> list[Chart]:
    iterations, across = np.arange(1, len(fit.path) + 1), Axis("Iteration, from 1 at the start", log=True)
    start, totals = fit.squares.log_likelihoods(fit.path[0]).sum(), fit.squares.log_likelihoods(fit.path).sum(1)
    best = fit.squares.log_likelihoods(fit.optimum).sum() - start
    ends = iterations[[0, -1]]
    gain = [line(ends, [best] * 2, "closed form", MUTED, True), line(iterations, totals - start, "ascent", BLUE)]
    paths = [line(ends, [1000 * value] * 2, "closed form", MUTED, True) for value in fit.optimum]
    paths += [line(iterations, 1000 * fit.path[:, place], name, _COLOURS[place]) for place, name in enumerate(NAMES)]
    return [
        chart("Gain in log likelihood", across, Axis("Gain", "nats"), gain),
        chart("The three deviations", across, Axis("Deviation", "mm", log=True), paths),
    ]


def _offsets(tracks: list[Track], axis: int, sigma: float) -> Residuals:
    errors = [each.offsets[each.inliers, axis, None] for each in tracks]
    return Residuals([each.times[each.inliers] for each in tracks], errors, Mixture.normal(sigma))


def _residuals(parts: Mapping[str, Residuals], unit: str, scale: float, rival: Mixture | None) -> list[Chart]:
    """The first two parts lie across the view and along it. `rival` is the thesis's density, for comparison."""
    (first, across), (second, along), *_ = parts.items()
    names = [name if len(name) == 1 else name.capitalize() for name in (first, second)]
    reaches = [scale * max(_reach(part), _reach(along) * (rival is None)) for part in (across, along)]
    axes = [Axis(f"{name} error", unit, -reach, reach) for name, reach in zip(names, reaches, strict=True)]
    shown = np.unique(np.linspace(0, len(across.values) - 1, _MOST_DOTS).astype(int))
    marks = [dots(scale * across.values[shown], scale * along.values[shown], "inliers", MUTED, size=2)]
    for x, y in (scale * contour(across.fitted, along.fitted, mass) for mass in (0.5, 0.95)):
        marks.append(line(x, y, "fitted, 50% and 95%", BLUE))
    return [
        chart("Residuals and the fitted density", axes[0], axes[1], marks),
        _marginal(f"The margin in {second}" if rival is None else "Along the ray", along, axes[1], scale, rival),
        _marginal(f"The margin in {first}" if rival is None else "Across the ray", across, axes[0], scale, rival),
        chart(
            "Correlation over time",
            Axis("Lag", "s", log=True),
            Axis("Correlation", most=1.05),
            [horizontal(0, "" if rival else "the model's"), *_correlations(parts, rival is not None)],
        ),
    ]


def _reach(part: Residuals) -> float:
    return max(float(np.quantile(np.abs(part.values), _SHOWN)), 3 * part.fitted.variance**0.5)


def _marginal(title: str, part: Residuals, axis: Axis, scale: float, rival: Mixture | None) -> Chart:
    assert axis.most is not None
    edges, places = np.linspace(-axis.most, axis.most, 62), np.linspace(-axis.most, axis.most, 301)
    heights: Floats = np.histogram(scale * part.values, edges)[0] / (len(part.values) * np.diff(edges))
    marks = [histogram(edges, heights, "inliers", MUTED)]
    if rival:
        marks.append(line(places, rival.density(places / scale) / scale, "the thesis's normal", ORANGE, True))
    marks.append(line(places, part.fitted.density(places / scale) / scale, "fitted", BLUE))
    return chart(title, axis, Axis("Density"), marks)


def _correlations(parts: Mapping[str, Residuals], is_modelled: bool) -> Iterator[Mark]:
    for (name, part), colour in zip(parts.items(), _COLOURS, strict=True):
        lags, found = part.correlations()
        yield dots(lags, found, name, colour)
        if is_modelled:
            yield line(lags, part.fitted_correlations(lags), "", colour, dashed=True)
    if is_modelled:
        yield line([], [], "fitted", INK, dashed=True)
