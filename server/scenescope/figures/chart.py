"""A 2D plot as plain data. Its ranges, ticks and colours are decided here; `chart_painter` and the page only draw it.

Numbers are lists, with None for a gap, so a chart passes unchanged through JSON and MessagePack.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sgcore.arrays import Floats

Numbers = list[float | None]

# Of Okabe and Ito's hues, those that hold up on white and on black. The last two follow the theme.
BLUE, ORANGE, GREEN, PINK, RED, SKY = "#2b83c6", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"
INK, MUTED = "ink", "muted"
_VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
_MARGIN = 0.05  # of the data's span, left free at an end that was not given


@dataclass(frozen=True)
class Tick:
    at: float
    text: str


@dataclass(frozen=True)
class Axis:
    """What is left out is found from the data. `categories` names the places 0, 1, 2…"""

    label: str
    unit: str = ""
    least: float | None = None
    most: float | None = None
    log: bool = False
    whole: bool = False  # ticks at whole numbers only
    categories: Sequence[str] = ()


@dataclass(frozen=True)
class Scale:
    """An axis with everything decided."""

    label: str
    unit: str
    least: float
    most: float
    log: bool
    ticks: list[Tick]
    named: bool  # its places are categories

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


@dataclass(frozen=True)
class Mark:
    """Made by the functions below. One with a label is listed in the key."""

    kind: Literal["line", "band", "bars", "dots", "vertical", "horizontal"]
    x: Numbers
    y: Numbers
    label: str = ""
    colour: str = ""
    dashed: bool = False
    low: Numbers = field(default_factory=list)  # a band reaches from here to y
    widths: Numbers = field(default_factory=list)  # of bars
    size: float = 0  # a dot's diameter, in points
    names: list[str] = field(default_factory=list)  # of dots, for the read-out


@dataclass(frozen=True)
class HeatMap:
    """Cells around the centres x and y, which rise evenly along their axes. `values` lists each x's column in turn."""

    x: Numbers
    y: Numbers
    values: Numbers
    scale: Scale
    ramp: list[str]


@dataclass(frozen=True)
class Chart:
    title: str
    x: Scale
    y: Scale
    marks: list[Mark]
    heat: HeatMap | None


def line(x: ArrayLike, y: ArrayLike, label: str = "", colour: str = "", dashed: bool = False) -> Mark:
    return Mark("line", _listed(x), _listed(y), label, colour, dashed)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "", colour: str = "") -> Mark:
    return Mark("band", _listed(x), _listed(high), label, colour, low=_listed(np.broadcast_to(low, np.shape(x))))


def bars(x: ArrayLike, heights: ArrayLike, label: str = "", colour: str = "", width: ArrayLike = 0.8) -> Mark:
    """Centred on x. Bars are translucent, so histograms may overlap."""
    return Mark(
        "bars", _listed(x), _listed(heights), label, colour, widths=_listed(np.broadcast_to(width, np.shape(x)))
    )


def histogram(edges: ArrayLike, heights: ArrayLike, label: str = "", colour: str = "") -> Mark:
    return bars(np.asarray(edges)[:-1] + np.diff(edges) / 2, heights, label, colour, np.diff(edges))


def dots(
    x: ArrayLike, y: ArrayLike, label: str = "", colour: str = "", size: float = 5, names: Iterable[str] = ()
) -> Mark:
    return Mark("dots", _listed(x), _listed(y), label, colour, size=size, names=list(names))


def vertical(x: float, label: str = "", colour: str = MUTED) -> Mark:
    """A dashed rule. It does not widen the axis."""
    return Mark("vertical", _listed(x), [], label, colour, dashed=True)


def horizontal(y: float, label: str = "", colour: str = MUTED) -> Mark:
    return Mark("horizontal", [], _listed(y), label, colour, dashed=True)


def heat_map(x: ArrayLike, y: ArrayLike, values: ArrayLike, axis: Axis) -> HeatMap:
    """`values[i, j]` lies at `x[i], y[j]`. Those beyond the axis take the colour of its end."""
    scale = _decided(axis, np.ravel(values), margin=0)
    return HeatMap(_listed(x), _listed(y), _listed(values), scale, list(_VIRIDIS))


def chart(title: str, x: Axis, y: Axis, marks: Iterable[Mark], heat: HeatMap | None = None) -> Chart:
    """Marks are drawn in their order, over the heat map. Those with no colour take the next one."""
    colours = cycle((BLUE, ORANGE, GREEN, PINK, RED, SKY))
    drawn = [mark if mark.colour else replace(mark, colour=next(colours)) for mark in marks]
    if heat is not None:
        across, up = _decided(x, cell_edges(heat.x, x.log), 0), _decided(y, cell_edges(heat.y, y.log), 0)
        return Chart(title, across, up, drawn, heat)
    xs: list[ArrayLike] = [[]]
    ys: list[ArrayLike] = [[]]
    for mark in drawn:
        if mark.kind == "bars":
            centres, halves = np.array(mark.x, float), np.array(mark.widths, float) / 2
            xs += [centres - halves, centres + halves]
            ys += [np.array(mark.y, float), [0]]
        elif mark.kind not in ("vertical", "horizontal"):
            xs.append(np.array(mark.x, float))
            ys.append(np.array(mark.y + mark.low, float))
    x_margin = _MARGIN / 2 if any(mark.kind in ("dots", "bars") for mark in drawn) else 0
    return Chart(
        title, _decided(x, np.concatenate(xs), x_margin), _decided(y, np.concatenate(ys), _MARGIN), drawn, None
    )


def cell_edges(centres: Numbers, log: bool) -> Floats:
    places = np.log(np.array(centres, float)) if log else np.array(centres, float)
    half = (places[-1] - places[0]) / (len(places) - 1) / 2 if len(places) > 1 else 0.5
    edges = np.linspace(places[0] - half, places[-1] + half, len(places) + 1)
    return np.exp(edges) if log else edges


def _listed(values: ArrayLike) -> Numbers:
    flat = np.asarray(values, float).ravel()
    return np.where(np.isfinite(flat), flat, np.array(None)).tolist()


def _decided(axis: Axis, values: Floats, margin: float) -> Scale:
    if axis.categories:
        ticks = [Tick(place, name) for place, name in enumerate(axis.categories)]
        return Scale(axis.label, axis.unit, -0.5, len(ticks) - 0.5, False, ticks, named=True)
    given = [end for end in (axis.least, axis.most) if end is not None]
    values = np.append(np.clip(values[np.isfinite(values)], axis.least, axis.most) if given else values, given)
    values = np.log10(values[values > 0]) if axis.log else values
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    room = margin * (high - low) if high - low > 1e-12 * abs(high) else max(abs(high) / 2, 0.5)
    low, high = low if low == 0 and not axis.log and high > 0 else low - room, high + room
    if axis.log:
        low, high = 10**low, 10**high
    low, high = low if axis.least is None else axis.least, high if axis.most is None else axis.most
    ticks = _log_ticks(low, high) if axis.log and high > 8 * low else _even_ticks(low, high, axis.whole)
    return Scale(axis.label, axis.unit, low, high, axis.log, ticks, named=False)


def _even_ticks(low: float, high: float, whole: bool) -> list[Tick]:
    rough = max((high - low) / 7, 1.0 if whole else 0.0)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [_tick(count * step) for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def _log_ticks(low: float, high: float) -> list[Tick]:
    decades = math.log10(high / low)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    factors, stride = (1, 2, 5) if decades < 2.7 else (1,), math.ceil(decades / 7)
    places = [factor * 10.0**power for power in powers if power % stride == 0 for factor in factors]
    return [_tick(place) for place in places if low * (1 - 1e-9) <= place <= high * (1 + 1e-9)]


def _tick(at: float) -> Tick:
    if at == 0 or 1e-4 <= abs(at) < 1e6:
        return Tick(at, f"{at:,.10g}".replace("-", "−"))
    digits, power = f"{at:.9e}".split("e")
    return Tick(at, f"{float(digits):.10g}e{int(power)}".replace("-", "−"))
