"""A run's history as columns, one entry a frame. NaN stands where a number does not apply."""

from dataclasses import dataclass
from enum import IntEnum

from sgcore.arrays import Floats, Ints


class Fate(IntEnum):
    """What became of an object's detections in a frame."""

    ABSENT = 0  # the object is not believed present, or is only tentative
    UNOBSERVED = 1  # the detector was not run, the filter gives no verdicts, or the object is the table
    MISSED = 2
    INLIER = 3
    OUTLIER = 4


@dataclass(frozen=True, eq=False)
class Lane:
    """One object, in the frames in which it is confirmed. Errors are against the nearest true object of its kind."""

    name: str
    parents: dict[str, Floats]  # by name, the probability of each parent that ever reaches 1%
    fates: Ints
    position_error: Floats  # metres
    position_spread: Floats  # metres, root mean square: what the filter expects of the error
    rotation_error: Floats  # radians, least over the symmetries
    rotation_spread: Floats
    # These two are NaN in a run of format 1 or 2.
    pose_error: Floats  # metres, of the box's worst corner at the best symmetry
    error_90: Floats  # metres: the filter's bound on `pose_error`, at a probability of 0.9


@dataclass(frozen=True, eq=False)
class Timeline:
    frames: Ints  # the source's own ids
    times: Floats
    lanes: tuple[Lane, ...]
    sample_size: Floats  # effective, before resampling
    log_evidence: Floats
    acceptance: dict[str, Floats]  # by kind of move
