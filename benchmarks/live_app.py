"""The real server and a real Chromium, for the browser's benchmarks, its tests and the README's screenshot."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import Browser, sync_playwright

TOKEN = "a-token-for-this-machine-only"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


class Server:
    """`scenescope serve` on a free port of the loopback interface, from its start until the end of a `with` block."""

    def __init__(self, workspace: Path, *arguments: object, port: int = 0, stderr: int | None = None) -> None:
        options = ["--workspace", workspace, "--port", port, "--no-browser", *arguments]
        command = [sys.executable, "-c", "from scenescope.cli import main; main()", "serve", *map(str, options)]
        environment = os.environ | {"SCENESCOPE_TOKEN": TOKEN}
        self.process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True)
        assert self.process.stdout is not None
        with self.process.stdout as output:
            self.link = output.readline().split()[-1]
        self.address, self.port = self.link.partition("?")[0], urlsplit(self.link).port

    def link_to(self, page: str, **parameters: object) -> str:
        return f"{self.link}#/{page}?{urlencode(parameters)}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=[*_QUIET, *flags])
