"""Each kind of real sample opens, and agrees with what another source says of it."""

import json

import numpy as np
import pytest

from scenescope.errors import UserError
from scenescope.formats import discover, open_sequence
from tests.formats.samples import follow_advice


@pytest.fixture
def poses(shared):
    return shared / "data/poses"


def test_every_scene_that_is_found_opens_with_the_lines_that_its_errors_show(poses, tmp_path):
    found = {scene.path: scene for scene in discover(poses)}
    assert {path.relative_to(poses).parts[0] for path in found} == {
        each.name for each in poses.iterdir() if each.is_dir()
    }
    alike = {
        (path.parent if path.name.isdecimal() else path, len(scene.results)): path for path, scene in found.items()
    }
    for path in alike.values():
        if path.is_relative_to(poses / "hocap") or path.name.startswith(("cell-", "two-cameras-")):
            # These have several cameras, fixtures or a gripper, for which a scene file has no keys yet.
            with pytest.raises(UserError, match=r"cameras|grips|poses"):
                open_sequence(path)
        else:
            assert follow_advice(path, into=tmp_path)[0].frames


@pytest.mark.parametrize(("folder", "within"), [("dope-json", 0.01), ("dope-nvisii", 0.01)])
def test_dopes_boxes_land_on_its_own_projected_corners(poses, folder, within):
    sequence = open_sequence(poses / "format-samples" / folder)
    shapes = {item.kind: item.shape for item in sequence.scene.objects}
    for frame in sequence.frames:
        found = frame.observation.detections
        corners = [found.poses[row].apply(shapes[kind].corners) for row, kind in enumerate(found.kinds)]
        pixels = frame.camera.project(np.hstack(corners)).T
        for record in json.loads(frame.image.with_suffix(".json").read_text())["objects"]:
            assert max(np.linalg.norm(pixels - each, axis=1).min() for each in record["projected_cuboid"][:8]) < within
    if folder == "dope-json":  # as DOPE's configuration lists it
        np.testing.assert_allclose(shapes["cracker"].size, [0.164036, 0.213437, 0.0718], atol=1e-5)


def test_ycb_videos_own_layout_agrees_with_its_bop_conversion(poses):
    native = open_sequence(poses / "ycb-video-native/data/0002").frames[0]
    converted = open_sequence(poses / "ycbv-stacks/test/000002").frames[0]
    banana = converted.truth.poses[converted.truth.names.index("obj_000010")]
    np.testing.assert_allclose(native.truth.poses[0].matrix(), banana.matrix(), atol=1e-3)


def test_tum_tracks_agree_with_their_bop_conversion(poses):
    folder = poses / "ycbv-dope/0049"
    objects = [{"name": name, "size": [0.1] * 3} for name in ("004_sugar_box", "010_potted_meat_can")]
    camera = {"path": poses / "ycbv-dope/camera_info.yaml", "poses": folder / "camera_gt.txt"}
    tracks = open_sequence(folder, keys={"objects": objects, "camera": camera, "frame_rate": 30})
    converted = open_sequence(poses / "ycbv/test/000049", poses / "ycbv/results/dope_ycbv-test.csv")
    for ours, theirs in zip(tracks.observations(), converted.observations(), strict=True):
        assert (ours.frame, ours.time, len(ours.detections)) == (
            theirs.frame,
            theirs.time,
            len(theirs.detections or ()),
        )
        np.testing.assert_allclose(ours.T_world_camera.position, theirs.T_world_camera.position, atol=1e-4)
        if theirs.detections:
            np.testing.assert_allclose(ours.detections.poses.position, theirs.detections.poses.position, atol=1e-3)


def test_keyframe_results_agree_with_their_bop_conversion(poses):
    scene = poses / "ycbv/test/000049"
    ours = open_sequence(scene, poses / "ycbv-keyframe-txt/poses/posecnn_rss2018")
    theirs = open_sequence(scene, poses / "ycbv/results/posecnn_ycbv-test.csv")
    pairs = [(a.detections, b.detections) for a, b in zip(ours.observations(), theirs.observations(), strict=True)]
    assert sum(bool(b) for _, b in pairs) > 100
    for found, expected in pairs:
        assert bool(found) == bool(expected)
        if expected:
            assert found.kinds == expected.kinds
            np.testing.assert_allclose(found.poses.wxyz, expected.poses.wxyz, atol=1e-4)
    assert "their origins and axes" in ours.notices[0]


@pytest.mark.parametrize(
    ("file", "fx"),
    [
        ("format-samples/ndds-settings/_camera_settings.json", 545.77313),
        ("format-samples/foundationpose-cam_K/cam_K.txt", 570.34222),
        ("ycb-video-native/cameras/asus-uw.json", 1066.778),
        ("ycbv-dope/camera_info.yaml", 1066.778),
    ],
)
def test_cameras_files(poses, file, fx):
    keys = {"camera": poses / file, "objects": [{"name": "thing", "size": [0.1] * 3}]}
    assert open_sequence(poses / "format-samples/foundationpose", keys=keys).frames[0].camera.fx == pytest.approx(fx)


def test_a_symmetry_turns_about_its_pivot(poses):
    clamp = open_sequence(poses / "ycbv/test/000048").scene.objects[3].shape
    info = json.loads((poses / "ycbv/models/models_info.json").read_text())["19"]
    turn, pivot = np.reshape(info["symmetries_discrete"][0], (4, 4)), 1000 * (clamp.centre + clamp.symmetry.pivot)
    assert np.linalg.norm(clamp.symmetry.pivot) > 0.005
    np.testing.assert_allclose(turn[:3, :3] @ pivot + turn[:3, 3], pivot, atol=0.5)
