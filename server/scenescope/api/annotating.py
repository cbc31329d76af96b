"""The Fit page's messages about annotation: a scene's flags as lanes, and a picture of any frame."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scenescope.api.derived import Derived
from scenescope.api.library import Library
from scenescope.api.messages import ObjectInfo, Size
from scenescope.api.views import camera_size, object_info
from scenescope.belief import Belief, Moment
from scenescope.figures import overlay
from scenescope.figures.palette import Palette
from scenescope.figures.primitives import Drawing
from scenescope.figures.view import View
from scenescope.fitting import annotation_file
from scenescope.fitting.annotation_file import Annotations
from scenescope.fitting.annotations import Annotator, MarkOutliers, SetSupport
from scenescope.fitting.sightings import has_extrinsics, objects_named
from scenescope.sequence import Sequence
from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.scene import WORLD_NAME
from sgcore.snapshot import UNASSIGNED, Block, Snapshot, Verdicts

_MOST_OPEN, _MOST_LISTED = 4, 1024
_MOVED = 0.5  # of an object's detections are outliers, if it has probably moved


@dataclass(frozen=True)
class FitScene:
    name: str
    path: str
    detections: str | None


@dataclass(frozen=True)
class FitScenes:
    scenes: list[FitScene]
    notices: list[str]


@dataclass(frozen=True)
class SceneStanding:
    has_truth: bool
    is_annotated: bool


@dataclass(frozen=True)
class AnnotatedLane:
    """One object's detections. The arrays have one number for each."""

    object: ObjectInfo
    support: str
    places: Floats  # into the sheet's frames
    outliers: Floats  # 1 or 0
    distances: Floats  # from the mean of the inliers, in metres,
    turns: Floats  # and in radians


@dataclass(frozen=True)
class AnnotationSheet:
    frames: list[int]  # the ids of those that the detector was run on
    photos: list[int]  # the places among them of those that have an image
    lanes: list[AnnotatedLane]
    file: str | None  # None while they are only suggestions
    notices: list[str]


@dataclass(frozen=True)
class AnnotatedFrame:
    camera: Size
    drawing: Drawing
    photo: str | None


@dataclass(frozen=True)
class AnnotationEdits:
    scene: str
    detections: str | None
    flags: list[MarkOutliers]
    supports: list[SetSupport]


class Desk:
    """The scenes that are being annotated. Each answer is made from the file as it is then."""

    def __init__(self, library: Library) -> None:
        def look(_: Path, sequence: Sequence) -> tuple[bool, Path]:
            return any(frame.truth for frame in sequence.frames), annotation_file.path_for(sequence, library.workspace)

        self.annotators = Derived(library, lambda _, sequence: Annotator(sequence, library.workspace), _MOST_OPEN)
        self._looks = Derived(library, look, _MOST_LISTED)

    def standing(self, scene: Path, detections: Path | None) -> SceneStanding:
        has_truth, file = self._looks.get(scene, detections)
        return SceneStanding(has_truth, file.exists())


def sheet_of(annotator: Annotator, annotations: Annotations) -> AnnotationSheet:
    sequence, means, lanes = annotator.sequence, annotator.poses(annotations), []
    run, palette = _run_on(sequence), Palette(sequence.scene)
    for each in annotator.sightings(annotations):
        name, seen = each.item.name, annotator.in_world(each)
        mean = means.get(name) or Pose(seen.wxyz[:, 0], np.array(annotations.places[name]))
        seen = each.item.shape.symmetry.nearest_pose(seen, mean.wxyz[:, None])
        lanes.append(
            AnnotatedLane(
                object=object_info(palette, name),
                support=annotations.supports.get(name, WORLD_NAME),
                places=np.searchsorted(run, each.frames).astype(float),
                outliers=annotator.flags(annotations, each).astype(float),
                distances=np.linalg.norm(seen.position - mean.position[:, None], axis=0),
                turns=quaternion.angle_between(seen.wxyz, mean.wxyz[:, None]),
            )
        )
    notices = [] if has_extrinsics(sequence) else ["There are no extrinsics, so the camera is taken to stand still."]
    if restless := [lane.object.label for lane in lanes if lane.outliers.mean() > _MOVED]:
        notices.append(
            f"Most detections of {', '.join(restless)} are outliers. Annotation suits scenes in which nothing moves; "
            "if something does, fit from the detections alone."
        )
    return AnnotationSheet(
        frames=[sequence.frames[index].observation.frame for index in run],
        photos=[place for place, index in enumerate(run) if sequence.frames[index].image],
        lanes=lanes,
        file=str(annotator.path) if annotator.is_saved else None,
        notices=notices,
    )


def picture_of(annotator: Annotator, place: int) -> AnnotatedFrame:
    """The true poses as solid boxes, and the detections dashed, with outliers crossed out."""
    sequence, annotations, run = annotator.sequence, annotator.current(), _run_on(annotator.sequence)
    index, means = run[min(place, len(run) - 1)], annotator.poses(annotations)
    frame, items = sequence.frames[index], objects_named(sequence.scene, set(means))
    count = len(frame.observation.detections or ())
    owners, inliers = np.full(count, UNASSIGNED), np.zeros(count)
    for each in annotator.sightings(annotations):
        if each.item.name in means:
            rows = each.rows[each.frames == index]
            owners[rows] = list(means).index(each.item.name)
            inliers[rows] = ~annotator.flags(annotations, each)[each.frames == index]
    poses = Pose.stack(list(means.values())).repeated(1)
    blocks = (Block(np.arange(len(means)), np.zeros(1), poses),) if means else ()
    objects = tuple(items[name] for name in means)
    snapshot = Snapshot(objects, blocks, annotator.cameras[index], Verdicts(owners, inliers))
    moment = Moment(sequence.scene, frame, Belief.of(snapshot))
    drawing = overlay.camera_drawing(moment, View("camera", layers=("boxes", "detections")))
    bold = tuple(each._replace(width=2) if each.dash else each for each in drawing.strokes)
    photo = overlay.photo_of(moment)
    return AnnotatedFrame(camera_size(moment), replace(drawing, strokes=bold), str(photo) if photo else None)


def _run_on(sequence: Sequence) -> list[int]:
    return [index for index, each in enumerate(sequence.observations()) if each.detections is not None]
