"""Really tracking scenes that were left out of a fit, which is the last word on whether the fit helps."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scenescope.evaluation.scoring import score_scene
from scenescope.progress import Progress
from scenescope.sequence import Sequence
from sgcore.arrays import Floats
from sgcore.models.tracker.settings import TrackerSettings

MOST_SCENES = 8
MOST_FRAMES = 80


@dataclass(frozen=True, eq=False)
class Sample:
    """Some frames of some scenes that have ground truth: few enough to be tracked several times over."""

    sequences: list[Sequence]

    @staticmethod
    def of(sequences: list[Sequence]) -> "Sample":
        """Scenes and frames are both taken at even steps."""
        places = np.linspace(0, len(sequences) - 1, min(len(sequences), MOST_SCENES)).round().astype(int)
        return Sample([_thin_out(sequences[place]) for place in places])

    @property
    def names(self) -> list[str]:
        return [sequence.name for sequence in self.sequences]

    def pose_errors(self, settings_without: Callable[[str], TrackerSettings], task: str, progress: Progress) -> Floats:
        """(scenes,) mean pose errors in millimetres, each with the settings that are fitted without that scene."""
        errors = []
        for done, sequence in enumerate(self.sequences):
            progress(task, done, len(self.sequences))
            errors.append(score_scene(sequence, settings_without(sequence.name))["scores"]["pose_error_mm"])
        progress(task, len(errors), len(errors))
        return np.array(errors, float)


def _thin_out(sequence: Sequence) -> Sequence:
    frames = [frame for frame in sequence.frames if frame.truth and frame.observation.detections]
    return replace(sequence, frames=tuple(frames[:: math.ceil(len(frames) / MOST_FRAMES)]))
