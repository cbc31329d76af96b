"""No request makes the server hold more than it can afford."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scenescope import limits

_OWN_LIMITS = ("/api/uploads", "/api/logs")


class BodyLimit:
    """ASGI middleware, since FastAPI reads a whole body before a route sees any of it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith(_OWN_LIMITS):
            return await self._app(scope, receive, send)
        announced, received = int(Headers(scope=scope).get("content-length", 0)), 0

        async def counting() -> Message:
            nonlocal received
            _check(announced)
            message = await receive()
            _check(received := received + len(message.get("body", b"")))
            return message

        return await self._app(scope, counting, send)


def _check(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        raise HTTPException(400, f"This request is larger than the limit of {limits.REQUEST_BYTES:,} bytes.")
