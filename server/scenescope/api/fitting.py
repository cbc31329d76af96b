"""The Fit page's messages about fitting, and the long work behind them."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Literal

from scenescope.access import Access
from scenescope.api.messages import SettingValues
from scenescope.figures.chart import Chart
from scenescope.figures.chart_files import rendered
from scenescope.files import DEFAULT_WORKSPACE
from scenescope.fitting import charts
from scenescope.fitting.comparison import FitComparison, compare
from scenescope.fitting.evidence import Basis
from scenescope.fitting.fit import Fit, fit_dataset
from scenescope.fitting.output import FIGURE_COLUMNS, figure_charts
from scenescope.fitting.settings_text import settings_text
from scenescope.fitting.summary import FitCheck, checks, facts
from scenescope.formats.dataset import Dataset, open_dataset
from scenescope.progress import Progress


@dataclass(frozen=True)
class FitRequest:
    dataset: str
    detections: str | None = None
    scenes: list[str] = field(default_factory=list)  # to fit on; none means all
    preset: Literal["default", "thesis"] = "default"
    basis: Basis | None = None


@dataclass(frozen=True)
class FitAnswer:
    settings: SettingValues
    text: str  # of the settings file
    fitted_on: list[str]
    facts: list[str]
    checks: list[FitCheck]
    notices: list[str]
    left_out: list[Chart]
    residuals: list[Chart]
    convergence: list[Chart]
    bias: list[Chart]
    command: str  # that writes the same file


@dataclass(frozen=True)
class FitScoreRequest:
    dataset: str
    detections: str | None
    settings: SettingValues
    fitted_on: list[str]


@dataclass(frozen=True)
class FitScores:
    comparison: FitComparison


def answer(request: FitRequest, access: Access, workspace: Path, progress: Progress) -> FitAnswer:
    fit = _fit(request, access, workspace, progress)
    return FitAnswer(
        settings=fit.values,
        text=settings_text(fit),
        fitted_on=list(fit.bases),
        facts=facts(fit),
        checks=checks(fit),
        notices=list(fit.notices),
        left_out=charts.left_out_charts(fit),
        residuals=charts.residual_charts(fit),
        convergence=charts.convergence_charts(fit),
        bias=charts.bias_charts(fit),
        command=_command(request, workspace),
    )


def figure(request: FitRequest, access: Access, workspace: Path, out: BinaryIO, progress: Progress) -> None:
    drawn = figure_charts(_fit(request, access, workspace, progress))
    progress("Drawing", 0, 0)
    out.write(rendered(drawn, "pdf", FIGURE_COLUMNS))


def scores(request: FitScoreRequest, access: Access, workspace: Path, progress: Progress) -> FitScores:
    dataset = _dataset(request, access, [])
    return FitScores(compare(dataset, request.settings, request.fitted_on, workspace, progress))


def _fit(request: FitRequest, access: Access, workspace: Path, progress: Progress) -> Fit:
    return fit_dataset(_dataset(request, access, request.scenes), workspace, request.preset, request.basis, progress)


def _dataset(request: FitRequest | FitScoreRequest, access: Access, only: list[str]) -> Dataset:
    return open_dataset(Path(request.dataset), Path(request.detections) if request.detections else None, access, only)


def _command(request: FitRequest, workspace: Path) -> str:
    flags = {
        "--detections": request.detections,
        "--scenes": ",".join(request.scenes),
        "--preset": request.preset != "default" and request.preset,
        "--from": request.basis,
        "--workspace": workspace != DEFAULT_WORKSPACE.expanduser().resolve() and str(workspace),
        "--out": "fitted.yaml",
    }
    words = (word for flag, value in flags.items() if value for word in (flag, str(value)))
    return shlex.join(["scenescope", "fit", request.dataset, *words])
