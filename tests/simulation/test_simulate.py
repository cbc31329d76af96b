import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from scenescope.builtin import FOLDER, NAMES, builtin_scenes
from scenescope.errors import UserError
from scenescope.formats import open_sequence
from scenescope.simulation import gl, simulate
from sgcore.geometry import quaternion

SCRIPT = """
camera: {fx: 300, fy: 300, cx: 70.25, cy: 65, width: 160, height: 120, position: [0, -1, 0.05], look_at: [0, 0, 0.05]}
objects:
  - {name: table, size: [1, 1, 0.02], position: [0, 0, -0.01]}
  - {name: box, size: [0.1, 0.08, 0.1], contact: {parent: table}, look: {pattern: plain, color: "#ff0000"}}
"""


@pytest.fixture
def simulated(tmp_path):
    def run(script, **options):
        (tmp_path / "script.yaml").write_text(script)
        return open_sequence(simulate(tmp_path / "script.yaml", tmp_path / "out", **{"images": False} | options))

    return run


def in_world(frame):
    poses = frame.observation.T_world_camera @ frame.truth.poses
    return {name: poses[index] for index, name in enumerate(frame.truth.names)}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_story_stacks_carries_and_hides():
    story = open_sequence(builtin_scenes()[0])
    frames = story.frames

    def supports(name):
        parents = [frame.truth.supports[name][0] for frame in frames]
        return [parent for parent, before in zip(parents, [None, *parents], strict=False) if parent != before]

    assert (supports("tea"), supports("book")) == (["table", "world", "book"], ["table", "world", "crate"])
    for poses in map(in_world, frames[90::15]):
        np.testing.assert_allclose((poses["book"].inverse() @ poses["tea"]).position, [-0.01, 0.005, 0.0575], atol=1e-4)
    seen = np.array(["tea" in frame.observation.detections.kinds for frame in frames])
    assert seen[:180].mean() > 0.85
    assert not seen[250:256].any()
    assert [item.name for item in story.scene.objects if item.pose or item.supported_by] == ["table"]


def test_a_throw_follows_gravity_and_rests_on_nothing(simulated):
    motion = "motion: [{time: 0.4, contact: {parent: table, x: 0.2}, ease: throw}], look: {"
    frames = simulated(SCRIPT.replace("look: {", motion) + "frame_rate: 20").frames
    places = np.array([in_world(frame)["box"].position for frame in frames])
    np.testing.assert_allclose(np.diff(places, 2, axis=0) * 20**2, [[0, 0, -9.81]] * 7, atol=0.01)
    np.testing.assert_allclose(places[-1], [0.2, 0, 0.05], atol=1e-5)
    assert [frame.truth.supports["box"][0] for frame in frames] == ["table", *["world"] * 7, "table"]


def test_a_braked_spin_makes_its_turns_on_its_support(simulated):
    motion = "motion: [{time: 1, spin: {axis: z, turns: -2}, ease: brake}], look: {"
    frames = simulated(SCRIPT.replace("look: {", motion)).frames
    x, y, _ = np.array([quaternion.to_matrix(in_world(frame)["box"].wxyz)[:, 0] for frame in frames]).T
    times = np.arange(31) / 30
    np.testing.assert_allclose(np.unwrap(np.arctan2(y, x)), -4 * np.pi * (1 - (1 - times) ** 2), atol=1e-4)
    assert {frame.truth.supports["box"][0] for frame in frames} == {"table"}


def test_scattered_views_are_far_apart_and_hold_the_whole_scene(simulated):
    script = SCRIPT.replace(", position: [0, -1, 0.05], look_at: [0, 0, 0.05]", "").replace(
        "70.25, cy: 65", "80, cy: 60"
    )
    sequence = simulated(script + "simulation: {seconds: 1, scattered_views: true}")
    wxyz = np.array([frame.observation.T_world_camera.wxyz for frame in sequence.frames]).T
    assert np.degrees(quaternion.angle_between(wxyz[:, 1:], wxyz[:, :-1])).min() >= 25
    for frame in sequence.frames:
        u, v = frame.camera.project(frame.truth.poses[0].apply(sequence.scene.objects[1].shape.corners))
        assert u.min() >= 0 and u.max() <= 160 and v.min() >= 0 and v.max() <= 120


def test_scattered_views_refuse_a_placed_camera(simulated):
    with pytest.raises(UserError, match="Remove its position and motion"):
        simulated(SCRIPT + "simulation: {scattered_views: true}")


def test_false_rows_come_at_their_share_and_change_no_others(simulated):
    def rows(share):
        frames = simulated(SCRIPT + f"simulation: {{seconds: 20, detector: {{false_rows: {share}}}}}").frames
        found = [frame.observation.detections for frame in frames if frame.observation.detections]
        return {tuple(position) for each in found for position in each.poses.position.T}

    true, mixed = rows(0), rows(0.3)
    assert true < mixed
    assert len(mixed - true) / len(true) == pytest.approx(0.3, abs=0.06)


def test_built_in_scenes_are_whole_small_and_what_their_scripts_give(tmp_path):
    assert sum(path.stat().st_size for path in FOLDER.rglob("*.*")) < 6_500_000
    for name, folder in zip(NAMES, builtin_scenes(), strict=True):
        shipped = open_sequence(folder)
        remade = open_sequence(simulate(FOLDER / "scripts" / f"{name}.yaml", tmp_path / name, images=False))
        for file in (tmp_path / name).glob("detections.csv"):
            assert file.read_text().count("\n") == (folder / file.name).read_text().count("\n")
        for one, other in zip(shipped.frames, remade.frames, strict=True):
            assert one.image.is_file()
            if one.truth:
                np.testing.assert_allclose(one.truth.poses.position, other.truth.poses.position, atol=1e-5)


def test_the_detector_errs_as_real_ones_do(simulated):
    frames = simulated(SCRIPT + "simulation: {seconds: 100, detector: {depth_bias: 0.2}}", seed=1).frames
    found = [frame for frame in frames if len(frame.observation.detections)]
    errors = np.array([f.observation.detections.poses.position - f.truth.poses.position for f in found])[..., 0]
    turns = np.array([quaternion.angle_between(f.observation.detections.poses.wxyz, f.truth.poses.wxyz) for f in found])
    apart = errors - np.median(errors, 0)
    scale = np.median(np.abs(apart), 0)
    assert 4 < scale[2] / scale[0] < 12
    assert abs(np.median(errors[:, 2])) > 3 * scale[2]
    assert np.corrcoef(np.sign(apart[3:, 2]), np.sign(apart[:-3, 2]))[0, 1] > 0.2
    for share in (1 - len(found) / len(frames), (turns > 2.5).mean(), (np.abs(apart[:, 2]) > 8 * scale[2]).mean()):
        assert 0.005 < share < 0.06


@pytest.mark.parametrize(("edge", "least", "most"), [(-0.2, 0.9, 1), (0, 0.4, 0.85), (0.2, 0, 0)])
def test_the_more_is_hidden_the_less_is_found(simulated, edge, least, most):
    screen = f"{{name: screen, size: [1, 0.01, 1], position: [{edge - 0.5}, -0.3, 0]}}"
    frames = simulated(SCRIPT + f"simulation: {{seconds: 30, props: [{screen}]}}").frames
    assert least <= np.mean([len(frame.observation.detections or ()) for frame in frames]) <= most


@pytest.mark.parametrize("seed", range(4))
def test_drawn_objects_stand_on_their_supports(tmp_path, seed):
    sequence = open_sequence(simulate(None, tmp_path / "out", seed=seed, images=False))
    poses, heights = in_world(sequence.frames[0]), {"table": [0.0]}
    for item in sequence.scene.objects[1:]:
        heights[item.name] = poses[item.name].apply(item.shape.corners)[2]
    for child, (parent,) in sequence.frames[0].truth.supports.items():
        assert min(heights[child]) == pytest.approx(max(heights[parent]), abs=0.005)
    assert np.mean([len(frame.observation.detections) for frame in sequence.frames]) > 2


def test_a_mesh_keeps_its_own_origin(simulated, tmp_path):
    trimesh.creation.box(bounds=[[0, 0, 0], [0.1, 0.08, 0.1]]).export(tmp_path / "corner.ply")
    sequence = simulated(SCRIPT.replace("size: [0.1, 0.08, 0.1]", "mesh: corner.ply"))
    np.testing.assert_allclose(in_world(sequence.frames[0])["box"].position, [0, 0, 0.05], atol=1e-5)
    written = json.loads((tmp_path / "out/scene_gt.json").read_text())["0"][0]
    np.testing.assert_allclose(written["cam_t_m2c"], [-50, 50, 960])


def test_the_seed_decides_everything(tmp_path):
    one, same, other = (contents(simulate(None, tmp_path / f"{n}", seed=n // 2, images=False)) for n in range(3))
    assert one == same
    assert one[Path("detections.csv")] != other[Path("detections.csv")]


@pytest.mark.parametrize("name", ["scene.yaml", "detections.csv", "rgb/holiday.png", "simulation.json"])
@pytest.mark.parametrize("after_a_simulation", [False, True])
def test_a_users_file_is_never_overwritten(simulated, tmp_path, name, after_a_simulation):
    if after_a_simulation:
        simulated(SCRIPT)
    (path := tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text('{"mine": 1}')
    before = contents(tmp_path / "out")
    with pytest.raises(UserError, match="would be overwritten"):
        simulated(SCRIPT, seed=1)
    assert contents(tmp_path / "out") == before


def test_our_own_files_are_replaced_and_others_left_alone(simulated, tmp_path):
    simulated(SCRIPT)
    (tmp_path / "out/notes.txt").write_text("mine")
    assert len(simulated(SCRIPT + "simulation: {seconds: 0}").frames) == 1
    assert set(map(str, contents(tmp_path / "out"))) == {"notes.txt", "scene.yaml", "simulation.json"}


def test_resting_on_what_one_carries_is_refused(simulated):
    lid = "  - {name: lid, size: [0.1, 0.1, 0.01], contact: {parent: box}}"
    with pytest.raises(UserError, match="rests on something that it carries"):
        simulated(SCRIPT.replace("look: {", "motion: [{time: 1, contact: {parent: lid}}], look: {") + lid)


def test_the_picture_agrees_with_the_camera_model(simulated, missing):
    if gl.platform() is None:
        missing("libosmesa6")
    sequence = simulated(SCRIPT + "simulation: {seconds: 0}", images=True, quality=100)
    (frame,), box = sequence.frames, sequence.scene.objects[1]
    u, v = frame.camera.project((frame.observation.T_world_camera.inverse() @ box.pose).apply(box.shape.corners))
    grey = np.asarray(Image.open(frame.image).convert("L"), float)
    cover = (grey - grey[0, 0]) / (grey[60, 70] - grey[0, 0])  # how much of each pixel is box, against the backdrop
    across, down = cover[58], cover[:62, 70]
    assert across.sum() == pytest.approx(np.ptp(u), abs=0.6)
    assert np.average(np.arange(160), weights=across) == pytest.approx((u.min() + u.max()) / 2, abs=0.3)
    assert 61.5 - down.sum() == pytest.approx(v.min(), abs=0.3)


def test_without_gl_the_message_names_the_package(tmp_path, monkeypatch):
    monkeypatch.delenv("PYOPENGL_PLATFORM", raising=False)
    code = "import ctypes.util, scenescope.cli; ctypes.util.find_library = lambda _: None; scenescope.cli.main()"
    command = [sys.executable, "-c", code, "simulate", "--out", tmp_path / "out"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Rendering needs OSMesa or EGL. Install the package libosmesa6")
    assert not (tmp_path / "out").exists()
