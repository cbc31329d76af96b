"""Annotating scenes, and fitting a preset to a data set."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query, Response

from scenescope import limits
from scenescope.api import annotating, fitting, long_work, wire
from scenescope.api.annotating import AnnotationEdits, FitScene, FitScenes, SceneStanding
from scenescope.api.fitting import FitRequest, FitScoreRequest
from scenescope.api.library import Library
from scenescope.api.messages import SettingsFile
from scenescope.api.routes import Context
from scenescope.fitting.output import keep_settings
from scenescope.formats.dataset import open_dataset
from scenescope.settings import parse_settings

router = APIRouter()

Request = TypeVar("Request", FitRequest, FitScoreRequest)


@router.get("/fit/scenes")
def scenes(context: Context, dataset: str, detections: str | None = None) -> FitScenes:
    found = open_dataset(*_paths(context.library, dataset, detections), context.library.access)
    listed = [
        FitScene(each.name, str(each.path), str(each.detections) if each.detections else None) for each in found.scenes
    ]
    return FitScenes(listed, list(found.notices))


@router.get("/fit/standing")
def standing(context: Context, scene: str, detections: str | None = None) -> SceneStanding:
    return context.desk.standing(*_paths(context.library, scene, detections))


@router.get("/fit/annotations")
def annotations(context: Context, scene: str, detections: str | None = None) -> Response:
    """An `AnnotationSheet`."""
    annotator = context.desk.annotators.get(*_paths(context.library, scene, detections))
    return _packed(annotating.sheet_of(annotator, annotator.current()))


@router.post("/fit/annotations")
def annotate(context: Context, edits: AnnotationEdits) -> Response:
    """The sheet as it is now, with whatever other tabs have changed."""
    annotator = context.desk.annotators.get(*_paths(context.library, edits.scene, edits.detections))
    return _packed(annotating.sheet_of(annotator, annotator.edit(*edits.flags, *edits.supports)))


@router.get("/fit/frame")
def frame(context: Context, scene: str, place: Annotated[int, Query(ge=0)], detections: str | None = None) -> Response:
    """An `AnnotatedFrame`, by its place in the sheet."""
    annotator = context.desk.annotators.get(*_paths(context.library, scene, detections))
    return _packed(annotating.picture_of(annotator, place))


@router.post("/fit/run")
def run(context: Context, request: FitRequest) -> Response:
    """A series of `News` that ends in a `FitAnswer`."""
    library = context.library
    return long_work.answer(partial(fitting.answer, _checked(library, request), library.access, library.workspace))


@router.post("/fit/figure")
def figure(context: Context, request: FitRequest) -> Response:
    """The same, ending in a PDF."""
    library = context.library
    return long_work.file(partial(fitting.figure, _checked(library, request), library.access, library.workspace))


@router.post("/fit/scores")
def scores(context: Context, request: FitScoreRequest) -> Response:
    """The same, ending in `FitScores`."""
    library = context.library
    return long_work.answer(partial(fitting.scores, _checked(library, request), library.access, library.workspace))


@router.post("/fit/keep")
def keep(context: Context, file: SettingsFile) -> str:
    """Saves settings in the workspace, where the Evaluate page finds them, and gives their path."""
    limits.check(len(file.text), limits.DOCUMENT_BYTES, "bytes", file.name, "Choose a settings file.")
    stem = re.sub(r"[^\w-]", "_", Path(file.name).stem)[:60] or "fitted"
    parse_settings(file.text, Path(f"{stem}.yaml"))
    return str(keep_settings(file.text, context.library.workspace / "settings", stem))


def _paths(library: Library, scene: str, detections: str | None) -> tuple[Path, Path | None]:
    return library.path(scene), library.path(detections) if detections else None


def _checked(library: Library, request: Request) -> Request:
    dataset, detections = _paths(library, request.dataset, request.detections)
    return replace(request, dataset=str(dataset), detections=str(detections) if detections else None)


def _packed(message: object) -> Response:
    return Response(wire.pack(message), media_type=wire.MEDIA_TYPE)
