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

from sgcore.arrays import Ints

_SATURATION = 30  # of 255; the viewers' own backgrounds are grey
_LEAST_PIXELS = 50
_HUES, _LEAST_HUES = 12, 3
_PATIENCE = 120  # seconds


class Screen:
    def __init__(self, page: Page, view: tuple[int, int, int, int]) -> None:
        """Only the pixels within the view's left, top, right and bottom count."""
        self._view = view
        self._page, self._devtools = page, page.context.new_cdp_session(page)
        self._unseen: list[dict[str, Any]] = []
        self._latest: Ints = np.zeros(0, int)
        self._devtools.on("Page.screencastFrame", self._receive)
        self._devtools.send("Page.startScreencast", {"format": "jpeg", "quality": 90})

    def boxes_appear(self) -> float:
        """When, by `time.time`. A sign of loading may have a colour too, but not as many as the boxes."""
        return self._first(lambda hues: (np.bincount(hues[hues >= 0]) > _LEAST_PIXELS).sum() >= _LEAST_HUES)

    def boxes_change(self, act: Callable[[], object]) -> float:
        """Seconds from the act until they do."""
        before, start = self._latest, time.time()
        act()
        return self._first(lambda hues: ((hues < 0) != (before < 0)).sum() > _LEAST_PIXELS) - start

    def settle(self, seconds: float) -> None:
        """Until the boxes have not changed for so long."""
        deadline = time.time() + _PATIENCE
        while time.time() < deadline:
            before = self._latest
            self._page.wait_for_timeout(1000 * seconds)
            if self._unseen:
                self._latest, self._unseen = self._hues(self._unseen[-1]), []
            if np.array_equal(before, self._latest):
                return
        raise TimeoutError("the picture never came to rest")

    def _receive(self, picture: dict[str, Any]) -> None:
        self._unseen.append(picture)
        with suppress(Error):  # the page has been closed
            self._devtools.send("Page.screencastFrameAck", {"sessionId": picture["sessionId"]})

    def _first(self, is_wanted: Callable[[Ints], Any]) -> float:
        deadline = time.time() + _PATIENCE
        while time.time() < deadline:
            self._page.wait_for_timeout(50)
            while self._unseen:
                self._latest = self._hues(picture := self._unseen.pop(0))
                if is_wanted(self._latest):
                    return picture["metadata"]["timestamp"]
        raise TimeoutError("the picture never came")

    def _hues(self, picture: dict[str, Any]) -> Ints:
        """Each pixel's, and −1 for a grey one."""
        image = Image.open(io.BytesIO(base64.b64decode(picture["data"]))).crop(self._view)
        hues = np.asarray(image.convert("HSV"), int)[..., 0] * _HUES // 256
        return np.where(np.ptp(np.asarray(image), axis=2) > _SATURATION, hues, -1)
