"""A cut: a frame that has nothing to do with the last, because everything was rearranged or the images are unrelated.

One detection that fits nothing is probably an outlier. If every object's fits nothing at once, they have one cause.
"""

from dataclasses import replace

import numpy as np
import scipy

from sgcore.arrays import Floats
from sgcore.models.tracker.constants import RARELY
from sgcore.models.tracker.likelihood import Likelihood
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.sources import Rows
from sgcore.models.tracker.state import Filtered


def allow_for_cut(
    state: Filtered, rows: Rows, likelihood: Likelihood, p_detect: Floats, has_jumped: bool, settings: TrackerSettings
) -> Filtered:
    """If a cut is likelier than not, the prior in which every object has been put elsewhere with that probability."""
    hypotheses, tracks, detector = state.hypotheses, state.tracks, state.detector
    epsilon = tracks.p_outlier(settings)[:, None]
    p_good, o = (1 - epsilon) * rows.ratio, likelihood.o[hypotheses.best]
    f = hypotheses.total(hypotheses.weight[:, None] * likelihood.f) + (tracks.lost + tracks.jumped)[:, None] * o
    p_made = tracks.score * p_detect

    def log_likelihood(good: Floats) -> Floats:
        return np.log(1 - p_made + p_made * ((p_good * good + epsilon * o) / (rows.birth + rows.clutter)).sum(1))

    against = log_likelihood(f) - log_likelihood(o)
    if has_jumped:  # some camera will always explain one object
        against[against.argmax()] = min(against.max(), 0)

    log_odds = np.log((detector.cuts + RARELY) / (detector.frames - detector.cuts))
    log_odds -= against.sum()
    if log_odds < 0:
        return state
    kept = float(scipy.special.expit(-min(log_odds, 30)))
    return replace(
        state,
        hypotheses=replace(hypotheses, weight=kept * hypotheses.weight),
        tracks=replace(tracks, lost=kept * tracks.lost, jumped=kept * tracks.jumped + 1 - kept),
        detector=replace(detector, cuts=detector.cuts + 1),
    )
