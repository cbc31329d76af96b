"""Tracks as a CSV with named columns, which a spreadsheet opens with its names intact and nothing run."""

import codecs
import csv
import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from scenescope.belief import Moment
from scenescope.figures.palette import Palette
from scenescope.progress import Progress
from scenescope.publishing.footage import Footage, Shot
from scenescope.publishing.order import Order
from sgcore.geometry.pose import Pose
from sgcore.scene import TABLE_NAME, WORLD_NAME

COLUMNS = (
    *("frame", "time", "object", "label", "x", "y", "z", "qw", "qx", "qy", "qz"),
    *("position_spread", "rotation_spread_deg", "parent", "parent_probability", "world_x", "world_y", "world_z"),
)

# Where a formula could begin: at a cell's start, and where a spreadsheet that splits at semicolons or tabs sees one.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])|^(?=')""")


def write(footage: Footage, order: Order, file: BinaryIO, progress: Progress) -> None:
    indices = footage.single(order) if order.frame is not None else footage.span(order)
    footage.prepare(indices, progress)
    palette = Palette(footage.scene)
    writer = csv.writer(
        codecs.getwriter("utf-8-sig")(file)
    )  # without the mark, Excel takes UTF-8 for its own code page
    writer.writerow(COLUMNS)
    for done, index in enumerate(indices, 1):
        writer.writerows(_rows(footage.moment(Shot(index)), palette))
        progress("Writing", done, len(indices))


def as_text(name: str) -> str:
    """An apostrophe is the spreadsheets' own mark for text."""
    return _FORMULA.sub(r"\1'", name)


def _rows(moment: Moment, palette: Palette) -> Iterator[list[object]]:
    """Of the user's own model frame, in the camera's frame and metres, as `poses.csv` has them."""
    belief, observation = moment.belief, moment.observation
    if not belief.names:
        return
    origins = belief.means.apply(-np.array([item.shape.centre for item in belief.snapshot.objects]).T)
    seen = belief.snapshot.T_world_camera.inverse()[None] @ Pose(belief.means.wxyz, origins)
    wxyz = np.where(seen.wxyz[0] < 0, -seen.wxyz, seen.wxyz)
    spreads = [np.sqrt(belief.spread.covariances.trace().clip(0)), np.degrees(belief.spread.angles)]
    numbers = np.vstack([seen.position, wxyz, *spreads, belief.parent_probabilities.max(1), origins]).T
    has_parents = any(block.parents is not None for block in belief.snapshot.blocks)
    when = [observation.frame, f"{observation.time:.6f}"] if observation else [0, 0]
    for name, column, values in zip(belief.names, belief.parent_probabilities.argmax(1), numbers.tolist(), strict=True):
        if name != TABLE_NAME:
            *own, probability, x, y, z = (f"{value:z.6f}" for value in values)
            support = [as_text((*belief.names, WORLD_NAME)[column]), probability] if has_parents else ["", ""]
            yield [*when, as_text(name), as_text(palette.label(name)), *own, *support, x, y, z]
