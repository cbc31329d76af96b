"""A detection's error against the true pose, in the channels of `known_bias`."""

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.models.tracker.measurement import CAMERA_X, Rays
from sgcore.probability.gaussians import apply

_LEAST_COSINE = 1e-3  # a detection beside or behind the camera has a large error, but a finite one


def detection_errors(truth: Pose, seen: Pose) -> Floats:
    """The (N, 6) errors with which `with_errors` takes (N,) true poses to those seen, both in the camera's frame.

    They are right and down as shares of the distance, the log of the ratio of distances, and a rotation vector in the
    object's own axes.
    """
    true_rays = Rays.to(truth.position.T, CAMERA_X)
    seen_rays = Rays.to(seen.position.T, CAMERA_X)
    directions = apply(true_rays.axes, seen_rays.axes[:, 2])
    sideways = directions[:, :2] / directions[:, 2:].clip(_LEAST_COSINE)
    depth = np.log(seen_rays.distances / true_rays.distances)
    turns = quaternion.to_rotation_vector(quaternion.multiply(quaternion.inverse(truth.wxyz), seen.wxyz))
    return np.column_stack([sideways, depth, turns.T])
