"""Finished results, by a digest of all that went into them. The folder may be deleted at any time."""

import hashlib
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from scenescope.files import replacing
from scenescope.provenance import code_version

KEPT_DAYS = 30  # since a result was last used
_SUFFIX = ".result"


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._versions = " ".join([code_version(), version("numpy"), version("scipy")]).encode()
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(0o700, exist_ok=True)
        for file in folder.glob(f"*{_SUFFIX}"):
            with suppress(OSError):  # another batch was quicker
                if file.stat().st_mtime < time.time() - KEPT_DAYS * 86400:
                    file.unlink()

    def key(self, work: bytes) -> str:
        return hashlib.sha256(self._versions + work).hexdigest()

    def get(self, key: str) -> bytes | None:
        """A damaged result counts as none."""
        file = self._folder / f"{key}{_SUFFIX}"
        with suppress(FileNotFoundError):
            content = file.read_bytes()
            if content == _sealed(result := content[:-32]):
                file.touch()
                return result
        return None

    def put(self, key: str, result: bytes) -> None:
        with replacing(self._folder / f"{key}{_SUFFIX}") as partial:
            partial.write_bytes(_sealed(result))


def _sealed(result: bytes) -> bytes:
    return result + hashlib.sha256(result).digest()
