"""The camera's pose in the scene, and the depth bias that all objects share.

The camera's error is written as a motion of the whole scene: a shift, and a turn about a pivot among the objects. A
camera that circles them then has a steady rate. Without extrinsics that rate is per second. With them it is how fast
they stray, per radian of the camera's travel, so that a fixed camera stays where it is said to be.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sgcore.arrays import Floats, cross_matrices, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.models.tracker.constants import PRIOR_SECONDS, REACH, SELDOM, SIMILAR_VIEW, STRAY_ACROSS, STRAY_VIEW
from sgcore.models.tracker.hypotheses import POSITION
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.probability.gaussians import Factors
from sgcore.probability.scales import likeliest_variance

SHIFT, TURN, POSE, RATES, COMMON_BIAS = slice(0, 3), slice(3, 6), slice(0, 6), slice(6, 12), 12
CAMERA_SIZE = 13


@dataclass(frozen=True, eq=False)
class Camera:
    """The Gaussian c = m + L z. It has no noise of its own, since all of its error is shared with the objects."""

    T_scene_camera: Pose
    given: Pose | None  # the extrinsics of its frame
    pivot: Floats  # (3,)
    distance: float  # of the objects when they were first seen: the unit of its shifts
    m: Floats  # (CAMERA_SIZE,), zero in POSE
    L: Floats  # (CAMERA_SIZE, r)
    common_prior: float  # the variance of COMMON_BIAS that it was made with
    squares: Floats = field(default_factory=lambda: np.zeros(2))  # of its recent rates of shift and turn, and
    count: Floats = field(default_factory=lambda: np.zeros(2))  # how many draws those are worth
    step: float = 0.0  # the last prediction's length, in correlation times of the rates
    frames: int = 0  # in which it could have jumped, and
    jumps: int = 0  # in which it has

    @staticmethod
    def first(given: Pose | None, seen: Floats, common_prior: float, settings: TrackerSettings) -> "Camera":
        """Of the frame that first has detections, at (D, 3) positions in the camera's frame.

        The scene's frame is the world's if there are extrinsics, and else this camera's.
        """
        pose = given or Pose.identity()
        distance = float(np.median(np.linalg.norm(seen, axis=1))) + 1e-9
        L = np.zeros((CAMERA_SIZE, CAMERA_SIZE))
        camera = Camera(pose, given, pose.apply(np.median(seen, 0)), distance, np.zeros(CAMERA_SIZE), L, common_prior)
        L[RATES, RATES] = camera.rate_root(settings)
        L[COMMON_BIAS, COMMON_BIAS] = np.sqrt(common_prior)
        return camera

    @property
    def factors(self) -> int:
        return self.L.shape[1]

    @property
    def origin(self) -> Floats:
        return self.T_scene_camera.position

    @cached_property
    def axes(self) -> Floats:
        """(3, 3), with the camera's axes as columns."""
        return quaternion.to_matrix(self.T_scene_camera.wxyz)

    def p_jump(self, seconds: float, settings: TrackerSettings) -> float:
        """The probability of a jump in a step of that length, by the share of frames that have had one.

        Before any has, a jump is likelier among pictures that are far apart in time. So it is after a long gap.
        """
        first_guess = min(max(seconds / PRIOR_SECONDS, SELDOM), 1 / 2)
        as_before = (self.jumps + first_guess) / (max(self.frames, self.jumps) + 1)
        return max(as_before, min(seconds / self._longest_step(settings), 1) ** 2 / 2)

    def _longest_step(self, settings: TrackerSettings) -> float:
        """The seconds in which a free camera usually leaves a view, and so the most that a Gaussian can stand for."""
        return float(SIMILAR_VIEW / np.sqrt(self.rate_variances(settings) / [self.distance**2, 1]).max())

    def rate_variances(self, settings: TrackerSettings) -> Floats:
        """(2,) σ_c²: how large its rates of shift and of turn usually are, as learned so far."""
        usual = settings.camera_speed if self.given is None else settings.camera_drift + 1e-9
        guess = np.square([usual * self.distance, usual])
        variances = likeliest_variance(self.squares, self.count, guess, settings.spread)
        return variances if self.given is None else np.minimum(variances, settings.most_growth**2 * guess)

    def rate_root(self, settings: TrackerSettings) -> Floats:
        """(6, 6): a square root of the covariance that its RATES have in the long run."""
        return self._rate_shape * np.sqrt(self.rate_variances(settings)).repeat(3)

    def predict(self, given: Pose | None, seconds: float, settings: TrackerSettings) -> "Camera":
        """The camera so many seconds later. Its process noise comes as six new factors, after the old ones.

        The rates are an Ornstein–Uhlenbeck process, and the pose is their integral.
        """
        pose, elapsed, correlation = self.T_scene_camera, seconds, 1 / settings.stop_rate
        if given is not None and self.given is not None:
            travel = self.given.inverse() @ given
            pose = pose @ travel
            elapsed, correlation = float(np.linalg.norm(travel.position)) / self.distance, STRAY_VIEW
        else:
            elapsed = min(elapsed, self._longest_step(settings))
        step = min(elapsed / correlation, REACH)
        if step < 1e-9:
            return replace(self, T_scene_camera=pose, given=given, step=0.0)
        kept = np.exp(-step)
        kick = self.rate_root(settings) * np.sqrt(1 - kept**2)
        both = np.column_stack([self.m, self.L, np.zeros((CAMERA_SIZE, 6))])
        both[POSE] += correlation * (1 - kept) * both[RATES]
        both[RATES] *= kept
        both[POSE, -6:] = kick * correlation * step / np.sqrt(3)
        both[RATES, -6:] = kick
        moved = replace(self, T_scene_camera=pose, given=given, step=step, frames=self.frames + 1)
        return moved._with(both[:, 0], both[:, 1:])

    def jump(self, T_scene_camera: Pose, root: Floats, settings: TrackerSettings) -> "Camera":
        """The camera put at that pose, give or take `root` times the last six of its factors. Its rates start anew."""
        fresh = replace(self, squares=np.zeros(2), count=np.zeros(2), jumps=self.jumps + 1, step=0.0)
        m = self.m.copy()
        m[RATES] = 0
        L = np.hstack([self.L, np.zeros((CAMERA_SIZE, 12))])
        L[RATES] = 0
        L[RATES, -12:-6] = fresh.rate_root(settings)
        L[POSE, -6:] = root
        return replace(fresh, T_scene_camera=T_scene_camera, m=m, L=L)

    def with_pivot(self, pivot: Floats) -> "Camera":
        """The same belief about its pose, in turns about another point. Its rates will be about that point too."""
        L = self.L.copy()
        L[POSE] = self.apparent_motion(pivot[None]).reshape(6, 6) @ L[POSE]
        return replace(self, pivot=pivot, L=L)

    def given_factors(self, factors: Factors) -> "Camera":
        """The camera under a posterior of the shared factors."""
        return self._with(self.m + self.L @ factors.mean, self.L @ factors.root)

    def learn(self, settings: TrackerSettings) -> "Camera":
        """Counts its present rates as evidence of their usual size, in so far as they are new since the last frame."""
        if not self.step:
            return self
        rates = np.linalg.solve(self._rate_shape, np.column_stack([self.m[RATES], self.L[RATES]]))
        explained = 1 - np.square(rates[:, 1:]).sum(1) / self.rate_variances(settings).repeat(3)
        renewed = -np.expm1(-2 * self.step)
        kept = np.exp(-self.step / REACH)
        squares = kept * self.squares + renewed * np.square(rates[:, 0]).reshape(2, 3).sum(1)
        count = kept * self.count + renewed * explained.clip(0, 1).reshape(2, 3).sum(1)
        return replace(self, squares=squares, count=count)

    def apparent_motion(self, positions: Floats) -> Floats:
        """(N, 2, 3, 6): how poses at these (N, 3) positions seem to shift and turn with the camera's POSE."""
        jacobian = np.eye(6).reshape(1, 2, 3, 6).repeat(len(positions), 0)
        jacobian[:, POSITION, :, TURN] = cross_matrices(self.pivot - positions)
        return jacobian

    @cached_property
    def _rate_shape(self) -> Floats:
        shape = np.eye(6)
        if self.given is not None:
            shape *= STRAY_ACROSS
            shape[SHIFT, SHIFT] = self.axes * [STRAY_ACROSS, STRAY_ACROSS, 1]
        return shape

    def _with(self, m: Floats, L: Floats) -> "Camera":
        pose = displace_camera(self.T_scene_camera, m[POSE], self.pivot)
        return replace(self, T_scene_camera=pose, m=np.concatenate([np.zeros(6), m[POSE.stop :]]), L=L)


def displace_camera(T_scene_camera: Pose, motion: Floats, pivot: Floats) -> Pose:
    """The camera to which the scene seems shifted, and turned about the (3, ...) pivot, by a (6, ...) motion."""
    back = quaternion.from_rotation_vector(-motion[TURN])
    position = pivot + quaternion.rotate(back, T_scene_camera.position - pivot - motion[SHIFT])
    return Pose(unit(quaternion.multiply(back, T_scene_camera.wxyz)), position)
