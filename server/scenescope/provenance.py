"""Which code is running, so that no result of other code passes for its own."""

import hashlib
import time
from functools import cache
from pathlib import Path

import sgcore

_IMPORTED_AT = time.time()  # the package imports this module first


@cache
def code_version() -> str:
    """A digest of our source, since a checkout changes without its version number doing so."""
    digest = hashlib.sha256()
    for file in _sources():
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def is_code_edited() -> bool:
    """Since it was imported, as under a notebook. Its digest then says nothing of the code that runs."""
    return any(_IMPORTED_AT < file.stat().st_mtime <= time.time() for file in _sources())


def _sources() -> list[Path]:
    return [file for module in (sgcore.__file__, __file__) for file in sorted(Path(module).parent.rglob("*.py"))]
