"""A disk that is full: really so where one may be mounted, and otherwise by a limit on a file's size."""

import resource
import signal
import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def files_at_most(size):
    """Writes beyond it fail part-way, as on a full disk."""
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@contextmanager
def small_disk(folder, megabytes=4):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder], check=False).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk, but=0):
    """All but so many bytes of a `small_disk`."""
    with (disk / "ballast").open("wb", buffering=0) as ballast:
        ballast.truncate(ballast.write(bytes(16 << 20)) - but)
    try:
        yield
    finally:
        (disk / "ballast").unlink()


def contents(folder):
    """Hidden files too, but for the empty ones that serve as locks."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".lock" not in str(path))
    return {path: path.read_bytes() for path in files}
