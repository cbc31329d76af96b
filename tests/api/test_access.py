import shutil

import pytest
from starlette.websockets import WebSocketDisconnect

from scenescope import limits
from scenescope.formats import open_sequence
from scenescope.runs.recorder import Recorder
from tests.api.stack import write_stack


@pytest.fixture
def stranger(client):
    del client.headers["Authorization"]
    return client


@pytest.fixture
def outside(tmp_path):
    return write_stack(tmp_path / "outside")


def is_kept_out(response):
    return response.status_code == 400 and "outside the folders" in response.json()["detail"]


def test_every_route_but_health_wants_the_token(stranger):
    routes = stranger.app.openapi()["paths"]
    assert len(routes) > 10
    for path, methods in routes.items():
        for method in methods:
            assert stranger.request(method, path).status_code == (200 if path == "/api/health" else 401), path
    with pytest.raises(WebSocketDisconnect), stranger.socket("any"):
        pass


@pytest.mark.parametrize("header", ["Bearer wrong", "Bearer", "secret", "Basic secret", "Bearer ticket"])
def test_a_wrong_token_is_refused(stranger, header):
    assert stranger.get("/api/scenes", headers={"Authorization": header}).status_code == 401


def test_the_link_trades_the_token_for_a_cookie(stranger):
    assert "set-cookie" not in stranger.get("/?token=wröng", follow_redirects=False).headers
    response = stranger.get("/?token=secret", follow_redirects=False)
    assert response.headers["location"] == "/"
    assert "HttpOnly" in response.headers["set-cookie"]
    assert stranger.get("/api/scenes").status_code == 200


def test_the_browsers_ticket_works_once(stranger):
    assert "set-cookie" in stranger.get("/?token=ticket", follow_redirects=False).headers
    assert "set-cookie" not in stranger.get("/?token=ticket", follow_redirects=False).headers


@pytest.mark.parametrize("origin", ["http://elsewhere.example", "http://testserver:81", "null"])
def test_writes_and_sockets_come_only_from_our_own_page(client, origin):
    assert client.post("/api/uploads", headers={"Origin": "http://testserver"}).status_code == 200
    assert client.post("/api/uploads", headers={"Origin": origin}).status_code == 403
    with pytest.raises(WebSocketDisconnect), client.socket("any", headers={"Origin": origin}):
        pass


def test_no_route_reads_outside_the_given_paths(client, stack, outside):
    (stack.root / "link").symlink_to(outside.scene)
    for scene in map(str, (outside.scene, stack.root / "link", stack.root / "../outside/test/000001")):
        assert is_kept_out(client.get("/api/scenes", params={"below": scene}))
        assert is_kept_out(client.get("/api/folders", params={"path": scene}))
        assert is_kept_out(client.get("/api/scenes/outline", params={"scene": scene}))
        assert is_kept_out(client.get("/api/scenes/preview", params={"scene": scene}))
        assert is_kept_out(client.get("/api/scenes/photo", params={"path": f"{scene}/rgb/000010.png"}))
        assert is_kept_out(client.post("/api/runs", json={"scene": scene}))
        assert "outside the folders" in client.reply(scene, {"kind": "info"})["problem"]
    assert is_kept_out(client.post("/api/runs", json={"scene": str(stack.scene), "detections": str(outside.results)}))
    listing = client.get("/api/folders", params={"path": str(stack.root)}).json()
    assert [folder["name"] for folder in listing["folders"]] == ["models", "results", "test"]
    assert listing["parent"] is None


def test_only_images_are_served_as_photos(client, stack):
    assert client.get("/api/scenes/photo", params={"path": str(stack.results)}).status_code == 400


def test_a_bop_scene_brings_its_models_but_not_its_neighbours(serve, stack):
    neighbour = shutil.copytree(stack.scene, stack.scene.with_name("000002"))
    client = serve(stack.scene, detections=stack.results)
    assert client.wait(client.start(stack))["done"] == 60
    assert is_kept_out(client.get("/api/scenes/preview", params={"scene": str(neighbour)}))


def test_a_run_brings_its_images_only_if_it_was_named(serve, outside, tmp_path):
    run = tmp_path / "runs" / "theirs"
    Recorder.create(run, open_sequence(outside.scene, outside.results)).close()
    assert serve(run).ask(run, "photo", index=0)["data"] == (outside.scene / "rgb/000010.png").read_bytes()
    client = serve(run.parent)
    assert "no image" in client.reply(run, {"kind": "photo", "index": 0})["problem"]
    assert not any(client.ask(run, "info")["photos"])


def upload(client, files):
    name = client.post("/api/uploads").json()
    for path, content in files.items():
        if (response := client.put(f"/api/uploads/{name}", params={"name": path}, content=content)).is_error:
            return response
    return client.post(f"/api/uploads/{name}/finish")


def test_an_uploaded_scene_file_cannot_point_elsewhere(client, outside):
    folder = upload(client, {"scene.yaml": f"version: 1\ndata: {outside.scene}\n"}).json()
    assert is_kept_out(client.get("/api/scenes/preview", params={"scene": folder}))


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "{folder}/escaped", "..\\escaped", "", "a\0b"])
def test_an_upload_stays_in_its_folder(client, tmp_path, name):
    assert upload(client, {name.format(folder=tmp_path): b"text"}).status_code == 400
    assert not list(tmp_path.rglob("*escaped"))


def test_uploads_are_capped_and_hidden_until_whole(client, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 100)
    before = client.get("/api/scenes").json()
    response = upload(client, {"scene.yaml": b"objects: [{name: a, size: [1, 1, 1]}]", "large": b"x" * 90})
    assert "more than the limit of 100" in response.json()["detail"]
    assert client.get("/api/scenes").json() == before
