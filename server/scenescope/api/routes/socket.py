"""A run's WebSocket. The server only ever answers, so a slow tab gets fewer frames and holds nothing back."""

import asyncio
import logging
from contextlib import suppress
from functools import cache

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from scenescope.api import wire
from scenescope.api.catalogue import Catalogue
from scenescope.api.messages import (
    Content,
    DifferenceRequest,
    FrameRequest,
    HitRequest,
    PlainRequest,
    Question,
    Reply,
    TimelineRequest,
    ViewRequest,
)
from scenescope.api.photos import read_photo
from scenescope.api.problems import describe
from scenescope.api.routes import Context
from scenescope.api.subjects import OpenRun, Subject
from scenescope.errors import UserError
from scenescope.inquiry.breakpoints import first_hit
from scenescope.inquiry.findings import findings
from scenescope.runs.forks import first_difference

router = APIRouter()

_MOST_AT_ONCE = 6  # questions of one tab; any more wait unread
_QUESTION = TypeAdapter(Question)


class _Numbered(BaseModel):
    id: int = Field(-1, ge=-1, lt=2**53)


@router.websocket("/runs/socket")
async def socket(context: Context, websocket: WebSocket, run: str) -> None:
    await websocket.accept()
    opened = cache(lambda: context.catalogue.open(run))

    def subject() -> Subject:
        """A still follows its file; a run stays readable even once it is deleted."""
        return opened() if isinstance(opened(), OpenRun) else context.catalogue.open(run)

    room = asyncio.Semaphore(_MOST_AT_ONCE)

    def reply_to(text: str | bytes) -> bytes:
        number = -1
        try:
            number = _Numbered.model_validate_json(text).id
            return wire.pack(Reply(number, _answer(context.catalogue, subject(), _QUESTION.validate_json(text)), None))
        except (UserError, ValidationError, OSError) as error:
            return wire.pack(Reply(number, None, describe(error)))
        except Exception as error:  # closing the socket would only have the page ask the same again
            logging.getLogger(__name__).exception("A question about %s failed", run)
            return wire.pack(Reply(number, None, f"The server failed ({error!r}). Its terminal has the details."))

    async def serve(text: str | bytes) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # the tab has gone
            await websocket.send_bytes(await run_in_threadpool(reply_to, text))
        room.release()

    async with asyncio.TaskGroup() as tasks:
        while (message := await websocket.receive())["type"] == "websocket.receive":
            await room.acquire()
            tasks.create_task(serve(message.get("text") or message.get("bytes") or ""))


def _answer(catalogue: Catalogue, subject: Subject, question: Question) -> Content | None:
    match request := question.request:
        case ViewRequest():
            draft = catalogue.drafts.get(request.draft) if request.draft else None
            return subject.view(request, draft, catalogue.open_run(request.other).run if request.other else None)
        case FrameRequest("photo"):
            if (path := subject.photo(request.index)) is None:
                raise UserError("This frame has no image, or its file is gone. Reload to go on without it.")
            return read_photo(path)
        case TimelineRequest():
            return subject.timeline(request.start, request.stop)
        case PlainRequest("info"):
            return subject.info
        case PlainRequest("progress"):
            return subject.progress()
    if not isinstance(subject, OpenRun):
        raise UserError("A still scene has no filter to ask.")
    match request:
        case FrameRequest():
            return subject.detections(request.index)
        case PlainRequest():
            return subject.input_notices() if request.kind == "inputs" else findings(subject.run)
        case HitRequest():
            return first_hit(subject.run, request.breakpoints, request.after)
        case DifferenceRequest():
            return first_difference(subject.run, catalogue.open_run(request.other).run)
    return subject.ask(request)
