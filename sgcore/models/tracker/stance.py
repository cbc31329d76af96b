"""How each hypothesis stands: which way is up, on which face it lies if on any, and how high its top and bottom are."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sgcore.arrays import Bools, Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.resting import resting
from sgcore.geometry.shape import Shape
from sgcore.models.tracker import table
from sgcore.models.tracker.camera import POSE
from sgcore.models.tracker.constants import LIKELY_ENOUGH, SELDOM
from sgcore.models.tracker.hypotheses import OFFSET, POSITION, ROTATION, displace, rotation_matrices
from sgcore.models.tracker.noise import SIDEWAYS, TURNING, WHITE
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.table import Plane, TablePrior
from sgcore.probability.gaussians import Gaussians, apply, diagonal, gram
from sgcore.probability.scales import student_weight


def as_seen(state: Filtered) -> tuple[Pose, Gaussians]:
    """Each hypothesis's (H,) pose in the scene, and its (H, 2) Gaussian with the camera's error put into the offset.

    That is the error of a pose in the camera's frame, which is the one that matters: the scene's frame is arbitrary.
    """
    hypotheses, camera, x = state.hypotheses, state.camera, state.hypotheses.estimate
    L = x.L.copy()
    L[..., OFFSET, :] += camera.apparent_motion(hypotheses.position) @ camera.L[POSE]
    return displace(hypotheses.poses, x.m[..., OFFSET]), Gaussians(x.m, x.P, L)


@dataclass(frozen=True, eq=False)
class Stance:
    """Of H hypotheses. Each lies flat on a face of its convex hull, or else leans."""

    poses: Pose  # (H,), and
    x: Gaussians  # of batch (H, 2), as `as_seen` gives them
    level: Plane  # with the table's tilt, through the middle of the objects
    rotations: Floats  # (H, 3, 3), into the level axes
    places: Floats  # (H, 3), in the level axes

    tilts: Floats  # (H, 2): the turn about the level axes that would level its likeliest face
    tilt_variances: Floats  # (H,) about each, with the slack and the table's own
    tilt_slack: Floats  # (H,) variance
    face_priors: Floats  # (H,) the probability of that face, for an object that lies flat
    p_flat: Floats  # (H,) a first guess

    bottoms: Floats  # (H,) heights
    tops: Floats
    radii: Floats  # (H,) of its footprint
    height_variances: Floats  # (H,) with the slack and the table's tilt
    place_variances: Floats  # (H,) along each level axis
    gap_slack: Floats  # (H,) variance
    is_scanned: Bools  # (H,) whether it has a mesh

    @staticmethod
    def of(state: Filtered, prior: TablePrior, settings: TrackerSettings) -> "Stance":
        hypotheses, tracks = state.hypotheses, state.tracks
        track, best, every = hypotheses.track, hypotheses.best, np.arange(len(hypotheses))
        solids = _solids(tuple(item.shape for item in tracks.objects))
        poses, x = as_seen(state)
        positions, rotations = poses.position.T, rotation_matrices(poses)
        covariances = x.P[..., OFFSET, OFFSET] + gram(x.L[..., OFFSET, :])
        presence = state.presence[best] + 1e-12

        roughness = settings.roughness**2 * solids.is_scanned[track]
        tilt_slack = settings.slack**2 * state.pooled[WHITE, TURNING] + roughness
        variances = _tilt_variances(covariances[:, ROTATION], apply(rotations, tracks.spin_axes[track])) + tilt_slack
        normals = solids.normals[track] @ rotations.mT
        up, up_variance = table.find_up(normals[best], solids.face_priors, variances[best], presence, prior, settings)

        spreads = (variances + up_variance)[:, None]
        odds = solids.face_priors[track] * table.flat_odds(
            (2 + 2 * normals @ up).clip(0) / spreads, spreads**2, settings
        )
        faces, total = odds.argmax(1), odds.sum(1)
        p_flat = settings.p_contact * total / (settings.p_contact * total + 1 - settings.p_contact)
        normal = normals[every, faces]
        if prior.tilt_trust < 1:  # from one object's face to the mean of all that lie flat
            distances = (2 + 2 * normal @ up).clip(0) / spreads[:, 0]
            trust = p_flat * np.minimum(student_weight(distances, settings.tail, 2), 1)
            weights = presence * (trust / variances)[best]
            first_weight = LIKELY_ENOUGH / up_variance  # less than its due, as that face is also among the others
            up = first_weight * up - weights @ normal[best]
            up_variance = 1 / (first_weight + weights.sum())
        level = Plane(up / np.linalg.norm(up), presence @ positions[best] / presence.sum(), up_variance)

        along_x, along_y, along_up = level.axes @ normal.T
        tilts = np.column_stack([-along_y, along_x]) / np.sinc(np.arccos((-along_up).clip(0, 1)) / np.pi)[:, None]
        down = np.where(p_flat[:, None] > 0.5, normal, -level.up)
        outlines = solids.outlines[track]
        depths = apply(outlines, apply(rotations.mT, down))
        radii = np.sqrt((np.vecdot(outlines, outlines) - depths**2).max(1).clip(0))
        places = (positions - level.point) @ level.axes.T

        from_camera = positions - state.camera.origin
        gap_slack = (2 * settings.slack) ** 2 * state.pooled[WHITE, SIDEWAYS] * np.vecdot(from_camera, from_camera)
        gap_slack += roughness * tracks.diameters[track] ** 2
        gap_slack += (1 - p_flat) * np.minimum(variances, SELDOM) * radii**2  # a leaning object's lowest point swings
        own = np.vecdot(level.axes @ covariances[:, POSITION], level.axes)
        return Stance(
            poses=poses,
            x=x,
            level=level,
            rotations=level.axes @ rotations,
            places=places,
            tilts=tilts,
            tilt_variances=variances + up_variance,
            tilt_slack=tilt_slack,
            face_priors=solids.face_priors[track, faces] * total / (odds[every, faces] + 1e-300),
            p_flat=p_flat,
            bottoms=places[:, 2] - depths.max(1),
            tops=places[:, 2] - depths.min(1),
            radii=radii,
            height_variances=own[:, 2] + gap_slack + up_variance * np.vecdot(places[:, :2], places[:, :2]),
            place_variances=own[:, :2].mean(1),
            gap_slack=gap_slack,
            is_scanned=solids.is_scanned[track],
        )

    def surface(self, hypothesis: int, shape: Shape) -> Floats:
        """(N, 3) points on it, about its centre and in the level axes. It is levelled first if it lies flat."""
        turn = np.append(self.tilts[hypothesis], 0) * (self.p_flat[hypothesis] > 0.5)
        levelled = quaternion.to_matrix(quaternion.from_rotation_vector(turn)) @ self.rotations[hypothesis]
        return resting(shape).surface @ levelled.T


class _Solids(NamedTuple):
    normals: Floats  # (K, F, 3)
    face_priors: Floats  # (K, F)
    outlines: Floats  # (K, points, 3)
    is_scanned: Bools


@lru_cache(maxsize=4)
def _solids(shapes: tuple[Shape, ...]) -> _Solids:
    each = [resting(shape) for shape in shapes]
    faces = max(np.isfinite(one.log_priors).sum() for one in each)
    is_scanned = np.array([shape.mesh is not None for shape in shapes])
    outlines = [one.outline for one in each] if is_scanned.any() else [shape.corners.T for shape in shapes]
    return _Solids(
        np.array([one.normals[:faces] for one in each]),
        np.exp([one.log_priors[:faces] for one in each]),
        np.array(outlines),
        is_scanned,
    )


def _tilt_variances(covariances: Floats, spin_axes: Floats) -> Floats:
    """(H,) mean variances of (H, 3, 3) turns, leaving out any spin about an axis of symmetry."""
    spin = np.vecdot(spin_axes, apply(covariances, spin_axes))
    return np.abs(diagonal(covariances).sum(1) - spin) / (3 - np.vecdot(spin_axes, spin_axes))
