"""The few numbers a frame that the timeline shows: measured when frames are recorded, and gathered into columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from scenescope.belief import INLIER_FROM, Belief
from scenescope.runs.codec import Entry
from scenescope.sequence import Frame
from scenescope.timeline import Fate, Lane, Timeline
from sgcore.arrays import Floats, Ints, dot
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.pose_error import symmetric_corner_distances
from sgcore.geometry.shape import Shape
from sgcore.scene import TABLE_NAME, WORLD_NAME, Scene, SceneObject
from sgcore.snapshot import CONFIRMED_FROM, UNASSIGNED, Snapshot

_LEAST_SHOWN = 0.01


def fates(snapshot: Snapshot) -> list[int]:
    """By each object's best detection."""
    if snapshot.verdicts is None:
        return [Fate.UNOBSERVED] * len(snapshot.objects)
    found: list[int] = [Fate.UNOBSERVED if item.name == TABLE_NAME else Fate.MISSED for item in snapshot.objects]
    verdicts = zip(snapshot.verdicts.inlier_probabilities.tolist(), snapshot.verdicts.objects.tolist(), strict=True)
    for probability, owner in sorted(verdicts):
        if owner != UNASSIGNED:
            found[owner] = Fate.INLIER if probability >= INLIER_FROM else Fate.OUTLIER
    return found


def errors(scene: Scene, beliefs: Sequence[Belief], frames: Sequence[Frame]) -> list[Floats]:
    """For each frame, (3, K) errors against the nearest true object of the same kind, or NaN.

    They are the centre's distance in metres, the turn in radians, and the worst corner's distance in metres.
    """
    kinds = {item.name: item.kind for item in scene.objects}
    starts = np.cumsum([0, *(len(belief.snapshot.objects) for belief in beliefs)]).tolist()
    found = np.full((3, starts[-1]), np.nan, np.float32)
    scored = [(at, frame.truth) for at, frame in enumerate(frames) if frame.truth and frame.truth.names]
    if not scored:
        return np.split(found, starts[1:-1], 1)
    cameras = Pose.stack([beliefs[at].snapshot.T_world_camera for at, _ in scored])
    counts = [len(truth.names) for _, truth in scored]
    truths = cameras[np.repeat(np.arange(len(scored)), counts)] @ Pose.concatenate([truth.poses for _, truth in scored])

    pairs: dict[Shape, list[tuple[int, int]]] = defaultdict(list)  # a mean, and its truth
    for (at, truth), first in zip(scored, np.cumsum([0, *counts]).tolist(), strict=False):
        rows = defaultdict(list)
        for row, name in enumerate(truth.names, first):
            rows[kinds.get(name) or kinds.get(name.rpartition("#")[0], name)].append(row)
        for index, item in enumerate(beliefs[at].snapshot.objects):
            if alike := rows[item.kind]:
                nearest = _nearest(truths, alike, beliefs[at].means.position[:, index])
                pairs[item.shape].append((starts[at] + index, nearest))

    means = Pose.concatenate([belief.means for belief in beliefs])
    for shape, listed in pairs.items():
        believed, true = np.array(listed).T
        T_true_mean = truths[true].inverse() @ means[believed]
        least = shape.symmetry.nearest_pose(T_true_mean, quaternion.IDENTITY)
        found[0, believed] = np.linalg.norm(least.position, axis=0)
        found[1, believed] = quaternion.angle_between(least.wxyz, quaternion.IDENTITY)
        found[2, believed] = symmetric_corner_distances(shape, T_true_mean)
    return np.split(found, starts[1:-1], 1)


def _nearest(poses: Pose, rows: list[int], point: Floats) -> int:
    """Of these rows of the poses, the one whose position is nearest to the point."""
    if len(rows) == 1:
        return rows[0]
    apart = poses.position[:, rows] - point[:, None]
    return rows[dot(apart, apart).argmin()]


def timeline_of(summaries: Iterable[Entry], count: int, objects: Sequence[SceneObject]) -> Timeline:
    """From `count` summaries, as the recorder writes them. An object that is never confirmed has no lane."""
    frames, scalars = np.zeros(count, int), np.full((3, count), np.nan)
    acceptance: dict[str, Floats] = defaultdict(lambda: np.full(count, np.nan))
    # By an object's name:
    lane_fates: dict[str, Ints] = defaultdict(lambda: np.zeros(count, int))
    measures: dict[str, Floats] = defaultdict(lambda: np.full((6, count), np.nan))
    parents: dict[str, dict[str, Floats]] = defaultdict(lambda: defaultdict(lambda: np.zeros(count)))
    for index, entry in enumerate(summaries):
        frames[index] = entry["id"]
        scalars[:, index] = entry["time"], entry["sample_size"], entry["log_evidence"]
        for kind, share in entry["acceptance"].items():
            acceptance[kind][index] = share
        names = [objects[number].name for number in entry["objects"]]
        existence = entry.get("existence")
        is_confirmed = [True] * len(names) if existence is None else (existence >= CONFIRMED_FROM).tolist()
        for name, fate, column in compress(zip(names, entry["fates"], _measures(entry).T, strict=True), is_confirmed):
            lane_fates[name][index] = fate
            measures[name][:, index] = column
        names.append(WORLD_NAME)
        for child, parent, probability in zip(*entry["edges"], strict=True):
            if probability >= _LEAST_SHOWN and is_confirmed[child]:
                parents[names[child]][names[parent]][index] = probability
    order = dict.fromkeys(item.name for item in objects)
    lanes = (Lane(name, dict(parents[name]), lane_fates[name], *measures[name]) for name in order if name in measures)
    return Timeline(frames, scalars[0], tuple(lanes), scalars[1], scalars[2], dict(acceptance))


def _measures(summary: Entry) -> Floats:
    """(6, K), in the order of a `Lane`'s fields."""
    position_error, rotation_error, position_spread, rotation_spread = summary["measures"]
    unknown = [np.nan] * len(position_error)
    pose_error, error_90 = (summary.get(key, unknown) for key in ("pose_errors", "error_90"))
    return np.array([position_error, position_spread, rotation_error, rotation_spread, pose_error, error_90])
