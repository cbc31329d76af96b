"""Pieces of which motions are composed. An argument is one number, or one for each frame; metres, radians, seconds."""

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.unseen.situation import Part
from scenescope.formats.scene_objects import looking_at
from sgcore.arrays import Floats, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose

X, Y, Z = np.eye(3)
GRAVITY = 9.81  # m/s²


def clock(frames: int, rate: float) -> Floats:
    """The times of so many frames, at so many a second."""
    return np.arange(frames) / rate


def shift(x: ArrayLike = 0, y: ArrayLike = 0, z: ArrayLike = 0) -> Pose:
    return Pose.translation(np.array(np.broadcast_arrays(x, y, z), float))


def turn(axis: Floats, angle: ArrayLike) -> Pose:
    vectors = np.multiply.outer(unit(axis), np.asarray(angle, float))
    return Pose(quaternion.from_rotation_vector(vectors), np.zeros_like(vectors))


def standing(part: Part, x: ArrayLike = 0, y: ArrayLike = 0, yaw: ArrayLike = 0, level: ArrayLike = 0) -> Pose:
    """The pose of a part that stands upright on the plane z = level."""
    return shift(x, y, np.add(level, part.height / 2)) @ turn(Z, yaw)


def ramp(times: Floats, start: float, end: float) -> Floats:
    """Rises smoothly from 0 at the start to 1 at the end."""
    share = np.clip((times - start) / (end - start), 0, 1)
    return share**2 * (3 - 2 * share)


def sway(rng: np.random.Generator, times: Floats, metres: float, radians: float, hertz: float = 0.5) -> Pose:
    """A smooth random motion about the identity, with these deviations on each axis and about this frequency."""
    frequencies = hertz * rng.uniform(0.3, 1.7, (6, 4, 1))
    phases = rng.uniform(0, 2 * np.pi, (6, 4, 1))
    waves = np.sin(2 * np.pi * frequencies * times + phases).sum(1) / np.sqrt(2)
    return Pose(quaternion.from_rotation_vector(radians * waves[3:]), metres * waves[:3])


def viewpoint(distance: ArrayLike, elevation: ArrayLike, azimuth: ArrayLike = 0) -> Pose:
    """`T_world_camera` of an upright camera that looks at the origin. At azimuth 0 it stands on the side of -y."""
    level = looking_at(-Y, np.zeros(3), Z)
    return turn(Z, azimuth) @ turn(-X, elevation) @ shift(y=np.subtract(1, distance)) @ level
