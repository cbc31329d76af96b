"""A result's charts as one file."""

from pathlib import Path

from scenescope.errors import UserError
from scenescope.figures.chart import Chart
from scenescope.files import replacing

_FORMATS = ("png", "svg", "pdf")


def check_figure(out: Path) -> None:
    if out.is_dir() or out.suffix[1:].lower() not in _FORMATS:
        raise UserError(f"{out}: a figure is a file whose name ends in .png, .svg or .pdf. Give another.")


def rendered(charts: list[Chart], file_format: str, columns: int | None = None) -> bytes:
    from scenescope.figures.chart_painter import render_charts  # matplotlib is slow to import

    return render_charts(charts, file_format, columns=columns or len(charts))


def save_figure(charts: list[Chart], out: Path, columns: int | None = None) -> None:
    check_figure(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as partial:
        partial.write_bytes(rendered(charts, out.suffix[1:].lower(), columns))
