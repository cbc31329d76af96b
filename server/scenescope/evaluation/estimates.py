"""What a detector or the filter says of each frame, in the one form that is scored."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from scenescope.belief import Belief
from scenescope.sequence import Sequence
from sgcore.arrays import Floats
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose
from sgcore.inference import smoothing
from sgcore.inference.filter import Filter
from sgcore.presets import Settings, build_model

_BATCH_FRAMES = 32


@dataclass(frozen=True, eq=False)
class Estimates:
    """One frame's. Within a class, the best-scored come first."""

    kinds: tuple[str, ...]
    poses: Pose  # (E,), T_camera_box
    names: tuple[str, ...] | None = None
    parents: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by those names
    covariances: Floats | None = None  # (E, 3, 3), of position in the camera's axes
    log_evidence: float | None = None
    error_90: Floats | None = None  # (E,), in metres
    tentative: int = 0  # how many of the last ones are more likely not there


_NOTHING = Estimates((), Pose.identity(0))


def of_detector(sequence: Sequence, held: bool = True) -> Iterator[Estimates]:
    """Where it was not run, its latest rows are held: in the world, if the camera's poses are known."""
    latest, seen_from = _NOTHING, None
    for observation in sequence.observations():
        if (detections := observation.detections) is not None:
            latest, seen_from = Estimates(detections.kinds, detections.poses), observation.T_world_camera
            yield latest
        elif held and seen_from is not None and observation.T_world_camera is not None:
            yield Estimates(latest.kinds, (observation.T_world_camera.inverse() @ seen_from)[None] @ latest.poses)
        else:
            yield latest if held else _NOTHING


def of_filter(sequence: Sequence, settings: Settings, seed: int = 0, smooth: bool = False) -> Iterator[Estimates]:
    """The same poses and parents as `track` writes."""
    causal, observations = Filter(build_model(sequence.scene, settings), seed), list(sequence.observations())
    snapshots = iter(smoothing.smooth(causal, observations) if smooth else causal.run(observations))
    while batch := list(islice(snapshots, _BATCH_FRAMES)):
        yield from map(_of_belief, Belief.of_each(batch))


def _of_belief(belief: Belief) -> Estimates:
    order = np.argsort(-belief.score, kind="stable")
    objects = [belief.snapshot.objects[index] for index in order]
    T_camera_world = belief.snapshot.T_world_camera.inverse()
    rotation = quaternion.to_matrix(T_camera_world.wxyz)
    return Estimates(
        tuple(item.kind for item in objects),
        T_camera_world[None] @ belief.means[order],
        tuple(item.name for item in objects),
        belief.parents,
        rotation @ np.moveaxis(belief.spread.covariances, -1, 0)[order] @ rotation.T,
        belief.snapshot.log_evidence,
        belief.error_90[order],
        int((~belief.snapshot.is_confirmed).sum()),
    )
