import io
import sys

import pytest
from fastapi import Response

from scenescope.api import long_work, wire
from scenescope.api.app import create_app
from scenescope.api.library import Library
from scenescope.api.messages import News
from scenescope.api.worker import Workers
from scenescope.batch import local
from scenescope.progress import unheard
from tests.api import conftest
from tests.faults.requests import Drawer, write_world

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]  # they use /proc and inotify
serve, stack = conftest.serve, conftest.stack


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    return write_world(tmp_path_factory.mktemp("world") / "inside")


@pytest.fixture(scope="package")
def app_client(world):
    workers = Workers()
    app = create_app(Library([world], None, world.with_name("workspace")), workers, "secret")
    yield conftest.Client(app, headers={"Authorization": "Bearer secret"})
    workers.stop()


@pytest.fixture(scope="package")
def runs(app_client, world):
    """One of each preset, in the workspace."""
    presets = {"preset": "thesis", "particles": 5, "sweeps": 1}, {"preset": "default"}
    recipes = ({"scene": str(world / "bop/scene.yaml"), "settings": settings} for settings in presets)
    started = [app_client.post("/api/runs", json=recipe).json() for recipe in recipes]
    assert [app_client.wait(run)["done"] for run in started] == [6, 6]
    return started


@pytest.fixture(scope="package")
def drawer(app_client, world, runs):
    return Drawer(app_client, world, runs)


@pytest.fixture
def work_in_process(monkeypatch):
    """Long work without the second that its process takes to start, and with its errors raised."""

    def at_once(write):
        write(out := io.BytesIO(), unheard)
        return Response(wire.pack(News("Saving", out.tell(), out.tell(), out.getvalue())))

    monkeypatch.setattr(long_work, "file", at_once)
    monkeypatch.setattr(local, "cores", lambda: 1)
