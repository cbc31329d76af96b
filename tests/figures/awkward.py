"""A scene whose names would be markup, mathematics or a formula somewhere."""

import csv
import json

NAMES = ['a<b> & "c" $1$ &amp;', "=1+1", r"_αβγ é\N\n", "</script><!--<i>"]


def write_awkward(folder):
    """A tower, with its detections in four frames."""
    folder.mkdir()
    with (folder / "detections.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["frame", "object", "x", "y", "z", "qw", "qx", "qy", "qz"])
        writer.writerows([f, name, 0, 0.15 - 0.1 * k, 1, 1, 0, 0, 0] for f in range(4) for k, name in enumerate(NAMES))
    scene = {
        "version": 1,
        "units": "m",
        "camera": {"fx": 600, "fy": 600, "cx": 319.5, "cy": 239.5, "width": 640, "height": 480},
        "detections": "detections.csv",
        "objects": [{"name": name, "size": [0.3 - 0.05 * k, 0.1, 0.2]} for k, name in enumerate(NAMES)],
    }
    (folder / "scene.json").write_text(json.dumps(scene))
    return folder / "scene.json"
