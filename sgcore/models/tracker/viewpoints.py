"""Where a camera that jumps tends to land: looking at the objects, from about as far, and about as steeply."""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.models.tracker.constants import POSITION_VOLUME, RARELY, SELDOM, SIMILAR_VIEW
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.table import Plane, TablePrior
from sgcore.probability.scales import student_density


@dataclass(frozen=True, eq=False)
class ViewpointPrior:
    """It says nothing of the side from which the objects are seen."""

    centre: Floats  # (3,) of the objects, in the scene's frame
    distance: float  # of the last camera from there
    up: Floats | None  # (3,) in the scene's frame, once there is a table
    last_axes: Floats  # (3, 3) of the last camera
    settings: TrackerSettings

    @staticmethod
    def of(state: Filtered, table: Plane | None, settings: TrackerSettings) -> "ViewpointPrior":
        weights = state.presence * state.hypotheses.support + 1e-12
        centre = weights @ state.hypotheses.position / weights.sum()
        distance = float(np.linalg.norm(centre - state.camera.origin)) + 1e-12
        return ViewpointPrior(centre, distance, table.up if table else None, state.camera.axes, settings)

    def log_density(self, T_scene_camera: Pose) -> Floats:
        """(C,) of (C,) cameras, against one that is anywhere about the objects and turned anyhow."""
        T_camera_scene = T_scene_camera.inverse()
        density = self._aim_density(T_camera_scene.apply(self.centre[:, None]))
        if self.up is not None:
            ups = quaternion.rotate(T_camera_scene.wxyz, self.up[:, None]).T
            density *= self._tilt_density(ups, self.up @ self.last_axes)
        return np.log(density)

    def _aim_density(self, centres: Floats) -> Floats:
        """Of the (3, C) centre of the objects in each camera's frame. It is near the optical axis, or else anywhere."""
        distances = np.linalg.norm(centres, axis=0) + 1e-12
        apart = 2 - 2 * centres[2] / distances + np.log(distances / self.distance) ** 2
        aimed = student_density(apart / SIMILAR_VIEW**2, np.array(SIMILAR_VIEW**6), self.settings.tail)
        return SELDOM + (1 - SELDOM) * POSITION_VOLUME * aimed

    def _tilt_density(self, ups: Floats, last_up: Floats) -> Floats:
        """Of (C, 3) up in each camera's frame. It is as in the last camera's, or else as cameras are usually held."""
        apart = (2 - 2 * ups @ last_up).clip(0) / SIMILAR_VIEW**2
        as_before = 4 * np.pi * student_density(apart, np.array(SIMILAR_VIEW**4), self.settings.tail, 2)
        as_usual, _ = TablePrior().seen_from(np.eye(3), self.settings).log_density(ups, self.settings)
        return (as_before + np.exp(as_usual) + RARELY) / 2
