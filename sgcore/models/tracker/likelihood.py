"""How well each hypothesis explains each detection. Densities are multiples of clutter's, which is uniform."""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry.pose import Pose
from sgcore.models.tracker.camera import Camera
from sgcore.models.tracker.constants import (
    GATE_POWER,
    NEAREST_DETECTIONS,
    POSITION_VOLUME,
    RARELY,
    ROTATION_VOLUME,
    TURNED_OUTLIERS,
)
from sgcore.models.tracker.hypotheses import POSITION, ROTATION, Hypotheses
from sgcore.models.tracker.measurement import Measurement, Rays, nearest_symmetric, student_fit
from sgcore.models.tracker.noise import ALONG
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.sources import Rows
from sgcore.models.tracker.tracks import Tracks
from sgcore.probability.gaussians import apply, diagonal, gram, outer
from sgcore.probability.scales import student_density


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Of one frame. P counts the pairs of a hypothesis and a nearby detection of its class."""

    PHt: Floats  # (H, 2, M, STATE_SIZE, 3)
    HPHt: Floats  # (H, 2, M, 3, 3), with unit variance added about any axis of symmetry
    G: Floats  # (H, 2, M, 3, r) = H L + J L_c

    pair: Ints  # (H, D), into the P pairs; −1 for none
    R: Floats  # (P, 2, 1, 3) variances of the white noise
    innovation: Floats  # (P, 2, M, 3)
    u: Floats  # (P, 2, M, 3) Student-t weights of the channels

    f: Floats  # (H, D) density of a good detection
    o: Floats  # (H, D) density of a fresh outlier
    in_line: Floats  # (H, D) from 1 on the hypothesis's viewing ray to 0 well beside it

    @staticmethod
    def of(
        hypotheses: Hypotheses, tracks: Tracks, camera: Camera, rows: Rows, white: Floats, settings: TrackerSettings
    ) -> "Likelihood":
        """Of detections of which at least one is of a track's class. `white` is each track's (K, 2, 3) variances."""
        x, track, mu = hypotheses.x, hypotheses.track, hypotheses.mu
        measurement = Measurement.at(hypotheses.poses, camera)
        rays, H = measurement.rays, measurement.H[:, :, None]
        PHt = x.P @ np.ascontiguousarray(H.mT)
        HPHt = H @ PHt
        spin_axes = apply(rays.axes @ hypotheses.rotations, tracks.spin_axes[track])
        HPHt[:, ROTATION] += outer(spin_axes)[:, None]
        G = H @ x.L + (measurement.J @ camera.L)[:, :, None]
        expected = apply(H, x.m) + (measurement.J @ camera.m)[:, :, None]
        spread = HPHt + gram(G)
        likeliest = np.arange(len(mu)), POSITION, mu[:, POSITION].argmax(1)

        seen = camera.T_scene_camera @ rows.found.poses
        distances = np.sqrt(np.square(rows.found.poses.position).sum(0)) + 1e-12
        scatter = _outlier_variances(tracks.diameters[track], rays, settings)
        variances = diagonal(spread[likeliest]) + scatter
        apart = np.square(_offsets(seen, distances, rays, camera)) / variances[..., None]
        sideways, total = apart[:, :ALONG].sum(1), apart.sum(1)
        same_kind = rows.same_kind[track]
        near = POSITION_VOLUME * student_density(total, variances.prod(1)[:, None], settings.tail)

        which, columns = _nearest_pairs(total, same_kind)
        symmetries = [item.shape.symmetry for item in tracks.objects]
        nearest = nearest_symmetric(seen[columns], hypotheses.wxyz[which].T, symmetries, track[which])
        y = measurement.y(which, nearest, expected[likeliest][which, ALONG])
        innovation = y[:, :, None] - expected[which]
        R = white[track[which], :, None] * rows.widening[columns, None, None, None]
        S = spread[which]
        diagonal(S)[:] += R
        densities, u = student_fit(innovation, S, settings.tail)
        volumes = POSITION_VOLUME * (distances[columns] / rays.distances[which]).clip(max=np.e) ** 3
        placed, turned = np.vecdot(densities, mu[which]).T
        placed, turned = placed * volumes, turned * ROTATION_VOLUME / tracks.look_alikes[track[which]]

        f = np.zeros(same_kind.shape)
        f[which, columns] = placed * turned
        pair = np.full(same_kind.shape, -1)
        pair[which, columns] = np.arange(len(which))
        # Some outliers are wrong in rotation alone, and a few in distance alone. Half of the others are near some
        # hypothesis of the track, in any attitude, and the rest are anywhere.
        mode = np.arange(len(which)), POSITION, likeliest[2][which]
        S_far = S[mode]
        S_far[:, ALONG, ALONG] += settings.outlier_depth**2
        far = volumes * student_fit(innovation[mode], S_far, settings.tail)[0]
        outliers = (1 - TURNED_OUTLIERS - RARELY) * (near + 1) / 2
        outliers[which, columns] += TURNED_OUTLIERS * placed + RARELY * far * turned
        o = same_kind * np.maximum.reduceat(outliers, hypotheses.starts)[track]
        in_line = 1 / (1 + (sideways / 2) ** GATE_POWER)
        return Likelihood(PHt, HPHt, G, pair, R, innovation, u, f, o, in_line)


def _outlier_variances(diameters: Floats, rays: Rays, settings: TrackerSettings) -> Floats:
    """(H, 3) in the channels of position."""
    scales = np.full((len(diameters), 3), settings.outlier_depth)
    scales[:, :ALONG] = (settings.outlier_sideways * diameters / rays.distances)[:, None]
    return scales**2


def _offsets(seen: Pose, distances: Floats, rays: Rays, camera: Camera) -> Floats:
    """(H, 3, D): each detection's direction and log distance, from each ray's."""
    offsets = rays.axes @ ((seen.position - camera.origin[:, None]) / distances)
    offsets[:, ALONG] = np.log(distances / rays.distances[:, None])
    return offsets


def _nearest_pairs(distances: Floats, same_kind: Floats) -> tuple[Ints, Ints]:
    """The hypotheses and the detections of the pairs that are worth comparing in full."""
    is_pair = same_kind > 0
    if is_pair.sum(1).max() > NEAREST_DETECTIONS:
        distances = np.where(is_pair, distances, np.inf)
        is_pair &= distances <= np.partition(distances, NEAREST_DETECTIONS - 1)[:, NEAREST_DETECTIONS - 1, None]
    which, columns = np.nonzero(is_pair)
    return which, columns
