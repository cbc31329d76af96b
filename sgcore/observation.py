"""All that a filter is told about one frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats
from sgcore.geometry.pose import Pose

FRAMES_PER_SECOND = 30.0  # the rate of frame ids that come without timestamps, and of settings stated "a frame"


@dataclass(frozen=True, eq=False)
class Detections:
    """One frame's rows. Build them with `canonical`, so that no result depends on their order in a file."""

    kinds: tuple[str, ...]
    scores: Floats  # (D,)
    poses: Pose  # (D,), T_camera_box

    @staticmethod
    def canonical(kinds: Sequence[str], scores: Floats, poses: Pose) -> "Detections":
        """Sorted by kind, then best score first, then pose; with w ≥ 0, and repeated rows dropped."""
        wxyz = poses.wxyz * np.where(poses.wxyz[0] < 0, -1, 1)
        values = np.concatenate([poses.position, wxyz]).T.tolist()
        rows: dict[tuple[str | float, ...], int] = {}
        for row in sorted(range(len(kinds)), key=lambda row: (kinds[row], -scores[row], values[row])):
            rows.setdefault((kinds[row], *values[row]), row)
        order = np.array(list(rows.values()), int)
        return Detections(tuple(kinds[row] for row in order), scores[order], Pose(wxyz, poses.position)[order])

    def __len__(self) -> int:
        return len(self.kinds)


@dataclass(frozen=True)
class Ruling:
    """The user's word on an edge, by the objects' names; the parent may also be the table or the world."""

    child: str
    parent: str
    holds: bool  # pinned, or else forbidden


@dataclass(frozen=True, eq=False)
class Observation:
    frame: int  # the source's own id
    time: float
    detections: Detections | None  # None: the detector was not run. Empty: it ran and found nothing.
    T_world_camera: Pose | None = None
    rulings: tuple[Ruling, ...] = ()
