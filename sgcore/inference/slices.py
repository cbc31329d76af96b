"""The posterior around one particle: one or two variables are freed and enumerated, and all else is held."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from sgcore.arrays import Floats, Ints, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.inference.enumeration import Posterior, Variable, enumerate_posterior

Coordinate = Literal["lift", "depth", "x", "y", "z", "turn x", "turn y", "turn z", "parent"]

_REACH = 9.0  # nats below the peak, out to which a slice goes
_SHIFTS = 1e-5 * np.sinh(np.linspace(-1, 1, 101) * np.arcsinh(1e5))  # to a metre either way, finest near zero
_CELLS = {1: 161, 2: 65}  # along each axis, by the number of continuous ones
_MOST_WIDENINGS = 8


class Held(Protocol):
    """One particle of K objects, with its model's density around it. Parents are numbered as in the snapshot."""

    @property
    def poses(self) -> Pose:
        """(K,), in the snapshot's world."""

    @property
    def ways(self) -> int:
        """In how many ways an object can rest on one parent."""

    def candidates(self, child: int) -> Ints:
        """The parents worth weighing, with its own and WORLD."""

    def up(self, child: int) -> Floats | None:
        """The normal of the surface that it rests on, or most nearly does."""

    def log_terms(self, poses: Pose, supports: Mapping[int, tuple[Ints, Ints]]) -> Mapping[str, Floats]:
        """Of (K, N) poses, with some children put on (N,) parents in (N,) ways."""


@dataclass(frozen=True, eq=False)
class Freedom:
    """A pose's shift along a direction of the world, in metres, or its turn about one, in radians; or a parent."""

    child: int
    coordinate: Coordinate
    direction: Floats | None

    @staticmethod
    def of(held: Held, child: int, coordinate: Coordinate, camera: Floats) -> "Freedom":
        if coordinate in ("parent", "lift"):
            return Freedom(child, coordinate, held.up(child) if coordinate == "lift" else None)
        if coordinate == "depth":
            return Freedom(child, coordinate, unit(held.poses.position[:, child] - camera + 1e-12))
        return Freedom(child, coordinate, np.eye(3)["xyz".index(coordinate[-1])])

    @property
    def name(self) -> str:
        return f"{self.child}: {self.coordinate}"

    @property
    def is_turn(self) -> bool:
        return self.coordinate.startswith("turn")


def slice_posterior(held: Held, freed: Sequence[Freedom], span: float = 1.0) -> Posterior:
    """Its variables are in the order of `freed`. Each range covers the particle and the mass near it, times `span`."""
    moving = [each for each in freed if each.coordinate != "parent"]
    ranges = {each: _range(held, each, [other for other in freed if other not in moving]) for each in moving}
    for _ in range(_MOST_WIDENINGS if len(moving) == 2 else 0):  # a ridge runs further than either axis alone shows
        joint = _enumerated(held, freed, {each: _grid(each, ends, 25) for each, ends in ranges.items()}).log_joint
        is_cut = [joint.max(1 - axis)[[0, -1]] > joint.max() - _REACH / 2 for axis in (0, 1)]
        if not np.any(is_cut):
            break
        for each, cut in zip(freed, is_cut, strict=True):
            ranges[each] = ranges[each] + cut * [-0.3, 0.3] * np.ptp(ranges[each])
    cells = _CELLS.get(len(moving), 0)
    return _enumerated(held, freed, {each: _grid(each, span * ends, cells) for each, ends in ranges.items()})


def _range(held: Held, moving: Freedom, parents: Sequence[Freedom]) -> Floats:
    probes = _SHIFTS * (np.pi if moving.is_turn else 1)
    joint = _enumerated(held, [moving, *parents], {moving: probes}).marginal(moving.name).log_joint
    inside = np.append(np.flatnonzero(joint > joint.max() - _REACH), len(probes) // 2)
    ends = probes.take([inside.min() - 1, inside.max() + 1], mode="clip")
    return ends * (2 if parents else 1)  # the parent often changes only out in the tail


def _grid(moving: Freedom, ends: Floats, cells: int) -> Floats:
    low, high = ends.clip(-np.pi, np.pi) if moving.is_turn else ends
    return np.linspace(low, high, cells)


def _enumerated(held: Held, freed: Sequence[Freedom], grids: Mapping[Freedom, Floats]) -> Posterior:
    variables = [
        Variable.continuous(each.name, grids[each])
        if each in grids
        else Variable.discrete(each.name, held.candidates(each.child))
        for each in freed
    ]
    resting = [each for each in freed if each not in grids]
    ways = [Variable.discrete(f"{each.name}'s way", held.ways) for each in resting]

    def log_terms(*columns: NDArray[Any]) -> Mapping[str, Floats]:
        values = dict(zip(freed, columns, strict=False))
        poses, turns = held.poses.repeated(len(columns[0])), dict[int, Floats]()
        for each in grids:
            assert each.direction is not None
            change = each.direction[:, None] * values[each]
            if each.is_turn:  # two turns add as vectors, so their order does not matter
                turns[each.child] = turns.get(each.child, 0) + change
            else:
                poses.position[:, each.child] += change
        for child, turn in turns.items():
            poses.wxyz[:, child] = quaternion.multiply(quaternion.from_rotation_vector(turn), poses.wxyz[:, child])
        chosen = zip(resting, columns[len(freed) :], strict=True)
        return held.log_terms(poses, {each.child: (values[each], way) for each, way in chosen})

    posterior = enumerate_posterior(log_terms, [*variables, *ways])
    return posterior.marginal(*(each.name for each in freed)) if ways else posterior
