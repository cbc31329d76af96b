import io
import json
import shlex

import msgpack
import pytest

from scenescope.cli import main
from tests.evaluation.data import write_data


def news_of(client, protocol, **request):
    response = client.post(f"/api/evaluate/{protocol}", json=request)
    assert response.status_code == 200, response.text
    return list(msgpack.Unpacker(io.BytesIO(response.content)))


@pytest.mark.parametrize("protocol", ["tracking", "structure"])
def test_the_command_shown_gives_the_same_numbers(serve, tmp_path, capsys, protocol):
    data = write_data(tmp_path / "toy")
    results, client = data.results(), serve(data.root)
    card = client.get("/api/evaluate/options").json()["datasets"][0]
    assert (card["name"], card["scenes"], card["detectors"][0]["path"]) == ("toy/test", 2, str(results))
    news = news_of(client, protocol, dataset=card["path"], detections=str(results), settings=["default"], scenes=["2"])
    answer = msgpack.unpackb(b"".join(each["piece"] or b"" for each in news))
    assert news[0]["total"] > 0
    with pytest.raises(SystemExit, match="0"):
        main([*shlex.split(answer["command"])[1:], "--json"])
    assert json.loads(capsys.readouterr().out)["overall"] == answer[protocol]["overall"]


def test_nothing_outside_the_servers_folders_is_read(serve, tmp_path):
    inside, outside = write_data(tmp_path / "inside"), write_data(tmp_path / "outside")
    client, allowed = serve(inside.root), {"dataset": str(inside.root), "detections": str(inside.results())}
    for key, value in (("dataset", outside.root), ("detections", outside.results()), ("settings", tmp_path / "s.yaml")):
        request = allowed | {key: [str(value)] if key == "settings" else str(value)}
        assert "outside the folders" in client.post("/api/evaluate/tracking", json=request).json()["detail"]
    for number in inside.scenes:
        (link := inside.scene(number) / "scene_gt.json").unlink()
        link.symlink_to(outside.scene(number) / "scene_gt.json")
    assert "outside the folders" in news_of(client, "tracking", **allowed)[-1]["problem"]


def test_rooms_are_no_data_set_and_completed_scenes_are_one(serve, tmp_path):
    data, still = (
        write_data(tmp_path / "all/toy"),
        "version: 1\nobjects: [{name: a, size: [1, 1, 1], position: [0, 0, 0]}]",
    )
    (tmp_path / "all/rooms").mkdir()
    (tmp_path / "all/rooms/hall.yaml").write_text(still)
    for number in (1, 2):
        (folder := tmp_path / f"workspace/scenes/{number}").mkdir(parents=True)
        (folder / f"video-{number}.yaml").write_text(f"version: 1\ndata: {data.scene(number)}")
    client = serve(tmp_path / "all")
    cards = client.get("/api/evaluate/options").json()["datasets"]
    built_in = ["story", "look-alikes", "scattered-views", "throw"]
    assert [card["name"] for card in cards] == ["toy/test", "Completed here", *built_in]
    assert len(client.get("/api/fit/scenes", params={"dataset": cards[1]["path"]}).json()["scenes"]) == 2
