"""What is known beforehand of a detector's systematic error, which is taken off each row before it is weighed."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats, cross, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.model.default.noise import DEPTH, ROTATION, SIDEWAYS
from sgcore.model.settings import DefaultSettings
from sgcore.observation import Detections

_CAMERA_X = np.array([1.0, 0.0, 0.0])


def known_bias(settings: DefaultSettings, kind: str) -> Floats:
    """(6,), in the channels of a detection."""
    own = settings.of_class(kind)
    return np.array([settings.bias_right, settings.bias_down, own.bias_depth, own.turn_x, own.turn_y, own.turn_z])


def unbiased(found: Detections, settings: DefaultSettings) -> Detections:
    biases = np.array([known_bias(settings, kind) for kind in found.kinds])
    return replace(found, poses=displaced(found.poses, -biases)) if biases.any() else found


def displaced(poses: Pose, errors: Floats) -> Pose:
    """(N,) poses in the camera's frame, as a detector with these (N, 6) errors reports them."""
    right, down, along = _rays(poses.position)
    direction = unit(along + errors[:, 0] * right + errors[:, 1] * down)
    position = direction * np.linalg.norm(poses.position, axis=0) * np.exp(errors[:, DEPTH])
    return Pose(quaternion.multiply(poses.wxyz, quaternion.from_rotation_vector(errors[:, ROTATION].T)), position)


def errors_between(truth: Pose, seen: Pose) -> Floats:
    """The inverse of `displaced`."""
    errors, rays = np.empty((*truth.shape, 6)), _rays(truth.position)
    distances = np.linalg.norm([seen.position, truth.position], axis=1) + 1e-9
    right, down, along = np.einsum("rin,in->rn", rays, seen.position / distances[0])
    errors[:, SIDEWAYS] = (np.array([right, down]) / np.maximum(along, 0.1)).T
    errors[:, DEPTH] = np.log(distances[0] / distances[1])
    turns = quaternion.multiply(quaternion.inverse(truth.wxyz), seen.wxyz)
    errors[:, ROTATION] = quaternion.to_rotation_vector(turns).T
    return errors


def _rays(positions: Floats) -> Floats:
    """(3, 3, N): right of, down from and along the ray to each position."""
    along = unit(positions + 1e-9)
    down = unit(cross(along, _CAMERA_X) + 1e-9)
    return np.array([cross(down, along), down, along])
