"""Listening, and opening the browser. The slow imports come last, while the browser and the first worker start."""

import errno
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from scenescope.api.worker import Workers
from scenescope.errors import UserError
from scenescope.files import DEFAULT_WORKSPACE, sweep

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000
_LONGEST_QUESTION = 1 << 16  # bytes


def serve(
    paths: Iterable[Path] = (),
    detections: Path | None = None,
    host: str = DEFAULT_HOST,
    port: int | None = None,
    workspace: Path | None = None,
    browser: bool = True,
) -> None:
    """Serves the app until it is interrupted. With no port it takes the default one, or any if that is busy."""
    paths, workspace = list(paths), (workspace or DEFAULT_WORKSPACE).expanduser()
    for path in filter(None, [*paths, detections]):
        if not path.exists():
            raise UserError(f"{path}: there is no such file or folder. Check the path.")
    if detections and not paths:
        raise UserError("--detections needs the scene that they are of: scenescope serve SCENE --detections FILE.")
    workspace.mkdir(0o700, parents=True, exist_ok=True)
    for folder in (workspace, *workspace.iterdir()):
        sweep(folder)
    token = os.environ.get("SCENESCOPE_TOKEN") or secrets.token_urlsafe(24)
    with _listen(host, port) as listener:
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        link = f"http://{shown}:{listener.getsockname()[1]}/?token="
        print(f"Scenescope is at {link}{quote(token)}", flush=True)
        print(f"Runs are kept in {workspace}. Ctrl+C stops the server.", file=sys.stderr)
        ticket = secrets.token_urlsafe(24) if browser and _has_display() else None
        if ticket:
            threading.Thread(target=webbrowser.open, args=(link + ticket,), daemon=True).start()
        workers = Workers()
        try:
            import uvicorn

            from scenescope.api.app import create_app
            from scenescope.api.library import Library

            _tell_of_other_models(paths)
            config = uvicorn.Config(
                create_app(Library(paths, detections, workspace), workers, token, ticket),
                log_level="warning",
                ws_max_size=_LONGEST_QUESTION,
                ws_per_message_deflate=False,  # floats hardly shrink, and it would cost more than drawing them
                timeout_graceful_shutdown=2,
            )
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        finally:
            workers.stop()


def _tell_of_other_models(paths: list[Path]) -> None:
    from scenescope.runs.header import Header, find_run

    for folder in filter(None, map(find_run, paths)):
        with suppress(UserError, OSError):  # the page says what is wrong with a damaged run
            if notice := Header.read(folder).model_notice:
                print(f"{folder}: {notice}", file=sys.stderr)


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise UserError(
            f"Cannot listen on {host}, port {port or DEFAULT_PORT}: {cause}. Change --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it; small replies go at once
    return listener


def _has_display() -> bool:
    """Without one, as over SSH, a text browser would take over the terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
