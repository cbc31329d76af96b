"""The Rooms page: listing rooms, their geometry and labels, learning, parsing and export."""

import io
import shlex
import tempfile
import zipfile
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
from fastapi import APIRouter, HTTPException, Response

from scenescope.access import Access
from scenescope.api import long_work, room_work, wire
from scenescope.api.messages import ExportPlan
from scenescope.api.room_messages import (
    GrammarCard,
    RoomCard,
    RoomEdit,
    RoomExport,
    RoomLabels,
    RoomLesson,
    RoomParse,
    RoomPicture,
    RoomReceipt,
    RoomShelves,
)
from scenescope.api.routes import Context
from scenescope.errors import UserError
from scenescope.figures.structures import Layout
from scenescope.formats.grammar_file import read_grammar
from scenescope.formats.scene_file import name_of
from scenescope.rooms import frame, generated, labels
from scenescope.rooms.colours import label_colours
from scenescope.rooms.diagram import hierarchy_layout
from scenescope.rooms.export import export_room
from scenescope.rooms.labels import Labelling
from scenescope.rooms.room import Room, read_room
from scenescope.rooms.shelf import Found, found_below
from scenescope.rooms.store import Outdated, RoomStore, file_stem, fitted
from scenescope.rooms.surfaces import MOST_TRIANGLES, surfaces_of

router = APIRouter(prefix="/rooms")

_SCENE_FILES, _FIGURES = ("json", "yaml"), ("svg", "pdf", "png", "dot")


@router.get("")
def shelves(context: Context) -> RoomShelves:
    library, store = context.library, _store(context)
    examples = generated.example_rooms(store.generated)
    found = {Found(path, "room"): "Generated, to parse" for path in examples[generated.UNLABELLED]}
    for root in (library.workspace / "uploads", *library.paths, store.grammars):
        for each in found_below(root, library.access):
            found.setdefault(each, "Dropped here" if root.parent == library.workspace else _shelf(each.path, root))
    found |= {Found(path, "labelled room"): "Generated, labelled" for path in examples[generated.LABELLED]}
    rooms, grammars = {}, {}
    for each, shelf in found.items():
        if each.kind == "grammar":
            grammars[each.path] = GrammarCard(each.path.stem, str(each.path))
        else:
            is_edited = store.labels_file(each.path).exists()
            rooms[each.path] = RoomCard(name_of(each.path), str(each.path), shelf, each.kind != "room", is_edited)
    return RoomShelves(list(rooms.values()), [GrammarCard("Generated rooms", None), *grammars.values()])


@router.get("/picture")
def picture(context: Context, room: str, scale: float | None = None, up: str | None = None) -> Response:
    opened = _open(context, room, scale, up)
    objects, surfaces = opened.scene.objects, surfaces_of(opened.scene)
    notices = list(opened.notices)
    if boxed := sum(is_box and bool(item.shape.mesh) for is_box, item in zip(surfaces.is_box, objects, strict=True)):
        notices.append(f"To stay within {MOST_TRIANGLES:,} triangles, the {boxed} heaviest parts are drawn as boxes.")
    message = RoomPicture(
        opened.name,
        [item.name for item in objects],
        np.array([item.shape.size for item in objects]),
        [item.shape.mesh.colour if item.shape.mesh else None for item in objects],
        surfaces,
        frame.height(opened.scene),
        opened.up,
        opened.has_unit,
        opened.suggested_scale,
        opened.scene.credit,
        opened.document.keys.description if opened.document else None,
        notices,
    )
    return Response(wire.pack(message), media_type=wire.MEDIA_TYPE)


@router.get("/labels")
def read_labels(context: Context, room: str) -> RoomLabels:
    saved = _store(context).read(context.library.path(room), context.library.access)
    labelling, notices = saved.labelling, []
    opened = _open(context, room, labelling and labelling.scale, labelling and labelling.up)
    if labelling is None:
        labelling = Labelling(labels.nodes_of(opened.scene))
    elif saved.geometry != labels.digest_of(opened.scene):
        labelling, notices = fitted(labelling, opened), [labels.changed_notice(opened.path)]
    return RoomLabels(labelling, saved.revision, label_colours(labelling.nodes), notices)


@router.post("/labels")
def save_labels(context: Context, edit: RoomEdit) -> RoomReceipt:
    opened, path = _open(context, edit.room, edit.labelling.scale, edit.labelling.up), context.library.path(edit.room)
    try:
        revision = _store(context).write(path, opened, edit.labelling, edit.revision, context.library.access)
    except Outdated as error:
        raise HTTPException(409, str(error)) from None
    return RoomReceipt(revision, label_colours(edit.labelling.nodes))


@router.get("/vocabulary")
def vocabulary(context: Context, grammar: str | None = None) -> tuple[str, ...]:
    """The labels to offer while the user types one."""
    if grammar is None:
        return _generated_labels()
    return read_grammar(context.library.path(grammar), context.library.access).labels


@router.post("/diagram")
def diagram(context: Context, edit: RoomEdit) -> Layout:
    return hierarchy_layout(edit.labelling.nodes, name_of(context.library.path(edit.room)))


@router.post("/parse")
def parse(context: Context, request: RoomParse) -> Response:
    """News of a `Labelling`, which the page then saves as it would any edit."""
    library = context.library
    grammar = None if request.grammar is None else library.path(request.grammar)
    work = partial(room_work.parse, library.path(request.room), request.labelling, grammar, _store(context))
    return long_work.answer(partial(work, library.access))


@router.post("/learn")
def learn(context: Context, lesson: RoomLesson) -> Response:
    """News of a `GrammarCard`."""
    if not lesson.rooms:
        raise UserError("Choose at least one room that has labels.")
    rooms, store = [context.library.path(room) for room in lesson.rooms], _store(context)
    return long_work.answer(partial(room_work.learn, rooms, lesson.name, lesson.method, store, context.library.access))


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
    if any(item.shape.mesh for item in room.scene.objects):
        room = replace(room, document=None)  # a download cannot point at files on the server
    with tempfile.TemporaryDirectory() as folder:
        export_room(room, out := Path(folder, f"{file_stem(room.name)}-labelled.{request.format}"), request.theme)
        if len(files := sorted(Path(folder).iterdir())) == 1:
            return Response(out.read_bytes(), media_type="image/svg+xml" if request.format == "svg" else None)
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for file in files:
                archive.write(file, file.name)
    return Response(content.getvalue(), media_type="application/zip")


def _store(context: Context) -> RoomStore:
    return RoomStore(context.library.workspace)


@cache
def _generated_labels() -> tuple[str, ...]:
    nodes = (node for room in generated.labelled_rooms() for node in labels.walk(labels.nodes_of(room)))
    return tuple(sorted({node.label for node in nodes if node.label}))


def _shelf(path: Path, root: Path) -> str:
    return root.parent.name if path == root else path.relative_to(root).parts[0] if path.parent != root else root.name


def _labelled(context: Context, room: str) -> tuple[Path, Room]:
    """The file that a command would be given, and the room with its saved labels."""
    path, store = context.library.path(room), _store(context)
    if (labelling := store.read(path, context.library.access).labelling) is None:
        return path, _open(context, room, None, None)
    opened = _open(context, room, labelling.scale, labelling.up)
    return store.labels_file(path), replace(opened, scene=labels.labelled(opened.scene, labelling.nodes))


def _open(context: Context, room: str, scale: float | None, up: str | None) -> Room:
    """Never refused for its size, since the page shows that doubt beside the control that settles it."""
    key = context.library.path(room), context.library.access, 1 if scale is None else scale, up
    opened, stamps = _read(*key)
    if stamps != _stamps(opened):
        _read.cache_clear()
    return _read(*key)[0]


@lru_cache(4)
def _read(path: Path, access: Access, scale: float, up: str | None) -> tuple[Room, list[int | None]]:
    room = read_room(path, access, scale, up)
    return room, _stamps(room)


def _stamps(room: Room) -> list[int | None]:
    return [path.stat().st_mtime_ns if path.exists() else None for path in room.sources]
