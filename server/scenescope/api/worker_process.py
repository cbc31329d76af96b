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

from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.stepper import Stepper

_SLICE_SECONDS = 0.05  # of work, between looks at the commands
_NICENESS = 5  # the page comes first

Commands = queue.SimpleQueue[tuple[Any, ...]]


def _work(folder: Path, may_write: bool, commands: Commands, tell: Callable[[str, object], None]) -> None:
    run = Recorder(folder) if may_write else Run(folder)
    stepper, goal, reached, stride = Stepper(run), 0, 0, 1
    while True:
        if reached >= goal or not commands.empty():
            match commands.get():
                case "goal", frames:
                    goal = frames
                    run.refresh()
                case "stage", index, stage:
                    tell("reply", _belief(stepper, index, stage))
            continue
        start, until = time.monotonic(), min(reached + stride, goal)
        if reached < len(run):  # recorded by an earlier process, which took its checkpoints with it
            until = min(until, len(run))
            stepper.snapshot(until - 1)
        else:
            list(stepper.advance(until))
        stride = max(min(2 * stride, int((until - reached) * _SLICE_SECONDS / (time.monotonic() - start + 1e-6))), 1)
        tell("reached", reached := until)


def _belief(stepper: Stepper, index: int, stage: int) -> Belief | str:
    try:
        return Belief.of(stepper.snapshot(index, stage))
    except UserError as error:
        return str(error)


def _read(commands: Commands) -> None:
    with suppress(EOFError):
        while True:
            commands.put(pickle.load(sys.stdin.buffer))
    os._exit(0)  # the server is gone, however it went


def main() -> None:
    channel, sys.stdout = sys.stdout.buffer, sys.stderr

    def tell(topic: str, content: object) -> None:
        pickle.dump((topic, content), channel)
        channel.flush()

    commands = Commands()
    threading.Thread(target=_read, args=(commands,), daemon=True).start()
    _, folder, may_write = commands.get()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        _work(folder, may_write, commands, tell)
    except BrokenPipeError:
        pass
    except (UserError, OSError) as error:
        tell("problem", str(error))
    except Exception as error:
        traceback.print_exc()
        tell("problem", f"The filter failed ({error!r}). The server's terminal has the details.")
    os._exit(1)  # an orderly exit would wait for the thread that is reading standard input


if __name__ == "__main__":
    main()
