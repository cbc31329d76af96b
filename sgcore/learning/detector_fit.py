"""One detector's errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sgcore.learning.tracks import Track

_LEAST_ROWS, _LEAST_SHARE = 3, 0.2  # of inliers; with fewer, a track says only that the detector failed


@dataclass(frozen=True, eq=False)
class DetectorFit:
    tracks: Sequence[Track]  # with their outliers marked
    is_inferred: bool = False  # their truth is the smoother's guess

    @cached_property
    def usable(self) -> list[Track]:
        return [each for each in self.tracks if each.inliers.sum() >= max(_LEAST_ROWS, _LEAST_SHARE * len(each.times))]

    @cached_property
    def kinds(self) -> list[str]:
        return sorted({each.kind for each in self.usable})

    @property
    def miss_rate(self) -> float:
        return 1 - sum(len(each.times) for each in self.tracks) / sum(each.chances for each in self.tracks)
