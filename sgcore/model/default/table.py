"""Where the table is. No detector reports it, so it is searched for among the objects' resting faces."""

from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry import quaternion
from sgcore.geometry.contact import PlacedFace
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT
from sgcore.model import densities
from sgcore.scene import Scene

# Cameras are held roughly upright and look down on the table. Without this, a stack may as well hang from a wall.
_USUAL_UP = np.array([0.0, -np.cos(np.radians(40)), -np.sin(np.radians(40))])
_SIGMA_UP = 0.5
_SIGMA_ROLL = 0.08
_SIGMA_STATED_UP = 0.01
_STATED_SIGMAS = (1e-4, 1e-4)
_REMEMBERED_SIGMAS = (0.01, 0.05)
_MOST_CANDIDATES = 48
P_FLAT = 0.9  # that an object lies on a face, rather than leaning
_WIDE_TILT = 4.0**2
_P_WIDE_TILT = 0.15
HEADROOM = 0.3  # metres above the table in which an unsupported object may be
_P_ON_TABLE = 0.85
_P_SUNK = 0.002


@dataclass(frozen=True, eq=False)
class Plane:
    up: Floats
    point: Floats

    @property
    def pose(self) -> Pose:
        return Pose(quaternion.from_z_to(self.up), self.point)


@dataclass(frozen=True, eq=False)
class TablePrior:
    """What is known of the table apart from the objects now at rest on it."""

    usual_up: Floats = field(default_factory=lambda: np.zeros(3))  # summed over the frames so far
    # The sum of x·xᵀ of the camera's x axis, which is usually level.
    camera_sides: Floats = field(default_factory=lambda: np.zeros((3, 3)))
    frames: int = 0
    stated_up: Floats | None = None
    anchor: Plane | None = None  # the user's table, or where the table was when something left it
    anchor_sigmas: tuple[float, float] = (0.0, 0.0)  # of height and tilt

    def stated_by(self, scene: Scene, T_scene_camera: Pose, has_extrinsics: bool) -> "TablePrior":
        """With the user's table or, failing that, the user's direction of gravity."""
        up = scene.up if has_extrinsics else None  # it is in the world's frame, which only extrinsics reach
        if scene.table is None or scene.table.pose is None:
            return replace(self, stated_up=up)
        faces = PlacedFace.of(scene.table.pose[None], scene.table.shape.size[:, None], np.arange(FACE_COUNT))
        top = ((quaternion.rotate(T_scene_camera.wxyz, _USUAL_UP) if up is None else up) @ faces.normal).argmax()
        return replace(self, anchor=Plane(faces.normal[:, top], faces.centre[:, top]), anchor_sigmas=_STATED_SIGMAS)

    def remembering(self, plane: Plane) -> "TablePrior":
        """Once things move, the last of them may leave the table, which should then stay where it was."""
        return replace(self, anchor=plane, anchor_sigmas=_REMEMBERED_SIGMAS)

    def after(self, camera_axes: Floats) -> "TablePrior":
        side = camera_axes[:, 0]
        return replace(
            self,
            usual_up=self.usual_up + camera_axes @ _USUAL_UP,
            camera_sides=self.camera_sides + np.outer(side, side),
            frames=self.frames + 1,
        )

    def height_above(self, plane: Plane) -> tuple[float, float] | None:
        """The anchor's height over a plane's point, and its variance."""
        if self.anchor is None:
            return None
        rise = (self.anchor.point - plane.point) @ self.anchor.up / max(float(self.anchor.up @ plane.up), 0.5)
        return float(rise), self.anchor_sigmas[0] ** 2

    def up_terms(self) -> tuple[Floats, Floats]:
        """(Λ, η) of the log prior −½·upᵀΛ·up + η·up, on unit vectors."""
        if self.anchor is not None:
            return np.zeros((3, 3)), self.anchor.up / self.anchor_sigmas[1] ** 2
        if self.stated_up is not None:
            return np.zeros((3, 3)), self.stated_up / _SIGMA_STATED_UP**2
        return self.camera_sides / (self.frames * _SIGMA_ROLL**2), self.usual_up / (self.frames * _SIGMA_UP**2)


def log_flat(chords_squared: Floats, variances: Floats, slack: float) -> tuple[Floats, Floats]:
    """The log odds, against any attitude, of a face this far from level; and the mean of 1 / variance given that."""
    narrow, wide = variances + slack**2, _WIDE_TILT * variances + _WIDE_TILT * slack**2
    log_narrow = np.log(2 * (1 - _P_WIDE_TILT) / narrow) - chords_squared / (2 * narrow)
    total = np.logaddexp(log_narrow, np.log(2 * _P_WIDE_TILT / wide) - chords_squared / (2 * wide))
    share = np.exp(log_narrow - total)
    return total, share / narrow + (1 - share) / wide


def likeliest_faces(cosines: Floats, log_priors: Floats, variances: Floats, slack: float) -> Ints:
    """Along axis 1, of faces at these cosines from straight down; by the larger part of `log_flat`'s mixture."""
    exponents = (cosines - 1) / (variances + slack**2)
    log_wide = np.log(_P_WIDE_TILT / (1 - _P_WIDE_TILT) / _WIDE_TILT)
    return (np.maximum(exponents, log_wide + exponents / _WIDE_TILT) + log_priors).argmax(1)


def find_up(
    normals: Floats, log_priors: Floats, variances: Floats, prior: TablePrior, last: Floats | None, slack: float
) -> Floats:
    """Of the directions that level some object's face, the one that best levels all: (K, F, 3) faces in the scene."""
    spread, pull = prior.up_terms()

    def log_prior(ups: Floats) -> Floats:
        return ups @ pull - np.minimum(((ups @ spread) * ups).sum(-1) / 2, 4)  # some cameras do lie on their side

    ups = -normals.reshape(-1, 3)
    ups = ups[np.argsort(-log_prior(ups) - log_priors.ravel())[:_MOST_CANDIDATES]]
    ups = np.vstack([ups, pull / np.linalg.norm(pull), *([] if last is None else [last])])
    cosines = -normals @ ups.T
    faces = likeliest_faces(cosines, log_priors[..., None], 2 * variances[:, None, None], slack)
    objects = np.arange(len(normals))[:, None]
    log_odds, _ = log_flat(2 - 2 * cosines[objects, faces, np.arange(len(ups))], 2 * variances[:, None], slack)
    scores = np.logaddexp(np.log(P_FLAT) + log_priors[objects, faces] + log_odds, np.log1p(-P_FLAT)).sum(0)
    scores += log_prior(ups)
    scores[-1] += last is not None  # a near tie should not flicker
    return ups[scores.argmax()]


def log_touching(gaps: Floats, variances: Floats) -> Floats:
    return densities.log_normal(gaps**2, np.sqrt(variances), 1)


def log_unsupported(gaps: Floats, variances: Floats) -> Floats:
    """The density of a height above the table for an object that is not on it: hardly ever below."""
    return np.log((scipy.special.ndtr(gaps / np.sqrt(variances) - 1) + _P_SUNK) / HEADROOM)


def find_height(bottoms: Floats, variances: Floats, anchor: tuple[float, float] | None) -> tuple[float, Bools]:
    """The likeliest of the objects' lowest points as the table's height, and which objects are on it."""
    heights, doubts = bottoms, variances
    if anchor is not None:
        heights, doubts = np.append(bottoms, anchor[0]), np.append(variances, anchor[1])
    gaps, spreads = bottoms - heights[:, None], variances + doubts[:, None]
    on = np.log(_P_ON_TABLE) + log_touching(gaps, spreads)
    off = np.log1p(-_P_ON_TABLE) + log_unsupported(gaps, spreads)
    each = np.logaddexp(on, off)
    np.fill_diagonal(each, 0)  # the object that proposes a height says nothing more about it
    scores = each.sum(1)
    if anchor is not None:
        scores[:-1] += log_touching(bottoms - anchor[0], variances + anchor[1])
    best = scores.argmax()
    return float(heights[best]), (on > off)[best]
