"""Text tables as spreadsheets and scripts save them: splitting their rows, and reading their numbers."""

import csv
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np

from scenescope.access import Access
from scenescope.documents import reading
from scenescope.errors import UserError
from scenescope.formats.rows import Locate
from sgcore.arrays import Floats

DELIMITERS = ";\t|,"
_HEAD_CHARACTERS = 1 << 14
_MOST_TITLE_LINES = 40
_NOTHING = frozenset(["", "nan", "na", "n/a", "#n/a", "none", "null"])
_SPREADSHEET_ERROR = re.compile(r"#([A-Z]+[!?]|DIV/0!|N/A)")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    columns: tuple[int, ...]  # those to read; the first holds a number in every row
    lines_before: int
    header: tuple[str, ...]
    has_every_column: bool = False  # so that a longer row has been split in the wrong place


def head(path: Path) -> list[str]:
    """The first lines."""
    with reading(path), path.open(encoding="utf-8-sig") as file:
        return file.read(_HEAD_CHARACTERS).split("\n")[:_MOST_TITLE_LINES]


def glance(path: Path, access: Access) -> list[str]:
    """The same, for recognising a format: none of what is no text file."""
    if os.path.isfile(path):  # noqa: PTH113 - a folder that may not be searched is no error
        access.check(path)
        with suppress(UserError):
            return head(path)
    return []


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def cells(path: Path, layout: Layout) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row's line, and its cells in the order of `layout.columns`."""
    with reading(path), path.open(encoding="utf-8-sig", newline="") as file:
        lines = itertools.islice(file, layout.lines_before, None)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
        pick, first, least = itemgetter(*layout.columns), layout.columns[0], max(layout.columns) + 1
        most = len(layout.header) if layout.has_every_column else 1 << 30
        try:
            for row in reader:
                line = layout.lines_before + reader.line_num
                if least <= len(row) <= most and row[first][:1].isdigit():
                    yield line, pick(row)
                elif not _is_aside(row, layout):
                    if len(row) < least or "".join(row[most:]).strip():
                        amount = "few" if len(row) < least else "many"
                        names = ",".join(layout.header)
                        raise UserError(f"{path}, line {line}: {len(row)} columns are too {amount} for {names}.")
                    yield line, pick(row)
        except csv.Error as error:
            raise UserError(f"{path}, line {layout.lines_before + reader.line_num}: {error}.") from None


def numbers(texts: Sequence[str], name: str, width: int, locate: Locate, decimal_comma: bool = False) -> Floats:
    """(rows, width), in one pass; NaN where a cell is empty. Only a failure looks at single rows, by halving."""
    if (values := _parsed(texts, width)) is not None:
        return values
    # NumPy and Python print brackets and commas.
    marks = {ord(mark): " " for mark in ("[](),\r\n" if width > 1 else "")} | {ord("−"): "-"}
    marks |= {ord(","): "."} if decimal_comma else {}
    blank = " ".join(["nan"] * width)
    tidy = [blank if text.strip().lower() in _NOTHING else text.translate(marks) for text in texts]
    if (values := _parsed(tidy, width)) is not None:
        return values
    low, high = 0, len(tidy)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _parsed(tidy[low:middle], width) is None else (middle, high)
    expected = "a number" if width == 1 else f"{width} numbers with spaces between them"
    raise UserError(f"{locate(low)}: {name} should be {expected}, but is {texts[low][:120]!r}.")


def _is_aside(row: list[str], layout: Layout) -> bool:
    """An empty row, a comment, or the header again where files were joined."""
    text = "".join(row).strip()
    names = set(map(plain, row)) & set(map(plain, layout.header))
    is_comment = text.startswith("#") and not _SPREADSHEET_ERROR.match(text)
    return not text or is_comment or len(names - {""}) >= 3


def _parsed(texts: Sequence[str], width: int) -> Floats | None:
    if not texts:
        return np.zeros((0, width))
    try:
        values = np.loadtxt(texts, ndmin=2, comments=None) if texts[0].strip() else np.empty(0)
    except ValueError:
        return None
    return values if values.shape == (len(texts), width) else None
