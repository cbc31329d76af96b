"""Furniture made of boxes. Each piece stands on z = 0, centred on x = 0, with its back at y = 0 and its front to +y."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape


@dataclass(frozen=True, eq=False)
class Thing:
    """A box, an object made of boxes, or a group of objects."""

    label: str
    pose: Pose  # in its parent's frame
    size: Floats | None = None
    members: tuple["Thing", ...] = ()
    is_object: bool = False

    def at(self, x: float = 0, y: float = 0, z: float = 0, degrees: float = 0) -> "Thing":
        turn = quaternion.from_rotation_vector(np.array([0, 0, np.radians(degrees)]))
        return replace(self, pose=Pose(turn, np.array([x, y, z], float)) @ self.pose)

    @property
    def corners(self) -> Floats:
        own = np.hstack([each.corners for each in self.members]) if self.size is None else Shape(self.size).corners
        return self.pose.apply(own)

    @property
    def extent(self) -> Floats:
        return np.ptp(self.corners, axis=1)


def box(label: str, width: float, depth: float, height: float, x: float = 0, y: float = 0, z: float = 0) -> Thing:
    centre = np.array([x, y + depth / 2, z + height / 2])
    return Thing(label, Pose.translation(centre), np.array([width, depth, height]))


def group(label: str, *members: Thing) -> Thing:
    return Thing(label, Pose.identity(), members=members)


def piece(label: str, *parts: Thing) -> Thing:
    return replace(group(label, *parts), is_object=True)


def about(rng: Generator, *lengths: float) -> list[float]:
    return [length * rng.uniform(0.9, 1.1) for length in lengths]


def plain(rng: Generator, label: str, *lengths: float) -> Thing:
    return box(label, *about(rng, *lengths))


def bed(rng: Generator) -> Thing:
    width, length, base, soft, head = about(rng, rng.choice([1.0, 1.45, 1.7]), 2.0, 0.3, 0.22, 1.05)
    return piece(
        "bed",
        box("headboard", width, 0.06, head),
        box("frame", width, length, base, y=0.06),
        box("mattress", width - 0.06, length - 0.04, soft, y=0.07, z=base),
    )


def table(rng: Generator, label: str, *lengths: float) -> Thing:
    width, depth, height, leg, top = about(rng, *lengths, 0.055, 0.035)
    places = [(side * (width / 2 - leg), y) for side in (-1, 1) for y in (leg / 2, depth - 1.5 * leg)]
    legs = (box("table leg", leg, leg, height - top, x, y) for x, y in places)
    return piece(label, box("table top", width, depth, top, z=height - top), *legs)


def chair(rng: Generator) -> Thing:
    width, depth, height, back = about(rng, 0.44, 0.44, 0.42, 0.42)
    places = [(side * (width / 2 - 0.02), y) for side in (-1, 1) for y in (0, depth - 0.04)]
    return piece(
        "chair",
        box("seat", width, depth, 0.04, z=height),
        box("backrest", width, 0.04, back, z=height + 0.04),
        *(box("chair leg", 0.04, 0.04, height, x, y) for x, y in places),
    )


def sofa(rng: Generator) -> Thing:
    width, depth, seat, arm, back = about(rng, 1.7, 0.9, 0.43, 0.18, 0.85)
    return piece(
        "sofa",
        box("sofa back", width, 0.2, back),
        box("sofa seat", width, depth - 0.2, seat, y=0.2),
        *(box("armrest", arm, depth, seat + 0.18, side * (width + arm) / 2) for side in (-1, 1)),
    )


def lamp(rng: Generator, label: str, height: float, shade: float) -> Thing:
    height, shade = about(rng, height, shade)
    return piece(
        label,
        box("lamp foot", 0.7 * shade, 0.7 * shade, 0.025, y=0.15 * shade),
        box("lamp stem", 0.03, 0.03, height - 0.8 * shade - 0.025, y=shade / 2 - 0.015, z=0.025),
        box("lampshade", shade, shade, 0.8 * shade, z=height - 0.8 * shade),
    )


def screen(rng: Generator, label: str, width: float) -> Thing:
    width, foot = about(rng, width, 0.1)
    return piece(
        label,
        box("stand", 0.3 * width, 0.16, foot),
        box("screen", width, 0.04, 0.58 * width, y=0.06, z=foot),
    )


def plant(rng: Generator) -> Thing:
    pot, crown, height = about(rng, 0.28, 0.48, 0.7)
    return piece("plant", box("pot", pot, pot, pot, y=(crown - pot) / 2), box("leaves", crown, crown, height, z=pot))
