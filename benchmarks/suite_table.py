"""Scored rows of a suite as a Markdown table."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from benchmarks.suite import Row


def _millimetres(value: float) -> str:
    return f"{value:.{1 if value >= 10 else 2}f}"


# By a row's key: the column's title, and how its figures are written.
_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "detector": ("Detections, mm", _millimetres),
    "baseline": ("{baseline}, mm", _millimetres),
    "target": ("Target, mm", _millimetres),
    "pose_error_mm": ("Ours, mm", lambda value: f"**{_millimetres(value)}**"),
    "edit_distance": ("Wrong edges", "{:.2f}".format),
    "extra": ("Extra tracks", "{:.2f}".format),
    "coverage": ("Within `error_90`", "{:.0%}".format),
    "bound_loss": ("Bound loss", "{:.2f}".format),
}
ALL_COLUMNS = tuple(_COLUMNS)


def report(title: str, rows: Iterable[Row], columns: Sequence[str], baseline: str = "Baseline") -> list[Row]:
    """Prints each row as it arrives, with blanks for missing figures, and then a summary. Returns the rows."""
    _print_cells([title, *(_COLUMNS[key][0].format(baseline=baseline) for key in columns)])
    print("|---" * (len(columns) + 1) + "|")
    printed = []
    for row in rows:
        _print_cells([f"`{row['name']}`", *(_COLUMNS[key][1](row[key]) if key in row else "" for key in columns)])
        printed.append(row)
    print(f"\n{_summary(printed)}\n", flush=True)
    return printed


def _summary(rows: list[Row]) -> str:
    worse = sum(row["pose_error_mm"] > row["detector"] for row in rows)
    text = (
        f"By geometric mean, the error is {_mean_ratio(rows, 'detector'):.2f} of the detections' and "
        f"{_mean_ratio(rows, 'baseline'):.2f} of the baseline's. It is above the detections' in {worse} of {len(rows)}."
    )
    if all("bound_loss" in row for row in rows):
        coverage, loss = np.mean([(row["coverage"], row["bound_loss"]) for row in rows], 0)
        text += f" Mean coverage is {coverage:.0%}, and mean bound loss {loss:.2f}."
    return text


def _mean_ratio(rows: list[Row], key: str) -> float:
    """The geometric mean of our error over the error under this key."""
    return float(np.exp(np.mean([np.log(row["pose_error_mm"] / row[key]) for row in rows])))


def _print_cells(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
