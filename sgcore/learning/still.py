"""§5.1 of the thesis: the pose of an object that does not move, from its own detections."""

import numpy as np

from sgcore.arrays import Bools, dot
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape

_MOST_COMPARED = 200
_SAME_PLACE = 0.35  # of a diameter
_SAME_ATTITUDE = np.radians(25)


def commonest(poses: Pose, shape: Shape) -> Pose:
    """Of (N,) poses, the one that most others agree with."""
    some = poses[np.linspace(0, poses.shape[0] - 1, min(poses.shape[0], _MOST_COMPARED)).astype(int)]
    these, those = some[:, None], some[None]
    cosines = np.abs(dot(shape.symmetry.nearest(these.wxyz, those.wxyz), those.wxyz)).clip(0, 1)
    apart = np.linalg.norm(these.position - those.position, axis=0) / (_SAME_PLACE * shape.diameter + 1e-9)
    agreement = np.exp(-(apart**2) - (2 * np.arccos(cosines) / _SAME_ATTITUDE) ** 2)
    return some[int(agreement.sum(0).argmax())]


def are_near(poses: Pose, pose: Pose, shape: Shape) -> Bools:
    return np.linalg.norm(poses.position - pose.position[:, None], axis=0) < _SAME_PLACE * shape.diameter


def mean_pose(poses: Pose, shape: Shape) -> Pose:
    """Of (N,) poses, each taken to the nearest of those that look alike."""
    aligned = shape.symmetry.nearest_pose(poses, commonest(poses, shape).wxyz[:, None])
    return Pose(quaternion.markley_mean(aligned.wxyz, np.ones(poses.shape)), aligned.position.mean(1))
