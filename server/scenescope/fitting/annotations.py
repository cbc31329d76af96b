"""§5.1 of the thesis: for a scene in which nothing moves, outlier flags and a structure stand in for ground truth."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.fitting import annotation_file
from scenescope.fitting.annotation_file import Annotations, spans_of
from scenescope.fitting.first_guess import first_guess
from scenescope.fitting.sightings import Sightings, cameras_of, objects_named, sightings_of, with_still_truth
from scenescope.sequence import Sequence
from sgcore.arrays import Bools, Ints
from sgcore.geometry.pose import Pose
from sgcore.learning import still
from sgcore.learning.tracks import Track, gated
from sgcore.scene import TABLE_NAME, WORLD_NAME

_SUGGESTED_GATE = 3.0  # deviations: an inlier is to be "decently well localised"


@dataclass(frozen=True)
class MarkOutliers:
    """An object's detections from one frame id to another, ends included."""

    name: str
    first: int
    last: int
    outlier: bool = True


@dataclass(frozen=True)
class SetSupport:
    name: str
    parent: str  # an object, the table or the world


Edit = MarkOutliers | SetSupport


class Annotator:
    """A scene's annotations: the saved ones or, until there are any, suggestions."""

    def __init__(self, sequence: Sequence, workspace: Path) -> None:
        if not any(each.detections for each in sequence.observations()):
            raise UserError(f"{sequence.name} has no detections to annotate. Choose a detector's results.")
        self.sequence, self.path = sequence, annotation_file.path_for(sequence, workspace)
        self.cameras, self._ids = cameras_of(sequence), np.array([each.frame for each in sequence.observations()])
        # The last of each, with what it was made from: stepping through frames asks for the same again and again.
        self._matched: tuple[object, list[Sightings]] = (None, [])
        self._means: tuple[object, dict[str, Pose]] = (None, {})

    @property
    def is_saved(self) -> bool:
        return self.path.exists()

    def current(self) -> Annotations:
        if not self.is_saved:
            return self.suggested
        annotations = annotation_file.read(self.path)
        try:
            for name in (*annotations.places, *annotations.outliers):
                self._check_name(name, self._names(annotations))
            self._check_supports(annotations)
        except UserError as error:
            raise UserError(f"{self.path}: {error}") from None
        return annotations

    def edit(self, *edits: Edit) -> Annotations:
        """Changes what is saved at this moment, so no other editor's work is lost. With no edits, saves it as it is."""
        if not self.is_saved:
            self.suggested  # noqa: B018 - slow, so found before the lock is taken
        with annotation_file.locked(self.path):
            annotations = self.current()
            for edit in edits:
                annotations = self._edited(annotations, edit)
            self._check_supports(annotations)
            annotation_file.write(self.path, self.sequence.name, annotations)
        return annotations

    def sightings(self, annotations: Annotations) -> list[Sightings]:
        """Their `truth` is only each object's rough place."""
        places, found = self._matched
        if places != annotations.places:
            poses = {name: Pose.translation(np.array(place)) for name, place in annotations.places.items()}
            found = sightings_of(with_still_truth(self.sequence, poses, {}))
            self._matched = (annotations.places, found)
        return found

    def frame_ids(self, sightings: Sightings) -> Ints:
        return self._ids[sightings.frames]

    def flags(self, annotations: Annotations, sightings: Sightings) -> Bools:
        """Which of an object's detections are outliers."""
        ids, flags = self.frame_ids(sightings), np.zeros(len(sightings.frames), bool)
        for first, last in annotations.outliers.get(sightings.item.name, ()):
            flags |= (ids >= first) & (ids <= last)
        return flags

    def in_world(self, sightings: Sightings) -> Pose:
        return self.cameras[sightings.frames] @ sightings.seen

    def track(self, sightings: Sightings, T_world_box: Pose) -> Track:
        """Its errors, if that is its true pose."""
        truth = self.cameras[sightings.frames].inverse() @ T_world_box[None]
        return replace(sightings, truth=truth).track(self.sequence)

    def poses(self, annotations: Annotations) -> dict[str, Pose]:
        """`T_world_box` of each object that has an inlier: their mean."""
        averaged, means = self._means
        if averaged != annotations:
            inliers = ((each, ~self.flags(annotations, each)) for each in self.sightings(annotations))
            means = {
                each.item.name: still.mean_pose(self.in_world(each)[kept], each.item.shape)
                for each, kept in inliers
                if kept.any()
            }
            self._means = (annotations, means)
        return dict(means)

    def with_truth(self, annotations: Annotations) -> Sequence:
        return with_still_truth(self.sequence, self.poses(annotations), annotations.supports)

    @cached_property
    def suggested(self) -> Annotations:
        """Outliers are the detections far from an object's commonest pose; the structure is the filter's."""
        poses, supports = first_guess(self.sequence)
        places = {name: tuple(pose.position.round(4).tolist()) for name, pose in poses.items()}
        annotations = Annotations(supports, {}, places)
        sightings = self.sightings(annotations)
        for _ in range(2):  # the second time about the mean of the inliers
            tracks = gated([self.track(each, poses[each.item.name]) for each in sightings], _SUGGESTED_GATE)
            outliers = {
                track.name: spans_of(self.frame_ids(each).tolist(), ~track.inliers)
                for each, track in zip(sightings, tracks, strict=True)
            }
            annotations = replace(annotations, outliers=outliers)
            poses |= self.poses(annotations)
        return annotations

    def _edited(self, annotations: Annotations, edit: Edit) -> Annotations:
        by_name = {each.item.name: each for each in self.sightings(annotations)}
        self._check_name(edit.name, by_name)
        if isinstance(edit, SetSupport):
            return replace(annotations, supports={**annotations.supports, edit.name: edit.parent})
        ids, flags = self.frame_ids(by_name[edit.name]), self.flags(annotations, by_name[edit.name])
        flags[(ids >= edit.first) & (ids <= edit.last)] = edit.outlier
        return replace(annotations, outliers={**annotations.outliers, edit.name: spans_of(ids.tolist(), flags)})

    def _check_supports(self, annotations: Annotations) -> None:
        names = self._names(annotations)
        for child, parent in annotations.supports.items():
            self._check_name(child, names)
            self._check_name(parent, [*names, TABLE_NAME, WORLD_NAME])
            chain = [child, parent]
            while chain[-1] not in chain[:-1] and chain[-1] in annotations.supports:
                chain.append(annotations.supports[chain[-1]])
            if chain[-1] in chain[:-1]:
                raise UserError(f"That makes a ring: {' on '.join(chain)}. Put one of them on something else first.")

    def _names(self, annotations: Annotations) -> list[str]:
        scene = self.sequence.scene
        return [*(item.name for item in scene.objects), *objects_named(scene, set(annotations.places))]

    @staticmethod
    def _check_name(name: str, known: Iterable[str]) -> None:
        if name not in (names := list(known)):
            raise UserError(f"There is no object {name!r}. {suggestion(name, names)}")


def with_annotated_truth(sequence: Sequence, workspace: Path) -> Sequence:
    """Unchanged if it has ground truth of its own, or no saved annotations."""
    if any(frame.truth for frame in sequence.frames) or not annotation_file.path_for(sequence, workspace).exists():
        return sequence
    annotator = Annotator(sequence, workspace)
    notice = f"{sequence.name}: the truth is the mean of the annotated inliers, which hides the detector's bias."
    return replace(annotator.with_truth(annotator.current()), notices=(*sequence.notices, notice))
