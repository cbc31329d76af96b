"""The rotations that leave it looking the same."""

from dataclasses import dataclass, field

import numpy as np

from sgcore.arrays import Floats, dot
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose


@dataclass(frozen=True, eq=False)
class Symmetry:
    """Each of `turns`, combined with any spin about `axis`. All are in the frame of the object's box."""

    turns: Floats = field(default_factory=lambda: quaternion.IDENTITY[:, None])  # (4, S), the identity first
    axis: Floats | None = None  # (3,), of unit length
    pivot: Floats = field(default_factory=lambda: np.zeros(3))  # the point that they all leave in place

    @property
    def is_trivial(self) -> bool:
        return self.axis is None and self.turns.shape[1] == 1

    def nearest_pose(self, poses: Pose, target: Floats) -> Pose:
        """Of the poses that look alike, the one turned most like the `target` quaternion. An object that lies
        askew in its box may not be symmetric about the box's centre, which then moves."""
        return self._turned_about_pivot(poses, self.nearest(poses.wxyz, target))

    def equivalent_poses(self, poses: Pose, target: Floats) -> Pose:
        """(*batch, S): each pose after each of `turns`, spun about `axis` to be most like the `target` quaternion."""
        options, _ = self._options(poses.wxyz, target)
        return self._turned_about_pivot(poses.repeated(self.turns.shape[1]), options)

    def nearest(self, wxyz: Floats, target: Floats) -> Floats:
        """Of the orientations that look like `wxyz`, the one closest to `target`."""
        if self.is_trivial:
            return wxyz
        options, cosine = self._options(wxyz, target)
        best = np.abs(cosine).argmax(-1)[..., None]
        return np.array([np.take_along_axis(np.broadcast_to(o, cosine.shape), best, -1)[..., 0] for o in options])

    def _options(self, wxyz: Floats, target: Floats) -> tuple[Floats, Floats]:
        """The orientations (4, *batch, S) that look like `wxyz`, and their inner products with `target`."""
        options = quaternion.multiply(wxyz[..., None], self.turns)
        cosine = dot(options, target[..., None])
        if self.axis is not None:
            # Spinning traces a great circle through q and q·axis; the closest point is the target's projection.
            across = quaternion.multiply(options, np.r_[0.0, self.axis])
            sine = dot(across, target[..., None])
            spin = np.arctan2(sine, cosine)
            options = np.array([o * np.cos(spin) + a * np.sin(spin) for o, a in zip(options, across, strict=True)])
            cosine = np.hypot(cosine, sine)
        return options, cosine

    def _turned_about_pivot(self, poses: Pose, wxyz: Floats) -> Pose:
        if not self.pivot.any():
            return Pose(wxyz, poses.position)
        return Pose(wxyz, poses.apply(self.pivot) - quaternion.rotate(wxyz, self.pivot))
