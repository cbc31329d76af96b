import sys

import numpy as np
import pytest

from scenescope.errors import UserError
from scenescope.formats import bag_types, discover, open_sequence, outline
from scenescope.formats.images import open_image
from tests.formats import samples
from tests.formats.bags import messages, optical_pose, write_bag
from tests.formats.samples import assert_same_poses, follow_advice


@pytest.mark.parametrize(
    ("version", "options"),
    [
        ("noetic", {}),
        ("foxy", {"storage": "SQLITE3", "defined": False}),
        ("humble", {"storage": "SQLITE3", "defined": False}),
        ("humble", {"storage": "SQLITE3", "compressed": True}),
        ("humble", {}),
        ("humble", {"frame_id": "map"}),
    ],
    ids=str,
)
def test_a_bag_brings_poses_sizes_images_intrinsics_and_the_cameras_track(tmp_path, version, options):
    sequence = open_sequence(write_bag(tmp_path, version, **options))
    assert_same_poses(sequence, kinds=("obj_000001", "obj_000002") if version == "noetic" else None)
    np.testing.assert_allclose([item.shape.size for item in sequence.scene.objects], list(samples.SIZES.values()))
    for index, frame in reversed(list(enumerate(sequence.frames))):
        assert (frame.observation.time, frame.observation.detections.scores[0]) == (index / 10, 0.75)
        assert (frame.camera.fy, frame.camera.distortion[0]) == (155, 0.1)
        np.testing.assert_allclose(frame.observation.T_world_camera.matrix(), optical_pose(index / 10), atol=1e-9)
        pixels = np.array(open_image(frame.image))
        assert (pixels[0, 0].tolist(), pixels[-1, -1, 0]) == ([255, 0, 0], samples.shade(index))
    (found,) = discover(tmp_path)
    assert (found.name, outline(found.path).image) == ("take 1", sequence.frames[0].image)


def test_a_bare_mcap_file_opens(tmp_path):
    assert_same_poses(open_sequence(next(write_bag(tmp_path).glob("*.mcap")).rename(tmp_path / "alone.mcap")))


def test_numbered_classes_take_the_scene_files_names(tmp_path):
    write_bag(tmp_path, "noetic")
    assert_same_poses(open_sequence(samples.write(tmp_path / "a.yaml", f"data: take 1.bag\n{samples.OBJECTS}")))


def test_stamped_poses_are_named_by_their_topics_and_need_sizes(tmp_path):
    sequence, (error,) = follow_advice(write_bag(tmp_path, as_poses=True))
    assert "no size or mesh for 'box', 'mug'" in error
    assert_same_poses(sequence)


def test_detections_between_the_images_are_frames_too(tmp_path):
    sequence = open_sequence(write_bag(tmp_path, image_every=3))
    assert_same_poses(sequence)
    assert [frame.image is not None for frame in sequence.frames] == [True, False, False] * 2


def test_an_empty_array_is_a_miss_and_no_message_means_not_run(tmp_path):
    content = [each for each in messages("humble") if each[0] != "/found" or each[2] != 0.2]
    content[-1][3]["detections"] = []
    found = [seen.detections for seen in open_sequence(write_bag(tmp_path, content=content)).observations()]
    assert [None if each is None else len(each) for each in found] == [2, 2, None, 2, 2, 0]


def test_the_cameras_own_mount_is_not_taken_for_the_world(tmp_path):
    content = [each for each in messages("humble") if each[0] != "/tf"]
    assert open_sequence(write_bag(tmp_path, content=content)).frames[0].observation.T_world_camera is None


def test_two_detectors_and_a_frame_that_tf_lacks_are_asked_about(tmp_path):
    content = list(messages("humble", frame_id="camera"))
    content = sorted(
        [*content, *(("/other", *each[1:]) for each in content if each[0] == "/found")], key=lambda m: m[2]
    )
    sequence, errors = follow_advice(write_bag(tmp_path, content=content))
    assert ("/found | /other" in errors[0], "camera_frame: camera" in errors[1]) == (True, True)
    assert_same_poses(sequence)


@pytest.mark.parametrize(
    ("encoding", "rows", "colour"),
    [
        ("rgba8", [[200, 90, 30, 255]], (200, 90, 30)),
        ("mono8", [[90]], (90, 90, 90)),
        ("mono16", [[0, 90]], (90, 90, 90)),
        ("yuv422", [[90, 81, 240, 81]], (255, 0, 0)),
        ("bayer_rggb8", [[200, 90], [90, 30]], (200, 90, 30)),
    ],
)
def test_raw_encodings(tmp_path, encoding, rows, colour):
    step = 16 * {"rgba8": 4, "mono16": 2, "yuv422": 2}.get(encoding, 1)
    data = np.tile(rows, (16 // len(rows), step // len(rows[0]))).ravel()
    image = {"width": 16, "height": 16, "step": step, "encoding": encoding, "data": data}
    path = write_bag(tmp_path, content=[("/image", "sensor_msgs/msg/Image", 0, image)])
    np.testing.assert_allclose(np.array(open_image(outline(path).image))[8, 8], colour, atol=3)


def test_mistakes_are_named(tmp_path, monkeypatch):
    path = write_bag(tmp_path, "noetic")
    with pytest.raises(UserError, match="Did you mean '/found'"):
        open_sequence(path, keys={"bag": {"detections": ["found"]}})
    with pytest.raises(UserError, match="'16UC1' is not one of colour"):
        open_sequence(path, keys={"bag": {"images": "/camera/aligned_depth/image_raw"}})
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(UserError, match="rosbag reindex"):
        open_sequence(path)
    monkeypatch.setitem(sys.modules, "rosbags", None)
    with pytest.raises(UserError, match=r"pip install 'scenescope\[ros\]'"):
        open_sequence(path)


def test_a_definitions_own_text_is_not_compiled():
    store = bag_types._defined("ours/msg/Note", "string REMARK=any text at all\nfloat64 x")
    assert not hasattr(store.types["ours/msg/Note"], "REMARK")
