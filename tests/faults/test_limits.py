"""One past each limit, at its real value, is refused in a few seconds and little memory, and the limit is named."""

import base64
import bz2
import io
import json
import tarfile
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

import scenescope
from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats.grammar_file import read_grammar
from scenescope.rooms.diagram import hierarchy_layout
from scenescope.rooms.grammars import learn_grammar
from scenescope.rooms.labels import RoomNode
from sgcore.scene import Scene
from tests.faults import inputs
from tests.faults.campaign import capped
from tests.formats.samples import write
from tests.rooms.samples import CUBE, TRIANGLES, gltf, write_gltf

BOX = {"name": "o0", "size": [0.1, 0.1, 0.1]}
CAMERA = {"fx": 600, "fy": 600, "cx": 320, "cy": 240}


def boxes(count):
    return [BOX | {"name": f"o{n}", "position": [n % 100 / 5, n // 100 / 5, 0]} for n in range(count)]


def scene(folder, rows=None, **keys):
    """Rows are pairs of a frame and an object's number."""
    if rows is not None:
        lines = (f"{frame},o{n},{n % 15 / 8 - 1},{n // 15 / 8 - 1},3,0,0,0,1\n" for frame, n in rows)
        keys["detections"] = write(folder / "rows.csv", "frame,class,x,y,z,qx,qy,qz,qw\n" + "".join(lines)).name
    return write(folder / "scene.json", json.dumps({"objects": [BOX]} | keys))


def tracked(folder, count):
    return scene(folder, [(1, n) for n in range(count)], objects=[BOX | {"name": f"o{n}"} for n in range(count)])


def hollow(path, size):
    """It takes no space on the disk."""
    with path.open("wb") as file:
        file.truncate(size)
    return path


def picture(folder, pixels):
    Image.new("1", (10_000, -(-pixels // 10_000))).save(folder / "1.png", compress_level=1)
    return folder / "1.png"


def copies(folder, count, **keys):
    return write_gltf(folder / "room.gltf", [{"children": [*range(1, count + 1)]}, *[{"mesh": 0}] * count], **keys)


def heavy(folder, triangles):
    """A small file, of many copies of a mesh of 3,000 triangles."""
    data, accessors = (
        CUBE.astype("<f4").tobytes() + np.tile(TRIANGLES, 250).astype("<u2").tobytes(),
        gltf()["accessors"],
    )
    return copies(
        folder,
        triangles // 3000 + 1,
        accessors=[accessors[0], accessors[1] | {"count": 9000}],
        bufferViews=[{"buffer": 0, "byteLength": len(data)}],
        buffers=[{"byteLength": len(data), "uri": f"data:;base64,{base64.b64encode(data).decode()}"}],
    )


def nested(depth):
    return [{"name": f"g{depth}", "members": nested(depth - 1)}] if depth else ["o0"]


def aliases(values):
    levels = range(len(str(values)))
    return "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in levels)


def packed(folder, size):
    """Only its directory says so, which is all that should be read."""
    with zipfile.ZipFile(folder / "mesh.zip", "w") as archive:
        archive.writestr("mesh.obj", "")
        archive.infolist()[0].file_size = size
    return {"objects": [{"name": "a", "mesh": "mesh.zip"}]}


def labelled(folder, parts, labels):
    (item,) = scenescope.open_room(scene(folder, objects=boxes(1))).objects
    objects = [replace(item, name=f"o{n}", label=f"l{n % labels}") for n in range(parts)]
    return [Scene(tuple(objects[start : start + 1000])) for start in range(0, parts, 1000)]


def simulated(folder, poses):
    script = {"seconds": poses / 100 / 30 + 1}
    camera = CAMERA | {"width": 64, "height": 48, "position": [0, -2, 1], "look_at": [0, 0, 0]}
    return scene(folder, objects=boxes(100), simulation=script, camera=camera)


# By limit: what is called, and what makes its argument in a folder for a number one past the limit.
EXCESSES = {
    "TRACKED_OBJECTS": (scenescope.open, tracked),
    "STRUCTURE_OBJECTS": (scenescope.structure, lambda folder, n: scene(folder, objects=boxes(n))),
    "SCENE_OBJECTS": (scenescope.open, lambda folder, n: scene(folder, objects=boxes(n))),
    "ROOM_PARTS": (scenescope.open_room, copies),
    "ROOM_TRIANGLES": (scenescope.open_room, heavy),
    "ROOM_TEXT_BYTES": (scenescope.open_room, lambda folder, n: hollow(folder / "room.obj", n)),
    "ROOM_DEPTH": (scenescope.open_room, lambda folder, n: scene(folder, objects=boxes(1), hierarchy=nested(n))),
    "DIAGRAM_NODES": (
        lambda nodes: hierarchy_layout(nodes, "room"),
        lambda _, n: [RoomNode(f"o{each}", f"l{each}") for each in range(n)],
    ),
    "FRAMES": (scenescope.open, lambda folder, n: scene(folder, ((frame, 0) for frame in range(n)))),
    "ROWS_PER_FRAME": (scenescope.open, lambda folder, n: scene(folder, [(1, 0)] * n)),
    "SIMULATED_POSES": (lambda path: scenescope.simulate(path.with_name("out"), path), simulated),
    "GRAMMAR_PARTS": (learn_grammar, lambda folder, n: labelled(folder, n, 2)),
    "GRAMMAR_LABELS": (learn_grammar, lambda folder, n: labelled(folder, n, n)),
    "GRAMMAR_BYTES": (read_grammar, lambda folder, n: hollow(folder / "grammar.json", n)),
    "IMAGE_PIXELS": (scenescope.open, lambda folder, n: scene(folder, camera=CAMERA, images=picture(folder, n).name)),
    "DOCUMENT_BYTES": (scenescope.open, lambda folder, n: hollow(folder / "scene.yaml", n)),
    "DATA_BYTES": (scenescope.open, lambda folder, n: scene(folder, detections=hollow(folder / "a.csv", n).name)),
    "ARCHIVE_BYTES": (scenescope.open, lambda folder, n: scene(folder, **packed(folder, n))),
    "RECORDING_BYTES": (scenescope.open, lambda folder, n: hollow(folder / "take.bag", n)),
    "DOCUMENT_VALUES": (scenescope.open, lambda folder, n: write(folder / "scene.yaml", aliases(n))),
    "DOCUMENT_DEPTH": (scenescope.open, lambda folder, n: write(folder / "scene.yaml", "[" * n + "]" * n)),
}
OF_THE_SERVER = {"REQUEST_BYTES", "UPLOAD_BYTES", "UPLOAD_FILES"}


def test_every_limit_is_tried_here():
    assert {name for name in vars(limits) if name.isupper()} == {*EXCESSES, *OF_THE_SERVER, "PARTICLE_BYTES"}


@pytest.mark.parametrize("name", EXCESSES)
def test_one_too_many_is_refused_at_once(tmp_path, name):
    (call, make), limit = EXCESSES[name], getattr(limits, name)
    argument = make(tmp_path, limit + 1)
    with capped(seconds=5, megabytes=600), pytest.raises(UserError) as refusal:
        call(argument)
    assert str(limit) in str(refusal.value).replace(",", "")


@pytest.mark.parametrize(("objects", "particles", "limit"), [(1, 100_001, "100000"), (100, 100_000, "6,391")])
def test_too_many_particles_are_refused_at_once(tmp_path, objects, particles, limit):
    with capped(seconds=5, megabytes=600), pytest.raises(UserError, match=limit):
        scenescope.track(tracked(tmp_path, objects), tmp_path / "run", preset="thesis", particles=particles)


@pytest.mark.parametrize(("objects", "settings"), [(100, {}), (1, {"preset": "thesis", "particles": 100_000})])
def test_what_is_promised_is_accepted(tmp_path, objects, settings):
    with capped():
        inputs.check_beliefs([scenescope.track(tracked(tmp_path, objects), tmp_path / "run", **settings).belief(0)])


def crowded(folder, scores):
    """Two frames of one class, with rows of these scores in each."""
    places = np.random.default_rng(0).uniform(-1, 1, (len(scores), 2))
    lines = [
        f"{frame},o0,{score},{x},{y},3,0,0,0,1\n"
        for frame in range(2)
        for score, (x, y) in zip(scores, places, strict=True)
    ]
    rows = write(folder / "rows.csv", "frame,class,score,x,y,z,qx,qy,qz,qw\n" + "".join(lines))
    return scene(folder, detections=rows.name)


def test_more_likely_objects_than_can_be_tracked_are_refused_and_not_dropped(tmp_path):
    with capped(seconds=5), pytest.raises(UserError, match=r"frame 0: 251 well-scored rows .* limit of 250"):
        scenescope.track(crowded(tmp_path, np.ones(251)), tmp_path / "run")
    assert (
        len(scenescope.track(crowded(tmp_path, np.ones(250)), tmp_path / "run").belief(1).names) == 250 + 1
    )  # and a table


def test_a_frame_with_the_most_rows_is_filtered_in_bounds(tmp_path):
    path = crowded(tmp_path, np.where(np.arange(limits.ROWS_PER_FRAME) < 100, 1, 0.4))
    with capped():
        inputs.check_beliefs(step.belief for step in scenescope.step(path))


@pytest.mark.parametrize("suffix", ["zip", "tar.gz", "stl.bz2"])
def test_a_packed_mesh_is_measured_and_never_unpacked_onto_the_disk(tmp_path, monkeypatch, suffix):
    def pack(name):
        content, path = trimesh.creation.box([0.1, 0.2, 0.3]).export(file_type="stl"), tmp_path / f"data/mesh.{suffix}"
        if suffix == "zip":
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr(name, content)
        elif suffix.startswith("tar"):
            with tarfile.open(path, f"w:{suffix[4:]}") as archive:
                (member := tarfile.TarInfo(name)).size = len(content)
                archive.addfile(member, io.BytesIO(content))
        else:
            path.write_bytes(bz2.compress(content))

    path = scene(tmp_path / "data", objects=[{"name": "a", "mesh": f"mesh.{suffix}"}])
    monkeypatch.chdir(path.parent)
    pack("../escaped.stl")
    assert scenescope.open(path).scene.objects[0].shape.size == pytest.approx([0.1, 0.2, 0.3])
    assert not list(tmp_path.rglob("escaped*"))
    if suffix != "stl.bz2":
        pack("inner.zip")
        with pytest.raises(UserError, match="archive within an archive"):
            scenescope.open(path)
    pack("mesh.stl")
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 600)
    with pytest.raises(UserError, match="limit of 600"):
        scenescope.open(path)


def test_the_server_refuses_by_the_announced_length_without_reading(app_client):
    upload = f"/api/uploads/{app_client.post('/api/uploads').json()}?name=a"
    for method, url, limit in (
        ("POST", "/api/settings/read", limits.REQUEST_BYTES),
        ("PUT", upload, limits.UPLOAD_BYTES),
        ("POST", "/api/logs", 128 << 20),
    ):
        response = app_client.request(method, url, content=b"{}", headers={"Content-Length": str(limit + 1)})
        assert f"limit of {limit:,}" in response.json()["detail"]


def test_a_request_of_unannounced_length_and_an_upload_of_too_many_files_are_refused(app_client, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 100)
    monkeypatch.setattr(limits, "UPLOAD_FILES", 1)
    assert "limit of 100 " in app_client.post("/api/settings/read", content=iter([b" " * 60] * 3)).text
    upload = f"/api/uploads/{app_client.post('/api/uploads').json()}"
    assert app_client.put(f"{upload}?name=a", content=b"a").is_success
    assert "limit of 1." in app_client.put(f"{upload}?name=b", content=b"b").text
    assert "no longer under way" in app_client.post(f"{upload}/finish").text
