import io

import msgpack
import pytest

from tests.fitting.data import Faults, write_data

BOX = "obj_000002"


def result_of(response):
    news = list(msgpack.Unpacker(io.BytesIO(response.content)))
    assert not any(each["problem"] for each in news), news
    return msgpack.unpackb(b"".join(each["piece"] or b"" for each in news))


@pytest.fixture
def where(stack):
    return {"scene": str(stack.scene), "detections": str(stack.results)}


def test_two_servers_on_one_workspace_keep_each_others_edits(serve, stack, where):
    one, other = serve(stack.root), serve(stack.root)
    assert other.unpack(other.get("/api/fit/annotations", params=where).content)["file"] is None
    one.post("/api/fit/annotations", json=where | {"flags": [{"name": BOX, "first": 10, "last": 12}], "supports": []})
    edits = {"flags": [], "supports": [{"name": BOX, "parent": "world"}]}
    lane = other.unpack(other.post("/api/fit/annotations", json=where | edits).content)["lanes"][1]
    assert (lane["support"], lane["outliers"][:4]) == ("world", [1, 1, 1, 0])
    assert one.get("/api/fit/standing", params=where).json() == {"has_truth": True, "is_annotated": True}
    frame = one.unpack(one.get("/api/fit/frame", params=where | {"place": 0}).content)
    assert frame["photo"].endswith("000010.png")
    crosses = [stroke[1] for stroke in frame["drawing"]["strokes"] if stroke[0] == "detections" and not stroke[5]]
    assert crosses == [BOX]


def test_a_fit_is_kept_read_back_and_run(serve, tmp_path):
    data = write_data(tmp_path / "known", Faults(depth=dict.fromkeys(range(1, 5), 0.04)), scenes=1, frames=30)
    client = serve(data.root)
    where = {"scene": str(data.scene(1)), "detections": str(data.results)}
    answer = result_of(client.post("/api/fit/run", json={"dataset": str(data.root), "detections": str(data.results)}))
    file = {"name": "../my fit.yaml", "text": answer["text"]}
    kept = [client.post("/api/fit/keep", json=each).json() for each in (file, file, file | {"text": "sweeps: 2"})]
    assert [path.rpartition("/workspace/")[2] for path in kept] == [
        *["settings/my_fit.yaml"] * 2,
        "settings/my_fit-2.yaml",
    ]
    settings = client.post("/api/settings/read", json=file).json()
    assert settings["bias_depth"] == answer["settings"]["bias_depth"] > 0
    assert {check["title"]: check["is_kept"] for check in answer["checks"]}["Depth bias"]
    assert client.wait(client.post("/api/runs", json=where | {"settings": settings}).json())["done"] == 30
    assert "bias_depth" in client.get("/api/runs").json()[0]["label"]


def test_a_settings_file_that_is_wrong_is_refused_by_name(client):
    for route in ("settings/read", "fit/keep"):
        refusal = client.post(f"/api/{route}", json={"name": "mine.yaml", "text": "sweep: 2"})
        assert refusal.status_code == 400 and "mine.yaml" in refusal.text and "'sweeps'" in refusal.text
    assert (
        client.post("/api/settings/read", json={"name": "a.yaml", "text": "sigma_slack: 1"}).json()["preset"]
        == "thesis"
    )


def test_nothing_outside_the_served_paths_is_read(client, stack, tmp_path):
    (outside := tmp_path / "elsewhere.csv").write_text(stack.results.read_text())
    asked = {"dataset": str(stack.root), "scene": str(stack.scene), "detections": str(outside), "place": 0}
    for route in ("scenes", "standing", "annotations", "frame"):
        assert client.get(f"/api/fit/{route}", params=asked).status_code == 400
    for route in ("run", "figure", "scores", "annotations"):
        more = {"settings": {}, "fitted_on": [], "flags": [], "supports": []}
        assert "elsewhere.csv" in client.post(f"/api/fit/{route}", json=asked | more).json()["detail"]
