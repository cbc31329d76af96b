import io
import shlex
import zipfile
from dataclasses import asdict

import msgpack
import pytest

import scenescope
from scenescope.access import UNRESTRICTED
from scenescope.api import room_work
from scenescope.cli import main
from scenescope.progress import unheard
from scenescope.rooms import labels
from scenescope.rooms.labels import RoomNode
from scenescope.rooms.room import read_room
from scenescope.rooms.store import RoomStore
from scenescope.rooms.tree import groups_in
from tests.api import conftest
from tests.rooms.samples import WHOLE_SCENES, gltf, write_gltf, write_obj

serve = conftest.serve


@pytest.fixture
def room(tmp_path):
    return write_gltf(tmp_path / "data/room.gltf")


@pytest.fixture
def client(serve, room):
    return serve(room.parent)


def fetch(client, room):
    return client.get("/api/rooms/labels", params={"room": str(room)}).json()


def walk(nodes):
    return {each["name"]: each for node in nodes for each in (node, *walk(node["members"] or []).values())}


def edited(client, room, name, /, **changes):
    saved = fetch(client, room)
    walk(saved["labelling"]["nodes"])[name].update(changes)
    return {"room": str(room), "labelling": saved["labelling"], "revision": saved["revision"]}


def work(client, path, **request):
    news = list(msgpack.Unpacker(io.BytesIO(client.post(f"/api/rooms/{path}", json=request).content)))
    return news[-1]["problem"] or msgpack.unpackb(b"".join(each["piece"] or b"" for each in news))


def test_labels_outlast_the_server_and_the_source_is_untouched(serve, client, room):
    before = room.read_bytes()
    assert client.post("/api/rooms/labels", json=edited(client, room, "book", label="atlas")).status_code == 200
    again = serve(room.parent)
    assert walk(fetch(again, room)["labelling"]["nodes"])["book"]["label"] == "atlas"
    assert room.read_bytes() == before and list(room.parent.iterdir()) == [room]
    card = next(card for card in again.get("/api/rooms").json()["rooms"] if card["name"] == "room")
    assert card["has_labels"] and card["is_edited"] and not card["is_generated"]
    assert "bedroom-01" not in again.get("/api/scenes").text


def test_a_server_started_on_a_model_opens_it_as_a_room(serve, room):
    client = serve(room)
    assert client.get("/api/landing").json()["room"] == str(room) and str(room) not in client.get("/api/scenes").text


def test_a_stale_or_broken_save_changes_nothing(client, room):
    first, second = edited(client, room, "book", label="atlas"), edited(client, room, "door", label="door")
    revision = client.post("/api/rooms/labels", json=first).json()["revision"]
    assert client.post("/api/rooms/labels", json=second).status_code == 409
    for change in ({"name": "door"}, {"label": ""}, {"label": "x" * 201}, {"confidence": 2}):
        assert client.post("/api/rooms/labels", json=edited(client, room, "book", **change)).status_code == 400
    assert fetch(client, room)["revision"] == revision


def test_a_changed_source_is_told_and_its_old_labels_are_kept(client, room, tmp_path):
    client.post("/api/rooms/labels", json=edited(client, room, "book", label="atlas"))
    nodes = gltf()["nodes"]
    nodes[6]["name"] = "box"
    write_gltf(room, nodes)
    saved = fetch(client, room)
    assert "has changed" in saved["notices"][0] and "box" in walk(saved["labelling"]["nodes"])
    client.post("/api/rooms/labels", json=edited(client, room, "box", label="box"))
    assert "atlas" in next((tmp_path / "workspace/rooms/labels").glob("before-*")).read_text()


def test_only_the_allowed_folders_are_read(client, room, tmp_path):
    outside, empty = str(write_gltf(tmp_path / "outside/room.gltf")), {"nodes": []}
    labels.write_labels(pointer := room.with_name("a.labels.json"), outside, "", labels.Labelling([]))
    answers = [
        *(client.get("/api/rooms/labels", params={"room": path}) for path in (outside, str(pointer))),
        client.get("/api/rooms/vocabulary", params={"grammar": outside}),
        client.post("/api/rooms/learn", json={"rooms": [outside], "name": "a"}),
        client.post("/api/rooms/parse", json={"room": str(room), "labelling": empty, "grammar": outside}),
        *(
            client.post(
                f"/api/rooms/{path}", json={"room": outside, "labelling": empty, "format": "glb", "grammar": None}
            )
            for path in ("picture", "labels", "split", "parse", "export", "export/plan")
        ),
    ]
    assert all("outside the folders" in answer.json()["detail"] for answer in answers)


def test_the_page_exports_what_its_command_does(client, room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edit = edited(client, room, "book", label="atlas")
    edit["labelling"]["scale"] = 0.9
    client.post("/api/rooms/labels", json=edit)
    for form in ("json", "glb", "dot", "svg"):
        request = {"room": str(room), "format": form, "theme": "dark"}
        plan, content = (
            client.post("/api/rooms/export/plan", json=request).json(),
            client.post("/api/rooms/export", json=request).content,
        )
        with pytest.raises(SystemExit, match="0"):
            main(shlex.split(plan["command"])[1:])
        if plan["file_name"].endswith(".zip"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            assert [archive.read(n) == (tmp_path / n).read_bytes() for n in archive.namelist()] == [True, True]
        else:
            assert content == (tmp_path / plan["file_name"]).read_bytes()
    book = next(item for item in scenescope.open_room("room-labelled.json").objects if item.label == "atlas")
    assert book.shape.size[0] == pytest.approx(0.27, abs=1e-4)


def test_split_pieces_can_be_labelled_saved_and_exported(client, room):
    merged = write_obj(room.with_name("merged.obj"), merged=True)
    labelling = fetch(client, merged)["labelling"] | {"split": ["red"], "up": "+y"}
    labelling = client.post("/api/rooms/split", json={"room": str(merged), "labelling": labelling}).json()
    walk(labelling["nodes"])["red/3"]["label"] = "book"
    client.post("/api/rooms/labels", json={"room": str(merged), "labelling": labelling})
    assert fetch(client, merged)["notices"] == []
    content = client.post("/api/rooms/export", json={"room": str(merged), "format": "glb"}).content
    (out := room.with_name("out.glb")).write_bytes(content)
    book = next(item for item in scenescope.open_room(out).objects if item.label == "book")
    assert book.shape.size == pytest.approx([0.3, 0.2, 0.05], abs=1e-4)


def test_a_grammar_learns_only_the_users_labels_and_a_parse_keeps_them(client, room):
    client.post("/api/rooms/labels", json=edited(client, room, "door", label="guess", confidence=0.9))
    assert "nothing has a label" in work(client, "learn", rooms=[str(room)], name="a")
    client.post("/api/rooms/labels", json=edited(client, room, "book", label="atlas"))
    card = work(client, "learn", rooms=[str(room)], name="../a")
    assert client.get("/api/rooms/vocabulary", params={"grammar": card["path"]}).json() == ["atlas"]
    assert card in client.get("/api/rooms").json()["grammars"]
    edit = edited(client, room, "desk", is_object=True, is_users=True)
    nodes = walk(work(client, "parse", **edit, grammar=card["path"])["nodes"])
    assert (nodes["book"]["label"], nodes["book"]["confidence"]) == ("atlas", None)
    assert nodes["door"]["label"] != "guess" and nodes["door"]["confidence"] is not None
    assert (
        nodes["desk"]["is_users"] and nodes["desk"]["confidence"] is not None and "geometry" in nodes["desk"]["terms"]
    )


def test_real_downloads_can_be_annotated_parsed_and_exported(shared, serve, tmp_path):
    client, store = serve(folder := shared / "data/rooms/whole-scenes"), RoomStore(tmp_path / "workspace")
    listed = {card["path"] for card in client.get("/api/rooms").json()["rooms"] if not card["is_generated"]}
    assert listed == {str(folder / name) for name in WHOLE_SCENES}
    for name, parts in WHOLE_SCENES.items():
        room = read_room(path := folder / name)
        first, second = (RoomNode(item.name) for item in room.scene.objects[-2:])
        nodes = labels.nodes_of(labels.labelled(room.scene, [RoomNode("mine", "lamp", None, True, [first, second])]))
        parsed = room_work.parse(
            path, labels.Labelling(nodes, room.suggested_scale), None, store, UNRESTRICTED, unheard
        )
        client.post("/api/rooms/labels", json={"room": str(path), "labelling": asdict(parsed)})
        content = client.post("/api/rooms/export", json={"room": str(path), "format": "glb"}).content
        (out := tmp_path / "out.glb").write_bytes(content)
        scene = scenescope.open_room(out)
        mine = next(group for group in groups_in(scene.hierarchy) if group.name == "mine")
        assert (mine.label, mine.confidence, set(mine.members)) == ("lamp", None, {first.name, second.name})
        assert sum(item.label is not None for item in scene.objects) == parts and scene.credit == room.scene.credit


def test_parsing_again_starts_from_the_users_work_and_the_files_groups():
    a, b, c, d = (RoomNode(name, "guess", 0.5) for name in "abcd")
    merged = RoomNode("mine", "guess", 0.5, True, [c], is_users=True)
    parsed = [RoomNode("room", "guess", 0.5, members=[a, b, merged, RoomNode("d", "pinned")])]
    source = [RoomNode("ab", members=[a, b]), RoomNode("cd", members=[c, d])]
    assert labels.with_groups_of(source, labels.users_own(parsed)) == [
        RoomNode("mine", None, None, True, [RoomNode("c")], is_users=True),
        RoomNode("d", "pinned"),
        RoomNode("ab", members=[RoomNode("a"), RoomNode("b")]),
    ]
