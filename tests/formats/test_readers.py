import json

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import scenescope
from scenescope.access import Access
from scenescope.errors import UserError
from scenescope.formats import access_for, discover, open_sequence, outline
from tests.formats import samples
from tests.formats.samples import CAMERA_INFO, FRAMES, OBJECTS, SIZES, K, assert_same_poses, follow_advice, write


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "mes données 2").mkdir()
    return folder


def with_objects(detections, more=""):
    return open_sequence(write(detections.parent / "objects.yaml", OBJECTS + more), detections)


def sizes_of(sequence):
    return [item.shape.size for item in sequence.scene.objects]


def without(*keys):
    return lambda record: {key: value for key, value in record.items() if key not in keys}


def test_dope_needs_nothing_more_since_its_corners_give_sizes_and_intrinsics(home):
    sequence = open_sequence(samples.write_dope(home))
    assert_same_poses(sequence)
    np.testing.assert_allclose(sizes_of(sequence), list(SIZES.values()), atol=1e-6)
    camera = sequence.frames[0].camera
    assert (camera.fx, camera.fy, camera.cx, camera.cy, camera.width) == (150, 155, 79.5, 59.5, 160)
    assert sequence.frames[2].image == home / "000002.png"


def test_dope_has_a_folder_for_each_class(home):
    for name in SIZES:
        samples.write_dope(home / f"net_{name}", [name])
    assert_same_poses(open_sequence(home))
    samples.write_dope(home / "net_mug", ["box"])  # now they are two videos of one class
    assert [scene.name for scene in discover(home)] == ["net_box", "net_mug"]


def test_dopes_own_generator_writes_metres(home):
    camera = {"intrinsics": {"fx": 150, "fy": 155, "cx": 79.5, "cy": 59.5}, "width": 160, "height": 120}
    assert_same_poses(open_sequence(samples.write_dope(home, camera_data=camera, per_metre=1)))


def test_metres_in_place_of_dopes_centimetres_are_noticed_although_the_sizes_shrink_too(home):
    sequence, (error,) = follow_advice(samples.write_dope(home, per_metre=1))
    assert "in m, not cm" in error
    np.testing.assert_allclose(sizes_of(sequence), list(SIZES.values()), atol=1e-6)


def test_a_quaternion_that_only_fits_its_corners_the_other_way_round(home):
    swap = lambda record: record | {"quaternion_xyzw": np.roll(record["quaternion_xyzw"], 1).tolist()}  # noqa: E731
    sequence = open_sequence(samples.write_dope(home, change=swap))
    assert_same_poses(sequence)
    assert "was read as w, x, y, z" in sequence.notices[0]


def test_ndds_has_settings_files_and_transposed_matrices(home):
    def as_matrix(record):
        pose = samples.matrix(Rotation.from_quat(record["quaternion_xyzw"]), record["location"])
        pose[:3, :3] = pose[:3, :3] @ np.linalg.inv([[0, 0, 1], [1, 0, 0], [0, -1, 0]])
        return {"class": record["class"], "pose_transform_permuted": pose.T.tolist()}

    samples.write_dope(home, change=as_matrix)
    samples.picture(9).save(home / "000001.depth.png")
    exported = [{"class": name, "cuboid_dimensions": [100 * side for side in size]} for name, size in SIZES.items()]
    write(home / "_object_settings.json", json.dumps({"exported_objects": exported}))
    camera = {"intrinsic_settings": {"fx": 300, "fy": 300, "cx": 159.5, "cy": 119.5}}
    camera["captured_image_size"] = {"width": 320, "height": 240}
    write(home / "_camera_settings.json", json.dumps({"camera_settings": [camera]}))
    sequence = open_sequence(home)
    assert_same_poses(sequence)
    np.testing.assert_allclose(sizes_of(sequence), list(SIZES.values()))
    assert (sequence.frames[1].camera.fx, sequence.frames[1].image.name) == (150, "000001.png")


def test_dope_without_corners_asks_for_sizes_and_intrinsics_at_once(home):
    sequence, (error,) = follow_advice(samples.write_dope(home, change=without("projected_cuboid")))
    assert ("no size or mesh" in error, "need intrinsics" in error, "only examples" in error) == (True,) * 3
    assert_same_poses(sequence)


def test_dopes_empty_frames_and_failed_solutions_are_misses(home):
    samples.write_dope(home)
    write(home / "000001.json", '{"camera_data": {}, "objects": []}')
    write(home / "000002.json", '{"objects": [{"class": "mug", "location": null, "quaternion_xyzw": null}]}')
    assert [len(seen.detections) for seen in open_sequence(home).observations()] == [2, 0, 0, 2, 2, 2]


def test_class_names_are_case_sensitive(home):
    samples.write_dope(home / "dope", change=lambda record: record | {"class": record["class"].replace("m", "M")})
    with pytest.raises(UserError, match=r"case-sensitive.*`class: Mug`"):
        with_objects(home / "dope")


def test_foundationpose_takes_the_mesh_images_and_intrinsics_beside_it(home):
    def stamp(frame):
        return f"{samples.EPOCH * 10**9 + frame * 10**8 + 123}"  # as in its own demo

    samples.write_foundationpose(home, stem=stamp)
    for folder in ("rgb", "mesh"):
        (home / folder).mkdir()
    for frame in range(FRAMES):
        samples.picture(frame).save(home / "rgb" / f"{stamp(frame)}.png")
    np.savetxt(home / "cam_K.txt", K)
    trimesh.creation.box(SIZES["mug"]).export(home / "mesh/textured_simple.obj")
    for path in (home, home / "ob_in_cam"):
        sequence = open_sequence(path)
        assert_same_poses(sequence, ["mug"], (home.name,))
        np.testing.assert_allclose(sizes_of(sequence), [SIZES["mug"]])
        last = sequence.frames[-1]
        assert (last.observation.frame, last.observation.time, last.camera.fy) == (5, 0.5, 155)
        assert last.image.stem == stamp(5)


def test_foundationpose_on_several_objects_of_one_video(home):
    for name in SIZES:
        samples.write_foundationpose(home / name, name)
    np.savetxt(home / "cam_K.txt", K)
    assert_same_poses(with_objects(home))


def test_a_topic_as_rostopic_prints_it(home):
    fields = ["header.seq", "header.stamp", "header.frame_id", *(f"pose.position.{axis}" for axis in "xyz")]
    fields += [f"pose.orientation.{axis}" for axis in "xyzw"]
    lines = [",".join(["%time", *(f"field.{name}" for name in fields)])]
    for frame in range(FRAMES):
        stamp, (rotation, position) = samples.EPOCH * 10**9 + frame * 10**8, samples.pose("mug", frame)
        lines.append(",".join(map(str, [stamp + 5, frame, stamp, "camera", *position, *rotation.as_quat()])))
    assert_same_poses(with_objects(write(home / "mug.csv", "\n".join(lines))), ("mug",))


def test_a_mesh_in_millimetres_is_asked_about(home):
    samples.write_foundationpose(home / "mug")
    trimesh.creation.box([80, 90, 100]).export(home / "mug/mug.ply")
    sequence, errors = follow_advice(home / "mug")
    assert "units: mm" in errors[-1]
    np.testing.assert_allclose(sizes_of(sequence), [SIZES["mug"]])


def test_nameless_poses_are_of_the_scenes_only_object(home):
    scene = write(home / "a.yaml", "objects: [{name: cup, size: [0.1, 0.1, 0.1]}]")
    assert_same_poses(open_sequence(scene, samples.write_foundationpose(home / "debug")), ["mug"], ("cup",))
    np.savetxt(home / "debug/ob_in_cam/0000003.txt", samples.matrix(*samples.pose("mug", 0)).T)
    with pytest.raises(UserError, match=r"0000003\.txt.*transposed"):
        open_sequence(scene, home / "debug")


@pytest.mark.parametrize("names", [("box", "mug"), ("mug",)])
def test_ycb_video_gives_truth_about_origins_that_are_off_centre(home, names):
    folder = samples.write_ycb_video(home, names)
    sequence = open_sequence(folder, access=access_for([folder]))
    frame, (rotation, position) = sequence.frames[4], samples.pose("mug", 4)
    assert (frame.observation.frame, frame.observation.detections, frame.image.name) == (5, None, "000005-color.png")
    assert (frame.truth.names, sequence.object_ids["mug"], sequence.scene_id) == (names, 2, 3)
    np.testing.assert_allclose(frame.truth.poses.position[:, -1], position + rotation.apply(SIZES["mug"]) / 2)
    np.testing.assert_allclose(
        frame.observation.T_world_camera.matrix(), samples.matrix(*samples.camera_pose(4)), atol=1e-9
    )


def test_a_damaged_matlab_file_is_read_or_refused_but_crashes_nothing(home):
    path = samples.write_ycb_video(home) / "000001-meta.mat"
    whole, refused = path.read_bytes(), 0
    for at in range(120, 300, 4):
        path.write_bytes(whole[:at] + b"\xee" + whole[at + 1 :])
        try:
            assert len(open_sequence(path.parent).frames) == FRAMES
        except UserError:
            refused += 1
    assert refused > 10


def test_tum_tracks_share_frames_and_the_cameras_is_interpolated(home):
    sequence, _ = follow_advice(samples.write_tum(home))
    assert_same_poses(sequence)
    for index, seen in enumerate(sequence.observations()):
        assert (seen.frame, seen.time) == (index + 1, pytest.approx(index / 10))
        np.testing.assert_allclose(
            seen.T_world_camera.matrix(), samples.matrix(*samples.camera_pose(index / 10)), atol=1e-5
        )


def test_in_tum_a_zero_translation_is_a_miss_and_a_skipped_line_keeps_the_numbers(home):
    lines = [samples.tum_line(frame / 10, *samples.pose("mug", frame)) for frame in (0, 1, 4, 5)]
    sequence = with_objects(write(home / "mug.txt", "".join(lines) + "0.6 0 0 0 0 0 0 1\n"))
    assert {seen.frame: len(seen.detections) for seen in sequence.observations()} == {1: 1, 2: 1, 5: 1, 6: 1, 7: 0}


def test_seven_columns_do_not_say_their_order(home):
    poses = (samples.pose("mug", frame) for frame in range(FRAMES))
    np.savetxt(home / "mug.txt", [[*np.roll(rotation.as_quat(), 1), *position] for rotation, position in poses])
    sequence, errors = follow_advice(write(home / "a.yaml", OBJECTS + "detections: mug.txt\n"))
    assert "order is not recorded" in errors[0]
    assert_same_poses(sequence, ("mug",))


def test_a_video_is_put_on_the_clock_of_the_poses(home):
    samples.write_video(samples.write_tum(home) / "clip.mkv")
    sequence, errors = follow_advice(home)
    assert "start_time: 1700000000" in errors[-1]
    assert_same_poses(sequence)
    assert [frame.image.name for frame in sequence.frames] == list("012345")


def table(header, cells):
    return "\n".join([header, *(",".join(map(str, cells(*row))) for row in samples.rows())])


TABLES = {
    "plain": samples.csv_text(),
    "spreadsheet": "\ufeffMy run;;\r\n\r\n"
    + samples.csv_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n;;\r\n"),
    "titles": table(
        ",Frame ID, Object Name ,X (mm),Y (mm),Z (mm),Quat W,Quat X,Quat Y,Quat Z",
        lambda frame, name, r, p: [9, frame, name, *(p * 1000), *np.roll(-r.as_quat(), 1)],
    ),
    "matrix": table(
        "im_id,obj_id,score,tx_cm,ty_cm,tz_cm," + ",".join(f"r{i}{j}" for i in "123" for j in "123"),
        lambda frame, name, r, p: [frame, 1 + (name == "mug"), 1, *(p * 100), *r.as_matrix().ravel()],
    ),
    "angles": table(
        "time_ms,label,x,y,z,roll_deg,pitch_deg,yaw_deg",
        lambda frame, name, r, p: [frame * 100, name, *p, *r.as_euler("xyz", degrees=True)],
    ),
    "lists": table(
        "timestamp,name,position,quat_xyzw",
        lambda frame, name, r, p: [
            f"2024-05-01 10:00:00.{frame}",
            name,
            f'"{p.tolist()}"',
            f'"{r.as_quat().tolist()}"',
        ],
    ),
    "ros": table(
        "stamp,frame_id,class,position.x,position.y,position.z,orientation.x,orientation.y,orientation.z,orientation.w",
        lambda frame, name, r, p: [samples.EPOCH * 10**9 + frame * 10**8, "camera", name, *p, *r.as_quat()],
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_as_spreadsheets_and_scripts_save_them(home, name):
    sequence = with_objects(write(home / "poses.csv", TABLES[name]))
    assert_same_poses(sequence)
    assert sequence.frames[1].observation.time == pytest.approx(0.1 if name in ("angles", "lists", "ros") else 1 / 30)


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("x,y,z,qx,qy,qz,qw", lambda r, p: [*(p * 100), *r.as_quat()], "in cm, not m"),
        ("x,y,z,q0,q1,q2,q3", lambda r, p: [*p, *np.roll(r.as_quat(), 1)], "in which order"),
        ("x,y,z,roll,pitch,yaw", lambda r, p: [*p, *r.as_euler("xyz")], "what unit its angles have"),
    ],
)
def test_what_a_header_leaves_open_is_asked(home, header, cells, message):
    write(home / "poses.csv", table(f"frame,class,{header}", lambda frame, name, r, p: [frame, name, *cells(r, p)]))
    sequence, (error,) = follow_advice(write(home / "a.yaml", f"detections: poses.csv\n{OBJECTS}"))
    assert message in error
    assert_same_poses(sequence)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1,box,-0.15", "1,box,-0,15", "line 4: 10 columns are too many"),
        ("1,box,-0.15", "1,box,left", "line 4: x should be a number"),
        ("1,box,", "1,,", "line 4: the object's class is empty"),
        ("1,box,", "1.5,box,", "line 4: frame should be a whole number"),
        ("1,box,", "#REF!,box,", "line 4: frame should be a number"),
        ("class,", "thing,", "the rows name no class"),
        ("frame,", "when,", "frame or time"),
        ("qx,qy,qz,qw", "a,b,c,d", "no columns hold a rotation"),
        ("class,", "x,", "two columns are named 'x'"),
        ("x,y,z,qx,qy,qz,qw", "qx,qy,qz,qw,x,y,z", "line 2: the rotation is scaled"),
    ],
)
def test_mistakes_in_a_table_are_named(home, old, new, message):
    with pytest.raises(UserError, match=message):
        with_objects(write(home / "poses.csv", samples.csv_text().replace(old, new)))


def test_times_far_apart_are_not_taken_for_seconds(home):
    write(home / "poses.csv", TABLES["angles"].replace("time_ms", "time"))
    sequence, _ = follow_advice(write(home / "a.yaml", f"detections: poses.csv\n{OBJECTS}"))
    assert sequence.frames[1].observation.time == pytest.approx(0.1)


def test_rows_that_count_from_one_beside_a_video_get_a_notice(home):
    text = table("image,class,x,y,z,qx,qy,qz,qw", lambda at, name, r, p: [f"rgb/{at + 1}.png", name, *p, *r.as_quat()])
    write(samples.write_loose_files(home) / "poses.csv", text)
    assert "first_frame" in open_sequence(write(home / "a.yaml", f"data: .\n{OBJECTS}")).notices[-1]
    sequence = open_sequence(write(home / "a.yaml", f"data: .\nfirst_frame: 1\n{OBJECTS}"))
    assert_same_poses(sequence)
    assert sequence.frames[0].image.name == "0"


def test_a_track_that_cannot_be_read_is_not_passed_over_in_silence(home):
    (samples.write_tum(home) / "box.txt").write_text((home / "box.txt").read_text(), "utf-16")
    assert "box.txt" in follow_advice(home)[0].notices[0]


def test_a_class_without_a_size_is_added_or_ignored(home):
    detections = write(home / "poses.csv", samples.csv_text())
    scene = write(home / "a.yaml", "units: cm\nobjects:\n- {name: mug, size: [8, 9, 10], symmetry: {spin: z}}\n")
    assert_same_poses(open_sequence(scene, detections, keys={"detections": {"ignore": ["box"]}}), ("mug",))
    sequence, _ = follow_advice(scene, detections)
    np.testing.assert_allclose(sizes_of(sequence), [SIZES["mug"], [0.1] * 3])
    assert sequence.scene.objects[0].shape.symmetry.axis.tolist() == [0, 0, 1]


def test_python_gives_the_scene_files_keys_directly(home, monkeypatch):
    monkeypatch.chdir(samples.write_loose_files(home))
    objects = [{"name": name, "size": np.array(size)} for name, size in SIZES.items()]
    sequence = scenescope.open("poses.csv", objects=objects, images=home / "clip.mp4", camera="camera_info.yaml")
    assert_same_poses(sequence)
    assert (sequence.frames[3].image, sequence.frames[3].camera.fy) == (home / "clip.mp4/3", 155)


@pytest.mark.parametrize(
    ("name", "text", "more", "expected"),
    [
        ("camera_info.yaml", CAMERA_INFO, "", (150, 59.5, 160, (0.1, -0.2, 1e-3, 0, 0.3))),
        ("camera_info.yaml", CAMERA_INFO, ", rectified: true", (140, 60, 160, ())),
        ("echo.yaml", f"height: 120\nwidth: 160\nd: []\nk: {K.ravel().tolist()}\n---\n", "", (150, 59.5, 160, ())),
        (
            "opencv.yml",
            "%YAML:1.0\n---\n" + CAMERA_INFO.replace(": {", ": !!opencv-matrix {"),
            ", distortion: []",
            (150, 59.5, 160, ()),
        ),
        ("cam_K.txt", "1.5e+02 0 79.5\n0 155 59.5\n0 0 1\n", ", width: 161, height: 120", (150, 59.5, 161, ())),
    ],
)
def test_cameras_files(home, name, text, more, expected):
    write(home / name, text)
    camera = open_sequence(write(home / "a.yaml", f"{OBJECTS}camera: {{path: {name}{more}}}")).frames[0].camera
    assert (camera.fx, camera.cy, camera.width, camera.distortion) == expected


def test_a_fisheye_is_refused(home):
    write(home / "camera_info.yaml", CAMERA_INFO.replace("plumb_bob", "equidistant"))
    with pytest.raises(UserError, match="rectified: true"):
        open_sequence(write(home / "a.yaml", f"{OBJECTS}camera: camera_info.yaml"))


def test_every_format_is_found_by_its_layout(home):
    samples.write_dope(home / "a")
    samples.write_foundationpose(home / "b")
    samples.write_tum(home / "c")
    samples.write_loose_files(home / "d")
    write(home / "e.csv", samples.csv_text())
    samples.write_ycb_video(home / "f")
    write(home / "g/mine.yaml", "version: 1\ndata: ../a\n")
    write(home / "notes/budget.csv", "year,a,b\n1,2,3\n")
    found = {scene.name: outline(scene.path).description for scene in discover(home)}
    assert found == {"a": "DOPE", "b": "FoundationPose", "c": "TUM trajectories", "d": "CSV", "e": "CSV"} | {
        "0003": "YCB-Video",
        "mine": "DOPE",
    }


@pytest.mark.parametrize(
    ("make", "inside"),
    [
        (samples.write_dope, "000002.json"),
        (samples.write_tum, "camera.txt"),
        (samples.write_foundationpose, "ob_in_cam/0000002.txt"),
        (samples.write_loose_files, "poses.csv"),
    ],
)
def test_a_link_that_leads_out_is_not_followed(home, make, inside):
    link = make(home) / inside
    link.symlink_to(link.rename(home.parent / link.name))
    with pytest.raises(UserError, match="outside the folders"):
        open_sequence(home, access=Access((home,)))
