"""Every object's particles in one table. A particle is a discrete story and a Gaussian over all else."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from sgcore.arrays import Bools, Floats, Ints, sum_by
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.inference.factored import Factored

# A particle's continuous state, in the scene's axes. TURN is a small rotation applied before `wxyz`.
POSITION, TURN, VELOCITY = slice(0, 3), slice(3, 6), slice(6, 9)
POSE, RATES = slice(0, 6), slice(6, 12)  # the rates are the velocity, then the spin
BIAS = 12  # the log of the factor by which the detector overstates this object's distance
DRIFT = slice(13, 19)  # the detector's slowly changing error, in the channels of a detection
STATE_SIZE = 19

TERMS = ("carried", "motion", "detection")
NEWBORN = -1
SETTLING_SECONDS = 0.7  # until then, stories that differ only in when the object stopped are kept apart


class Motion(IntEnum):
    RESTING = 0
    GENTLE = 1
    BRISK = 2
    CARRIED = 3


@dataclass(frozen=True, eq=False)
class Particles:
    """Sorted by owner; every object has at least one."""

    owner: Ints
    log_weight: Floats  # from motion and detections; normalised within each object
    log_contact: Floats  # the odds that the last settling gave its pose, which are never carried into log_weight
    motion: Ints
    age: Floats  # seconds since it came to rest; zero while it moves, and infinite if it never has
    spell: Floats  # for how many frames in a row the detector has reported something else
    bias_precision: Floats  # of the prior on BIAS that its Gaussian holds
    terms: Floats  # (P, len(TERMS)): where this frame's log_weight came from, before normalising
    ancestor: Ints  # its row in the table one stage earlier, or NEWBORN
    wxyz: Floats  # (P, 4)
    mean: Floats  # (P, STATE_SIZE); TURN is zero
    own: Floats
    loadings: Floats

    @staticmethod
    def at(owner: Ints, poses: Pose, factors: int) -> "Particles":
        """At rest, with no history and no error."""
        count, zero = len(owner), np.zeros(len(owner))
        mean = np.zeros((count, STATE_SIZE))
        mean[:, POSITION] = poses.position.T
        return Particles(
            owner=owner,
            log_weight=zero,
            log_contact=zero,
            motion=np.full(count, Motion.RESTING),
            age=zero + np.inf,
            spell=zero,
            bias_precision=zero,
            terms=np.zeros((count, len(TERMS))),
            ancestor=np.full(count, NEWBORN),
            wxyz=poses.wxyz.T,
            mean=mean,
            own=np.zeros((count, STATE_SIZE, STATE_SIZE)),
            loadings=np.zeros((count, STATE_SIZE, factors)),
        )

    def __len__(self) -> int:
        return len(self.owner)

    def __getitem__(self, index: Ints) -> "Particles":
        return Particles(*(getattr(self, name).take(index, 0) for name in _COLUMNS))

    def joined(self, other: "Particles") -> "Particles":
        both = Particles(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in _COLUMNS))
        return both[both.owner.argsort(kind="stable")]

    def with_errors(self, errors: Factored) -> "Particles":
        return replace(self, own=errors.own, loadings=errors.loadings)

    @property
    def errors(self) -> Factored:
        return Factored(self.own, self.loadings)

    @property
    def poses(self) -> Pose:
        return Pose(self.wxyz.T, self.mean[:, POSITION].T)

    @property
    def is_moving(self) -> Bools:
        return self.motion != Motion.RESTING

    @property
    def is_established(self) -> Bools:
        """At rest, and not just now. Such particles of one object are rival places for it."""
        return self.age >= SETTLING_SECONDS

    @cached_property
    def rotations(self) -> Floats:
        """(P, 3, 3)."""
        return np.ascontiguousarray(quaternion.to_matrix(self.wxyz.T).transpose(2, 0, 1))

    @cached_property
    def leaders(self) -> Ints:
        """Each object's likeliest particle."""
        return best_of_each(self.log_weight + self.log_contact, self.owner)

    @cached_property
    def weights(self) -> Floats:
        return np.exp(normalised(self.log_weight + self.log_contact, self.owner))

    @cached_property
    def p_moving(self) -> Floats:
        """For each object."""
        return sum_by(self.owner, self.weights * self.is_moving)

    def shifted(self, shift: Floats, errors: Factored) -> "Particles":
        mean = self.mean + shift
        wxyz = quaternion.multiply(quaternion.from_rotation_vector(mean[:, TURN].T), self.wxyz.T).T
        mean[:, TURN] = 0
        return replace(self, mean=mean, wxyz=wxyz, own=errors.own, loadings=errors.loadings)


_COLUMNS = tuple(column.name for column in fields(Particles))


def starts_of(groups: Ints) -> Ints:
    """Where each of the sorted groups 0, 1, 2, … begins."""
    return groups.searchsorted(np.arange(groups[-1] + 1 if len(groups) else 0))


def log_totals(log_values: Floats, groups: Ints) -> Floats:
    return np.logaddexp.reduceat(log_values, starts_of(groups))


def normalised(log_values: Floats, groups: Ints) -> Floats:
    return log_values - log_totals(log_values, groups)[groups]


def best_of_each(values: Floats, groups: Ints) -> Ints:
    return np.lexsort((-values, groups))[starts_of(groups)]


def ranks_within(values: Floats, groups: Ints) -> Ints:
    """0 for the greatest value of each group. The groups need not be sorted."""
    order, ranks = np.lexsort((-values, groups)), np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - groups[order].searchsorted(groups[order])
    return ranks
