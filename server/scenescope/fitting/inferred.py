"""What the `default` preset itself makes of a scene, for want of ground truth. Part of a long video is enough."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scenescope.belief import Belief, structure_by_name
from scenescope.sequence import Frame, Sequence, Truth
from sgcore.inference import smoothing, summaries
from sgcore.inference.default_filter import DefaultModel
from sgcore.inference.filter import Filter
from sgcore.model.settings import DefaultSettings
from sgcore.scene import TABLE_NAME

# Frames are taken in bursts: neighbours show the noise, and bursts far apart the parallax.
_BURST = 8
_BURSTS_FOR_POSES, _BURSTS_FOR_SUPPORTS = 20, 8


def with_inferred_truth(sequence: Sequence, on_step: Callable[[], object] = lambda: None) -> Sequence:
    """Some of its frames, each with the smoother's poses as its truth."""
    frames, model = _in_bursts(sequence, _BURSTS_FOR_POSES), DefaultModel(sequence.scene, DefaultSettings())
    smoothed, inferred = smoothing.smooth(Filter(model), [frame.observation for frame in frames], on_step), []
    for frame, snapshot in zip(frames, smoothed, strict=True):
        poses = snapshot.T_world_camera.inverse()[None] @ summaries.mean_poses(snapshot)
        inferred.append(replace(frame, truth=Truth(tuple(item.name for item in snapshot.objects), poses)))
    return replace(sequence, frames=tuple(inferred))


def inferred_supports(sequence: Sequence) -> dict[str, str]:
    """The likeliest structure at the end of the video."""
    model = DefaultModel(sequence.scene, DefaultSettings())
    state, stepper = model.start(), Filter(model)
    for frame in _in_bursts(sequence, _BURSTS_FOR_SUPPORTS):
        state = stepper.step(state, frame.observation)
    belief = Belief.of(model.snapshot(state))
    parents = structure_by_name(belief.names, belief.structures[0]) if belief.structures else {}
    return {child: parent for child, parent in parents.items() if child != TABLE_NAME}


def _in_bursts(sequence: Sequence, bursts: int) -> list[Frame]:
    frames = [frame for frame in sequence.frames if frame.observation.detections is not None]
    if len(frames) <= bursts * _BURST:
        return frames
    starts = np.linspace(0, len(frames) - _BURST, bursts).astype(int)
    return [frame for start in starts for frame in frames[start : start + _BURST]]
