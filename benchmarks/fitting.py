"""What a fit costs beside tracking the same scenes once: `python benchmarks/fitting.py`. In processor time."""

import sys
import tempfile
from collections import deque
from importlib import import_module
from pathlib import Path

from timing import seconds

import scenescope

FRAMES = 300


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parents[1]))
    write_data = import_module("tests.fitting.data").write_data
    for scenes, is_shown in ((1, False), (2, True), (20, True)):  # the first only loads the code
        with tempfile.TemporaryDirectory() as name:
            data, workspace = write_data(Path(name), scenes=scenes, frames=FRAMES), Path(name) / "workspace"
            first = scenescope.open(data.scene(1), data.results)
            tracking = scenes * seconds(deque, scenescope.step(first), 0)
            costs = {
                way: seconds(scenescope.fit, data.root, data.results, workspace=workspace, **options)
                for way, options in (
                    ("truth", {}),
                    ("thesis", {"preset": "thesis"}),
                    ("detections", {"basis": "detections"}),
                )
                if is_shown or not options
            }
            annotator = scenescope.annotate(first, workspace=workspace)
            suggesting, editing = seconds(annotator.current), seconds(annotator.edit)
        if is_shown:
            print(f"{scenes} scenes of {FRAMES} frames and 4 objects; tracking them takes {tracking:.1f} s")
            for way, cost in costs.items():
                print(f"  fit, {way:10} {cost:5.1f} s  {cost / tracking:.2f} of tracking")
            print(f"  one scene's suggestions {suggesting:.2f} s, saving an edit {1000 * editing:.0f} ms", flush=True)


if __name__ == "__main__":
    main()
