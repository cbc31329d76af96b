"""What a benchmark finds, and the table of it all."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from scenescope.wording import aligned

Interface = Literal["Python", "command", "HTTP", "browser"]


@dataclass(frozen=True)
class Cost:
    seconds: float  # by the clock
    megabytes: float | None = None  # the peak resident memory of the processes that did the work, or what a call added
    processor_seconds: float | None = None  # which hold on a busy machine


@dataclass(frozen=True)
class Figure:
    task: str
    interface: Interface
    input: str
    value: float
    unit: str
    megabytes: float | None = None
    processor_seconds: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    @property
    def target(self) -> str | None:
        if self.at_most is not None:
            return f"≤ {_quantity(self.at_most, self.unit)}: {'met' if self.value <= self.at_most else 'MISSED'}"
        if self.at_least is not None:
            return f"≥ {_quantity(self.at_least, self.unit)}: {'met' if self.value >= self.at_least else 'MISSED'}"
        return None


def timed(task: str, interface: Interface, input: str, cost: Cost, at_most: float | None = None) -> Figure:
    return Figure(task, interface, input, cost.seconds, "s", cost.megabytes, cost.processor_seconds, at_most)


def table(figures: Iterable[Figure]) -> str:
    """One line for each task and interface: its first figure is the usual input's, and its second the large one's."""
    pairs: dict[tuple[str, Interface], list[Figure]] = defaultdict(list)
    for figure in figures:
        pairs[figure.task, figure.interface].append(figure)
    rows = [["Task", "Through", "Inputs", "Usual", "Large", "Growth", "Peak MB", "Target"]]
    for (task, interface), pair in pairs.items():
        usual, large = (*pair, None)[:2]
        assert usual is not None
        rows.append(
            [
                task,
                interface,
                _both([each.input for each in pair]),
                _quantity(usual.value, usual.unit),
                _quantity(large.value, large.unit) if large else "",
                f"{large.value / usual.value:.1f}" if large and usual.unit in ("s", "MB") else "",
                ", ".join(f"{each.megabytes:.0f}" for each in pair if each.megabytes is not None),
                "; ".join(dict.fromkeys(filter(None, (each.target for each in pair)))),
            ]
        )
    return aligned(rows, 3)


def _both(inputs: list[str]) -> str:
    """With their noun once, if they share it."""
    count, _, noun = inputs[0].partition(" ")
    is_alike = inputs[1:] and inputs[1].partition(" ")[2] == noun
    return " / ".join([count, inputs[1]] if is_alike else inputs)


def _quantity(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.{2 if unit == 'ms' and value < 10 else 3}g} {unit}"
