"""OpenCV's pinhole camera, with its lens distortion. Integer pixel coordinates are pixels' centres."""

from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats


@dataclass(frozen=True)
class Camera:
    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()  # k1, k2, p1, p2, k3, k4, k5, k6; missing ones are zero

    def project(self, points: Floats) -> Floats:
        """(2, ...) pixels of (3, ...) points in the camera's frame, which must be in front of it."""
        x, y = points[:2] / points[2]
        if any(self.distortion):
            k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, *[0.0] * 8)[:8]
            r2 = x * x + y * y
            radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            x, y = (
                x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
                y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y,
            )
        return np.array([self.fx * x + self.cx, self.fy * y + self.cy])
