"""Which files any process opens, as the kernel tells it: that covers FFmpeg, SQLite and our own workers too."""

import ctypes
import os
import struct
from contextlib import contextmanager, suppress

_LIBC = ctypes.CDLL(None)
_OPENED_OR_CHANGED = 0x20 | 0x2 | 0x4 | 0x40 | 0x80 | 0x100 | 0x200
_EVENT = struct.Struct("iIII")


@contextmanager
def watching(root):
    """Gives a function that lists what has been opened, listed or changed below the folder since its last call."""
    watcher = _LIBC.inotify_init1(os.O_NONBLOCK)
    folders = [root, *(path for path in root.rglob("*") if path.is_dir())]
    watches = {_LIBC.inotify_add_watch(watcher, bytes(folder), _OPENED_OR_CHANGED): folder for folder in folders}
    assert min(watches) > 0

    def touched():
        events, paths = b"", set()
        with suppress(BlockingIOError):
            events = os.read(watcher, 1 << 20)
        while events:
            watch, _, _, length = _EVENT.unpack_from(events)
            paths.add(watches[watch] / events[_EVENT.size : _EVENT.size + length].rstrip(b"\0").decode())
            events = events[_EVENT.size + length :]
        return sorted(str(path.relative_to(root)) for path in paths)

    try:
        yield touched
    finally:
        os.close(watcher)
