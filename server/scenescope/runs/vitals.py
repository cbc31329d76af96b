"""The few numbers a frame that the timeline shows: measured when frames are recorded, and gathered into columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from scenescope.belief import INLIER_FROM, Belief
from scenescope.runs.codec import Entry
from scenescope.sequence import Frame
from scenescope.timeline import Fate, Lane, Timeline
from sgcore.arrays import Floats, dot
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.geometry.symmetry import Symmetry
from sgcore.scene import TABLE_NAME, WORLD_NAME, Scene, SceneObject
from sgcore.snapshot import UNASSIGNED, Snapshot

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
    """For each frame, (2, K) distances and turns from the nearest true object of the same kind, or NaN."""
    kinds = {item.name: item.kind for item in scene.objects}
    starts = np.cumsum([0, *(len(belief.snapshot.objects) for belief in beliefs)]).tolist()
    pairs: dict[Symmetry, list[tuple[int, int, int]]] = defaultdict(list)  # a frame, a mean and a truth
    truths: list[Pose] = []
    truth_count = 0
    for index, (belief, frame) in enumerate(zip(beliefs, frames, strict=True)):
        if frame.truth is None:
            continue
        rows = defaultdict(list)
        for row, name in enumerate(frame.truth.names, truth_count):
            rows[kinds.get(name) or kinds.get(name.rpartition("#")[0], name)].append(row)
        for mean, item in enumerate(belief.snapshot.objects, starts[index]):
            pairs[item.shape.symmetry] += [(index, mean, row) for row in rows[item.kind]]
        truths.append(frame.truth.poses)
        truth_count += len(frame.truth.names)

    found = np.full((2, starts[-1]), np.nan, np.float32)
    cameras = Pose.stack([belief.snapshot.T_world_camera for belief in beliefs])
    means, true = Pose.concatenate([belief.means for belief in beliefs]), Pose.concatenate(truths)
    for symmetry, triples in pairs.items():
        at, believed, rows_ = np.array(triples, int).reshape(-1, 3).T
        wanted = cameras[at] @ true[rows_]
        estimate = symmetry.nearest_pose(means[believed], wanted.wxyz)
        distances = np.sqrt(dot(estimate.position - wanted.position, estimate.position - wanted.position))
        turns = quaternion.angle_between(estimate.wxyz, wanted.wxyz)
        order = distances.argsort()
        nearest = order[np.unique(believed[order], return_index=True)[1]]
        found[:, believed[nearest]] = distances[nearest], turns[nearest]
    return np.split(found, starts[1:-1], 1)


def timeline_of(summaries: Iterable[Entry], count: int, objects: Sequence[SceneObject]) -> Timeline:
    """From `count` summaries, as the recorder writes them."""
    names = list(dict.fromkeys(item.name for item in objects))
    lanes = np.array([names.index(item.name) for item in objects], int)
    frames, scalars = np.zeros(count, int), np.full((3, count), np.nan)
    fate, measures = np.zeros((len(names), count), int), np.full((4, len(names), count), np.nan)
    acceptance: dict[str, Floats] = defaultdict(lambda: np.full(count, np.nan))
    parents: list[dict[str, Floats]] = [defaultdict(lambda: np.zeros(count)) for _ in names]
    for index, entry in enumerate(summaries):
        present = lanes[list(entry["objects"])]
        frames[index], scalars[:, index] = entry["id"], (entry["time"], entry["sample_size"], entry["log_evidence"])
        fate[present, index], measures[:, present, index] = entry["fates"], entry["measures"]
        for kind, share in entry["acceptance"].items():
            acceptance[kind][index] = share
        rows = present.tolist()
        for child, parent, probability in zip(*entry["edges"], strict=True):
            if probability >= _LEAST_SHOWN:
                parents[rows[child]][names[rows[parent]] if parent < len(rows) else WORLD_NAME][index] = probability
    distance, turn, spread, turn_spread = measures
    return Timeline(
        frames,
        scalars[0],
        tuple(
            Lane(name, dict(parents[k]), fate[k], distance[k], spread[k], turn[k], turn_spread[k])
            for k, name in enumerate(names)
            if fate[k].any()
        ),
        scalars[1],
        scalars[2],
        dict(acceptance),
    )
