"""When boxes appear and when they change, judged alike for every viewer: by the pictures that Chromium composites."""

import base64
import io
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image
from playwright.sync_api import Error, Page

from sgcore.arrays import Bools

_SATURATION = 30  # of 255; the viewers' own backgrounds are grey
_LEAST_PIXELS = 50
_LEAST_WIDTH = 110
_BLACK = 40
_LONGEST_REST, _PATIENCE = 3, 120  # seconds


class Screen:
    def __init__(self, page: Page, view: tuple[int, int, int, int]) -> None:
        """Only the pixels within the view's left, top, right and bottom count."""
        self._view = view
        self._page, self._devtools = page, page.context.new_cdp_session(page)
        self._unseen: list[dict[str, Any]] = []
        self._latest: Bools = np.zeros(0, bool)
        self._devtools.on("Page.screencastFrame", self._receive)
        self._devtools.send("Page.startScreencast", {"format": "jpeg", "quality": 90})

    def boxes_appear(self) -> float:
        """When, by `time.time`. Rerun first shows one box of each object at the origin, which is too narrow."""
        return self._first(lambda coloured: coloured.any(0).sum() > _LEAST_WIDTH)

    def boxes_change(self, act: Callable[[], object]) -> float:
        """Seconds from the act until they do."""
        before, start = self._latest, time.time()
        act()
        return self._first(lambda coloured: (coloured != before).sum() > _LEAST_PIXELS) - start

    def settle(self, seconds: float) -> None:
        """Until the viewer has drawn nothing for so long or, if it never stops drawing, until the boxes stand still."""
        start = time.time()
        while (passed := time.time() - start) < _PATIENCE:
            before = self._latest
            self._page.wait_for_timeout(1000 * seconds)
            if not self._unseen:
                return
            self._latest, self._unseen = self._coloured(self._unseen[-1]), []
            if passed > _LONGEST_REST and np.array_equal(before, self._latest):
                return
        raise TimeoutError("the picture never came to rest")

    def _receive(self, picture: dict[str, Any]) -> None:
        self._unseen.append(picture)
        with suppress(Error):  # the page has been closed
            self._devtools.send("Page.screencastFrameAck", {"sessionId": picture["sessionId"]})

    def _first(self, is_wanted: Callable[[Bools], Any]) -> float:
        deadline = time.time() + _PATIENCE
        while time.time() < deadline:
            self._page.wait_for_timeout(50)
            while self._unseen:
                self._latest = self._coloured(picture := self._unseen.pop(0))
                if is_wanted(self._latest):
                    return picture["metadata"]["timestamp"]
        raise TimeoutError("the picture never came")

    def _coloured(self, picture: dict[str, Any]) -> Bools:
        """None count if much of the ink is black, as in the logo that Rerun shows while it loads."""
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(picture["data"]))).crop(self._view))
        coloured = np.ptp(pixels, axis=2) > _SATURATION
        return coloured & (coloured.sum() > 4 * (pixels.max(2) < _BLACK).sum())
