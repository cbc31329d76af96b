"""The metrics against their definitions, written out the slow way."""

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.spatial.transform import Rotation

from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Mesh, Shape
from sgcore.geometry.symmetry import Symmetry
from sgcore.learning.metrics import calibration, structure
from sgcore.learning.metrics.pairing import pairs
from sgcore.learning.metrics.poses import Surface, area_under_curve, mean_recall

CAMERA = Camera(600, 620, 320, 240, 640, 480)
PIVOT = np.array([0.01, -0.005, 0.002])
FLIP = np.array([[1.0, 0], [0, 1], [0, 0], [0, 0]])
SYMMETRIES = {
    "none": Symmetry(),
    "flip": Symmetry(FLIP, pivot=PIVOT),
    "spin and flip": Symmetry(FLIP, np.array([0.0, 0, 1]), PIVOT),
}


def matrices(rotations, positions):
    found = np.tile(np.eye(4), (len(rotations), 1, 1))
    found[:, :3, :3], found[:, :3, 3] = rotations.as_matrix(), positions
    return found


def group(symmetry, steps):
    angles = np.linspace(0, 2 * np.pi, steps, endpoint=False) if symmetry.axis is not None else [0]
    turns = Rotation.from_quat(symmetry.turns.T, scalar_first=True)
    rotations = Rotation.concatenate([Rotation.from_rotvec(np.outer(angles, [0, 0, 1])) * turn for turn in turns])
    return matrices(rotations, symmetry.pivot - rotations.apply(symmetry.pivot))


def placed(matrix, points):
    return points.T @ matrix[..., :3, :3].mT + matrix[..., None, :3, 3]


def pixels(points):
    return points[..., :2] / points[..., 2:] * [CAMERA.fx, CAMERA.fy]


@pytest.fixture(params=SYMMETRIES)
def surface(request):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(3, 900))
    points *= np.array([[0.04], [0.05], [0.09]]) / np.linalg.norm(points, axis=0)
    return Surface(
        Shape(np.ptp(points, axis=1), symmetry=SYMMETRIES[request.param], mesh=Mesh(points, np.zeros((3, 0))))
    )


@pytest.fixture
def truths():
    rng = np.random.default_rng(1)
    return matrices(Rotation.from_quat(rng.normal(size=(12, 4))), rng.normal([0, 0, 0.9], 0.1, (12, 3)))


def test_pose_errors_follow_their_definitions(surface, truths):
    rng, points, alike = np.random.default_rng(2), surface.points, group(surface.shape.symmetry, 360)
    noise = matrices(Rotation.from_rotvec(rng.normal(0, 0.2, (12, 3))), rng.normal(0, 0.015, (12, 3)))
    estimates = truths @ alike[rng.integers(len(alike), size=12)] @ noise
    expected = []
    for estimate, truth in zip(estimates, truths, strict=True):
        given, wanted = placed(estimate, points), placed(truth @ alike, points)
        apart = np.linalg.norm(wanted - given, axis=2)
        corners = placed(truth @ alike, surface.shape.corners) - placed(estimate, surface.shape.corners)
        expected.append(
            [
                apart.mean(1).min(),
                cdist(wanted[apart.mean(1).argmin()], given).min(1).mean(),
                apart[0].mean(),
                apart.max(1).min(),
                np.linalg.norm(pixels(wanted) - pixels(given), axis=2).max(1).min(),
                np.linalg.norm(corners, axis=2).max(1).min(),
            ]
        )
    poses = Pose.from_matrix(estimates), Pose.from_matrix(truths)
    add, adds, plain, mssd, mspd, corner = np.array(expected).T
    tolerance = 1e-9 if surface.shape.symmetry.axis is None else 0.01  # the reference spins by whole degrees
    assert surface.add_and_adds(*poses)[0] == pytest.approx(add, rel=tolerance)
    assert surface.add_and_adds(*poses)[1] == pytest.approx(adds, rel=0.05)  # from a sample of the points
    assert surface.plain_add(*poses) == pytest.approx(plain)
    assert surface.mssd(*poses) == pytest.approx(mssd, rel=tolerance)
    assert surface.mspd(*poses, CAMERA) == pytest.approx(mspd, rel=0.01)
    assert surface.corner_error(*poses) == pytest.approx(corner, rel=tolerance)
    assert surface.diameter == pytest.approx(pdist(points.T).max(), rel=1e-3)


def test_a_symmetric_equivalent_has_no_error(surface, truths):
    alike = group(surface.shape.symmetry, 97)
    poses = Pose.from_matrix(truths @ alike[np.linspace(0, len(alike) - 1, 12, dtype=int)]), Pose.from_matrix(truths)
    errors = [*surface.add_and_adds(*poses), surface.mssd(*poses), surface.corner_error(*poses)]
    assert np.max(errors) < 1e-9 and surface.mspd(*poses, CAMERA).max() < 1e-6


@pytest.mark.parametrize("size", [(0.1, 0.2, 0.3), (0.2, 0.1, 0), (1, 0.001, 0.001)])
def test_a_box_stands_in_for_a_missing_mesh(size):
    surface, truth = Surface(Shape(np.array(size, float))), Pose.translation(np.array([[0.0], [0], [1]]))
    shifted = Pose.translation(np.array([[0.0], [0.03], [1.04]]))
    assert surface.diameter == pytest.approx(np.linalg.norm(size))
    assert surface.mssd(shifted, truth) == pytest.approx([0.05]) == surface.add_and_adds(shifted, truth)[0]
    assert surface.mspd(Pose.translation(-truth.position), truth, CAMERA) == [np.inf]  # behind the camera


def test_the_area_and_the_recall():
    errors = np.array([0, 0.013, 0.05, 0.2, np.inf])
    curve = [(errors < threshold).mean() for threshold in np.linspace(0, 0.1, 10_001)]
    assert area_under_curve(errors, 0.1) == pytest.approx(np.mean(curve), abs=1e-3)
    assert mean_recall(np.array([0, 12, 50, np.inf])) == pytest.approx((1 + 0.8) / 4)


def test_edit_distances_are_symmetric_differences_over_all_pairs_of_trees():
    names = ["a", "b", "c"]
    graphs = [dict(zip(names, each, strict=True)) for each in itertools.product([*names, "table", "world"], repeat=3)]
    trees = [g for g in graphs if all(g.get(g.get(g[name])) not in names for name in names)]
    assert len(trees) == 2 * 5**2
    for guess, truth in itertools.product(trees, repeat=2):
        supports = {child: [parent] for child, parent in truth.items()}
        edges = [{edge for edge in tree.items() if edge[1] != "world"} for tree in (guess, truth)]
        assert sum(structure.directed_distances(guess, supports).values()) == len(edges[0] ^ edges[1])
        undirected = set(map(frozenset, edges[0])) ^ set(map(frozenset, edges[1]))
        assert sum(structure.undirected_distances(guess, supports).values()) == len(undirected)


def test_a_bridging_object_rests_rightly_on_either_support():
    supports = {"a": ["table"], "b": ["table"], "plank": ["a", "b"]}
    for parent, wrong in {"a": 0, "b": 0, "table": 2, "world": 1}.items():
        guess = {"a": "table", "b": "table", "plank": parent}
        for distances in (structure.directed_distances, structure.undirected_distances):
            assert distances(guess, supports) == {"a": 0, "b": 0, "plank": wrong}
    forecast = structure.Forecast.of({"a": 0.3, "b": 0.3, "table": 0.4}, supports["plank"])
    assert (forecast.brier, forecast.confidence, forecast.is_right) == (pytest.approx(0.32), 0.6, True)


def test_calibration_tells_honest_doubt_from_overconfidence():
    rng = np.random.default_rng(0)
    roots = rng.normal(0, 0.01, (20_000, 3, 3))
    misses, covariances = (roots @ rng.normal(size=(20_000, 3, 1)))[..., 0], roots @ roots.mT
    assert (calibration.credible_levels(misses, covariances) < 0.9).mean() == pytest.approx(0.9, abs=0.01)
    assert (calibration.credible_levels(2 * misses, covariances) < 0.9).mean() < 0.4
    confidences, draws = rng.uniform(0.5, 1, (2, 20_000)) * [[1], [2]] - [[0], [1]]
    assert calibration.calibration_error(calibration.reliability(confidences, draws < confidences)) < 0.01
    table = calibration.reliability(confidences, draws < confidences - 0.2)
    assert calibration.calibration_error(table) == pytest.approx(0.2, abs=0.01)


def test_pairing_is_not_greedy_and_no_wild_estimate_drags_it():
    def on_a_line(*places):
        return [(place, 0, 0) for place in places]

    assert pairs(on_a_line(0, 1), on_a_line(0.6, 1.7), 0.8) == [(0, 0, True), (1, 1, True)]
    assert pairs(on_a_line(0, 1), on_a_line(0.1, -50), 0.5) == [(0, 0, True), (1, 1, False)]
    assert pairs(on_a_line(0), [], 1) == []
