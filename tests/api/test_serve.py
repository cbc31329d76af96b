"""The command, as a real process."""

import json
import socket
import time
from pathlib import Path
from urllib.parse import urlencode

import httpx
import msgpack
import pytest
from websockets.sync.client import connect

from benchmarks.live_app import TOKEN, Server
from scenescope.cli import main
from scenescope.runs.record import Run

BEARER = {"Authorization": f"Bearer {TOKEN}"}


def start_slow_run(server, stack):
    recipe = {
        "scene": str(stack.scene),
        "detections": str(stack.results),
        "settings": {"preset": "thesis", "sweeps": 300},
    }
    return httpx.post(f"{server.address}api/runs", json=recipe, headers=BEARER, timeout=60).json()


def tab(server, run):
    address = f"ws://127.0.0.1:{server.port}/api/runs/socket?{urlencode({'run': run})}"
    return connect(address, additional_headers=BEARER, max_queue=1, close_timeout=0, proxy=None)


def progress(connection):
    connection.send(json.dumps({"id": 0, "request": {"kind": "progress"}}))
    return msgpack.unpackb(connection.recv(timeout=60))["answer"]


def test_a_tab_that_never_reads_holds_back_neither_another_nor_the_filter(stack, tmp_path):
    with Server(tmp_path / "workspace", stack.root) as server:
        assert server.address.startswith("http://127.0.0.1:")
        run = start_slow_run(server, stack)
        with tab(server, run) as stuck, tab(server, run) as other:
            while progress(other)["done"] < 1:
                time.sleep(0.02)
            request = {"kind": "view", "index": 0, "stage": None, "view": {"kind": "3d", "mode": "particles"}}
            for number in range(500):  # the answers are far more than the connection's buffers hold
                stuck.send(json.dumps({"id": number, "request": request}))
            while (seen := progress(other))["done"] < 5:
                time.sleep(0.02)
            assert seen["running"]


def test_a_killed_server_leaves_a_whole_record_and_no_filter_running(stack, tmp_path):
    with Server(tmp_path / "workspace", stack.root) as server:
        run = Run(Path(start_slow_run(server, stack)))
        while not run.refresh():
            time.sleep(0.02)
        server.process.kill()
    time.sleep(0.5)
    done = run.refresh()
    time.sleep(1.5)
    assert run.refresh() == done < 60
    assert len(run.belief(done - 1).names) == 3


def test_mistakes_get_one_message(stack, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        mistakes = {
            "no such file": [tmp_path / "absent"],
            "needs the scene": ["--detections", stack.results],
            "in use. Change --host or --port": ["--port", taken.getsockname()[1]],
        }
        for message, arguments in mistakes.items():
            with pytest.raises(SystemExit, match=message):
                main(["serve", "--workspace", str(tmp_path / "workspace"), *map(str, arguments)])
