"""Tracks as a CSV with named columns, which a spreadsheet opens with its names intact and nothing run."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import BinaryIO

import numpy as np

from scenescope.belief import Belief
from scenescope.wording import Labels
from sgcore.arrays import Floats
from sgcore.geometry.pose import Pose
from sgcore.observation import Observation
from sgcore.scene import TABLE_NAME, WORLD_NAME, Scene

COLUMNS = (
    *("frame", "time", "object", "label", "x", "y", "z", "qw", "qx", "qy", "qz"),
    *("position_spread", "rotation_spread_deg", "parent", "parent_probability", "world_x", "world_y", "world_z"),
    *("score", "error_90"),
)
SCORE_FORMAT = ".12g"  # instances are ranked by their scores, which are often all very near 1

# Where a formula could begin: at a cell's start, and where a spreadsheet that splits at semicolons or tabs sees one.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])|^(?=')""")


class TrackTable:
    """Writes a row for each object in each frame, tentative ones included. The table that they stand on is no row."""

    def __init__(self, file: BinaryIO, scene: Scene) -> None:
        # Without the byte order mark, Excel takes UTF-8 for its own code page.
        self._writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
        self._labels = Labels(scene)
        self._writer.writerow(COLUMNS)

    def write(self, frames: Sequence[tuple[Observation | None, Belief]]) -> None:
        """Several frames at once cost less than one at a time. A still scene has no observation."""
        numbers = iter(_numbers([belief for _, belief in frames]).T.tolist())
        for observation, belief in frames:
            self._writer.writerows(self._rows(observation, belief, numbers))

    def _rows(
        self, observation: Observation | None, belief: Belief, numbers: Iterator[list[float]]
    ) -> Iterator[list[object]]:
        """Takes one list from `numbers` for each of the belief's objects."""
        when = [observation.frame, f"{observation.time:.6f}"] if observation else [0, 0]
        has_parents = any(block.parents is not None for block in belief.snapshot.blocks)
        names = (*belief.names, WORLD_NAME)
        parents = belief.parent_probabilities.argmax(1).tolist()
        for name, parent, (score, *values) in zip(belief.names, parents, numbers, strict=False):
            if name == TABLE_NAME:
                continue
            *pose_and_spread, probability, x, y, z, error_90 = (f"{value:z.6f}" for value in values)
            support = [as_text(names[parent]), probability] if has_parents else ["", ""]
            who = [as_text(name), as_text(self._labels.label(name))]
            yield [*when, *who, *pose_and_spread, *support, x, y, z, format(score, SCORE_FORMAT), error_90]


@lru_cache(maxsize=1024)
def as_text(name: str) -> str:
    """An apostrophe is the spreadsheets' own mark for text."""
    return _FORMULA.sub(r"\1'", name)


def model_poses(beliefs: Sequence[Belief]) -> tuple[Pose, Pose]:
    """The mean `T_world_model` and `T_camera_model` of every object of every belief, end to end, in metres."""
    centres = np.array([item.shape.centre for belief in beliefs for item in belief.snapshot.objects]).reshape(-1, 3)
    T_world_box = Pose.concatenate([belief.means for belief in beliefs])
    T_world_model = Pose(T_world_box.wxyz, T_world_box.apply(-centres.T))
    frames = np.repeat(np.arange(len(beliefs)), [len(belief.snapshot.objects) for belief in beliefs])
    T_world_camera = Pose.stack([belief.snapshot.T_world_camera for belief in beliefs])[frames]
    return T_world_model, T_world_camera.inverse() @ T_world_model


def _numbers(beliefs: Sequence[Belief]) -> Floats:
    """(15, all objects): the score, and then the other numbers in the order of `COLUMNS`."""

    def as_recorded(values: list[Floats]) -> Floats:
        """In single precision, so that a run gives the same digits while it is tracked as when it is exported."""
        return np.concatenate(values, -1, dtype=np.float32).astype(float)

    T_world_model, T_camera_model = model_poses(beliefs)
    return np.vstack(
        [
            np.concatenate([belief.score for belief in beliefs]),
            T_camera_model.position,
            np.where(T_camera_model.wxyz[0] < 0, -T_camera_model.wxyz, T_camera_model.wxyz),
            np.sqrt(as_recorded([belief.spread.covariances for belief in beliefs]).trace().clip(0)),
            np.degrees(as_recorded([belief.spread.angles for belief in beliefs])),
            np.concatenate([belief.parent_probabilities.max(1) for belief in beliefs]),
            T_world_model.position,
            as_recorded([belief.error_90 for belief in beliefs]),
        ]
    )
