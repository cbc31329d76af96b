"""Which track each detection came from, and what that says of the tracks' existence and of their hypotheses."""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Bools, Floats
from sgcore.models.tracker.constants import GATE_POWER, LIKELY_ENOUGH, PATIENCE, PRIOR_DETECTIONS
from sgcore.models.tracker.hypotheses import Hypotheses
from sgcore.models.tracker.likelihood import Likelihood
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.sources import ASIDE, MOVES, Rows
from sgcore.models.tracker.tracks import Tracks
from sgcore.probability.association import availabilities


@dataclass(frozen=True, eq=False)
class Association:
    """The posterior of a frame's discrete variables. All but `existence` and `newborn` assume that the track exists."""

    existence: Floats  # (K,)
    made: Floats  # (K, D): that the track made the detection
    good: Floats  # (K, D): that it did, and the detection is a good one of one of its hypotheses
    elsewhere: Floats  # (K, D): that the detection is a good one, of a pose that it had no hypothesis for
    fresh: Floats  # (K,): that it made a fresh outlier
    lost: Floats  # (K,) w₀
    jumped: Floats  # (K,) w_J
    weight: Floats  # (H,) w
    inlier: Floats  # (H, D): that the detection is a good one of the hypothesis, if that is right
    explains: Bools  # (H, D): whether that is likelier than a fresh outlier
    newborn: Floats  # (D,): that the detection is the first of a new object
    log_evidence: float  # of the detections, against uniform clutter

    @staticmethod
    def of(
        hypotheses: Hypotheses,
        tracks: Tracks,
        rows: Rows,
        likelihood: Likelihood,
        p_detect: Floats,
        erratic: Floats,
        settings: TrackerSettings,
    ) -> "Association":
        """`p_detect` and `erratic` are each track's p_D and e."""
        track, best, w = hypotheses.track, hypotheses.best, hypotheses.weight[:, None]
        epsilon = tracks.p_outlier(settings)[:, None]
        p_good = (1 - epsilon) * rows.ratio
        good = p_good[track] * likelihood.f
        fresh = _p_outlier_in_run(hypotheses, epsilon[track]) * likelihood.o
        again = good * _p_repeat(hypotheses, rows, epsilon[track], settings)
        bad = fresh + _persistent(hypotheses, again, likelihood.in_line, erratic, rows.worth)

        # To a pose that was never reported, the best hypothesis is one more persistent outlier.
        lost, jumped = tracks.lost[:, None], tracks.jumped[:, None]
        if_jumped = epsilon * likelihood.o[best]
        if_lost = bad[best] + again[best]
        # If its pose was never reported, its earlier detections were outliers, which may be rarer than guessed.
        elsewhere = (lost * np.minimum(epsilon / settings.p_outlier, 1) + jumped) * p_good * likelihood.o[best]
        as_fresh = hypotheses.total(w * fresh) + (lost + jumped) * if_jumped
        density = hypotheses.total(w * (good + bad)) + lost * if_lost + jumped * if_jumped + elsewhere

        r, unassigned, p_miss = tracks.existence, rows.birth + rows.clutter, 1 - p_detect
        odds = (r * p_detect / (1 - r * p_detect))[:, None] * density / unassigned
        goes_first = tracks.is_confirmed | tracks.is_declared
        a = p_detect[:, None] * _availabilities(odds, as_fresh / (density + 1e-300), goes_first) / unassigned

        total = p_miss + np.vecdot(a, density)
        each = p_miss[track] + np.vecdot(a[track], good + bad)
        existence = r * total / (1 - r + r * total)
        share = a / total[:, None]
        return Association(
            existence=existence,
            made=share * density,
            good=share * hypotheses.total(w * good),
            elsewhere=share * elsewhere,
            fresh=np.vecdot(share, as_fresh),
            lost=tracks.lost * (p_miss + np.vecdot(a, if_lost)) / total,
            jumped=tracks.jumped * (p_miss + np.vecdot(a, if_jumped)) / total,
            weight=hypotheses.weight * each / total[track],
            inlier=a[track] * good / each[:, None],
            explains=good > fresh,
            newborn=(1 - existence @ (share * density)).clip(0) * rows.birth / unassigned,
            log_evidence=float(np.log(1 - r + r * total).sum() + np.log(unassigned).sum()),
        )

    @staticmethod
    def of_misses(hypotheses: Hypotheses, tracks: Tracks, rows: Rows, p_detect: Floats) -> "Association":
        """Of a frame that has no detection of any track's class."""
        r, unassigned = tracks.existence, rows.birth + rows.clutter
        nothing, none = np.zeros(rows.same_kind.shape), np.zeros((len(hypotheses), len(unassigned)))
        return Association(
            existence=r * (1 - p_detect) / (1 - r * p_detect),
            made=nothing,
            good=nothing,
            elsewhere=nothing,
            fresh=np.zeros(len(tracks)),
            lost=tracks.lost,
            jumped=tracks.jumped,
            weight=hypotheses.weight,
            inlier=none,
            explains=none > 0,
            newborn=rows.birth / unassigned,
            log_evidence=float(np.log(1 - r * p_detect).sum() + np.log(unassigned).sum()),
        )


def _p_outlier_in_run(hypotheses: Hypotheses, epsilon: Floats) -> Floats:
    """(H, 1) ε if a hypothesis is right. Outliers come in runs, so a long one says little against a pose at rest."""
    in_run = hypotheses.ignored / (hypotheses.ignored + PATIENCE)
    established = hypotheses.at_rest * hypotheses.support / (hypotheses.support + PRIOR_DETECTIONS)
    return epsilon + (1 - epsilon) * (in_run * established)[:, None]


def _p_repeat(hypotheses: Hypotheses, rows: Rows, epsilon: Floats, settings: TrackerSettings) -> Floats:
    """(H, D) ρ: how likely a wrong hypothesis is to be reported again, against a right one.

    As in Pólya's urn, that grows with how often it has been. So n detections are odds of n to the power of `vote`.
    """
    in_run = epsilon + (1 - epsilon) * hypotheses.recency[:, None]
    return in_run**rows.worth * (1 + rows.worth / np.maximum(hypotheses.support[:, None], 1)) ** -settings.vote


def _persistent(hypotheses: Hypotheses, again: Floats, in_line: Floats, erratic: Floats, worth: Floats) -> Floats:
    """(H, D) the density, if a hypothesis is right, of the track's other hypotheses being reported `again`.

    A persistent outlier lies on its object's viewing ray and rests while that does, unless the detector is erratic
    or the score is poor.
    """
    track = hypotheses.track

    def of_others(values: Floats) -> Floats:
        return (hypotheses.total(values)[track] - values).clip(0)

    at_rest = (hypotheses.at_rest[:, None] / LIKELY_ENOUGH).clip(max=1)
    moving = ((1 - hypotheses.at_rest[:, None]) / LIKELY_ENOUGH).clip(max=1)
    alike = at_rest * of_others(at_rest * again) + (1 - at_rest) * of_others(moving * again)
    recent = of_others(hypotheses.recency[:, None] * again)
    on_ray = in_line * np.maximum(alike, erratic[track, MOVES, None] * recent)
    aside = erratic[track, ASIDE, None] * recent
    poorly_scored = (1 - worth) ** GATE_POWER * of_others(again)
    # A moving hypothesis that goes without detections soon knows no more than a new one would.
    trust = np.maximum(at_rest, np.exp(-hypotheses.ignored[:, None] / PATIENCE))
    return trust * np.maximum.reduce([on_ray, aside, poorly_scored])


def _availabilities(odds: Floats, fresh_shares: Floats, goes_first: Bools) -> Floats:
    """(K, D) how free each detection is for each track. A tentative track gets only what no other accounts for.

    Otherwise an object that has moved would be left behind, and its name with it, by the track born at its new place.
    """
    free = np.zeros_like(odds)
    free[goes_first] = availabilities(odds[goes_first])
    if not goes_first.all():
        made = odds * free
        made /= 1 + made.sum(1, keepdims=True)
        is_left = (made * (1 - fresh_shares)).sum(0) < 0.5
        free[~goes_first] = availabilities(odds[~goes_first] * is_left) * is_left
    return free
