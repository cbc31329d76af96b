"""Which row of each frame is which true object, and how far off it is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from scenescope.sequence import Sequence, Truth
from sgcore.arrays import Ints
from sgcore.geometry.pose import Pose
from sgcore.inference.matching import greedy_pairs
from sgcore.learning.tracks import Track
from sgcore.models.tracker.fitting.errors import detection_errors
from sgcore.scene import Scene, SceneObject


@dataclass(frozen=True, eq=False)
class Sightings:
    """Of one object. Where a frame has several rows of its class, it takes the nearest that is free."""

    item: SceneObject
    chances: Ints  # the frames, by index, that it was in and that the detector was run on
    frames: Ints  # (N,): those of them in which it has a row
    rows: Ints  # (N,), into each frame's detections
    seen: Pose  # (N,), and
    truth: Pose  # (N,): T_camera_box

    def track(self, sequence: Sequence) -> Track:
        """With no row marked as an outlier yet."""
        seen, unmarked = (
            self.item.shape.symmetry.nearest_pose(self.seen, self.truth.wxyz),
            np.zeros(len(self.rows), bool),
        )
        times = np.array([sequence.frames[index].observation.time for index in self.chances])
        places = self.chances.searchsorted(self.frames)
        return Track(
            scene=sequence.name,
            name=self.item.name,
            kind=self.item.kind,
            times=times[places],
            errors=detection_errors(self.truth, seen),
            offsets=(seen.position - self.truth.position).T,
            chances=len(self.chances),
            is_symmetric=not self.item.shape.symmetry.is_trivial,
            misplaced=unmarked,
            turned=unmarked,
        )


def sightings_of(sequence: Sequence) -> list[Sightings]:
    """For each true object that the detector reported at least once."""
    frames = [(at, each) for at, each in enumerate(sequence.frames) if each.truth]
    items = objects_named(sequence.scene, {name for _, each in frames if each.truth for name in each.truth.names})
    chances, pairs = defaultdict(list), defaultdict(list)
    seen, true, rows_before, truths_before = [], [], 0, 0
    for at, frame in frames:
        if (found := frame.observation.detections) is None or (truth := frame.truth) is None:
            continue
        for name in truth.names:
            chances[name].append(at)
        for row, place in _pairs(found.kinds, found.poses, truth, items):
            pairs[truth.names[place]].append((at, row, rows_before + row, truths_before + place))
        seen.append(found.poses)
        true.append(truth.poses)
        rows_before, truths_before = rows_before + len(found), truths_before + len(truth.names)
    all_seen, all_true, sightings = Pose.concatenate(seen), Pose.concatenate(true), []
    for name in (name for name in items if name in pairs):
        indices, rows, among_seen, among_true = np.array(pairs[name]).T
        own = Sightings(items[name], np.array(chances[name]), indices, rows, all_seen[among_seen], all_true[among_true])
        sightings.append(own)
    return sightings


def objects_named(scene: Scene, names: set[str]) -> dict[str, SceneObject]:
    """In the scene's order, and then any further instances, such as `mug#2`. The given table is left out."""
    items = {item.name: item for item in scene.objects if item is not scene.table}
    further = {name: items.get(name.rpartition("#")[0]) for name in sorted(names - items.keys())}
    items |= {name: replace(first, name=name) for name, first in further.items() if first}
    return {name: item for name, item in items.items() if name in names}


def with_still_truth(sequence: Sequence, poses: Mapping[str, Pose], supports: Mapping[str, str]) -> Sequence:
    """Every frame's truth is these poses in the world, which is the camera's frame where there are no extrinsics."""
    names, parents = tuple(poses), {child: (parent,) for child, parent in supports.items()}
    if not names:
        return replace(sequence, frames=tuple(replace(frame, truth=None) for frame in sequence.frames))
    seen = cameras_of(sequence).inverse()[:, None] @ Pose.stack(list(poses.values()))[None]
    frames = (replace(frame, truth=Truth(names, seen[at], parents)) for at, frame in enumerate(sequence.frames))
    return replace(sequence, frames=tuple(frames))


def cameras_of(sequence: Sequence) -> Pose:
    """(frames,) `T_world_camera`. A frame with no extrinsics has those of the last that had any, or of the first."""
    given = [each.T_world_camera for each in sequence.observations()]
    last, cameras = next(filter(None, given), Pose.identity()), []
    for camera in given:
        cameras.append(last := camera or last)
    return Pose(np.array([each.wxyz for each in cameras]).T, np.array([each.position for each in cameras]).T)


def has_extrinsics(sequence: Sequence) -> bool:
    return any(each.T_world_camera for each in sequence.observations())


def _pairs(
    kinds: tuple[str, ...], seen: Pose, truth: Truth, items: Mapping[str, SceneObject]
) -> Iterator[tuple[int, int]]:
    """(row, place in the truth)."""
    rows, places = defaultdict(list), defaultdict(list)
    for row, kind in enumerate(kinds):
        rows[kind].append(row)
    for place, name in enumerate(truth.names):
        if name in items:
            places[items[name].kind].append(place)
    for kind, own in places.items():
        if len(own) == len(rows[kind]) == 1:
            yield rows[kind][0], own[0]
        elif rows[kind]:
            apart = np.linalg.norm(seen.position[:, rows[kind], None] - truth.poses.position[:, None, own], axis=0)
            yield from ((rows[kind][row], own[place]) for row, place in greedy_pairs(apart))
