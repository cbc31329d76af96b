"""A run's history, as the rows of the page's timeline: named, in the units shown, and of bounded size."""

import math

import numpy as np

from scenescope import timeline as history
from scenescope.api.messages import Band, Curve, Lane, Plot, Timeline
from scenescope.api.views import object_info
from scenescope.figures.palette import Palette
from sgcore.arrays import Floats
from sgcore.scene import TABLE_NAME, WORLD_NAME

MOST_COLUMNS = 4096
_POSE_HINT = (
    "The line is the distance of the box's worst corner from its true place; the shaded band is error_90, which the "
    "filter expects that to stay within nine times in ten. Of the highlighted object, or else the mean of all."
)
_BOUND_HINT = (
    "error_90: with probability 0.9, no corner of the box is further than this from its true place. "
    "Of the highlighted object, or else the mean of all."
)
_ERROR_HINT = (
    "The line is the error against the ground truth; the shaded band is the error that the filter expects, from its "
    "particles' spread. Of the highlighted object, or else the mean of all."
)
_SPREAD_HINT = "The root mean square spread of the particles. Of the highlighted object, or else the mean of all."


def timeline_message(recorded: history.Timeline, palette: Palette, stop: int, start: int = 0) -> Timeline:
    """Of the frames from `start` up to `stop`, as far as they are finished."""
    return _Charts(recorded, palette, slice(start, stop)).message()


class _Charts:
    def __init__(self, recorded: history.Timeline, palette: Palette, span: slice) -> None:
        self._recorded, self._palette, self._span = recorded, palette, span
        self._width: int = max(math.ceil((span.stop - span.start) / MOST_COLUMNS), 1)
        lanes = (lane for lane in recorded.lanes if lane.name != TABLE_NAME)
        self._lanes = sorted(lanes, key=lambda lane: palette.place(lane.name))

    def message(self) -> Timeline:
        recorded = self._recorded
        plots = [
            self._pose_accuracy(),
            self._accuracy(
                "Position", "mm", 1000, [(lane.position_error, lane.position_spread) for lane in self._lanes]
            ),
            self._accuracy(
                "Rotation", "°", 180 / np.pi, [(lane.rotation_error, lane.rotation_spread) for lane in self._lanes]
            ),
            Plot(
                "Sample size",
                "particles",
                "The effective sample size: how many equal particles the weighted ones are worth, before resampling. "
                "Under the default preset it is the mean over objects, and near 1 is usual: one hypothesis prevails.",
                True,
                [Curve("", self._least(recorded.sample_size))],
            ),
            Plot(
                "Evidence",
                "nats",
                "The log density of a frame's detections given the earlier ones. A dip is a surprise.",
                False,
                [Curve("", self._least(recorded.log_evidence))],
            ),
            Plot(
                "Acceptance",
                "%",
                "The share of proposed moves that were accepted, by kind of move.",
                True,
                [Curve(kind, 100 * self._mean(shares)) for kind, shares in recorded.acceptance.items()],
            ),
        ]
        shown = [plot for plot in plots if any(np.isfinite(curve.values).any() for curve in plot.curves)]
        return Timeline(self._width, [self._lane(lane) for lane in self._lanes], shown, self._span.start)

    def _lane(self, lane: history.Lane) -> Lane:
        parents = sorted(lane.parents, key=lambda name: (name == WORLD_NAME, self._palette.place(name)))
        return Lane(
            object_info(self._palette, lane.name),
            [Band(object_info(self._palette, name), self._mean(lane.parents[name])) for name in parents],
            self._mean((lane.fates == history.Fate.OUTLIER).astype(float)),
            self._mean((lane.fates == history.Fate.MISSED).astype(float)),
        )

    def _pose_accuracy(self) -> Plot:
        curves, has_truth = self._curves(1000, [(lane.pose_error, lane.error_90) for lane in self._lanes])
        if has_truth:
            return Plot("Pose error", "mm", _POSE_HINT, True, curves, "bound")
        return Plot("Error bound", "mm", _BOUND_HINT, True, curves)

    def _accuracy(self, quantity: str, unit: str, scale: float, pairs: list[tuple[Floats, Floats]]) -> Plot:
        curves, has_truth = self._curves(scale, pairs)
        if has_truth:
            return Plot(f"{quantity} error", unit, _ERROR_HINT, True, curves, "expects")
        return Plot(f"{quantity} spread", unit, _SPREAD_HINT, True, curves)

    def _curves(self, scale: float, pairs: list[tuple[Floats, Floats]]) -> tuple[list[Curve], bool]:
        """From each object's error and what the filter says of it; and whether there is ground truth.

        Without ground truth, what the filter says is the curve. With it, that is the band.
        """
        values = scale * np.array(pairs).reshape(len(pairs), 2, len(self._recorded.frames))
        has_truth = bool(np.isfinite(values[:, 0]).any())
        owners = [None, *(object_info(self._palette, lane.name) for lane in self._lanes)]
        curves = [
            Curve("", self._mean(error if has_truth else spread), self._mean(spread) if has_truth else None, owner)
            for owner, (error, spread) in zip(owners, [_finite_mean(values, 0), *values], strict=True)
        ]
        return curves, has_truth

    def _columns(self, values: Floats) -> Floats:
        values = values[self._span]
        return np.append(values, [np.nan] * (-len(values) % self._width)).reshape(-1, self._width)

    def _mean(self, values: Floats) -> Floats:
        return _finite_mean(self._columns(values), 1)

    def _least(self, values: Floats) -> Floats:
        """So that one frame's collapse still shows in a long run."""
        return np.fmin.reduce(self._columns(values), 1)


def _finite_mean(values: Floats, axis: int) -> Floats:
    """Like `np.nanmean`, without its warning where there is no value at all."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / np.isfinite(values).sum(axis)
