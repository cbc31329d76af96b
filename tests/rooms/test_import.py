import base64
import json
import time

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import scenescope
from scenescope import UserError
from scenescope.access import Access
from scenescope.rooms.boxes import boxed, upright_axes
from scenescope.rooms.room import read_room
from sgcore.geometry.shape import Mesh
from tests.rooms import samples
from tests.rooms.samples import DESK, PARTS, WHOLE_SCENES, write_collada, write_gltf, write_obj


def assert_is_the_room(scene):
    objects = {item.name: item for item in scene.objects}
    assert objects.keys() == PARTS.keys()
    for name, (size, centre, degrees) in PARTS.items():
        item = objects[name]
        assert item.shape.size == pytest.approx(size, abs=1e-4)
        assert item.pose.position == pytest.approx(centre, abs=1e-4)
        turn = Rotation.from_quat(item.pose.wxyz, scalar_first=True).as_rotvec(degrees=True)
        assert turn == pytest.approx([0, 0, degrees], abs=0.02)
    assert [(group.name, group.members) for group in scene.hierarchy] == [("desk", DESK)]


def vertices_of(scene):
    return np.hstack([item.pose.apply(item.shape.mesh.vertices) for item in scene.objects])


@pytest.mark.parametrize(("name", "write"), [("room.gltf", write_gltf), ("ROOM.DAE", write_collada)])
def test_hierarchy_unit_axis_and_credit_are_the_files_own(tmp_path, name, write):
    room = read_room(write(tmp_path / name))
    assert_is_the_room(room.scene)
    assert (room.scene.credit, room.notices) == ("A. Maker, CC BY 4.0", ())


@pytest.mark.parametrize("up", "yz")
def test_an_obj_says_what_was_assumed(tmp_path, up):
    room = read_room(write_obj(tmp_path / "room.obj", up=up))
    assert_is_the_room(room.scene)
    assert f"seems to have +{up} up" in room.notices[0] and "does not state its unit" in room.notices[1]
    assert room.scene.objects[0].shape.mesh.colour == "#ff0000"
    assert read_room(room.path, scale=1, up=up).notices == ()


def test_an_obj_as_windows_and_sketchup_save_it(tmp_path):
    path = write_obj(tmp_path / "room.obj", 1000, header="# Küche\n# File units = millimeters")
    path.write_bytes(path.read_text().replace("\n", "\r\n").replace("f -8", "f \\\r\n-8").encode("cp1252"))
    assert_is_the_room(read_room(path).scene)


def test_a_room_is_never_rescaled_silently(tmp_path):
    centimetres, thrice = write_obj(tmp_path / "cm.obj", 100), write_obj(tmp_path / "thrice.obj", 3)
    with pytest.raises(UserError, match=r"270 m high. With --room-scale 0.01 it would be 2.7 m"):
        read_room(centimetres)
    assert_is_the_room(scenescope.open_room(centimetres, scale=0.01, up="+y"))
    with pytest.warns(UserWarning, match="--room-scale 0.33"):
        assert scenescope.open_room(thrice, up="+y").objects[0].shape.size[0] == pytest.approx(12)
    for scale in (0, -1, float("nan")):
        with pytest.raises(UserError, match="The scale is"):
            read_room(thrice, scale=scale)


def test_a_scene_file_is_stood_upright(tmp_path):
    (path := tmp_path / "room.yaml").write_text(
        "units: cm\nup: +y\nobjects: [{name: a, size: [9, 9, 9], position: [0, 70, 0]}]"
    )
    assert read_room(path).scene.objects[0].pose.position == pytest.approx([0, 0, 0.7])


def test_boxes_are_tight_at_any_angle_and_follow_the_arms_of_an_l():
    rng = np.random.default_rng(0)
    arms = np.array([[0, 0, 0], [2, 0, 0], [2, 0.05, 1], [0.05, 2, 1], [0, 2, 0]])
    shapes = [samples.CUBE * size for size in ([1, 1, 1], [2, 0, 1], *rng.uniform(0.02, 2, (20, 3)))] + [arms]
    for points in shapes:
        turned = Rotation.from_euler("z", rng.uniform(5, 85), degrees=True).apply(points).T + 7
        shape, pose = boxed(Mesh(turned, np.zeros((3, 0), int)), upright_axes(turned))
        assert sorted(shape.size[:2]) == pytest.approx(sorted(np.ptp(points, axis=0)[:2]), abs=1e-3)
        assert pose.apply(shape.mesh.vertices) == pytest.approx(turned)


def test_a_merged_mesh_splits_into_its_pieces(tmp_path):
    path = write_obj(tmp_path / "room.obj", merged=True)
    assert len(read_room(path).scene.objects) == 1
    scene = read_room(path, up="+y", split=True).scene
    # The wall shares two corners with the floor, and each of the desk's sides two with its top.
    assert sorted(item.shape.mesh.triangles.shape[1] for item in scene.objects) == [12, 12, 24, 36]
    book = next(item for item in scene.objects if item.shape.size[2] < 0.06)
    assert book.shape.size == pytest.approx(PARTS["book"][0], abs=1e-4)
    assert scene.hierarchy[0].members == tuple(item.name for item in scene.objects)


def test_sparse_strided_and_instanced_gltf(tmp_path):
    header = samples.gltf([{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2}}}}])
    data = np.array([[0, 0, 0, 9], [5, 0, 0, 9]], "<f4").tobytes() + np.array([7], "<u4").tobytes()
    header["buffers"].append({"uri": "data:;base64," + base64.b64encode(data).decode()})
    header["bufferViews"] += [{"buffer": 1, "byteStride": 16}, {"buffer": 1, "byteOffset": 16}]
    header["accessors"].append({"bufferView": 1, "componentType": 5126, "count": 2, "type": "VEC3"})
    moved = {"indices": {"bufferView": 2, "byteOffset": 16, "componentType": 5125}, "values": {"bufferView": 2}}
    header["accessors"][0]["sparse"] = {"count": 1, **moved}  # the last corner goes to x = 5
    (path := tmp_path / "a.gltf").write_text(json.dumps(header))
    reach = [item.pose.apply(item.shape.mesh.vertices)[0].max() for item in read_room(path).scene.objects]
    assert reach == pytest.approx([5, 10])


def test_names_become_unique_and_none_is_reserved(tmp_path):
    names = ["world", "table", "a", "a", "a.2", "", "x\n" * 300]
    nodes = [{"children": list(range(1, 8))}, *({"name": name, "mesh": 0} for name in names)]
    scenescope.export(write_gltf(tmp_path / "a.gltf", nodes), tmp_path / "a.json")
    scene = scenescope.open(tmp_path / "a.json").scene
    assert len({item.name for item in scene.objects}) == 7 and scene.table is None


def test_bombs_and_cycles_are_refused_at_once(tmp_path):
    doubling = [{"children": [level + 1] * 2} for level in range(60)]
    copies = "".join(f'<node id="n{n}">' + f'<instance_node url="#n{n + 1}"/>' * 2 + "</node>" for n in range(40)[::-1])
    leaf, use = '<node id="n40"><instance_geometry url="#cube"/></node>', '<node><instance_node url="#n0"/></node>'
    huge = [{"componentType": 5126, "count": 10**12, "type": "VEC3"}] * 2
    (tmp_path / "many.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\n" + "".join(f"o {n}\nf 1 2 3\n" for n in range(5001))
    )
    cases = {
        write_gltf(tmp_path / "bomb.gltf", [*doubling, {"mesh": 0}]): "parts are more than the limit of 5,000",
        write_gltf(tmp_path / "hollow.gltf", [*doubling, {}]): "no triangles",
        write_gltf(tmp_path / "cycle.gltf", [{"children": [1]}, {"name": "b", "children": [0]}]): "lies inside itself",
        write_gltf(tmp_path / "deep.gltf", [{"children": [n + 1]} for n in range(5000)]): "levels of nodes",
        write_gltf(tmp_path / "huge.gltf", accessors=huge): "vertices are more than the limit",
        write_collada(tmp_path / "bomb.dae", leaf + copies, use): "parts are more than the limit of 5,000",
        write_collada(tmp_path / "cycle.dae", '<node id="n0"><instance_node url="#n0"/></node>', use): "n0",
        tmp_path / "many.obj": "parts are more than the limit of 5,000",
    }
    start = time.process_time()
    for path, message in cases.items():
        with pytest.raises(UserError, match=message):
            read_room(path)
    assert time.process_time() - start < 20  # making the copies would take for ever


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obj", "v 0 0 0\nv 1,5 0 0\n", "line 2.*decimal point"),
        ("a.obj", "v 0 0 0\nf 1 2 3\n", "line 2.*earlier vertices"),
        ("a.obj", "v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "no numbers"),
        ("a.obj", "v 0 0 0\n", "no triangles"),
        ("a.glb", "", "empty"),
        ("a.glb", "glTF\x02\0\0\0\x7f\0\0\0\x08\0\0\0JSON{}", "it ends after 22 of its 127 bytes"),
        ("a.dae", "<COLLADA", "not valid COLLADA"),
        ("a.gltf", "[]", "not valid glTF"),
        ("a.gltf", {"extensionsRequired": ["KHR_draco_mesh_compression"]}, "without compression"),
        ("a.gltf", {"buffers": [{"uri": "scene.bin"}]}, "scene.bin, which is not there"),
        ("a.gltf", {"buffers": [{"uri": "data:;base64,AAAA"}]}, "past the end of its buffer"),
        ("a.fbx", "x", "not a room"),
        ("a.yaml", "objects: [{name: a, size: [1, 1, 1]}]", "'a'.*needs a place"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, message):
    (path := tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(samples.gltf(**content)))
    with pytest.raises(UserError, match=message):
        read_room(path)


def test_no_damage_to_a_gltf_ends_in_a_traceback(tmp_path):
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        header = samples.gltf()
        spots = [(holder, key) for holder, key in places(header) if not isinstance(holder[key], float)]
        holder, key = spots[rng.integers(len(spots))]
        holder[key] = [None, -1, 10**30, 1.5, "x", [], {}, [[]], True][rng.integers(9)]
        (path := tmp_path / "a.gltf").write_text(json.dumps(header))
        try:
            assert np.isfinite(vertices_of(read_room(path).scene)).all()
        except UserError:
            refused += 1
    assert 100 < refused < 300


def test_buffers_and_materials_outside_the_allowed_folders_are_not_read(tmp_path):
    inside, access = tmp_path / "inside", Access((tmp_path / "inside",))
    (secret := tmp_path / "my data.bin").write_bytes(base64.b64decode(samples.gltf()["buffers"][0]["uri"][13:]))
    obj = write_obj(inside / "room.obj")
    (inside / "link.bin").symlink_to(secret)
    for uri in ("../my%20data.bin", str(secret), "link.bin"):
        path = write_gltf(inside / "a.gltf", buffers=[{"uri": uri}])
        assert_is_the_room(read_room(path).scene)
        with pytest.raises(UserError, match="outside the folders"):
            read_room(path, access)
    (inside / "room.mtl").rename(tmp_path / "room.mtl")
    (inside / "room.mtl").symlink_to(tmp_path / "room.mtl")
    room = read_room(obj, access)
    assert room.scene.objects[0].shape.mesh.colour is None and "room.mtl cannot be read" in room.notices[0]


@pytest.mark.parametrize(("name", "parts"), WHOLE_SCENES.items())
def test_real_downloads_stand_as_trimesh_reads_them(shared, name, parts):
    import trimesh

    room = read_room(path := shared / "data/rooms/whole-scenes" / name)
    mesh = trimesh.load_mesh(path, process=False, skip_materials=True)
    theirs = mesh.triangles.reshape(-1, 3).T
    theirs = theirs * 0.0254 if path.suffix == ".dae" else samples.Y_UP[:3, :3].T @ theirs
    ours = vertices_of(room.scene)
    assert len(room.scene.objects) == parts
    assert sum(item.shape.mesh.triangles.shape[1] for item in room.scene.objects) == len(mesh.faces)
    assert [*ours.min(1), *ours.max(1)] == pytest.approx([*theirs.min(1), *theirs.max(1)], abs=1e-4)
    assert (room.suggested_scale is not None) == (path.suffix == ".glb")
    assert path.suffix == ".dae" or "CC-BY-4.0" in room.scene.credit
