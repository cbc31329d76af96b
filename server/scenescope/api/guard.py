"""Who may talk to the server: holders of the token, and for writes and sockets only our own page."""

import secrets

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_OPEN_PATHS = ("/api/health", "/")  # the page holds no data, and says itself how to get in
_NEEDS_TOKEN = "This server wants its token. Open the link that `scenescope serve` printed, which ends in ?token=…"
_COOKIE_SECONDS = 30 * 24 * 3600


class Guard:
    """ASGI middleware, so that no route, present or future, can forget it."""

    def __init__(self, app: ASGIApp, token: str, ticket: str | None = None) -> None:
        """The ticket stands for the token once. It is for starting a browser, whose arguments other users can see."""
        self._app, self._token, self._ticket = app, token, ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else self._intercept(HTTPConnection(scope))
        if answer is not None and scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await (answer or self._app)(scope, receive, send)

    def _intercept(self, connection: HTTPConnection) -> Response | None:
        path, reads = connection.scope["path"], connection.scope.get("method") in ("GET", "HEAD")
        if reads and path == "/" and "token" in connection.query_params:
            return self._trade_token(connection)
        if reads and path in _OPEN_PATHS:
            return None
        scheme, _, bearer = connection.headers.get("authorization", "").partition(" ")
        cookie = connection.cookies.get(_cookie_name(connection), "")
        if not (self._is_token(cookie) or (scheme.lower() == "bearer" and self._is_token(bearer))):
            return JSONResponse({"detail": _NEEDS_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})
        if not reads and not _is_same_origin(connection):
            return JSONResponse({"detail": "Only Scenescope's own page may make this request."}, 403)
        return None

    def _trade_token(self, connection: HTTPConnection) -> Response:
        # The redirect takes the token out of the address bar; browsers keep the link's #fragment across it.
        response = RedirectResponse("/", 303)
        offered = connection.query_params["token"]
        if self._ticket is not None and secrets.compare_digest(offered.encode(), self._ticket.encode()):
            offered, self._ticket = self._token, None
        if self._is_token(offered):
            response.set_cookie(_cookie_name(connection), self._token, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return response

    def _is_token(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), self._token.encode())


def _cookie_name(connection: HTTPConnection) -> str:
    """Cookies ignore ports, so two servers on one host would otherwise overwrite each other's."""
    port = connection.headers.get("host", "").rpartition(":")[2]
    return f"scenescope-{port}" if port.isdecimal() else "scenescope"


def _is_same_origin(connection: HTTPConnection) -> bool:
    """Browsers always name the origin of a write or a socket; scripts name none."""
    origin = connection.headers.get("origin")
    return origin is None or origin.partition("://")[2] == connection.headers.get("host")
