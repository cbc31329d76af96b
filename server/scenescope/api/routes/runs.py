"""Listing, starting, stopping, forking, naming and deleting runs."""

from pathlib import Path

from fastapi import APIRouter

from scenescope import limits
from scenescope.api.catalogue import run_card
from scenescope.api.forms import preset_forms
from scenescope.api.messages import Fork, PresetForm, Recipe, RunCard, SettingsFile
from scenescope.api.routes import Context
from scenescope.settings import likeliest_preset, parse_settings

router = APIRouter()


@router.get("/settings")
def settings() -> list[PresetForm]:
    return preset_forms()


@router.post("/settings/read")
def read_settings(file: SettingsFile) -> dict[str, object]:
    """What a settings file states, always its preset, and a `notice` if it was written for an earlier model."""
    limits.check(len(file.text), limits.DOCUMENT_BYTES, "bytes", file.name, "Choose a settings file.")
    notices: list[str] = []
    values = parse_settings(file.text, Path(file.name), notices.append)
    return {"preset": likeliest_preset(values)} | values | ({"notice": notices[0]} if notices else {})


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


@router.post("/runs/fork")
def fork(context: Context, request: Fork) -> str:
    return str(context.catalogue.fork(request.run, request.index, request.changes))


@router.post("/runs/retrack")
def retrack(context: Context, run: str) -> str:
    return str(context.catalogue.retrack(run))


@router.post("/runs/rename")
def rename(context: Context, run: str, name: str) -> None:
    context.catalogue.rename(run, name)


@router.delete("/runs")
def delete(context: Context, run: str) -> None:
    context.catalogue.delete(run)
