"""What ground truth says of a user's set-up, apart from the detector: how true its extrinsics and its contacts are."""

import numpy as np

from sgcore.arrays import Floats, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import Shape
from sgcore.model.default import table
from sgcore.model.default.camera import DRIFT_SIDEWAYS, STRIDE_SECONDS
from sgcore.model.default.supports import Solids

_FARTHEST_STRAY = 0.06  # metres; an object that goes farther has been moved
_LEAST_TRAVEL, _FULL_TRAVEL = 0.1, 1.0
_SPAN = 0.7  # of a shorter path, so that there are several spans to compare
_SIGMA_TILT = 0.025
_FLAT = np.cos(0.15)


def stray(times: Floats, cameras: Floats, positions: Floats) -> float | None:
    """`camera_drift` by one scene, from (3, N) positions of its camera and (3, N, K) true ones of its objects. Those
    that stand still seem to wander by as much as the extrinsics stray. None if the scene cannot tell."""
    trailing, travelled = cameras[:, 0], [0.0]
    for position, share in zip(cameras.T[1:], -np.expm1(-np.diff(times) / STRIDE_SECONDS), strict=True):
        trailing = trailing + (step := (position - trailing) * share)
        travelled.append(travelled[-1] + float(np.sqrt(step @ step)))
    still = positions[..., np.linalg.norm(np.ptp(positions, axis=1), axis=0) < _FARTHEST_STRAY]
    if (span := min(_FULL_TRAVEL, _SPAN * travelled[-1])) < _LEAST_TRAVEL or not still.size:
        return None
    ends = np.searchsorted(travelled, np.add(travelled, span))
    starts = np.flatnonzero(ends < len(times))
    wander = np.median(still[:, ends[starts]] - still[:, starts], axis=2)
    return float(np.sqrt(np.square(wander).sum(0).mean() / span / (1 + 2 * DRIFT_SIDEWAYS**2)))


def gaps(poses: Pose, shapes: tuple[Shape, ...]) -> Floats:
    """Of two or more objects that all rest on the table, given in a camera's frame: how far above it each seems."""
    solids, rotations = Solids.of(shapes), quaternion.to_matrix(poses.wxyz).transpose(2, 0, 1)
    normals, prior = solids.normals @ rotations.mT, table.TablePrior().after(np.eye(3))
    up = table.find_up(normals, solids.log_priors, np.full(len(shapes), _SIGMA_TILT**2), prior, None, _SIGMA_TILT)
    downs = normals[np.arange(len(shapes)), (normals @ up).argmin(1)]
    up = unit(1e-6 * up - downs[-downs @ up > _FLAT].sum(0))
    heights = up @ poses.position + (solids.outlines @ rotations.mT @ up).min(1)
    return (heights - heights.mean()) * np.sqrt(len(shapes) / (len(shapes) - 1))
