"""What a detection's score says about it, learned from two histograms: of good detections' scores, and of the rest."""

from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from sgcore.arrays import Floats
from sgcore.models.tracker.constants import PRIOR_DETECTIONS, RARELY, SCORE_PRIOR, SCORE_RESOLUTION, USUAL_SCORE

_BINS = np.arange(-6.0, 7.0)  # of merit, which cannot be much outside them
_TIE_BREAK = 0.01 * (_BINS - _BINS[-1])  # of two detections that are otherwise alike, the better scored comes first


@dataclass(frozen=True, eq=False)
class Scores:
    best: float = 0.0
    counts: Floats = field(default_factory=lambda: np.zeros((2, len(_BINS))))  # by bin: good, and bad

    def including(self, scores: Floats) -> "Scores":
        """With these in the running for the best."""
        return replace(self, best=max(self.best, float(scores.max(initial=0))))

    def shares(self, scores: Floats) -> Floats:
        """Each score as a share of the best, since detectors scale them as they please. If none is positive, 1."""
        return np.maximum(scores / self.best, RARELY) if self.best > 0 else np.ones(len(scores))

    def merits(self, scores: Floats) -> Floats:
        """A first guess of the log odds that each detection is good, up to a constant.

        A score far below the best is poor. Many detectors give a probability, and then 0.9999 is better than 0.99.
        """
        doubts = 1 + SCORE_RESOLUTION - scores.clip(0) if self.best <= 1 else 1.0
        return np.log(self.shares(scores) ** 2 / np.sqrt(doubts)).clip(_BINS[0], _BINS[-1])

    def ratios(self, scores: Floats) -> tuple[Floats, float]:
        """Λ: how much likelier each score is for a good detection than for a bad one. It never falls as they rise.

        Also returns the Λ of a usual good detection.
        """
        good, bad = self.counts
        merits = self.merits(scores)
        # This frame's best detection stands in for the usual one until there have been others.
        known = good + _histogram(merits.max(initial=_BINS[0], keepdims=True), np.ones(1))
        usual = np.interp(known.sum() * USUAL_SCORE, known.cumsum(), _BINS + 0.5)
        log_odds = np.log((good.sum() + PRIOR_DETECTIONS - 1) / (bad.sum() + 1))
        expected = scipy.special.expit(log_odds + np.minimum(_BINS - usual, 1))
        strength = SCORE_PRIOR / np.minimum(expected, 1 - expected).clip(RARELY)
        log_ratios = np.log((good + strength * expected) / (bad + strength * (1 - expected))) - log_odds
        log_ratios = np.maximum.accumulate(log_ratios) + _TIE_BREAK
        return np.exp(np.interp(merits, _BINS, log_ratios)), float(np.exp(np.interp(usual, _BINS, log_ratios)))

    def learn(self, scores: Floats, good: Floats, bad: Floats) -> "Scores":
        """Counts each score as good and as bad, by those weights."""
        return replace(self, counts=self.counts + _histogram(self.merits(scores), np.array([good, bad])))


def _histogram(merits: Floats, weights: Floats) -> Floats:
    """(..., bins) sums of (..., D) weights, each shared between the two bins that are nearest its merit."""
    return weights @ (1 - np.abs(merits[:, None] - _BINS)).clip(0)
