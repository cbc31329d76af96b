import json
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
import yaml

import scenescope
from scenescope import UserError
from scenescope.cli import main
from scenescope.rooms import labels
from scenescope.rooms.generated import generate
from scenescope.rooms.labels import RoomNode
from scenescope.rooms.room import read_room
from scenescope.rooms.writing import write_room
from tests.rooms.samples import DESK, Y_UP, write_gltf, write_obj

AWKWARD = '<b>$x_1$ & "\\N" 机'


@pytest.fixture
def annotated(tmp_path):
    """The sample room with a label of each kind."""
    scene = scenescope.open_room(write_gltf(tmp_path / "source/room.gltf"))
    desk = RoomNode("desk", "desk", 0.75, True, [RoomNode(name, "panel", 0.5) for name in DESK])
    only_child = RoomNode("alone", members=[RoomNode("door")])
    nodes = [RoomNode("area", AWKWARD, members=[desk, RoomNode("book", "book")]), only_child]
    return labels.labelled(scene, nodes)


def corners(scene):
    return {item.name: item.pose.apply(item.shape.corners) for item in scene.objects}


@pytest.mark.parametrize("suffix", [".json", ".yaml", ".glb", ".gltf"])
def test_an_export_opens_again_as_it_was(tmp_path, annotated, suffix):
    for name, scene in (("meshes", annotated), ("boxes", generate("bedroom", 1))):
        scenescope.export(scene, tmp_path / "first" / f"{name}{suffix}")
        moved = shutil.move(tmp_path / "first", tmp_path / name)
        again = scenescope.open_room(moved / f"{name}{suffix}")
        assert labels.nodes_of(again) == labels.nodes_of(scene) and again.credit == scene.credit
        for item in scene.objects:
            other = next(each for each in again.objects if each.name == item.name)
            assert corners(again)[item.name] == pytest.approx(corners(scene)[item.name], abs=1e-5)
            assert (other.shape.mesh and other.shape.mesh.colour) == (item.shape.mesh and item.shape.mesh.colour)


def test_the_folder_of_an_export_opens_as_its_scene_file_and_not_as_its_meshes(tmp_path, annotated):
    scenescope.export(annotated, tmp_path / "parsed/kitchen.json")
    assert labels.nodes_of(scenescope.open_room(tmp_path / "parsed")) == labels.nodes_of(annotated)


def test_another_library_reads_the_glb_upright_with_its_groups(tmp_path):
    import trimesh

    scene = generate("study", 2)
    theirs = trimesh.load(scenescope.export(scene, tmp_path / "a.glb"))
    points = Y_UP[:3, :3] @ np.hstack(list(corners(scene).values()))
    assert theirs.bounds == pytest.approx(np.array([points.min(1), points.max(1)]), abs=1e-5)
    assert theirs.graph.transforms.parents["table top (table-top-1)"] == "desk (desk-1)"
    assert all(mesh.volume > 0 for mesh in theirs.geometry.values())


def test_figures_show_labels_as_text_with_confidence_and_credit(tmp_path, annotated):
    svg = ElementTree.parse(scenescope.export(annotated, tmp_path / "a.svg"))
    texts = [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert {AWKWARD, "book", "desk · 75%", "panel ×3 · 50%", "2 parts", "A. Maker, CC BY 4.0"} <= set(texts)
    graph = pygraphviz.AGraph(scenescope.export(annotated, tmp_path / "a.dot"))
    drawn = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    assert {AWKWARD, "desk · 75%", "A. Maker, CC BY 4.0"} <= {node.text for node in drawn.iter()}
    assert scenescope.export(annotated, tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_a_labelled_scene_file_keeps_all_else_that_its_source_said(tmp_path):
    mesh = write_obj(tmp_path / "in/meshes/thing.obj", 10)
    source = {
        "version": 1,
        "description": "Mine",
        "units": "cm",
        "up": "+y",
        "objects": [
            {"name": "007", "size": [120, 70, 60], "position": [0, 35, 0], "quat_xyzw": [0, 0.7071, 0, 0.7071]},
            {"name": "b", "label": "old", "mesh": {"path": "meshes/thing.obj"}, "contact": {"parent": "007"}},
            {"name": "c", "size": [1, 1, 1], "position": [90, 0, 0], "supported_by": "007"},
        ],
    }
    (path := tmp_path / "in/room.yaml").write_text(yaml.safe_dump(source))
    room, out = read_room(path), tmp_path / "out/deeper/room.json"
    nodes = [RoomNode("g", "area", 0.5, members=[RoomNode("007", "desk", 0.9), RoomNode("b", "old")])]
    write_room(out, room, labels.labelled(room.scene, nodes))
    source["objects"][0] |= {"label": "desk", "confidence": 0.9}
    source["objects"][1]["mesh"]["path"] = "../../in/meshes/thing.obj"
    source["hierarchy"] = [{"name": "g", "label": "area", "confidence": 0.5, "members": ["007", "b"]}]
    assert json.loads(out.read_text()) == source
    assert mesh.resolve() in [each.resolve() for each in read_room(out).sources]


def test_the_command_scales_and_never_writes_over_its_source(tmp_path):
    path = write_obj(tmp_path / "room.obj", 100)
    with pytest.raises(SystemExit, match=r"--room-scale 0\.01"):
        main(["export", str(path), "--out", str(tmp_path / "a.glb")])
    with pytest.raises(SystemExit) as ended:
        main(["export", str(path), "--room-scale", "0.01", "--out", str(glb := tmp_path / "a.glb")])
    assert ended.value.code == 0 and scenescope.open_room(glb).objects[0].shape.size.max() == pytest.approx(1.2)
    before = glb.read_bytes()
    for out, options, message in [
        (glb, {}, "own file"),
        ("a.mp4", {}, "ends in"),
        ("a.svg", {"frame": 3}, "not apply"),
    ]:
        with pytest.raises(UserError, match=message):
            scenescope.export(glb, tmp_path / out, **options)
    assert glb.read_bytes() == before


def test_writing_another_room_to_the_same_name_leaves_the_first_one_its_meshes(tmp_path, annotated):
    kept = shutil.copy(scenescope.export(annotated, tmp_path / "a.json"), tmp_path / "kept.json")
    scenescope.export(replace(annotated, objects=annotated.objects[:1], hierarchy=()), tmp_path / "a.json")
    assert len(scenescope.open_room(kept).objects) == len(annotated.objects)


def test_stored_files_of_version_1_open():
    stored = Path(__file__).parents[1] / "stored/rooms-v1"
    for name in ("room.labels.json", "exported.json", "exported.gltf"):
        nodes = {node.name: node for node in labels.walk(labels.nodes_of(scenescope.open_room(stored / name)))}
        assert (nodes["desk"].label, nodes["desk"].is_object, nodes["desk"].confidence) == ("desk", True, None)
        assert (nodes["book"].label, nodes["book"].confidence) == ("book", 0.8)
        assert [member.name for member in nodes["area"].members] == ["desk", "book"]
