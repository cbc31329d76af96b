"""Reading a run: any frame at once, while it is still being written, and without its inputs or its filter."""

import bisect
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from scenescope.belief import Belief, Moment
from scenescope.errors import UserError
from scenescope.runs import codec, vitals
from scenescope.runs.header import HEADER, LOGS, Header, find_run
from scenescope.runs.log import Log
from scenescope.runs.older_formats import with_rotation_variances
from scenescope.sequence import Frame
from scenescope.timeline import Timeline
from sgcore.arrays import Floats
from sgcore.inference.error_bounds import error_bounds
from sgcore.inference.summaries import Spread, Structure
from sgcore.scene import SceneObject
from sgcore.snapshot import Snapshot, Verdicts

TRAIL_FRAMES = 60


class Run:
    """Frames go by index, from 0; `index_of` finds a source's own id. Threads may share one."""

    def __init__(self, path: Path, *, _writable: bool = False) -> None:
        self.folder = find_run(path) or path
        self.header = Header.read(self.folder)
        self._lock = threading.Lock()
        self._objects: list[SceneObject] = []
        self._summary = lru_cache(2 * TRAIL_FRAMES)(self._read_summary)
        if not all((self.folder / name).is_file() for name in LOGS):
            raise self._lacking()
        self._logs = [Log(self.folder / name, _writable) for name in LOGS]
        self._object_log, self._frames, self._particles, self._summaries = self._logs
        self.refresh()
        scene = codec.unpack(self._object_log[0]) if len(self._object_log) else None
        if scene is None or len(self._objects) < scene["objects"]:
            raise self._lacking()
        self.scene = codec.scene_of(scene, self._objects)
        if len(self):
            self._summary(len(self) - 1)  # it names the objects that the filter added

    def __len__(self) -> int:
        """The finished frames, as of the last `refresh`."""
        return min(len(self._summaries), len(self._particles), len(self._frames))

    @property
    def frame_count(self) -> int:
        """The frames that there are to filter, finished or not."""
        return len(self._frames)

    @property
    def loss(self) -> str | None:
        """Of inputs, as by a copy that was broken off. Lost results only make a run unfinished."""
        if self.frame_count >= self.header.frame_count:
            return None
        held = f"{self.frame_count:,} of its {self.header.frame_count:,} frames"
        return f"{self.folder} is cut short, and holds only {held}. Copy it again, or track the scene again."

    @property
    def shortfall(self) -> str | None:
        """Why this is less than the whole run, if it is."""
        done, total = len(self), self.header.frame_count
        unfinished = f"{self.folder} is unfinished: it has results for only {done:,} of its {total:,} frames."
        return self.loss or (unfinished if done < total else None)

    def refresh(self) -> int:
        """Takes in what a writer has added, and returns the number of finished frames."""
        with self._lock:
            # The summary is written last and looked for first, so whatever it refers to is there.
            self._summaries.refresh()
            # Before the particles, which are what lets other threads see the new frames.
            self._object_log.refresh()
            for index in range(len(self._objects) + 1, len(self._object_log)):
                self._objects.append(codec.next_object(codec.unpack(self._object_log[index]), self._objects))
            self._particles.refresh()
            self._particles.forget_after(len(self._summaries))  # a writer that resumes would replace those
            self._frames.refresh()
        return len(self)

    @property
    def objects(self) -> tuple[SceneObject, ...]:
        """The scene's, and those that the filter has added so far."""
        return tuple(self._objects)

    def chunks(self, part: str, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        """Of one of the `LOGS`, as they are stored."""
        log = self._logs[LOGS.index(part)]
        return map(log.__getitem__, range(len(log))[start:stop])

    def frame(self, index: int) -> Frame:
        """The inputs, which are there for frames not yet filtered too."""
        return codec.frame_of(codec.unpack(self._frames[range(self.frame_count)[index]]))

    def index_of(self, frame_id: int) -> int:
        """Of a finished frame."""
        return find_frame(frame_id, len(self), lambda index: self._summary(index)["id"], self.header.scene)

    def belief(self, index: int) -> Belief:
        """After the frame's last stage. A large block comes as a weighted sample; the summaries are of all of it."""
        index = range(len(self))[index]
        summary, particles = self._summary(index), codec.unpack(self._particles[index], deflating=True)
        camera, count = codec.pose_of(summary["camera"]), len(summary["objects"])
        verdicts, structures = particles["verdicts"], particles["structures"]
        snapshot = Snapshot(
            tuple(self._objects[number] for number in summary["objects"]),
            tuple(codec.block_of(entry, camera.position) for entry in particles["blocks"]),
            camera,
            verdicts and Verdicts(*verdicts),
            summary["log_evidence"],
            summary["acceptance"],
            summary["sample_size"],
            summary.get("existence"),
        )
        children, parents, probabilities = summary["edges"]
        table = np.zeros((count, count + 1))
        table[list(children), list(parents)] = probabilities
        spread = Spread(codec.symmetric_of(particles["covariances"]), summary["measures"][3])
        known = structures and tuple(Structure(*structure) for structure in structures)
        means = codec.pose_of(summary["means"])
        if (bounds := summary.get("error_90")) is None:  # formats 1 and 2
            snapshot = with_rotation_variances(snapshot, means, spread)
            bounds = error_bounds(snapshot, means)
        return Belief(snapshot, means, spread, bounds, table, known, self.scene)

    def moment(self, index: int, belief: Belief | None = None) -> Moment:
        """With the recorded belief, or with another of the same frame, such as a stage's."""
        index = range(len(self))[index] if index < 0 else index
        return Moment(self.scene, self.frame(index), belief or self.belief(index), self._trails(index))

    def timeline(self, start: int = 0, stop: int | None = None, step: int = 1) -> Timeline:
        indices = range(len(self))[start:stop:step]
        return vitals.timeline_of(map(self._read_summary, indices), len(indices), self._objects[:])

    def close(self) -> None:
        for log in self._logs:
            log.close()

    def _read_summary(self, index: int) -> codec.Entry:
        summary = codec.unpack(self._summaries[index])
        if max(summary["objects"], default=-1) >= len(self._objects):
            raise self._lacking()
        return summary

    def _lacking(self) -> UserError:
        return UserError(f"{self.folder} lacks part of its run. Copy all of {HEADER}'s folder, or track again.")

    def _trails(self, index: int) -> dict[str, Floats]:
        earlier = [self._summary(each) for each in range(max(index - TRAIL_FRAMES, 0), min(index, len(self)))]
        columns = defaultdict(list)
        for column, number in enumerate(number for summary in earlier for number in summary["objects"]):
            columns[self._objects[number].name].append(column)
        positions = np.concatenate([np.zeros((3, 0)), *(summary["means"][4:] for summary in earlier)], 1)
        return {name: positions[:, own] for name, own in columns.items()}


def find_frame(frame_id: int, count: int, id_at: Callable[[int], int], name: str) -> int:
    """The index of a source's frame id, among ids that rise."""
    if not count:
        raise UserError(f"{name} has no frame {frame_id}, nor any other.")
    index = bisect.bisect_left(range(count - 1), frame_id, key=id_at)
    if id_at(index) != frame_id:
        known = f"Its frames go from {id_at(0)} to {id_at(count - 1)}; a near one is {id_at(index)}"
        raise UserError(f"{name} has no frame {frame_id}. {known}.")
    return index
