"""The scene file's editor."""

from fastapi import APIRouter

from scenescope.api.messages import SceneEdit, SceneText
from scenescope.api.routes import Context

router = APIRouter()


@router.get("/scene-file")
def read(context: Context, scene: str) -> SceneText:
    return context.catalogue.drafts.read(scene)


@router.post("/scene-file/draft")
def draft(context: Context, edit: SceneEdit) -> str:
    return context.catalogue.drafts.add(edit.recipe, edit.text)


@router.post("/scene-file/save")
def save(context: Context, edit: SceneEdit) -> None:
    context.catalogue.drafts.save(edit.recipe, edit.text, edit.original)


@router.post("/scene-file/run")
def run(context: Context, edit: SceneEdit) -> str:
    return str(context.catalogue.start_edited(edit.recipe, edit.text))
