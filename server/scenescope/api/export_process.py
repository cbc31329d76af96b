"""Long exports run in processes of their own, so that they hold up no request and can be stopped at once.

The process writes `ExportNews` to its standard output, and the server passes those bytes on to the page as they are.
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
from typing import TYPE_CHECKING

from scenescope.api import wire
from scenescope.api.messages import ExportNews
from scenescope.errors import UserError
from scenescope.publishing.order import Order

if TYPE_CHECKING:
    from scenescope.publishing.footage import Footage

_PIECE = 1 << 20  # bytes
_NEWS_SECONDS = 0.1
_NICENESS = 10  # the page and the filter come first


async def exporting(footage: Callable[[], "Footage"], order: Order) -> AsyncIterator[bytes]:
    """The work ends when the caller stops listening. Its file has no name, so nothing is ever left behind."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, start_new_session=True
    )
    assert process.stdin is not None and process.stdout is not None
    try:
        process.stdin.write(pickle.dumps((footage, order)))
        process.stdin.close()
        while piece := await process.stdout.read(_PIECE):
            yield piece
        await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.kill()


def main() -> None:
    from scenescope.publishing.publish import write

    channel, sys.stdout, told = sys.stdout.buffer, sys.stderr, 0.0

    def tell(news: ExportNews) -> None:
        channel.write(wire.pack(news))
        channel.flush()

    def progress(doing: str, done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() > told + _NEWS_SECONDS:
            told = time.monotonic()
            tell(ExportNews(doing, done, total))

    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    footage, order = pickle.load(sys.stdin.buffer)  # from our own parent, never from a user
    try:
        with tempfile.TemporaryFile() as file:
            write(footage(), order, file, progress)
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            while piece := file.read(_PIECE):
                tell(ExportNews("Saving", file.tell(), size, piece))
    except BrokenPipeError:
        os._exit(0)
    except (UserError, OSError) as error:
        tell(ExportNews("", 0, 1, problem=str(error)))
    except Exception as error:
        traceback.print_exc()
        tell(ExportNews("", 0, 1, problem=f"The export failed ({error!r}). The server's terminal has the details."))


if __name__ == "__main__":
    main()
