"""An append-only file of checksummed chunks. Readers see whole chunks only, while it is written or after a crash."""

import os
import struct
import threading
import weakref
import zlib
from array import array
from collections.abc import Iterable
from pathlib import Path

from scenescope.errors import UserError

_PREFIX = struct.Struct("<II")  # the chunk's length, and its CRC-32


class Log:
    """Keeps its file open, so it goes on reading the same data if the file is replaced or deleted."""

    def __init__(self, path: Path, writable: bool = False) -> None:
        self._path, self._lock = path, threading.Lock()
        self._file = path.open("a+b" if writable else "rb", buffering=0)
        self.close = weakref.finalize(self, self._file.close)
        self._ends = array("q", [0])
        self.refresh()

    def __len__(self) -> int:
        return len(self._ends) - 1

    def refresh(self) -> None:
        """Takes in the chunks that have been appended since the last look."""
        with self._lock:
            size = os.fstat(self._file.fileno()).st_size
            while self._ends[-1] > size:  # a new writer has dropped an unfinished frame
                self._ends.pop()
            known = len(self)
            while len(prefix := self._read(self._ends[-1], _PREFIX.size)) == _PREFIX.size:
                length = _PREFIX.unpack(prefix)[0]
                end = self._ends[-1] + _PREFIX.size + length
                if length == 0 or end > size:  # a power cut can leave zeros, and a kill half a chunk
                    break
                self._ends.append(end)
            if len(self) > known and self._checked(len(self) - 1) is None:  # the zeros began inside the last chunk
                self._ends.pop()

    def __getitem__(self, index: int) -> bytes:
        with self._lock:
            chunk = self._checked(index)
        if chunk is None:
            raise UserError(f"{self._path}: entry {index + 1} is damaged. Restore the file, or track the scene again.")
        return chunk

    def forget_after(self, count: int) -> None:
        """Looks afresh at the later chunks on the next `refresh`."""
        with self._lock:
            del self._ends[count + 1 :]

    def truncate(self, count: int) -> None:
        self.forget_after(count)
        self._file.truncate(self._ends[-1])

    def extend(self, chunks: Iterable[bytes]) -> None:
        """All of them or, as on a full disk, none."""
        framed = [_PREFIX.pack(len(chunk), zlib.crc32(chunk)) + chunk for chunk in chunks]
        with self._lock:
            if os.fstat(self._file.fileno()).st_size != self._ends[-1]:
                raise UserError(f"{self._path.parent} is being written by another process. Let that one finish first.")
            rest = memoryview(b"".join(framed))
            try:
                while rest:
                    rest = rest[self._file.write(rest) :]
            except OSError:
                self._file.truncate(self._ends[-1])
                raise
            for chunk in framed:
                self._ends.append(self._ends[-1] + len(chunk))

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def _checked(self, index: int) -> bytes | None:
        data = self._read(self._ends[index], self._ends[index + 1] - self._ends[index])
        chunk = data[_PREFIX.size :]
        return chunk if data[: _PREFIX.size] == _PREFIX.pack(len(chunk), zlib.crc32(chunk)) else None

    def _read(self, start: int, length: int) -> bytes:
        self._file.seek(start)
        return self._file.read(length)
