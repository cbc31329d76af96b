"""Finding scenes, and looking at one before it runs."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response

from scenescope.api import asking, wire
from scenescope.api.catalogue import run_card
from scenescope.api.messages import Answers, Folder, Landing, Outline, Place, Questions, SceneCard
from scenescope.api.photos import read_photo
from scenescope.api.routes import Context
from scenescope.formats import outline

router = APIRouter()


@router.get("/scenes")
def list_scenes(context: Context, below: str | None = None) -> list[SceneCard]:
    library, headers, cards = context.library, context.catalogue.headers(), []
    for scene in library.scenes(library.path(below) if below else None):
        real = scene.path.resolve()
        is_builtin = real in library.builtin
        runs = {folder: header for folder, header in headers.items() if header.scene_path == str(real)}
        is_given = any(scene.path.is_relative_to(path) for path in library.paths)
        files = [library.detections] if library.detections and is_given else []
        files += [*scene.results, *(Path(run.detections_path) for run in runs.values() if run.detections_path)]
        readable = dict.fromkeys(file.resolve() for file in files if library.access.allows(file) and file.is_file())
        detectors = [Place(file.stem, str(file)) for file in readable]
        location = "Built in" if is_builtin else _location(scene.path, library.workspace)
        past = [run_card(folder, header) for folder, header in runs.items()]
        cards.append(SceneCard(scene.name, str(scene.path), location, is_builtin, detectors, past))
    return cards


@router.get("/scenes/outline")
def scene_outline(context: Context, scene: str) -> Outline:
    found = outline(context.library.path(scene), context.library.access)
    return Outline(found.description, list(found.objects), found.frames, str(found.image) if found.image else None)


@router.get("/scenes/preview")
def preview(context: Context, scene: str, detections: str | None = None) -> Response:
    path = context.library.path
    made = context.previews.get(path(scene), path(detections) if detections else None)
    return Response(wire.pack(made), media_type=wire.MEDIA_TYPE)


@router.get("/scenes/questions")
def questions(context: Context, scene: str, detections: str | None = None) -> Questions | None:
    path = context.library.path
    return asking.questions(context.library, path(scene), path(detections) if detections else None)


@router.post("/scenes/answers")
def answer(context: Context, given: Answers) -> str:
    """The path of a scene file in the workspace, which names the data and holds the answers."""
    path = context.library.path
    detections = path(given.detections) if given.detections else None
    return str(asking.save(context.library, path(given.scene), detections, given.answers))


@router.get("/scenes/photo")
def photo(context: Context, path: str, width: Annotated[int | None, Query(ge=1)] = None) -> Response:
    found = read_photo(context.library.path(path), width)
    return Response(found.data, media_type=found.media_type)


@router.get("/folders")
def list_folder(context: Context, path: str | None = None) -> Folder:
    return context.library.folder(context.library.path(path) if path else None)


@router.get("/landing")
def landing(context: Context) -> Landing:
    return context.library.landing()


def _location(scene: Path, workspace: Path) -> str:
    headings = {"uploads": "Dropped", asking.FOLDER: asking.HEADING}
    inside = (heading for name, heading in headings.items() if scene.is_relative_to(workspace / name))
    return next(inside, "/".join(scene.parent.parts[1:][-2:]))
