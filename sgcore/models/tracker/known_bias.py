"""What the settings know beforehand of a detector's systematic error, which is taken off every detection."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.models.tracker.measurement import CAMERA_X, Rays
from sgcore.models.tracker.settings import ClassSettings, TrackerSettings
from sgcore.observation import Detections
from sgcore.probability.gaussians import apply


def known_bias(settings: TrackerSettings, kind: str) -> Floats:
    """(6,): right, down and log depth, then a rotation vector in the object's own axes."""
    own = settings.classes.get(kind, ClassSettings())
    depth = settings.bias_depth if own.bias_depth is None else own.bias_depth
    return np.array([settings.bias_right, settings.bias_down, depth, own.turn_x, own.turn_y, own.turn_z])


def without_known_bias(found: Detections, settings: TrackerSettings) -> Detections:
    if not (settings.classes or settings.bias_right or settings.bias_down or settings.bias_depth) or not len(found):
        return found
    biases = np.array([known_bias(settings, kind) for kind in found.kinds])
    return replace(found, poses=with_errors(found.poses, -biases))


def with_errors(poses: Pose, errors: Floats) -> Pose:
    """(N,) poses in the camera's frame, as a detector reports them that has (N, 6) errors, laid out as `known_bias`."""
    rays = Rays.to(poses.position.T, CAMERA_X)
    directions = apply(rays.axes.mT, np.column_stack([errors[:, :2], np.ones(len(errors))]))
    lengths = rays.distances * np.exp(errors[:, 2]) / np.linalg.norm(directions, axis=1)
    turns = quaternion.from_rotation_vector(errors[:, 3:].T)
    return Pose(quaternion.multiply(poses.wxyz, turns), directions.T * lengths)
