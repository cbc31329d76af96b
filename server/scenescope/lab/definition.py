"""What an experiment is. The page's sliders, the command's checks and the Python API's keywords all come from this."""

from collections.abc import Callable
from dataclasses import dataclass

from scenescope.figures.chart import Chart


@dataclass(frozen=True)
class Slider:
    name: str  # ends in its unit, since settings of like names are in metres
    title: str
    unit: str
    default: float
    least: float
    most: float
    hint: str
    log: bool = False
    whole: bool = False


@dataclass(frozen=True)
class Fact:
    name: str
    title: str
    value: float | None  # None where there is no such thing at these settings
    unit: str = ""
    note: str = ""


@dataclass(frozen=True)
class Results:
    charts: list[Chart]
    facts: list[Fact]


@dataclass(frozen=True)
class Experiment:
    name: str
    figure: str  # its number in the thesis
    title: str
    shows: str
    against_thesis: str  # at the sliders' defaults
    sliders: list[Slider]


@dataclass(frozen=True)
class Runnable:
    experiment: Experiment
    run: Callable[..., Results]  # takes each slider by its name


def runs(experiment: Experiment) -> Callable[[Callable[..., Results]], Runnable]:
    return lambda run: Runnable(experiment, run)
