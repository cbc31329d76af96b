"""The timeline as a figure: what each object rests on, its detections' fate, and the filter's health."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from scenescope.figures.painter import panel
from scenescope.figures.palette import GUIDE_COLOUR, Palette
from scenescope.timeline import Fate, Lane, Timeline
from sgcore.arrays import Floats
from sgcore.scene import TABLE_NAME, WORLD_NAME

_PLOT_WIDTH, _RIGHT, _LANE, _PLOT, _GAP = 680, 20, 30, 70, 14
_BAND = 0.66  # of a lane; the marks go in the rest
_MARKS = {Fate.OUTLIER: ("x", "outlier"), Fate.MISSED: (".", "missed")}


def plot_timeline(figure: Figure, timeline: Timeline, palette: Palette, frame: int | None, ink: str) -> None:
    lanes = sorted(
        (lane for lane in timeline.lanes if lane.name != TABLE_NAME), key=lambda lane: palette.place(lane.name)
    )
    series = {
        "Effective\nsample size": {"": timeline.sample_size},
        "Log evidence\n(nats)": {"": timeline.log_evidence},
        "Acceptance": timeline.acceptance,
    }
    series = {title: lines for title, lines in series.items() if any(np.isfinite(v).any() for v in lines.values())}
    keys = _keys(lanes, palette, ink)
    longest = max((len(palette.label(lane.name)) for lane in lanes), default=0)
    columns = max(_PLOT_WIDTH // (6 * longest + 58), 1)
    left, top = max(76, 7 * longest + 16), 14 + 18 * -(-len(keys) // columns)
    heights = [_LANE * max(len(lanes), 1), *[_PLOT] * len(series), 1.6 * _PLOT]
    tops = top + np.cumsum([0, *np.add(heights, _GAP)])
    figure.set_size_inches((left + _PLOT_WIDTH + _RIGHT) / 72, (tops[-1] + 26) / 72)
    rows = [panel(figure, (left, y, left + _PLOT_WIDTH, y + height)) for y, height in zip(tops, heights, strict=False)]

    frames = timeline.frames.astype(float)
    edges = np.concatenate([frames[:1] - 0.5, (frames[1:] + frames[:-1]) / 2, frames[-1:] + 0.5])
    _plot_lanes(rows[0], lanes, frames, edges, palette, ink)
    rows[0].legend(
        [handle for _, handle in keys],
        [label for label, _ in keys],
        ncols=columns,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        borderpad=0,
        handlelength=1.2,
    )
    for axes, (title, lines) in zip(rows[1:], series.items(), strict=False):
        for (name, values), colour in zip(lines.items(), [ink, GUIDE_COLOUR] * len(lines), strict=False):
            _line(axes, frames, values, colour, name)
        axes.set_ylabel(title)
        axes.ticklabel_format(axis="y", useOffset=False)
        if lines.get("") is timeline.sample_size:
            axes.set_ylim(0, 1.1 * float(np.nanmax(timeline.sample_size)))
        if any(lines):
            axes.legend(loc="upper right", ncols=len(lines), borderaxespad=0, borderpad=0)
            axes.set(ylim=(-0.05, 1.3), yticks=(0, 0.5, 1))
    _plot_errors(rows[-1], lanes, frames, palette)
    for axes in rows:
        axes.set_xlim(edges[0], edges[-1])
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.tick_params(labelbottom=axes is rows[-1])
        axes.spines[["top", "right"]].set_visible(False)
        axes.yaxis.set_label_coords(-42 / _PLOT_WIDTH, 0.5)
        if frame is not None:
            axes.axvline(frame, color=ink, linewidth=0.75, linestyle="dashed")
    rows[-1].set_xlabel("Frame")


def _keys(lanes: list[Lane], palette: Palette, ink: str) -> list[tuple[str, Patch | Line2D]]:
    parents = sorted({parent for lane in lanes for parent in lane.parents}, key=palette.place)
    bands = [
        ("no contact" if name == WORLD_NAME else f"on {palette.label(name)}", Patch(color=palette.colour(name)))
        for name in parents
    ]
    marks = [
        (label, Line2D([], [], marker=marker, linestyle="none", color=ink, markersize=5))
        for fate, (marker, label) in _MARKS.items()
        if any((lane.fates == fate).any() for lane in lanes)
    ]
    return [*bands, *marks]


def _plot_lanes(axes: Axes, lanes: list[Lane], frames: Floats, edges: Floats, palette: Palette, ink: str) -> None:
    for row, lane in enumerate(lanes):
        floor = np.full(len(edges), row + _BAND)
        for parent in sorted(lane.parents, key=palette.place):
            ceiling = floor - _BAND * np.append(lane.parents[parent], lane.parents[parent][-1])
            axes.fill_between(edges, floor, ceiling, step="post", color=palette.colour(parent), linewidth=0)
            floor = ceiling
        for fate, (marker, _) in _MARKS.items():
            marked = frames[lane.fates == fate]
            height = np.full(len(marked), row + (1 + _BAND) / 2)
            size, colour = (3.5, ink) if fate == Fate.OUTLIER else (2, GUIDE_COLOUR)
            axes.plot(marked, height, marker, color=colour, markersize=size, markeredgewidth=0.6)
        axes.plot(
            -0.008,
            row + _BAND / 2,
            "s",
            color=palette.colour(lane.name),
            transform=axes.get_yaxis_transform(),
            clip_on=False,
        )
    axes.set_ylim(max(len(lanes), 1), 0)
    axes.set_yticks(np.arange(len(lanes)) + _BAND / 2, [palette.label(lane.name) for lane in lanes])
    axes.tick_params("y", length=0, pad=13)
    axes.spines["left"].set_visible(False)


def _plot_errors(axes: Axes, lanes: list[Lane], frames: Floats, palette: Palette) -> None:
    """The pose error over its bound. A run of format 1 or 2 has only the position's error and spread."""
    has_truth = any(np.isfinite(lane.position_error).any() for lane in lanes)
    if any(np.isfinite(lane.error_90).any() for lane in lanes):
        pairs = [(lane.pose_error, lane.error_90) for lane in lanes]
        axes.set_ylabel("Pose error, and its 90%\nbound as a band (mm)" if has_truth else "90% error\nbound (mm)")
    else:
        pairs = [(lane.position_error, lane.position_spread) for lane in lanes]
        axes.set_ylabel("Position error, and\nspread as a band (mm)" if has_truth else "Position\nspread (mm)")
    for lane, (error, stated) in zip(lanes, pairs, strict=True):
        colour = palette.colour(lane.name)
        if has_truth:
            axes.fill_between(frames, 1000 * stated, color=colour, alpha=0.3 / len(lanes), linewidth=0)
        _line(axes, frames, 1000 * (error if has_truth else stated), colour)
    if axes.get_ylim()[1] > 150:  # logarithmic from 10 mm up, so that one lost object does not flatten the others
        axes.set_yscale("symlog", linthresh=10, linscale=0.5, subs=range(2, 10))
        axes.yaxis.set_major_formatter("{x:g}")
    axes.set_ylim(bottom=0)


def _line(axes: Axes, frames: Floats, values: Floats, colour: str, label: str = "") -> None:
    axes.plot(frames, values, color=colour, linewidth=0.9, label=label)
    known = np.pad(np.isfinite(values), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]  # a line would not show these
    axes.plot(frames[alone], values[alone], ".", color=colour, markersize=2)
