"""The Evaluate page's messages, and the long work behind them."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from scenescope.access import Access
from scenescope.api.messages import Place
from scenescope.batch import STORE, Batch
from scenescope.errors import UserError
from scenescope.evaluation.report import Evaluation, StructureTest
from scenescope.figures.chart import Chart
from scenescope.figures.chart_files import rendered
from scenescope.files import DEFAULT_WORKSPACE
from scenescope.formats.dataset import Dataset, open_dataset
from scenescope.progress import Progress


@dataclass(frozen=True)
class DatasetCard:
    name: str
    path: str
    scenes: int
    detectors: list[Place]


@dataclass(frozen=True)
class EvaluateOptions:
    datasets: list[DatasetCard]
    settings: list[Place]  # a preset's path is its name


@dataclass(frozen=True)
class EvaluateRequest:
    dataset: str
    detections: str | None = None
    settings: list[str] = field(default_factory=list)  # presets' names, or files
    seeds: int = 1
    scenes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class EvaluateAnswer:
    command: str  # that gives the same numbers
    tracking: Evaluation | None = None
    structure: StructureTest | None = None


def tracking(request: EvaluateRequest, access: Access, workspace: Path, progress: Progress) -> EvaluateAnswer:
    from scenescope.evaluation.methods import methods_of
    from scenescope.evaluation.tracking import evaluate_dataset

    result = evaluate_dataset(
        _dataset(request, access),
        methods_of(request.settings, {}),
        range(request.seeds),
        batch=Batch(store=workspace / STORE),
        workspace=workspace,
        progress=progress,
    )
    flags = [word for each in request.settings for word in ("--settings", each)]
    flags += ["--seeds", str(request.seeds)] if request.seeds > 1 else []
    return EvaluateAnswer(_command(request, workspace, flags), tracking=result)


def structure(request: EvaluateRequest, access: Access, workspace: Path, progress: Progress) -> EvaluateAnswer:
    from scenescope.evaluation.methods import thesis_sampler
    from scenescope.evaluation.structure_test import run_structure_test

    dataset, batch = _dataset(request, access), Batch(store=workspace / STORE)
    result = run_structure_test(dataset, thesis_sampler(), batch=batch, workspace=workspace, progress=progress)
    return EvaluateAnswer(_command(request, workspace, ["--structure-test"]), structure=result)


def figure(charts: list[Chart], out: BinaryIO, _: Progress) -> None:
    try:
        out.write(rendered(charts, "pdf"))
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise UserError(f"These charts cannot be drawn ({error}). Send those of an answer as they are.") from None


def _dataset(request: EvaluateRequest, access: Access) -> Dataset:
    detections = Path(request.detections) if request.detections else None
    return open_dataset(Path(request.dataset), detections, access, request.scenes)


def _command(request: EvaluateRequest, workspace: Path, flags: list[str]) -> str:
    words = ["scenescope", "evaluate", request.dataset]
    words += ["--detections", request.detections] if request.detections else []
    words += ["--scenes", ",".join(request.scenes)] if request.scenes else []
    words += flags if workspace == DEFAULT_WORKSPACE.expanduser().resolve() else [*flags, "--workspace", str(workspace)]
    return shlex.join(words)
