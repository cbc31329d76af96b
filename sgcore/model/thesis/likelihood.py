"""The robust detector model (eq. 2.7): a detection is near its object, or else anywhere at all."""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry.pose import Pose
from sgcore.model import densities
from sgcore.model.settings import ThesisSettings
from sgcore.scene import volume_of


@dataclass(frozen=True, eq=False)
class RobustDetector:
    settings: ThesisSettings
    bounds: Floats

    def log_inlier(self, detected: Pose, actual: Pose) -> Floats:
        """Jointly with being an inlier."""
        noise = densities.log_pose_noise(detected, actual, self.settings.sigma_inlier, self.settings.kappa_inlier)
        return noise + np.log1p(-self.settings.p_outlier)

    @property
    def log_outlier(self) -> float:
        """Jointly with being an outlier."""
        if self.settings.p_outlier == 0:
            return -np.inf
        return float(np.log(self.settings.p_outlier)) + densities.log_uniform_pose(volume_of(self.bounds))

    def log_density(self, detected: Pose, actual: Pose) -> Floats:
        return np.logaddexp(self.log_inlier(detected, actual), self.log_outlier)

    def inlier_probability(self, detected: Pose, actual: Pose) -> Floats:
        inlier = self.log_inlier(detected, actual)
        return np.exp(inlier - np.logaddexp(inlier, self.log_outlier))

    def draw(self, actual: Pose, rng: np.random.Generator) -> Pose:
        near = densities.draw_pose_noise(actual, self.settings.sigma_inlier, self.settings.kappa_inlier, rng)
        anywhere = densities.draw_uniform_pose(self.bounds, actual.shape, rng)
        return Pose.where(rng.random(actual.shape) < self.settings.p_outlier, anywhere, near)
