"""Dropped files, copied one at a time into a folder of the workspace that stays hidden until all are there."""

import secrets
import shutil
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Header, Request
from fastapi import Path as PathParameter
from fastapi.concurrency import run_in_threadpool

from scenescope import limits
from scenescope.api.routes import Context
from scenescope.errors import UserError

router = APIRouter()

UploadId = Annotated[str, PathParameter(pattern=r"^[0-9a-f-]{1,40}$")]
_CURE = "Name the folder when you start `scenescope serve` instead."

_totals: dict[Path, tuple[int, int]] = {}  # the files and bytes so far, of each upload under way


def _folder(context: Context, upload: str) -> Path:
    folder = context.library.workspace / "uploads" / f".{upload}"
    if folder not in _totals:
        raise UserError("This upload is no longer under way. Drop the files again.")
    return folder


@router.post("/uploads")
def begin(context: Context) -> str:
    upload = f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    folder = context.library.workspace / "uploads" / f".{upload}"
    folder.mkdir(parents=True)
    _totals[folder] = 0, 0
    return upload


@router.put("/uploads/{upload}")
async def add_file(
    context: Context, upload: UploadId, name: str, request: Request, content_length: Annotated[int, Header(ge=0)]
) -> None:
    folder, parts = _folder(context, upload), PurePosixPath(name).parts
    if not parts or any(part in ("/", "..") or set(part) & set("\\:\0") for part in parts):
        raise UserError(f"{name!r} cannot be the name of a dropped file. Rename it, without \\, : or a leading /.")
    files, size = _totals[folder][0] + 1, _totals[folder][1] + content_length
    limits.check(files, limits.UPLOAD_FILES, "files", "The upload", _CURE)
    limits.check(size, limits.UPLOAD_BYTES, "bytes", "The upload", _CURE)
    _totals[folder] = files, size
    path = folder.joinpath(*parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > content_length:
                raise UserError(f"{name} is longer than its Content-Length says.")
            await run_in_threadpool(file.write, chunk)


@router.post("/uploads/{upload}/finish")
def finish(context: Context, upload: UploadId) -> str:
    folder = _folder(context, upload)
    del _totals[folder]
    # A scene of loose files is named after its folder.
    name = next((table.stem for table in sorted(folder.glob("[!.]*.csv"))), "dropped")
    (place := folder.with_name(upload)).mkdir()
    return str(folder.rename(place / name))


@router.delete("/uploads/{upload}")
def abandon(context: Context, upload: UploadId) -> None:
    folder = _folder(context, upload)
    del _totals[folder]
    shutil.rmtree(folder)
