"""What the `default` preset itself makes of a scene, for want of ground truth. Part of a long video is enough."""

from dataclasses import replace

import numpy as np

from scenescope.belief import Belief, structure_by_name
from scenescope.sequence import Frame, Sequence, Truth
from sgcore.inference import smoothing, summaries
from sgcore.inference.filter import Filter
from sgcore.models.tracker.model import TrackerModel
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.scene import SceneObject

# Frames are taken in bursts: neighbours show the noise, and bursts far apart the parallax.
_BURST = 8
_BURSTS_FOR_POSES, _BURSTS_FOR_SUPPORTS = 20, 8


def with_inferred_truth(sequence: Sequence) -> Sequence:
    """Some of its frames, each with the smoother's poses as its truth."""
    frames, model = _in_bursts(sequence, _BURSTS_FOR_POSES), TrackerModel(sequence.scene, TrackerSettings())
    smoothed, inferred = smoothing.smooth(Filter(model), [frame.observation for frame in frames]), []
    for frame, snapshot in zip(frames, smoothed, strict=True):
        poses = snapshot.T_world_camera.inverse()[None] @ summaries.mean_poses(snapshot)
        inferred.append(replace(frame, truth=Truth(tuple(item.name for item in snapshot.objects), poses)))
    return replace(sequence, frames=tuple(inferred))


def inferred_objects(sequence: Sequence) -> list[SceneObject]:
    """As they are at the end of the video, with their poses and likeliest supports. A class may have several."""
    model = TrackerModel(sequence.scene, TrackerSettings())
    state, stepper = model.start(), Filter(model)
    for frame in _in_bursts(sequence, _BURSTS_FOR_SUPPORTS):
        state = stepper.step(state, frame.observation)
    belief = Belief.of(model.snapshot(state))
    parents = structure_by_name(belief.names, belief.structures[0]) if belief.structures else {}
    objects = enumerate(belief.snapshot.objects)
    return [replace(item, pose=belief.means[at], supported_by=parents.get(item.name)) for at, item in objects]


def _in_bursts(sequence: Sequence, bursts: int) -> list[Frame]:
    frames = [frame for frame in sequence.frames if frame.observation.detections is not None]
    if len(frames) <= bursts * _BURST:
        return frames
    starts = np.linspace(0, len(frames) - _BURST, bursts).astype(int)
    return [frame for start in starts for frame in frames[start : start + _BURST]]
