"""The `default` preset's settings for one detector, from its errors. No filter is run.

Gross errors are counted, the rest are split into constant, drift and noise (`series`), and the constants are
pooled over classes and scenes (`effects`). Every estimate leans on the default as far as the data are few.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sgcore.arrays import Bools, Floats
from sgcore.learning.effects import Effects, Spreads, pooled
from sgcore.learning.series import Series, Split, refinements
from sgcore.learning.tracks import Track
from sgcore.model.default.noise import DEPTH, LEAST_NOISE, ROTATION, SIDEWAYS
from sgcore.model.settings import WIDEST_BIAS, ClassSettings, DefaultSettings

PARTS = {"sideways": SIDEWAYS, "depth": slice(DEPTH, DEPTH + 1), "rotation": ROTATION}

_USUAL = DefaultSettings()
_LEAST_ROWS, _LEAST_SHARE = 3, 0.2  # of inliers; with fewer, a track says only that the detector failed
_PRIOR_ROWS = 50
_MOST_PATIENCE = 60.0
_PRIOR_GAPS = 2


@dataclass(frozen=True, eq=False)
class PartFit:
    """Of the sideways, the depth or the rotation errors."""

    history: list[Split]
    effects: Effects

    @property
    def split(self) -> Split:
        return self.history[-1]

    @property
    def unforeseen(self) -> float:
        """The deviation of a new object's constant error, from what is expected of its class."""
        return float(np.sqrt(self.effects.kind_variances.mean()))


@dataclass(frozen=True, eq=False)
class DetectorFit:
    tracks: Sequence[Track]  # with their outliers marked
    is_inferred: bool = False  # their truth is the smoother's guess

    @cached_property
    def usable(self) -> list[Track]:
        return [each for each in self.tracks if each.inliers.sum() >= max(_LEAST_ROWS, _LEAST_SHARE * len(each.times))]

    @cached_property
    def kinds(self) -> list[str]:
        return sorted({each.kind for each in self.usable})

    @cached_property
    def parts(self) -> dict[str, PartFit]:
        errors = np.concatenate([each.errors[each.inliers] for each in self.usable])
        times = np.concatenate([each.times[each.inliers] for each in self.usable])
        numbers = np.repeat(np.arange(len(self.usable)), [each.inliers.sum() for each in self.usable])
        kinds = np.array([self.kinds.index(each.kind) for each in self.usable])
        scenes, parts = np.unique([each.scene for each in self.usable], return_inverse=True)[1], {}
        for name, channels in PARTS.items():
            history = list(refinements(Series(errors[:, channels], times, numbers), np.array(_USUAL.tails)))
            split = history[-1]
            expected = _expected(name, split, is_wary=self.is_inferred or not scenes.any())
            effects = pooled(split.constants, split.constant_variances, kinds, scenes, expected)
            parts[name] = PartFit(history, effects)
        return parts

    @property
    def miss_rate(self) -> float:
        return 1 - sum(len(each.times) for each in self.tracks) / sum(each.chances for each in self.tracks)

    def with_scatter(self, settings: DefaultSettings) -> DefaultSettings:
        """What shows even where the truth is known only up to a constant: noise, tails, outliers and misses."""
        tracks, tails = self.tracks, np.mean([part.split.tails for part in self.parts.values()], 0)
        after_good = np.concatenate([each.misplaced[1:][~each.misplaced[:-1]] for each in tracks])
        turned = np.concatenate([each.turned[~each.misplaced] for each in tracks])
        absences = np.concatenate([[0.0], *(each.absences for each in tracks)])
        noises: dict[str, Any] = {
            f"noise_{name}": max(part.split.noise, float(LEAST_NOISE[PARTS[name]][0]))
            for name, part in self.parts.items()
        }
        return replace(
            settings,
            **noises,
            p_wide=float(tails[1]),
            p_wild=float(tails[2]),
            p_outlier=_rate(after_good, _USUAL.p_outlier),
            p_turned=_rate(turned, _USUAL.p_turned),
            patience=float(np.clip(2 * np.quantile(absences, 0.99), _USUAL.patience, _MOST_PATIENCE)),
        )

    def with_depth_bias(self, settings: DefaultSettings) -> DefaultSettings:
        """Which parallax and contacts reveal without ground truth."""
        depth = self.parts["depth"].effects
        biases = zip(self.kinds, depth.by_kind[:, 0].clip(-1, 1).tolist(), strict=True)
        classes = {kind: ClassSettings(bias) for kind, bias in biases}
        return replace(settings, bias_depth=float(depth.overall[0].clip(-1, 1)), classes=classes)

    def with_slow_errors(self, settings: DefaultSettings) -> DefaultSettings:
        """What only ground truth shows: the bias in every channel, how far to trust it, and the drift."""
        settings, (sideways, depth, rotation) = self.with_depth_bias(settings), self.parts.values()
        symmetric = {each.kind for each in self.usable if each.is_symmetric}
        sigmas, classes = np.sqrt(depth.effects.kind_variances).clip(max=WIDEST_BIAS), {}
        for kind, sigma, turn in zip(self.kinds, sigmas.tolist(), rotation.effects.by_kind.tolist(), strict=True):
            own = (0.0, 0.0, 0.0) if kind in symmetric else turn
            classes[kind] = ClassSettings(settings.classes[kind].bias_depth, sigma, *own)
        right, down = sideways.effects.overall.tolist()
        # The filter has a constant error in depth alone, so its other drifts must cover theirs.
        return replace(
            settings,
            bias_right=right,
            bias_down=down,
            sigma_bias=min(depth.effects.stranger_variance**0.5, WIDEST_BIAS),
            sigma_common_bias=min(depth.effects.shared_variance**0.5, 1),
            drift_sideways=min(float(np.hypot(sideways.split.drift, sideways.unforeseen)), 1),
            drift_depth=min(max(depth.split.drift, float(LEAST_NOISE[DEPTH])), 1),
            drift_rotation=min(float(np.hypot(rotation.split.drift, rotation.unforeseen)), 1),
            classes=classes,
        )


def with_rig(settings: DefaultSettings, strays: Sequence[float], gaps: Floats) -> DefaultSettings:
    """From `rig`'s measures. The default counts as one more scene; and a contact is never taken to be tighter."""
    drift = np.sqrt(np.mean(np.square([*strays, _USUAL.camera_drift])))
    spread = np.sqrt(np.pi / 2) * np.abs(gaps).sum()  # less swayed than squares are by an object that leans
    gap = (spread + _PRIOR_GAPS * _USUAL.sigma_gap) / (len(gaps) + _PRIOR_GAPS)
    return replace(settings, camera_drift=float(drift), sigma_gap=max(float(gap), _USUAL.sigma_gap))


def _expected(part: str, split: Split, is_wary: bool) -> Spreads:
    """Before the constants are seen. A noisy detector has larger ones, and depth's come mostly with the class.
    With one scene, or with no ground truth, a class has to show that first: a wrong correction does harm."""
    if part == "depth":
        kind, track = np.hypot(0.004, 1.5 * split.noise), np.hypot(0.003, 0.5 * split.drift)
        return Spreads(0.02, kind / 2, 0.01, max(kind, track)) if is_wary else Spreads(0.02, kind, 0.004, track)
    # Each class has axes of its own, so no turn is common to all.
    return Spreads(0.003, 0.0005, 0.002, 0.002) if part == "sideways" else Spreads(1e-6, 0.02, 0.005, 0.03)


def _rate(happened: Bools, usual: float) -> float:
    return float((happened.sum() + _PRIOR_ROWS * usual) / (len(happened) + _PRIOR_ROWS))
