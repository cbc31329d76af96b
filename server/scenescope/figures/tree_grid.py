"""The likeliest structures on a figure: in rows and columns at one scale, each under its probability."""

from dataclasses import dataclass, replace

from matplotlib.figure import Figure

from scenescope.figures.painter import paint_tree, write
from scenescope.figures.structures import Tree, percent

_HEADING, _GAP, _FOOTER = 24.0, 18.0, 26.0
_LEAST_WIDTH = 110.0  # of a column, for its heading
_SCALES = (0.05, 1.3)


@dataclass(frozen=True)
class TreeGrid:
    trees: list[Tree]
    columns: int
    scale: float = 1.0

    @property
    def width(self) -> float:
        return self.columns * self._column_step - _GAP

    @property
    def height(self) -> float:
        return sum(self._row_steps) - _GAP + (_FOOTER if self._rest else 0)

    def fitted(self, width: float, height: float) -> "TreeGrid":
        """Headings and gaps keep their size."""
        fixed, widest = replace(self, scale=0).height, max(tree.layout.width for tree in self.trees)
        down = (height - fixed) / (replace(self, scale=1).height - fixed)
        across = ((width + _GAP) / self.columns - _GAP) / widest
        return replace(self, scale=max(min(down, across, _SCALES[1]), _SCALES[0]))

    def paint(self, figure: Figure, left: float, top: float, chosen: int | None) -> None:
        for index, tree in enumerate(self.trees):
            row, column = divmod(index, self.columns)
            x, y = left + column * self._column_step, top + sum(self._row_steps[:row])
            heading = percent(tree.probability) + (" (shown)" if tree.rank == chosen else "")
            write(figure, x, y + _HEADING / 2, heading, 13, "bold")
            paint_tree(figure, tree.layout, x, y + _HEADING, self.scale)
        if self._rest:
            write(figure, left, top + self.height - 6, f"all others: {percent(self._rest)}", 11)

    @property
    def _column_step(self) -> float:
        return max(max(tree.layout.width for tree in self.trees) * self.scale, _LEAST_WIDTH) + _GAP

    @property
    def _row_steps(self) -> list[float]:
        rows = [self.trees[start : start + self.columns] for start in range(0, len(self.trees), self.columns)]
        return [max(tree.layout.height for tree in row) * self.scale + _HEADING + _GAP for row in rows]

    @property
    def _rest(self) -> float:
        return max(round(1 - sum(tree.probability for tree in self.trees), 9), 0)
