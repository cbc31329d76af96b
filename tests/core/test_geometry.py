import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sgcore.arrays import unit
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.contact import Contact, FacePair, Slack
from sgcore.geometry.graph import WORLD, SceneGraphs, depths, is_tree
from sgcore.geometry.pose import Pose
from sgcore.geometry.resting import clearance, resting
from sgcore.geometry.shape import FACE_NAMES, Mesh, Shape
from sgcore.geometry.symmetry import Symmetry

seeds = given(st.integers(0, 2**32))
quick = settings(max_examples=25, derandomize=True, deadline=None)


def random_poses(rng, *shape):
    return Pose(unit(rng.normal(size=(4, *shape))), rng.normal(size=(3, *shape)))


def scipy_rotation(wxyz):
    return Rotation.from_quat(np.roll(wxyz, -1, 0).T)


@quick
@seeds
def test_quaternions_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    a, b, vectors = unit(rng.normal(size=(4, 7))), unit(rng.normal(size=(4, 7))), rng.normal(size=(3, 7))
    product = scipy_rotation(a) * scipy_rotation(b)
    assert quaternion.to_matrix(quaternion.multiply(a, b)).transpose(2, 0, 1) == pytest.approx(product.as_matrix())
    assert quaternion.rotate(a, vectors).T == pytest.approx(scipy_rotation(a).apply(vectors.T))
    assert quaternion.to_rotation_vector(-a).T == pytest.approx(scipy_rotation(a).as_rotvec())
    assert quaternion.angle_between(quaternion.from_rotation_vector(quaternion.to_rotation_vector(a)), a).max() < 1e-9
    weights = rng.random(7)
    mean = scipy_rotation(quaternion.markley_mean(a, weights))
    assert (mean.inv() * scipy_rotation(a).mean(weights)).magnitude() < 1e-7


@quick
@seeds
def test_a_nearly_orthonormal_matrix_gives_the_nearest_rotation(seed):
    rng = np.random.default_rng(seed)
    matrix = quaternion.to_matrix(unit(rng.normal(size=4))) + rng.uniform(-0.01, 0.01, (3, 3))
    left, _, right = np.linalg.svd(matrix)
    assert quaternion.to_matrix(quaternion.from_matrix(matrix)) == pytest.approx(left @ right, abs=1e-6)


@quick
@seeds
def test_poses_compose_as_matrices_do(seed):
    rng = np.random.default_rng(seed)
    a, b = random_poses(rng, 3, 1), random_poses(rng, 4)
    assert (a @ b).matrix() == pytest.approx(a.matrix() @ b.matrix())
    assert a.inverse().matrix() == pytest.approx(np.linalg.inv(a.matrix()))
    assert Pose.from_matrix(b.matrix()).matrix() == pytest.approx(b.matrix())


def test_a_book_lies_on_a_desk_as_the_scene_file_says():
    faces = [np.array(FACE_NAMES.index(name)) for name in ("+z", "-z")]
    pair = FacePair(np.array([1.2, 0.6, 0.7]), faces[0], np.array([0.24, 0.17, 0.03]), faces[1])
    book = pair.place(Contact.flush(-0.2, 0.1, np.radians(30)))
    assert book.position == pytest.approx([-0.2, 0.1, 0.365])
    assert quaternion.to_rotation_vector(book.wxyz) == pytest.approx([0, 0, np.radians(30)])


@quick
@seeds
def test_contacts_and_trees_lose_nothing_of_absolute_poses(seed):
    rng = np.random.default_rng(seed)
    parents = np.array([[rng.integers(-1, child) for _ in range(5)] for child in range(6)])
    graphs = SceneGraphs(rng.uniform(0.1, 1, (3, 6)), parents, rng.integers(6, size=(2, 6, 5)), random_poses(rng, 6, 5))
    contacts = graphs.face_pairs().measure(graphs.relative_poses())
    rebuilt = SceneGraphs.from_relative(graphs.sizes, parents, graphs.faces, graphs.face_pairs().place(contacts))
    assert rebuilt.poses.matrix() == pytest.approx(graphs.poses.matrix(), abs=1e-7)
    by_contact = Slack(contacts.offset[2], (contacts.offset[:2] ** 2).sum(0), 2 - 2 * contacts.normal[2])
    assert np.array(graphs.slack())[:, graphs.in_contact] == pytest.approx(np.array(by_contact)[:, graphs.in_contact])


def test_trees_are_told_from_cycles():
    parents = np.array([[WORLD, 0, 1, 2], [1, 2, 0, WORLD]]).T
    assert is_tree(parents).tolist() == [True, False]
    assert depths(parents[:, :1]).ravel().tolist() == [0, 1, 2, 3]


@quick
@seeds
def test_the_nearest_symmetric_pose_beats_a_fine_search(seed):
    rng = np.random.default_rng(seed)
    pivot = np.array([0.02, -0.01, 0.03])
    symmetry = Symmetry(np.array([[1.0, 0, 0, 0], [0, 1, 0, 0]]).T, np.array([0, 0, 1.0]), pivot)
    pose, target = random_poses(rng), unit(rng.normal(size=4))
    spins = quaternion.from_rotation_vector(np.outer([0, 0, 1], np.radians(np.arange(360))))
    options = quaternion.multiply(quaternion.multiply(pose.wxyz, symmetry.turns)[..., None], spins)
    nearest = symmetry.nearest_pose(pose, target)
    least = quaternion.angle_between(options, target).min()
    assert least - 0.01 < quaternion.angle_between(nearest.wxyz, target) <= least + 1e-9
    assert nearest.apply(pivot) == pytest.approx(pose.apply(pivot))


def test_distortion_follows_opencv():
    camera = Camera(500, 400, 320, 240, 640, 480, (0.1, 0, 0.01, 0))
    # x = 0.3 and y = 0.4, so r² = 0.25: x' = 1.025·x + 2·0.01·x·y and y' = 1.025·y + 0.01·(r² + 2y²).
    assert camera.project(np.array([0.6, 0.8, 2])) == pytest.approx([320 + 500 * 0.3099, 240 + 400 * 0.4157])


def test_a_box_askew_in_its_axes_rests_on_its_own_faces():
    turn = Rotation.from_rotvec([0.3, 0.2, 0.5]).as_matrix()
    vertices = turn @ Shape(np.array([0.2, 0.1, 0.04])).corners
    triangles = np.array([[0, 1, 2], [4, 5, 6]]).T
    found = resting(Shape(np.ptp(vertices, axis=1), mesh=Mesh(vertices, triangles)))
    faces = np.isfinite(found.log_priors)
    assert np.abs(found.normals[faces] @ turn).max(1) == pytest.approx(np.ones(6), abs=1e-4)
    assert abs(found.normals[0] @ turn[:, 2]) == pytest.approx(1, abs=1e-4)  # the broadest is the likeliest


def test_clearance_is_the_drop_onto_the_lower_shape():
    upper, lower = (resting(Shape(np.array(size))).surface for size in ([0.06, 0.06, 0.04], [0.2, 0.2, 0.1]))
    assert clearance(upper, lower - [0.02, 0, 0.08], 0.015) == pytest.approx((0.01, 0), abs=1e-3)
    assert clearance(upper, lower - [0.115, 0, 0.07], 0.01).overhang > 0.01
    assert clearance(upper, lower - [0.2, 0, 0.07], 0.015) is None
