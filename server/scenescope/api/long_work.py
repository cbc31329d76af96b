"""Long work runs in a process of its own, so that it holds up no request and can be stopped at once.

The process writes `News` to its standard output, and the server passes those bytes on to the page as they are.
The work is a module's function or a `partial` of one, since it is pickled.
"""

import asyncio
import os
import pickle
import sys
import tempfile
import time
import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from scenescope.api import wire
from scenescope.api.messages import News
from scenescope.errors import UserError, sentence
from scenescope.progress import Progress

if TYPE_CHECKING:
    from fastapi import Response

Write = Callable[[BinaryIO, Progress], object]

_PIECE = 1 << 20  # bytes
_NEWS_SECONDS = 0.1
_NICENESS = 10  # the page and the filter come first


def answer(work: Callable[[Progress], object]) -> "Response":
    """News of work that returns a message."""
    return file(partial(_write_answer, work))


def file(write: Write) -> "Response":
    """News of work that writes a file."""
    from fastapi.responses import StreamingResponse  # the process itself does without FastAPI

    return StreamingResponse(news_of(write), media_type=wire.MEDIA_TYPE)


async def news_of(write: Write) -> AsyncIterator[bytes]:
    """The work ends when the caller stops listening. Its file has no name, so nothing is ever left behind."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, start_new_session=True
    )
    assert process.stdin is not None and process.stdout is not None
    try:
        process.stdin.write(pickle.dumps(write))
        process.stdin.close()
        while piece := await process.stdout.read(_PIECE):
            yield piece
        await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.kill()


def _write_answer(work: Callable[[Progress], object], out: BinaryIO, progress: Progress) -> None:
    out.write(wire.pack(work(progress)))


def main() -> None:
    channel, sys.stdout, told, last_doing = sys.stdout.buffer, sys.stderr, 0.0, ""

    def tell(news: News) -> None:
        try:
            channel.write(wire.pack(news))
            channel.flush()
        except BrokenPipeError:  # the server is gone
            os._exit(0)

    def progress(doing: str, done: int, total: int) -> None:
        nonlocal told, last_doing
        if time.monotonic() > told + _NEWS_SECONDS or doing != last_doing:
            told, last_doing = time.monotonic(), doing
            tell(News(doing, done, total))

    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        with tempfile.TemporaryFile() as out:
            pickle.load(sys.stdin.buffer)(out, progress)  # from our own parent, never from a user
            size = out.seek(0, os.SEEK_END)
            out.seek(0)
            while piece := out.read(_PIECE):
                tell(News("Saving", out.tell(), size, piece))
    except (UserError, OSError) as error:
        tell(News("", 0, 1, problem=sentence(error)))
    except Exception as error:
        traceback.print_exc()
        tell(News("", 0, 1, problem=f"That failed ({error!r}). The server's terminal has the details."))


if __name__ == "__main__":
    main()
