import numpy as np
import pytest

from sgcore.geometry import quaternion
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry
from sgcore.inference import summaries
from sgcore.inference.resampling import systematic
from sgcore.scene import SceneObject
from sgcore.snapshot import Block, Snapshot

BOX = SceneObject("box", Shape(np.full(3, 0.1)), "box")


def one_object(item, turns, positions, weights, **more):
    poses = Pose(quaternion.from_rotation_vector(np.array(turns, float).T), np.array(positions, float).T)
    return Snapshot((item,), (Block(np.array([0]), np.log(weights), poses[None], **more),))


def test_the_mean_is_of_the_heavier_mode_and_the_spread_of_both():
    positions = [(0, 0, 0), (0.01, 0, 0), (1, 0, 0)]
    snapshot = one_object(BOX, [(0, 0, 0.1), (0, 0, -0.1), (3, 0, 0)], positions, [0.3, 0.3, 0.4])
    mean = summaries.mean_poses(snapshot)
    assert mean.position.ravel() == pytest.approx([0.005, 0, 0])
    assert mean.wxyz.ravel() == pytest.approx([1, 0, 0, 0])
    assert summaries.spread(snapshot, mean).covariances[0, 0, 0] == pytest.approx(0.6 * 0.005**2 + 0.4 * 0.995**2)


def test_a_broad_cloud_is_one_mode():
    positions = np.random.default_rng(0).normal(0, 0.3, (500, 3))
    snapshot = one_object(BOX, np.zeros((500, 3)), positions, np.ones(500))
    assert summaries.mean_poses(snapshot).position.ravel() == pytest.approx(positions.mean(0))


def test_a_spinning_can_has_a_steady_mean_and_its_own_covariance():
    can = SceneObject("can", Shape(np.full(3, 0.1), symmetry=Symmetry(axis=np.array([0, 0, 1.0]))), "can")
    own = np.tile(np.diag([1.0, 1, 1, 0, 0, 0])[..., None, None], (1, 1, 1, 3))
    snapshot = one_object(
        can, np.outer([0, 2, 4], [0, 0, 1]), np.outer([0, 3, 6], [1e-3, 0, 0]), np.ones(3), covariances=own
    )
    mean = summaries.mean_poses(snapshot)
    assert mean.position.ravel() == pytest.approx([0.003, 0, 0])
    assert summaries.spread(snapshot, mean).angles == pytest.approx([0], abs=1e-7)
    assert summaries.spread(snapshot, mean).covariances[..., 0] == pytest.approx(np.diag([1 + 6e-6, 1, 1]))


def test_independent_blocks_multiply_and_a_cycle_is_no_structure():
    blocks = (
        Block(np.array([0]), np.log([0.6, 0.1, 0.3]), Pose.identity(1, 3), np.array([[1, 1, WORLD]])),
        Block(np.array([1]), np.log([0.8, 0.2]), Pose.identity(1, 2), np.array([[0, WORLD]])),
    )
    snapshot = Snapshot((BOX, BOX), blocks)
    found = summaries.likeliest_structures(snapshot, 9)
    assert [each.parents for each in found] == [(WORLD, 0), (1, WORLD), (WORLD, WORLD)]
    assert [each.probability for each in found] == pytest.approx([0.24, 0.14, 0.06])
    assert summaries.parent_probabilities(snapshot) == pytest.approx(np.array([[0, 0.7, 0.3], [0.8, 0, 0.2]]))
    assert summaries.given_structure(snapshot, (1, WORLD)).blocks[0].weights == pytest.approx([6 / 7, 1 / 7, 0])


def test_what_a_tentative_object_rests_on_is_summed_out_of_structures():
    blocks = (
        Block(np.array([0]), np.log([0.7, 0.3]), Pose.identity(1, 2), np.array([[WORLD, 1]])),
        Block(np.array([1]), np.log([0.6, 0.4]), Pose.identity(1, 2), np.array([[0, WORLD]])),
    )
    snapshot = Snapshot((BOX, BOX), blocks, existence=np.array([1, 0.2]))
    found = summaries.likeliest_structures(snapshot, 9)
    assert [each.parents for each in found] == [(WORLD, WORLD), (1, WORLD)]
    assert [each.probability for each in found] == pytest.approx([0.7, 0.3])
    assert summaries.given_structure(snapshot, (1, WORLD)).blocks[1].weights == pytest.approx([0.6, 0.4])
    assert summaries.parent_probabilities(snapshot)[1] == pytest.approx([0.6, 0, 0.4])


@pytest.mark.parametrize("offset", [0, 0.3, 0.999999])
def test_systematic_resampling_is_within_one_of_the_expected_count(offset):
    weights = np.array([0, 0.31, 0, 0.04, 0.65, 0])
    assert np.abs(np.bincount(systematic(weights, 20, offset), minlength=6) - 20 * weights).max() < 1
