"""What is reported, defined once for the table, the JSON and the page."""

from dataclasses import dataclass
from typing import Literal

CAP_METRES, CAP_PIXELS = 0.1, 100.0
COVERAGE = 0.9

Scores = dict[str, float | None]  # by metric; None where it does not apply


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    unit: str
    group: Literal["Pose", "Detection", "Structure", "Calibration"]
    best: float | None  # None: the higher the better
    digits: int
    meaning: str
    is_headline: bool = False

    def text(self, value: float | None) -> str:
        return "-" if value is None else f"{value:.{self.digits}f}"


_CAPPED = "Capped at 100, which an object with no estimate also costs."
_AUC = "The area under the share of errors below a threshold, from 0 to 100 mm."

# fmt: off
METRICS = (
    Metric("pose_error_mm", "Pose error", "mm", "Pose", 0, 1,
           f"How far the worst corner of the object's box is from its true place. {_CAPPED}", True),
    Metric("add_mm", "ADD", "mm", "Pose", 0, 1,
           f"The mean distance of the surface's points from their true places, least over symmetries. {_CAPPED}"),
    Metric("adds_mm", "ADD-S", "mm", "Pose", 0, 1,
           f"The mean distance from each true point to the estimate's nearest point. {_CAPPED}"),
    Metric("add_auc", "ADD AUC", "%", "Pose", 100, 1, _AUC, True),
    Metric("adds_auc", "ADD-S AUC", "%", "Pose", 100, 1, _AUC, True),
    Metric("plain_add_auc", "Plain ADD AUC", "%", "Pose", 100, 1,
           "As most papers give it, blind to symmetry: a pose that only looks like the true one counts as wrong."),
    Metric("mssd_mm", "MSSD", "mm", "Pose", 0, 1,
           f"The farthest that a point of the surface is from its true place, least over symmetries. {_CAPPED}", True),
    Metric("mspd_px", "MSPD", "px", "Pose", 0, 1,
           f"The farthest that a point is from its true place in the image, least over symmetries. {_CAPPED}", True),
    Metric("mssd_recall", "MSSD recall", "%", "Pose", 100, 1,
           "The share of MSSDs under 5%, 10%, ... 50% of the object's diameter, averaged."),
    Metric("mspd_recall", "MSPD recall", "%", "Pose", 100, 1,
           "The share of MSPDs under 5, 10, ... 50 pixels of an image 640 wide, averaged."),
    Metric("missed", "Missed", "%", "Detection", 0, 1,
           "The share of true objects with no estimate within half their diameter.", True),
    Metric("false_per_frame", "False", "a frame", "Detection", 0, 2,
           "Estimates that are not within half a diameter of a true object of their class, or repeat one. "
           "The filter's count from a score of 0.5.", True),
    Metric("pose_error_detected_mm", "Error where detected", "mm", "Detection", 0, 1,
           "The pose error of only those objects and frames for which the detector has a row, so misses cost nothing."),
    Metric("pose_error_between_mm", "Error between", "mm", "Detection", 0, 1,
           "The pose error in frames that the detector was not run on. Its latest rows are held, for comparison."),
    Metric("edit_distance", "Wrong edges", "a frame", "Structure", 0, 2,
           "The directed edit distance: contacts to add and to remove. A detector claims none.", True),
    Metric("undirected_edit_distance", "Wrong pairs", "a frame", "Structure", 0, 2,
           "The thesis's undirected edit distance, which does not ask which of two objects is on top."),
    Metric("brier", "Brier", "", "Structure", 0, 3,
           "The squared error of an object's probabilities of its supports, from 0 to 2."),
    Metric("calibration_error", "Calibration error", "%", "Calibration", 0, 1,
           "The mean gap between the confidence in an object's likeliest support and how often that is right."),
    Metric("coverage", "Coverage", "%", "Calibration", 100 * COVERAGE, 1,
           "How often the pose error, capped at 100 mm, is within error_90. Less than 90 is overconfident.", True),
    Metric("position_coverage", "Position coverage", "%", "Calibration", 100 * COVERAGE, 1,
           "How often the true centre is in the belief's 90% ellipsoid."),
    Metric("log_likelihood", "Log likelihood", "nats a frame", "Calibration", None, 1,
           "Of each frame's detections given the earlier ones, under the filter's model. It needs no ground truth."),
)
# fmt: on
