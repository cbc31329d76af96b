"""What a sheet is made of. Places are in points from its top left corner; `painter` and `film` paint them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scenescope.figures.primitives import Drawing
from scenescope.figures.structures import Layout

Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True)
class Photo:
    path: Path
    extent: Box  # in the drawing's pixels


@dataclass(frozen=True, eq=False)
class Picture:
    """The `window` of a drawing, over a photo or a colour."""

    left: float
    top: float
    width: float
    height: float
    window: Box
    drawing: Drawing
    ground: Photo | str | None = None
    line_scale: float = 1.0


@dataclass(frozen=True)
class Diagram:
    left: float
    top: float
    layout: Layout
    scale: float


@dataclass(frozen=True)
class Text:
    left: float
    top: float  # of a line of `LINE` points, on which the text is centred
    text: str
    size: float = 11
    weight: str = "normal"

    LINE = 24.0

    @property
    def baseline(self) -> float:
        return self.top + self.LINE / 2 + 0.36 * self.size


Part = Picture | Diagram | Text


@dataclass(frozen=True, eq=False)
class Sheet:
    width: float
    height: float
    parts: list[Part]
    fixed: Sequence[Part] = ()  # those that every sheet of its design has, which a video paints only once

    def placed(self, left: float, top: float) -> list[Part]:
        return [replace(part, left=part.left + left, top=part.top + top) for part in (*self.parts, *self.fixed)]
