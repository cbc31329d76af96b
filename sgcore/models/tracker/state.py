"""All that the filter carries from one stage to the next. Nothing in it is ever changed in place."""

from dataclasses import dataclass, field

import numpy as np

from sgcore.arrays import Floats
from sgcore.models.tracker.camera import Camera
from sgcore.models.tracker.constants import SEVERAL_DETECTIONS
from sgcore.models.tracker.hypotheses import Hypotheses
from sgcore.models.tracker.riding import Carriers
from sgcore.models.tracker.sources import Detector
from sgcore.models.tracker.tracks import Tracks
from sgcore.snapshot import Verdicts


@dataclass(frozen=True, eq=False)
class Filtered:
    """The belief given motion and detections. Contacts are weighed afresh in each frame, and never enter it.

    A camera goes with its detector. A further one would be a further pair of those, with factors of its own.
    """

    camera: Camera
    detector: Detector
    tracks: Tracks
    hypotheses: Hypotheses
    pooled: Floats  # (3, 3) variances of the detector's errors, and
    variances: Floats  # (K, 3, 2, 3) of each track's; see `noise`
    time: float  # of the last frame that the detector was run on
    jumps: float = 0.0  # how often an object has been put elsewhere
    labels: int = 0  # how many hypotheses there have been

    # Of the last prediction.
    seconds: float = 0.0
    earlier_origin: Floats = field(default_factory=lambda: np.zeros(3))  # of the camera
    p_jump: float = 0.0  # that an established object has been put elsewhere
    carriers: Carriers = field(default_factory=dict)

    # Of this frame's detections, once they are weighed.
    camera_doubt: float = 0.0  # the probability that the camera has jumped to somewhere else than it is put
    verdicts: Verdicts | None = None
    log_evidence: float | None = None

    @property
    def presence(self) -> Floats:
        """(H,) the probability that a hypothesis is right and its object really there."""
        return self.tracks.score[self.hypotheses.track] * self.hypotheses.weight

    @property
    def evidence(self) -> Floats:
        """(2, 3, 3) of the detector's noise, with that of the drifts and biases that are still current."""
        return self.detector.evidence + (self.tracks.score @ self.tracks.present.reshape(-1, 18)).reshape(2, 3, 3)

    @property
    def camera_is_free(self) -> bool:
        """Whether the camera's own motion is inferred. One object's cannot be told from it, and is the object's."""
        has_several = self.detector.reported > SEVERAL_DETECTIONS * self.detector.frames
        return self.camera.given is None and has_several and bool(self.tracks.is_confirmed.sum() > 1)
