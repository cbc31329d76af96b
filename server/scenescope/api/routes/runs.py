"""Listing, starting and stopping runs."""

from fastapi import APIRouter

from scenescope.api.catalogue import run_card
from scenescope.api.forms import preset_forms
from scenescope.api.messages import PresetForm, Recipe, RunCard
from scenescope.api.routes import Context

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
