"""A room's saved labels as a file, and the command that makes the same file."""

import io
import shlex
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from fastapi import APIRouter, Response

from scenescope.api.messages import ExportPlan
from scenescope.api.room_messages import (
    RoomExport,
)
from scenescope.api.routes import Context
from scenescope.api.routes.rooms.opening import open_cached, store_of
from scenescope.formats.answers import named_paths
from scenescope.rooms import labels
from scenescope.rooms.export import export_room
from scenescope.rooms.room import Room
from scenescope.rooms.store import file_stem

router = APIRouter(prefix="/rooms")

_SCENE_FILES, _FIGURES = ("json", "yaml"), ("svg", "pdf", "png", "dot")


@router.post("/export/plan")
def plan(context: Context, request: RoomExport) -> ExportPlan:
    path, room = _labelled(context, request.room)
    name = f"{file_stem(room.name)}-labelled.{request.format}"
    flags = ["--view", "hierarchy"] if request.format in _FIGURES else []
    flags += ["--theme", "dark"] if request.theme == "dark" and request.format in _FIGURES[:3] else []
    flags += ["--room-scale", "1"] if room.suggested_scale and room.scale == 1 else []
    command = shlex.join(["scenescope", "export", str(path), *flags, "--out", name])
    has_meshes = request.format in _SCENE_FILES and any(item.shape.mesh for item in room.scene.objects)
    return ExportPlan(str(Path(name).with_suffix(".zip")) if has_meshes else name, command, is_long=False)


@router.post("/export")
def export(context: Context, request: RoomExport) -> Response:
    """Of the saved labels. A scene file with meshes is two files, and comes as a zip archive."""
    _, room = _labelled(context, request.room)
    if room.document and named_paths(room.document):
        room = replace(room, document=None)  # a download cannot point at files on the server
    with tempfile.TemporaryDirectory() as folder:
        export_room(room, out := Path(folder, f"{file_stem(room.name)}-labelled.{request.format}"), request.theme)
        if len(files := sorted(Path(folder).iterdir())) == 1:
            return Response(out.read_bytes(), media_type="image/svg+xml" if request.format == "svg" else None)
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for file in files:
                archive.write(file, file.name)
    return Response(content.getvalue(), media_type="application/zip")


def _labelled(context: Context, room: str) -> tuple[Path, Room]:
    """The file that a command would be given, and the room with its saved labels."""
    path, store = context.library.path(room), store_of(context)
    if (labelling := store.read(path, context.library.access).labelling) is None:
        return path, open_cached(context, room, None)
    opened = open_cached(context, room, labelling)
    return store.labels_file(path), replace(opened, scene=labels.labelled(opened.scene, labelling.nodes))
