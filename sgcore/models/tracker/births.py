"""New hypotheses and new tracks, which know nothing but one detection each."""

from dataclasses import replace

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry.pose import Pose
from sgcore.models.tracker import motion, noise
from sgcore.models.tracker.camera import COMMON_BIAS, Camera
from sgcore.models.tracker.constants import INSTANCE_VOTE
from sgcore.models.tracker.hypotheses import MODES, OFFSET, RATE, STATE_SIZE, Hypotheses
from sgcore.models.tracker.measurement import Measurement
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.sources import Detector, Rows
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.tracks import Tracks, free_object
from sgcore.observation import Detections
from sgcore.probability.gaussians import Gaussians, diagonal
from sgcore.scene import Scene


def first_state(found: Detections, given: Pose | None, time: float, settings: TrackerSettings) -> Filtered:
    """A belief with no tracks, just before the first frame that has detections."""
    detector = Detector()
    pooled = noise.of_detector(detector.evidence, settings)
    common, _ = noise.common_bias(pooled, given is not None, settings)
    camera = Camera.first(given, found.poses.position.T, common, settings)
    none, numbers, variances = np.zeros(0), np.zeros(0, int), np.zeros((0, 3, 2, 3))
    tracks = Tracks.born([], none, none, none)
    x, poses = _gaussians(Pose.identity(0), camera, variances, np.zeros((0, 2, MODES)))
    mu, prior = np.zeros((0, 2, MODES)), noise.lasting_priors(variances)
    hypotheses = Hypotheses(
        numbers, numbers, none, poses.position.T, poses.wxyz.T, mu, x, prior, np.zeros((0, 2, 3)), *[none] * 7
    )
    return Filtered(camera, detector, tracks, hypotheses, pooled, variances, time)


def add_hypotheses(
    state: Filtered,
    rows: Rows,
    track: Ints,
    columns: Ints,
    weight: Floats,
    history: tuple[Floats, Floats],
    settings: TrackerSettings,
) -> Filtered:
    """With a further hypothesis of each of these tracks, at each of these detections. They are left unsorted.

    `history` is what led up to each: its `jumps` and its `chain`.
    """
    count, tracks = len(track), state.tracks
    if not count:
        return state
    variances = state.variances[track]
    variances[:, noise.WHITE] *= rows.widening[columns, None, None]
    speeds = motion.agilities(tracks.diameters[track], settings)
    x, poses = _gaussians(rows.found.poses[columns], state.camera, variances, speeds)
    # An object that has only just appeared may well have moved into view.
    p_moving = np.maximum(tracks.moving_shares(settings)[track], settings.p_moving * (tracks.age[track, None] == 0))
    unseen = (tracks.lost + tracks.jumped)[track]
    jumps, chain = history
    born = Hypotheses(
        track=track,
        label=state.labels + np.arange(count),
        weight=weight,
        position=poses.position.T,
        wxyz=poses.wxyz.T,
        mu=motion.mode_priors(p_moving),
        x=x,
        prior=noise.lasting_priors(variances),
        residual=np.zeros((count, 2, 3)),
        support=rows.worth[columns],
        ignored=np.zeros(count),
        recency=np.ones(count),
        jumps=jumps,
        chain=chain,
        carried=unseen,
        predicted=unseen,
    )
    return replace(state, hypotheses=state.hypotheses.joined(born), labels=state.labels + count)


def add_tracks(
    state: Filtered, rows: Rows, columns: Ints, existence: Floats, scene: Scene, settings: TrackerSettings
) -> Filtered:
    """With a further track at each of these detections, which exists with that probability."""
    if not len(columns):
        return state
    taken, objects = {item.name for item in state.tracks.objects}, []
    for column in columns.tolist():
        objects.append(free_object(scene, rows.found.kinds[column], taken))
        taken.add(objects[-1].name)
    ratio = rows.ratio[columns]
    lost = settings.p_outlier / (settings.p_outlier + (1 - settings.p_outlier) * ratio)
    genuine = np.where([item in scene.objects for item in objects], np.inf, INSTANCE_VOTE / 2 + np.log(ratio))
    born = Tracks.born(objects, existence, genuine, lost)
    variances = np.concatenate([state.variances, noise.of_tracks(state.pooled, born.evidence, settings)])
    track = len(state.tracks) + np.arange(len(born))
    state = replace(state, tracks=state.tracks.joined(born), variances=variances)
    none = np.zeros(len(born))
    return add_hypotheses(state, rows, track, columns, 1 - lost, (none, none), settings)


def _gaussians(detected: Pose, camera: Camera, variances: Floats, speeds: Floats) -> tuple[Gaussians, Pose]:
    """The states, and the poses in the scene, given (N,) detections in the camera's frame.

    The pose is the detection less the detector's errors and the camera's, so its own error is minus their sum.
    `variances` are the detector's, (N, 3, 2, 3), and `speeds` the (N, 2, M) deviations of each mode's rate.
    """
    poses = camera.T_scene_camera @ Pose(detected.wxyz, detected.position * np.exp(-camera.m[COMMON_BIAS]))
    measurement = Measurement.at(poses, camera)
    from_channels = measurement.rays.from_channels()
    P = measurement.unseen_covariance(noise.lasting_priors(variances))
    P[..., OFFSET, OFFSET] += from_channels * variances[:, noise.WHITE, :, None] @ from_channels.mT
    P = P[:, :, None].repeat(MODES, 2)
    diagonal(P)[..., RATE] = np.square(speeds)[..., None]
    L = np.zeros((len(P), 2, MODES, STATE_SIZE, camera.factors))
    L[..., OFFSET, :] = -(from_channels @ measurement.J @ camera.L)[:, :, None]
    return Gaussians(np.zeros(P.shape[:-1]), P, L), poses
