"""The model's state as a snapshot: one block for each track, and one for the table."""

from dataclasses import replace

import numpy as np
import scipy

from sgcore.arrays import Floats, Ints
from sgcore.geometry import pose_error
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_NAMES, FACE_NORMALS
from sgcore.models.tracker import noise
from sgcore.models.tracker.constants import LEAST_WEIGHT, SEEN_ERROR, SELDOM, UNSEEN_ERROR
from sgcore.models.tracker.contacts import CONTACT_TERMS
from sgcore.models.tracker.hypotheses import OFFSET, POSITION, RATE, ROTATION, displace
from sgcore.models.tracker.instances import shown_scores
from sgcore.models.tracker.motion import coasting_seconds
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.stages import Particles, TrackerState
from sgcore.models.tracker.stance import as_seen
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.supports import TABLE
from sgcore.models.tracker.table import Plane
from sgcore.probability.gaussians import apply, diagonal, gram, outer
from sgcore.scene import INFERRED_TABLE, Scene
from sgcore.snapshot import Block, Snapshot

TERMS = ("carried", "motion", "detection", *CONTACT_TERMS, "lost")
NO_ANCESTOR = -1


def snapshot(state: TrackerState, scene: Scene, settings: TrackerSettings) -> Snapshot:
    """A track's particles are its hypotheses, each with each of its supports.

    Where it may be somewhere that was never reported, one more particle stands for that: a wide Gaussian about the
    pose that was reported last, whose only term is "lost".
    """
    filtered = state.filtered
    if filtered is None or not len(filtered.tracks):
        verdicts = filtered.verdicts if filtered and not state.idle_seconds else None
        return Snapshot((), (), state.given or Pose.identity(), verdicts)
    tracks, particles = filtered.tracks, Particles.of(state)
    plane = state.contacts.plane if state.contacts else state.settled.plane
    poses, covariances = shown_gaussians(state, filtered, particles, settings)
    terms, ancestors = _terms(filtered, particles), _ancestors(state, filtered, particles)
    track = filtered.hypotheses.track[particles.hypothesis]

    starts = track.searchsorted(np.arange(len(tracks)))
    is_stale = filtered.hypotheses.ignored[particles.hypothesis] > settings.negligible
    latest = np.lexsort((-terms.sum(1), is_stale, track))[starts]
    # That is weighed against the particles' total, which the contacts have changed.
    p_unreported = np.minimum(tracks.lost + tracks.jumped + filtered.camera_doubt, 1 - LEAST_WEIGHT)
    log_totals = np.logaddexp.reduceat(terms.sum(1), starts)
    lost = np.flatnonzero(p_unreported > LEAST_WEIGHT / SELDOM)
    rows = np.append(np.arange(len(track)), latest[lost])
    is_lost = np.arange(len(rows)) >= len(track)
    order = track[rows].argsort(kind="stable")
    rows, is_lost = rows[order], is_lost[order]

    terms, covariances, ancestors, poses = terms[rows], covariances[rows], ancestors[rows], poses[rows]
    terms[is_lost] = 0
    terms[is_lost, -1] = scipy.special.logit(p_unreported[lost]) + log_totals[lost]
    covariances[is_lost] = np.eye(6)
    diagonal(covariances)[is_lost, :3] = np.square(tracks.diameters[lost, None] / 2)
    faces = _faces(filtered, particles, plane)[:, rows]
    parents = np.where(particles.parent[rows] == TABLE, len(tracks), particles.parent[rows])

    T_world_camera, T_world_scene = _frames(state, filtered, settings)
    covariances = covariances.transpose(1, 2, 0)
    if T_world_scene is not None:
        poses, covariances = T_world_scene @ poses, pose_error.rotate_covariances(T_world_scene.wxyz, covariances)

    log_weights, bounds, blocks = terms.sum(1), track[rows].searchsorted(np.arange(len(tracks) + 1)).tolist(), []
    for number in range(len(tracks)):
        its = slice(bounds[number], bounds[number + 1])
        blocks.append(
            Block(
                objects=np.array([number]),
                log_weights=log_weights[its],
                poses=poses[None, its],
                parents=parents[None, its],
                faces=faces[:, None, its],
                covariances=covariances[:, :, None, its],
                ancestors=None if state.idle_seconds else ancestors[its],
                terms=dict(zip(TERMS, terms[its].T, strict=True)),
            )
        )
    scores = shown_scores(filtered)
    found = Snapshot(tracks.objects, tuple(blocks), T_world_camera, existence=scores)
    if filtered.verdicts is not None and not state.idle_seconds:
        sizes = [1 / np.square(block.weights).sum() for block in blocks]
        found = replace(
            found,
            verdicts=filtered.verdicts,
            log_evidence=filtered.log_evidence,
            weighed_sample_size=sum(sizes) / len(sizes),
        )
    if plane is None:
        return found
    table = scene.table or INFERRED_TABLE
    pose = table.pose or (plane.pose if T_world_scene is None else T_world_scene @ plane.pose)
    blocks.append(Block(np.array([len(tracks)]), np.zeros(1), pose[None, None]))
    return replace(found, objects=(*tracks.objects, table), blocks=tuple(blocks), existence=np.append(scores, 1))


def shown_gaussians(
    state: TrackerState, filtered: Filtered, particles: Particles, settings: TrackerSettings
) -> tuple[Pose, Floats]:
    """The particles' (N,) poses in the scene and (N, 6, 6) covariances, with none about an axis of symmetry."""
    hypotheses, which = filtered.hypotheses, particles.hypothesis
    if state.contacts is not None and particles.candidate is not None:
        poses, covariances = state.contacts.poses[particles.candidate], state.contacts.covariances[particles.candidate]
    else:
        poses, covariances = unsettled_gaussians(filtered)
        poses, covariances = poses[which], covariances[which]
    if state.idle_seconds:
        seconds, x = coasting_seconds(state.idle_seconds, settings), hypotheses.estimate[which]
        poses = displace(poses, seconds * x.m[..., RATE])
        diagonal(covariances)[:] += seconds**2 * x.variances()[..., RATE].reshape(-1, 6)
    covariances *= np.square(_widening(filtered, settings))[which, None, None]
    _, unlearned = noise.common_bias(filtered.pooled, filtered.camera.given is not None, settings)
    covariances[:, :3, :3] += unlearned * outer(poses.position.T - filtered.camera.origin)
    spin_axes = filtered.tracks.spin_axes[hypotheses.track[which]]
    if spin_axes.any():
        spins = np.hstack([np.zeros((len(which), 3)), apply(hypotheses.rotations[which], spin_axes)])
        without = np.eye(6) - outer(spins)
        covariances = without @ covariances @ without
    return poses, covariances


def _widening(filtered: Filtered, settings: TrackerSettings) -> Floats:
    """(H,) the factor on each hypothesis's deviations, for what the model has no term for.

    The filter allows for drift and bias until they are ruled out, so it is too cautious of a detector that has none.
    A detector that is often refuted, or whose errors change with the viewpoint, also has errors that stay the same
    from every side. Those cannot be measured, so they are taken to be in proportion.
    """
    evidence, pooled = filtered.evidence, filtered.pooled
    erratic = min(filtered.detector.refuted_share(settings) / settings.erratic, 1)
    systematic = noise.persistence(evidence, pooled) + noise.systematic_share(evidence, pooled)
    seen = SEEN_ERROR ** ((1 + filtered.hypotheses.at_rest) / 2)  # a moving object averages less, so gains less
    return seen * (1 + erratic) + UNSEEN_ERROR * systematic


def unsettled_gaussians(filtered: Filtered) -> tuple[Pose, Floats]:
    """Each hypothesis's (H,) pose in the scene and (H, 6, 6) covariance relative to the camera, before any contact."""
    poses, x = as_seen(filtered)
    covariances = gram(x.L[..., OFFSET, :].reshape(len(x.m), 6, -1))
    covariances[:, :3, :3] += x.P[:, POSITION, OFFSET, OFFSET]
    covariances[:, 3:, 3:] += x.P[:, ROTATION, OFFSET, OFFSET]
    return poses, covariances


def _terms(filtered: Filtered, particles: Particles) -> Floats:
    """(N, len(TERMS)), which sum to the particles' log weights."""
    hypotheses = filtered.hypotheses
    logs = np.log([hypotheses.carried, hypotheses.predicted, hypotheses.weight]).T[particles.hypothesis]
    logs[:, 1:] = np.diff(logs)
    return np.column_stack([logs, particles.terms, np.zeros(len(logs))])


def _ancestors(state: TrackerState, filtered: Filtered, particles: Particles) -> Ints:
    earlier = state.earlier_places
    return np.array([earlier.get(key, earlier.get((*key[:2], ""), NO_ANCESTOR)) for key in particles.keys(filtered)])


def _faces(filtered: Filtered, particles: Particles, plane: Plane | None) -> Ints:
    """(2, N): the face of the parent's box that is most nearly up, and of the child's that is most nearly down."""
    if plane is None:
        return np.zeros((2, len(particles.parent)), int)
    heights = plane.up @ filtered.hypotheses.rotations @ FACE_NORMALS
    tops = np.append(heights.argmax(1)[filtered.hypotheses.best], [FACE_NAMES.index("+z")] * 2)
    return np.array([tops[particles.parent], heights.argmin(1)[particles.hypothesis]])


def _frames(state: TrackerState, filtered: Filtered, settings: TrackerSettings) -> tuple[Pose, Pose | None]:
    """`T_world_camera`, and `T_world_scene` unless the two are one.

    The filter lets the extrinsics stray, but the user's world stays theirs.
    """
    camera = filtered.camera
    if state.idle_seconds and (state.given is not None or filtered.camera_is_free):
        camera = camera.predict(state.given, state.idle_seconds, settings)
    if state.given is None:
        return camera.T_scene_camera, None
    return state.given, state.given @ camera.T_scene_camera.inverse()
