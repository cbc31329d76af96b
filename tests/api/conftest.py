import time

import msgpack
import numpy as np
import pytest
from fastapi.testclient import TestClient

from scenescope.api.app import create_app
from scenescope.api.library import Library
from scenescope.api.worker import Workers
from tests.api.stack import write_stack


class Client(TestClient):
    def start(self, stack, **settings):
        recipe = {"scene": str(stack.scene), "detections": str(stack.results)}
        response = self.post("/api/runs", json=recipe | {"settings": {"preset": "thesis"} | settings})
        assert response.status_code == 200, response.text
        return response.json()

    def socket(self, run, **options):
        return self.websocket_connect(f"/api/runs/socket?run={run}", **options)

    def reply(self, run, request):
        with self.socket(run) as socket:
            socket.send_json({"id": 7, "request": request})
            return self.unpack(socket.receive_bytes())

    def ask(self, run, kind, **request):
        reply = self.reply(run, {"kind": kind, **request})
        assert (reply["id"], reply["problem"]) == (7, None)
        return reply["answer"]

    def view(self, run, index, stage=None, **view):
        return self.ask(run, "view", index=index, stage=stage, view={"kind": "camera"} | view)

    def wait(self, run, until=lambda progress: not progress["running"]):
        deadline = time.monotonic() + 60
        while not until(progress := self.ask(run, "progress")):
            assert time.monotonic() < deadline, progress
            time.sleep(0.02)
        return progress

    @staticmethod
    def unpack(data):
        return msgpack.unpackb(data, ext_hook=lambda _, floats: np.frombuffer(floats, "<f4").tolist())


@pytest.fixture
def stack(tmp_path):
    return write_stack(tmp_path / "stack")


@pytest.fixture
def serve(tmp_path):
    """Call with the server's paths. Each call is a new server on the same workspace."""
    pools = []

    def start(*paths, detections=None):
        pools.append(Workers())
        app = create_app(Library(list(paths), detections, tmp_path / "workspace"), pools[-1], "secret", "ticket")
        client = Client(app, headers={"Authorization": "Bearer secret"})
        client.workers = pools[-1]
        return client

    yield start
    for pool in pools:
        pool.stop()


@pytest.fixture
def client(serve, stack):
    return serve(stack.root)
