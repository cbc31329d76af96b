"""How many detections to expect of each source in a frame: of each track, of new objects, and of clutter."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from sgcore.arrays import Bools, Floats
from sgcore.models.tracker.camera import Camera
from sgcore.models.tracker.constants import GATE_POWER, OUT_OF_VIEW, PRIOR_CLUTTER, PRIOR_DETECTIONS, RARELY, SELDOM
from sgcore.models.tracker.hypotheses import Hypotheses
from sgcore.models.tracker.scores import Scores
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.tracks import Tracks
from sgcore.observation import Detections
from sgcore.scene import Scene

MOVES, ASIDE = 0, 1


@dataclass(frozen=True, eq=False)
class Detector:
    """What has been learned of one camera's detector."""

    evidence: Floats = field(default_factory=lambda: np.zeros((2, 3, 3)))  # of its noise; see `noise`
    scores: Scores = field(default_factory=Scores)
    frames: int = 0
    reported: float = 0.0  # the worth of all detections so far
    cuts: int = 0
    redetected: float = 0.0  # how often a track that was detected in one frame was detected in the next, out of
    expected: float = 0.0
    refuted: float = 0.0  # how many detections proved wrong when an older pose came back, out of
    assigned: float = 0.0
    spare: Mapping[str, float] = field(default_factory=dict)  # by class, detections beyond its number of objects
    field_of_view: Floats = field(default_factory=lambda: np.zeros(2))  # the widest x/z and y/z yet detected

    def in_view(self, hypotheses: Hypotheses, tracks: Tracks, camera: Camera) -> Bools:
        """(H,) which hypotheses are about where detections have been."""
        seen = (hypotheses.position - camera.origin) @ camera.axes
        margins = tracks.diameters[hypotheses.track, None] / 4
        return np.all(np.abs(seen[:, :2]) < self.field_of_view * seen[:, 2:] + margins, axis=1)

    def visibility(self, hypotheses: Hypotheses, tracks: Tracks, camera: Camera) -> Floats:
        """(K,) from OUT_OF_VIEW to 1."""
        hidden = hypotheses.total(hypotheses.weight * ~self.in_view(hypotheses, tracks, camera))
        return 1 - (1 - OUT_OF_VIEW) * hidden

    def p_detect(self, tracks: Tracks, visibility: Floats) -> Floats:
        """(K,) p_D. Misses come in runs, and the longer one has lasted the likelier it is to go on."""
        usual = (self.redetected + PRIOR_DETECTIONS - 1) / (self.expected + PRIOR_DETECTIONS)
        return min(usual, 1 - RARELY) * visibility / (1 + tracks.misses)

    def refuted_share(self, settings: TrackerSettings) -> float:
        """The share of its detections that have proved wrong in hindsight."""
        return (self.refuted + PRIOR_DETECTIONS * settings.p_outlier) / (self.assigned + 2 * PRIOR_DETECTIONS)

    def erratic(self, tracks: Tracks, persistence: float, settings: TrackerSettings) -> Floats:
        """(K, 2) e: the chance that a run of outliers MOVES about, or lies ASIDE, by how often there are outliers.

        A real jump to one side also begins as a fresh outlier, so only hindsight counts towards the second. A
        detector with the `persistence` of a real one may wander off without any outlier.
        """
        shares = np.empty((len(tracks), 2))
        shares[:] = self.refuted_share(settings)
        shares[:, MOVES] = np.maximum(shares[:, MOVES], tracks.outliers / (tracks.detections + PRIOR_DETECTIONS))
        shares /= settings.erratic
        shares[:, MOVES] = np.maximum(shares[:, MOVES], persistence)
        return np.minimum(shares, 1) ** GATE_POWER

    def including(self, positions: Floats) -> "Detector":
        """With a field of view that holds these (3, N) positions in the camera's frame."""
        slopes = np.abs(positions[:2]) / np.maximum(positions[2], 1e-9)
        return replace(self, field_of_view=np.maximum(self.field_of_view, slopes.max(1, initial=0)))


@dataclass(frozen=True, eq=False)
class Rows:
    """One frame's detections, with what can be said of each before its pose is looked at."""

    found: Detections
    same_kind: Floats  # (K, D): 1 where a detection is of a track's class, and else 0
    ratio: Floats  # (D,) Λ: how much likelier its score is for a good detection than for a bad one
    worth: Floats  # (D,) v: for how much of a detection it counts, from 0 to 1
    widening: Floats  # (D,) the factor by which its score widens the variance of the white noise
    birth: Floats  # (D,) β: the expected number of new objects of its class, times Λ
    clutter: Floats  # (D,) λ: the expected number of false detections of its class

    @staticmethod
    def of(found: Detections, detector: Detector, tracks: Tracks, scene: Scene) -> tuple["Rows", Detector]:
        """Also returns the detector, with this frame counted.

        Both rates come from the spare detections, beyond those that a class's objects could have made. The further
        instances that are tracked were births, this frame's spare detections may be, and the rest were clutter.
        """
        declared = Counter(item.kind for item in scene.objects if item is not scene.table)
        listed = Counter(item.kind for item in tracks.objects)
        believed = dict.fromkeys(declared, 0.0)
        for item, score in zip(tracks.objects, tracks.score.tolist(), strict=True):
            believed[item.kind] += score

        spare, frames, rates = dict(detector.spare), detector.frames + 1, {}
        for kind, count in Counter(found.kinds).items():
            if kind not in declared:
                rates[kind] = 0.0, 1.0
                continue
            further = max(believed[kind] - declared[kind], 0)
            excess = max(count - declared[kind] - further, 0)
            clutter = (PRIOR_CLUTTER + max(spare.get(kind, 0) - further, 0) + SELDOM * excess) / frames
            spare[kind] = spare.get(kind, 0) + excess
            birth = max((excess + further) / frames, OUT_OF_VIEW * min(excess, 1) * clutter)
            rates[kind] = birth + max(declared[kind] - listed[kind], 0), clutter
        births, clutters = np.array([rates[kind] for kind in found.kinds]).reshape(-1, 2).T

        scores = detector.scores.including(found.scores)
        ratio, usual = scores.ratios(found.scores)
        shares = scores.shares(found.scores)
        rows = Rows(
            found=found,
            same_kind=tracks.same_kind(found.kinds),
            ratio=ratio,
            worth=(2 * np.minimum(ratio / usual, shares**2)).clip(max=1),
            widening=shares**-2,
            birth=births * ratio,
            clutter=clutters,
        )
        reported = detector.reported + float(rows.worth.sum())
        return rows, replace(detector, scores=scores, frames=frames, reported=reported, spare=spare)
