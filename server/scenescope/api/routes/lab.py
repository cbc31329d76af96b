"""The Lab's experiments."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Response

from scenescope.figures.view import Theme
from scenescope.lab import results
from scenescope.lab.definition import Experiment
from scenescope.lab.results import ExperimentResult

router = APIRouter()


@dataclass(frozen=True)
class ExperimentRequest:
    name: str
    sliders: dict[str, float | str]


@dataclass(frozen=True)
class ExperimentFileRequest(ExperimentRequest):
    file_format: Literal["png", "svg", "pdf", "json"]
    theme: Theme = "light"


@router.get("/experiments")
def list_experiments() -> list[Experiment]:
    return results.experiments()


@router.post("/experiments/run")
def run(request: ExperimentRequest) -> ExperimentResult:
    return results.experiment(request.name, **request.sliders)


@router.post("/experiments/file")
def file(request: ExperimentFileRequest) -> Response:
    return Response(run(request).render(request.file_format, request.theme), media_type="application/octet-stream")
