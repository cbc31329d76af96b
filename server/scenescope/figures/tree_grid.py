"""The likeliest structures on a sheet: in rows and columns at one scale, each under its probability."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from scenescope.figures.parts import Diagram, Part, Text
from scenescope.figures.structures import Tree, percent

_ROW_GAP = 16.0
_COLUMN_GAP = 48.0  # twice a tree's own edges, or one's leaves would seem to lead to the next one's root
_LEAST_WIDTH = 110.0  # of a column, for its heading
_SCALES = (0.05, 1.3)


@dataclass(frozen=True)
class TreeGrid:
    """Its cells have room for every sample's trees, so that in a video nothing jumps as the trees change."""

    slots: int
    columns: int
    tree_width: float
    row_heights: tuple[float, ...]
    has_footer: bool
    scale: float = 1.0

    @staticmethod
    def holding(rankings: list[list[Tree]], columns: int) -> "TreeGrid":
        trees, slots = [tree for trees in rankings for tree in trees], max(map(len, rankings))
        # Any whole tree may come to any rank, but a difference is never the first.
        whole = max(tree.layout.height for tree in trees if not tree.is_difference)
        later = max((tree.layout.height for tree in trees if tree.is_difference), default=whole)
        return TreeGrid(
            slots,
            columns,
            max(tree.layout.width for tree in trees),
            (max(whole, later), *(later for _ in range(columns, slots, columns))),
            has_footer=len(rankings) > 1 or _rest(rankings[0]) > 0,
        )

    @property
    def width(self) -> float:
        return self.columns * self._column_step - _COLUMN_GAP

    @property
    def height(self) -> float:
        return self._row_top(len(self.row_heights)) - _ROW_GAP + (Text.LINE + 4) * self.has_footer

    def fitted(self, width: float, height: float) -> "TreeGrid":
        """Headings and gaps keep their size."""
        down = (height - replace(self, scale=0).height) / sum(self.row_heights)
        across = ((width + _COLUMN_GAP) / self.columns - _COLUMN_GAP) / self.tree_width
        return replace(self, scale=max(min(down, across, _SCALES[1]), _SCALES[0]))

    def parts(self, trees: list[Tree], left: float, top: float, chosen: int | None) -> Iterator[Part]:
        trees = trees[: self.slots]
        for index, tree in enumerate(trees):
            row, column = divmod(index, self.columns)
            x, y = left + column * self._column_step, top + self._row_top(row)
            shrink = min(self.tree_width / tree.layout.width, self.row_heights[row] / tree.layout.height, 1)
            remark = " (shown)" * (tree.rank == chosen) + ", where it differs" * tree.is_difference
            yield Text(x, y, percent(tree.probability) + remark, 13, "bold")
            yield Diagram(x, y + Text.LINE, tree.layout, self.scale * shrink)
        if trees and _rest(trees):
            yield Text(left, top + self.height - Text.LINE, f"all others: {percent(_rest(trees))}")

    @property
    def _column_step(self) -> float:
        return max(self.tree_width * self.scale, _LEAST_WIDTH) + _COLUMN_GAP

    def _row_top(self, row: int) -> float:
        return sum(self.row_heights[:row]) * self.scale + row * (Text.LINE + _ROW_GAP)


def _rest(trees: list[Tree]) -> float:
    return max(round(1 - sum(tree.probability for tree in trees), 9), 0)
