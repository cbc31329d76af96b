"""Writing a fit's settings file and its figure."""

import json
from itertools import count
from pathlib import Path

from filelock import FileLock

from scenescope.errors import UserError
from scenescope.figures.chart import Chart
from scenescope.files import replacing
from scenescope.fitting import charts
from scenescope.fitting.fit import Fit
from scenescope.fitting.settings_text import MARK, settings_text
from scenescope.settings import SETTINGS_VERSION

FIGURE_COLUMNS = 2
_JSON_MARK = f'{{\n "version": {SETTINGS_VERSION},\n "preset": '  # JSON has no comments, but a fit always begins so


def check_out(out: Path) -> None:
    """Before any work. An earlier fit may be replaced, but never a scene file or settings that someone wrote."""
    if out.is_dir():
        raise UserError(f"{out} is a folder. Give a file, such as {out / 'fitted.yaml'}.")
    if out.exists() and out.stat().st_size:
        with out.open("rb") as file:
            opening = file.read(100)
        if not any(mark.encode() in opening for mark in (MARK, _JSON_MARK)):
            raise UserError(f"{out} exists and is not an earlier fit. Choose another name, or remove it.")


def save_settings(fit: Fit, out: Path) -> None:
    """As YAML with comments, unless the name ends in .json."""
    check_out(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as partial:
        as_json = json.dumps({"version": SETTINGS_VERSION} | fit.values, indent=1) + "\n"
        partial.write_bytes((as_json if out.suffix.lower() == ".json" else settings_text(fit)).encode())


def keep_settings(text: str, folder: Path, stem: str) -> Path:
    """Under a name that is free, unless the same text is there already."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.yaml" for number in count(1))
        path = next(each for each in paths if not each.exists() or each.read_bytes() == text.encode())
        with replacing(path) as partial:
            partial.write_bytes(text.encode())
    return path


def figure_charts(fit: Fit) -> list[Chart]:
    return [
        *charts.residual_charts(fit),
        *charts.convergence_charts(fit),
        *charts.bias_charts(fit),
        *charts.left_out_charts(fit),
    ]
