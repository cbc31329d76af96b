"""One method's scores on one scene: overall, and for each true object."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TypedDict

import numpy as np

from scenescope.evaluation import estimates
from scenescope.evaluation.cases import NONE, Cases, cases_of, check_scorable, detected_kinds
from scenescope.evaluation.estimates import Estimates
from scenescope.evaluation.metrics import CAP_METRES, CAP_PIXELS, COVERAGE, METRICS, Scores
from scenescope.sequence import Sequence
from sgcore.arrays import Bools, Floats
from sgcore.learning.metrics import calibration, structure
from sgcore.learning.metrics.poses import Surface, area_under_curve, mean_recall
from sgcore.presets import Settings
from sgcore.scene import TABLE_NAME, WORLD_NAME

THRESHOLDS = np.linspace(0, CAP_METRES, 101)
LEVELS = np.linspace(0, 1, 21)[:-1]

_REFERENCE_WIDTH = 640
_STRAY = "\0"  # marks the name of a track that stands for no true object


class Worst(TypedDict):
    frame: int  # the source's own id
    error_mm: float | None  # not capped; None if there never was an estimate
    track: str | None  # the filter's name for the object


class Part(TypedDict):
    scores: Scores
    worst: Worst | None


class SceneScores(Part):
    """Plain data, so that it can be kept and sent."""

    objects: dict[str, Part]
    frames: int
    accuracy: Floats  # the share of pose errors under each of THRESHOLDS
    coverage: Floats | None  # the share of true centres in the ellipsoid of each of LEVELS
    reliability: Floats


def score_scene(sequence: Sequence, settings: Settings | None, seed: int = 0, smooth: bool = False) -> SceneScores:
    """Of the filter or, with no settings, of the detector itself."""
    check_scorable(sequence)
    said = estimates.of_filter(sequence, settings, seed, smooth) if settings else estimates.of_detector(sequence)
    return score_estimates(sequence, said)


def score_estimates(sequence: Sequence, estimates: Iterable[Estimates]) -> SceneScores:
    """One for each frame. Scored are the classes that the detector reports, in the frames that it was run on."""
    said, kinds = list(estimates), detected_kinds(sequence)
    surfaces = {item.kind: Surface(item.shape) for item in sequence.scene.objects if item.kind in kinds}
    cases = cases_of(sequence, said, surfaces)
    sheet = _Sheet.of(sequence, said, cases, surfaces)
    names, everything = np.array(cases.names, object), np.ones(len(cases.names), bool)
    scores = sheet.scores(everything, cases.false.total())
    run = [each for each, frame in zip(said, sequence.frames, strict=True) if frame.observation.detections is not None]
    evidence = np.array([each.log_evidence for each in run], float)
    scores["log_likelihood"] = None if np.isinf(evidence).any() else _mean(evidence)  # JSON has no infinity
    errors, levels = (_known(sheet.columns[key][sheet.were_run]) for key in ("corner", "level"))
    return {
        "scores": scores,
        "worst": sheet.worst(everything),
        "objects": {
            name: {"scores": sheet.scores(names == name, cases.false[name]), "worst": sheet.worst(names == name)}
            for name in sorted({*cases.names, *cases.false})
        },
        "frames": sheet.frame_count,
        "accuracy": np.sort(errors).searchsorted(THRESHOLDS, "right") / max(len(errors), 1),
        "coverage": np.sort(levels).searchsorted(LEVELS) / len(levels) if len(levels) else None,
        "reliability": sheet.reliability(everything),
    }


@dataclass(frozen=True, eq=False)
class _Sheet:
    """Numbers by case. Infinity is the error of an object with no estimate; NaN stands where none applies."""

    sequence: Sequence
    cases: Cases
    columns: dict[str, Floats]
    were_run: Bools
    were_detected: Bools
    frame_count: int  # with truth, and run on
    supported_frames: int  # those of them that have true supports

    @staticmethod
    def of(sequence: Sequence, said: list[Estimates], cases: Cases, surfaces: dict[str, Surface]) -> "_Sheet":
        rows = [each.detections for each in sequence.observations()]
        were_run = np.array([rows[at] is not None for at in cases.frames], bool)
        by_detector = cases_of(sequence, list(estimates.of_detector(sequence, held=False)), surfaces).chosen != NONE
        columns: dict[str, Floats] = defaultdict(lambda: np.full(len(were_run), np.nan))
        _measure_poses(columns, sequence, said, cases, surfaces, were_run)
        _measure_structure(columns, sequence, said, cases, were_run)
        frame_count = sum(bool(frame.truth) and frame.observation.detections is not None for frame in sequence.frames)
        supported = len(set(cases.frames[~np.isnan(columns["directed"])]))
        return _Sheet(sequence, cases, columns, were_run, were_run & by_detector, frame_count, supported)

    def scores(self, chosen: Bools, false: int) -> Scores:
        def column(key: str, among: Bools = self.were_run) -> Floats:
            return _known(self.columns[key][chosen & among])

        def millimetres(key: str, among: Bools = self.were_run) -> float | None:
            return _mean(1000 * np.minimum(column(key, among), CAP_METRES))

        found: Scores = dict.fromkeys(metric.key for metric in METRICS)
        found |= {
            "pose_error_mm": millimetres("corner"),
            "pose_error_detected_mm": millimetres("corner", self.were_detected),
            "pose_error_between_mm": millimetres("corner", ~self.were_run),
            "mspd_px": _mean(np.minimum(column("mspd"), CAP_PIXELS)),
            "missed": _mean(100.0 * ~self.cases.are_found[chosen & self.were_run]),
            "false_per_frame": false / self.frame_count,
            "brier": _mean(column("brier")),
            "coverage": _mean(100.0 * column("is_covered")),
            "position_coverage": _mean(100.0 * (column("level") < COVERAGE)),
        }
        if len(column("add")):
            found |= {f"{key}_mm": millimetres(key) for key in ("add", "adds", "mssd")}
            for key in ("add", "adds", "plain_add"):
                found[f"{key}_auc"] = 100 * area_under_curve(column(key), CAP_METRES)
            found["mssd_recall"] = 100 * mean_recall(column("relative_mssd"))
        if len(column("mspd")):
            found["mspd_recall"] = 100 * mean_recall(column("relative_mspd"))
        if len(column("directed")):
            found["edit_distance"] = float(column("directed").sum() / self.supported_frames)
            found["undirected_edit_distance"] = float(column("undirected").sum() / self.supported_frames)
        if len(column("confidence")):
            found["calibration_error"] = 100 * calibration.calibration_error(self.reliability(chosen))
        return found

    def reliability(self, chosen: Bools) -> Floats:
        confidences, are_right = (_known(self.columns[key][chosen]) for key in ("confidence", "is_right"))
        return calibration.reliability(confidences, are_right > 0)

    def worst(self, chosen: Bools) -> Worst | None:
        """Of the estimates that there are: a frame before an object's first sighting has nothing to look into."""
        if not len(rows := np.flatnonzero(chosen & self.were_run)):
            return None
        errors = self.columns["corner"][rows]
        row = rows[np.where(np.isfinite(errors), errors, -1).argmax()]
        frame = self.sequence.frames[self.cases.frames[row]].observation.frame
        if (estimate := self.cases.chosen[row]) == NONE:
            return {"frame": frame, "error_mm": None, "track": None}
        error = 1000 * float(self.columns["corner"][row])
        return {"frame": frame, "error_mm": error, "track": self.cases.estimate_names[estimate]}


def _measure_poses(
    columns: dict[str, Floats],
    sequence: Sequence,
    said: list[Estimates],
    cases: Cases,
    surfaces: dict[str, Surface],
    were_run: Bools,
) -> None:
    kinds, are_given = np.array(cases.kinds, object), cases.chosen != NONE
    has_camera = np.array([sequence.frames[at].camera is not None for at in cases.frames], bool)
    columns["corner"][:] = np.inf
    for key in ("add", "adds", "plain_add", "mssd", "relative_mssd"):
        columns[key][were_run] = np.inf
    columns["mspd"][has_camera & were_run] = columns["relative_mspd"][has_camera & were_run] = np.inf
    stated = [each.covariances for each in said if each.covariances is not None]
    covariances = np.concatenate(stated) if len(stated) == len(said) else None
    stated_bounds = [each.error_90 for each in said if each.error_90 is not None]
    bounds = np.concatenate(stated_bounds) if len(stated_bounds) == len(said) else None

    for kind, surface in surfaces.items():
        rows = np.flatnonzero((kinds == kind) & are_given)
        columns["corner"][rows] = surface.corner_error(cases.estimates[cases.chosen[rows]], cases.truths[rows])
        rows = rows[were_run[rows]]
        given, truths = cases.estimates[cases.chosen[rows]], cases.truths[rows]
        columns["add"][rows], columns["adds"][rows] = surface.add_and_adds(given, truths)
        columns["plain_add"][rows] = surface.plain_add(given, truths)
        columns["mssd"][rows] = surface.mssd(given, truths)
        columns["relative_mssd"][rows] = 100 * columns["mssd"][rows] / surface.diameter
        if bounds is not None:
            columns["is_covered"][rows] = np.minimum(columns["corner"][rows], CAP_METRES) <= bounds[cases.chosen[rows]]
        if covariances is not None:
            misses = surface.shape.symmetry.nearest_pose(truths, given.wxyz).position - given.position
            columns["level"][rows] = calibration.credible_levels(misses.T, covariances[cases.chosen[rows]])
        by_camera = defaultdict(list)
        for place, row in enumerate(rows):
            camera = sequence.frames[cases.frames[row]].camera
            by_camera[camera and replace(camera, cx=0, cy=0)].append(place)  # a crop's shift changes no distance
        for camera, places in by_camera.items():
            if camera is not None:
                columns["mspd"][rows[places]] = pixels = surface.mspd(given[places], truths[places], camera)
                columns["relative_mspd"][rows[places]] = pixels * _REFERENCE_WIDTH / (camera.width or _REFERENCE_WIDTH)


def _measure_structure(
    columns: dict[str, Floats], sequence: Sequence, said: list[Estimates], cases: Cases, were_run: Bools
) -> None:
    """The filter's names are its own, so each frame's pairing translates them."""
    for at, group in groupby(np.flatnonzero(were_run).tolist(), lambda row: int(cases.frames[row])):
        truth, rows = sequence.frames[at].truth, {cases.names[row]: row for row in group}
        assert truth is not None
        tracks = {name: cases.estimate_names[cases.chosen[row]] for name, row in rows.items() if cases.chosen[row] >= 0}
        true_name: dict[str | None, str] = {
            name: name for name in (*truth.names, TABLE_NAME, WORLD_NAME) if name not in rows
        }
        true_name |= {track: name for name, track in tracks.items()}
        supports = {name: truth.supports[name] for name in rows if name in truth.supports}
        beliefs = {
            name: {true_name.get(parent, _STRAY + parent): share for parent, share in said[at].parents[track].items()}
            for name in supports
            if (track := tracks.get(name)) is not None and track in said[at].parents
        }
        likeliest = {name: max(belief, key=belief.__getitem__) for name, belief in beliefs.items()}
        directed = structure.directed_distances(likeliest, supports)
        undirected = structure.undirected_distances(likeliest, supports)
        for name, true in supports.items():
            row, forecast = rows[name], structure.Forecast.of(beliefs.get(name, {WORLD_NAME: 1.0}), true)
            columns["directed"][row], columns["undirected"][row] = directed[name], undirected[name]
            columns["brier"][row] = forecast.brier
            if name in beliefs:
                columns["confidence"][row], columns["is_right"][row] = forecast.confidence, forecast.is_right


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _mean(values: Floats) -> float | None:
    return float(known.mean()) if len(known := _known(values)) else None
