import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import trimesh
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scenescope.builtin import FOLDER
from scenescope.errors import UserError
from scenescope.formats import open_sequence
from scenescope.formats.scene_schema import json_schema
from scenescope.formats.scene_writer import write_scene

DOCS = Path(__file__).parents[2] / "docs"
DESK = """
version: 1
up: +z
model: {preset: thesis, sigma_slack: 1e-2, kappa_slack: 500}
objects:
  - {name: desk, label: Desk, size: [1.2, 0.6, 0.7], position: [0, 0, 0.35], quat_wxyz: [1, 0, 0, 0]}
  - {name: lamp, size: [0.2, 0.2, 0.4], position: [0.4, 0, 0.9], quat_xyzw: [0, 0, 0.6, 0.8], supported_by: desk}
  - name: book
    size: [0.24, 0.17, 0.03]
    symmetry: {turns: [{axis: x}, {axis: z}]}
    contact: {parent: desk, parent_face: +z, child_face: -z, x: -0.2, y: 0.1, angle_deg: 30}
hierarchy:
  - {name: study, label: Study, members: [desk, {name: clutter, members: [lamp, book]}]}
"""
CAMERA = "camera: {fx: 600, fy: 600, cx: 320, cy: 240, width: 640, height: 480"


def test_poses_contacts_and_the_hierarchy(open_text):
    sequence = open_text(DESK)
    _, lamp, book = sequence.scene.objects
    np.testing.assert_allclose(lamp.pose.wxyz, [0.8, 0, 0, 0.6])
    np.testing.assert_allclose(book.pose.position, [-0.2, 0.1, 0.715])
    np.testing.assert_allclose(book.pose.matrix()[:3, 0], [np.sqrt(3) / 2, 0.5, 0], atol=1e-12)
    assert (book.supported_by, book.shape.symmetry.turns.shape) == ("desk", (4, 4))
    assert sequence.scene.hierarchy[0].members[1].members == ("lamp", "book")
    assert (sequence.frames, sequence.model["sigma_slack"]) == ((), 0.01)


def test_the_unit_applies_to_every_length(open_text):
    sequence = open_text(f"""
        units: cm
        bounds: [[0, 0, 0], [100, 100, 200]]
        model: {{preset: thesis, sigma_slack: 2, kappa_slack: 500}}
        {CAMERA}, position: [0, -100, 0], look_at: [0, 0, 0], distortion: [0.1]}}
        objects:
          - {{name: a, size: [10, 10, 10], position: [0, 0, 5]}}
          - {{name: b, size: [4, 4, 4], contact: {{parent: a, x: 3, gap: 1}}}}
    """)
    assert sequence.scene.volume == pytest.approx(2)
    assert sequence.model == {"preset": "thesis", "sigma_slack": 0.02, "kappa_slack": 500}
    np.testing.assert_allclose(sequence.scene.objects[1].pose.position, [0.03, 0, 0.13])
    (frame,) = sequence.frames
    above = frame.observation.T_world_camera.inverse().apply(np.array([0, 0, 0.1]))
    np.testing.assert_allclose(frame.camera.project(above), [320, 240 - 60 * 1.001])


def test_names_stay_text(open_text, tmp_path):
    names = ["007", "no", "1.10", "1e3", "2024-01-01", "α é"]
    scene = open_text(
        "\ufeffobjects:\r\n" + "".join(f"- {{name: {name}, size: [1, 1, 1]}}\r\n" for name in names)
    ).scene
    write_scene(tmp_path / "copy.yaml", scene)
    assert [item.name for item in open_sequence(tmp_path / "copy.yaml").scene.objects] == names


def test_detections_find_their_classes_by_id(open_text, tmp_path):
    (tmp_path / "found.csv").write_text("".join(f"3,{n},{n},1,1 0 0 0 1 0 0 0 1,0 0 900,-1\n" for n in (1, 5)))
    sequence = open_text("""
        frame_rate: 10
        detections: found.csv
        objects:
          - {name: table, size: [1, 1, 0.1], position: [0, 0, 1]}
          - {name: left, class: mug, size: [0.1, 0.1, 0.1], centre: [0, 0, 0.05]}
          - {name: right, class: mug, size: [0.1, 0.1, 0.1], centre: [0, 0, 0.05]}
          - {name: obj_000005, size: [0.1, 0.1, 0.1]}
    """)
    found = [
        (seen.time, *seen.detections.kinds, seen.detections.poses.position[2, 0]) for seen in sequence.observations()
    ]
    assert found == [(0.1, "mug", pytest.approx(0.95)), (0.5, "obj_000005", pytest.approx(0.9))]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("position: [0, 0, 0.35]", "positon: [0, 0, 0.35]", r"objects\[0\] \('desk'\).*Did you mean 'position'"),
        ("quat_xyzw", "quaternion", "quat_wxyz or quat_xyzw"),
        ("[0, 0, 0.6, 0.8]", "[0, 0, 6, 8]", "should have length 1"),
        ("[1.2, 0.6, 0.7]", "[100, 60, 70]", "(?s:.*)units: mm"),
        ("[1.2, 0.6, 0.7]", "[1.2, 0.6]", "size: it should have at least 3"),
        ("[1.2, 0.6, 0.7]", "[1.2, 0.6, -1]", r"size\[2\]"),
        ("[0, 0, 0.35]", "[0, nan, 0.35]", "finite"),
        ("name: lamp", "name: world", "reserved"),
        ("name: lamp", "name: desk", "used twice"),
        ("parent: desk", "parent: deks", "Did you mean 'desk'"),
        ("parent: desk", "parent: book", "circle"),
        ("label: Desk", "supported_by: lamp", "circle"),
        ("[lamp, book]", "[lamp, bok]", "Did you mean 'book'"),
        ("members: [lamp", "member: [lamp", "Did you mean 'members'"),
        ("sigma_slack", "sigma_slak", "Did you mean 'sigma_slack'"),
        ("1e-2", "-1", "sigma_slack should be greater than 0"),
        ("version: 1", "version: 2", "Upgrade"),
        ("up: +z", "up: +z\nup: +y", "'up' is given twice"),
        ("    size: [0.24", "\tsize: [0.24", "line 9.*not tabs"),
        ("{axis: z}", "{axis: [0.6, 0.8, 0]}", "endlessly many"),
        ("up: +z", "up: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("up: +z", "up: " + "[" * 100_000, "nest"),
        ("up: +z", "up: &loop [*loop]", "aliases"),
        ("up: +z", "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "aliases"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes_are_named(open_text, old, new, message):
    with pytest.raises(UserError, match=f"room.yaml.*{message}"):
        open_text(DESK.replace(old, new))


def places(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.integers(0, 1000),
    st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3) | st.just("desk"),
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["name", "path"]), inner),
        max_leaves=4,
    ),
)
def test_any_value_anywhere_gives_finite_poses_or_a_message(open_text, place, value):
    data = yaml.safe_load(f"{DESK}{CAMERA}}}")
    holder, key = (spots := list(places(data)))[place % len(spots)]
    holder[key] = value
    try:
        scene = open_text(json.dumps(data), "room.json").scene
    except UserError as error:
        assert "room.json" in str(error)
    else:
        assert all(item.pose is None or np.isfinite(item.pose.matrix()).all() for item in scene.objects)


@pytest.mark.parametrize("suffix", [".yaml", ".json"])
def test_what_is_written_reads_back_the_same(open_text, tmp_path, suffix):
    trimesh.creation.box(bounds=[[0, 0, 0], [100, 60, 40]]).export(tmp_path / "cup.obj")
    cup = "  - {name: cup, mesh: {path: cup.obj, units: mm}, symmetry: {spin: z}, position: [0, 0, 1]}\nhierarchy:"
    scene = open_text(DESK.replace("hierarchy:", cup)).scene
    write_scene(path := tmp_path / f"copy{suffix}", scene)
    jsonschema.validate(yaml.safe_load(path.read_text()), json_schema())
    copy = open_sequence(path).scene
    for one, other in zip(scene.objects, copy.objects, strict=True):
        assert (one.name, one.label, one.supported_by) == (other.name, other.label, other.supported_by)
        np.testing.assert_allclose(one.pose.matrix(), other.pose.matrix(), atol=1e-9)
        np.testing.assert_allclose(one.shape.symmetry.turns, other.shape.symmetry.turns, atol=1e-9)
    np.testing.assert_allclose(copy.objects[-1].shape.centre, [0.05, 0.03, 0.02])
    np.testing.assert_allclose(copy.objects[-1].shape.mesh.vertices, scene.objects[-1].shape.mesh.vertices, atol=1e-7)
    assert copy.hierarchy[0].members[1].members == ("lamp", "book")


def test_a_symmetrys_pivot_is_in_the_files_unit_and_is_written_back(open_text, tmp_path):
    scene = open_text("units: cm\nobjects: [{name: a, size: [9, 9, 9], symmetry: {spin: z, pivot: [1, 0, 0]}}]").scene
    write_scene(tmp_path / "copy.yaml", scene)
    assert open_sequence(tmp_path / "copy.yaml").scene.objects[0].shape.symmetry.pivot.tolist() == [0.01, 0, 0]


def test_the_published_schema_is_current_and_accepts_our_own_scenes():
    published = json.loads((DOCS / "scene.schema.json").read_text())
    assert published == json_schema(), "run `make schema`"
    for path in FOLDER.glob("*/*.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), published)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(DESK.replace("quat_xyzw", "quaternion")), published)


def test_real_rooms_open(shared):
    rooms = sorted(shared.glob("data/rooms/*-boxes/*.json"))
    assert len(rooms) == 192
    for path in rooms:
        assert all(item.label and item.pose for item in open_sequence(path).scene.objects)


def test_sizes_in_millimetres_with_positions_in_metres_are_refused(open_text):
    with pytest.raises(UserError, match="in the same unit"):
        open_text(f"units: mm\n{CAMERA}}}\nobjects: [{{name: box, size: [100, 100, 100], position: [0, 0, 0.6]}}]")
