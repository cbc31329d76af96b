"""How the detector errs, learned as it goes: for each object lately, and for all of them together.

A detection has six channels: two across the viewing ray and one along it, all as shares of the
distance, and a turn about each of the object's own axes. In each there is white noise, new in every
frame, and a drift that changes slowly with time and viewpoint. Depth also has a constant bias.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.model.settings import WIDEST_BIAS, DefaultSettings

SIDEWAYS, DEPTH, ROTATION = slice(0, 2), 2, slice(3, 6)
PARTS = np.repeat(np.eye(3), [2, 1, 3], axis=0)  # (6, 3): which of those three each channel belongs to
_PART_MEANS = PARTS / PARTS.sum(0) @ PARTS.T

LEAST_NOISE = PARTS @ [3e-4, 5e-4, 3e-3]
_POOLED_MEMORY = 200  # detections
_OWN_MEMORY = 11
_OWN_RETURN = 0.012  # the pull of an object's noise towards the pooled, at each detection
_TAIL = 4.0  # degrees of freedom of the Student-t weights under which noise is estimated
_USUAL_SQUARE = 0.85  # about the mean of a square so weighted, when the noise is as believed

# Drift cannot be measured in a short look, but a noisier detector has more of it. `log_drift` then corrects that guess.
_LEAST_DRIFT = PARTS @ [0.001, 0.0025, 0.021]
_DRIFT_PER_NOISE = PARTS @ [0.7, 1.2, 1.1]
_OWN_DRIFT_POWER = 0.5  # how far an object's drift follows its own noise
_SIZE_POWER = PARTS @ [0.3, 0.0, -0.3]  # a large object's centre is vaguer, and its attitude clearer
_USUAL_DIAMETER = 0.17
_DRIFT_SECONDS = 20.0  # a large drift is forgotten over this time,
_DRIFT_VIEW = 0.3  # or over this change of viewpoint, in radians
_LARGE_LOG_DRIFT = 1.0
_SLOWNESS = 1.8  # below that, the drift's size shrinks by this further power, and it changes faster to match
_LASTING = np.array([0.3, 0.5])  # of the sideways and the rotational drift

_LOG_DRIFT_LIMITS = (-2.0, 1.5)
_DRIFT_GAIN = 15.0
_TREND_MEMORY = 10  # detections
_LOG_DRIFT_PER_TILT = -0.25
_MOST_LOG_DRIFT_BY_TILT = 1.3
_REVISION = 0.15  # a smaller rise in `log_drift` is not worth revising the particles for

_LEAST_BIAS = 0.005
_BIAS_PER_NOISE = 2.0
_LEAST_BIAS_SHARE = 0.2

# The share of frames in spells of outliers at which any steady stream of them may be a ghost.
_HAUNTED = 0.15
_FIRST_HAUNTED = 0.05
_LEAST_FIRST_HAUNTING = 0.3


@dataclass(frozen=True, eq=False)
class Misfits:
    """What this frame's detections say of the leading particles of some objects."""

    objects: Ints  # (S,)
    before: Floats  # (S, 6) residuals, before and
    after: Floats  # after the update
    standardised: Floats  # `before` over its deviation; zero for moving objects, whose lag is not the detector's
    trust: Floats  # (S,): the probability that the detection was a good one
    in_spell: Bools  # (S,): whether it went on a run of outliers


@dataclass(frozen=True, eq=False)
class Noise:
    log_pooled: Floats  # (6,)
    log_drift: Floats  # (6,), relative to what the noise suggests
    log_drift_allowed: Floats  # the most that the particles' Gaussians have allowed for
    log_own: Floats  # (K, 6), relative to the pooled
    size_factors: Floats  # (K, 6)
    last_residuals: Floats  # (K, 6), left over by each object's last good detection; NaN before the first
    trends: Floats  # (K, 6), running means of standardised residuals
    stated_drift: Floats  # (6,), and
    stated_biases: Floats  # (K,): the deviations that the settings give; NaN where they are to be learned
    count: float = 0
    spell_share: float = 0.02
    is_calibrated: bool = False

    @staticmethod
    def first(settings: DefaultSettings) -> "Noise":
        guess, none = PARTS @ [settings.noise_sideways, settings.noise_depth, settings.noise_rotation], np.zeros((0, 6))
        return Noise(np.log(guess), np.zeros(6), np.zeros(6), none, none, none, none, np.full(6, np.nan), np.zeros(0))

    def told(self, settings: DefaultSettings, kinds: Iterable[str]) -> "Noise":
        """With what the settings state of objects of these classes. A fork may change that at any frame."""
        drift = np.array([settings.drift_sideways, settings.drift_depth, settings.drift_rotation], float)
        biases = np.array([settings.of_class(kind).sigma_bias for kind in kinds], float)
        return replace(self, stated_drift=drift[PARTS.argmax(1)], stated_biases=biases)

    def with_objects(self, diameters: Floats) -> "Noise":
        if not len(diameters):
            return self
        zeros, sizes = np.zeros((len(diameters), 6)), np.clip(diameters[:, None] / _USUAL_DIAMETER, 0.5, 2)
        return replace(
            self,
            log_own=np.vstack([self.log_own, zeros]),
            size_factors=np.vstack([self.size_factors, sizes**_SIZE_POWER]),
            last_residuals=np.vstack([self.last_residuals, zeros + np.nan]),
            trends=np.vstack([self.trends, zeros]),
        )

    @cached_property
    def sigmas(self) -> Floats:
        """(K, 6), of the white noise."""
        return np.maximum(np.exp(self.log_pooled + self.log_own), LEAST_NOISE)

    @cached_property
    def drift_sigmas(self) -> Floats:
        suggested = _DRIFT_PER_NOISE * np.exp(self.log_pooled + _OWN_DRIFT_POWER * self.log_own)
        learned = np.hypot(_LEAST_DRIFT, suggested) * np.exp(self.log_drift + self._learned_log_slowness)
        stated = self.stated_drift * np.exp(_OWN_DRIFT_POWER * self.log_own)
        # Parallax rests on the sideways error, so a scene in which that is worse than was stated has the last word.
        stated[:, SIDEWAYS] = np.fmax(stated, learned)[:, SIDEWAYS]
        return np.where(np.isnan(stated), learned, stated) * self.size_factors

    @property
    def lasting_variances(self) -> Floats:
        """(K, 2), sideways and in rotation: the part of a slow drift that no number of views averages away."""
        lasting = self.drift_sigmas * np.exp(self._log_slowness)
        return np.square(_LASTING * lasting[:, [SIDEWAYS.start, ROTATION.start]])

    def drift_kept(self, seconds: float, view_changes: Floats) -> Floats:
        """(P, 6): the share of a drift that outlasts this time and (P,) changes of viewpoint."""
        ageing = seconds / _DRIFT_SECONDS + view_changes[:, None] / _DRIFT_VIEW
        return np.exp(-ageing * np.exp(-2 * self._log_slowness))

    @property
    def _learned_log_slowness(self) -> Floats:
        """Residuals show only how fast the drift changes. Large drifts are also slow, and small ones quick;
        but a drift is taken for small only if the objects' tilts could have shown otherwise."""
        return _SLOWNESS * self.is_calibrated * np.minimum(self.log_drift - _LARGE_LOG_DRIFT, 0)

    @property
    def _log_slowness(self) -> Floats:
        """A drift that the settings state is a slow one."""
        return self._learned_log_slowness * np.isnan(self.stated_drift)

    @property
    def bias_sigmas(self) -> Floats:
        """(K,), of each object's own bias."""
        suggested = _BIAS_PER_NOISE * np.exp(self.log_pooled[DEPTH] + self.log_own[:, DEPTH] / 2)
        learned = np.hypot(_LEAST_BIAS, suggested) * self._doubt * self.bias_share
        return np.minimum(np.where(np.isnan(self.stated_biases), learned, self.stated_biases), WIDEST_BIAS)

    @property
    def bias_share(self) -> float:
        """Bias comes of judging depth by apparent size. A detector as sure along the ray as across it does not."""
        elongation = np.exp(self.log_pooled[DEPTH] - self.log_pooled[SIDEWAYS.start]) * self._doubt
        return float(np.clip((elongation - 1) / 2, _LEAST_BIAS_SHARE, 1))

    @property
    def _doubt(self) -> float:
        return 1 + 10 / (1 + self.count)  # a prior can be tightened later, but not loosened

    def haunting(self, has_moved: bool) -> float:
        """From 0 for a detector whose outliers come singly, to 1 for one that dwells on them. Until something has
        been seen to move, any steady stream of them is suspect."""
        if has_moved:
            return min(1.0, (self.spell_share / _HAUNTED) ** 4 + 1e-12)
        return min(1.0, _LEAST_FIRST_HAUNTING + (self.spell_share / _FIRST_HAUNTED) ** 4)

    def calibrated(self, tilts: Floats) -> "Noise":
        """The first frames show nothing of the drift over time. But objects at rest are level with each other, so
        the angles by which they seem not to be show how large the detector's slow errors are."""
        if len(tilts) < 3:
            return self
        suggested = np.hypot(_LEAST_DRIFT, _DRIFT_PER_NOISE * np.exp(self.log_pooled))[ROTATION].mean()
        target = np.clip(np.log(np.median(tilts) / suggested + 1e-9) + _LOG_DRIFT_PER_TILT, 0, _MOST_LOG_DRIFT_BY_TILT)
        return replace(self, log_drift=self.log_drift + np.maximum(target - self.log_drift, 0) / 3, is_calibrated=True)

    def revised(self) -> tuple["Noise", Floats] | None:
        """If the drift has proved larger than was ever allowed for: the (K, 6) deviations of what is missing."""
        if (self.log_drift - self.log_drift_allowed).max() < _REVISION:
            return None
        missing = self.drift_sigmas**2 - replace(self, log_drift=self.log_drift_allowed).drift_sigmas ** 2
        allowed = np.maximum(self.log_drift, self.log_drift_allowed)
        return replace(self, log_drift_allowed=allowed), np.sqrt(np.maximum(missing, 0))

    def learned(self, misfits: Misfits) -> "Noise":
        """A residual's change between frames is free of bias and drift, so it measures the white noise.
        Residuals that keep their sign mean more drift than was allowed for; those that alternate, less."""
        objects, trust = misfits.objects, misfits.trust[:, None]
        squared = (misfits.before - self.last_residuals[objects]) ** 2 / (2 * self.sigmas[objects] ** 2)
        known = np.isfinite(squared)
        squared[~known] = 0
        surprise = known * trust * ((_TAIL + 1) * squared / (_TAIL + squared) - _USUAL_SQUARE)
        count = self.count + float(known[:, 0] @ misfits.trust)
        log_pooled = self.log_pooled + surprise.sum(0) @ _PART_MEANS / min(count + 2, _POOLED_MEMORY + len(objects))
        log_own, last_residuals, trends = self.log_own.copy(), self.last_residuals.copy(), self.trends.copy()
        log_own[objects] += (surprise + surprise @ _PART_MEANS) / (2 * _OWN_MEMORY) - _OWN_RETURN * log_own[objects]
        last_residuals[objects] = np.where(trust > 0.5, misfits.after, last_residuals[objects])

        standardised = misfits.standardised.clip(-2, 2)
        persistence = (trends[objects].clip(-0.6, 0.6) * standardised).sum(0) @ _PART_MEANS
        log_drift = self.log_drift + _DRIFT_GAIN * persistence / (min(count, 250) + 8 * max(len(objects), 6))
        trends[objects] += (standardised - trends[objects]) / _TREND_MEMORY
        spell_share = self.spell_share + (misfits.in_spell - self.spell_share).sum() / (
            min(count, 1000) + 50 + len(objects)
        )
        return replace(
            self,
            log_pooled=np.maximum(log_pooled, np.log(LEAST_NOISE)),
            log_drift=log_drift.clip(*_LOG_DRIFT_LIMITS),
            log_own=log_own,
            last_residuals=last_residuals,
            trends=trends,
            count=count,
            spell_share=float(spell_share),
        )
