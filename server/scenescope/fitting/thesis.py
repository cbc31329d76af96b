"""The thesis's fit of its three deviations (§5.3), to scenes whose every variable is known."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from scenescope.fitting.sightings import objects_named, sightings_of
from scenescope.sequence import Sequence, Truth
from sgcore.arrays import Floats
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import PLANE
from sgcore.learning import ascent
from sgcore.learning.ascent import Squares
from sgcore.learning.tracks import Track, gated
from sgcore.model.settings import ThesisSettings
from sgcore.scene import TABLE_NAME, Scene

_CONTACT_FRAMES = 50  # so many frames of a scene stand for all its contacts


@dataclass(frozen=True, eq=False)
class ThesisFit:
    settings: ThesisSettings  # at the optimum
    squares: Squares
    path: Floats  # (iterations + 1, 3), of the ascent

    @property
    def optimum(self) -> Floats:
        return self.squares.optimum(self.path[0])

    @property
    def shortfall(self) -> float:
        """The largest share by which the ascent ends off the closed form."""
        return float(np.abs(self.path[-1] / self.optimum - 1).max())


def fit_thesis(
    sequences: Iterable[Sequence], start: ThesisSettings | None = None, tracks: list[Track] | None = None
) -> ThesisFit:
    """The sequences need truth. `tracks` are their errors, if the outliers among those have been marked already."""
    start, sequences = start or ThesisSettings(), list(sequences)
    if tracks is None:
        tracks = gated([each.track(sequence) for sequence in sequences for each in sightings_of(sequence)])
    offsets = np.concatenate([np.zeros((0, 3)), *(track.offsets[track.inliers] for track in tracks)])
    squares = Squares(np.array([offsets.size, 0.0, 0.0]), np.array([np.square(offsets).sum(), 0, 0]))
    for sequence in sequences:
        frames = [each for each in sequence.frames if each.truth and each.observation.detections is not None]
        taken = frames[:: len(frames) // _CONTACT_FRAMES + 1]
        for frame in taken:
            assert frame.truth is not None
            found = _contact_squares(sequence.scene, frame.truth, frame.observation.T_world_camera or Pose.identity())
            squares += Squares(found.counts * len(frames) / len(taken), found.sums * len(frames) / len(taken))
    first = np.array([getattr(start, name) for name in ascent.NAMES])
    settings = replace(start, **dict(zip(ascent.NAMES, squares.optimum(first).tolist(), strict=True)))
    return ThesisFit(settings, squares, ascent.ascend(squares, first))


def _contact_squares(scene: Scene, truth: Truth, T_world_camera: Pose) -> Squares:
    items = objects_named(scene, set(truth.names))
    boxes = {name: (truth.poses[truth.names.index(name)], item.shape.size) for name, item in items.items()}
    edges = [(child, parents[0]) for child, parents in truth.supports.items() if child in boxes and len(parents) == 1]
    on_table, fitted = [boxes[child] for child, parent in edges if parent == TABLE_NAME], 0
    if scene.table and scene.table.pose:
        boxes[TABLE_NAME] = (T_world_camera.inverse() @ scene.table.pose, scene.table.shape.size)
    elif on_table and TABLE_NAME not in boxes:  # a table fitted under them uses up one contact's worth of freedom
        boxes[TABLE_NAME], fitted = (ascent.table_under(*_stacked(on_table)), PLANE.size), 1
    if not (edges := [(child, parent) for child, parent in edges if parent in boxes]):
        return Squares(np.zeros(3), np.zeros(3))
    below, above = _stacked([boxes[parent] for _, parent in edges]), _stacked([boxes[child] for child, _ in edges])
    slack = ascent.contact_slack(*below, *above)
    sums = np.array([0, np.square(slack.gap).sum(), slack.offset_squared.sum()])
    return Squares(np.array([0.0, 1.0, 2.0]) * (len(edges) - fitted), sums)


def _stacked(boxes: list[tuple[Pose, Floats]]) -> tuple[Pose, Floats]:
    return Pose.stack([pose for pose, _ in boxes]), np.array([size for _, size in boxes]).T
