"""Keeping the Gaussian sums small and distinct: merging, splitting and pruning."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.models.tracker.association import Association
from sgcore.models.tracker.constants import ERRATIC_ODDS, LEAST_WEIGHT, PRIOR_DETECTIONS, SELDOM
from sgcore.models.tracker.hypotheses import AT_REST, Hypotheses
from sgcore.models.tracker.instances import is_inside_likelier
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.state import Filtered
from sgcore.snapshot import UNASSIGNED


def merge(hypotheses: Hypotheses, association: Association, scores: Floats, f: Floats) -> Hypotheses:
    """Where two hypotheses of a track explain one detection about as well, the better supported takes both weights.

    `f` is the (H, D) density of a good detection. The other is left with no weight, for `prune`.
    """
    every, columns = np.arange(len(hypotheses)), association.inlier.argmax(1)
    explains = association.explains[every, columns]
    keeper = hypotheses.greatest(hypotheses.support * explains)[hypotheses.track]
    is_copy = explains & (keeper != every) & (f[every, columns] < PRIOR_DETECTIONS * f[keeper, columns])
    is_copy &= association.inlier.max(1) > SELDOM
    weight = np.where(is_copy, 0, hypotheses.weight)
    np.add.at(weight, keeper[is_copy], hypotheses.weight[is_copy])
    # Nor can it be where another track's object is, whose detection this is.
    taken = scores[:, None] * association.good
    elsewhere = taken.sum(0)[columns] - taken[hypotheses.track, columns]
    is_another = explains & (elsewhere > 0.5) & (every != hypotheses.best[hypotheses.track])
    return replace(hypotheses, weight=np.where(is_another, 0, weight))


def revive(hypotheses: Hypotheses, association: Association, settings: TrackerSettings) -> Hypotheses:
    """A pose that is reported again, instead of the best, is at least as likely as the counts of detections say.

    That bounds the damage of any run of outliers that was once believed.
    """
    is_reported = (association.inlier * association.explains).max(1) > 0.5
    is_back = is_reported & ~is_reported[hypotheses.best][hypotheses.track]
    if not is_back.any():
        return hypotheses
    votes = hypotheses.support**settings.vote
    others = (hypotheses.total(votes)[hypotheses.track] - votes).clip(1)
    least = (is_back & (hypotheses.weight > 0)) * votes / others * hypotheses.weight[hypotheses.best][hypotheses.track]
    return replace(hypotheses, weight=np.maximum(hypotheses.weight, least))


def split(state: Filtered, was_at_rest: Floats, erratic: Floats, settings: TrackerSettings) -> Filtered:
    """Where an established hypothesis has just begun to move, an erratic detector may have wandered off instead.

    So a copy that never moved is added, for which the moving one is a persistent outlier. They are left unsorted.
    `was_at_rest` is the (H,) probability of rest before this frame's detections, and `erratic` each track's e.
    """
    hypotheses = state.hypotheses
    odds = ERRATIC_ODDS * erratic[hypotheses.track] / state.tracks.moving_share(settings)
    has_begun = (was_at_rest > 0.5) & (hypotheses.at_rest < 0.5) & (hypotheses.support > PRIOR_DETECTIONS)
    which = np.flatnonzero(has_begun & (odds > 1))
    if not len(which):
        return state
    moved = (1 - hypotheses.at_rest[which]) / (1 + odds[which])
    resting = hypotheses[which]
    mu = np.zeros_like(resting.mu)
    mu[..., AT_REST] = 1
    resting = replace(resting, mu=mu, weight=resting.weight * (1 - moved)).recentre()

    weight, support, label = hypotheses.weight.copy(), hypotheses.support.copy(), hypotheses.label.copy()
    weight[which] *= moved
    support[which] = 1
    label[which] = state.labels + np.arange(len(which))
    moving = replace(hypotheses, weight=weight, support=support, label=label)
    return replace(state, hypotheses=moving.joined(resting), labels=state.labels + len(which))


def prune(state: Filtered, settings: TrackerSettings) -> tuple[Filtered, Ints]:
    """Drops tracks that hardly exist and hypotheses that no longer matter, and sorts and normalises the rest.

    Also returns each old track's new number, or UNASSIGNED.
    """
    hypotheses, tracks = state.hypotheses, state.tracks
    order = np.lexsort((-hypotheses.weight, hypotheses.track))
    track, weight = hypotheses.track[order], hypotheses.weight[order]
    rank = np.arange(len(track)) - track.searchsorted(track)
    is_alive = tracks.existence > settings.negligible
    if (was_missed := tracks.misses > 0.5).any():
        is_alive &= ~(was_missed & is_inside_likelier(tracks, hypotheses.position[order[rank == 0]], tracks.score))

    # A light hypothesis still excuses the detections that it explains, for the longer the more there have been.
    is_recent = np.log(hypotheses.recency[order] + 1e-300) > -np.square(hypotheses.support[order])
    matters = (weight > LEAST_WEIGHT) | (is_recent & (weight > 0))
    hypotheses = hypotheses[order[is_alive[track] & ((rank == 0) | (matters & (rank < settings.particles)))]]
    numbers = np.where(is_alive, is_alive.cumsum() - 1, UNASSIGNED)
    hypotheses = replace(hypotheses, track=numbers[hypotheses.track])
    if not is_alive.all():
        tracks = tracks[np.flatnonzero(is_alive)]

    total = np.bincount(hypotheses.track, hypotheses.weight, len(tracks)) + tracks.lost + tracks.jumped
    hypotheses = replace(hypotheses, weight=hypotheses.weight / total[hypotheses.track] + 1e-100)
    tracks = replace(tracks, lost=tracks.lost / total + 1e-14, jumped=tracks.jumped / total)
    return replace(state, hypotheses=hypotheses, tracks=tracks, variances=state.variances[is_alive]), numbers
