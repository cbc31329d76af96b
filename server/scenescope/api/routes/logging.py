"""Runs that the user's own program sends, frame by frame. `scenescope.live.outlets` is the other end."""

import threading
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request

from scenescope import limits
from scenescope.api.routes import Context
from scenescope.errors import UserError
from scenescope.live import wire
from scenescope.runs import header
from scenescope.runs.recorder import Recorder
from scenescope.runs.workspace import Workspace

router = APIRouter()

_MOST_OPEN = 16
_writing = threading.Lock()


async def _body(request: Request, content_length: Annotated[int, Header(ge=0)]) -> bytes:
    limits.check(content_length, wire.MOST_BYTES, "bytes", "This request", "Log fewer particles, or to a folder.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > content_length:
            raise UserError("This request is longer than its Content-Length says.")
    return bytes(body)


Body = Annotated[bytes, Depends(_body)]


@router.post("/logs")
def begin(context: Context, body: Body) -> dict[str, str]:
    sequence, name = wire.read_scene(body)
    with closing(Workspace(context.library.workspace).create(sequence, None, name=name)) as run:
        return {"id": run.folder.name, "path": str(run.folder)}


@router.post("/logs/{run_id}")
def add_frame(context: Context, run_id: str, body: Body) -> int:
    """Returns how many frames the run now has."""
    with _writing:
        run = _recorder(Workspace(context.library.workspace).folder(run_id))
        frame, snapshot = wire.read_frame(body, run.scene, run.frame(len(run) - 1) if len(run) else None)
        # The images of a run in the workspace are served without a further check, so this is the one that counts.
        if frame.image is not None:
            is_allowed = "\0" not in str(frame.image) and context.library.access.allows(frame.image)
            frame = replace(frame, image=frame.image.resolve() if is_allowed else None)
        run.add(frame, snapshot)
        return len(run)


@lru_cache(_MOST_OPEN)
def _recorder(folder: Path) -> Recorder:
    if header.Header.read(folder).settings is not None:
        raise UserError(f"The run {folder.name} is Scenescope's own, so nothing can be logged to it.")
    return Recorder(folder)
