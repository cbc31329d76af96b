"""What is on screen as a file, and the command that makes the same file."""

import re
import shlex
from contextlib import suppress

from fastapi import APIRouter, Response

from scenescope.api.messages import ExportPlan, ExportRequest
from scenescope.api.routes import Context
from scenescope.errors import UserError

router = APIRouter()

_MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf", "dot": "text/vnd.graphviz"}


@router.post("/export")
def export(context: Context, request: ExportRequest) -> Response:
    from scenescope.figures.export import render  # matplotlib is slow to import

    subject = context.catalogue.open(request.run)
    moment = subject.moment(request.index, request.stage)
    history = subject.history() if request.view.kind == "timeline" else None
    return Response(render(moment, request.view, request.format, history), media_type=_MEDIA_TYPES.get(request.format))


@router.post("/export/plan")
def plan(context: Context, request: ExportRequest) -> ExportPlan:
    from scenescope.figures.export import FORMATS, check_format

    subject, formats = context.catalogue.open(request.run), []
    for file_format in FORMATS:
        with suppress(UserError):
            check_format(file_format, request.view)
            formats.append(file_format)
    info, observation = subject.info, subject.moment(request.index, request.stage).observation
    frame = [] if info.still or observation is None else [str(observation.frame)]
    stem = re.sub(r"[^\w.]+", "-", "-".join([info.title, *frame, request.view.kind])).strip("-.")
    words = ["scenescope", "export", info.path, *(["--frame", *frame] if frame else [])]
    words += [] if request.stage is None else ["--stage", str(request.stage + 1)]
    name = f"{stem}.{request.format}"
    return ExportPlan(name, shlex.join([*words, *request.view.flags(), "--out", name]), formats)
