"""Where the table is. No detector reports it, so a first guess is searched for among the objects' resting faces."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import scipy

from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.contact import PlacedFace
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT
from sgcore.models.tracker.constants import RARELY, SELDOM, TABLE_MEMORY, UP_CANDIDATES
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.probability.gaussians import Information
from sgcore.probability.scales import student_density
from sgcore.scene import Scene

_EXACT = 1e-10  # the variance of what the user states


@dataclass(frozen=True, eq=False)
class Plane:
    """In the scene's frame."""

    up: Floats  # (3,)
    point: Floats  # (3,)
    tilt_variance: float = np.inf
    height_variance: float = np.inf

    @property
    def pose(self) -> Pose:
        return Pose(quaternion.from_z_to(self.up), self.point)

    @cached_property
    def axes(self) -> Floats:
        """(3, 3), with rows level, level and up."""
        return quaternion.to_matrix(quaternion.from_z_to(self.up)).T

    def height_over(self, other: "Plane") -> float:
        """How far it is above the point of a nearly parallel plane."""
        return float((self.point - other.point) @ self.up / max(float(self.up @ other.up), 0.5))


@dataclass(frozen=True, eq=False)
class TablePrior:
    """What is known of the table apart from the objects that are now on it.

    Cameras are held roughly upright and look down. Without that, a stack might as well stand out from a wall.
    """

    upright: Floats = field(default_factory=lambda: np.zeros(3))  # the sum over frames of where up usually is,
    sides: Floats = field(default_factory=lambda: np.zeros((3, 3)))  # and of x xᵀ for the camera's x axis
    frames: int = 0
    known: Plane | None = None  # as the user states it, or else as it last was
    tilt_trust: float = 0.0  # the probabilities that its tilt and its height hold: 1 for the user's
    height_trust: float = 0.0

    def seen_from(self, camera_axes: Floats, settings: TrackerSettings) -> "TablePrior":
        """With one more frame's camera."""
        usual = camera_axes @ [0, -np.cos(settings.camera_pitch), -np.sin(settings.camera_pitch)]
        sides = self.sides + np.outer(camera_axes[:, 0], camera_axes[:, 0])
        return replace(self, upright=self.upright + usual, sides=sides, frames=self.frames + 1)

    def remembering(self, plane: Plane | None, moving_share: float) -> "TablePrior":
        """With the last frame's table, which should stay where it is when the last object is lifted off it.

        The objects that are still on it have been heard already, so it is given TABLE_MEMORY times its variance, and
        is trusted only in so far as things move.
        """
        trust = min(moving_share / SELDOM, 1 - RARELY) * (self.known is not None)
        if plane is None:
            return replace(self, tilt_trust=trust, height_trust=trust)
        old = self.known or Plane(plane.up, plane.point)
        moved = np.square(old.height_over(plane)) / TABLE_MEMORY, 2 * (1 - old.up @ plane.up) / TABLE_MEMORY
        known = replace(
            plane,
            height_variance=min(TABLE_MEMORY * plane.height_variance, old.height_variance + float(moved[0])),
            tilt_variance=min(TABLE_MEMORY * plane.tilt_variance, old.tilt_variance + abs(float(moved[1]))),
        )
        return replace(self, known=known, tilt_trust=trust, height_trust=trust)

    def stated_by(self, scene: Scene, T_scene_world: Pose, has_extrinsics: bool) -> "TablePrior":
        """With the user's table or, failing that, the user's direction of gravity, which only extrinsics reach."""
        up = quaternion.rotate(T_scene_world.wxyz, scene.up) if has_extrinsics and scene.up is not None else None
        if scene.table is not None and scene.table.pose is not None:
            pose = T_scene_world @ scene.table.pose
            faces = PlacedFace.of(pose[None], scene.table.shape.size[:, None], np.arange(FACE_COUNT))
            top = ((self.upright if up is None else up) @ faces.normal).argmax()
            known = Plane(faces.normal[:, top], faces.centre[:, top], _EXACT, _EXACT)
            return replace(self, known=known, tilt_trust=1.0, height_trust=1.0)
        if up is None:
            return self
        known = replace(self.known or Plane(up, np.zeros(3)), up=up, tilt_variance=_EXACT)
        return replace(self, known=known, tilt_trust=1.0)

    def near(self, plane: Plane) -> "TablePrior":
        """With what is remembered trusted only in so far as it agrees with that plane. Its height may be unknown."""
        known = self.known
        if known is None or self.height_trust == 1:
            return self
        tilted = np.exp(np.minimum(known.up @ plane.up - 1, 0) / (TABLE_MEMORY * known.tilt_variance + 1e-9))
        raised = np.exp(
            -(known.height_over(plane) ** 2) / (2 * TABLE_MEMORY * (known.height_variance + plane.height_variance))
        )
        tilt_trust = self.tilt_trust if self.tilt_trust == 1 else self.tilt_trust * tilted
        return replace(self, tilt_trust=float(tilt_trust), height_trust=float(self.height_trust * tilted * raised))

    def log_density(self, ups: Floats, settings: TrackerSettings) -> tuple[Floats, Floats]:
        """Of (C, 3) directions being up, against any direction; and the probability that the camera is not rolled."""
        pull = self.upright / (self.frames * settings.sigma_pitch**2)
        strength = np.linalg.norm(pull)
        roll = np.vecdot(ups @ self.sides, ups) / (self.frames * settings.sigma_roll**2)
        narrowing = min(settings.sigma_pitch, np.sqrt(2 / np.pi)) / settings.sigma_roll  # of the pitch's own prior
        level = (1 - SELDOM) * narrowing * np.exp(-roll / 2)
        either = level + SELDOM
        return ups @ pull - strength + np.log((2 * strength + 1) * either), level / either

    def information(self, plane: Plane, distance: float, settings: TrackerSettings) -> Information:
        """On the true table's turn about each level axis of that plane, and on its rise at that plane's point."""
        tilting = np.array([-plane.axes[1], plane.axes[0]])  # how up changes with those turns
        _, is_level = self.log_density(plane.up[None], settings)
        sides = is_level * self.sides / (self.frames * settings.sigma_roll**2)
        pull = self.upright / (self.frames * settings.sigma_pitch**2)
        tilt_precision, height_precision, rise = 1 / settings.sigma_pitch**2, 1 / distance**2, 0.0
        if (known := self.known) is not None:
            pull = pull + self.tilt_trust * known.up / known.tilt_variance
            tilt_precision += self.tilt_trust / known.tilt_variance
            height_precision += self.height_trust / known.height_variance
            rise = known.height_over(plane) * self.height_trust / known.height_variance
        matrix = np.diag([tilt_precision, tilt_precision, height_precision])
        matrix[:2, :2] += tilting @ sides @ tilting.T
        return Information(matrix, np.append(tilting @ (pull - sides @ plane.up), rise))


def flat_odds(distances_squared: Floats, determinants: Floats, settings: TrackerSettings) -> Floats:
    """The density of a face's tilt if it lies flat, against any tilt, by its Mahalanobis distance from level."""
    return 4 * np.pi * student_density(distances_squared, determinants, settings.tail, 2)


def touching_odds(gaps: Floats, variances: Floats, headroom: float, settings: TrackerSettings) -> Floats:
    """The density of a gap under contact, against a height anywhere within `headroom`."""
    return headroom * student_density(gaps**2 / variances, variances, settings.tail, 1)


def clear_odds(heights: Floats, variances: Floats) -> Floats:
    """The same of a height above the table for an object that is not on it, which is seldom beneath it."""
    return scipy.special.ndtr(heights / np.sqrt(variances)) + RARELY


def find_up(
    normals: Floats,
    face_priors: Floats,
    variances: Floats,
    presence: Floats,
    prior: TablePrior,
    settings: TrackerSettings,
) -> tuple[Floats, float]:
    """Of the directions that level some face, the one that best levels all objects; and its variance.

    `normals` are the (K, F, 3) outward normals of the objects' faces, and `variances` those of their (K,) tilts.
    """
    if prior.known is not None and prior.tilt_trust == 1:
        return prior.known.up, prior.known.tilt_variance
    ups, up_variances = -normals.reshape(-1, 3), variances.repeat(normals.shape[1])
    log_priors, _ = prior.log_density(ups, settings)
    promise = log_priors + np.log((face_priors * presence[:, None]).ravel() + 1e-300)
    chosen = np.argsort(-promise, kind="stable")[:UP_CANDIDATES]
    ups, up_variances = ups[chosen], up_variances[chosen]
    log_masses = log_priors[chosen] + np.log(up_variances)
    if prior.known is not None:
        ups, up_variances = np.vstack([ups, prior.known.up]), np.append(up_variances, prior.known.tilt_variance)
        log_masses = np.append(log_masses, np.log(prior.tilt_trust + 1e-300))
    spreads = (variances[:, None] + up_variances)[:, None]
    odds = flat_odds((2 + 2 * normals @ ups.T).clip(0) / spreads, spreads**2, settings)
    each = settings.p_contact * (face_priors[:, None] @ odds)[:, 0] + 1 - settings.p_contact
    best = (log_masses + presence @ np.log(each)).argmax()
    return ups[best], float(up_variances[best])


def find_height(
    level: Plane,
    bottoms: Floats,
    variances: Floats,
    p_contact: Floats,
    presence: Floats,
    headroom: float,
    prior: TablePrior,
    settings: TrackerSettings,
) -> tuple[Plane, Floats]:
    """The likeliest table through one of the objects' lowest points, and the (K,) probability that each is on it.

    `bottoms` are the heights of those points above the `level` plane, which has the table's tilt.
    """
    heights, height_variances = bottoms, variances
    log_masses = np.log(np.sqrt(2 * np.pi * variances) / headroom * (1 - prior.height_trust) + 1e-300)
    if prior.known is not None and prior.height_trust > 0:
        heights = np.append(heights, prior.known.height_over(level))
        height_variances = np.append(height_variances, prior.known.height_variance)
        log_masses = np.append(log_masses, np.log(prior.height_trust))
    gaps, spreads = bottoms - heights[:, None], variances + height_variances[:, None]
    on = p_contact * touching_odds(gaps, spreads, headroom, settings)
    either = on + (1 - p_contact) * clear_odds(gaps, spreads) + 1e-300
    best = (log_masses + np.log(either) @ presence).argmax()
    point = level.point + heights[best] * level.up
    return replace(level, point=point, height_variance=float(height_variances[best])), (on / either)[best]
