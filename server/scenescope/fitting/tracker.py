"""The fit of the `default` preset: which groups of settings are tried on what evidence, and which are kept."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from scenescope.fitting.confirmation import Sample
from scenescope.fitting.evidence import Evidence
from scenescope.fitting.sightings import has_extrinsics
from scenescope.progress import Progress, unheard
from sgcore.learning.tracks import Track, gated
from sgcore.models.tracker.fitting.biases import (
    CLASS_DEPTH,
    CLASS_TURN,
    COMMON_DEPTH,
    COMMON_SIDEWAYS,
    Group,
    estimate_biases,
)
from sgcore.models.tracker.fitting.offsets import Offsets
from sgcore.models.tracker.fitting.selection import Trial, select_groups
from sgcore.models.tracker.fitting.spread import with_spread
from sgcore.models.tracker.settings import TrackerSettings

GROUPS = (COMMON_SIDEWAYS, COMMON_DEPTH, CLASS_DEPTH, CLASS_TURN)
TRUST_WITHOUT_TRUTH = 0.5  # the share of a bias that is corrected when only the smoother vouches for it


@dataclass(frozen=True, eq=False)
class Decision:
    """About one group of settings."""

    trial: Trial
    is_kept: bool
    measure: str = "the objects' offset"  # what the trial's errors are of
    fold: str = "scene"  # what it left out


@dataclass(frozen=True, eq=False)
class TrackerFit:
    settings: TrackerSettings
    offsets: Offsets  # that the biases were estimated from
    decisions: list[Decision]
    caution: str = ""  # why less was tried than could have been, as a sentence


def fit_tracker(scenes: list[Evidence], tracks: list[Track], progress: Progress = unheard) -> TrackerFit:
    """Either all of the scenes have ground truth or none has. `tracks` are theirs, with the outliers marked."""
    if scenes[0].basis != "truth":
        return _fit_without_truth(scenes, progress)
    offsets = Offsets.of(tracks)
    if len(offsets.scene_names) < 2:
        return _fit_to_one_scene(offsets)
    sample = Sample.of([each.sequence for each in scenes if each.sequence.name in offsets.scene_names])
    return _fit_and_confirm(offsets, sample, progress)


def _fit_and_confirm(offsets: Offsets, sample: Sample, progress: Progress) -> TrackerFit:
    """The groups that pass on the offsets must then pass together in tracking. The spread is tried in tracking only."""

    def biases_without(scene: str) -> TrackerSettings:
        return estimate_biases(offsets[offsets.scenes != scene], groups)

    def spread_without(scene: str) -> TrackerSettings:
        return with_spread(biases_without(scene), offsets[offsets.scenes != scene], groups)

    trials = select_groups(offsets, GROUPS, offsets.scenes)
    groups = _passed(trials)
    errors = sample.pose_errors(lambda _: TrackerSettings(), "Tracking with the defaults", progress)
    tracked = []
    if groups:
        corrected = sample.pose_errors(biases_without, "Tracking with the biases", progress)
        trial = Trial("Those biases together", "mm", sample.names, errors, corrected)
        tracked.append(Decision(trial, trial.is_passed, "the tracker's pose error"))
        if trial.is_passed:
            errors = corrected
        else:
            groups = []
    settings = estimate_biases(offsets, groups)

    if len(offsets.scene_names) > 2:  # a spread takes two scenes, besides the one that is left out
        narrowed = sample.pose_errors(spread_without, "Tracking with the spread", progress)
        trial = Trial("Spread of the remaining bias", "mm", sample.names, errors, narrowed)
        tracked.append(Decision(trial, trial.is_passed, "the tracker's pose error"))
        if trial.is_passed:
            settings = with_spread(settings, offsets, groups)
    return TrackerFit(settings, offsets, [*_decisions(trials, groups), *tracked])


def _fit_to_one_scene(offsets: Offsets) -> TrackerFit:
    trials = select_groups(offsets, (COMMON_SIDEWAYS, COMMON_DEPTH), offsets.kinds)
    groups = _passed(trials)
    decisions = [replace(decision, fold="object") for decision in _decisions(trials, groups)]
    caution = (
        "One scene cannot show what recurs, so only half of a bias that its objects share is corrected, and none by "
        "class. Give two or more scenes."
    )
    return TrackerFit(estimate_biases(offsets, groups), offsets, decisions, caution)


def _fit_without_truth(scenes: list[Evidence], progress: Progress) -> TrackerFit:
    """Only a bias in depth shows, and only by the parallax of a camera with extrinsics."""
    scenes = [each for each in scenes if has_extrinsics(each.sequence)]
    offsets = Offsets.of(_inferred_tracks(scenes, progress) if len(scenes) > 1 else [])
    if len(offsets.scene_names) < 2:
        caution = "No bias is corrected: that needs ground truth, or two scenes with camera extrinsics."
        return TrackerFit(TrackerSettings(), offsets, [], caution)
    trials = select_groups(offsets, (COMMON_DEPTH, CLASS_DEPTH), offsets.scenes)
    groups = _passed(trials)
    decisions = [replace(each, measure="the offset from the smoother's poses") for each in _decisions(trials, groups)]
    caution = "With no ground truth only the depth bias is tried, and only half of it is corrected."
    return TrackerFit(estimate_biases(offsets, groups, TRUST_WITHOUT_TRUTH), offsets, decisions, caution)


def _inferred_tracks(scenes: Collection[Evidence], progress: Progress) -> list[Track]:
    tracks = []
    for done, each in enumerate(scenes, 1):
        tracks += each.inferred_tracks()
        progress("Looking for bias", done, len(scenes))
    return gated(tracks)


def _passed(trials: dict[Group, Trial]) -> list[Group]:
    return [group for group, trial in trials.items() if trial.is_passed]


def _decisions(trials: dict[Group, Trial], kept: Collection[Group]) -> Iterable[Decision]:
    return (Decision(trial, group in kept) for group, trial in trials.items())
