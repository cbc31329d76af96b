"""Quantities and names as they stand in a sentence."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import SupportsFloat

from sgcore.scene import TABLE_NAME, WORLD_NAME, Scene, SceneObject


class Labels:
    """The name to display for each of a scene's objects and their further instances, in pictures and tables."""

    def __init__(self, scene: Scene) -> None:
        labels = {item.name: item.label or item.name for item in scene.objects}
        uses = Counter(labels.values())
        # A label that several objects share is a category, and does not say which of them is meant.
        self._labels = {name: label if uses[label] == 1 else name for name, label in labels.items()}

    def label(self, name: str) -> str:
        first, instance = self.split(name)
        return self._labels.get(first, first) + (f" #{instance}" if instance > 1 else "")

    def split(self, name: str) -> tuple[str, int]:
        """The scene's object that this is an instance of, and which instance, counted from 1."""
        first, _, number = name.rpartition("#")
        is_further = name not in self._labels and first in self._labels and first != TABLE_NAME and number.isdecimal()
        return (first, int(number)) if is_further else (name, 1)


def length(metres: SupportsFloat) -> str:
    size = abs(float(metres))
    if size >= 1:
        return f"{size:,.2f} m"
    return f"{size * 1000:.{1 if size < 0.00995 else 0}f} mm"


def angle(radians: SupportsFloat) -> str:
    degrees = math.degrees(radians)
    return f"{degrees:.{1 if degrees < 9.95 else 0}f}°"


def share(probability: SupportsFloat) -> str:
    """A percentage that is 0% or 100% only for what is certain."""
    value = float(probability)
    if 1e-9 < min(value, 1 - value) <= 0.005:
        return "under 1%" if value < 0.5 else "over 99%"
    return f"{value:.0%}"


def nats(value: float) -> str:
    return f"{abs(value):,.{1 if abs(value) < 100 else 0}f} nats"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def label_of(name: str, objects: Iterable[SceneObject]) -> str:
    """The nicer name, if there is one, with the number of a further instance."""
    label = next((item.label for item in objects if item.name == name), None)
    return label + "".join(name.partition("#")[1:]) if label else name


def resting(parent: str, objects: Iterable[SceneObject]) -> str:
    return "unsupported" if parent == WORLD_NAME else f"on {label_of(parent, objects)}"


def aligned(rows: list[list[str]], words: int) -> str:
    """A table for a terminal. The first columns hold words, and the others numbers."""
    widths = [max(map(len, column)) for column in zip(*filter(None, rows), strict=True)]
    return "\n".join(
        "  ".join(f"{cell:{'<' if at < words else '>'}{widths[at]}}" for at, cell in enumerate(row)).rstrip()
        for row in rows
    )
