"""Filling an order. The command line, the Python API and the server all end here."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from scenescope.errors import UserError
from scenescope.files import replacing
from scenescope.progress import Progress
from scenescope.publishing.footage import Footage
from scenescope.publishing.order import Order

# Each has a function `write`, and is imported only when it is needed: matplotlib and PyAV are slow to load.
_WRITERS = {"mp4": "video", "gif": "video", "html": "offline", "csv": "table"}


def write(footage: Footage, order: Order, file: BinaryIO, progress: Progress) -> None:
    import_module(f"scenescope.publishing.{_WRITERS.get(order.format, 'stills')}").write(footage, order, file, progress)


def write_later(footage: Callable[[], Footage], order: Order, file: BinaryIO, progress: Progress) -> None:
    """For another process, which opens the footage itself."""
    write(footage(), order, file, progress)


def save(footage: Footage, order: Order, out: Path, progress: Progress) -> None:
    """Whatever was at `out` stays until the new file is whole."""
    if out.is_dir():
        raise UserError(f"{out} is a folder. Give a file's name for --out.")
    if out.exists() and footage.owns(out):
        raise UserError(f"{out} is one of the scene's own images or files, and would be lost. Give another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as partial, partial.open("w+b") as file:
        write(footage, order, file, progress)
