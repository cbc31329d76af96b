"""The stage "predict": from one frame's belief to the next frame's prior."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry.pose import Pose
from sgcore.models.tracker import lasting, motion, noise, riding
from sgcore.models.tracker.constants import (
    EXIT_RATE,
    GATE_POWER,
    OUT_OF_VIEW,
    PATIENCE,
    PRIOR_DETECTIONS,
    PRIOR_SECONDS,
    SELDOM,
    STEP_SECONDS,
)
from sgcore.models.tracker.hypotheses import Hypotheses
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.tracks import Tracks

SHORTEST_STEP = 1e-4  # seconds; two frames may share a timestamp


def predict(
    state: Filtered, given: Pose | None, time: float, parents: riding.Parents, settings: TrackerSettings
) -> Filtered:
    """The belief at that time, when the extrinsics are `given`. `parents` are the last frame's supports."""
    seconds = max(time - state.time, SHORTEST_STEP)
    state = _with_learned_noise(state, settings)
    camera_seconds = seconds if state.camera_is_free or given is not None else 0.0
    camera = state.camera.predict(given, camera_seconds, settings)
    hypotheses, tracks, carriers = state.hypotheses, state.tracks, state.carriers
    p_jump = _jump_rate(state, settings) * seconds
    if len(tracks):
        bearers = riding.find_bearers(tracks, parents)
        hypotheses = riding.attach(hypotheses, tracks, bearers)
        shares = tracks.moving_shares(settings)[hypotheses.track]
        p_gone = (
            p_jump + motion.p_wild(hypotheses, seconds, settings) + _p_refuted(hypotheses, tracks, shares, settings)
        )
        hypotheses = motion.predict(hypotheses, seconds, shares, tracks.diameters[hypotheses.track], settings)
        hypotheses, carriers = riding.ride(hypotheses, tracks, bearers, carriers, settings)

        leaving = hypotheses.weight * np.minimum(p_gone, 1 - SELDOM)
        weight = hypotheses.weight - leaving
        survival = _survival(replace(state, hypotheses=hypotheses), seconds, settings)
        survival[list(bearers)] = survival[list(bearers.values())]  # what is carried leaves with its bearer
        existence = tracks.existence * survival
        tracks = replace(tracks, jumped=tracks.jumped + hypotheses.total(leaving), existence=existence)
        hypotheses = replace(hypotheses, carried=hypotheses.weight, predicted=weight, weight=weight)
    return replace(
        state,
        camera=camera,
        tracks=tracks,
        hypotheses=replace(hypotheses, x=hypotheses.x.with_factors(camera.factors)),
        time=time,
        seconds=seconds,
        earlier_origin=state.camera.origin,
        p_jump=p_jump,
        carriers=carriers,
        camera_doubt=0.0,
        verdicts=None,
        log_evidence=None,
    )


def _with_learned_noise(state: Filtered, settings: TrackerSettings) -> Filtered:
    tracks, hypotheses, camera = state.tracks, state.hypotheses, state.camera
    pooled = noise.of_detector(state.evidence, settings)
    variances = noise.of_tracks(pooled, tracks.evidence + tracks.present, settings)
    wanted = noise.lasting_priors(variances)[hypotheses.track]
    common, _ = noise.common_bias(pooled, camera.given is not None, settings)
    hypotheses, camera = lasting.rescale(hypotheses, camera, wanted, common, state.presence)
    return replace(state, hypotheses=hypotheses, camera=camera, pooled=pooled, variances=variances)


def _jump_rate(state: Filtered, settings: TrackerSettings) -> float:
    """How often an object in this scene is put elsewhere, per second."""
    jumps = settings.jump_rate * PRIOR_SECONDS + state.jumps
    return float(jumps / (PRIOR_SECONDS + state.tracks.score @ state.tracks.age))


def _p_refuted(hypotheses: Hypotheses, tracks: Tracks, moving_shares: Floats, settings: TrackerSettings) -> Floats:
    """(H,) the probability, by its own history and its track's (H, 2) `moving_shares`, that it no longer holds."""
    # A pose that was reported once may not last, and less so after a chain of such: the images may be unrelated.
    chain = np.maximum(hypotheses.chain, tracks.mean(hypotheses.chain[hypotheses.best]))
    repeats = np.maximum(hypotheses.support - 1, 0)
    fleeting = (chain + settings.p_fleeting) / (chain + 1) * ((chain + SELDOM) / (chain + PATIENCE)) ** repeats
    # Outliers are no such chain, so only a hypothesis that is believed may hand its weight on.
    fleeting *= (hypotheses.weight / settings.p_outlier).clip(max=1)
    # Of an object that often moves, a run of rejected detections says that it has got away.
    escaped = moving_shares.max(1) ** 2 * (hypotheses.ignored / PRIOR_DETECTIONS).clip(max=1) ** GATE_POWER
    return fleeting + escaped


def _survival(state: Filtered, seconds: float, settings: TrackerSettings) -> Floats:
    """(K,) the probability that each track's object is still in the scene. One long gap is no sign that it has left."""
    hypotheses, tracks = state.hypotheses, state.tracks
    is_outside = ~state.detector.in_view(hypotheses, tracks, state.camera)
    was_missed = np.minimum(tracks.misses / OUT_OF_VIEW, 1)
    exiting = was_missed * hypotheses.total(hypotheses.weight * (1 - hypotheses.at_rest) * is_outside)
    return np.exp(-settings.leave_rate * min(seconds, PRIOR_SECONDS) - EXIT_RATE * exiting * min(seconds, STEP_SECONDS))
