"""The rotations about an object's centre that leave it looking the same."""

from dataclasses import dataclass, field

import numpy as np

from sgcore.arrays import Floats, dot
from sgcore.geometry import quaternion


@dataclass(frozen=True, eq=False)
class Symmetry:
    """Each of `turns`, combined with any spin about `axis`. Both are in the object's own axes."""

    turns: Floats = field(default_factory=lambda: quaternion.IDENTITY[:, None])  # (4, S), the identity first
    axis: Floats | None = None  # (3,), of unit length

    @property
    def is_trivial(self) -> bool:
        return self.axis is None and self.turns.shape[1] == 1

    def nearest(self, wxyz: Floats, target: Floats) -> Floats:
        """Of the orientations that look like `wxyz`, the one closest to `target`."""
        if self.is_trivial:
            return wxyz
        options = quaternion.multiply(wxyz[..., None], self.turns)
        cosine = dot(options, target[..., None])
        if self.axis is not None:
            # Spinning traces a great circle through q and q·axis; the closest point is the target's projection.
            across = quaternion.multiply(options, np.r_[0.0, self.axis])
            sine = dot(across, target[..., None])
            spin = np.arctan2(sine, cosine)
            options = np.array([o * np.cos(spin) + a * np.sin(spin) for o, a in zip(options, across, strict=True)])
            cosine = np.hypot(cosine, sine)
        best = np.abs(cosine).argmax(-1)[..., None]
        return np.array([np.take_along_axis(np.broadcast_to(o, cosine.shape), best, -1)[..., 0] for o in options])
