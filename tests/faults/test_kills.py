"""A process is killed in the middle of a write."""

import os
import random
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx

from benchmarks.live_app import TOKEN, Server
from scenescope import files
from scenescope.api.routes import uploads
from tests.faults import inputs

_WRITER = """
import pathlib, sys, time
from scenescope.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("half")
    print(flush=True)
    time.sleep(60)
"""


def test_the_next_write_clears_up_after_a_killed_one_and_spares_all_else(tmp_path):
    def write(name):
        with files.replacing(tmp_path / name) as partial:
            partial.write_text("whole")
        return sorted(path.read_text() for path in tmp_path.iterdir())

    (tmp_path / ".mine.partial").write_text("mine")
    (theirs := tmp_path / ".scenescope-00000000-999999999-00000000.partial").write_text("another machine's")
    write("a")
    with subprocess.Popen([sys.executable, "-c", _WRITER, tmp_path / "a"], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert write("b") == ["another machine's", "half", "mine", "whole", "whole"]
        writer.kill()
    assert write("b") == ["another machine's", "mine", "whole", "whole"]
    os.utime(theirs, (0, 0))
    assert write("b") == ["mine", "whole", "whole"]


def test_a_server_killed_among_saves_loses_none_that_it_confirmed(tmp_path, rounds):
    scene, rng, confirmed = inputs.table(tmp_path / "data"), random.Random(0), [0]

    def text_of(number):
        return f"{first}# {number}\n" + "# padding, so that a write takes a while\n" * 5000

    def keep_saving(client):
        with suppress(httpx.TransportError):
            while True:
                edit = {
                    "recipe": {"scene": str(scene)},
                    "text": text_of(confirmed[0] + 1),
                    "original": scene.read_text(),
                }
                client.post("scene-file/save", json=edit).raise_for_status()
                confirmed[0] += 1

    first = scene.read_text()
    for _ in range(1 + rounds // 5):
        with (
            Server(tmp_path / "workspace", scene.parent) as server,
            httpx.Client(
                base_url=f"{server.address}api", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60
            ) as client,
        ):
            client.put(f"uploads/{client.post('uploads').json()}?name=a.csv", content=b"rows").raise_for_status()
            before, saver = confirmed[0], threading.Thread(target=keep_saving, args=(client,))
            saver.start()
            while saver.is_alive() and not (
                confirmed[0] > before and any(scene.parent.glob(f".*-{server.process.pid}-*"))
            ):
                time.sleep(0.0002)
            time.sleep(rng.choice([0, 0, 0.001]))
            server.process.kill()
            saver.join()
        assert confirmed[0] > before and scene.read_text() in (text_of(confirmed[0]), text_of(confirmed[0] + 1))
        assert len(list(scene.parent.glob(".*"))) <= 1 == len(list((tmp_path / "workspace/uploads").iterdir()))


def test_an_upload_whose_tab_was_closed_or_that_is_discarded_leaves_nothing(serve, tmp_path, monkeypatch):
    client = serve()
    client.put(f"/api/uploads/{client.post('/api/uploads').json()}?name=a", content=b"a").raise_for_status()
    monkeypatch.setattr(uploads, "_LONGEST_SILENCE", 0)
    upload = f"/api/uploads/{client.post('/api/uploads').json()}"
    client.put(f"{upload}?name=b", content=b"b")
    assert (Path(client.post(f"{upload}/finish").json()) / "b").is_file()
    client.delete(upload).raise_for_status()
    assert not list((tmp_path / "workspace/uploads").iterdir())
