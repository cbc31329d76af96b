"""Writing files so that no half-written one passes for whole, and none that a killed process left stays for long."""

import os
import re
import secrets
import shutil
import socket
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

Location = str | os.PathLike[str]  # a path, as a caller may give it
DEFAULT_WORKSPACE = Path("~/.scenescope")

_MACHINE = f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"
_SCRATCH = re.compile(r"\.scenescope-(?P<machine>[0-9a-f]{8})-(?P<process>[0-9]{1,9})-[0-9a-f]{8}\.partial")
_LONGEST_IDLE = 7 * 24 * 3600  # seconds, for what another machine began on a shared disk


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden path to write to, which takes the place of `path` if the block ends well."""
    with scratch(path.parent) as partial:
        try:
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        except OSError as error:
            if error.strerror and error.filename in (None, str(partial)):
                error.filename = str(path)
            raise


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A hidden path for a file or a folder, which is gone after the block."""
    path = scratch_path(folder)
    try:
        yield path
    finally:
        remove(path)


def scratch_path(folder: Path) -> Path:
    """Its name says whose it is, so that the next writer there can clear up after one that was killed."""
    sweep(folder)
    return folder / f".scenescope-{_MACHINE}-{os.getpid()}-{secrets.token_hex(4)}.partial"


def sweep(folder: Path) -> None:
    with suppress(OSError):
        for name in filter(None, map(_SCRATCH.fullmatch, os.listdir(folder))):  # noqa: PTH208 - no Path for each
            with suppress(OSError):
                is_idle = time.time() - (path := folder / name[0]).lstat().st_mtime > _LONGEST_IDLE
                if is_idle or (name["machine"] == _MACHINE and _has_ended(int(name["process"]))):
                    remove(path)


def remove(path: Path) -> None:
    """As far as it can be, and never through a link."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _has_ended(process: int) -> bool:
    try:
        if os.name == "posix":  # on Windows, signal 0 is Ctrl+C
            os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False
