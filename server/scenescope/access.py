"""Which files may be read. The server confines what it opens; the command line does not."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from scenescope.errors import UserError

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it does not raise on a loop of links


def _is_text(path: Path) -> bool:
    """No message to the page could hold any other, so one such name would fail a whole listing."""
    return not _NOT_TEXT.search(str(path))


@dataclass(frozen=True)
class Access:
    """Files at or below `roots`, once symbolic links are followed. None stands for every file."""

    roots: tuple[Path, ...] | None = None

    def __post_init__(self) -> None:
        if self.roots is not None:
            object.__setattr__(self, "roots", tuple(map(_real, self.roots)))

    def including(self, paths: Iterable[Path]) -> "Access":
        return self if self.roots is None else Access((*self.roots, *paths))

    def allows(self, path: Path) -> bool:
        return self.roots is None or (_is_text(path) and any(map(_real(path).is_relative_to, self.roots)))

    def check(self, path: Path) -> Path:
        """The same path. The refusal does not tell whether the file exists."""
        if self.roots is not None and not _is_text(path):
            raise UserError(f"{str(path)!a} has a null character, or one that is not UTF-8. Rename it.")
        if not self.allows(path):
            raise UserError(
                f"{path} is outside the folders that this server may read. "
                "Copy it into the workspace, or name it when you start `scenescope serve`."
            )
        return path


UNRESTRICTED = Access()
