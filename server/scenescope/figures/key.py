"""The line of a figure that says what each kind of stroke in its picture means."""

import numpy as np
from matplotlib.figure import Figure

from scenescope.figures import overlay
from scenescope.figures.painter import paint_drawing, panel, write
from scenescope.figures.primitives import Drawing, Stroke, polyline
from sgcore.arrays import Floats

Entry = tuple[str, Stroke, Floats]  # a meaning, and a sample in points

_HEIGHT, _SAMPLE, _LETTER, _GAP = 20.0, 22.0, 6.0, 12.0
_LINE = np.array([[[2.0, 10], [17, 10]]])
_CROSS = np.array([[[7.0, 6], [15, 14]], [[7, 14], [15, 6]]])
_SQUARE = polyline(np.array([[7.0, 5], [17, 5], [17, 15], [7, 15], [7, 5]]))


def key_entries(drawing: Drawing, boxes_are: str) -> list[Entry]:
    """Of the strokes that the drawing has; none if it has only boxes and contacts, which the trees explain."""
    drawn = {(stroke.layer, stroke.width) for stroke in drawing.strokes}
    entries = [
        (boxes_are, overlay.BOX, _LINE),
        ("detection", overlay.DETECTION, _LINE),
        ("outlier", overlay.OUTLIER, _CROSS),
        ("truth", overlay.TRUTH, _LINE),
        ("contact", overlay.CONTACT, _SQUARE),
    ]
    entries = [entry for entry in entries if (entry[1].layer, entry[1].width) in drawn]
    return entries if any(stroke.layer in ("detections", "truth") for _, stroke, _ in entries) else []


def key_width(entries: list[Entry]) -> float:
    return sum(_SAMPLE + _LETTER * len(meaning) + _GAP for meaning, _, _ in entries)


def paint_key(figure: Figure, entries: list[Entry], left: float, top: float) -> None:
    for index, (meaning, stroke, sample) in enumerate(entries):
        x = left + key_width(entries[:index])
        axes = panel(figure, (x, top, x + _SAMPLE, top + _HEIGHT), (0, 0, _SAMPLE, _HEIGHT))
        paint_drawing(axes, Drawing((stroke,), np.array([0, len(sample)]), sample), group=f"key-{meaning}-")
        write(figure, x + _SAMPLE, top + _HEIGHT / 2, meaning, 11)
