"""Fitting a preset to a data set's scenes. The command, the page and the Python API all come here."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.fitting.evidence import BASES, Basis, Evidence, marked
from scenescope.fitting.thesis import ThesisFit, fit_thesis
from scenescope.fitting.tracker import TrackerFit, fit_tracker
from scenescope.formats.dataset import Dataset
from scenescope.progress import Progress, unheard
from scenescope.settings import resolve_settings
from sgcore.learning.tracks import DetectorErrors
from sgcore.presets import DEFAULT_PRESET, PRESETS, Settings

LEAST_INLIERS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    values: dict[str, Any]  # the settings that were fitted, rounded as they are written
    detector_name: str
    bases: dict[str, Basis]  # by scene
    detector: DetectorErrors
    thesis: ThesisFit | None  # one of these two,
    tracker: TrackerFit | None  # by the preset
    labels: dict[str, str]  # the nicer names of classes
    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Fit of {self.detector_name} on {len(self.bases)} scenes: {self.values}>"

    @cached_property
    def settings(self) -> Settings:
        return resolve_settings(self.values)


def fit_dataset(
    dataset: Dataset,
    workspace: Path,
    preset: str = DEFAULT_PRESET,
    basis: str | None = None,
    progress: Progress = unheard,
) -> Fit:
    """A scene that cannot be read stops it, since a fit to fewer scenes than were meant would pass for right."""
    if preset not in PRESETS:
        raise UserError(f"There is no preset {preset!r}. {suggestion(preset, PRESETS)}")
    if basis not in (None, *BASES):
        raise UserError(f"A fit cannot be made from {basis!r}. {suggestion(str(basis), BASES)}")
    if preset == "thesis" and basis == "detections":
        raise UserError("The thesis's fit needs ground truth or annotations. Annotate the scenes on the Fit page.")
    scenes, notices = [], list(dataset.notices)
    for done, member in enumerate(dataset.scenes):
        progress("Measuring errors", done, len(dataset.scenes))
        sequence = replace(member.open(), name=member.name)
        if not any(each.detections for each in sequence.observations()):
            notices.append(f"Left out, since it has no detections: {member.name}.")
            continue
        notices += sequence.notices
        needs_labels = preset == "thesis" and not any(frame.truth for frame in sequence.frames)
        try:
            scenes.append(Evidence.of(sequence, workspace, basis or ("annotations" if needs_labels else None)))
        except UserError as error:
            raise UserError(f"{member.name}: {error}") from None
    if not scenes:
        raise UserError("None of these scenes has detections. Give a results file with --detections.")
    progress("Measuring errors", len(dataset.scenes), len(dataset.scenes))
    source = dataset.scenes[0].detections
    fit = fit_scenes(scenes, preset, source.name if source else "the scenes' own detections", progress)
    return replace(fit, notices=tuple(dict.fromkeys([*notices, *fit.notices])))


def fit_scenes(scenes: list[Evidence], preset: str, detector_name: str, progress: Progress = unheard) -> Fit:
    notices, true = [], [each for each in scenes if each.basis == "truth"]
    if true and (others := [each.sequence.name for each in scenes if each.basis != "truth"]):
        notices.append(f"Left out, since the others have ground truth and these have none: {', '.join(others)}.")
        scenes = true
    tracks = marked(scenes)
    detector, bases = DetectorErrors(tracks), {each.sequence.name: each.basis for each in scenes}
    if (inliers := sum(int(each.inliers.sum()) for each in detector.usable)) < LEAST_INLIERS:
        raise UserError(
            f"Only {inliers} of {sum(len(each.times) for each in tracks):,} detections are near their object, and a "
            f"fit needs {LEAST_INLIERS}. Give more frames, or check the units and that these are the scenes' results."
        )
    thesis, tracker = None, None
    settings: Settings
    with threadpool_limits(1, "blas"):  # the matrices are small
        if preset == "thesis":
            thesis = fit_thesis([each.sequence for each in scenes], tracks=tracks)
            settings = thesis.settings
        else:
            tracker = fit_tracker(scenes, tracks, progress)
            settings = tracker.settings
    usual = asdict(PRESETS[preset]())
    values = {key: _rounded(value) for key, value in asdict(settings).items() if value != usual[key]}
    labels = {item.kind: item.label for each in scenes for item in each.sequence.scene.objects if item.label}
    return Fit({"preset": preset} | values, detector_name, bases, detector, thesis, tracker, labels, tuple(notices))


def _rounded(value: Any) -> Any:
    """To three figures, and without what a class leaves at its default."""
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items() if each}
    return float(f"{round(value, 6):.3g}") or value
