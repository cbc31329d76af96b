"""The known biases, in groups of settings that are kept or dropped as a whole."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.learning.tracks import DEPTH, ROTATION, SIDEWAYS
from sgcore.models.tracker.fitting.offsets import Offsets
from sgcore.models.tracker.fitting.shrinkage import shrunk_means
from sgcore.models.tracker.known_bias import known_bias
from sgcore.models.tracker.settings import ClassSettings, TrackerSettings

_DEPTH = slice(DEPTH, DEPTH + 1)


@dataclass(frozen=True)
class Group:
    title: str
    channels: tuple[int, ...]  # as in `known_bias`
    is_by_class: bool = False
    unit: str = "% of distance"  # in which its errors are reported,
    scale: float = 100.0  # and how many of that unit a channel's is

    def measurable(self, offsets: Offsets) -> Offsets:
        """Those that say anything about it."""
        return offsets[~offsets.is_symmetric] if self is CLASS_TURN else offsets


COMMON_SIDEWAYS = Group("Sideways bias", (0, 1))
COMMON_DEPTH = Group("Depth bias", (2,))
CLASS_DEPTH = Group("Depth bias by class", (2,), is_by_class=True)
CLASS_TURN = Group("Rotation bias by class", (3, 4, 5), is_by_class=True, unit="degrees", scale=180 / np.pi)


def estimate_biases(offsets: Offsets, groups: Collection[Group], trust: float = 1.0) -> TrackerSettings:
    """The default settings, with these groups estimated from the offsets and then multiplied by `trust`."""
    common = np.zeros(3)
    if COMMON_SIDEWAYS in groups:
        common[SIDEWAYS] = _common_bias(offsets.values[:, SIDEWAYS], offsets)
    if COMMON_DEPTH in groups:
        common[_DEPTH] = _common_bias(offsets.values[:, _DEPTH], offsets)

    classes: dict[str, ClassSettings] = {}
    if CLASS_DEPTH in groups:
        excesses = offsets.values[:, _DEPTH] - common[DEPTH]
        for kind, excess in shrunk_means(excesses, offsets.kinds, offsets.scenes).items():
            classes[kind] = ClassSettings(bias_depth=float(np.clip(trust * (common[DEPTH] + excess[0]), -1, 1)))
    if CLASS_TURN in groups:
        turned = CLASS_TURN.measurable(offsets)
        for kind, turn in shrunk_means(turned.values[:, ROTATION], turned.kinds, turned.scenes).items():
            x, y, z = (trust * turn).tolist()
            classes[kind] = replace(classes.get(kind, ClassSettings()), turn_x=x, turn_y=y, turn_z=z)

    right, down, depth = (trust * common).clip(-1, 1).tolist()
    return TrackerSettings(bias_right=right, bias_down=down, bias_depth=depth, classes=dict(sorted(classes.items())))


def remaining_offsets(offsets: Offsets, settings: TrackerSettings) -> Floats:
    """(N, 6): what is left of the offsets once the settings' known biases are taken off."""
    return offsets.values - np.reshape([known_bias(settings, kind) for kind in offsets.kinds.tolist()], (-1, 6))


def _common_bias(values: Floats, offsets: Offsets) -> Floats:
    """The (C,) bias of every class, from (N, C) values.

    It will be applied to new classes as well as to new scenes, so it must recur across both: the smaller is taken.
    """
    one_key = np.full(len(values), "")
    estimates = [shrunk_means(values, one_key, units)[""] for units in (offsets.scenes, offsets.kinds)]
    return min(estimates, key=lambda estimate: float(estimate @ estimate))
