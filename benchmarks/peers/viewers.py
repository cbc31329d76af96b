"""The three viewers, each started as its own command on the loopback interface."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlencode

import psutil
from playwright.sync_api import FloatRect, Page

from benchmarks.live_app import Server

_HERE = Path(__file__).parent
_MIDDLE = (300, 150, 940, 600)
_PATIENCE = 60  # seconds


@dataclass(frozen=True)
class Scenescope:
    run: Path
    workspace: Path
    view = (100, 150, 480, 430)  # pixels that show only the 3D view

    def record(self, boxes: Path) -> Path:
        return self.run

    @contextmanager
    def serving(self, source: Path) -> Iterator[str]:
        with Server(self.workspace, self.run, stderr=subprocess.DEVNULL) as server:
            yield server.link_to("run", run=self.run, view="3d", mode="particles", frame=0)

    def slider(self, page: Page) -> FloatRect | None:
        return page.get_by_label("Scrub").bounding_box()


@dataclass(frozen=True)
class Rerun:
    """Its web viewer. Its settings are kept in `folder`, where analytics are turned off before anything else."""

    folder: Path
    view = _MIDDLE

    def record(self, boxes: Path) -> Path:
        raw, optimised = boxes.with_name("raw.rrd"), boxes.with_suffix(".rrd")
        for command in (
            [self._program, "analytics", "disable"],
            [sys.executable, _HERE / "in_rerun.py", boxes, raw],
            [self._program, "rrd", "optimize", raw, "-o", optimised],
        ):
            subprocess.run(list(map(str, command)), env=self._environment, check=True, capture_output=True)
        return optimised

    @contextmanager
    def serving(self, source: Path) -> Iterator[str]:
        web, relay = _free_port(), _free_port()
        flags = ["--serve-web", "--bind", "127.0.0.1", "--web-viewer-port", web, "--port", relay]
        with _listening([self._program, source, *flags], [web, relay], self._environment):
            options = {"url": f"rerun+http://127.0.0.1:{relay}/relay", "analytics": "off", "hide_welcome_screen": ""}
            yield f"http://127.0.0.1:{web}/?{urlencode(options)}"

    def slider(self, page: Page) -> FloatRect | None:
        """Its controls are painted on a canvas. It opens playing, and would spend time on repainting."""
        page.mouse.click(27, 706)
        return FloatRect(x=350, y=698, width=820, height=16)

    @property
    def _program(self) -> Path:
        return Path(sys.executable).with_name("rerun")

    @property
    def _environment(self) -> dict[str, str]:
        return os.environ | dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(self.folder))


@dataclass(frozen=True)
class Viser:
    folder: Path
    view = _MIDDLE

    def record(self, boxes: Path) -> Path:
        command = [sys.executable, _HERE / "in_viser.py", boxes, _free_port(), out := self.folder / "boxes.viser"]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        return out

    @contextmanager
    def serving(self, source: Path) -> Iterator[str]:
        with _listening([sys.executable, _HERE / "in_viser.py", source, port := _free_port()], [port]):
            yield f"http://127.0.0.1:{port}/"

    def slider(self, page: Page) -> FloatRect | None:
        return page.locator(".mantine-Slider-track").bounding_box()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _listening(command: list[object], ports: list[int], environment: dict[str, str] | None = None) -> Iterator[None]:
    """From when it takes connections. It is an error if it is found with a socket on any other interface."""
    quiet, deadline = subprocess.DEVNULL, time.monotonic() + _PATIENCE
    process = psutil.Popen(list(map(str, command)), env=environment, stdout=quiet, stderr=quiet)
    try:
        while not set(ports) <= _ports(process):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[:2]} did not begin to listen")
            time.sleep(0.02)
        yield
        _ports(process)
    finally:
        for each in (*process.children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


def _ports(process: psutil.Process) -> set[int]:
    sockets = [each for member in (process, *process.children(recursive=True)) for each in member.net_connections()]
    if outer := [
        end for each in sockets for end in (each.laddr, each.raddr) if end and not ip_address(end.ip).is_loopback
    ]:
        raise RuntimeError(f"{process.name()} opened {outer}")
    return {each.laddr.port for each in sockets if each.laddr and each.status == psutil.CONN_LISTEN}
