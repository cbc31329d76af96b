"""On scenes drawn from its own model, the `default` preset is right about as often as it says."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sgcore.geometry.pose import Pose
from sgcore.models.tracker import motion
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.observation import Detections, Observation
from tests.core.stage import SIZES, Shoot, bounds, corner_error, garbage, poses, rearranged, tracker

SETTINGS = TrackerSettings()
SECONDS = 1 / 30


class DrawnDetector:
    """One object's errors in the axes of its ray: Student's t, a drift and a bias, at the settings' first guesses."""

    def __init__(self, rng, common_bias):
        self.rng = rng
        self.common_bias = common_bias
        self.white = np.repeat([SETTINGS.noise_sideways, SETTINGS.noise_depth, SETTINGS.noise_rotation], [2, 1, 3])
        biases = [SETTINGS.sigma_bias_sideways, SETTINGS.sigma_bias, SETTINGS.sigma_bias_rotation]
        self.deviations = np.array([SETTINGS.drift_ratio * self.white, np.repeat(biases, [2, 1, 3])])
        self.lasting = rng.normal(0, self.deviations)

    def detect(self, pose, view):
        """The next frame's detection of a pose in the camera's frame, after that change of viewpoint in radians."""
        fading = [SECONDS / SETTINGS.drift_seconds + view / SETTINGS.drift_view, view / SETTINGS.bias_view]
        kept = np.exp(-np.outer(fading, np.ones(6)))
        kept[1, 2] = 1  # the bias in depth lasts for ever
        self.lasting = kept * self.lasting + np.sqrt(1 - kept**2) * self.rng.normal(0, self.deviations)
        precisions = np.repeat(self.rng.chisquare(SETTINGS.tail, 4) / SETTINGS.tail, [2, 1, 2, 1])
        errors = self.lasting.sum(0) + self.rng.normal(0, self.white) / np.sqrt(precisions)

        distance = np.linalg.norm(pose[:3, 3])
        ray, _ = Rotation.align_vectors(pose[:3, 3] / distance, (0, 0, 1))
        detected = np.eye(4)
        detected[:3, 3] = distance * np.exp(errors[2] + self.common_bias) * ray.apply([*errors[:2], 1])
        detected[:3, :3] = Rotation.from_rotvec(ray.apply(errors[3:])).as_matrix() @ pose[:3, :3]
        return detected


def drawn_path(rng, start, diameter, p_moving, frames):
    """Poses that rest, or move on one of the ladder's three gentlest rungs, which keep them in view."""
    agilities = motion.agilities(np.array([diameter]), SETTINGS)[0]
    pose = start
    velocity = np.zeros((2, 3))
    for frame in range(frames):
        if frame == 0 or rng.random() < SETTINGS.stop_rate * SECONDS:
            mode = rng.integers(1, 4) if rng.random() < p_moving else 0
        earlier = velocity
        velocity = (velocity + rng.normal(0, agilities[:, mode, None] * np.sqrt(SECONDS), (2, 3))) * (mode > 0)
        shift, turn = SECONDS * (earlier + velocity) / 2
        pose = pose.copy()
        pose[:3, 3] += shift
        pose[:3, :3] = Rotation.from_rotvec(turn).as_matrix() @ pose[:3, :3]
        yield pose


def drawn_scene(seed, p_moving, extrinsics, frames=30):
    """The observations, and each frame's true poses in the camera's frame, of objects that start on a table."""
    rng = np.random.default_rng(seed)
    shoot = Shoot(orbit=0.01)
    common_bias = rng.normal(0, SETTINGS.common_ratio * SETTINGS.sigma_bias)
    detectors = {kind: DrawnDetector(rng, common_bias) for kind in SIZES}
    paths = {
        kind: drawn_path(rng, pose, np.linalg.norm(SIZES[kind]), p_moving, frames) for kind, pose in rearranged(seed)
    }
    observations, truths = [], []
    for frame in range(frames):
        camera = shoot.camera(frame)
        travel = np.linalg.norm((camera - shoot.camera(frame - 1))[:3, 3])
        truth = {kind: np.linalg.inv(camera) @ next(path) for kind, path in paths.items()}
        rows = [detectors[kind].detect(pose, travel / np.linalg.norm(pose[:3, 3])) for kind, pose in truth.items()]
        found = Detections.canonical(list(truth), np.ones(len(rows)), Pose.from_matrix(np.array(rows)))
        observations.append(
            Observation(frame, frame * SECONDS, found, Pose.from_matrix(camera) if extrinsics else None)
        )
        truths.append(truth)
    return observations, truths


@pytest.mark.parametrize(
    ("p_moving", "extrinsics", "sweeps"),
    [(0, True, 0), (0, True, 1), (0, False, 1), (0.5, True, 1)],
    ids=["no-contacts", "resting", "no-extrinsics", "moving"],
)
def test_error_90_covers_about_nine_errors_in_ten(p_moving, extrinsics, sweeps):
    covered = []
    for seed in range(16):
        observations, truths = drawn_scene(seed, p_moving, extrinsics)
        snapshots = list(tracker(sweeps=sweeps).run(observations))
        for snapshot, truth in zip(snapshots[1::4], truths[1::4], strict=True):
            believed, bound = poses(snapshot), bounds(snapshot)
            covered += [corner_error(kind, believed[kind], pose) < bound[kind] for kind, pose in truth.items()]
    assert 0.8 < np.mean(covered) < 0.97


def test_existence_is_calibrated():
    """Copies of a tin turn up at random among clutter, and are missed now and then."""
    claims, outcomes = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        tins = [(garbage(rng.integers(2**32)), DrawnDetector(rng, 0), first) for first in (0, *rng.integers(0, 25, 3))]
        causal = tracker(sweeps=0)
        state = causal.model.start()
        for frame in range(25):
            present = [(pose, detector) for pose, detector, first in tins if first <= frame]
            rows = [detector.detect(pose, 0) for pose, detector in present if rng.random() < 0.85]
            rows += [garbage(rng.integers(2**32)) for _ in range(rng.poisson(0.5))]
            matrices = np.reshape(rows, (-1, 4, 4))
            found = Detections.canonical(["tin"] * len(rows), np.ones(len(rows)), Pose.from_matrix(matrices))
            state = causal.step(state, Observation(frame, frame * SECONDS, found, Pose.identity()))
            snapshot = causal.model.snapshot(state)
            for index, block in enumerate(snapshot.blocks):
                if snapshot.objects[index].kind == "tin":
                    believed = block.poses[0, int(block.weights.argmax())].matrix()
                    claims.append(snapshot.existence[index])
                    outcomes.append(any(corner_error("tin", believed, pose) < 0.2 for pose, _ in present))
    claims, outcomes = np.array(claims), np.array(outcomes)
    for low, high, tolerance in ((0, 0.2, 0.1), (0.2, 0.8, 0.2), (0.8, 1.01, 0.05)):
        chosen = (low <= claims) & (claims < high)
        assert chosen.sum() > 20
        assert outcomes[chosen].mean() == pytest.approx(claims[chosen].mean(), abs=tolerance), (low, high)
