"""Token, origin and paths, on every route that the app has and every file that a reader reads."""

import os
import random
import shutil
from contextlib import suppress

import pytest
from starlette.websockets import WebSocketDisconnect

from scenescope.access import Access
from scenescope.errors import UserError
from scenescope.runs.header import HEADER, LOGS
from tests.api.conftest import Client
from tests.faults.inputs import INPUTS, table, use_grammar, use_room, use_scene
from tests.faults.requests import question_kinds, routes
from tests.faults.watching import watching


def test_no_route_answers_a_stranger_or_takes_a_write_from_another_site(app_client, runs):
    stranger, elsewhere = Client(app_client.app), {"Origin": "http://testserver.example"}
    for method, route in [
        *routes(app_client.app),
        ("GET", "/api/openapi.json"),
        ("POST", "/"),
        ("POST", "/api/health"),
    ]:
        if (method, route) != ("GET", "/api/health"):
            for url in (route, f"{route}?token=secret", f"/api/health/%2E%2E/%2E%2E{route}"):
                assert stranger.request(method, url).status_code == 401, url
        if method != "GET":
            assert app_client.request(method, route, headers=elsewhere).status_code == 403, route
    assert "access-control-allow-origin" not in app_client.get("/api/scenes", headers=elsewhere).headers
    for client, headers in ((stranger, {}), (app_client, elsewhere)):
        with pytest.raises(WebSocketDisconnect), client.socket(runs[0], headers=headers):
            pass


@pytest.fixture(scope="module")
def outside(world):
    """A twin of the served folder, to which a link in that leads."""
    twin = shutil.copytree(world, world.with_name("inside-out"))
    (world / "link").symlink_to(twin)
    yield twin
    (world / "link").unlink()


def redirected(value, world, outside, rng):
    """The value once for each text in it, with that text made a path that leads out."""
    if isinstance(value, str):
        tail = value.removeprefix(str(world)) if value.startswith(f"{world}/") else "/tracked"
        yield rng.choice([f"{outside}", f"{world}/link", f"{world}/../{outside.name}"]) + tail
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key != "nodes":
                yield from (value | {key: each} for each in redirected(inner, world, outside, rng))
    elif isinstance(value, list) and value:
        yield from ([each, *value[1:]] for each in redirected(value[0], world, outside, rng))


def test_no_text_in_any_request_leads_out_of_the_servers_folders(
    app_client, drawer, world, outside, work_in_process, rounds
):
    refused = set()
    with watching(outside) as touched:
        for method, route in routes(app_client.app) * rounds:
            rng = random.Random(f"{route} {len(refused)}")
            request = drawer.request(method, route, rng)
            for parts in [] if route.endswith("evaluate/figure") else redirected(request.parts, world, outside, rng):
                if "outside the" in request.having(parts).send(app_client).text:
                    refused.add(route)
                assert touched() == [], (route, parts)
        for kind in question_kinds():
            for request in redirected(drawer.question(kind, rng)["request"] | {"other": "x"}, world, outside, rng):
                app_client.reply(world / "tracked", request)
                assert touched() == [], request
        (outside / "bop/scene.yaml").read_bytes()
        assert touched() == ["bop/scene.yaml"]
    assert len(refused) > 30


@pytest.mark.parametrize(
    "name", [name for name, each in INPUTS.items() if each.use in (use_scene, use_room, use_grammar)]
)
def test_no_file_or_folder_of_a_format_is_read_through_a_link_that_leads_out(tmp_path, name):
    sample, inside, outside = INPUTS[name], tmp_path / "inside", tmp_path / "outside"
    inside.mkdir()
    path = sample.write(inside)
    shutil.copytree(inside, outside)
    kinds = {(each.parent, each.name.strip("0123456789")): each for each in sorted(inside.rglob("*"), reverse=True)}
    with watching(outside) as touched:
        for each in kinds.values():
            each.rename(tmp_path / "aside")
            each.symlink_to(outside / each.relative_to(inside))
            with suppress(UserError):
                sample.use(path, Access((inside,)))
            assert touched() == [], each
            each.unlink()
            (tmp_path / "aside").rename(each)


def test_a_name_that_is_not_utf_8_or_a_pipe_fails_no_listing(serve, tmp_path):
    data = table(tmp_path / "data/plain").parents[1]
    table(data / os.fsdecode(b"caf\xe9"))
    (data / os.fsdecode(b"caf\xe9.obj")).touch()
    (data / "pipes").mkdir()
    for name in ("poses.csv", "room.json", "a.txt", "000001.json", "metadata.yaml", "take.bag", "room.obj"):
        os.mkfifo(data / "pipes" / name)
    client = serve(data)
    assert "plain" in [scene["name"] for scene in client.get("/api/scenes").json()]
    for listing in (f"/api/folders?path={data}", "/api/rooms", "/api/evaluate/options", "/api/landing"):
        assert client.get(listing).is_success
    for pipe in (data / "pipes", *(data / "pipes").iterdir()):
        for route in ("scenes/preview?scene=", "scenes/photo?path=", "rooms/labels?room=", "scene-file?scene="):
            assert client.get(f"/api/{route}{pipe}").status_code in (200, 400)


@pytest.mark.parametrize("part", [HEADER, *LOGS])
def test_no_part_of_a_run_is_read_through_a_link_that_leads_out(app_client, world, outside, part):
    run = shutil.copytree(world / "tracked", world / "linked", ignore=shutil.ignore_patterns(part))
    (run / part).symlink_to(outside / "tracked" / part)
    with watching(outside) as touched:
        assert "outside the folders" in app_client.reply(run, {"kind": "info"})["problem"]
        assert str(run) not in app_client.get("/api/runs").text
        assert touched() == []
    shutil.rmtree(run)
