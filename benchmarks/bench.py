"""What the benchmarks share: a scratch folder, the inputs and runs in it, servers, and one browser."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page

from benchmarks.client import Client
from benchmarks.figures import Cost
from benchmarks.inputs import Videos, write_videos
from benchmarks.live_app import chromium

RUN_FRAMES = 600
_LOOPBACK_ONLY = "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
_QUICK_SHARE = 30
_PATIENCE = 180_000  # milliseconds


class Bench(ExitStack):
    """A quick one shrinks every input and repeats nothing. It shows only that the benchmarks still run."""

    def __init__(self, shared: Path | None, is_quick: bool) -> None:
        super().__init__()
        self.shared, self.is_quick = shared, is_quick
        self._scratch = Path(self.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.data, self.workspace = self.folder(), self.folder()
        self._runs: dict[int, tuple[Path, Cost]] = {}

    def size(self, count: int, least: int = 2) -> int:
        return max(count // _QUICK_SHARE, least) if self.is_quick else count

    def repeats(self, count: int) -> int:
        return 1 if self.is_quick else count

    def places(self, frames: int, count: int, seed: int = 0) -> list[int]:
        """Different frames to seek to, never the first."""
        return np.random.default_rng(seed).choice(range(1, frames), self.repeats(count), replace=False).tolist()

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def videos(self, frames: int, scenes: int = 1) -> Videos:
        root = self.data / f"{scenes}-of-{frames}"
        return Videos(root) if root.exists() else write_videos(root, self.shared, frames, scenes)

    def run(self, frames: int) -> tuple[Path, Cost]:
        """A run of the `default` preset that the server made in `workspace`, and what that cost."""
        if frames not in self._runs:
            videos, made = self.videos(frames), list[Path]()
            with Client(self.workspace, videos.root) as client:
                cost = client.cost(lambda: made.append(client.track(videos.scene, videos.results)))
            self._runs[frames] = made[0], cost
        return self._runs[frames]

    def server(self, *arguments: object) -> Client:
        """A new one on an empty workspace, so that it has nothing cached."""
        return Client(self.folder(), *arguments)

    @cached_property
    def browser(self) -> Browser:
        """Its text has no coloured fringes, which would pass for boxes on a peer's loading screen."""
        return self.enter_context(chromium(*_LOOPBACK_ONLY, "--disable-lcd-text"))

    @contextmanager
    def page(self) -> Iterator[Page]:
        with self.browser.new_page(viewport={"width": 1280, "height": 720}) as page:
            page.set_default_timeout(_PATIENCE)
            yield page
