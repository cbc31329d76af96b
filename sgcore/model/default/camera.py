"""The camera's pose in the scene, and the depth bias that all objects share.

The camera's error is written as the scene's: a shift and a turn about a pivot among the objects. A
camera that circles the table then has a steady, simple velocity, in the same layout as a particle's.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sgcore.arrays import Floats, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.inference.factored import Message, cross_matrices, widened
from sgcore.model.default.particles import BIAS, POSE, POSITION, RATES, TURN

NO_BIAS = 1e-5  # as a deviation
_COAST_SECONDS = 2.0  # how long a velocity lasts
_LONGEST_GAP = 100.0  # seconds: by then the camera may be anywhere in the room, and more doubt only costs digits
_SIGMA_RATES = np.repeat([0.05, 0.15], 3)  # m/s and rad/s, before anything is known
_SHAKE = np.repeat([0.04, 0.065], 3)  # their change in √s, before it is learned
_SHAKE_GAIN = 0.13
_SHAKE_LIMITS = (0.02, 30.0)
DRIFT_SIDEWAYS = 0.3  # given extrinsics stray mostly along the optical axis, which images pin down least
STRIDE_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class CameraBelief:
    T_scene_camera: Pose
    pivot: Floats
    mean: Floats  # (BIAS + 1,); POSE is zero
    loadings: Floats  # (BIAS + 1, r)
    given: Pose | None  # the last frame's extrinsics
    shake: Floats  # (6,): the learned multiples of _SHAKE
    last_correction: Floats  # (6,), standardised
    trailing: Floats  # the camera's position, smoothed: a trembling hand goes nowhere
    travel: Floats  # of `trailing` in the last prediction
    bias_precision: float  # of the prior on BIAS that its Gaussian holds

    @staticmethod
    def first(given: Pose | None, pivot: Floats, sigma_bias: float) -> "CameraBelief":
        """The scene's frame is the world's if that is given, and else the first camera's."""
        pose = given or Pose.identity()
        sigmas = np.r_[np.zeros(6), _SIGMA_RATES * (given is None), sigma_bias]
        zero = np.zeros(BIAS + 1)
        return CameraBelief(
            pose,
            pivot,
            zero,
            np.diag(sigmas),
            given,
            np.ones(6),
            zero[POSE],
            pose.position,
            zero[:3],
            max(sigma_bias, NO_BIAS) ** -2,
        )

    @property
    def factors(self) -> int:
        return self.loadings.shape[1]

    @cached_property
    def axes(self) -> Floats:
        return quaternion.to_matrix(self.T_scene_camera.wxyz)

    def predicted(self, given: Pose | None, seconds: float, drift: float) -> "CameraBelief":
        """Its new noise comes as new factors, after the old ones."""
        if given is not None and self.given is not None:
            pose = self.T_scene_camera @ self.given.inverse() @ given
            moved = replace(self, T_scene_camera=pose, given=given)._trailed(seconds)
            noise = np.zeros((BIAS + 1, 3))
            noise[POSITION] = moved.axes * (DRIFT_SIDEWAYS, DRIFT_SIDEWAYS, 1)
            noise *= drift * np.linalg.norm(moved.travel) ** 0.5
            return replace(moved, loadings=np.hstack([self.loadings, noise]))
        kept = np.exp(-seconds / _COAST_SECONDS)
        reach = _COAST_SECONDS * (1 - kept)
        state = np.column_stack([self.mean, widened(self.loadings, self.factors + 6)])
        kick = self._pose_axes * (_SHAKE * self.shake * reach**0.5)
        state[POSE] += reach * state[RATES]
        state[RATES] *= kept
        state[POSE, -6:], state[RATES, -6:] = kick * min(seconds, _LONGEST_GAP) * 0.6, kick
        return replace(self, given=given)._moved_to(state[:, 0], state[:, 1:])._trailed(seconds)

    def corrected(self, factors: Floats, root: Floats) -> "CameraBelief":
        """By the posterior of z. Corrections that keep their sign mean that the camera is livelier than was thought."""
        shift, loadings = self.loadings @ factors, self.loadings @ root
        belief = self._moved_to(self.mean + shift, loadings)
        if self.given is not None:
            return belief
        to_camera = self._pose_axes.T
        learned = np.square(to_camera @ self.loadings[POSE]).sum(1) - np.square(to_camera @ loadings[POSE]).sum(1)
        correction = np.clip(to_camera @ shift[POSE] / np.sqrt(np.abs(learned) + 1e-18), -3, 3)
        shake = np.clip(self.shake * np.exp(_SHAKE_GAIN * correction * self.last_correction), *_SHAKE_LIMITS)
        return replace(belief, shake=shake, last_correction=0.7 * self.last_correction + 0.3 * correction)

    def tightened(self, sigma_bias: float) -> tuple["CameraBelief", Message]:
        """The measurement of zero that narrows the common bias's prior to this, which the caller must then apply."""
        precision = max(max(sigma_bias, NO_BIAS) ** -2, self.bias_precision)
        message = Message.of(self.loadings[BIAS:], -self.mean[BIAS:], np.array([[precision - self.bias_precision]]))
        return replace(self, bias_precision=precision), message

    def rescaled(self, log_scale: float) -> "CameraBelief":
        """In a scene that much larger, and with no common bias."""
        scale, camera = np.exp(log_scale), self.T_scene_camera
        pose, mean = Pose(camera.wxyz, camera.position * scale), np.append(self.mean[:BIAS], 0)
        return replace(self, T_scene_camera=pose, pivot=self.pivot * scale, mean=mean, trailing=self.trailing * scale)

    def apparent(self, positions: Floats, loadings: Floats) -> Floats:
        """The (P, 6, r) loadings of poses as the camera sees them, from their loadings in the scene."""
        total = loadings + self.loadings[POSE]
        total[:, POSITION] -= cross_matrices(positions - self.pivot) @ self.loadings[TURN]
        return total

    def pose_given(self, factors: Floats) -> Pose:
        return self._moved_to(self.loadings @ factors, self.loadings).T_scene_camera

    @property
    def _pose_axes(self) -> Floats:
        axes = np.zeros((6, 6))
        axes[POSITION, POSITION] = axes[TURN, TURN] = self.axes
        return axes

    def _moved_to(self, mean: Floats, loadings: Floats) -> "CameraBelief":
        back, camera = quaternion.from_rotation_vector(-mean[TURN]), self.T_scene_camera
        position = self.pivot + quaternion.to_matrix(back) @ (camera.position - self.pivot - mean[POSITION])
        pose = Pose(unit(quaternion.multiply(back, camera.wxyz)), position)
        return replace(self, T_scene_camera=pose, mean=np.concatenate([np.zeros(6), mean[6:]]), loadings=loadings)

    def _trailed(self, seconds: float) -> "CameraBelief":
        travel = (self.T_scene_camera.position - self.trailing) * -np.expm1(-seconds / STRIDE_SECONDS)
        return replace(self, trailing=self.trailing + travel, travel=travel)
