"""A tight box around a part's vertices, turned about the vertical where that fits better."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Mesh, Shape

_LEAST_GAIN = 0.01  # of the perimeter: a round or ragged part keeps the room's axes
_MOST_POINTS = 5_000  # that choose the angle; the box then holds them all
_ROUNDS = (np.linspace(-45, 45, 31), *(np.linspace(-span, span, 13) for span in (3, 0.5, 0.08)))  # degrees


def boxed(mesh: Mesh, axes: Floats) -> tuple[Shape, Pose]:
    """From a mesh in the room's frame, and its box's (3, 3) rotation."""
    local = axes.T @ mesh.vertices
    low, high = local.min(1), local.max(1)
    centre = (low + high) / 2
    shape = Shape(high - low, mesh=replace(mesh, vertices=local - centre[:, None]))
    return shape, Pose(quaternion.from_matrix(axes), axes @ centre)


def upright_axes(vertices: Floats) -> Floats:
    """The (3, 3) rotation about z whose box has the least perimeter. A search over angles needs no convex hull.

    By area, a box across the diagonal of an L-shaped counter would be as good as one along its arms.
    """
    points = vertices[:2, :: vertices.shape[1] // _MOST_POINTS + 1]

    def perimeters(angles: Floats) -> Floats:
        cos, sin = np.cos(angles), np.sin(angles)
        return np.ptp(np.array([[cos, sin], [-sin, cos]]).transpose(0, 2, 1) @ points, axis=2).sum(0)

    angle, aligned = 0.0, perimeters(np.zeros(1))[0]
    for offsets in _ROUNDS:
        lengths = perimeters(angles := angle + np.radians(offsets))
        angle = angles[lengths.argmin()]
    angle = angle if lengths.min() < (1 - _LEAST_GAIN) * aligned else 0.0
    return np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
