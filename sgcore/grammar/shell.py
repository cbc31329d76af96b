"""A room's floor, walls and ceiling, which touch everything and so say nothing about their neighbours."""

from collections.abc import Sequence

import numpy as np

from sgcore.arrays import Bools
from sgcore.grammar.boxes import Boxes

SHELL_LABELS = ("floor", "room", "wall", "ceiling")
_TALL = 2.0


def is_shell_label(label: str | None) -> bool:
    return (label or "").casefold() in SHELL_LABELS


def shells(boxes: Boxes, labels: Sequence[str | None]) -> Bools:
    """What is labelled so and, until the floor is, whatever has the footprint of a room or stands like a wall."""
    is_named = np.array(list(map(is_shell_label, labels)))
    if (is_named & (boxes.size[1] > 1)).any():
        return is_named
    plan, (long, short, height) = boxes.high[:2].max(1) - boxes.low[:2].min(1), boxes.size
    is_wall = (long > max(2.5, 0.6 * plan.min())) & (short < 0.3) & (height > _TALL)
    return is_named | is_wall | (long * short > np.clip(0.6 * plan.prod(), 6, 20))


def floor_height(things: Boxes, shells: Boxes) -> float:
    """A slab's top or a room's bottom, if anything stands on it. Else the lowest bottom, but for a few that sink."""
    faces = np.where(shells.centre[2] < np.quantile(things.low[2], 0.1) + 0.1, shells.high[2], shells.low[2])
    borne = (np.abs(faces[:, None] - things.low[2]) < 0.02).sum(1)
    if borne.any():
        return float(faces[borne.argmax()])
    return float(np.quantile(things.low[2], 0.04, weights=np.sqrt(things.bulk), method="inverted_cdf"))


def shell_labels(boxes: Boxes) -> list[str | None]:
    """For shells whose floor is at z = 0. A huge table is none of these."""
    is_tall = boxes.size[2] > _TALL
    kinds = [is_tall & (boxes.size[1] < 1), is_tall, boxes.high[2] < 0.2, boxes.low[2] > _TALL]
    return [label or None for label in np.select(kinds, ["wall", "room", "floor", "ceiling"], "").tolist()]
