"""What a frame's association teaches about the tracks and the detector. Every rate is a ratio of expected counts."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.models.tracker import instances
from sgcore.models.tracker.association import Association
from sgcore.models.tracker.constants import PATIENCE, PRIOR_DETECTIONS, SELDOM
from sgcore.models.tracker.hypotheses import AT_REST, BIAS, DEPTH_BIAS, DRIFT, POSITION, ROTATION
from sgcore.models.tracker.motion import coasting_seconds
from sgcore.models.tracker.noise import ALONG, BIASED, COUNT, DRIFTING, SQUARES, WHITE
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.sources import Rows
from sgcore.models.tracker.state import Filtered


def count_detections(
    state: Filtered, rows: Rows, association: Association, visibility: Floats, run: Floats, settings: TrackerSettings
) -> Filtered:
    """Counts misses, outliers, scores and motion. `run` is the (K,) share of a run that has outlasted the last step."""
    hypotheses, tracks, detector = state.hypotheses, state.tracks, state.detector
    made, worth = association.made.sum(1), association.made @ rows.worth

    inlier = association.inlier.max(1, initial=0)
    is_back = (association.inlier * association.explains).max(1, initial=0)
    followed = hypotheses.total(hypotheses.weight * inlier * (1 - hypotheses.at_rest))  # a move is no outlier
    eldest = hypotheses.greatest(hypotheses.support)
    refuted = (is_back * hypotheses.ignored * (hypotheses.support > PATIENCE))[eldest]
    was_seen = tracks.score * (tracks.misses < 0.5) * visibility
    good = tracks.score @ (association.good + association.elsewhere)
    undecided = association.newborn + (tracks.existence - tracks.score) @ association.good
    detector = replace(
        detector,
        scores=detector.scores.learn(rows.found.scores, good, (1 - good - undecided).clip(0)),
        redetected=detector.redetected + float(was_seen @ made),
        expected=detector.expected + float(was_seen.sum()),
        refuted=detector.refuted + float(tracks.score @ refuted),
        assigned=detector.assigned + float(tracks.score @ worth),
    )

    remembered = run * (1 - made / settings.memory)
    seconds = made * coasting_seconds(state.seconds, settings)
    moving = hypotheses.total(hypotheses.weight[:, None] * (1 - hypotheses.mu[..., AT_REST]))
    tracks = replace(
        tracks,
        genuine=instances.count_votes(state, rows, association, settings),
        recent=(1 - SELDOM) * tracks.recent + (association.good + association.elsewhere) @ rows.worth,
        misses=(1 - made).clip(0) * (run * tracks.misses + visibility),
        outliers=remembered * tracks.outliers + association.fresh,
        detections=remembered * tracks.detections + made,
        moving=tracks.moving + seconds[:, None] * moving * (moving > 0.5),
        age=tracks.age + seconds,
    )
    has_jumped = (state.presence > 0.5) & (hypotheses.support > 1)
    jumps = state.jumps + float(hypotheses.jumps @ has_jumped)
    hypotheses = replace(
        hypotheses,
        jumps=hypotheses.jumps * ~has_jumped,
        support=hypotheses.support + association.inlier @ rows.worth,
        ignored=(1 - is_back) * (hypotheses.ignored + (worth - followed)[hypotheses.track].clip(0)),
        recency=np.maximum(hypotheses.recency, inlier),
    )
    return replace(state, hypotheses=hypotheses, tracks=tracks, detector=detector, jumps=jumps)


def count_noise(
    state: Filtered, rows: Rows, association: Association, white: Floats, phi: Floats, settings: TrackerSettings
) -> Filtered:
    """Adds the (H, 2, 3) evidence of this frame's white noise, and that of the drift and bias that φ has let go."""
    hypotheses, tracks, detector = state.hypotheses, state.tracks, state.detector
    columns = association.inlier.argmax(1)
    white = white * (hypotheses.weight * rows.worth[columns])[:, None, None]
    white[:, SQUARES] /= rows.widening[columns, None]
    # Until a pose has lasted, a large residual is as likely a move as noise.
    usual = state.variances[hypotheses.track, WHITE][:, [POSITION, POSITION, ROTATION], [0, ALONG, 0]]
    most = usual * (1 + hypotheses.support[:, None] / PRIOR_DETECTIONS) * white[:, COUNT]
    white[:, SQUARES] = np.minimum(white[:, SQUARES], most)

    gone = 1 - phi[hypotheses.best, POSITION] ** 2
    renewed = np.ones((len(tracks), 1, 3, 3))
    renewed[:, 0, DRIFTING] = gone[:, DRIFT.start, None]
    renewed[:, 0, BIASED] = gone[:, [BIAS.start, DEPTH_BIAS, BIAS.start]]
    renewed *= association.good.sum(1)[:, None, None, None]
    added = renewed * tracks.present / 2  # an error counts as present until it has passed, and then once
    added[:, :, WHITE] = hypotheses.total(white)

    # The first frames were judged by mere guesses, so evidence counts by the square of how late it came.
    kept = 1 - 2 / (2 + min(detector.frames, settings.memory**2))
    pooled = kept * detector.evidence + (tracks.score @ added.reshape(-1, 18)).reshape(2, 3, 3)
    own = kept * np.exp(-renewed / settings.memory) * tracks.evidence + added
    return replace(state, tracks=replace(tracks, evidence=own), detector=replace(detector, evidence=pooled))
