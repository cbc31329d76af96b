"""The likeliest structures on a sheet: in rows and columns at one scale, each under its probability."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from scenescope.figures.parts import Diagram, Part, Text
from scenescope.figures.structures import Tree, percent

_GAP = 16.0
_LEAST_WIDTH = 110.0  # of a column, for its heading
_SCALES = (0.05, 1.3)


@dataclass(frozen=True)
class TreeGrid:
    """Its cells are all alike, so that in a video nothing jumps as the trees change."""

    slots: int
    columns: int
    tree_width: float
    tree_height: float
    has_footer: bool
    scale: float = 1.0

    @staticmethod
    def holding(rankings: list[list[Tree]], columns: int) -> "TreeGrid":
        layouts = [tree.layout for trees in rankings for tree in trees]
        return TreeGrid(
            max(map(len, rankings)),
            columns,
            max(layout.width for layout in layouts),
            max(layout.height for layout in layouts),
            has_footer=len(rankings) > 1 or _rest(rankings[0]) > 0,
        )

    @property
    def width(self) -> float:
        return self.columns * self._column_step - _GAP

    @property
    def height(self) -> float:
        return math.ceil(self.slots / self.columns) * self._row_step - _GAP + (Text.LINE + 4) * self.has_footer

    def fitted(self, width: float, height: float) -> "TreeGrid":
        """Headings and gaps keep their size."""
        fixed = replace(self, scale=0).height
        down = (height - fixed) / (replace(self, scale=1).height - fixed)
        across = ((width + _GAP) / self.columns - _GAP) / self.tree_width
        return replace(self, scale=max(min(down, across, _SCALES[1]), _SCALES[0]))

    def parts(self, trees: list[Tree], left: float, top: float, chosen: int | None) -> Iterator[Part]:
        trees = trees[: self.slots]
        for index, tree in enumerate(trees):
            row, column = divmod(index, self.columns)
            x, y = left + column * self._column_step, top + row * self._row_step
            shrink = min(self.tree_width / tree.layout.width, self.tree_height / tree.layout.height, 1)
            yield Text(x, y, percent(tree.probability) + (" (shown)" if tree.rank == chosen else ""), 13, "bold")
            yield Diagram(x, y + Text.LINE, tree.layout, self.scale * shrink)
        if trees and _rest(trees):
            yield Text(left, top + self.height - Text.LINE, f"all others: {percent(_rest(trees))}")

    @property
    def _column_step(self) -> float:
        return max(self.tree_width * self.scale, _LEAST_WIDTH) + _GAP

    @property
    def _row_step(self) -> float:
        return self.tree_height * self.scale + Text.LINE + _GAP


def _rest(trees: list[Tree]) -> float:
    return max(round(1 - sum(tree.probability for tree in trees), 9), 0)
