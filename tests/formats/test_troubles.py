"""The troubles that people in this field report, one by one, from the command line with the default preset."""

import json
import re

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

import scenescope
from scenescope.cli import main
from scenescope.figures import overlay
from scenescope.figures.view import View
from scenescope.inquiry.findings import findings
from scenescope.timeline import Fate
from tests.formats.samples import follow_advice, write

HEADER = "frame,class,x,y,z,qx,qy,qz,qw"
BOX = "objects:\n- {name: box, size: [0.2, 0.1, 0.06]}\n"
CAMERA = "camera: {fx: 600, fy: 600, cx: 319.5, cy: 239.5, width: 640, height: 480}\n"
UPRIGHT = Rotation.from_euler("x", 130, degrees=True)  # of an object on a table that the camera looks down on
HERE = np.array([0.05, 0.02, 0.8])
FRAMES = 40


def row(frame, name="box", position=HERE, rotation=UPRIGHT, sign=1):
    """With a detector's noise, which is the same for the same frame and place."""
    rng = np.random.default_rng([frame, round(abs(position[0]) * 1000)])
    turned = Rotation.from_rotvec(rng.normal(0, 0.01, 3)) * rotation
    return ",".join(map(str, [frame, name, *(position + rng.normal(0, 0.001, 3)), *(sign * turned.as_quat())]))


class Tracked:
    def __init__(self, folder):
        self.run, self.text = scenescope.open_run(folder), (folder / "poses.csv").read_text()
        cells = [line.split(",") for line in self.text.splitlines()[1:]]
        self.frames, self.ids = (np.array([int(each[at]) for each in cells]) for at in (1, 2))
        self.rotations = np.array([each[4].split() for each in cells], float).reshape(-1, 3, 3)
        self.positions = np.array([each[5].split() for each in cells], float) / 1000
        self.parents = [json.loads(line)["parents"] for line in (folder / "structure.jsonl").read_text().splitlines()]
        self.fates = {lane.name: lane.fates.tolist() for lane in self.run.timeline().lanes}


@pytest.fixture
def track(tmp_path):
    """Gives what was tracked, or raises the message with which the command failed."""

    def track(rows, scene=BOX, header=HEADER):
        write(tmp_path / "poses.csv", "\n".join([header, *rows]))
        write(tmp_path / "scene.yaml", "detections: poses.csv\n" + scene)
        with pytest.raises(SystemExit) as end:
            main(["track", str(tmp_path), "--out", str(tmp_path / "run")])
        if end.value.code:
            raise ValueError(end.value.code)
        return Tracked(tmp_path / "run")

    return track


def drawn(run, layer):
    drawing = overlay.camera_drawing(run.moment(len(run) - 1), View("camera", layers=(layer,)))
    return drawing.segments.reshape(-1, 2)


def assert_corners_are_drawn(run, layer, pixels, within):
    points = drawn(run, layer)
    assert max(np.linalg.norm(points - pixel, axis=1).min() for pixel in pixels) < within


def corners(size, position, rotation=UPRIGHT):
    return rotation.apply((np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size) + position


@pytest.mark.parametrize(("size", "unit"), [("100, 60, 40", "mm"), ("20, 10, 6", "cm")])
def test_a_box_of_size_100_at_distance_0_6_is_refused_with_the_unit(track, tmp_path, size, unit):
    with pytest.raises(ValueError, match=f"(?m)^units: {unit}$"):
        track([row(0, position=np.array([0, 0, 0.6]))], f"objects:\n- {{name: box, size: [{size}]}}\n")
    sequence, _ = follow_advice(tmp_path / "scene.yaml")
    assert sequence.scene.objects[0].shape.size[0] == pytest.approx(0.1 if unit == "mm" else 0.2)


def test_a_key_named_only_quaternion_is_refused(track):
    with pytest.raises(ValueError, match="quat_wxyz or quat_xyzw"):
        track([row(0)], "objects: [{name: box, size: [1, 1, 1], position: [0, 0, 0], quaternion: [1, 0, 0, 0]}]")
    with pytest.raises(ValueError, match="quat_wxyz or quat_xyzw"):
        track(["0,box,0,0,1,1 0 0 0"], header="frame,class,x,y,z,quaternion")


def test_q_and_minus_q_behave_alike(track):
    plain = track([row(frame) for frame in range(FRAMES)]).text
    assert track([row(frame, sign=(-1) ** frame) for frame in range(FRAMES)]).text == plain


def test_detections_behind_the_camera_name_opengl_and_its_setting(track, tmp_path):
    flip = Rotation.from_euler("x", 180, degrees=True)
    rows = [row(frame, position=flip.apply(HERE), rotation=flip * UPRIGHT) for frame in range(FRAMES)]
    with pytest.raises(ValueError, match=r"(?s)OpenGL.*axes: opengl"):
        track(rows)
    run = scenescope.track(follow_advice(tmp_path / "scene.yaml")[0], tmp_path / "run")
    mended = Tracked(run.folder)
    np.testing.assert_allclose(mended.positions[-1], HERE, atol=0.003)
    np.testing.assert_allclose(mended.rotations[-1], UPRIGHT.as_matrix(), atol=0.02)


def test_a_scaled_or_mirrored_rotation_is_refused_and_a_nearly_right_one_repaired(track):
    def attempt(matrix):
        cells = (" ".join(map(str, each.ravel())) for each in (np.eye(3), matrix))
        return track([f"{frame},box,0,0,0.8,{each}" for frame, each in enumerate(cells)], header="frame,class,x,y,z,R")

    for matrix, word in ((np.eye(3) * 1.05, "scaled"), (np.diag([1, 1, -1]), "mirrored")):
        with pytest.raises(ValueError, match=rf"poses\.csv, line 3: the rotation is {word}"):
            attempt(matrix)
    repaired = attempt(np.eye(3) * 1.019).run.frame(1).observation.detections
    np.testing.assert_allclose(repaired.poses.wxyz.T, [[1, 0, 0, 0]], atol=1e-9)


def test_a_mesh_whose_origin_is_not_its_centre(track, tmp_path):
    size, centre = np.array([0.08, 0.06, 0.1]), np.array([0.3, -0.2, 0.15])
    trimesh.creation.box(bounds=[centre - size / 2, centre + size / 2]).export(tmp_path / "lid.ply")
    on_top = HERE + UPRIGHT.apply([0, 0, 0.08])
    origin = on_top - UPRIGHT.apply(centre)
    lid = ",".join(map(str, [*origin, *UPRIGHT.as_quat()]))
    rows = [line for frame in range(FRAMES) for line in (row(frame), f"{frame},lid,{lid}")]
    tracked = track(rows, CAMERA + BOX + "- {name: lid, mesh: lid.ply}\n")
    assert tracked.parents[-1]["lid"]["box"] > 0.8
    np.testing.assert_allclose(tracked.positions[tracked.ids == 2][-1], origin, atol=0.005)
    points = corners(size, on_top)
    assert_corners_are_drawn(tracked.run, "boxes", 600 * points[:, :2] / points[:, 2:] + (319.5, 239.5), 3)


@pytest.mark.parametrize("symmetry", ["{spin: z, turns: [{axis: x}]}", "{turns: [{axis: z}, {axis: x}]}"])
def test_a_symmetric_object_that_flips_or_spins_has_a_steady_track(track, symmetry):
    rng = np.random.default_rng(0)
    spins = rng.uniform(0, 360, FRAMES) if "spin" in symmetry else rng.choice([0, 180], FRAMES)
    turns = Rotation.from_euler("zx", np.c_[spins, rng.choice([0, 180], FRAMES)], degrees=True)
    rows = [row(frame, "can", rotation=UPRIGHT * turns[frame]) for frame in range(FRAMES)]
    tracked = track(rows, f"objects: [{{name: can, size: [0.07, 0.07, 0.1], symmetry: {symmetry}}}]")
    assert set(tracked.fates["can"]) == {Fate.INLIER}
    means = Rotation.from_matrix(tracked.rotations)
    assert np.degrees((means[1:] * means[:-1].inv()).magnitude().max()) < 3
    assert np.abs(tracked.rotations[:, :, 2] @ UPRIGHT.apply([0, 0, 1])).min() > np.cos(np.radians(3))


def test_two_objects_of_one_class_keep_their_names_in_any_order_of_rows(track):
    rng, places = np.random.default_rng(0), [HERE, HERE - (0.3, 0, 0)]
    tracked = track([row(frame, position=places[at]) for frame in range(FRAMES) for at in rng.permutation(2)])
    beliefs = [tracked.run.belief(index) for index in range(5, FRAMES)]
    sides = {name: {belief.poses[name][0, 3] > -0.1 for belief in beliefs} for name in ("box", "box#2")}
    assert sorted(map(list, sides.values())) == [[False], [True]]
    assert track([row(frame, position=place) for frame in range(FRAMES) for place in places]).text == tracked.text


def test_late_objects_empty_frames_and_misses_leave_the_weights_finite(track):
    rows = [row(frame) for frame in range(FRAMES) if frame not in (0, 10, 11, 12)]
    rows += ["0,box,,,,,,,", "10,box,0,0,0,0,0,0,0", "11,box,nan,nan,nan,nan,nan,nan,nan", "12,box,0,0,0,0,0,0,1"]
    rows += [row(frame, "cup", HERE - (0.3, 0, 0)) for frame in range(20, FRAMES)]
    tracked = track(rows, BOX + "- {name: cup, size: [0.1, 0.1, 0.1]}\n")
    assert all(
        np.isfinite(block.weights).all() for at in range(FRAMES) for block in tracked.run.belief(at).snapshot.blocks
    )
    assert np.isfinite(tracked.positions).all()
    assert tracked.fates["box"][9:14] == [Fate.INLIER, *[Fate.MISSED] * 3, Fate.INLIER]
    assert (tracked.fates["cup"][19], tracked.frames[tracked.ids == 2].min()) == (Fate.ABSENT, 20)


def test_a_detection_that_nothing_explains_is_a_finding(track):
    tracked = track([row(frame, position=HERE + (frame == 25) * np.array([3, 0, 40])) for frame in range(FRAMES)])
    np.testing.assert_allclose(tracked.positions[10:], [HERE] * (FRAMES - 10), atol=0.005)
    (finding,) = [each for each in findings(tracked.run) if each.kind == "unexplained"]
    assert (finding.frame, finding.name) == (25, "box")
    assert re.search(r"25.*box|box.*25", finding.sentence, re.IGNORECASE)


def test_intrinsics_for_another_size_are_rescaled_unless_the_aspect_differs(track, tmp_path, capsys):
    (tmp_path / "rgb").mkdir()
    Image.new("RGB", (320, 240)).save(tmp_path / "rgb/0.png")
    camera = track([row(0)], BOX + CAMERA + "images: rgb").run.frame(0).camera
    assert (camera.fx, camera.cx, camera.cy, camera.width) == (300, 159.5, 119.5, 320)
    assert "rescaled" in capsys.readouterr().err
    Image.new("RGB", (320, 180)).save(tmp_path / "rgb/0.png")
    with pytest.raises(ValueError, match="another aspect ratio"):
        track([row(0)], BOX + CAMERA + "images: rgb")


def test_lens_distortion_is_applied_to_the_overlay(track):
    place = np.array([0.22, 0.15, 0.8])
    exact = ",".join(map(str, [0, "box", *place, *UPRIGHT.as_quat()]))
    run = track([exact], BOX + CAMERA.replace("}", ", distortion: [-0.3]}")).run
    points = corners([0.2, 0.1, 0.06], place)
    flat = points[:, :2] / points[:, 2:]
    bent = 600 * flat * (1 - 0.3 * (flat**2).sum(1, keepdims=True)) + (319.5, 239.5)
    assert np.abs(bent - (600 * flat + (319.5, 239.5))).max() > 10
    assert_corners_are_drawn(run, "detections", bent, 0.1)
