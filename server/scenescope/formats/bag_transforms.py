"""A bag's tf tree: where any of its frames is in any other, at any time."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from scenescope.formats.recording import Trajectory
from scenescope.formats.rows import checked_poses
from sgcore.arrays import Ints
from sgcore.geometry.pose import Pose


def stamp(header: Any, recorded: int) -> int:
    """In microseconds. A publisher that leaves the stamp at zero gets the time of recording."""
    return (header.stamp.sec * 10**9 + header.stamp.nanosec or recorded) // 1000


def frame_name(frame_id: str) -> str:
    return frame_id.lstrip("/")


def pose_numbers(position: Any, rotation: Any) -> list[float]:
    return [rotation.w, rotation.x, rotation.y, rotation.z, position.x, position.y, position.z]


class Transforms:
    def __init__(self, path: Path, messages: Iterable[tuple[str, int, Any]]) -> None:
        self._path, self._parents = path, dict[str, str]()
        self._samples: dict[str, dict[int, list[float]]] = defaultdict(dict)
        for topic, recorded, message in messages:
            for link in message.transforms:
                child, parent = frame_name(link.child_frame_id), frame_name(link.header.frame_id)
                if self._parents.setdefault(child, parent) == parent:
                    time = 0 if topic.endswith("tf_static") else stamp(link.header, recorded)
                    self._samples[child][time] = pose_numbers(link.transform.translation, link.transform.rotation)

    def ancestors(self, frame: str) -> list[str]:
        """From the frame itself up to its root."""
        chain = [frame]
        while (parent := self._parents.get(chain[-1])) is not None and parent not in chain:
            chain.append(parent)
        return chain

    def links(self, target: str, source: str) -> bool:
        return self.ancestors(target)[-1] in self.ancestors(source)

    def change_times(self, target: str, source: str) -> Ints:
        """The stamps of the links between the two that move."""
        between = set(self.ancestors(target)) ^ set(self.ancestors(source))
        moving = (each for name in between if len(set(map(tuple, (each := self._samples[name]).values()))) > 1)
        return np.array(sorted({time for samples in moving for time in samples}), int)

    def at(self, target: str, source: str, times: Ints) -> Pose:
        """`T_target_source`."""
        shared = set(self.ancestors(target)) & set(self.ancestors(source))

        def from_shared(frame: str) -> Pose:
            pose = Pose.identity(len(times))
            for name in self.ancestors(frame):
                if name not in shared:
                    pose = self._link(name).at(times) @ pose
            return pose

        return from_shared(target).inverse() @ from_shared(source)

    def _link(self, child: str) -> Trajectory:
        times = sorted(self._samples[child])
        values = np.array([self._samples[child][time] for time in times])
        poses = checked_poses(
            values[:, :4], values[:, 4:], lambda row: f"{self._path}, tf of {child} at {times[row] / 1e6}"
        )
        return Trajectory(self._path, np.array(times), poses)
