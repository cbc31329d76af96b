"""The track list: which objects may exist, and what is known of each apart from its pose."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
import scipy

from sgcore.arrays import Bools, Floats, Ints
from sgcore.models.tracker.constants import PRIOR_DETECTIONS, PRIOR_SECONDS, RARELY, STILL_SCENE
from sgcore.models.tracker.hypotheses import POSITION
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.scene import Scene, SceneObject
from sgcore.snapshot import CONFIRMED_FROM


@dataclass(frozen=True, eq=False)
class Tracks:
    objects: tuple[SceneObject, ...]
    existence: Floats  # (K,) r: the probability that something is there to be detected
    genuine: Floats  # (K,) the log odds that it is no false track; infinite for an object that the scene declares
    lost: Floats  # (K,) w₀: the probability that its true pose has never been reported
    jumped: Floats  # (K,) w_J: the probability that it has been put elsewhere since its last good detection
    recent: Floats  # (K,) how many good detections it has had of late
    misses: Floats  # (K,) the length of its present run of misses in plain view
    outliers: Floats  # (K,) how many of its recent detections were fresh outliers, out of
    detections: Floats  # (K,)
    moving: Floats  # (K, 2) seconds for which it has been seen to shift and to turn, out of
    age: Floats  # (K,) seconds
    evidence: Floats  # (K, 2, 3, 3) of its noise, from errors that have passed, and
    present: Floats  # (K, 2, 3, 3) from the drift and bias that it has now

    @staticmethod
    def born(objects: Sequence[SceneObject], existence: Floats, genuine: Floats, lost: Floats) -> "Tracks":
        """Tracks that have no history."""
        zero = np.zeros(len(objects))
        no_evidence = np.zeros((len(objects), 2, 3, 3))
        return Tracks(
            tuple(objects),
            existence,
            genuine,
            lost,
            jumped=zero,
            recent=zero,
            misses=zero,
            outliers=zero,
            detections=zero,
            moving=np.zeros((len(objects), 2)),
            age=zero,
            evidence=no_evidence,
            present=no_evidence,
        )

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, index: Ints) -> "Tracks":
        objects = tuple(self.objects[each] for each in index.tolist())
        return Tracks(objects, *(getattr(self, name)[index] for name in _ARRAYS))

    def joined(self, other: "Tracks") -> "Tracks":
        arrays = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in _ARRAYS)
        return Tracks(self.objects + other.objects, *arrays)

    @cached_property
    def score(self) -> Floats:
        """(K,) the probability that such an object is really there."""
        return self.existence * scipy.special.expit(self.genuine)

    @property
    def is_confirmed(self) -> Bools:
        """(K,) which are likelier than not to be really there. The others are tentative."""
        return self.score > CONFIRMED_FROM

    @property
    def is_declared(self) -> Bools:
        """(K,) which bear a name that the scene declares. The others are further instances of their classes."""
        return np.isinf(self.genuine)

    @property
    def are_alike(self) -> Bools:
        """(K, K) which are of one class."""
        return _geometry(self.objects).are_alike

    @property
    def diameters(self) -> Floats:
        """(K,) in metres."""
        return _geometry(self.objects).diameters

    @property
    def spin_axes(self) -> Floats:
        """(K, 3) axes of continuous symmetry in the box's frame; zero where there is none."""
        return _geometry(self.objects).spin_axes

    @property
    def look_alikes(self) -> Floats:
        """(K,) how many rotations look like any one. A spin counts as its angle times a unit normal's peak."""
        return _geometry(self.objects).look_alikes

    @property
    def thicknesses(self) -> Floats:
        """(K,) the least extent of each box."""
        return _geometry(self.objects).thicknesses

    def mean(self, values: Floats) -> float:
        """Of (K,) values, over the objects that are really there."""
        return float(self.score @ values / (self.score.sum() + 1e-300))

    def moving_share(self, settings: TrackerSettings) -> float:
        """The share of the time that objects in this scene spend moving.

        A scene is either lively or still, and each second without a move speaks for the second. Turning does not
        count, since that is what a detector most easily imagines.
        """
        seconds = self.score @ self.age
        p_lively = np.exp(-settings.p_moving * settings.stop_rate * seconds) + STILL_SCENE
        moving = p_lively * settings.p_moving * PRIOR_SECONDS + self.score @ self.moving[:, POSITION]
        return float(moving / (PRIOR_SECONDS + seconds))

    def moving_shares(self, settings: TrackerSettings) -> Floats:
        """(K, 2) the same of each track's position and rotation. It takes the scene's until it has its own."""
        prior_seconds = PRIOR_SECONDS * PRIOR_DETECTIONS
        moving = self.moving_share(settings) * prior_seconds + self.moving
        return (moving / (prior_seconds + self.age[:, None])).clip(max=1 - RARELY)

    def p_outlier(self, settings: TrackerSettings) -> Floats:
        """(K,) ε: the probability that a track's next detection is a fresh outlier."""
        return (PRIOR_DETECTIONS * settings.p_outlier + self.outliers) / (PRIOR_DETECTIONS + self.detections)

    def same_kind(self, kinds: Sequence[str]) -> Floats:
        """(K, D): 1 where a detection of that class may be of that track, and else 0."""
        numbers = {kind: number for number, kind in enumerate(kinds)}
        own = np.array([numbers.get(item.kind, -1) for item in self.objects])
        return (own[:, None] == [numbers[kind] for kind in kinds]).astype(float)


_ARRAYS = tuple(column.name for column in fields(Tracks))[1:]


class _Geometry(NamedTuple):
    diameters: Floats
    thicknesses: Floats
    spin_axes: Floats
    look_alikes: Floats
    are_alike: Bools


@lru_cache(maxsize=4)
def _geometry(objects: tuple[SceneObject, ...]) -> _Geometry:
    sizes = np.array([item.shape.size for item in objects]).reshape(-1, 3) + 1e-9
    symmetries = [item.shape.symmetry for item in objects]
    axes = np.array([np.zeros(3) if each.axis is None else each.axis for each in symmetries]).reshape(-1, 3)
    turns = np.array([each.turns.shape[1] for each in symmetries])
    look_alikes = turns * np.where(axes.any(1), np.sqrt(2 * np.pi), 1)
    kinds = np.array([item.kind for item in objects])
    return _Geometry(np.linalg.norm(sizes, axis=1), sizes.min(1), axes, look_alikes, kinds[:, None] == kinds)


def free_object(scene: Scene, kind: str, taken: set[str]) -> SceneObject:
    """The first of the scene's objects of a class whose name is not taken, or else a further instance."""
    declared = [item for item in scene.objects if item.kind == kind and item is not scene.table]
    for item in declared:
        if item.name not in taken:
            return item
    taken = taken | {item.name for item in scene.objects}
    names = (f"{declared[0].name}#{number}" for number in count(len(declared) + 1))
    return replace(declared[0], name=next(name for name in names if name not in taken), pose=None)
