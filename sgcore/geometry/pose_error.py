"""Small errors of a box's pose, their covariances, and how far they move the box's corners.

An error has six components: a shift of the box's centre in metres, then a rotation vector in radians that is applied
on the left and turns the box about its centre. Both are in the axes of the frame that the pose is given in.
"""

import numpy as np

from sgcore.arrays import Floats, dot
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape

POSITION = slice(0, 3)
ROTATION = slice(3, 6)

# A covariance that was stored in single precision may be indefinite by this share of its variances.
_ROUNDING = 1e-6


def perturb(poses: Pose, errors: Floats) -> Pose:
    """The poses (*batch) with the errors (6, *batch) applied."""
    turns = quaternion.from_rotation_vector(errors[ROTATION])
    return Pose(quaternion.multiply(turns, poses.wxyz), poses.position + errors[POSITION])


def rotate_covariances(wxyz_a_b: Floats, covariances: Floats) -> Floats:
    """Covariances (6, 6, *batch) in the axes of frame b, in those of frame a. The rotations are (4,) or (4, *batch)."""
    rotations = np.moveaxis(quaternion.to_matrix(wxyz_a_b), (0, 1), (-2, -1))
    both = np.zeros((*rotations.shape[:-2], 6, 6))
    both[..., POSITION, POSITION] = rotations
    both[..., ROTATION, ROTATION] = rotations
    rotated = both @ np.moveaxis(covariances, (0, 1), (-2, -1)) @ both.mT
    return np.moveaxis(rotated, (-2, -1), (0, 1))


def square_roots(covariances: Floats) -> Floats:
    """The lower Cholesky factors of covariances (6, 6, *batch), which may be singular."""
    roots = np.zeros(covariances.shape)
    for j in range(6):
        column = covariances[j:, j] - np.einsum("ik...,k...->i...", roots[j:, :j], roots[j, :j])
        column[0] += _ROUNDING * covariances[j, j]
        pivots = np.where(column[0] > 0, column[0], np.inf)
        roots[j:, j] = column / np.sqrt(pivots)
    return roots


def corner_distances(sizes: Floats, T_box_other: Pose) -> Floats:
    """The largest distance between matching corners of a box and of a copy of it at `T_box_other` (*batch).

    `sizes` (3, *batch) are the box's full extents. The result is (*batch), in the same unit.
    """
    w, x, y, z = T_box_other.wxyz
    shift = T_box_other.position
    # The corner with signs s moves by shift + s₁a + s₂b + s₃c, where a, b, c are the columns of (R − I)·diag(size/2).
    a = np.array([-y * y - z * z, x * y + w * z, x * z - w * y]) * sizes[0]
    b = np.array([x * y - w * z, -x * x - z * z, y * z + w * x]) * sizes[1]
    c = np.array([x * z + w * y, y * z - w * x, -x * x - y * y]) * sizes[2]
    # Opposite corners move by shift ± diagonal, so four diagonals cover all eight.
    diagonals = (a + b + c, a + b - c, a - b + c, a - b - c)
    squares = [dot(diagonal, diagonal) + 2 * np.abs(dot(shift, diagonal)) for diagonal in diagonals]
    return np.sqrt(dot(shift, shift) + np.maximum.reduce(squares))


def symmetric_corner_distances(shape: Shape, T_box_other: Pose) -> Floats:
    """`corner_distances` (*batch) at the best of the shape's symmetries.

    About an axis of continuous symmetry, the spin is the one that leaves the least rotation.
    """
    alike = shape.symmetry.equivalent_poses(T_box_other, quaternion.IDENTITY)
    return corner_distances(shape.size, alike).min(-1)
