"""The `default` preset's equations against finite differences, closed forms and numerical integration."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

from sgcore.geometry.pose import Pose
from sgcore.geometry.symmetry import Symmetry
from sgcore.models.tracker import constants, motion, noise
from sgcore.models.tracker.camera import CAMERA_SIZE, COMMON_BIAS, POSE, Camera, displace_camera
from sgcore.models.tracker.hypotheses import AT_REST, BIAS, DRIFT, MODES, OFFSET, POSITION, STATE_SIZE
from sgcore.models.tracker.known_bias import with_errors, without_known_bias
from sgcore.models.tracker.likelihood import Likelihood
from sgcore.models.tracker.measurement import Measurement, student_fit
from sgcore.models.tracker.settings import ClassSettings, TrackerSettings
from sgcore.models.tracker.sources import Rows
from sgcore.models.tracker.viewpoints import ViewpointPrior
from sgcore.observation import Detections
from sgcore.probability.gaussians import Gaussians
from sgcore.scene import Scene
from tests.core.stage import SCENE, Shoot, garbage, matrix, still_life, tracker

SETTINGS = TrackerSettings()
T_SCENE_CAMERA = matrix((0.3, -1, 2), (1, -0.5, 2))
T_SCENE_BOX = T_SCENE_CAMERA @ matrix((0.5, -0.3, 1.7), (0.4, 2, -1))
CAMERA = Camera.first(Pose.from_matrix(T_SCENE_CAMERA), np.array([[-0.2, 0.1, 1.2]]), 1e-3, SETTINGS)
MEASUREMENT = Measurement.at(Pose.from_matrix(T_SCENE_BOX[None]), CAMERA)


def jacobian(function, size):
    """By central differences at zero, with the arguments along the last axis."""
    return np.stack([(function(step) - function(-step)) / 2e-6 for step in 1e-6 * np.eye(size)], -1)


def displaced(pose, offset):
    """Shifted by the first three numbers, and turned about its own centre by the others, in the scene's axes."""
    result = pose.copy()
    result[:3, :3] = Rotation.from_rotvec(offset[3:]).as_matrix() @ pose[:3, :3]
    result[:3, 3] += offset[:3]
    return result


def offset_between(start, end):
    return np.append(end[:3, 3] - start[:3, 3], Rotation.from_matrix(end[:3, :3] @ start[:3, :3].T).as_rotvec())


def ray_axes(position):
    """As columns: right, down and along the ray to a position in the camera's frame."""
    along = position / np.linalg.norm(position)
    down = np.cross(along, (1, 0, 0))
    down /= np.linalg.norm(down)
    return np.column_stack([np.cross(down, along), down, along])


def detect(x, c):
    """The (2, 3) channels of the detection that the model makes of a (2, STATE_SIZE) state and a camera's state."""
    camera = displace_camera(CAMERA.T_scene_camera, c[POSE], CAMERA.pivot).matrix()
    seen = np.linalg.inv(camera) @ displaced(T_SCENE_BOX, x[:, OFFSET].ravel())
    shift, turn = (x[:, DRIFT] + x[:, BIAS]) @ ray_axes(seen[:3, 3]).T
    seen = displaced(seen, np.append(shift * np.linalg.norm(seen[:3, 3]), turn))
    seen[:3, 3] *= np.exp(c[COMMON_BIAS])
    return MEASUREMENT.y(np.array([0]), Pose.from_matrix((T_SCENE_CAMERA @ seen)[None]), np.zeros(1))[0]


def test_the_jacobian_of_a_detection_by_the_objects_state():
    numerical = jacobian(lambda x: detect(x.reshape(2, -1), np.zeros(CAMERA_SIZE)), 2 * STATE_SIZE)
    expected = np.einsum("pq,pcs->pcqs", np.eye(2), MEASUREMENT.H[0])
    assert numerical.reshape(expected.shape) == pytest.approx(expected, abs=1e-6)


def test_the_jacobian_of_a_detection_by_the_cameras_state():
    numerical = jacobian(lambda c: detect(np.zeros((2, STATE_SIZE)), c), CAMERA_SIZE)
    assert numerical == pytest.approx(MEASUREMENT.J[0], abs=1e-6)


def test_the_apparent_motion_is_what_a_displaced_camera_sees():
    def apparent(step):
        camera = displace_camera(CAMERA.T_scene_camera, step, CAMERA.pivot).matrix()
        return offset_between(T_SCENE_BOX, T_SCENE_CAMERA @ np.linalg.inv(camera) @ T_SCENE_BOX)

    assert jacobian(apparent, 6) == pytest.approx(
        CAMERA.apparent_motion(T_SCENE_BOX[None, :3, 3]).reshape(6, 6), abs=1e-6
    )


def test_a_known_bias_shifts_in_the_rays_axes_and_turns_in_the_objects():
    pose = garbage(0)

    def reported(errors):
        return offset_between(pose, with_errors(Pose.from_matrix(pose[None]), errors[None]).matrix()[0])

    expected = np.zeros((6, 6))
    expected[:3, :3] = ray_axes(pose[:3, 3]) * np.linalg.norm(pose[:3, 3])
    expected[3:, 3:] = pose[:3, :3]
    assert jacobian(reported, 6) == pytest.approx(expected, abs=1e-6)


def test_a_known_bias_is_taken_off_by_class():
    truth = Pose.from_matrix(np.array([garbage(0), garbage(1)]))
    errors = np.array([[0.01, -0.02, 0.05, 0, 0, 0], [0.01, -0.02, -0.08, 0.1, 0.2, -0.3]])
    classes = {"tin": ClassSettings(bias_depth=-0.08, turn_x=0.1, turn_y=0.2, turn_z=-0.3)}
    settings = TrackerSettings(bias_right=0.01, bias_down=-0.02, bias_depth=0.05, classes=classes)
    found = Detections(("crate", "tin"), np.ones(2), with_errors(truth, errors))
    assert without_known_bias(found, settings).poses.matrix() == pytest.approx(truth.matrix(), abs=2e-4)


@pytest.mark.parametrize("seconds", [1e-4, 1 / 30, 3, 1e7])
def test_transition_matrices_are_stochastic(seconds):
    p_moving = np.array([1e-12, 0.3, 0.95])
    Pi = motion.transitions(seconds, p_moving, SETTINGS)
    assert Pi.min() >= 0
    assert Pi.sum(-2) == pytest.approx(1)


def test_in_the_long_run_an_object_moves_for_its_share_of_the_time():
    Pi = motion.transitions(1 / 30, np.array(0.2), SETTINGS)
    assert np.linalg.matrix_power(Pi, 10**5)[AT_REST] == pytest.approx(0.8)


def crate_after(frames, scene=SCENE):
    """The filter's belief about a lone crate."""
    causal = tracker(scene)
    state = causal.model.start()
    for observation in Shoot(lambda _: still_life()[:1], range(frames)).observations():
        state = causal.step(state, observation)
    return state.filtered


@pytest.mark.parametrize("mode", range(1, MODES))
def test_a_moving_mode_is_predicted_as_white_acceleration(mode):
    seconds = 0.2
    rng = np.random.default_rng(mode)
    hypotheses = crate_after(1).hypotheses
    mean = rng.normal(0, 0.1, STATE_SIZE)
    root = rng.normal(0, 0.01, (STATE_SIZE, STATE_SIZE))
    loadings = rng.normal(size=(STATE_SIZE, 2))
    x = Gaussians(*(np.tile(each, (1, 2, MODES) + (1,) * each.ndim) for each in (mean, root @ root.T, loadings)))
    diameters = np.array([0.3])
    before = replace(hypotheses, x=x, mu=np.tile(np.eye(MODES)[mode], (1, 2, 1)))
    after = motion.predict(before, seconds, np.full((1, 2), 0.3), diameters, SETTINGS)

    # Van Loan's method, from the continuous model: the offset's derivative is the rate, and the rate's is white noise.
    derivative = np.zeros((STATE_SIZE, STATE_SIZE))
    derivative[:3, 3:6] = np.eye(3)
    intensity = np.zeros((STATE_SIZE, STATE_SIZE))
    intensity[3:6, 3:6] = np.eye(3) * motion.agilities(diameters, SETTINGS)[0, POSITION, mode] ** 2
    exponential = expm(seconds * np.block([[-derivative, intensity], [0 * derivative, derivative.T]]))
    F = exponential[STATE_SIZE:, STATE_SIZE:].T
    Q = F @ exponential[:STATE_SIZE, STATE_SIZE:]

    predicted = after.x[0, POSITION, mode]
    moved = predicted.m.copy()
    moved[OFFSET] += after.position[0] - before.position[0]
    assert moved == pytest.approx(F @ mean)
    assert F @ root @ root.T @ F.T + Q == pytest.approx(predicted.P)
    assert F @ loadings == pytest.approx(predicted.L)


def test_the_prior_of_a_cameras_tilt_integrates_to_one():
    """Over all rotations at one place, it must average to the same with a table as without."""
    turns = Rotation.random(400_000, random_state=0)
    cameras = Pose(turns.as_quat()[:, [3, 0, 1, 2]].T, turns.apply([0, 0, -1.0]).T)  # each looks at the origin
    prior = ViewpointPrior(np.zeros(3), 1.0, np.array([0, -0.6, -0.8]), np.eye(3), SETTINGS)
    log_ratios = prior.log_density(cameras) - replace(prior, up=None).log_density(cameras)
    assert np.exp(log_ratios).mean() == pytest.approx(1, abs=0.1)


def test_the_density_of_an_innovation_is_students_across_the_ray_times_students_along_it():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(3, 3))
    S = root @ root.T
    innovations = 2 * rng.normal(size=(20, 3))
    slope = np.linalg.solve(S[:2, :2], S[:2, 2])
    across = stats.multivariate_t(shape=S[:2, :2], df=5).pdf(innovations[:, :2])
    along = stats.t.pdf(innovations[:, 2], 5, innovations[:, :2] @ slope, np.sqrt(S[2, 2] - slope @ S[:2, 2]))
    densities, _ = student_fit(innovations, np.tile(S, (20, 1, 1)), 5)
    np.testing.assert_allclose(densities, across * along)


def test_the_density_of_an_innovation_integrates_to_one():
    S = np.array([[1, 0.3, 0.5], [0.3, 2, -1], [0.5, -1, 4]])
    proposal = stats.multivariate_t(shape=S, df=2, seed=0)
    innovations = proposal.rvs(50_000)
    densities, _ = student_fit(innovations, np.tile(S, (len(innovations), 1, 1)), 5)
    assert np.mean(densities / proposal.pdf(innovations)) == pytest.approx(1, abs=0.01)


HALF_TURNS = np.eye(4)  # the identity, and a half turn about each axis


@pytest.mark.parametrize(
    "symmetry",
    [Symmetry(), Symmetry(HALF_TURNS), Symmetry(axis=np.eye(3)[2]), Symmetry(HALF_TURNS[:, :2], np.eye(3)[2])],
    ids=["none", "box", "cone", "cylinder"],
)
def test_the_density_of_a_good_detection_integrates_to_one_over_poses(symmetry, monkeypatch):
    """By importance sampling: positions from about the track, and rotations from about each pose that looks alike."""
    count = 10_000
    rng = np.random.default_rng(0)
    crate = SCENE.objects[0]
    scene = Scene((replace(crate, shape=replace(crate.shape, symmetry=symmetry)),))
    state = crate_after(5, scene)
    assert len(state.hypotheses) == 1
    centre = (state.camera.T_scene_camera.inverse() @ state.hypotheses.poses).matrix()[0]

    shifts = stats.multivariate_t(shape=np.diag([0.004, 0.004, 0.02]) ** 2, df=2, seed=rng)
    offsets = shifts.rvs(count)
    positions = centre[:3, 3] + offsets @ ray_axes(centre[:3, 3]).T
    free_axes = 3 if symmetry.axis is None else 2
    tilts = stats.multivariate_t(shape=0.05**2 * np.eye(free_axes), df=3, seed=rng)
    turns = np.zeros((count, 3))
    turns[:, :free_axes] = tilts.rvs(count)
    spins = rng.uniform(0, 2 * np.pi, (count, 1)) * np.eye(3)[2] * (symmetry.axis is not None)
    alike = Rotation.from_quat(rng.choice(symmetry.turns.T, count), scalar_first=True)
    rotations = Rotation.from_matrix(centre[:3, :3]) * Rotation.from_rotvec(turns) * Rotation.from_rotvec(spins) * alike
    # The turns are small, so rotation vectors measure volume well. All rotations together have 8π².
    proposal = shifts.pdf(offsets) * tilts.pdf(turns[:, :free_axes]) / symmetry.turns.shape[1]
    proposal /= 1 if symmetry.axis is None else 2 * np.pi

    monkeypatch.setattr("sgcore.models.tracker.likelihood.NEAREST_DETECTIONS", count)
    found = Detections(("crate",) * count, np.ones(count), Pose(rotations.as_quat(scalar_first=True).T, positions.T))
    rows, _ = Rows.of(found, state.detector, state.tracks, scene)
    f = Likelihood.of(state.hypotheses, state.tracks, state.camera, rows, state.variances[:, noise.WHITE], SETTINGS).f
    clutter = 1 / (constants.POSITION_VOLUME * np.linalg.norm(positions, axis=1) ** 3 * 8 * np.pi**2)
    assert np.mean(f[0] * clutter / proposal) == pytest.approx(1, abs=0.05)
