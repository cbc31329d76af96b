"""The stage "weigh": from a frame's prior and its detections to its posterior."""

from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.models.tracker import births, cuts, instances, lasting, learning, noise, reduction, relocalisation, update
from sgcore.models.tracker.association import Association
from sgcore.models.tracker.constants import FIX_WIDENING, GATE_POWER, MOST_TRACKS, PATIENCE, SELDOM
from sgcore.models.tracker.likelihood import Likelihood
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.sources import MOVES, Rows
from sgcore.models.tracker.stages import Settled
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.table import Plane
from sgcore.models.tracker.viewpoints import ViewpointPrior
from sgcore.observation import Detections
from sgcore.scene import Scene
from sgcore.snapshot import UNASSIGNED, Verdicts


@dataclass(frozen=True, eq=False)
class View:
    """A frame's prior as its camera sees it."""

    state: Filtered  # with the detector's lasting errors faded by the change of viewpoint
    phi: Floats  # (H, 2, STATE_SIZE), and
    run: Floats  # (H,), as `lasting.kept_shares` gives them
    visibility: Floats  # (K,)
    p_detect: Floats  # (K,)
    likelihood: Likelihood | None  # None where no detection is of any track's class

    @staticmethod
    def of(state: Filtered, rows: Rows, settings: TrackerSettings) -> "View":
        hypotheses, tracks, camera = state.hypotheses, state.tracks, state.camera
        distances = np.linalg.norm(hypotheses.position - camera.origin, axis=1) + 1e-12
        views = np.minimum(np.linalg.norm(camera.origin - state.earlier_origin) / distances, 2)
        phi, run = lasting.kept_shares(views, state.seconds, settings)
        visibility = state.detector.visibility(hypotheses, tracks, camera)
        hypotheses = lasting.fade(hypotheses, phi, run, views, settings)
        likelihood = None
        if rows.same_kind.any():
            likelihood = Likelihood.of(hypotheses, tracks, camera, rows, state.variances[:, noise.WHITE], settings)
        p_detect = state.detector.p_detect(tracks, visibility)
        return View(replace(state, hypotheses=hypotheses), phi, run, visibility, p_detect, likelihood)


def weigh(state: Filtered, found: Detections, settled: Settled, scene: Scene, settings: TrackerSettings) -> Filtered:
    """The belief given one more frame's detections. `settled` is what the last frame's contacts said."""
    rows, detector = Rows.of(found, state.detector, state.tracks, scene)
    state = replace(state, detector=detector)
    if len(state.tracks):
        view = _localise(state, rows, settled.plane, settings)
        if view.likelihood is not None:
            has_jumped = view.state.camera.jumps > state.camera.jumps
            prior = cuts.allow_for_cut(view.state, rows, view.likelihood, view.p_detect, has_jumped, settings)
            view = replace(view, state=prior)
        state, association = _update_tracks(view, rows, settings)
    else:
        association = Association.of_misses(state.hypotheses, state.tracks, rows, np.zeros(0))

    likeliest = np.argsort(-association.newborn, kind="stable")[: MOST_TRACKS - len(state.tracks)]
    columns = np.sort(likeliest[association.newborn[likeliest] > settings.negligible])
    owners, inliers = _verdicts(association, columns)
    state = births.add_tracks(state, rows, columns, association.newborn[columns], scene, settings)
    state, numbers = reduction.prune(state, settings)
    state = instances.rename(state, settled.contact_log_odds, settings)
    hypotheses, camera = update.compress(state.hypotheses, state.camera, state.presence)
    return replace(
        state,
        hypotheses=hypotheses,
        camera=camera,
        detector=state.detector.including(found.poses.position[:, inliers > 0.5]),
        verdicts=Verdicts(np.append(numbers, UNASSIGNED)[owners], inliers),
        log_evidence=association.log_evidence,
    )


def _localise(state: Filtered, rows: Rows, table: Plane | None, settings: TrackerSettings) -> View:
    """The view from the predicted camera, or from where consensus finds one that has jumped."""
    view = View.of(state, rows, settings)
    if view.likelihood is None or not state.camera_is_free:
        return view
    if not relocalisation.is_worth_trying(state, rows, view.likelihood, settings):
        return view
    prior = ViewpointPrior.of(state, table, settings)
    fix, doubt = relocalisation.relocalise(state, rows, view.p_detect, prior, settings)
    state = replace(state, camera_doubt=doubt)
    if fix is None:
        return replace(view, state=replace(view.state, camera_doubt=doubt))
    camera = state.camera.jump(fix.T_scene_camera, np.linalg.cholesky(fix.covariance), settings)
    camera = camera.with_pivot(prior.centre)
    hypotheses = replace(state.hypotheses, x=state.hypotheses.x.with_factors(camera.factors))
    view = View.of(replace(state, camera=camera, hypotheses=hypotheses), rows, settings)
    assert view.likelihood is not None
    widening = np.append(np.ones(camera.factors - 6), np.full(6, FIX_WIDENING))
    return replace(
        view,
        state=replace(view.state, camera=replace(camera, L=camera.L * widening)),
        likelihood=replace(view.likelihood, G=view.likelihood.G * widening),
    )


def _update_tracks(view: View, rows: Rows, settings: TrackerSettings) -> tuple[Filtered, Association]:
    """Associates, updates and learns, and gives each track a hypothesis at any detection that it has none for."""
    state, likelihood, prior = view.state, view.likelihood, view.state.hypotheses
    erratic = state.detector.erratic(state.tracks, noise.persistence(state.evidence, state.pooled), settings)
    if likelihood is None:
        association = Association.of_misses(prior, state.tracks, rows, view.p_detect)
    else:
        association = Association.of(prior, state.tracks, rows, likelihood, view.p_detect, erratic, settings)
    tracks = replace(state.tracks, existence=association.existence, lost=association.lost, jumped=association.jumped)
    state = replace(state, tracks=tracks, hypotheses=replace(prior, weight=association.weight))
    if likelihood is None:
        state = learning.count_detections(state, rows, association, view.visibility, view.run[prior.best], settings)
        return state, association

    presence = state.presence
    hypotheses, camera, white = update.update(
        state.hypotheses, state.camera, likelihood, association.inlier, rows.worth, presence, settings
    )
    if camera.given is None:
        hypotheses, camera = update.fix_scale(hypotheses, camera, presence)
    state = replace(state, hypotheses=hypotheses, camera=camera.learn(settings))
    state = learning.count_noise(state, rows, association, white, view.phi, settings)
    state = learning.count_detections(state, rows, association, view.visibility, view.run[prior.best], settings)
    state = replace(state, hypotheses=reduction.merge(state.hypotheses, association, state.tracks.score, likelihood.f))
    state = replace(state, hypotheses=reduction.revive(state.hypotheses, association, settings))
    # From a new viewpoint, a detector's errors start afresh.
    state = reduction.split(state, prior.at_rest, erratic[:, MOVES] * view.run[prior.best] ** GATE_POWER, settings)

    track, columns = _unexplained(view, rows, association, settings.particles)
    history = _history(view, likelihood, track, columns, settings)
    weight = association.elsewhere[track, columns]
    return births.add_hypotheses(state, rows, track, columns, weight, history, settings), association


def _history(
    view: View, likelihood: Likelihood, track: Ints, columns: Ints, settings: TrackerSettings
) -> tuple[Floats, Floats]:
    """The `jumps` and the `chain` of new hypotheses of these tracks, at these detections."""
    prior, tracks = view.state.hypotheses, view.state.tracks
    source = prior.best[track]
    # A jump along the ray may be the detector's. So it is not counted towards their rate.
    jumps = (1 - likelihood.in_line[source, columns]) * (prior.support[source] > PATIENCE - 1)
    chain = prior.chain[source] * np.exp(-prior.support[source] / settings.memory)
    return jumps, chain + (tracks.jumped / (tracks.lost + tracks.jumped))[track]


def _unexplained(view: View, rows: Rows, association: Association, most: int) -> tuple[Ints, Ints]:
    """The tracks and detections of the pairs in which the detection may be the track's, but is no hypothesis's."""
    is_missed = association.made.sum(1, keepdims=True) < 0.5
    is_free = association.existence @ association.made + association.newborn < 0.5
    may_be_its = (association.made > SELDOM) | (is_missed & is_free & (rows.same_kind > 0))
    is_explained = np.logical_or.reduceat(association.explains, view.state.hypotheses.starts)
    is_new = may_be_its & (~is_explained | (association.elsewhere > association.good))
    # A track keeps only its `most` likeliest hypotheses, so more would be pruned at once.
    ranks = np.argsort(np.where(is_new, -association.elsewhere, 1), axis=1, kind="stable").argsort(1)
    track, columns = np.nonzero(is_new & (ranks < most))
    return track, columns


def _verdicts(association: Association, newborn: Ints) -> tuple[Ints, Floats]:
    """Each detection's likely track, counting those about to be born at `newborn`, and the chance that it is good."""
    made = association.existence[:, None] * association.made
    inliers = association.existence @ (association.good + association.elsewhere) + association.newborn
    births = np.zeros((len(newborn), len(inliers)))
    births[np.arange(len(newborn)), newborn] = association.newborn[newborn]
    sources = np.vstack([made, births, 1 - made.sum(0) - association.newborn])
    return sources.argmax(0), inliers.clip(0, 1)
