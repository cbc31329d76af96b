"""Push a live detector's poses, and get beliefs back.

python examples/live_detector.py              or add a folder or a server's link, to record the run
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

import scenescope


def my_detector() -> Iterator[list[tuple[str, Any]]]:
    """Stands for yours: a box on a book, seen from a level camera, with noise and misses."""
    rng = np.random.default_rng(0)
    for _ in range(45):
        found = []
        for kind, position in (("book", [0, 0.2, 0.8]), ("box", [0.02, 0.14, 0.8])):
            pose = np.eye(4)  # from the model's frame to the camera's, in metres
            pose[:3, 3] = rng.normal(position, [0.002, 0.002, 0.008])
            found += [(kind, pose)] * int(rng.random() > 0.1)
        yield found


sizes = {"book": (0.24, 0.04, 0.17), "box": (0.1, 0.08, 0.06)}
with scenescope.Tracker(sizes, *sys.argv[1:2]) as tracker:
    for detections in my_detector():
        belief = tracker.push(detections)
print("The box is at", belief.poses["box"][:3, 3].round(3), "on", belief.parents["box"])
