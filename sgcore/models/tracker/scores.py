"""What a detection's score says about it, learned from two histograms: of good detections' scores, and of the rest.

Detectors scale their scores as they please, so a score is taken as a share of the best one so far.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from sgcore.arrays import Floats
from sgcore.models.tracker.constants import LEAST_SCORE, PRIOR_DETECTIONS

# The bins are finer towards the top, where many detectors put nearly all of their scores.
_CENTRES = np.array([0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 0.999, 1.0])
_EDGES = (_CENTRES[1:] + _CENTRES[:-1]) / 2
# Before anything is learned, a score far from 0 is better, and so is one very close to the best.
_PRIOR_LOG_ODDS = 2 * np.log(_CENTRES) - 0.6 * np.log(1.003 - _CENTRES)
_USUAL_LOG_ODDS = np.interp(0.95, _CENTRES, _PRIOR_LOG_ODDS)
_TIE_BREAK = 0.01 * np.arange(1 - len(_CENTRES), 1)


@dataclass(frozen=True, eq=False)
class Scores:
    best: float = 0.0
    counts: Floats = field(default_factory=lambda: np.zeros((2, len(_CENTRES))))  # by bin: good, and bad

    def including(self, scores: Floats) -> "Scores":
        """With these in the running for the best."""
        return replace(self, best=max(self.best, float(scores.max(initial=0))))

    def shares(self, scores: Floats) -> Floats:
        """Each score as a share of the best. Scores that are never positive say nothing."""
        return np.maximum(scores / self.best, LEAST_SCORE) if self.best > 0 else np.ones(len(scores))

    def ratios(self, scores: Floats) -> tuple[Floats, float]:
        """Λ: how much likelier each score is for a good detection than for a bad one. It never falls as they rise.

        Also returns the Λ of a usual good detection.
        """
        good, bad = self.counts
        usual = (good @ _PRIOR_LOG_ODDS + _USUAL_LOG_ODDS) / (good.sum() + 1)
        log_odds = np.log((good.sum() + PRIOR_DETECTIONS - 1) / (bad.sum() + 1))
        expected = scipy.special.expit(log_odds + np.minimum(_PRIOR_LOG_ODDS - usual, 1))
        # Each bin's prior is worth one detection of the rarer sort.
        strength = 1 / np.minimum(expected, 1 - expected).clip(0.02)
        log_ratios = np.log((good + strength * expected) / (bad + strength * (1 - expected))) - log_odds
        log_ratios = np.maximum.accumulate(log_ratios) + _TIE_BREAK
        return np.exp(np.interp(self.shares(scores), _CENTRES, log_ratios)), float(
            np.exp(good @ log_ratios / (good.sum() + 1))
        )

    def learn(self, scores: Floats, good: Floats, bad: Floats) -> "Scores":
        """Counts each score as good and as bad, by those weights."""
        bins = _EDGES.searchsorted(self.shares(scores))
        counts = np.array([np.bincount(bins, weights, len(_CENTRES)) for weights in (good, bad)])
        return replace(self, counts=self.counts + counts)
