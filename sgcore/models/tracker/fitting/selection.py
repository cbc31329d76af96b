"""Which groups of biases to keep: those that predict the offsets of scenes that were left out of their estimate."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats
from sgcore.models.tracker.fitting.biases import Group, estimate_biases, remaining_offsets
from sgcore.models.tracker.fitting.offsets import Names, Offsets

LEAST_GAIN = 0.03  # the share of the error that a group must remove
_NEGLIGIBLE = 1e-6  # in any unit of error: a gain that is only rounding


@dataclass(frozen=True, eq=False)
class Trial:
    """A cross-validation of one group of settings over F folds, each left out in turn."""

    title: str
    unit: str  # of the errors
    folds: list[str]  # what was left out
    before: Floats  # (F,) mean errors without the group,
    after: Floats  # and with it

    @property
    def is_passed(self) -> bool:
        """Whether the mean gain is worth having, and exceeds its standard error. That takes at least two folds."""
        gains = self.before - self.after
        if len(gains) < 2:
            return False
        standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
        return bool(gains.mean() > max(standard_error, LEAST_GAIN * self.before.mean(), _NEGLIGIBLE))


def select_groups(offsets: Offsets, candidates: Sequence[Group], folds: Names) -> dict[Group, Trial]:
    """Tries each candidate in turn, on top of those that have passed. `folds` names each offset's fold."""
    trials: dict[Group, Trial] = {}
    for group in candidates:
        passed = [earlier for earlier, trial in trials.items() if trial.is_passed]
        trials[group] = _try_group(offsets, group, passed, folds)
    return trials


def _try_group(offsets: Offsets, group: Group, passed: Collection[Group], folds: Names) -> Trial:
    """A fold counts only if the other folds say anything about it, as they cannot of a class that is new to them."""
    names, errors = [], []
    for fold in np.unique(folds).tolist():
        seen = offsets[folds != fold]
        left_out = group.measurable(offsets[folds == fold])
        if not len(seen):
            continue
        if group.is_by_class:
            left_out = left_out[np.isin(left_out.kinds, seen.kinds)]
        if len(left_out):
            names.append(fold)
            errors.append([_mean_error(seen, left_out, groups, group) for groups in (passed, [*passed, group])])
    before, after = group.scale * np.reshape(errors, (-1, 2)).T
    return Trial(group.title, group.unit, names, before, after)


def _mean_error(seen: Offsets, left_out: Offsets, groups: Collection[Group], judged: Group) -> float:
    """The mean length of what is left in the channels of `judged`, with `groups` estimated from `seen`."""
    remaining = remaining_offsets(left_out, estimate_biases(seen, groups))
    return float(np.linalg.norm(remaining[:, judged.channels], axis=1).mean())
