"""Filters run in processes of their own, so that inference holds up no request. This is the server's end."""

import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scenescope.errors import UserError

if TYPE_CHECKING:  # the first worker is started before NumPy is imported here, so that the two overlap
    from scenescope.api.questions import BeliefQuery, Outcome, Query, Replayed

MOST_WORKERS = 6
_ENDED = "The filter's process ended, perhaps for lack of memory. Run it again, or use fewer particles."


class Worker:
    """One run's filter. It stays after the run ends, to replay stages and answer questions."""

    def __init__(self) -> None:
        self.goal = self.reached = 0
        self.problem: str | None = None
        self.has_ended = False
        command = [sys.executable, "-P", "-m", "scenescope.api.worker_process"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self._replies: queue.SimpleQueue[Outcome | Replayed | str] = queue.SimpleQueue()
        self._sending, self._asking = threading.Lock(), threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def running(self) -> bool:
        return self.reached < self.goal and self.problem is None

    def open(self, folder: Path, workspace: Path) -> None:
        self._send("open", folder, workspace)

    def aim_at(self, frames: int) -> None:
        """The filter works until the run has so many frames; 0 stops it."""
        self.goal, self.problem = frames, self.problem if self.has_ended else None
        self._send("goal", frames)

    def ask(self, query: "Query | BeliefQuery") -> "Outcome | Replayed":
        with self._asking:
            self._send("ask", query)
            reply = (self.problem or _ENDED) if self.has_ended else self._replies.get()
        if isinstance(reply, str):
            raise UserError(reply)
        return reply

    def stop(self) -> None:
        """The record is whole up to its last finished frame, whenever its writer dies."""
        self._process.kill()
        self._process.wait()

    def _send(self, *command: object) -> None:
        assert self._process.stdin is not None
        with self._sending, suppress(OSError, ValueError):  # `_listen` reports a process that has ended
            pickle.dump(command, self._process.stdin)
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout is not None and self._process.stdin is not None
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._process.stdout, self._process.stdin:
            while True:
                match pickle.load(self._process.stdout):  # from our own child, never from a user
                    case "reached", frames:
                        self.reached = frames
                    case "problem", message:
                        self.problem = message
                    case "reply", reply:
                        self._replies.put(reply)
        self.problem, self.has_ended = self.problem or _ENDED, True
        self._replies.put(self.problem)
        self._process.wait()


class Workers:
    """A few workers by run, and a spare that has already paid for its imports."""

    def __init__(self) -> None:
        self._spare: Worker | None = Worker()
        self._by_run: dict[Path, Worker] = {}
        self._lock = threading.Lock()

    def find(self, folder: Path) -> Worker | None:
        return self._by_run.get(folder)

    def warm_up(self) -> None:
        with self._lock:
            self._spare = self._spare or Worker()

    def get(self, folder: Path, workspace: Path) -> Worker:
        """One that has ended is replaced. Past the limit the longest unused goes, an idle one if there is any."""
        with self._lock:
            worker = self._by_run.pop(folder, None)
            if worker is None or worker.has_ended:
                unfinished = worker.problem if worker and worker.reached < worker.goal else None
                worker, self._spare = self._spare or Worker(), None
                worker.problem = unfinished  # a question must not wipe out why the run stopped
                worker.open(folder, workspace)
            if len(self._by_run) >= MOST_WORKERS:
                self._by_run.pop(min(self._by_run, key=lambda run: self._by_run[run].running)).stop()
            self._by_run[folder] = worker
            return worker

    def dismiss(self, folder: Path) -> None:
        with self._lock:
            if worker := self._by_run.pop(folder, None):
                worker.stop()

    def stop(self) -> None:
        with self._lock:
            for worker in filter(None, (self._spare, *self._by_run.values())):
                worker.stop()
