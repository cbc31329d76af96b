import io
import json
from dataclasses import fields, replace
from itertools import combinations, product
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import scenescope
from scenescope.belief import Belief, Moment
from scenescope.cli import main
from scenescope.errors import UserError
from scenescope.figures import overlay, structures
from scenescope.figures.export import render
from scenescope.figures.view import View
from scenescope.runs.recorder import Recorder
from sgcore.geometry.pose import Pose
from sgcore.snapshot import Block
from tests.runs.samples import SCENE, bare_snapshot, factored_snapshot, stack_sequence


def svg_texts(content):
    return ["".join(node.itertext()) for node in ElementTree.fromstring(content).findall(".//{*}text")]


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"), float)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scene")
    Image.new("RGB", (320, 240), "black").save(folder / "photo.png")
    return scenescope.track(stack_sequence(6, folder / "photo.png"), folder / "run", particles=20)


def test_a_tree_s_layout_has_no_overlaps_and_depends_only_on_the_tree():
    snapshot = factored_snapshot(extra=4)
    [tree] = structures.likeliest_trees(Moment(SCENE, None, Belief.of(snapshot)), 1)
    nodes = {node.name: node for node in tree.layout.nodes}
    for a, b in combinations(nodes.values(), 2):
        assert abs(a.x - b.x) >= (a.width + b.width) / 2 or abs(a.y - b.y) >= a.height
    for edge in tree.layout.edges:
        parent, child = nodes[edge.parent], nodes[edge.child]
        assert edge.curve[0] == pytest.approx((parent.x + parent.width / 2, parent.y), abs=2)
        assert edge.arrow[0] == pytest.approx((child.x - child.width / 2, child.y), abs=2)
    last = len(snapshot.objects) - 1
    blocks = tuple(
        replace(block, objects=last - block.objects, parents=np.where(block.parents < 0, -1, last - block.parents))
        for block in snapshot.blocks
    )
    reordered = Belief.of(replace(snapshot, objects=snapshot.objects[::-1], blocks=blocks))
    assert structures.likeliest_trees(Moment(SCENE, None, reordered), 1)[0].layout == tree.layout


def crowded_moment():
    """Thirty boxes on the floor, of which the first bears the second; less likely, the third does."""
    names = [f"box_{number}" for number in range(30)]
    parents = np.full((30, 2), -1)
    parents[1] = 0, 2
    block = Block(np.arange(30), np.log([0.7, 0.3]), Pose.identity(30, 2), parents)
    objects = tuple(replace(SCENE.objects[-1], name=name, label=None) for name in names)
    snapshot = replace(bare_snapshot(), objects=objects, blocks=(block,), verdicts=None)
    return Moment(replace(SCENE, objects=objects), None, Belief.of(snapshot))


def test_large_trees_are_abridged_beside_a_picture_and_whole_by_themselves():
    first, second = structures.likeliest_trees(crowded_moment(), 2)
    assert [node.label for node in first.layout.nodes] == ["world", "box_0", "box_1", "the other 28"]
    assert [(edge.parent, edge.child) for edge in second.layout.edges] == [("box_2", "box_1"), ("world", "box_2")]
    assert (first.is_difference, second.is_difference) == (False, True)
    assert {len(tree.layout.nodes) for tree in structures.likeliest_trees(crowded_moment(), 2, whole=True)} == {31}


def test_a_photo_s_pixel_and_a_stroke_at_its_coordinates_coincide(tmp_path):
    """A camera is shifted until a corner of the truth is at exactly (100, 80); that pixel of the photo is red."""
    frame, view = stack_sequence().frames[0], View("camera", layers=("truth",), crop=(95.5, 75.5, 104.5, 84.5))
    segments = overlay.camera_drawing(Moment.unfiltered(SCENE, frame), view).segments
    x, y = segments[0, 0]
    camera = replace(frame.camera, cx=frame.camera.cx + 100 - x, cy=frame.camera.cy + 80 - y)
    photo = Image.new("RGB", (320, 240))
    photo.putpixel((100, 80), (255, 0, 0))
    photo.save(tmp_path / "photo.png")
    moment = Moment.unfiltered(SCENE, replace(frame, camera=camera, image=tmp_path / "photo.png"))
    image = pixels(render(moment, view, "png"))
    centre = (np.array(image.shape[:2]) - 1) / 2
    assert np.argwhere(image[..., 0] > image[..., 1] + 100).mean(0) == pytest.approx(centre, abs=3)
    assert np.abs(np.argwhere(image[..., 1] > 200) - centre).max(1).min() <= 1


@pytest.mark.parametrize("view", ["figure", "camera", "collage", "structure", "timeline", "3d"])
def test_every_view_exports_as_a_picture_with_vector_lines(run, tmp_path, view):
    assert pixels(scenescope.export(run, tmp_path / "a.PNG", view=view, cells=2).read_bytes()).std() > 5
    assert scenescope.export(run, tmp_path / "a.pdf", view=view, cells=2).read_bytes().startswith(b"%PDF")
    svg = scenescope.export(run, tmp_path / "a.svg", view=view, cells=2).read_text("utf-8")
    assert "#e69f00" in svg and "#56b4e9" in svg
    assert ("<image" in svg) == (view in ("figure", "camera", "collage"))


def test_a_view_s_flags_make_the_command_draw_that_view(run, tmp_path):
    view = View(
        "3d",
        "particle",
        ("boxes", "truth"),
        2,
        1,
        "top",
        4,
        2,
        False,
        (1.5, 2, 99, 80),
        (-1, -1, 1),
        (0, 0, 0.1),
        "dark",
        0,
    )
    assert all(getattr(view, option.name) != getattr(View(), option.name) for option in fields(View))
    for shown in (view, replace(view, kind="figure"), View(layers=())):
        with pytest.raises(SystemExit, match="0"):
            main(["export", str(run.folder), "--frame", "14", "--out", str(tmp_path / "a.svg"), *shown.flags()])
        assert (tmp_path / "a.svg").read_bytes() == render(run.moment(2), shown, "svg")


def test_a_scene_exports_as_its_run_does_at_any_stage(run, tmp_path):
    scene, drawn = stack_sequence(6, run.frame(0).image), set()
    for stage in (None, "predict", 4):
        from_run = scenescope.export(run, tmp_path / "a.svg", frame=12, stage=stage).read_bytes()
        assert (
            scenescope.export(scene, tmp_path / "b.svg", frame=12, stage=stage, particles=20).read_bytes() == from_run
        )
        drawn.add(from_run)
    assert len(drawn) == 3


def test_a_still_scene_shows_its_exact_posterior(tmp_path):
    cubes = [
        {"name": n, "size": [0.1] * 3, "position": [0, 0, z], "quat_wxyz": [1, 0, 0, 0]}
        for n, z in (("a", 0), ("b", 0.143))
    ]
    (tmp_path / "scene.json").write_text(json.dumps({"version": 1, "units": "m", "objects": cubes}))
    texts = svg_texts(scenescope.export(tmp_path / "scene.json", tmp_path / "a.svg").read_bytes())
    wanted = [structures.percent(tree.probability) for tree in scenescope.structure(tmp_path / "scene.json").top]
    assert [text for text in texts if "%" in text] == wanted and len(wanted) == 3


def test_a_run_of_only_weights_and_poses_exports_without_trees(tmp_path):
    Recorder.create(tmp_path, stack_sequence(1)).append(bare_snapshot())
    for view in ("figure", "collage", "timeline", "3d"):
        assert "#e69f00" in scenescope.export(tmp_path, tmp_path / "a.svg", view=view).read_text("utf-8")
    with pytest.raises(UserError, match="no structures"):
        scenescope.export(tmp_path, tmp_path / "a.svg", view="structure")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.jpg", {}, r"\.png, \.svg"),
        ("a.dot", {"view": "3d"}, "DOT holds only structures"),
        ("a.png", {"frame": 13}, "no frame 13.*from 10 to 20"),
        ("a.png", {"stage": "think"}, "predict, weigh"),
        ("a.png", {"layers": ("truht",)}, "no layer 'truht'"),
        ("a.png", {"mode": "particle", "particle": 21}, "has 20"),
        ("a.png", {"structure": 7}, "no structure 7"),
        ("a.png", {"highlight": "cup"}, "base, top"),
        ("a.png", {"particles": 5}, "already filtered"),
        ("a.png", {"crop": (0, 0, 1, 1e6)}, "crop"),
    ],
)
def test_a_mistake_is_named_and_the_old_file_kept(run, tmp_path, name, options, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(UserError, match=message):
        scenescope.export(run, tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_the_scene_s_own_photo_is_never_overwritten(run):
    with pytest.raises(UserError, match="own images"):
        scenescope.export(run, run.frame(0).image)


def test_probabilities_round_neither_to_certainty_nor_to_nothing():
    shown = [structures.percent(value) for value in (1, 0.99999, 0.996, 0.81, 0.034, 1e-9)]
    assert shown == ["100%", ">99.9%", "99.6%", "81%", "3.4%", "<0.1%"]


def test_the_truth_of_a_real_frame_is_where_its_own_files_project_it(shared):
    folder = shared / "data/poses/ycbv/test/000049"
    sequence = scenescope.open(folder)
    drawing = overlay.camera_drawing(Moment.unfiltered(sequence.scene, sequence.frames[0]), View(layers=("truth",)))
    drawn = {stroke.object: segments.reshape(-1, 1, 2) for stroke, segments in drawing.paths()}
    files = folder / "scene_gt.json", folder / "scene_camera.json", folder / "../../models/models_info.json"
    truths, cameras, models = (json.loads(file.read_text()) for file in files)
    assert len(drawn) == len(truths["1"]) == 4
    for truth in truths["1"]:
        low, size = (np.array([models[str(truth["obj_id"])][f"{key}_{a}"] for a in "xyz"]) for key in ("min", "size"))
        corners = (low + size * list(product((0, 1), repeat=3))) @ np.reshape(truth["cam_R_m2c"], (3, 3)).T
        seen = (corners + truth["cam_t_m2c"]) @ np.reshape(cameras["1"]["cam_K"], (3, 3)).T
        apart = np.linalg.norm(drawn[f"obj_{truth['obj_id']:06}"] - seen[:, :2] / seen[:, 2:], axis=2)
        assert apart.min(0).max() < 0.05
