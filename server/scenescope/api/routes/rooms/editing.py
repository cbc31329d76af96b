"""One room on the page: its geometry, its labels, and the work that changes them."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from fastapi import APIRouter, HTTPException, Response

from scenescope.api import long_work, room_work, wire
from scenescope.api.room_messages import (
    RoomEdit,
    RoomLabels,
    RoomLesson,
    RoomParse,
    RoomPicture,
    RoomReceipt,
)
from scenescope.api.routes import Context
from scenescope.api.routes.rooms.opening import open_cached, store_of
from scenescope.errors import UserError
from scenescope.figures.structures import Layout
from scenescope.formats.scene_file import name_of
from scenescope.rooms import frame, labels
from scenescope.rooms.colours import label_colours
from scenescope.rooms.diagram import hierarchy_layout
from scenescope.rooms.labels import Labelling, RoomNode
from scenescope.rooms.store import Outdated, fitted
from scenescope.rooms.surfaces import MOST_TRIANGLES, surfaces_of
from scenescope.rooms.tree import groups_in, leaves_in

router = APIRouter(prefix="/rooms")


@router.post("/picture")
def picture(context: Context, edit: RoomEdit) -> Response:
    """The labelling's nodes do not matter here."""
    opened = open_cached(context, edit.room, edit.labelling)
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
        opened.description,
        notices,
    )
    return Response(wire.pack(message), media_type=wire.MEDIA_TYPE)


@router.get("/labels")
def read_labels(context: Context, room: str) -> RoomLabels:
    saved = store_of(context).read(context.library.path(room), context.library.access)
    labelling, notices = saved.labelling, []
    opened = open_cached(context, room, labelling)
    if labelling is None:
        labelling = Labelling(labels.nodes_of(opened.scene))
    elif saved.digest != opened.digest:
        labelling, notices = fitted(labelling, opened), [labels.changed_notice(opened.path)]
    return RoomLabels(labelling, saved.revision, label_colours(labelling.nodes), notices)


@router.post("/labels")
def save_labels(context: Context, edit: RoomEdit) -> RoomReceipt:
    opened, path = open_cached(context, edit.room, edit.labelling), context.library.path(edit.room)
    try:
        revision = store_of(context).write(path, opened, edit.labelling, edit.revision, context.library.access)
    except Outdated as error:
        raise HTTPException(409, str(error)) from None
    return RoomReceipt(revision, label_colours(edit.labelling.nodes))


@router.post("/split")
def split(context: Context, edit: RoomEdit) -> Labelling:
    """For a labelling whose `split` has just grown: the same, with the pieces in place of each such part."""
    pieces = {
        group.name: group.members
        for group in groups_in(open_cached(context, edit.room, edit.labelling).scene.hierarchy)
    }

    def in_pieces(node: RoomNode) -> RoomNode:
        if node.members is not None or node.name not in pieces:
            return replace(node, members=node.members and list(map(in_pieces, node.members)))
        label = node.label if node.confidence is None else None
        return RoomNode(node.name, label, None, bool(label), [RoomNode(name) for name in leaves_in(pieces[node.name])])

    nodes = list(map(in_pieces, edit.labelling.nodes))
    if nodes == edit.labelling.nodes:
        raise UserError("There is nothing to split: the selection's meshes are each in one piece.")
    return replace(edit.labelling, nodes=nodes, split=tuple(name for name in edit.labelling.split if name in pieces))


@router.post("/reset/{to}")
def reset(context: Context, to: Literal["pinned", "file", "nothing"], edit: RoomEdit) -> Labelling:
    """The labelling without the parser's work, as the room's own file has it, or with no labels and groups at all."""
    scene = open_cached(context, edit.room, edit.labelling).scene
    match to:
        case "pinned":
            nodes = labels.before_parsing(edit.labelling.nodes, scene)
        case "file":
            nodes = labels.nodes_of(scene)
        case "nothing":
            nodes = [RoomNode(item.name) for item in scene.objects]
    return replace(edit.labelling, nodes=nodes)


@router.post("/diagram")
def diagram(context: Context, edit: RoomEdit) -> Layout:
    return hierarchy_layout(edit.labelling.nodes, name_of(context.library.path(edit.room)))


@router.post("/parse")
def parse(context: Context, request: RoomParse) -> Response:
    """News of a `Labelling`, which the page then saves as it would any edit."""
    library = context.library
    grammar = None if request.grammar is None else library.path(request.grammar)
    work = partial(room_work.parse, library.path(request.room), request.labelling, grammar, store_of(context))
    return long_work.answer(partial(work, library.access))


@router.post("/learn")
def learn(context: Context, lesson: RoomLesson) -> Response:
    """News of a `GrammarCard`."""
    if not lesson.rooms:
        raise UserError("Choose at least one room that has labels.")
    rooms, store = [context.library.path(room) for room in lesson.rooms], store_of(context)
    return long_work.answer(partial(room_work.learn, rooms, lesson.name, lesson.method, store, context.library.access))
