"""What one scene has to tell a fit: by its ground truth, by its annotations, or by its detections alone."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from scenescope.errors import UserError
from scenescope.fitting.annotations import Annotator
from scenescope.fitting.inferred import with_inferred_truth
from scenescope.fitting.sightings import sightings_of
from scenescope.sequence import Sequence
from sgcore.arrays import Bools
from sgcore.learning.tracks import Track, gated

Basis = Literal["truth", "annotations", "detections"]
BASES: tuple[Basis, ...] = get_args(Basis)  # the best first
BASIS_WORDS: dict[Basis, str] = {
    "truth": "ground truth",
    "annotations": "annotations",
    "detections": "detections alone",
}


@dataclass(frozen=True, eq=False)
class Evidence:
    basis: Basis
    sequence: Sequence  # its truth is the scene's own, the annotated, or the inferred
    tracks: list[Track]  # no outliers are marked yet
    flags: list[Bools] | None = None  # for each track, the annotated outliers

    @staticmethod
    def of(sequence: Sequence, workspace: Path, basis: str | None = None) -> "Evidence":
        """On the best basis that the scene has, unless one is asked for."""
        if basis in (None, "truth") and any(frame.truth for frame in sequence.frames):
            return Evidence("truth", sequence, _tracks(sequence))
        if basis in (None, "annotations") and (annotator := Annotator(sequence, workspace)).is_saved:
            return Evidence._annotated(annotator)
        if basis == "truth":
            raise UserError("It has no ground truth. Annotate it on the Fit page, or fit from detections alone.")
        if basis == "annotations":
            raise UserError(f"It has no annotations in {workspace}. Make them on the Fit page.")
        inferred = with_inferred_truth(sequence)
        return Evidence("detections", inferred, _tracks(inferred))

    @staticmethod
    def _annotated(annotator: Annotator) -> "Evidence":
        annotations = annotator.current()
        means, tracks, flags = annotator.poses(annotations), [], []
        for each in annotator.sightings(annotations):
            if each.item.name in means:
                tracks.append(annotator.track(each, means[each.item.name]))
                flags.append(annotator.flags(annotations, each))
        return Evidence("annotations", annotator.with_truth(annotations), tracks, flags)

    def inferred_tracks(self) -> list[Track]:
        """Against the smoother's poses, which unlike a mean of inliers are free of the detector's bias."""
        return self.tracks if self.basis == "detections" else _tracks(with_inferred_truth(self.sequence))


def marked(scenes: list[Evidence]) -> list[Track]:
    """Every track with its outliers marked: as they were annotated or, failing that, by bounds common to all."""
    flags = [each.flags[place] if each.flags else None for each in scenes for place in range(len(each.tracks))]
    return [
        track if flag is None else replace(track, misplaced=flag & ~track.turned, turned=flag & track.turned)
        for track, flag in zip(gated([track for each in scenes for track in each.tracks]), flags, strict=True)
    ]


def _tracks(sequence: Sequence) -> list[Track]:
    if not (tracks := [each.track(sequence) for each in sightings_of(sequence)]):
        raise UserError("No detection is of a true object in its frame. Check that the results are of this scene.")
    return tracks
