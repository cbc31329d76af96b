"""One object's errors through one scene, and which of them are too gross to be noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sgcore.arrays import Bools, Floats

SIDEWAYS, DEPTH, ROTATION = slice(0, 2), 2, slice(3, 6)  # the columns of a track's errors

# A row is an outlier beyond so many deviations, but never within the first of these bounds and always past the second.
GATE = 6.0
_ASIDE = (0.03, 0.15)  # shares of the distance
_AFAR = (0.05, 0.3)
_TURNED = (0.5, 1.2)  # radians
_DEVIATIONS_PER_MEDIAN = 1.48
_LEAST_INLIERS, _LEAST_INLIER_SHARE = 3, 0.2


@dataclass(frozen=True, eq=False)
class Track:
    scene: str
    name: str
    kind: str
    times: Floats  # (N,), of its detections
    errors: Floats  # (N, 6), right, down and log depth, then a rotation vector in the object's own axes
    offsets: Floats  # (N, 3): the same errors of position, in metres along the camera's axes
    chances: int  # the frames that it was in, and that the detector was run on
    is_symmetric: bool  # then its axes are ambiguous, and a constant turn means nothing
    misplaced: Bools  # (N,): rows that are somewhere else,
    turned: Bools  # and rows at the right place but the wrong way round

    @property
    def inliers(self) -> Bools:
        return ~(self.misplaced | self.turned)

    @property
    def is_usable(self) -> bool:
        """Whether it has enough inliers to say more than that the detector failed."""
        return bool(self.inliers.sum() >= max(_LEAST_INLIERS, _LEAST_INLIER_SHARE * len(self.times)))

    @property
    def offset(self) -> Floats:
        """(6,): the median error of its inliers."""
        return np.median(self.errors[self.inliers], axis=0)


@dataclass(frozen=True, eq=False)
class DetectorErrors:
    """One detector's tracks in all scenes, with their outliers marked."""

    tracks: Sequence[Track]

    @property
    def usable(self) -> list[Track]:
        return [track for track in self.tracks if track.is_usable]

    @property
    def miss_rate(self) -> float:
        """The share of frames in which an object was there, and was not reported."""
        return 1 - sum(len(track.times) for track in self.tracks) / sum(track.chances for track in self.tracks)


def gated(tracks: Sequence[Track], deviations: float = GATE) -> list[Track]:
    """With their outliers marked, by bounds that suit this detector."""
    errors = np.concatenate([track.errors for track in tracks])
    aside, turn = _bound(errors[:, SIDEWAYS], deviations, _ASIDE), _bound(errors[:, ROTATION], deviations, _TURNED)
    in_line = [np.linalg.norm(track.errors[:, SIDEWAYS], axis=1) < aside for track in tracks]
    upright = [np.linalg.norm(track.errors[:, ROTATION], axis=1) < turn for track in tracks]
    # Depth is judged from the track's own middle, since its bias may be many times its noise.
    depths = [
        track.errors[:, DEPTH] - (np.median(track.errors[a & b, DEPTH]) if (a & b).any() else 0)
        for track, a, b in zip(tracks, in_line, upright, strict=True)
    ]
    afar = _bound(np.concatenate(depths), deviations, _AFAR)
    placed = [a & (np.abs(depth) < afar) for a, depth in zip(in_line, depths, strict=True)]
    return [replace(track, misplaced=~a, turned=a & ~b) for track, a, b in zip(tracks, placed, upright, strict=True)]


def _bound(errors: Floats, deviations: float, limits: tuple[float, float]) -> float:
    return float(np.clip(deviations * _DEVIATIONS_PER_MEDIAN * np.median(np.abs(errors)), *limits))
