"""A slice of the posterior as a chart and a sentence."""

from dataclasses import dataclass

import numpy as np

from scenescope.figures.chart import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    ORANGE,
    PINK,
    RED,
    Axis,
    Chart,
    band,
    bars,
    chart,
    dots,
    heat_map,
    line,
    vertical,
)
from scenescope.figures.palette import Palette
from scenescope.wording import share
from sgcore.arrays import Floats, softmax
from sgcore.inference.enumeration import Posterior, Variable
from sgcore.inference.slices import Freedom
from sgcore.scene import TABLE_NAME, WORLD_NAME

_TERM_COLOURS = {"contacts": GREEN, "detection": ORANGE}
_RELATIVE = "Density over its peak"
_CUT_OFF = 0.05  # of the peak: with more at an end, the range does not hold the posterior


@dataclass(frozen=True, eq=False)
class Side:
    """One free variable, in the units that are shown."""

    owner: str
    freedom: Freedom
    variable: Variable
    parents: list[str]  # its values' names, if it is a parent

    @property
    def words(self) -> str:
        name = self.freedom.coordinate
        return f"shift along {name}" if name in "xyz" else name.replace("turn", "turn about")

    @property
    def unit(self) -> str:
        return "°" if self.freedom.is_turn else "mm"

    @property
    def factor(self) -> float:
        return 180 / np.pi if self.freedom.is_turn else 1000

    @property
    def places(self) -> Floats:
        return np.arange(len(self.parents), dtype=float) if self.parents else self.factor * self.variable.values

    def axis(self, palette: Palette) -> Axis:
        if self.parents:
            return Axis(f"{self.owner}: rests on", categories=[_parent(name, palette) for name in self.parents])
        return Axis(f"{self.owner}: {self.words}", self.unit)

    def summary(self, posterior: Posterior, palette: Palette, is_named: bool) -> str:
        who, whose = ("it", "its") if is_named else (self.owner, f"{self.owner}'s")
        density = posterior.marginal(self.variable.name).density
        if self.parents:
            best = int(density.argmax())
            return f"{who} rests on {_parent(self.parents[best], palette)} with probability {share(density[best])}"
        if density[[0, -1]].max() > _CUT_OFF * density.max():
            return f"{whose} {self.words} reaches beyond this range"
        mean, deviation = (self.factor * float(each) for each in posterior.moments(self.variable.name))
        places = int(np.clip(1 - np.floor(np.log10(deviation + 1e-9)), 0, 4))
        amount = f"{mean:z.{places}f} ± {deviation:.{places}f}".replace("-", "−")
        return f"{whose} {self.words} is {amount}{'°' if self.freedom.is_turn else ' mm'} from the particle's"


def describe(posterior: Posterior, sides: list[Side], palette: Palette) -> tuple[Chart, str]:
    first, last, density = sides[0], sides[-1], posterior.density
    parts = (side.summary(posterior, palette, side is not first and side.owner == first.owner) for side in sides)
    sentence = "; ".join(parts) + "."
    if len(sides) == 1 and first.parents:
        marks = [bars(place, density[place], colour=_colour(name, palette)) for place, name in enumerate(first.parents)]
        return chart("", first.axis(palette), Axis("Probability", least=0, most=1), marks), sentence
    if len(sides) == 1:
        return _with_terms(posterior, first, palette), sentence + _narrowest(posterior)
    if bool(first.parents) != bool(last.parents):
        return _by_parent(posterior, *(sides[::-1] if first.parents else sides), palette=palette), sentence
    values, name = (density, "Probability") if first.parents else (density / density.max(), _RELATIVE)
    heat = heat_map(first.places, last.places, values, Axis(name, least=0, most=1))
    marks = [] if first.parents else [dots(0, 0, "the particle", RED, 8)]
    return chart("", first.axis(palette), last.axis(palette), marks, heat), sentence


def _with_terms(posterior: Posterior, side: Side, palette: Palette) -> Chart:
    density = _relative(posterior.log_joint)
    marks = [band(side.places, 0, density, colour=BLUE), line(side.places, density, "posterior", BLUE)]
    if len(posterior.terms) > 1:
        marks += [
            line(side.places, _relative(values), name, _TERM_COLOURS.get(name, PINK), dashed=True)
            for name, values in posterior.terms.items()
        ]
    return chart("", side.axis(palette), Axis(_RELATIVE, least=0), [*marks, vertical(0, "the particle")])


def _by_parent(posterior: Posterior, moving: Side, resting: Side, *, palette: Palette) -> Chart:
    joint = posterior.log_joint if posterior.free[0] is moving.variable else posterior.log_joint.T
    density = _relative(posterior.marginal(moving.variable.name).log_joint)
    marks = [band(moving.places, 0, density, f"posterior {moving.words}", BLUE)]
    who = "" if resting.owner == moving.owner else f"{resting.owner} "
    for name, chances in zip(resting.parents, softmax(joint).T, strict=True):
        if chances.max() > 0.005:
            marks.append(line(moving.places, chances, f"{who}on {_parent(name, palette)}", _colour(name, palette)))
    up = Axis("Probability", least=-0.02, most=1.02)
    return chart("", moving.axis(palette), up, [*marks, vertical(0, "the particle")])


def _narrowest(posterior: Posterior) -> str:
    """Which term bends the log density most, where the mass is."""
    if len(posterior.terms) < 2:
        return ""
    weights = posterior.density[1:-1]
    bends = {name: -float(np.diff(values, 2) @ weights) for name, values in posterior.terms.items()}
    most = max(bends, key=bends.__getitem__)
    return f" It is narrowed mostly by the {most}." if bends[most] > 0 else ""


def _relative(log_values: Floats) -> Floats:
    return np.exp(log_values - log_values.max())


def _parent(name: str, palette: Palette) -> str:
    return "nothing" if name == WORLD_NAME else palette.label(name)


def _colour(name: str, palette: Palette) -> str:
    """The world's and the table's own greys are too faint for a line."""
    return {WORLD_NAME: INK, TABLE_NAME: MUTED}.get(name) or palette.colour(name)
