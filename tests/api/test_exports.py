import asyncio
import io
import shlex
from functools import partial
from pathlib import Path

import msgpack
import numpy as np
import pytest
from PIL import Image

import scenescope
from scenescope.access import UNRESTRICTED
from scenescope.api.long_work import news_of
from scenescope.cli import main
from scenescope.publishing.footage import RunFootage
from scenescope.publishing.order import Order
from scenescope.publishing.publish import write_later
from tests.api.stack import photo_colour


def ask(run, file_format, **more):
    return {"run": str(run), "index": 2, "stage": None, "view": {"kind": "camera"}, "format": file_format} | more


def streamed(client, request):
    response = client.post("/api/export/stream", json=request)
    assert response.status_code == 200, response.text
    news = list(msgpack.Unpacker(io.BytesIO(response.content)))
    assert news[-1]["problem"] is None and news[-1]["done"] == news[-1]["total"]
    return b"".join(each["piece"] or b"" for each in news)


@pytest.mark.parametrize(
    "options",
    [
        {"format": "gif", "frames": (2, 2), "stages": True},
        {"format": "html", "frames": (1, 4)},
        {"format": "csv"},
        {"format": "pdf", "stages": True},
        {"format": "svg", "stage": 3, "move": 1},
    ],
    ids=lambda options: options["format"],
)
def test_the_command_shown_makes_the_same_file(client, stack, tmp_path, monkeypatch, options):
    client.wait(run := client.start(stack, particles=10, sweeps=1))
    request = ask(run, options["format"], **options)
    plan = client.post("/api/export/plan", json=request).json()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(shlex.split(plan["command"])[1:])
    served = streamed(client, request) if plan["is_long"] else client.post("/api/export", json=request).content
    assert Path(plan["file_name"]).read_bytes() == served


def test_a_still_scene_is_exported_as_a_table(serve):
    assert streamed(serve(), ask(scenescope.examples()["desk"], "csv", index=0)).count(b"\n") == 1 + 6


def test_a_run_that_was_only_found_brings_no_photo_from_outside(serve, stack, tmp_path):
    run = scenescope.track(stack.scene, tmp_path / "open" / "run", detections=stack.results)
    for given, has_photo in ((run.folder, True), (tmp_path / "open", False)):
        film = Image.open(io.BytesIO(streamed(serve(given), ask(run.folder, "gif", frames=(0, 1)))))
        assert np.allclose(film.convert("RGB").getpixel((5, 470)), photo_colour(10), atol=6) == has_photo


@pytest.mark.parametrize(
    ("options", "message"),
    [({"frames": (0, 60)}, "no such frame"), ({"frames": (5, 2)}, "first and a last"), ({"format": "exe"}, ".mp4")],
)
def test_a_bad_request_is_refused_before_any_work(client, stack, options, message):
    response = client.post("/api/export/stream", json=ask(client.start(stack, particles=10), "mp4") | options)
    assert response.status_code == 400 and message in response.json()["detail"]


def test_the_process_ends_when_nobody_listens(stack, tmp_path, monkeypatch):
    run, started, start = (
        scenescope.track(stack.scene, tmp_path / "run", detections=stack.results),
        [],
        asyncio.create_subprocess_exec,
    )

    async def noting(*arguments, **options):
        started.append(await start(*arguments, **options))
        return started[0]

    async def hang_up():
        footage = partial(RunFootage.at, run.folder, UNRESTRICTED, tmp_path)
        news = news_of(partial(write_later, footage, Order("mp4", stages=True)))
        await anext(news)
        await news.aclose()
        return await started[0].wait()

    monkeypatch.setattr(asyncio, "create_subprocess_exec", noting)
    assert asyncio.run(hang_up()) < 0
