"""The stage "settle": how likely each support is, and what it would say of the pose.

A contact is a spike and slab on three numbers, two of tilt and one of gap: near zero, or else anything. The objects
are tied together by the table and by the shared factors, which a sweep of expectation propagation handles. Each
track's likeliest contact stands in for it as one Gaussian site; each of its candidates is then weighed against the
cavity, which is the belief given every other track's site. A further sweep replaces the sites, so no evidence is
ever counted twice.
"""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.models.tracker import noise, table
from sgcore.models.tracker.constants import CONTACT_CAUTION, HEADROOM
from sgcore.models.tracker.hypotheses import LASTING, OFFSET, POSITION, ROTATION, STATE_SIZE, displace
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.stance import Stance
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.supports import TABLE, Candidates, Fits, allowed_parents, find_candidates
from sgcore.models.tracker.table import Plane, TablePrior
from sgcore.observation import Ruling
from sgcore.probability.gaussians import Gaussians, Information, apply, diagonal, gram, invert, outer, times
from sgcore.probability.scales import student_weight

CONTACT_TERMS = ("support", "offset", "tilt", "gap")

# A candidate's Gaussian is over its pose, the detector's lasting errors, and its contact's three numbers.
_POSE, _LASTING, _CONTACT = slice(0, 6), slice(6, 18), slice(18, 21)
_TILT, _GAP = slice(18, 20), 20
_STATE_INDICES = np.arange(2 * STATE_SIZE).reshape(2, STATE_SIZE)
_KEPT = np.eye(2 * STATE_SIZE)[np.append(_STATE_INDICES[:, OFFSET], _STATE_INDICES[:, LASTING])]
_PLANE = slice(-3, None)  # the last factors are the table's turns about the level axes, and its rise


@dataclass(frozen=True, eq=False)
class Sites:
    """The contact that stands in for each track."""

    candidate: Ints  # (K,)
    strength: Floats  # (K, 3): the share of a certain contact's precision, in tilt, tilt and gap


@dataclass(frozen=True, eq=False)
class Contacts:
    """The posterior over C candidates, each a hypothesis with a support, sorted by hypothesis."""

    hypothesis: Ints  # (C,)
    parent: Ints  # (C,) a track, TABLE or WORLD
    terms: Floats  # (C, len(CONTACT_TERMS)): the log of the factor on its hypothesis's weight
    weight: Floats  # (C,), given that its track exists and its pose has been reported
    poses: Pose  # (C,) `T_scene_box`
    covariances: Floats  # (C, 6, 6), relative to the camera
    gap: Floats  # (C,) in metres, and
    tilt: Floats  # (C,) in radians: as the other tracks' contacts lead one to expect them
    plane: Plane
    evidence: Floats  # (K, 2, 3, 3) of the noise, from each track's drift and bias
    sites: Sites  # for a further sweep
    fits: Fits


def settle(
    state: Filtered,
    prior: TablePrior,
    rulings: tuple[Ruling, ...],
    fits: Fits,
    sites: Sites | None,
    settings: TrackerSettings,
) -> Contacts:
    """One sweep over a belief that has tracks. It starts from an earlier sweep's `sites`, or else from a search."""
    hypotheses, tracks, best = state.hypotheses, state.tracks, state.hypotheses.best
    stance = Stance.of(state, prior, settings)
    candidates, fits = find_candidates(state, stance, allowed_parents(tracks, rulings), fits, settings)
    which, parent = candidates.hypothesis, candidates.parent
    track = hypotheses.track[which]
    starts = track.searchsorted(np.arange(len(tracks)))

    presence = state.presence[best] + 1e-12
    headroom = HEADROOM * float(presence @ tracks.diameters / presence.sum())
    on_table = np.flatnonzero(parent == TABLE)[best]
    plane, p_on_table = table.find_height(
        stance.level,
        stance.bottoms[best],
        stance.height_variances[best],
        np.exp(candidates.log_prior[on_table]),
        presence,
        headroom,
        prior.near(stance.level),
        settings,
    )
    candidates = candidates._replace(gap=candidates.gap - (parent < 0) * plane.height_over(stance.level))
    rounds = 1 if sites else 2  # the search is too rough to stand in for the other tracks
    sites = sites or _first_sites(state, stance, candidates, on_table, p_on_table, headroom, settings)

    x, y = _linearise(state, stance, candidates), np.column_stack([stance.tilts[which], -candidates.gap])
    plane_prior = prior.near(plane).information(plane, state.camera.distance, settings)
    for _ in range(rounds):
        shift, covariance, found = _cavities(x, y, track, sites, plane, plane_prior)
        expected = y - shift[:, _CONTACT]

        p_flat = np.where(parent == WORLD, 1 / 2, settings.p_contact)
        tilt_odds, tilt_gain = _weigh_tilts(shift, covariance, y, p_flat, stance.face_priors[which], settings)
        gap_odds, gap_gain = _weigh_gaps(shift, covariance, y, parent != WORLD, headroom, settings)
        terms = np.column_stack([candidates.log_prior, candidates.log_offset, np.log(tilt_odds), np.log(gap_odds)])
        log_weight = np.log(hypotheses.weight[which]) + terms.sum(1)
        weight = np.exp(log_weight - np.maximum.reduceat(log_weight, starts)[track])
        weight /= np.add.reduceat(weight, starts)[track]

        site = np.lexsort((-weight * (parent != WORLD), track))[starts]
        flatness = np.add.reduceat(weight * tilt_gain * (which == which[site][track]), starts)
        strength = np.column_stack([flatness, flatness, (weight * gap_gain)[site]]) * tracks.score[:, None]
        # Something that seems beneath the table is no outlier. More likely, the table is lower than the others say.
        is_beneath = (parent[site] == TABLE) & (expected[site, 2] > 0) & (site == sites.candidate)
        strength[:, 2] = np.maximum(strength[:, 2], is_beneath * sites.strength[:, 2])
        sites = Sites(site, strength)

    # Until the noise has been measured, the detections may be far better than any contact.
    count = state.detector.evidence[noise.COUNT, noise.WHITE].sum()
    confidence = count / (count + CONTACT_CAUTION)
    return Contacts(
        hypothesis=which,
        parent=parent,
        terms=terms,
        weight=weight,
        poses=displace(stance.poses[which], confidence * shift[:, _POSE].reshape(-1, 2, 3)),
        covariances=covariance[:, _POSE, _POSE] + outer((1 - confidence) * shift[:, _POSE]),
        gap=-expected[:, 2],
        tilt=np.hypot(expected[:, 0], expected[:, 1]),
        plane=found,
        evidence=_evidence(state, stance, which, weight, shift, covariance),
        sites=sites,
        fits=fits,
    )


def _first_sites(
    state: Filtered,
    stance: Stance,
    candidates: Candidates,
    on_table: Ints,
    p_on_table: Floats,
    headroom: float,
    settings: TrackerSettings,
) -> Sites:
    """Each track on the table, in so far as the search put it there and no other object is a likelier support."""
    hypotheses, which = state.hypotheses, candidates.hypothesis
    best, track = hypotheses.best, hypotheses.track[which]
    below = np.where(candidates.parent < 0, which, best[candidates.parent.clip(0)])
    variances = stance.height_variances[which] + stance.height_variances[below]
    odds = np.exp(candidates.log_prior + candidates.log_offset)
    odds *= table.touching_odds(candidates.gap, variances, headroom, settings)
    touching = np.bincount(track, odds * (candidates.parent != WORLD) * (which == best[track]))
    distances = (np.vecdot(stance.tilts, stance.tilts) / stance.tilt_variances)[best]
    flatness = stance.p_flat[best] * np.minimum(student_weight(distances, settings.tail, 2), 1)
    strength = np.column_stack([flatness, flatness, p_on_table * odds[on_table] / (touching + 1e-300)])
    return Sites(on_table, strength * state.presence[best, None])


def _linearise(state: Filtered, stance: Stance, candidates: Candidates) -> Gaussians:
    """Each candidate's errors, with zero means. Its contact's are relative to its support, and include the slack.

    To the shared factors come one for each track that may bear another, which is its own error in height, and three
    for the table.
    """
    which, parent, best, axes = candidates.hypothesis, candidates.parent, state.hypotheses.best, stance.level.axes
    is_stacked = parent >= 0
    bearers, below = best[np.unique(parent[is_stacked])], best[parent[is_stacked]]
    factors = state.camera.factors
    x = stance.x.with_factors(factors + len(bearers) + 3)
    P = np.zeros((len(x.P), 2 * STATE_SIZE, 2 * STATE_SIZE))
    P[:, :STATE_SIZE, :STATE_SIZE], P[:, STATE_SIZE:, STATE_SIZE:] = x.P[:, POSITION], x.P[:, ROTATION]
    heights = x.P[bearers, POSITION, :, OFFSET] @ axes[2]
    heights /= np.sqrt(np.abs(heights[:, OFFSET] @ axes[2]) * (1 + 1e-6) + 1e-30)[:, None]
    x.L[bearers, POSITION, :, factors + np.arange(len(bearers))] = heights
    P[bearers, :STATE_SIZE, :STATE_SIZE] -= outer(heights)

    rows = np.vstack([_KEPT, axes[:2] @ _KEPT[3:6], axes[2] @ _KEPT[:3]])
    own = (rows @ P @ rows.T)[which]
    each = rows @ x.L.reshape(len(P), 2 * STATE_SIZE, -1)
    L = each[which]
    L[:, _CONTACT, _PLANE] = -np.eye(3)
    L[:, _GAP, -3], L[:, _GAP, -2] = -stance.places[which, 1], stance.places[which, 0]
    L[is_stacked, _GAP] = each[which[is_stacked], _GAP] - each[below, _GAP]

    diagonal(own)[:, _TILT] += stance.tilt_slack[which, None]
    own[:, _GAP, _GAP] += stance.gap_slack[which]
    own[is_stacked, _GAP, _GAP] += stance.gap_slack[which[is_stacked]] + stance.gap_slack[below]
    return Gaussians(np.zeros(L.shape[:-1]), own, L)


def _cavities(
    x: Gaussians, y: Floats, track: Ints, sites: Sites, plane: Plane, plane_prior: Information
) -> tuple[Floats, Floats, Plane]:
    """Each candidate's mean and covariance given the other tracks' sites; and the table given all of them."""
    G, measured = x.L[sites.candidate, _CONTACT], y[sites.candidate]
    S = x.P[sites.candidate, _CONTACT, _CONTACT]
    diagonal(S)[:] /= sites.strength + 1e-9
    information = Information.of(G, measured, invert(S)[0])
    information.matrix[_PLANE, _PLANE] += plane_prior.matrix - np.eye(3)  # its prior is not the standard normal
    information.vector[_PLANE] += plane_prior.vector
    factors = information.posterior()

    # Taking a track's own site out again is an update with the opposite sign.
    U = times(x.L, factors.root)
    U_site = U[sites.candidate, _CONTACT]
    W = invert(S - gram(U_site))[0][track]
    cross = U @ np.ascontiguousarray(U_site.mT)[track]
    mean = x.L @ factors.mean - apply(cross @ W, (measured - G @ factors.mean)[track])
    covariance = x.P + gram(U) + cross @ W @ cross.mT

    (about_x, about_y, rise), variances = factors.mean[_PLANE], np.square(factors.root[_PLANE]).sum(1)
    up = plane.up - about_x * plane.axes[1] + about_y * plane.axes[0]
    found = Plane(
        up / np.linalg.norm(up), plane.point + rise * plane.up, float(variances[:2].mean()), float(variances[2])
    )
    return mean, covariance, found


def _weigh_tilts(
    mean: Floats, covariance: Floats, y: Floats, p_flat: Floats, face_priors: Floats, settings: TrackerSettings
) -> tuple[Floats, Floats]:
    """The odds of each tilt against any, and the share of a certain contact's gain. Updates the Gaussians in place."""
    innovation, S = y[:, :2] - mean[:, _TILT], covariance[:, _TILT, _TILT]
    precision = np.linalg.inv(S)
    distances = np.abs(np.vecdot(innovation, apply(precision, innovation)))
    determinants = S[:, 0, 0] * S[:, 1, 1] - S[:, 0, 1] ** 2
    if_flat = p_flat * face_priors * table.flat_odds(distances, determinants, settings)
    odds = if_flat + 1 - p_flat
    gain = if_flat / odds * np.minimum(student_weight(distances, settings.tail, 2), 1)
    _update(mean, covariance, _TILT, innovation, precision, gain)
    return odds, gain


def _weigh_gaps(
    mean: Floats, covariance: Floats, y: Floats, touches: Floats, headroom: float, settings: TrackerSettings
) -> tuple[Floats, Floats]:
    """The odds of each gap against any, and the share of a certain contact's gain. Updates the Gaussians in place."""
    gaps, variances = mean[:, _GAP] - y[:, 2], np.abs(covariance[:, _GAP, _GAP])
    odds = np.where(
        touches, table.touching_odds(gaps, variances, headroom, settings), table.clear_odds(gaps, variances)
    )
    gain = touches * np.minimum(student_weight(gaps**2 / variances, settings.tail, 1), 1)
    _update(mean, covariance, slice(_GAP, None), -gaps[:, None], 1 / variances[:, None, None], gain)
    return odds + 1e-300, gain


def _update(
    mean: Floats, covariance: Floats, rows: slice, innovation: Floats, precision: Floats, share: Floats
) -> None:
    """In place: the moments of a mixture in which some components are measured, with probability `share`, or not."""
    K = covariance[:, :, rows] @ precision
    shift = apply(K, innovation)
    mean += share[:, None] * shift
    covariance += (
        outer(np.sqrt(share * (1 - share).clip(0))[:, None] * shift) - share[:, None, None] * K @ covariance[:, rows]
    )


def _evidence(
    state: Filtered, stance: Stance, which: Ints, weight: Floats, shift: Floats, covariance: Floats
) -> Floats:
    """(K, 2, 3, 3) evidence of the noise, from the drift and bias of each track's likeliest hypothesis, if it rests."""
    hypotheses = state.hypotheses
    starts = which.searchsorted(np.arange(len(hypotheses)))
    totals = np.add.reduceat(weight + 1e-300, starts)
    shares = ((weight + 1e-300) / totals[which])[:, None]
    mean = np.add.reduceat(shares * shift[:, _LASTING], starts)
    variances = np.add.reduceat(
        shares * (diagonal(covariance)[:, _LASTING] + (shift[:, _LASTING] - mean[which]) ** 2), starts
    )
    best = hypotheses.greatest(totals)
    means = stance.x.m[best][..., LASTING] + mean[best].reshape(-1, 2, 6)
    evidence = noise.lasting_evidence(means, variances[best].reshape(-1, 2, 6), hypotheses.prior[best])
    return evidence * hypotheses.at_rest[best, None, None, None]
