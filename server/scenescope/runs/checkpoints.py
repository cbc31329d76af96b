"""States from which a replay starts, by the index of the frame that they come before. Losing one costs only time."""

import hashlib
import json
import os
import shutil
import zlib
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import numpy as np
import scipy

import sgcore
from scenescope.errors import UserError
from scenescope.files import scratch
from scenescope.runs import states
from scenescope.runs.header import FRAMES, OBJECTS, WAYPOINTS
from scenescope.runs.log import Log
from scenescope.runs.record import Run

SHELF_BYTES = 512 << 20  # over all runs; the longest unused go first
_RUN_BYTES = SHELF_BYTES * 3 // 4
_LEFT_FREE = 128 << 20  # the last of a disk is for what cannot be made again
_SPACING = 16
WAYPOINT_SPACING = 256  # at which they add about a quarter to a run
_LARGEST_WAYPOINT = 32 << 20
_SUFFIX = ".checkpoint"


class Checkpoints:
    """In memory: the latest few, and others evenly through the run."""

    def __init__(self, start: object, capacity: int) -> None:
        self._even, self._spacing, self._capacity = {0: start}, 1, capacity
        self._recent: dict[int, object] = {}

    def __len__(self) -> int:
        return len(self._even) + len(self._recent)

    def keep(self, index: int, state: object) -> None:
        self._recent.pop(index, None)
        self._recent[index] = state
        if len(self._recent) > min(self._capacity, 2 * _SPACING) and len(self._recent) > 2:
            del self._recent[next(iter(self._recent))]
        if index % self._spacing == 0:
            self._even[index] = state
        while len(self._even) > self._capacity:
            self._spacing *= 2
            self._even = {at: kept for at, kept in self._even.items() if at % self._spacing == 0}

    def latest(self, index: int) -> tuple[int, object]:
        kept = self._even | self._recent
        start = max(at for at in kept if at <= index)
        return start, kept[start]


class Shelf:
    """On disk, each under a hash of all that led to it: the code, the scene, the seed, the settings and the frames.

    So a fork finds its parent's, and neither a changed input nor another release can be handed a wrong one.
    """

    def __init__(self, folder: Path, run: Run) -> None:
        self._folder, self._run, self._spacing = folder, run, _SPACING
        scene = b"".join(run.chunks(OBJECTS, 0, 1 + len(run.scene.objects)))
        self._keys = [hashlib.sha256(_code() + str(run.header.seed).encode() + scene).digest()]

    def keep(self, index: int, state: object) -> None:
        if index % self._spacing or (path := self._path(index)).exists():
            return
        with suppress(OSError, TypeError):  # a full disk, or a state that has no such form
            data = states.dumps(state, self._run.scene)
            while len(data) * (self._run.frame_count // self._spacing) > _RUN_BYTES:
                self._spacing *= 2
            self._folder.mkdir(parents=True, exist_ok=True)
            if index % self._spacing == 0 and shutil.disk_usage(self._folder).free > _LEFT_FREE:
                with scratch(self._folder) as partial:
                    partial.write_bytes(_checksum(data) + data)
                    partial.replace(path)
                self._trim()

    def latest(self, index: int, after: int) -> tuple[int, object] | None:
        for start in range(index - index % _SPACING, after, -_SPACING):
            with suppress(OSError):
                stored = (path := self._path(start)).read_bytes()
                if stored[:4] == _checksum(data := stored[4:]):
                    path.touch()
                    return start, states.loads(data, self._run.scene)
                path.unlink()
        return None

    def _path(self, index: int) -> Path:
        while len(self._keys) <= index // _SPACING:
            start = (len(self._keys) - 1) * _SPACING
            settings = json.dumps([self._run.header.settings_at(at) for at in range(start, start + _SPACING)])
            frames = b"".join(self._run.chunks(FRAMES, start, start + _SPACING))
            self._keys.append(hashlib.sha256(self._keys[-1] + settings.encode() + frames).digest())
        return self._folder / (self._keys[index // _SPACING].hex() + _SUFFIX)

    def _trim(self) -> None:
        with os.scandir(self._folder) as entries:
            files = [(entry.stat(), entry.path) for entry in entries if entry.name.endswith(_SUFFIX)]
        total = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            if (total := total + status.st_size) > SHELF_BYTES:
                Path(path).unlink(missing_ok=True)


class Waypoints:
    """A few in the run's own folder, for a run that is filtered away from any shelf. Only the same code reads them."""

    def __init__(self, run: Run) -> None:
        self._run, self._path = run, run.folder / WAYPOINTS

    def keep(self, index: int, state: object) -> None:
        """They end at the first that cannot be kept."""
        if index % WAYPOINT_SPACING:
            return
        with suppress(OSError, TypeError), closing(Log(self._path, writable=True)) as log:
            is_next = len(log) + 1 == index // WAYPOINT_SPACING and shutil.disk_usage(self._path).free > _LEFT_FREE
            if is_next and len(data := states.dumps(state, self._run.scene)) <= _LARGEST_WAYPOINT:
                log.extend([self._key + data])

    def latest(self, index: int, after: int) -> tuple[int, object] | None:
        if index - index % WAYPOINT_SPACING <= after or self._path.is_symlink() or not self._path.is_file():
            return None
        with suppress(OSError, UserError), closing(Log(self._path)) as log:
            count = min(index // WAYPOINT_SPACING, len(log))
            if count * WAYPOINT_SPACING > after and (chunk := log[count - 1]).startswith(self._key):
                return count * WAYPOINT_SPACING, states.loads(chunk.removeprefix(self._key), self._run.scene)
        return None

    @property
    def _key(self) -> bytes:
        """With the time of creation, since `track` may put a new run in an old one's folder."""
        return _code() + self._run.header.created.encode()


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


@cache
def _code() -> bytes:
    sources = [*sorted(Path(sgcore.__file__).parent.rglob("*.py")), Path(states.__file__)]
    versions = f"{np.__version__} {scipy.__version__}".encode()
    return hashlib.sha256(versions + b"".join(path.read_bytes() for path in sources)).digest()
