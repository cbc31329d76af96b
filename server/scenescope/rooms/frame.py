"""Which way is up in a room, and whether its size is believable."""

from dataclasses import replace

import numpy as np

from scenescope.errors import UserError
from sgcore.arrays import Floats, cross, unit
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_NAMES, FACE_NORMALS
from sgcore.scene import Scene

UP = np.array([0.0, 0.0, 1.0])

_USUAL_HEIGHT = 2.7  # metres, from floor to ceiling
_BELIEVABLE = (0.6, 4.6)  # from a table with things on it to a hall
_UNITS = (0.01, 0.001, 0.0254, 100.0, 1000.0)  # centimetres, millimetres, inches, and a conversion made twice
_BELOW_THE_FLOOR = 0.15  # of the whole height
_MOST_PARTS_ASKED = 300


def direction(axis: str) -> Floats:
    signed = axis.lower() if axis[:1] in "+-" else f"+{axis.lower()}"
    if signed not in FACE_NAMES:
        raise UserError(f"{axis!r} is no up axis. Choose from: {', '.join(FACE_NAMES)}.")
    return FACE_NORMALS[:, FACE_NAMES.index(signed)]


def standing(up: Floats) -> Pose:
    """The least turn that takes `up` to +z."""
    wxyz = np.array([1 + up[2], *cross(up, UP)])
    return Pose(unit(wxyz) if wxyz[0] > 1e-9 else np.array([0.0, 1, 0, 0]), np.zeros(3))


def turned(scene: Scene, turn: Pose) -> Scene:
    objects = (replace(item, pose=item.pose and turn @ item.pose) for item in scene.objects)
    return replace(scene, objects=tuple(objects), up=UP)


def extents(scene: Scene) -> tuple[Floats, Floats]:
    """The (3, N) lowest and highest coordinates of each object's box."""
    matrices = Pose.stack([item.pose for item in scene.objects if item.pose]).matrix()
    sizes = np.array([item.shape.size for item in scene.objects])
    reach = np.einsum("nij,nj->in", np.abs(matrices[:, :3, :3]), sizes) / 2
    return matrices[:, :3, 3].T - reach, matrices[:, :3, 3].T + reach


def bounds(scene: Scene) -> tuple[Floats, Floats]:
    """The room's lowest and highest corner, without a backdrop or a sky. Unlike walls, those reach far below it."""
    low, high = extents(scene)
    others = np.argsort(high[2] - low[2])[:-1]
    if len(others) > 2 and low[2, others].min() - low[2].min() > _BELOW_THE_FLOOR * np.ptp([low[2], high[2]]):
        low, high = low[:, others], high[:, others]
    return low.min(1), high.max(1)


def height(scene: Scene) -> float:
    low, high = bounds(scene)
    return float(high[2] - low[2])


def better_scale(metres: float) -> float | None:
    """What to multiply a room of this height by, if it cannot be right: a unit if one fits, or else a guess."""
    if _BELIEVABLE[0] <= metres <= _BELIEVABLE[1] or not metres:
        return None
    return next((factor for factor in _UNITS if 2 <= metres * factor <= 4), float(f"{_USUAL_HEIGHT / metres:.2g}"))


def share_resting(scene: Scene) -> float:
    """Of the parts, those that stand at the very bottom or on another. It is highest when z is truly up."""
    low, high = extents(scene)
    near = 0.004 * float(np.ptp([low.min(1), high.max(1)], axis=0).max())
    asked = slice(None, None, len(scene.objects) // _MOST_PARTS_ASKED + 1)
    middles, bottoms = (low + high)[:2, asked, None] / 2, low[2, asked, None]
    is_over = ((low[:2, None] <= middles) & (middles <= high[:2, None])).all(0)
    rests = (is_over & (np.abs(bottoms - high[2]) < near) & (low[2] < bottoms)).any(1)
    return float((rests | (bottoms[:, 0] < low[2].min() + near)).mean())
