"""Memory over an hour of frames that a tab follows: python -m benchmarks.endurance [FRAMES]. Linux only."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from websockets.sync.client import ClientConnection

import scenescope
from benchmarks.client import Client, ask
from benchmarks.measuring import family, megabytes
from sgcore.arrays import Floats

AN_HOUR = 108_000
SIZES = {"box": (0.2, 0.1, 0.05)}
_LOOKS = 200  # of the tab, over a live run


def sightings(frames: int) -> Iterator[Floats]:
    """A box that is put somewhere else every minute, and an outlier in fifty."""
    rng = np.random.default_rng(0)
    for frame in range(frames):
        yield np.array([0.1 * (frame // 1800 % 3), 0, 0.8]) + rng.normal(0, 0.2 if rng.random() < 0.02 else 0.003, 3)


def look(connection: ClientConnection) -> int:
    """What the page asks as a run grows. Gives the frames done."""
    done = ask(connection, "progress")["done"]
    ask(connection, "timeline")
    ask(connection, "view", index=max(done - 1, 0), stage=None, view={"kind": "camera"})
    return done


def report(done: int, *processes: int) -> None:
    print(done, *(round(megabytes(process)) for process in processes), flush=True)


def live(folder: Path, frames: int) -> None:
    print("Live, the default preset. Frames, then MB of the tracker and of the server:")
    with (
        scenescope.Tracker(SIZES, folder / "live") as tracker,
        Client(folder / "workspace", folder / "live") as server,
        server.tab(folder / "live") as connection,
    ):
        for done, position in enumerate(sightings(frames), 1):
            tracker.push({"box": position})
            if done % (frames // _LOOKS) == 0:
                ask(connection, "info")
                assert look(connection) == done
            if done % (frames // 10) == 0:
                report(done, os.getpid(), server.process.pid)


def from_a_file(folder: Path, frames: int) -> None:
    print("From a file, the thesis's preset. Frames, then MB of the filter and of the server:")
    rows = (f"{frame},box,{x},{y},{z},0,0,0,1\n" for frame, (x, y, z) in enumerate(sightings(frames)))
    (folder / "rows.csv").write_text("frame,class,x,y,z,qx,qy,qz,qw\n" + "".join(rows))
    objects = [{"name": name, "size": size} for name, size in SIZES.items()]
    (scene := folder / "scene.json").write_text(json.dumps({"detections": "rows.csv", "objects": objects}))
    with Client(folder / "workspace", scene) as server:
        run = server.post("runs", scene=scene, settings={"preset": "thesis", "particles": 10, "sweeps": 0}).json()
        with server.tab(run) as connection:
            ask(connection, "info")
            for tenth in range(1, 11):
                while (done := look(connection)) < frames * tenth // 10:
                    time.sleep(2)
                report(done, max(family(server.process.pid)[1:], key=megabytes), server.process.pid)
        print("The server's peak, with the reading of the file:", round(megabytes(server.process.pid, "VmHWM")))


if __name__ == "__main__":
    for measure in (live, from_a_file):
        with tempfile.TemporaryDirectory() as name:
            measure(Path(name), int(sys.argv[1]) if sys.argv[1:] else AN_HOUR)
