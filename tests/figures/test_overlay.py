from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from scenescope.belief import Belief, Moment
from scenescope.figures import arrangement, cloud, outlines, overlay, staging, structures
from scenescope.figures.palette import OBJECT_COLOURS, Palette
from scenescope.figures.primitives import Drawing, Stroke
from scenescope.figures.projection import Viewpoint, project
from scenescope.figures.view import LAYERS, View
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Mesh
from sgcore.scene import Scene
from sgcore.snapshot import UNASSIGNED, Block, Snapshot, Verdicts
from tests.runs.samples import (
    BASE,
    CAMERA,
    SCENE,
    STACK,
    TOP,
    bare_snapshot,
    factored_snapshot,
    stack_sequence,
    tentative_snapshot,
)

FRAME = stack_sequence().frames[0]
LINE = Stroke("boxes", "a", "#ffffff")


def moment_of(snapshot):
    return Moment(SCENE, FRAME, Belief.of(snapshot))


def paths(drawing, layer, name=None):
    return [path for path in drawing.paths() if path[0].layer == layer and name in (None, path[0].object)]


def projected(segments, camera=CAMERA):
    return project(Drawing.of([(LINE, np.array(segments, float))]), Viewpoint(camera, Pose.identity())).segments


def test_the_cloud_has_each_gaussians_covariance_in_the_worlds_axes():
    root = np.random.default_rng(0).normal(0, 0.01, (6, 6))
    turn = Rotation.from_rotvec([1.0, 0.5, -2])
    poses = Pose(turn.as_quat(scalar_first=True)[:, None], np.ones((3, 1)))[None]
    block = Block(np.array([0]), np.zeros(1), poses, covariances=(root @ root.T)[..., None, None])
    _, drawn, shares = cloud.sample(Snapshot((TOP,), (block,)), np.array([True]), 20_000)
    turns = (Rotation.from_quat(drawn.wxyz.T, scalar_first=True) * turn.inv()).as_rotvec()
    assert_allclose(np.cov(np.r_[drawn.position, turns.T]), root @ root.T, atol=2e-5)
    assert shares.sum() == pytest.approx(1)


def test_one_gaussian_is_many_boxes_that_move_with_it():
    snapshot, view = factored_snapshot(1), View(mode="particles", layers=("particles",))
    shift = Pose.translation(np.array([0.001, 0, 0]))
    moved = replace(snapshot, blocks=tuple(replace(block, poses=shift @ block.poses) for block in snapshot.blocks))
    before, after = (overlay.world_drawing(moment_of(each), view) for each in (snapshot, moved))
    assert len({box.tobytes() for _, box in paths(before, "particles", "top")}) == 32
    assert_allclose(after.segments, before.segments + shift.position, atol=1e-12)


@pytest.mark.parametrize("mode", ["aggregate", "particles", "particle"])
def test_tentative_objects_are_drawn_only_in_their_own_layer(mode):
    drawing = overlay.world_drawing(moment_of(tentative_snapshot()), View(mode=mode, layers=LAYERS))
    drawn = {(stroke.layer, stroke.object) for stroke in drawing.strokes}
    assert {pair for pair in drawn if pair[0] == "tentative" or "#" in (pair[1] or "")} == {
        ("tentative", "top#2"),
        ("tentative", "top#3"),
    }
    assert "tentative" not in View().layers


def test_tentative_objects_change_neither_the_trees_nor_the_ranks_of_particles():
    alone, among = moment_of(factored_snapshot(8, extra=0)), moment_of(tentative_snapshot())
    for ours, theirs in zip(*(structures.likeliest_trees(each, 4) for each in (alone, among)), strict=True):
        assert (ours.layout, ours.probability) == (theirs.layout, pytest.approx(theirs.probability))
    ranks = [[cell.probability for cell in overlay.collage(each, View())] for each in (alone, among)]
    assert_allclose(*ranks)


def test_a_tentative_object_that_bears_another_is_in_the_tree_with_a_question_mark():
    snapshot = replace(factored_snapshot(8, extra=0), existence=np.array([1, 0.3, 1]))
    [tree] = structures.likeliest_trees(moment_of(snapshot), 1)
    assert {node.label for node in tree.layout.nodes} == {"world", "table", "base?", "top"}
    assert {(edge.parent, edge.child) for edge in tree.layout.edges} == {("world", "table"), ("base", "top")}


def test_truth_falls_where_a_pinhole_camera_puts_it():
    [(_, segments)] = paths(overlay.camera_drawing(moment_of(bare_snapshot()), View(layers=("truth",))), "truth", "top")
    pose = FRAME.truth.poses[1]
    corners = Rotation.from_quat(np.roll(pose.wxyz, -1)).apply(TOP.shape.corners.T) + pose.position
    wanted = 500 * corners[:, :2] / corners[:, 2:] + (159.5, 119.5)
    assert len(segments) == 12
    assert np.linalg.norm(segments.reshape(-1, 1, 2) - wanted, axis=2).min(0).max() < 1e-9


def test_a_line_through_the_camera_s_plane_is_cut_and_not_mirrored():
    [(start, end)] = projected([[(0.1, 0, 1), (0.1, 0, -1)], [(0, 0, -1), (1, 1, -2)], [(np.nan, 0, 1), (0, 0, 1)]])
    assert_allclose(start, (209.5, 119.5))
    assert end[0] > CAMERA.width and end[1] == pytest.approx(119.5)


def test_a_stroke_that_is_out_of_sight_is_dropped_and_the_rest_keep_their_segments():
    ahead, behind = np.array([[(0, 0, 1.0), (0.1, 0, 1)]]), np.array([[(0, 0, -1.0), (0.1, 0, -1)]])
    drawing = Drawing.of([(LINE, behind), (LINE._replace(object="b"), np.r_[ahead, behind, ahead]), (LINE, behind)])
    [(stroke, segments)] = project(drawing, Viewpoint(CAMERA, Pose.identity())).paths()
    assert (stroke.object, len(segments)) == ("b", 2)


def test_a_lens_bends_lines_and_does_not_fold_in_what_is_out_of_sight():
    lens = replace(CAMERA, distortion=(-0.4,))
    pieces = projected([[(-0.3, 0.2, 1), (0.3, 0.2, 1)]], lens)
    x = np.linspace(-0.3, 0.3, 200)
    curve = 500 * np.array([x, 0.2 + 0 * x]) * (1 - 0.4 * (x**2 + 0.04)) + [[159.5], [119.5]]
    assert_allclose(np.interp(curve[0], *np.r_[pieces[:, 0], pieces[-1:, 1]].T), curve[1], atol=0.05)
    assert not len(projected([[(1.55, 0, 1), (1.6, 0, 1)]], lens))  # the polynomial takes these to the image's centre


def test_contact_squares_lie_on_the_parent_s_face_under_the_child():
    moment = moment_of(factored_snapshot())
    squares = {
        s.object: points.reshape(-1, 3) for s, points in paths(overlay.world_drawing(moment, View()), "contacts")
    }
    for name, centre in {"base": (0, 0, 0), "top": (0.03, 0, 0.1), "top#2": (-0.2, 0, 0)}.items():
        assert_allclose(squares[name].mean(0), centre, atol=0.003)
        assert np.ptp(squares[name][:, 2]) < 1e-9


def test_without_faces_a_square_goes_on_the_face_that_the_child_is_beyond():
    snapshot = bare_snapshot()
    block = replace(snapshot.blocks[0], parents=np.tile([[-1], [0]], 20))
    [(_, square)] = paths(overlay.world_drawing(moment_of(replace(snapshot, blocks=(block,))), View()), "contacts")
    assert_allclose(square[..., 2], 0.1, atol=0.003)


def test_the_cloud_is_a_faint_weighted_sample_under_the_mean():
    snapshot = bare_snapshot(5000)
    block = snapshot.blocks[0]
    block.log_weights[:2500], block.poses.position[0, :, :2500] = -np.inf, 9
    drawing = overlay.world_drawing(moment_of(snapshot), View(mode="particles"))
    cloud, layers = paths(drawing, "particles"), [stroke.layer for stroke in drawing.strokes]
    assert 20 <= len(cloud) <= 64
    assert all(stroke.opacity < 0.3 and segments.max() < 1 for stroke, segments in cloud)
    assert layers == sorted(layers, key=LAYERS.index)


def test_particles_go_by_rank_of_weight_alone_and_in_the_collage():
    moment = moment_of(bare_snapshot())
    block = moment.belief.snapshot.blocks[0]
    second = block.log_weights.argsort()[-2]
    [(_, box)] = paths(overlay.world_drawing(moment, View(mode="particle", particle=2)), "boxes", "top")
    assert_allclose(box.mean((0, 1)), block.poses.position[:, 1, second])
    cells = overlay.collage(moment, View(cells=64))
    assert_allclose([cell.probability for cell in cells], np.sort(block.weights)[::-1])


def test_choosing_a_structure_shows_only_its_particles():
    snapshot = bare_snapshot()
    floats = np.arange(20) < 3
    snapshot.blocks[0].poses.position[2, 1, floats] += 0.01
    block = replace(
        snapshot.blocks[0], log_weights=np.zeros(20), parents=np.array([[-1] * 20, np.where(floats, -1, 0)])
    )
    drawing = overlay.world_drawing(moment_of(replace(snapshot, blocks=(block,))), View(mode="particles", structure=2))
    assert (len(paths(drawing, "particles", "top")), paths(drawing, "contacts")) == (3, [])
    assert_allclose(paths(drawing, "boxes", "top")[0][1].mean((0, 1)), block.poses.position[:, 1, floats].mean(1))


def test_outliers_are_crossed_out_even_when_no_object_took_them():
    snapshot = replace(bare_snapshot(), verdicts=Verdicts(np.array([0, UNASSIGNED]), np.array([0.99, 0.0])))
    drawing = overlay.camera_drawing(moment_of(snapshot), View())
    assert [len(segments) for _, segments in paths(drawing, "detections", "base")] == [12]
    assert [len(segments) for _, segments in paths(drawing, "detections", "top")] == [12, 2]


def test_an_ellipsoid_holds_nine_tenths_of_its_gaussian():
    root = np.random.default_rng(0).normal(size=(3, 3))
    rim = outlines.ellipsoids(np.ones((3, 1)), (root @ root.T)[..., None]).reshape(-1, 3) - 1
    radii = np.linalg.norm(np.linalg.solve(root, rim.T), axis=0)
    assert_allclose(radii, radii[0])
    samples = np.random.default_rng(1).normal(size=(3, 50_000))
    assert (np.linalg.norm(samples, axis=0) < radii[0]).mean() == pytest.approx(0.9, abs=0.005)


def test_a_mesh_s_contour_is_its_rim_as_seen_from_the_eye():
    vertices = np.concatenate([np.eye(3), -np.eye(3)], 1)
    faces = [(x, y, z)[:: (-1) ** (x + y + z + 1)] for x in (0, 3) for y in (1, 4) for z in (2, 5)]
    unwelded = Mesh(vertices[:, np.ravel(faces)], np.arange(24).reshape(8, 3).T)
    contour = outlines.mesh_contours(unwelded, Pose.identity(), np.array([0, 0, 5.0]))
    assert len(contour) == 4 and not contour[..., 2].any()
    assert len(outlines.mesh_wireframe(unwelded, Pose.identity())) == 12


@pytest.mark.parametrize("snapshot", [Snapshot((), ()), bare_snapshot(1), factored_snapshot()])
@pytest.mark.parametrize("mode", ["aggregate", "particles", "particle"])
def test_every_layer_draws_for_every_kind_of_snapshot(snapshot, mode):
    moment = replace(moment_of(snapshot), trails={"top": STACK.position})
    for draw in (overlay.camera_drawing, overlay.world_drawing):
        drawing = draw(moment, View(mode=mode, layers=LAYERS, particle=5, highlight="top"))
        assert np.isfinite(drawing.segments).all() and drawing.offsets[-1] == len(drawing.segments)
        boxes = {stroke.object: stroke.opacity for stroke, _ in paths(drawing, "boxes")}
        assert boxes == {item.name: 1 if item is TOP else 0.3 for item in snapshot.objects if item.name != "table"}


def test_the_picture_does_not_depend_on_the_world_frame_and_the_grid_is_on_the_table():
    snapshot, view = factored_snapshot(), View(layers=("contacts", "boxes", "detections", "truth"))
    moved = Pose(quaternion.from_rotation_vector(np.array([1.0, 2, 0.5])), np.array([3.0, -2, 7]))
    blocks = tuple(replace(block, poses=moved[None, None] @ block.poses) for block in snapshot.blocks)
    other = moment_of(replace(snapshot, blocks=blocks, T_world_camera=moved @ snapshot.T_world_camera))
    wanted = overlay.camera_drawing(moment_of(snapshot), view).segments
    assert_allclose(overlay.camera_drawing(other, view).segments, wanted, atol=1e-6)
    assert_allclose(moved.inverse().apply(staging.grid(other).reshape(-1, 3).T)[2], 0, atol=1e-9)


def test_colours_follow_names_and_further_instances_get_their_own():
    palette = Palette(Scene((replace(BASE, label="Crate"), TOP)))
    assert [palette.colour(name) for name in ("top#2", "base#2", "top", "base")] == list(OBJECT_COLOURS[3::-1])
    assert [palette.label(name) for name in ("base", "base#2", "top", "x#2")] == ["Crate", "Crate #2", "top", "x#2"]


def test_joint_particles_are_ranked_as_listing_them_all_ranks_them():
    snapshot = factored_snapshot(count=4, extra=0)
    weights = np.random.default_rng(0).normal(size=(3, 4))
    snapshot = replace(snapshot, blocks=tuple(map(lambda b, w: replace(b, log_weights=w), snapshot.blocks, weights)))
    listed = sorted(map(np.prod, product(*(block.weights for block in snapshot.blocks))), reverse=True)
    assert [arrangement.particle(snapshot, rank).probability for rank in range(1, 65)] == pytest.approx(listed)
    own = np.sort(snapshot.blocks[1].weights)[::-1]
    within = [arrangement.particle(snapshot, rank, block=1).probability for rank in range(1, 5)]
    assert within == pytest.approx(listed[0] * own / own[0])


def test_what_is_left_of_a_table_s_edge_is_what_rays_to_it_reach():
    rng, eye = np.random.default_rng(0), np.array([0.1, -2.0, 0.3])
    for _ in range(20):
        centres, sizes = rng.uniform(-1, 1, (3, 4)) * [[1], [1.5], [0.2]], rng.uniform(0.2, 0.6, (3, 4))
        centres[1] = np.where(abs(centres[1] - 0.6) < 0.35, -0.5, centres[1])  # wholly before the edge, or behind it
        edge = np.array([[[-1.5, 0.6, 0], [1.5, 0.6, 0]]])
        pieces = outlines.unhidden(edge, outlines.boxes(Pose.translation(centres), sizes), eye)
        for x in rng.uniform(-1.5, 1.5, 30):
            slabs = (np.array([centres - sizes / 2, centres + sizes / 2]) - eye[:, None]) / ([x, 0.6, 0] - eye)[:, None]
            enters, leaves = slabs.min(0).max(0), slabs.max(0).min(0)
            assert any(a[0] <= x <= b[0] for a, b in pieces) != ((enters < leaves) & (enters < 1)).any()
