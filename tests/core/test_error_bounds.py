"""`error_bounds` against a large Monte Carlo that uses SciPy's rotations, and tries every symmetry on every corner."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.transform import Rotation

from sgcore.geometry import pose_error
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.geometry.symmetry import Symmetry
from sgcore.inference import summaries
from sgcore.inference.error_bounds import error_bounds
from sgcore.scene import SceneObject
from sgcore.snapshot import Block, Snapshot

HALF_TURNS = np.eye(4)
SHAPES = {
    "drill": Shape(np.array([0.18, 0.06, 0.19])),
    "brick": Shape(np.array([0.05, 0.075, 0.2]), symmetry=Symmetry(HALF_TURNS)),
    "can": Shape(np.array([0.07, 0.07, 0.1]), symmetry=Symmetry(HALF_TURNS[:, :2], np.array([0, 0, 1.0]))),
    "askew": Shape(np.array([0.1, 0.08, 0.05]), symmetry=Symmetry(HALF_TURNS[:, ::3], pivot=np.array([0.004, 0, 0]))),
}


def rotations_of(wxyz):
    return Rotation.from_quat(wxyz.T, scalar_first=True)


def symmetries_of(shape):
    turns = rotations_of(shape.symmetry.turns)
    if shape.symmetry.axis is None:
        return list(turns)
    spins = Rotation.from_rotvec(np.outer(np.radians(range(0, 360, 6)), shape.symmetry.axis))
    return [turn * spin for turn in turns for spin in spins]


def random_belief(shape, rng, count):
    """Hypotheses of one object, each long along a viewing ray, with its rotation correlated with its position."""
    scale = 10 ** rng.uniform(-2.3, -1.5)
    centre, ray = Rotation.random(rng=rng), Rotation.random(rng=rng).as_matrix()
    turns = Rotation.from_rotvec(rng.normal(0, 5 * scale, (count, 3))) * centre
    symmetries = symmetries_of(shape)
    flipped = turns * Rotation.concatenate([symmetries[index] for index in rng.integers(len(symmetries), size=count)])
    positions = rng.normal(0, scale / 2, (count, 3)) + turns.apply(shape.symmetry.pivot)
    positions -= flipped.apply(shape.symmetry.pivot)
    covariances = []
    for turn in turns:
        deviations = scale * rng.uniform(0.5, 2) * np.r_[0.2, 0.2, 1, rng.uniform(1, 12, 3)]
        root = np.kron(np.eye(2), ray) @ np.diag(deviations) @ (np.eye(6) + rng.normal(0, 0.2, (6, 6)))
        if shape.symmetry.axis is not None:
            axis = turn.apply(shape.symmetry.axis)
            root[3:] -= np.outer(axis, axis @ root[3:])
        covariances.append(root @ root.T)
    poses = Pose(flipped.as_quat(scalar_first=True).T, positions.T)[None]
    block = Block(np.array([0]), rng.normal(0, 2, count), poses, covariances=np.stack(covariances, -1)[:, :, None])
    return Snapshot((SceneObject("it", shape, "it"),), (block,))


def monte_carlo(snapshot, mean, rng, draws=20_000):
    (block,), shape = snapshot.blocks, snapshot.objects[0].shape
    counts = rng.multinomial(draws, block.weights)
    covariances = np.zeros((len(counts), 6, 6)) if block.covariances is None else block.covariances[:, :, 0].T
    errors = np.concatenate(
        [rng.multivariate_normal(np.zeros(6), *each) for each in zip(covariances, counts, strict=True)]
    )
    matrices = (
        Rotation.from_rotvec(errors[:, 3:]) * rotations_of(block.poses.wxyz[:, 0].repeat(counts, 1))
    ).as_matrix()
    centres = block.poses.position[:, 0].repeat(counts, 1).T + errors[:, :3]
    reported = rotations_of(mean.wxyz[:, 0]).apply(shape.corners.T) + mean.position[:, 0]
    least, pivot = np.inf, shape.symmetry.pivot
    for symmetry in symmetries_of(shape):
        corners = symmetry.apply(shape.corners.T - pivot) + pivot
        apart = (matrices.reshape(-1, 3) @ corners.T).reshape(-1, 3, 8) + centres[..., None] - reported.T
        least = np.minimum(least, np.einsum("nic,nic->nc", apart, apart).max(1))
    return np.sqrt(np.quantile(least, 0.9))


def bound_of(snapshot):
    return error_bounds(snapshot, summaries.mean_poses(snapshot))


@pytest.mark.parametrize("name", SHAPES)
def test_the_bound_of_a_mixture_is_close_to_a_large_monte_carlo(name):
    rng, ratios = np.random.default_rng(7), []
    for count in (1, 1, 2, 3, 5, 8, 12, 12):
        snapshot = random_belief(SHAPES[name], rng, count)
        ratios.append(bound_of(snapshot)[0] / monte_carlo(snapshot, summaries.mean_poses(snapshot), rng))
    assert ratios == pytest.approx(np.ones(8), abs=0.07)
    assert np.abs(np.log(ratios)).mean() < 0.03


@pytest.mark.parametrize("name", SHAPES)
def test_the_bound_of_weighted_points_is_their_quantile(name):
    rng = np.random.default_rng(8)
    snapshot = random_belief(SHAPES[name], rng, 1000)
    block = replace(snapshot.blocks[0], covariances=None, log_weights=rng.normal(0, 1, 1000))
    snapshot = replace(snapshot, blocks=(block,))
    expected = monte_carlo(snapshot, summaries.mean_poses(snapshot), rng)
    assert bound_of(snapshot)[0] == pytest.approx(expected, rel=0.03)


def shifted(offsets, weights, deviation):
    poses = Pose.translation(np.outer([1, 0, 0], offsets))[None]
    covariances = np.multiply.outer(np.diag([1, 1, 1, 0, 0, 0]) * deviation**2, np.ones(poses.shape))
    block = Block(np.array([0]), np.log(weights), poses, covariances=covariances)
    return Snapshot((SceneObject("it", SHAPES["drill"], "it"),), (block,))


def test_an_isotropic_position_has_the_chi_distributions_quantile():
    assert bound_of(shifted([0], [1], 0.01))[0] == pytest.approx(0.01 * stats.chi(3).ppf(0.9), rel=0.03)
    assert bound_of(shifted([0], [1], 0))[0] == 0


def test_a_far_hypothesis_sets_the_bound_only_if_it_has_more_than_a_tenth_of_the_weight():
    assert bound_of(shifted([0, 0.1], [0.85, 0.15], 0.001))[0] == pytest.approx(0.1, rel=0.02)
    assert bound_of(shifted([0, 0.1], [0.95, 0.05], 0.001))[0] < 0.004


@pytest.mark.parametrize("name", SHAPES)
def test_moving_the_world_frame_changes_nothing(name):
    rng = np.random.default_rng(9)
    snapshot, turn = random_belief(SHAPES[name], rng, 6), Rotation.random(rng=rng)
    (block,), both = snapshot.blocks, np.kron(np.eye(2), turn.as_matrix())
    T_new_old = Pose(turn.as_quat(scalar_first=True), np.array([3000.0, -20, 1]))
    covariances = np.einsum("ia,ab...,jb->ij...", both, block.covariances, both)
    assert pose_error.rotate_covariances(T_new_old.wxyz, block.covariances) == pytest.approx(covariances)
    moved = replace(block, poses=T_new_old @ block.poses, covariances=covariances)
    assert bound_of(replace(snapshot, blocks=(moved,))) == pytest.approx(bound_of(snapshot), rel=1e-4)


def test_an_objects_bound_does_not_depend_on_the_others():
    rng = np.random.default_rng(10)
    alone = [random_belief(shape, rng, count) for shape in SHAPES.values() for count in (1, 7)]
    alone[3] = replace(alone[3], blocks=(replace(alone[3].blocks[0], covariances=None),))
    blocks = tuple(replace(each.blocks[0], objects=np.array([index])) for index, each in enumerate(alone))
    together = Snapshot(tuple(each.objects[0] for each in alone), blocks[::-1])
    assert bound_of(together) == pytest.approx([bound_of(each)[0] for each in alone], rel=1e-5)


def test_a_singular_covariance_in_single_precision_has_a_square_root():
    factors = np.random.default_rng(11).normal(size=(500, 6, 4)) * np.c_[[1e-3, 1e-3, 1e-2, 0.1, 0.1, 0]]
    covariances = (factors @ factors.mT).astype(np.float32)
    roots = pose_error.square_roots(covariances.T.astype(float)).transpose(2, 0, 1)
    assert roots @ roots.mT == pytest.approx(covariances, rel=1e-3, abs=1e-7)
