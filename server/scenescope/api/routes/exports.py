"""What is on screen as a file, and the command that makes the same file."""

import re
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi import APIRouter, Response

from scenescope.api import long_work
from scenescope.api.messages import ExportPlan, ExportRequest
from scenescope.api.routes import Context
from scenescope.api.subjects import OpenRun, Subject
from scenescope.errors import UserError
from scenescope.publishing.footage import Footage, RunFootage, StillFootage
from scenescope.publishing.order import PICTURES, VIDEOS, Order
from scenescope.publishing.publish import write_later
from scenescope.runs.workspace import Workspace
from scenescope.settings import resolve_settings

router = APIRouter()

_MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf", "dot": "text/vnd.graphviz"}


@router.post("/export")
def export(context: Context, request: ExportRequest) -> Response:
    """One picture, at once."""
    from scenescope.figures.export import render  # matplotlib is slow to import
    from scenescope.publishing import stills

    subject = context.catalogue.open(request.run)
    order = _order(subject, request)
    if _is_long(order):
        raise UserError("This export may take long. Ask /export/stream for it.")
    if order.view.kind == "timeline":
        content = stills.timeline(_footage(context, subject)(), order)
    else:
        content = render(subject.moment(request.index, request.stage, request.move), order.view, order.format)
    return Response(content, media_type=_MEDIA_TYPES[order.format])


@router.post("/export/stream")
def stream(context: Context, request: ExportRequest) -> Response:
    """Any export, as a series of `News`. Closing the connection cancels it."""
    subject = context.catalogue.open(request.run)
    order = _order(subject, request)
    if isinstance(subject, OpenRun) and request.frames and max(request.frames) >= (done := subject.run.refresh()):
        raise UserError(
            f"Only {done:,} frames are filtered so far. Let the run go on, or choose an earlier last frame."
        )
    return long_work.file(partial(write_later, _footage(context, subject), order))


@router.post("/export/plan")
def plan(context: Context, request: ExportRequest) -> ExportPlan:
    subject = context.catalogue.open(request.run)
    info, order = subject.info, _order(subject, request)
    is_of_run = order.format in (*VIDEOS, "html", "csv") and not order.stages
    ids = order.frames or ([] if order.frame is None or is_of_run else [order.frame])
    what = {"csv": ["tracks"], "html": []}.get(order.format, [order.view.kind])
    words = [info.title, *map(str, ids[:2]), *what, *(["stages"] if order.stages else [])]
    name = re.sub(r"[^\w.]+", "-", "-".join(words)).strip("-.") or "scenescope"
    name += f".{order.format}"
    command = shlex.join(["scenescope", "export", info.path, *order.flags(), "--out", name])
    return ExportPlan(name, command, _is_long(order))


def _order(subject: Subject, request: ExportRequest) -> Order:
    """From the page's indices, which count from 0, to the source's ids and counts from 1."""
    info = subject.info
    if any(index not in range(len(info.frames)) for index in (request.index, *(request.frames or ()))):
        raise UserError(f"There is no such frame: the run has {len(info.frames)}.")
    frames = request.frames and (info.frames[request.frames[0]], info.frames[request.frames[1]])
    is_of_moment = request.format in (*PICTURES, "dot") and not request.stages and request.view.kind != "timeline"
    names_frame = request.format == "html" or (request.format not in (*VIDEOS, "csv") and not frames)
    stage = request.stage
    if stage is None and request.move is not None and isinstance(subject, OpenRun):
        stage = len(subject.run.header.stages_at(request.index)) - 1
    return Order(
        request.format,
        request.view,
        frame=info.frames[request.index] if names_frame and not info.still else None,
        frames=None if frames == (info.frames[0], info.frames[-1]) else frames,
        stage=stage + 1 if is_of_moment and stage is not None else None,
        move=request.move + 1 if is_of_moment and request.move is not None else None,
        stages=request.stages,
    )


def _is_long(order: Order) -> bool:
    return order.format not in _MEDIA_TYPES or order.stages or order.frames is not None


def _footage(context: Context, subject: Subject) -> Callable[[], Footage]:
    """In a form that can be sent to another process."""
    if isinstance(subject, OpenRun):
        checkpoints = Workspace(context.library.workspace).checkpoints
        return partial(RunFootage.at, subject.run.folder, subject.files, checkpoints)
    sequence = context.library.open(Path(subject.info.path), None)
    return partial(StillFootage, sequence, resolve_settings(sequence.model, preset="thesis"))
