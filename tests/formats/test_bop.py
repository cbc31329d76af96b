import json

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats import open_sequence

HEADER = "scene_id,im_id,obj_id,score,R,t,time\n"
UPRIGHT, TURNED = "1 0 0 0 1 0 0 0 1", "0 -1 0 1 0 0 0 0 1"
ROWS = f"7,1,1,0.9,{UPRIGHT},10.5 20 800,-1\n7,1,2,0.5,{TURNED},0 0 900,-1\n7,3,1,0.8,{UPRIGHT},11 20 800,-1\n"


def row(rotation=UPRIGHT, position="0 0 800", frame=1, id_=1, score=1):
    return f"7,{frame},{id_},{score},{rotation},{position},-1\n"


def rows_of(sequence):
    return {
        seen.frame: (found.kinds, np.c_[found.scores, found.poses.position.T, found.poses.wxyz.T].round(9).tolist())
        for seen in sequence.observations()
        if (found := seen.detections) is not None
    }


def edit(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


def test_rows_become_poses_of_box_centres_in_metres(open_results):
    sequence = open_results(HEADER + ROWS)
    first, second = sequence.frames[0].observation, sequence.frames[1].observation
    assert first.detections.kinds == ("obj_000001", "obj_000002")
    np.testing.assert_allclose(first.detections.poses.position.T, [[0.0105, 0.02, 0.8], [-0.03, 0.05, 0.92]])
    restored = sequence.scene.objects[1].shape.uncentred(first.detections.poses[1])
    np.testing.assert_allclose(restored.position, [0, 0, 0.9], atol=1e-12)
    assert (second.detections, second.T_world_camera, second.time) == (None, None, 2 / 30)
    assert (sequence.scene_id, sequence.object_ids) == (7, {"obj_000001": 1, "obj_000002": 2})


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n"),
        (HEADER + ROWS).replace(",", "\t"),
        (HEADER + ROWS).replace(",", ";").replace(".", ","),
        "My results\n\n" + "Scene ID, IM_ID, Obj id, Score, R, t, Time\n" + ROWS.replace(",", ", ") + ",,,,,,\n\n",
        HEADER + "".join(ROWS.splitlines(True)[::-1]) + HEADER + ROWS + f"8,1,9,1,{UPRIGHT},0 0 1,-1\n",
        "".join(
            ",".join([str(n), *line.split(",")[::-1]]) + "\n" for n, line in enumerate((HEADER + ROWS).split("\n")[:-1])
        ),
        HEADER + ROWS.replace(UPRIGHT, '"[[1, 0, 0], [0, 1, 0], [0, 0, 1]]"').replace("7,3,", "7.0,3.0,"),
    ],
    ids=["no header", "windows", "tabs", "decimal comma", "title", "joined", "other columns", "printed lists"],
)
def test_files_as_people_save_them_read_alike(open_results, text):
    assert rows_of(open_results(text)) == rows_of(open_results(HEADER + ROWS))


@pytest.mark.parametrize(
    "miss",
    [row(position="0 0 0"), row(rotation="0 " * 9), row("nan " * 9, "nan nan nan", score="nan"), row("", "", score="")],
)
def test_a_miss_is_a_frame_in_which_nothing_was_found(open_results, miss):
    assert len(open_results(miss + row(frame=2)).frames[0].observation.detections) == 0


def test_a_nearly_orthonormal_rotation_is_repaired(open_results):
    rng = np.random.default_rng(0)
    matrix = Rotation.random(random_state=1).as_matrix() + rng.uniform(-0.01, 0.01, (3, 3))
    left, _, right = np.linalg.svd(matrix)
    poses = open_results(row(" ".join(map(str, matrix.ravel())))).frames[0].observation.detections.poses
    np.testing.assert_allclose(poses.matrix()[0, :3, :3], left @ right, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + row() + row("1.03 0 0 0 1.03 0 0 0 1.03"), "line 3: the rotation is scaled"),
        (HEADER + "\n" + row(position="0 0 0") + row("1 0 0 0 1 0 0 0 -1"), "line 4: the rotation is mirrored"),
        (row() * 5 + row("1 0 0 0") + row(), "line 6: R should be 9 numbers"),
        (row() + row(position="0 inf 1"), "line 2: .* infinite"),
        (row() + row(frame=1.5), "line 2: im_id should be a whole number"),
        (row() + row(score="high"), "line 2: score should be a number"),
        (row() + "7,2,1,1,1 0", "line 2: 5 columns are too few"),
        (HEADER + f"7,1,1,0,9,{UPRIGHT},0 0 800,-1\n", "line 2: "),
        (row(position="0 0 0.6"), "positions are in m, not mm"),
        (row(position="0 0 -800"), "(?s)OpenGL.*axes: opengl"),
        (row().replace("7,", "8,", 1), "no rows for scene 7, only for 8"),
        (row(frame=99), "no row is for one of the scene's frames"),
        (row(id_=5), "no size or mesh for 'obj_000005'"),
        (HEADER.replace("score,", ""), "no column 'score'"),
        (HEADER, "there are no rows"),
        ("", "the file is empty"),
        ((HEADER + ROWS).encode("utf-16"), "not UTF-8"),
        (row() * (limits.ROWS_PER_FRAME + 1), "rows in a frame"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_mistakes_are_named(open_results, text, message):
    with pytest.raises(UserError, match=message):
        open_results(text)


@pytest.mark.parametrize(
    "text", [row(position="0.01 0.02 0.8"), row("1 0 0 0 -1 0 0 0 -1", "10 -20 -800")], ids=["metres", "opengl"]
)
def test_the_suggested_scene_file_mends_the_mistake(open_results, open_text, text):
    with pytest.raises(UserError) as refusal:
        open_results(text)
    mended = open_text(str(refusal.value).split("\n\n")[1])
    assert rows_of(mended) == rows_of(open_results(row(position="10 20 800")))


def test_the_truth_reaches_neither_observations_nor_the_list_of_frames(dataset, open_results):
    (dataset / "scene_camera.json").unlink()
    without = open_results(row() + row(frame=3))
    pose = {"cam_R_m2c": np.eye(3).ravel().tolist(), "cam_t_m2c": [0, 0, 700], "obj_id": 2}
    (dataset / "scene_gt.json").write_text(json.dumps({frame: [pose, pose] for frame in (1, 2, 3)}))
    (dataset / "scene_support.json").write_text('{"all": {"obj_000002": ["table"]}}')
    sequence = open_results(row() + row(frame=3))
    assert rows_of(sequence) == rows_of(without)
    assert [frame.observation.frame for frame in sequence.frames] == [1, 3]
    assert all(item.pose is None and item.supported_by is None for item in sequence.scene.objects)
    truth = sequence.frames[0].truth
    assert (truth.names, truth.supports) == (("obj_000002", "obj_000002#2"), {"obj_000002": ("table",)})
    np.testing.assert_allclose(truth.poses.position[:, 0], [0.05, 0.03, 0.72])


def test_extrinsics_are_inverted_and_intrinsics_may_vary(dataset):
    extrinsics = {"cam_R_w2c": [0, -1, 0, 1, 0, 0, 0, 0, 1], "cam_t_w2c": [100, 0, 0]}
    edit(dataset / "scene_camera.json", lambda cameras: [camera.update(extrinsics) for camera in cameras.values()])
    edit(dataset / "scene_camera.json", lambda cameras: cameras["2"].update(cam_K=[700, 0, 320, 0, 700, 240, 0, 0, 1]))
    frames = open_sequence(dataset).frames
    np.testing.assert_allclose(frames[0].observation.T_world_camera.position, [0, 0.1, 0], atol=1e-12)
    assert [frame.camera.fx for frame in frames[:3]] == [600, 700, 600]


def test_intrinsics_follow_resized_images_unless_the_aspect_differs(dataset):
    sensor = {"fx": 600, "fy": 600, "cx": 319.5, "cy": 239.5, "width": 640, "height": 480}
    (dataset.parents[1] / "camera.json").write_text(json.dumps(sensor))
    (dataset / "rgb").mkdir()
    Image.new("RGB", (320, 240)).save(dataset / "rgb" / "000002.png")
    sequence = open_sequence(dataset)
    camera = sequence.frames[0].camera
    assert (camera.fx, camera.cx, camera.width) == (300, 159.5, 320)
    assert "rescaled" in sequence.notices[0]
    assert [frame.image is not None for frame in sequence.frames[:3]] == [False, True, False]
    Image.new("RGB", (320, 180)).save(dataset / "rgb" / "000002.png")
    with pytest.raises(UserError, match="another aspect"):
        open_sequence(dataset)


def test_only_needed_meshes_are_read_and_they_may_stand_in_for_the_sizes(dataset, open_results):
    models = dataset.parents[1] / "models"
    (models / "models_info.json").unlink()
    trimesh.creation.box(bounds=[[0, 0, 0], [100, 60, 40]]).export(models / "obj_000001.ply")
    (models / "obj_000002.ply").write_text("broken")
    (item,) = open_results(row()).scene.objects
    np.testing.assert_allclose([item.shape.size, item.shape.centre], [[0.1, 0.06, 0.04], [0.05, 0.03, 0.02]])
    np.testing.assert_allclose(item.shape.mesh.vertices.max(1), [0.05, 0.03, 0.02])
    with pytest.raises(UserError, match=r"obj_000002\.ply: this mesh cannot be read"):
        open_results(row(id_=2))


def test_a_real_scene(shared):
    ycbv = shared / "data/poses/ycbv"
    sequence = open_sequence(ycbv / "test/000049", ycbv / "results/dope_ycbv-test.csv")
    assert sum(frame.image is not None for frame in sequence.frames) == 20
    bowl = sequence.scene.objects[-1]
    assert (bowl.name, bowl.label, bowl.shape.symmetry.axis.tolist()) == ("obj_000013", "024_bowl", [0, 0, 1])
    # The objects stand still while the camera moves, and the table is at z = 0.
    first, last = (f.observation.T_world_camera @ f.truth.poses for f in (sequence.frames[0], sequence.frames[-1]))
    np.testing.assert_allclose(first.position, last.position, atol=0.03)
    assert 0 < first.position[2].min() < 0.03
