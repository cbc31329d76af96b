"""Dropped files, copied one at a time into a folder of the workspace that stays hidden until all are there."""

import secrets
import time
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Header, Request
from fastapi import Path as PathParameter
from fastapi.concurrency import run_in_threadpool

from scenescope import files, limits
from scenescope.api.routes import Context
from scenescope.errors import UserError

router = APIRouter()

UploadId = Annotated[str, PathParameter(pattern=r"^[0-9a-f-]{1,40}$")]
_CURE = "Name the folder when you start `scenescope serve` instead."
_LONGEST_SILENCE = 3600  # seconds, after which an upload's tab counts as closed


@dataclass
class _Upload:
    folder: Path
    size: int = 0
    files: int = 0
    whole: int = 0  # of those files
    heard: float = field(default_factory=time.monotonic)


_under_way: dict[Path, _Upload] = {}  # by the place that each will have


def _place(context: Context, upload: str) -> Path:
    return context.library.workspace / "uploads" / upload


def _found(context: Context, upload: str) -> _Upload:
    if (found := _under_way.get(_place(context, upload))) is None:
        raise UserError("This upload is no longer under way. Drop the files again.")
    return found


def _forget(place: Path) -> None:
    if found := _under_way.pop(place, None):
        files.remove(found.folder)


@router.post("/uploads")
def begin(context: Context) -> str:
    for place, earlier in list(_under_way.items()):
        if time.monotonic() > earlier.heard + _LONGEST_SILENCE:
            _forget(place)
    place = _place(context, f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}")
    (folder := files.scratch_path(place.parent)).mkdir(parents=True)
    _under_way[place] = _Upload(folder)
    return place.name


@router.put("/uploads/{upload}")
async def add_file(
    context: Context, upload: UploadId, name: str, request: Request, content_length: Annotated[int, Header(ge=0)]
) -> None:
    """A file that fails ends its upload, since the rest might pass for the whole."""
    found = _found(context, upload)
    try:
        await _receive(found, name, request, content_length)
    except BaseException:
        _forget(_place(context, upload))
        raise


async def _receive(upload: _Upload, name: str, request: Request, length: int) -> None:
    parts = PurePosixPath(name).parts
    if not parts or name.startswith("/") or any(part == ".." or set(part) & set("\\:\0") for part in parts):
        raise UserError(f"{name!r} cannot be the name of a dropped file. Rename it, without \\, : or a leading /.")
    upload.files, upload.size = upload.files + 1, upload.size + length
    limits.check(upload.files, limits.UPLOAD_FILES, "files", "The upload", _CURE)
    limits.check(upload.size, limits.UPLOAD_BYTES, "bytes", "The upload", _CURE)
    limits.check(len(parts), limits.DOCUMENT_DEPTH, "levels of folders", "The upload", _CURE)
    path = upload.folder.joinpath(*parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > length:
                raise UserError(f"{name} is longer than its Content-Length says.")
            await run_in_threadpool(file.write, chunk)
            upload.heard = time.monotonic()
    upload.whole += 1


@router.post("/uploads/{upload}/finish")
async def finish(context: Context, upload: UploadId) -> str:
    found, place = _found(context, upload), _place(context, upload)
    if found.whole < found.files:
        raise UserError("A file of this upload is still on its way. Wait for its answer first.")
    # A scene of loose files is named after its folder.
    name = next((table.stem for table in sorted(found.folder.glob("[!.]*.csv"))), "dropped")
    place.mkdir()
    folder = found.folder.rename(place / name)
    del _under_way[place]
    return str(folder)


@router.delete("/uploads/{upload}")
def discard(context: Context, upload: UploadId) -> None:
    """One that is under way, or a finished one that turned out to be of no use."""
    _forget(_place(context, upload))
    files.remove(_place(context, upload))
