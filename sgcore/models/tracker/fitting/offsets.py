"""Each object's constant error in each scene, which is all that the fit of the biases looks at.

A detector's errors last for seconds, so a thousand frames of one object are worth little more than one number.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sgcore.arrays import Bools, Floats
from sgcore.learning.tracks import Track

Names = NDArray[np.str_]


@dataclass(frozen=True, eq=False)
class Offsets:
    """Of N objects, each in one scene."""

    values: Floats  # (N, 6) medians of the inliers' errors, laid out as `known_bias`
    kinds: Names  # (N,)
    scenes: Names  # (N,)
    is_symmetric: Bools  # (N,): then its axes are ambiguous, and a constant turn means nothing

    @staticmethod
    def of(tracks: Sequence[Track]) -> "Offsets":
        """Of those tracks that have enough inliers. Their outliers must have been marked."""
        usable = [track for track in tracks if track.is_usable]
        return Offsets(
            np.reshape([track.offset for track in usable], (-1, 6)),
            np.array([track.kind for track in usable], str),
            np.array([track.scene for track in usable], str),
            np.array([track.is_symmetric for track in usable], bool),
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, chosen: Bools) -> "Offsets":
        return Offsets(self.values[chosen], self.kinds[chosen], self.scenes[chosen], self.is_symmetric[chosen])

    @property
    def scene_names(self) -> list[str]:
        return np.unique(self.scenes).tolist()
