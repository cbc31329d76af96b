"""Listing, starting and stopping runs."""

from fastapi import APIRouter, Response

from scenescope.api.catalogue import run_card
from scenescope.api.forms import preset_forms
from scenescope.api.messages import PresetForm, Recipe, RunCard
from scenescope.api.photos import photo_response
from scenescope.api.routes import Context
from scenescope.errors import UserError

router = APIRouter()


@router.get("/settings")
def settings() -> list[PresetForm]:
    return preset_forms()


@router.get("/runs")
def list_runs(context: Context, scene: str | None = None) -> list[RunCard]:
    headers = context.catalogue.headers().items()
    return [run_card(folder, header) for folder, header in headers if scene in (None, header.scene_path)]


@router.post("/runs")
def start(context: Context, recipe: Recipe) -> str:
    return str(context.catalogue.start(recipe))


@router.post("/runs/resume")
def resume(context: Context, run: str, frames: int) -> None:
    context.catalogue.open_run(run).run_to(frames)


@router.post("/runs/cancel")
def cancel(context: Context, run: str) -> None:
    context.catalogue.open_run(run).cancel()


@router.get("/runs/photo")
def photo(context: Context, run: str, index: int) -> Response:
    if (path := context.catalogue.open(run).photo(index)) is None:
        raise UserError("This frame has no image, or its file is gone. Reload to go on without it.")
    return photo_response(path)
