"""A running server, asked as the page asks it."""

import io
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import httpx
import msgpack
from websockets.sync.client import ClientConnection, connect

from benchmarks.figures import Cost
from benchmarks.live_app import TOKEN, Server
from benchmarks.measuring import served

_BEARER = {"Authorization": f"Bearer {TOKEN}"}
_POLL_SECONDS = 0.02


class Client(Server):
    def __init__(self, workspace: Path, *arguments: object) -> None:
        self._http = httpx.Client(headers=_BEARER, timeout=None, trust_env=False)
        super().__init__(workspace, *arguments, stderr=subprocess.DEVNULL)
        self.get("health")

    def __exit__(self, *_: object) -> None:
        self._http.close()
        super().__exit__()

    def cost(self, work: Callable[..., object], *arguments: object, **options: object) -> Cost:
        return served(self.process.pid, work, *arguments, **options)

    def get(self, route: str, **parameters: Any) -> httpx.Response:
        return _checked(self._http.get(f"{self.address}api/{route}", params=parameters))

    def post(self, route: str, **body: object) -> httpx.Response:
        content, headers = json.dumps(body, default=str), {"Content-Type": "application/json"}
        return _checked(self._http.post(f"{self.address}api/{route}", content=content, headers=headers))

    def long_work(self, route: str, **body: object) -> bytes:
        news = list(msgpack.Unpacker(io.BytesIO(self.post(route, **body).content)))
        assert news[-1]["problem"] is None, news[-1]["problem"]
        return b"".join(each["piece"] or b"" for each in news)

    @contextmanager
    def tab(self, run: object) -> Iterator[ClientConnection]:
        address = f"ws://127.0.0.1:{self.port}/api/runs/socket?{urlencode({'run': run})}"
        with connect(address, additional_headers=_BEARER, max_size=None, proxy=None, ping_interval=None) as connection:
            yield connection

    def track(self, scene: Path, detections: Path | None, **settings: object) -> Path:
        """Starts a run, and waits for its last frame."""
        run = self.post("runs", scene=scene, detections=detections, settings=settings or None).json()
        with self.tab(run) as connection:
            ask(connection, "info")
            while (progress := ask(connection, "progress"))["done"] < progress["total"]:
                assert progress["problem"] is None, progress["problem"]
                time.sleep(_POLL_SECONDS)
        return Path(run)


def ask(connection: ClientConnection, kind: str, **request: object) -> Any:
    connection.send(json.dumps({"id": 0, "request": {"kind": kind, **request}}))
    reply = msgpack.unpackb(connection.recv())
    assert reply["problem"] is None, reply["problem"]
    return reply["answer"]


def _checked(response: httpx.Response) -> httpx.Response:
    assert response.is_success, response.text
    return response
