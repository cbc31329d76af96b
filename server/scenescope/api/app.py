"""The ASGI application: the page, the routers under /api, and the guard around them all."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from starlette.requests import ClientDisconnect

from scenescope.api.annotating import Desk
from scenescope.api.body_limit import BodyLimit
from scenescope.api.catalogue import Catalogue
from scenescope.api.derived import Derived
from scenescope.api.guard import Guard
from scenescope.api.library import Library
from scenescope.api.previews import preview_of
from scenescope.api.problems import as_text, describe
from scenescope.api.routes import (
    Services,
    drafts,
    evaluate,
    exports,
    fit,
    lab,
    logging,
    rooms,
    runs,
    scenes,
    socket,
    uploads,
)
from scenescope.api.worker import Workers
from scenescope.errors import UserError

PAGE = Path(__file__).parents[1] / "static" / "index.html"

# The page is one file that loads nothing from elsewhere, and no other site may frame it.
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}


def create_app(library: Library, workers: Workers, token: str, ticket: str | None = None) -> FastAPI:
    app = FastAPI(title="Scenescope", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    previews = Derived(library, lambda _, sequence: preview_of(sequence), capacity=512)
    app.state.services = Services(library, previews, Catalogue(library, workers), Desk(library))
    app.add_middleware(BodyLimit)
    app.add_middleware(Guard, token=token, ticket=ticket)
    for error in (UserError, OSError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(error, _refuse)
    for topic in (scenes, lab, uploads, runs, drafts, socket, fit, evaluate, exports, logging, rooms):
        app.include_router(topic.router, prefix="/api")
    app.get("/", include_in_schema=False)(_page)
    app.get("/api/health")(_health)
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": as_text(describe(error))}, 400)


async def _page() -> Response:
    if not PAGE.is_file():
        return PlainTextResponse("The page has not been built. Run `make run` in the checkout.", 503)
    return FileResponse(PAGE, headers=_PAGE_HEADERS)


async def _health() -> dict[str, str]:
    return {"status": "ok"}
