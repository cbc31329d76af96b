"""Beliefs for a recorded video that use later frames too: a two-filter smoother that works with any model.

The filter runs forwards, which gives the causal beliefs. From its last state it then goes back through the same frames,
so it starts back knowing the detector's biases and where still things are. The two passes lag a moving object in
opposite directions, and each sees one side of a gap. `fusion` makes one belief of their two.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sgcore.inference.filter import Filter
from sgcore.inference.fusion import Estimate, fuse
from sgcore.observation import FRAMES_PER_SECOND, Observation
from sgcore.snapshot import Snapshot

PASSES = 2

# A long video is smoothed a window at a time, so that memory does not grow with its length.
WINDOW_FRAMES = 1200
LOOKAHEAD_FRAMES = 300  # beyond a window, at which its backward pass starts


def smooth(
    filter: Filter[Any], observations: Sequence[Observation], on_step: Callable[[], object] = lambda: None
) -> Iterator[Snapshot]:
    """One snapshot for each frame, of the objects that the causal filter has there and under the same names.

    `on_step` is called PASSES times for each frame.
    """
    state = filter.model.start()
    causal: list[Estimate] = []  # from the window's first frame on
    for start in range(0, len(observations), WINDOW_FRAMES):
        frames = observations[start : start + WINDOW_FRAMES + LOOKAHEAD_FRAMES]
        for observation in frames[len(causal) :]:
            state = filter.step(state, observation)
            causal.append(Estimate.of(filter.model.snapshot(state)))
            on_step()

        smoothed = []
        backward_state = state
        for index, observation in _mirrored(frames):
            backward_state = filter.step(backward_state, observation)
            if index < WINDOW_FRAMES:
                smoothed.append(fuse(causal.pop(index), Estimate.of(filter.model.snapshot(backward_state))))
                on_step()
        while smoothed:
            yield smoothed.pop().snapshot()


def _mirrored(frames: Sequence[Observation]) -> Iterator[tuple[int, Observation]]:
    """The frames and their indices, last first. Their times go on from the last, since a filter's time never falls."""
    end = frames[-1].time
    pause = end - frames[-2].time if len(frames) > 1 else 1 / FRAMES_PER_SECOND
    for index in reversed(range(len(frames))):
        yield index, replace(frames[index], time=end + pause + (end - frames[index].time))
