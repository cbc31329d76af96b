"""The measurement model: what a hypothesis expects of a detection, to first order.

    y = H x + J c + white noise

in the six channels of `noise`, where x is the hypothesis's state and c the camera's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints, cross_matrices
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.symmetry import Symmetry
from sgcore.models.tracker.camera import CAMERA_SIZE, COMMON_BIAS, POSE, Camera
from sgcore.models.tracker.hypotheses import BIAS, DRIFT, LASTING, OFFSET, POSITION, ROTATION, STATE_SIZE
from sgcore.models.tracker.noise import ALONG
from sgcore.probability.gaussians import apply, invert
from sgcore.probability.scales import student_density, student_weight

CAMERA_X = np.array([1.0, 0.0, 0.0])


@dataclass(frozen=True, eq=False)
class Rays:
    """The viewing rays to N positions."""

    axes: Floats  # (N, 3, 3), with rows right, down and along
    distances: Floats  # (N,)

    @staticmethod
    def to(offsets: Floats, camera_x: Floats) -> "Rays":
        """For (N, 3) offsets from a camera, in any frame, in which the camera's x axis is `camera_x`."""
        along, distances = _normalise(offsets)
        crossing = cross_matrices(along)
        down, _ = _normalise(crossing @ camera_x)
        axes = np.empty((len(offsets), 3, 3))
        axes[:, 0], axes[:, 1], axes[:, ALONG] = -apply(crossing, down), down, along
        return Rays(axes, distances)

    def to_channels(self) -> Floats:
        """(N, 2, 3, 3) matrices that take a shift in metres, and a turn, to their channels."""
        matrices = self.axes[:, None].repeat(2, 1)
        matrices[:, POSITION] /= self.distances[:, None, None]
        return matrices

    def from_channels(self) -> Floats:
        """The inverses of `to_channels`."""
        matrices = self.axes.mT[:, None].repeat(2, 1)
        matrices[:, POSITION] *= self.distances[:, None, None]
        return matrices


@dataclass(frozen=True, eq=False)
class Measurement:
    """The model, linearised at N poses."""

    poses: Pose  # (N,) `T_scene_box`
    rays: Rays
    H: Floats  # (N, 2, 3, STATE_SIZE)
    J: Floats  # (N, 2, 3, CAMERA_SIZE)

    @staticmethod
    def at(poses: Pose, camera: Camera) -> "Measurement":
        positions = poses.position.T
        rays = Rays.to(positions - camera.origin, camera.axes[:, 0])
        H = np.zeros((len(positions), 2, 3, STATE_SIZE))
        H[..., OFFSET] = rays.to_channels()
        H[..., DRIFT] = H[..., BIAS] = np.eye(3)
        J = np.zeros((len(positions), 2, 3, CAMERA_SIZE))
        J[..., POSE] = H[..., OFFSET] @ camera.apparent_motion(positions)
        J[:, POSITION, ALONG, COMMON_BIAS] = 1
        return Measurement(poses, rays, H, J)

    def y(self, which: Ints, seen: Pose, depth_errors: Floats) -> Floats:
        """(P, 2, 3) channels of P detections in the scene's frame, each against one of the poses.

        Depth errors multiply the distance, so their (P,) expected part is taken out exactly and put back as a sum.
        """
        axes, distances = self.rays.axes[which], self.rays.distances[which]
        y = np.empty((len(which), 2, 3))
        y[:, POSITION] = apply(axes, (seen.position - self.poses.position[:, which]).T) / distances[:, None]
        y[:, POSITION, ALONG] += 1
        y[:, POSITION] *= np.exp(-depth_errors.clip(-1, 1))[:, None]
        y[:, POSITION, ALONG] += depth_errors.clip(-1, 1) - 1
        y[:, ROTATION] = apply(axes, turn_between(self.poses.wxyz[:, which], seen.wxyz).T)
        return y

    def unseen_covariance(self, variances: Floats) -> Floats:
        """(N, 2, 12, 12): of drifts and biases with these (N, 2, 6) variances, and the offsets that hide them."""
        root = np.zeros((len(variances), 2, STATE_SIZE, 6))
        root[..., LASTING, :] = np.sqrt(variances)[..., None] * np.eye(6)
        root[..., OFFSET, :] = -self.rays.from_channels() @ (self.H @ root)
        return root @ root.mT


def student_fit(innovation: Floats, S: Floats, tail: float) -> tuple[Floats, Floats]:
    """The (...) densities of (..., 3) innovations whose scale matrices are S, and the (..., 3) weights u of channels.

    The two channels across the ray share one Student-t scale. Given them, the channel along it has another.
    """
    inverse, determinant = invert(S)
    whitened = apply(inverse, innovation)
    along = np.square(whitened[..., ALONG]) / np.abs(inverse[..., ALONG, ALONG])
    across = np.abs(np.vecdot(whitened, innovation) - along)
    densities = student_density(across, determinant, tail, 2) * student_density(along, np.ones(()), tail, 1)
    u = np.empty(innovation.shape)
    u[..., :ALONG] = student_weight(across, tail, 2)[..., None]
    u[..., ALONG] = student_weight(along, tail, 1)
    return densities, u


def turn_between(start: Floats, end: Floats) -> Floats:
    """The (3, ...) rotation vectors that, applied on the left, take (4, ...) quaternions to others."""
    return quaternion.to_rotation_vector(quaternion.multiply(end, quaternion.inverse(start)))


def nearest_symmetric(seen: Pose, targets: Floats, symmetries: Sequence[Symmetry], which: Ints) -> Pose:
    """Each of (P, ...) poses, at that of `symmetries[which[p]]` which is nearest its (4, P, ...) target."""
    distinct = {symmetry for symmetry in symmetries if not symmetry.is_trivial}
    if not distinct:
        return seen
    nearest = seen.copy()
    for symmetry in distinct:
        pairs = np.array([each is symmetry for each in symmetries])[which]
        if pairs.any():
            nearest[pairs] = symmetry.nearest_pose(seen[pairs], targets[:, pairs])
    return nearest


def _normalise(vectors: Floats) -> tuple[Floats, Floats]:
    vectors = vectors + 1e-12  # even a detection at the camera's centre has a ray
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    return vectors / lengths[:, None], lengths
