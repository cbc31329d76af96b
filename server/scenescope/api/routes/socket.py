"""A run's WebSocket. The server only ever answers, so a slow tab gets fewer frames and holds nothing back."""

import asyncio
import logging
from contextlib import suppress
from functools import cache

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from scenescope.api import wire
from scenescope.api.messages import Answer, PhotoRequest, Question, Reply, ViewRequest
from scenescope.api.photos import read_photo
from scenescope.api.problems import describe
from scenescope.api.routes import Context
from scenescope.api.subjects import Subject
from scenescope.errors import UserError

router = APIRouter()

_MOST_AT_ONCE = 6  # questions of one tab; any more wait unread
_QUESTION = TypeAdapter(Question)


class _Numbered(BaseModel):
    id: int = Field(-1, ge=-1, lt=2**53)


@router.websocket("/runs/socket")
async def socket(context: Context, websocket: WebSocket, run: str) -> None:
    await websocket.accept()
    subject = cache(lambda: context.catalogue.open(run))
    room = asyncio.Semaphore(_MOST_AT_ONCE)

    def reply_to(text: str | bytes) -> bytes:
        number = -1
        try:
            number = _Numbered.model_validate_json(text).id
            return wire.pack(Reply(number, _answer(subject(), _QUESTION.validate_json(text)), None))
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


def _answer(subject: Subject, question: Question) -> Answer:
    request = question.request
    if isinstance(request, ViewRequest):
        return subject.view(request.index, request.stage, request.view)
    if isinstance(request, PhotoRequest):
        if (path := subject.photo(request.index)) is None:
            raise UserError("This frame has no image, or its file is gone. Reload to go on without it.")
        return read_photo(path)
    if request.kind == "info":
        return subject.info
    return subject.progress() if request.kind == "progress" else subject.timeline()
