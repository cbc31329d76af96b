"""A fit's figures: its residuals (the thesis's Fig. 5-3), its ascent (Fig. 5-2), its biases and their trials."""

from collections.abc import Iterator, Mapping

import numpy as np

from scenescope.figures.chart import (
    BLUE,
    GREEN,
    MUTED,
    ORANGE,
    Axis,
    Chart,
    Mark,
    bars,
    chart,
    dots,
    histogram,
    horizontal,
    line,
)
from scenescope.fitting.fit import Fit
from scenescope.fitting.thesis import ThesisFit
from scenescope.fitting.tracker import Decision
from sgcore.arrays import Floats
from sgcore.learning.ascent import NAMES
from sgcore.learning.residuals import Residuals, Student, contour
from sgcore.learning.tracks import DEPTH, ROTATION, SIDEWAYS, Track
from sgcore.models.tracker.known_bias import known_bias
from sgcore.models.tracker.settings import TrackerSettings

_COLOURS = (BLUE, ORANGE, GREEN)
_MOST_DOTS = 2500
_SHOWN = 0.995  # of the errors lie within the axes
_SHARE = "% of distance"
_PARTS = {"sideways": SIDEWAYS, "depth": slice(DEPTH, DEPTH + 1), "rotation": ROTATION}


def convergence_charts(fit: Fit) -> list[Chart]:
    """Only the thesis's fit iterates."""
    return _ascent(fit.thesis) if fit.thesis else []


def residual_charts(fit: Fit) -> list[Chart]:
    """The inliers' errors. The default model gives each object a bias of its own, so there its offset is taken off."""
    if not isinstance(settings := fit.settings, TrackerSettings):
        tracks = [each for each in fit.detector.tracks if each.inliers.any()]
        parts = {name: _offsets(tracks, "xyz".index(name), settings.sigma_inlier) for name in "xzy"}
        return _residuals(parts, "mm", 1000, None)
    parts = {name: _about_offsets(fit.detector.usable, channels, settings.tail) for name, channels in _PARTS.items()}
    positions = np.hstack([np.concatenate(parts[name].errors) for name in ("sideways", "depth")])
    return _residuals(parts, _SHARE, 100, Student.fitted(positions))


def bias_charts(fit: Fit) -> list[Chart]:
    """Each object's offset in depth, beside what the fit corrects."""
    if not (fit.tracker and len(offsets := fit.tracker.offsets)):
        return []
    settings = fit.tracker.settings
    kinds, places = np.unique(offsets.kinds, return_inverse=True)
    corrected = [100 * known_bias(settings, kind)[DEPTH] for kind in kinds.tolist()]
    marks = [
        horizontal(100 * settings.bias_depth, "any other class"),
        dots(range(len(kinds)), corrected, "corrected", BLUE, 8),
        dots(places, 100 * offsets.values[:, DEPTH], "one scene", MUTED, names=offsets.scenes.tolist()),
    ]
    classes = Axis("Class", categories=[fit.labels.get(kind, kind) for kind in kinds.tolist()])
    return [chart("Depth bias by class", classes, Axis("Too far", _SHARE), marks)]


def left_out_charts(fit: Fit) -> list[Chart]:
    """For each group of settings that could be tested, the error of what was left out, without it and with it."""
    decisions = fit.tracker.decisions if fit.tracker else []
    return [_left_out(decision, fit.labels) for decision in decisions if len(decision.trial.folds) > 1]


def _left_out(decision: Decision, labels: Mapping[str, str]) -> Chart:
    trial = decision.trial
    places = np.arange(len(trial.folds))
    marks = [
        bars(places - 0.2, trial.before, "without", MUTED, 0.4),
        bars(places + 0.2, trial.after, "with", BLUE if decision.is_kept else ORANGE, 0.4),
    ]
    folds = Axis(f"Left-out {decision.fold}", categories=[labels.get(fold, fold) for fold in trial.folds])
    title = f"{trial.title}: {'kept' if decision.is_kept else 'not kept'}"
    return chart(title, folds, Axis("Pose error" if trial.unit == "mm" else "Offset", trial.unit, 0), marks)


def _about_offsets(tracks: list[Track], channels: slice, tail: float) -> Residuals:
    errors = [(each.errors[each.inliers] - each.offset)[:, channels] for each in tracks]
    times = [each.times[each.inliers] for each in tracks]
    return Residuals(times, errors, Student.fitted(np.concatenate(errors), tail))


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
    return Residuals([each.times[each.inliers] for each in tracks], errors, Student(sigma))


def _residuals(parts: Mapping[str, Residuals], unit: str, scale: float, normal: Student | None) -> list[Chart]:
    """The first two parts lie across the view and along it. `normal` is the thesis's one density, for comparison."""
    (first, across), (second, along), *_ = parts.items()
    names = [name if len(name) == 1 else name.capitalize() for name in (first, second)]
    reaches = [scale * max(_reach(part), _reach(along) * (normal is None)) for part in (across, along)]
    axes = [Axis(f"{name} error", unit, -reach, reach) for name, reach in zip(names, reaches, strict=True)]
    shown = np.unique(np.linspace(0, len(across.values) - 1, _MOST_DOTS).astype(int))
    marks = [dots(scale * across.values[shown], scale * along.values[shown], "inliers", MUTED, size=2)]
    for x, y in (scale * contour(across.fitted, along.fitted, mass) for mass in (0.5, 0.95)):
        marks.append(line(x, y, "fitted, 50% and 95%", BLUE))
    return [
        chart("Residuals and the fitted density", axes[0], axes[1], marks),
        _marginal(f"The margin in {second}" if normal is None else "Along the ray", along, axes[1], scale, normal),
        _marginal(f"The margin in {first}" if normal is None else "Across the ray", across, axes[0], scale, normal),
        chart(
            "Correlation over time",
            Axis("Lag", "s", log=True),
            Axis("Correlation", most=1.05),
            [horizontal(0, "" if normal else "the model's"), *_correlations(parts)],
        ),
    ]


def _reach(part: Residuals) -> float:
    return max(float(np.quantile(np.abs(part.values), _SHOWN)), 3 * part.fitted.scale)


def _marginal(title: str, part: Residuals, axis: Axis, scale: float, normal: Student | None) -> Chart:
    assert axis.most is not None
    edges, places = np.linspace(-axis.most, axis.most, 62), np.linspace(-axis.most, axis.most, 301)
    heights: Floats = np.histogram(scale * part.values, edges)[0] / (len(part.values) * np.diff(edges))
    marks = [histogram(edges, heights, "inliers", MUTED)]
    if normal:
        marks.append(line(places, normal.density(places / scale) / scale, "the thesis's normal", ORANGE, True))
    marks.append(line(places, part.fitted.density(places / scale) / scale, "Student's t" if normal else "fitted", BLUE))
    return chart(title, axis, Axis("Density"), marks)


def _correlations(parts: Mapping[str, Residuals]) -> Iterator[Mark]:
    for (name, part), colour in zip(parts.items(), _COLOURS, strict=True):
        lags, found = part.correlations()
        yield dots(lags, found, name, colour)
