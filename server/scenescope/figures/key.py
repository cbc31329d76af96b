"""The line of a figure that says what each kind of stroke in its picture means."""

from collections.abc import Iterator

import numpy as np

from scenescope.figures import overlay
from scenescope.figures.parts import Part, Picture, Text
from scenescope.figures.primitives import Drawing, Stroke, polyline
from sgcore.arrays import Floats

Entry = tuple[str, Stroke, Floats]  # a meaning, and a sample in points

_SAMPLE, _LETTER, _GAP = 22.0, 6.0, 12.0
_LINE = np.array([[[2.0, 12], [17, 12]]])
_CROSS = np.array([[[7.0, 8], [15, 16]], [[7, 16], [15, 8]]])
_SQUARE = polyline(np.array([[7.0, 7], [17, 7], [17, 17], [7, 17], [7, 7]]))


def key_entries(drawings: list[Drawing], boxes_are: str) -> list[Entry]:
    """Of the strokes that the drawings have; none if they have only boxes and contacts, which the trees explain."""
    drawn = {(stroke.layer, stroke.width) for drawing in drawings for stroke in drawing.strokes}
    entries = [
        (boxes_are, overlay.BOX, _LINE),
        ("tentative", overlay.TENTATIVE, _LINE),
        ("detection", overlay.DETECTION, _LINE),
        ("outlier", overlay.OUTLIER, _CROSS),
        ("truth", overlay.TRUTH, _LINE),
        ("contact", overlay.CONTACT, _SQUARE),
    ]
    entries = [entry for entry in entries if (entry[1].layer, entry[1].width) in drawn]
    return entries if any(stroke.layer in ("detections", "truth", "tentative") for _, stroke, _ in entries) else []


def key_width(entries: list[Entry]) -> float:
    return max(sum(_SAMPLE + _LETTER * len(meaning) + _GAP for meaning, _, _ in entries) - _GAP, 0)


def key_parts(entries: list[Entry], left: float, top: float) -> Iterator[Part]:
    for entry in entries:
        meaning, stroke, sample = entry
        drawing = Drawing((stroke,), np.array([0, len(sample)]), sample)
        yield Picture(left, top, _SAMPLE, Text.LINE, (0, 0, _SAMPLE, Text.LINE), drawing)
        yield Text(left + _SAMPLE, top, meaning)
        left += key_width([entry]) + _GAP
