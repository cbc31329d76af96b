"""A tight box around a part's vertices, turned about the vertical where that fits better."""

import numpy as np

from sgcore.arrays import Floats

_LEAST_GAIN = 0.03  # of the footprint: a round or ragged part keeps the room's axes
_MOST_POINTS = 5_000  # that choose the angle; the box then holds them all
_ROUNDS = (np.linspace(-45, 45, 31), *(np.linspace(-span, span, 13) for span in (3, 0.5, 0.08)))  # degrees


def upright_axes(vertices: Floats) -> Floats:
    """The (3, 3) rotation about z whose box has the least footprint. A search over angles needs no convex hull."""
    points = vertices[:2, :: vertices.shape[1] // _MOST_POINTS + 1]
    points = points - points[:, :1]
    margin = 1e-3 * np.abs(points).max()  # so that a flat panel's area still depends on the angle

    def footprints(angles: Floats) -> Floats:
        cos, sin = np.cos(angles), np.sin(angles)
        spread = np.ptp(np.array([[cos, sin], [-sin, cos]]).transpose(0, 2, 1) @ points, axis=2) + margin
        return spread[0] * spread[1]

    angle, aligned = 0.0, footprints(np.zeros(1))[0]
    for offsets in _ROUNDS:
        areas = footprints(angles := angle + np.radians(offsets))
        angle = angles[areas.argmin()]
    angle = angle if areas.min() < (1 - _LEAST_GAIN) * aligned else 0.0
    return np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
