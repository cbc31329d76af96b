"""Charts as the bytes of a PNG, SVG or PDF file."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from scenescope.errors import UserError
from scenescope.figures.chart import INK, MUTED, Chart, HeatMap, Mark, Scale, cell_edges
from scenescope.figures.export import saved
from scenescope.figures.palette import GUIDE_COLOUR, THEMES
from scenescope.figures.view import Theme

_WIDTH, _HEIGHT = 5.8, 4.1  # of one chart, in inches
_NAME_INCHES = 0.17  # of an axis, for each of its names
_MOST_NAMES = 100  # that a chart grows for
_MOST_SLANTED = 16  # more names than this stand upright
_KEY_LETTERS = 70  # as many as fit on a line of the key


def render_charts(
    charts: Sequence[Chart], file_format: str, title: str = "", columns: int = 2, theme: Theme = "light"
) -> bytes:
    if file_format not in ("png", "svg", "pdf"):
        raise UserError(f"A chart cannot be written as {file_format!r}. Choose png, svg or pdf.")
    columns = min(columns, len(charts))
    rows = math.ceil(len(charts) / columns)

    def paint(figure: Figure) -> None:
        width = max(_WIDTH, *(_room_for(chart.x) + 2.2 for chart in charts))
        height = max(_HEIGHT, *(_room_for(chart.y) + 1.8 for chart in charts))
        figure.set_size_inches(width * columns, height * rows + 0.3 * bool(title))
        figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.08)
        if title:
            figure.suptitle(title, x=0.1 / figure.get_figwidth(), ha="left", weight="bold")
        for place, chart in enumerate(charts):
            _paint_chart(figure.add_subplot(rows, columns, place + 1), chart, THEMES[theme].ink)

    return saved(paint, theme, file_format, None)


def _room_for(scale: Scale) -> float:
    return _NAME_INCHES * min(len(scale.ticks), _MOST_NAMES) * scale.named


def _paint_chart(axes: Axes, chart: Chart, ink: str) -> None:
    axes.set(xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    if chart.heat is not None:
        _paint_heat(axes, chart, chart.heat)
    else:
        axes.grid(color=GUIDE_COLOUR, alpha=0.2, linewidth=0.6)
        axes.set_axisbelow(True)
    painted = [
        _paint_mark(axes, mark, {INK: ink, MUTED: GUIDE_COLOUR}.get(mark.colour, mark.colour)) for mark in chart.marks
    ]
    _label(axes.xaxis, chart.x)
    _label(axes.yaxis, chart.y)
    axes.set(xlim=(chart.x.least, chart.x.most), ylim=(chart.y.least, chart.y.most))
    axes.spines[["top", "right"]].set_visible(False)
    if chart.x.named and max(len(tick.text) + 1 for tick in chart.x.ticks) * len(chart.x.ticks) > _KEY_LETTERS:
        slant: dict[str, Any] = (
            {"rotation": 30} if len(chart.x.ticks) <= _MOST_SLANTED else {"rotation": 90, "va": "center"}
        )
        axes.set_xticklabels([tick.text for tick in chart.x.ticks], ha="right", rotation_mode="anchor", **slant)
    key = {mark.label: artist for mark, artist in zip(chart.marks, painted, strict=True) if mark.label}
    lines = 0
    if key:
        columns = max(min(_KEY_LETTERS // (max(map(len, key)) + 5), len(key)), 1)
        lines = math.ceil(len(key) / columns)
        style = {"fontsize": 9, "borderaxespad": 0.3, "borderpad": 0, "handlelength": 1.6, "columnspacing": 1.2}
        axes.legend(key.values(), key, ncols=columns, loc="lower left", bbox_to_anchor=(0, 1), **style)
    axes.set_title(chart.title, loc="left", size=11, pad=7 + 13.5 * lines)


def _paint_mark(axes: Axes, mark: Mark, colour: str) -> Artist:
    """Gives what stands for the mark in the key."""
    x, y = np.array(mark.x, float), np.array(mark.y, float)
    dashes = (0, (4, 3)) if mark.dashed else "solid"
    match mark.kind:
        case "line":
            return axes.plot(x, y, color=colour, linewidth=1.7, linestyle=dashes)[0]
        case "band":
            return axes.fill_between(x, np.array(mark.low, float), y, color=colour, alpha=0.22, linewidth=0)
        case "bars":
            axes.bar(x, y, np.array(mark.widths, float), facecolor=to_rgba(colour, 0.55), edgecolor=colour, lw=0.5)
            return Patch(facecolor=to_rgba(colour, 0.55))
        case "dots":
            return axes.plot(x, y, "o", color=colour, markersize=mark.size, markeredgewidth=0, alpha=0.85)[0]
        case "vertical":
            return axes.axvline(x[0], color=colour, linewidth=1.1, linestyle=dashes)
        case "horizontal":
            return axes.axhline(y[0], color=colour, linewidth=1.1, linestyle=dashes)


def _paint_heat(axes: Axes, chart: Chart, heat: HeatMap) -> None:
    norm = (LogNorm if heat.scale.log else Normalize)(heat.scale.least, heat.scale.most)
    values = np.array(heat.values, float).reshape(len(heat.x), len(heat.y)).clip(heat.scale.least, heat.scale.most)
    edges = cell_edges(heat.x, chart.x.log), cell_edges(heat.y, chart.y.log)
    ramp = LinearSegmentedColormap.from_list("ramp", heat.ramp)
    bar = axes.figure.colorbar(axes.pcolormesh(*edges, values.T, cmap=ramp, norm=norm, rasterized=True), pad=0.02)
    bar.outline.set_visible(False)
    _label(bar.ax.yaxis, heat.scale)


def _label(axis: Axis, scale: Scale) -> None:
    axis.set_ticks([tick.at for tick in scale.ticks], [tick.text for tick in scale.ticks], size=9)
    axis.set_minor_locator(NullLocator())
    axis.set_label_text(scale.title)
