"""Where the ground is, and where a scene is seen from."""

from dataclasses import dataclass

import numpy as np

from scenescope.belief import Moment
from scenescope.figures import outlines
from scenescope.figures.arrangement import box_sizes
from scenescope.figures.primitives import polyline, transformed
from scenescope.figures.projection import Viewpoint
from scenescope.figures.view import Point
from sgcore.arrays import Floats, cross, unit
from sgcore.geometry import quaternion
from sgcore.geometry.camera import Camera
from sgcore.geometry.pose import Pose
from sgcore.scene import TABLE_NAME

ORBIT_FIELD_OF_VIEW = 35.0  # degrees, from top to bottom
_STAND_IN_CAMERA = Camera(600.0, 600.0, 319.5, 239.5, 640, 480)  # for detections that come without intrinsics
_GRID_CELLS = 8  # on each side of the centre


@dataclass(frozen=True, eq=False)
class Orbit:
    eye: Floats
    target: Floats
    up: Floats

    def viewpoint(self, width: int = 640, height: int = 480) -> Viewpoint:
        forward = unit(self.target - self.eye)
        right = cross(forward, self.up)
        right = unit(right if right.any() else cross(forward, np.roll(self.up, 1) * [1, -1, 1]))
        wxyz = quaternion.from_matrix(np.stack([right, cross(forward, right), forward], 1))
        focal = height / 2 / np.tan(np.radians(ORBIT_FIELD_OF_VIEW) / 2)
        return Viewpoint(Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height), Pose(wxyz, self.eye))


def camera_viewpoint(moment: Moment) -> Viewpoint:
    """The frame's camera; for a still scene that has none, a view from the front."""
    if moment.frame is None:
        return default_orbit(moment).viewpoint()
    return Viewpoint(moment.frame.camera or _STAND_IN_CAMERA, moment.belief.snapshot.T_world_camera)


def default_orbit(moment: Moment, eye: Point | None = None, target: Point | None = None) -> Orbit:
    """From above and to the side of the camera, where errors of depth are plain, with the objects in sight."""
    points, up = _corners(moment), up_direction(moment)
    if moment.frame is None:
        toward = quaternion.rotate(quaternion.from_z_to(up), unit(np.array([0.45, -1.0, 0.6])))
    else:
        camera = moment.belief.snapshot.T_world_camera
        points = np.concatenate([points, camera.position[None]])
        right = quaternion.rotate(camera.wxyz, np.array([1.0, 0.0, 0.0]))
        toward = unit(right + 0.45 * cross(right, up) + 0.5 * up)
    rotation = quaternion.to_matrix(Orbit(toward, np.zeros(3), up).viewpoint().T_world_camera.wxyz)
    seen = points @ rotation
    middle = (seen.min(0) + seen.max(0)) / 2
    across = np.abs(seen - middle)[:, :2] / (0.85 * np.tan(np.radians(ORBIT_FIELD_OF_VIEW) / 2) * np.array([4 / 3, 1]))
    distance = max((across.max(1) - (seen - middle)[:, 2]).max(), 0.1)
    centre = rotation @ middle if target is None else np.array(target, float)
    return Orbit(centre + toward * distance if eye is None else np.array(eye, float), centre, up)


def up_direction(moment: Moment) -> Floats:
    """The inferred table's normal, else what the scene states, else a guess from an upright camera."""
    belief = moment.belief
    for index, item in enumerate(belief.snapshot.objects):
        if item.shape.is_plane:
            return quaternion.rotate(belief.means.wxyz[:, index], np.array([0.0, 0.0, 1.0]))
    if moment.scene.up is not None:
        return moment.scene.up
    if moment.frame is None:
        return np.array([0.0, 0.0, 1.0])
    # Cameras look somewhat down on a table, and most boxes on it have an axis upright.
    guess = quaternion.rotate(belief.snapshot.T_world_camera.wxyz, np.array([0.0, -0.87, -0.5]))
    axes = quaternion.to_matrix(belief.means.wxyz[:, belief.snapshot.is_confirmed]).reshape(3, -1)
    cosines = guess @ axes
    return unit(axes @ (cosines**7) + 0.01 * guess)


def grid(moment: Moment) -> Floats:
    """(S, 2, 3) lines on the table, or else level under the lowest object, a round length apart."""
    belief, points, up = moment.belief, _corners(moment), up_direction(moment)
    plane = Pose(quaternion.from_z_to(up), points.mean(0))
    level = (points @ up).min()
    if TABLE_NAME in belief.names:
        index = belief.names.index(TABLE_NAME)
        plane = Pose(plane.wxyz, belief.means.position[:, index])
        level = (belief.means[index].apply(belief.snapshot.objects[index].shape.corners).T @ up).max()
    elif moment.scene.up is not None:
        plane = Pose(plane.wxyz, np.zeros(3))
    # Spacing from the objects' sizes, and lines fixed to the plane, so that the grid holds still as objects move.
    sizes = [item.shape.diameter for item in moment.scene.objects if item.name != TABLE_NAME]
    spacing = 10 ** np.round(np.log10(max(float(np.median(sizes or [0.2])) / 2, 1e-3)))
    centre = np.round(plane.inverse().apply(np.median(points, 0)) / spacing) * spacing
    centre[2] = level - plane.position @ up
    steps = np.arange(-_GRID_CELLS, _GRID_CELLS + 1)
    lines = np.array([[(step, -_GRID_CELLS, 0), (step, _GRID_CELLS, 0)] for step in steps]) * spacing
    return transformed(np.concatenate([lines, lines[..., [1, 0, 2]]]) + centre, plane)


def frustum(moment: Moment) -> Floats:
    """(S, 2, 3): a pyramid a fifth of the way to the objects, with a peak on the image's top edge."""
    viewpoint = camera_viewpoint(moment)
    camera, pose = viewpoint.camera, viewpoint.T_world_camera
    depth = 0.2 * np.linalg.norm(np.median(_corners(moment), 0) - pose.position)
    shares = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0), (0.35, 0), (0.5, -0.15), (0.65, 0)])
    flat = (shares * (camera.width, camera.height) - 0.5 - (camera.cx, camera.cy)) / (camera.fx, camera.fy)
    rim = pose.apply(np.c_[flat, np.ones(len(flat))].T * depth).T
    return np.concatenate([polyline(rim), np.stack([np.tile(pose.position, (4, 1)), rim[:4]], 1)])


def _corners(moment: Moment) -> Floats:
    """(P, 3) points that outline what is believed, the table aside; or, before anything is, what was detected."""
    snapshot = moment.belief.snapshot
    is_box = np.array([not item.shape.is_plane and item.name != TABLE_NAME for item in snapshot.objects], bool)
    shown = np.flatnonzero(is_box & snapshot.is_confirmed)
    if len(shown):
        return outlines.boxes(moment.belief.means[shown], box_sizes(snapshot)[:, shown]).reshape(-1, 3)
    detections = moment.observation.detections if moment.observation else None
    centres = detections.poses.position if detections else np.array([[0.0], [0.0], [1.0]])
    return snapshot.T_world_camera.apply(centres).T
