"""Scoring a data set. No request names a Dask scheduler, since a client unpickles whatever that sends."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response

from scenescope.api import asking, evaluating, long_work
from scenescope.api.evaluating import DatasetCard, EvaluateOptions, EvaluateRequest
from scenescope.api.library import Library
from scenescope.api.messages import Place
from scenescope.api.routes import Context
from scenescope.figures.chart import Chart
from scenescope.formats import FoundScene, outline
from scenescope.formats.folders import files_in
from sgcore.presets import PRESETS

router = APIRouter()

_VAGUE_NAMES = ("test", "train", "val", "data", "poses")  # such a folder goes by its parent's name too
_SAMPLED = 3  # of a folder's scenes, to tell whether it holds videos


@router.get("/evaluate/options")
def options(context: Context) -> EvaluateOptions:
    library = context.library
    saved = filter(library.access.allows, files_in(library.workspace / "settings", (".yaml", ".yml", ".json")))
    settings = [*(Place(name, name) for name in PRESETS), *(Place(file.stem, str(file)) for file in saved)]
    return EvaluateOptions(_datasets(library), settings)


@router.post("/evaluate/tracking")
def tracking(context: Context, request: EvaluateRequest) -> Response:
    """A series of `News` that ends in an `EvaluateAnswer`."""
    library = context.library
    return long_work.answer(partial(evaluating.tracking, _checked(library, request), library.access, library.workspace))


@router.post("/evaluate/structure")
def structure(context: Context, request: EvaluateRequest) -> Response:
    """The same, for section 5.5's test."""
    library = context.library
    return long_work.answer(
        partial(evaluating.structure, _checked(library, request), library.access, library.workspace)
    )


@router.post("/evaluate/figure")
def figure(charts: Annotated[list[Chart], Body(min_length=1, max_length=3)]) -> Response:
    """The same, ending in a PDF of an answer's charts."""
    return long_work.file(partial(evaluating.figure, charts))


def _checked(library: Library, request: EvaluateRequest) -> EvaluateRequest:
    return replace(
        request,
        dataset=str(library.path(request.dataset)),
        detections=str(library.path(request.detections)) if request.detections else None,
        settings=[each if each in PRESETS else str(library.path(each)) for each in request.settings],
    )


def _datasets(library: Library) -> list[DatasetCard]:
    """Scenes that share a folder are one data set, if that folder may be read. The user's own come first."""
    groups: dict[Path, list[FoundScene]] = defaultdict(list)
    for scene in sorted(library.scenes(), key=lambda each: each.path.resolve() in library.builtin):
        groups[_folder_of(scene.path, library)].append(scene)
    cards, names = [], Counter(folder.name for folder in groups)
    for folder, scenes in groups.items():
        is_given = any(folder.is_relative_to(path) for path in library.paths)
        files = [library.detections] if library.detections and is_given else []
        files += [file for scene in scenes for file in scene.results if file.is_file()]
        if not files and all(outline(scene.path, library.access).frames == 1 for scene in scenes[:_SAMPLED]):
            continue  # stills, such as rooms
        detectors = [Place(file.stem, str(file)) for file in dict.fromkeys(file.resolve() for file in files)]
        is_plain = names[folder.name] == 1 and not folder.name.startswith(_VAGUE_NAMES)
        name = folder.name if is_plain else "/".join(folder.parts[-2:])
        if folder == library.workspace / asking.FOLDER:
            name = asking.HEADING
        elif folder.parent == library.workspace / "uploads":
            name = f"Dropped: {scenes[0].name}"
        cards.append(DatasetCard(name, str(folder), len(scenes), detectors))
    return cards


def _folder_of(scene: Path, library: Library) -> Path:
    if scene.is_relative_to(completed := library.workspace / asking.FOLDER):
        return completed
    return scene.parent if library.access.allows(scene.parent) and scene.parent != library.workspace else scene
