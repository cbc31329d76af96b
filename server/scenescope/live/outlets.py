"""Where frames go as they come: into a run's folder, or to a server, which keeps the run in its workspace."""

import http.client
import json
import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import parse_qs, urlsplit

from scenescope import limits
from scenescope.belief import Belief
from scenescope.errors import UserError
from scenescope.files import Location
from scenescope.live import wire
from scenescope.runs.header import checked_name
from scenescope.runs.recorder import Recorder
from scenescope.sequence import Frame, Sequence
from sgcore.presets import Settings
from sgcore.snapshot import Snapshot

_TIMEOUT_SECONDS = 60


class Outlet(Protocol):
    @property
    def folder(self) -> Path:
        """Of the run; for a server, on its machine."""

    def add(self, frame: Frame, snapshot: Snapshot) -> Belief: ...

    def finish(self) -> None: ...


def outlet(
    to: Location, sequence: Sequence, name: str, token: str | None, settings: Settings | None = None, seed: int = 0
) -> Outlet:
    if isinstance(to, str) and to.lower().startswith(("http://", "https://")):
        return Server(to, token, sequence, checked_name(name))
    return Recorder.create(Path(to), replace(sequence, frames=()), settings, seed, name=checked_name(name))


class Server:
    """It speaks to the address given and to no other: no proxy or redirect ever sees the token."""

    def __init__(self, link: str, token: str | None, sequence: Sequence, name: str) -> None:
        try:
            self._link = urlsplit(link)
            self._address = self._link.hostname or "", self._link.port
        except ValueError:
            self._address = "", None
        if not self._address[0]:
            raise UserError("That link has no host and port. Give the one that `scenescope serve` printed.")
        in_link = parse_qs(self._link.query).get("token", [""])[0]
        self._token = token or in_link or os.environ.get("SCENESCOPE_TOKEN", "")
        if not (self._token.isascii() and self._token.isprintable()):
            raise UserError("The token holds a line break or an unusual character. Copy it again from the link.")
        started = self._post("/api/logs", wire.scene_body(sequence, name))
        self._id, self.folder = started["id"], Path(started["path"])

    def add(self, frame: Frame, snapshot: Snapshot) -> Belief:
        self._post(f"/api/logs/{self._id}", wire.frame_body(frame, snapshot))
        return Belief.of(snapshot)

    def finish(self) -> None:
        """Each frame was stored before its request was answered."""

    def _post(self, path: str, body: bytes) -> Any:
        limits.check(len(body), wire.MOST_BYTES, "bytes", "This request", "Log fewer particles, or to a folder.")
        kind = http.client.HTTPSConnection if self._link.scheme == "https" else http.client.HTTPConnection
        headers = {"Authorization": f"Bearer {self._token}".strip(), "Content-Type": "application/msgpack"}
        where = self._link.netloc.rpartition("@")[2]
        try:
            with closing(kind(*self._address, timeout=_TIMEOUT_SECONDS)) as connection:
                connection.request("POST", self._link.path.rstrip("/") + path, body, headers)
                response = connection.getresponse()
                answer = json.loads(response.read())
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise UserError(f"No Scenescope server answers at {where} ({error}). Start `scenescope serve`.") from None
        if response.status == 401:
            raise UserError(f"The server at {where} wants its token. Give the whole link that it printed, or `token`.")
        if response.status != 200:
            raise UserError(f"The server at {where} refused: {answer.get('detail', response.reason)}")
        return answer
