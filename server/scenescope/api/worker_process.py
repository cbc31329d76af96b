"""The other end of a `Worker`: it takes commands on standard input, and filters while there are none."""

import os
import pickle
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from scenescope.api.questions import put
from scenescope.errors import UserError, sentence
from scenescope.inquiry import Inquiry
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.workspace import Workspace

_SLICE_SECONDS = 0.05  # of work, between looks at the commands
_NICENESS = 5  # of a process that has begun to filter: the page comes first

Commands = queue.SimpleQueue[tuple[Any, ...]]


class _Filter:
    """Writes only while it holds the run's lock. If another server has that, it waits its turn."""

    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self._folder, self._checkpoints, self._stride = folder, workspace.checkpoints, 1
        self._lock = FileLock(workspace.root / ".locks" / folder.name)
        self.inquiry = Inquiry(Run(folder), self._checkpoints)

    def advance(self, goal: int) -> int:
        """One slice of work. Returns the number of finished frames."""
        if not self._lock.is_locked:
            try:
                self._lock.acquire(timeout=_SLICE_SECONDS)
            except Timeout:
                return self.inquiry.run.refresh()
            if hasattr(os, "nice"):
                os.nice(max(_NICENESS - os.nice(0), 0))
            self.inquiry = Inquiry(Recorder(self._folder), self._checkpoints)
        stepper, done, start = self.inquiry.stepper, len(self.inquiry.run), time.monotonic()
        if not stepper.approach(done, _SLICE_SECONDS):
            count = len(list(stepper.advance(min(done + self._stride, goal))))
            self._stride = max(
                min(2 * self._stride, int(count * _SLICE_SECONDS / (time.monotonic() - start + 1e-6))), 1
            )
        return len(self.inquiry.run)

    def rest(self) -> None:
        self._lock.release()


def _work(its: _Filter, commands: Commands, tell: Callable[[str, object], None]) -> None:
    goal = done = 0
    while True:
        if done < goal and commands.empty():
            try:
                tell("reached", done := its.advance(goal))
            except Exception as error:
                goal = 0
                tell("problem", _described(error))
            continue
        if done >= goal:
            its.rest()
        match commands.get():
            case "goal", frames:
                goal = frames
                tell("reached", done := its.inquiry.run.refresh())
            case "ask", query:
                try:
                    tell("reply", put(query, its.inquiry))
                except Exception as error:
                    tell("reply", _described(error))


def _described(error: Exception) -> str:
    if isinstance(error, UserError | OSError):
        return sentence(error)
    traceback.print_exc()
    return f"The filter failed ({error!r}). The server's terminal has the details."


def _read(commands: Commands) -> None:
    with suppress(EOFError):
        while True:
            commands.put(pickle.load(sys.stdin.buffer))
    os._exit(0)  # the server is gone, however it went


def main() -> None:
    channel, sys.stdout = sys.stdout.buffer, sys.stderr

    def tell(topic: str, content: object) -> None:
        with suppress(BrokenPipeError):
            channel.write(pickle.dumps((topic, content)))
            channel.flush()

    commands = Commands()
    threading.Thread(target=_read, args=(commands,), daemon=True).start()
    _, folder, workspace = commands.get()
    try:
        _work(_Filter(folder, Workspace(workspace)), commands, tell)
    except Exception as error:
        tell("problem", _described(error))
    os._exit(1)  # an orderly exit would wait for the thread that is reading standard input


if __name__ == "__main__":
    main()
