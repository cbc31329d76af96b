"""Several tracks of one class: whether a further instance is real, and which track bears the name in the scene file."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sgcore.arrays import Bools, Floats
from sgcore.models.tracker.association import Association
from sgcore.models.tracker.constants import GATE_POWER, INSTANCE_VOTE, MOST_INSTANCE_VOTES, PATIENCE, SELDOM
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.sources import Rows
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.tracks import Tracks


def count_votes(state: Filtered, rows: Rows, association: Association, settings: TrackerSettings) -> Floats:
    """(K,) the log odds that each track is no false one, given one more frame.

    A further instance is borne out by good scores, and by being detected together with another of its class. A
    detection that may be of another class's object speaks against it.
    """
    tracks = state.tracks
    if tracks.is_declared.all():
        return tracks.genuine
    detected = tracks.score * (association.good @ rows.worth)
    together = tracks.are_alike @ detected - detected
    # One that is half established no longer needs company.
    company = np.where(tracks.genuine < MOST_INSTANCE_VOTES / 2, together.clip(0, 1), 1 / 2) - 1 / 4
    votes = np.log(rows.worth) + INSTANCE_VOTE * (company[:, None] - _confusion(state, rows, settings))
    # Where the others stay put, one that turns up elsewhere each time is made of false detections.
    is_fleeting = (state.hypotheses.chain[state.hypotheses.best] / PATIENCE).clip(max=1)
    is_unlike_others = (is_fleeting - is_fleeting.min()) ** 2
    wandered = association.elsewhere.sum(1) * is_unlike_others
    genuine = tracks.genuine + np.vecdot(association.good, votes) - INSTANCE_VOTE / 2 * wandered
    return np.where(tracks.is_declared, np.inf, genuine.clip(-MOST_INSTANCE_VOTES, MOST_INSTANCE_VOTES))


def _confusion(state: Filtered, rows: Rows, settings: TrackerSettings) -> Floats:
    """(D,) from 0 to 1: whether a track of another class is where each detection is in the image, and as large."""
    hypotheses, tracks, camera = state.hypotheses, state.tracks, state.camera
    tracked = (hypotheses.position[hypotheses.best] - camera.origin) @ camera.axes
    detected = rows.found.poses.position.T
    to_tracked, to_detected = (np.linalg.norm(each, axis=1) + 1e-12 for each in (tracked, detected))
    tracked_sizes = (tracks.diameters / to_tracked)[:, None]
    detected_sizes = (rows.same_kind * tracks.diameters[:, None]).max(0) / to_detected + 1e-12

    angles_squared = 2 - 2 * tracked @ detected.T / np.outer(to_tracked, to_detected)
    # Both terms are how far the outline is out, in diameters. A change of size moves each edge by half of it.
    apart = angles_squared / (tracked_sizes * detected_sizes) + np.square(np.log(tracked_sizes / detected_sizes) / 2)
    alike = 1 / (1 + (apart / settings.outlier_sideways**2) ** (GATE_POWER / 2))
    established = (state.presence * hypotheses.support / (hypotheses.support + 1))[hypotheses.best]
    return (established[:, None] * (1 - rows.same_kind) * alike).max(0)


def rename(state: Filtered, contact_log_odds: Mapping[int, float], settings: TrackerSettings) -> Filtered:
    """A name that the scene declares passes to a doubtful track of its class, if that has a clearly better claim.

    A claim rests on recent good detections, and on resting on something: `contact_log_odds`, by hypothesis's label.
    """
    tracks, hypotheses = state.tracks, state.hypotheses
    is_doubtful = tracks.genuine < MOST_INSTANCE_VOTES
    if not is_doubtful.any():
        return state
    contact = np.array([contact_log_odds.get(label, 0) for label in hypotheses.label[hypotheses.best].tolist()])
    claims = np.log(tracks.existence * (1 - tracks.jumped) * (tracks.recent + 1 / 2) ** settings.vote + 1e-12)
    claims += contact.clip(-2 * INSTANCE_VOTE, 2 * INSTANCE_VOTE)
    leads = (claims[:, None] - claims) * tracks.are_alike * is_doubtful[:, None] * tracks.is_declared
    heir, bearer = np.unravel_index(leads.argmax(), leads.shape)
    if leads[heir, bearer] < INSTANCE_VOTE:
        return state
    objects, genuine = list(tracks.objects), tracks.genuine.copy()
    objects[bearer], objects[heir] = objects[heir], objects[bearer]
    genuine[bearer], genuine[heir] = np.minimum(genuine[heir], -INSTANCE_VOTE / 2), np.inf
    return replace(state, tracks=replace(tracks, objects=tuple(objects), genuine=genuine))


def is_inside_likelier(tracks: Tracks, positions: Floats, scores: Floats) -> Bools:
    """(K,) which tracks, at these (K, 3) positions, lie inside one of their class that has a greater score."""
    overlaps = np.square(positions[:, None] - positions).sum(-1) < np.square(tracks.thicknesses / 2)
    return (overlaps & (scores[:, None] < scores) & tracks.are_alike).any(1)


def shown_scores(state: Filtered) -> Floats:
    """(K,) the probability that each track's object is really there, and is still where the track has it.

    Two tracks may have taken up one detection. At most one of them is right, so the less likely steps back.
    """
    tracks, hypotheses = state.tracks, state.hypotheses
    scores = tracks.score * (1 - tracks.jumped)
    if tracks.is_declared.all():
        return scores
    return np.where(is_inside_likelier(tracks, hypotheses.position[hypotheses.best], scores), SELDOM * scores, scores)
