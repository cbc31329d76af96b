"""The numbers that describe a box: its outline, its relation to an anchor, and its surroundings."""

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.grammar.boxes import Boxes

RELATION = 4
SHAPE_FEATURES = 14
ALL_FEATURES = 97
_LEAST_ANGLE = 0.05  # smaller ones say how a file was made, not what a thing is


def outlines(boxes: Boxes) -> Floats:
    """(4, N): log sizes, and the height above the floor."""
    return np.vstack([np.log(boxes.size), boxes.low[2]])


def relations(members: Boxes, anchors: Boxes) -> Floats:
    """(RELATION, N): bottom above the anchor's top and above its bottom, the gap in plan, and the share over it."""
    low, high = anchors.extents_of(members)
    half = anchors.size / 2
    gap = np.linalg.norm(np.maximum(np.maximum(low - half, -half - high), 0)[:2], axis=0)
    over = (np.maximum(np.minimum(high, half) - np.maximum(low, -half), 0) / (high - low))[:2].prod(0)
    above_top, above_bottom = members.low[2] - anchors.high[2], members.low[2] - anchors.low[2]
    return np.array([_softened(above_top, 0.1), _softened(above_bottom, 0.3), _softened(gap, 0.15), 1.5 * over])


def shape_features(boxes: Boxes) -> Floats:
    """(SHAPE_FEATURES, N). A tree cuts along one feature at a time, so ratios and products are spelled out."""
    log_size = np.log(boxes.size)
    ratios, sums = log_size - np.roll(log_size, 1, 0), [log_size.sum(0), log_size[:2].sum(0)]
    return np.vstack([log_size, ratios, np.sort(log_size, 0), boxes.size, *sums])


def all_features(boxes: Boxes, things: Boxes, is_own: Bools, walls: Floats) -> Floats:
    """(ALL_FEATURES, N), among the room's M things. `is_own` (N, M) marks those that share a leaf with a box."""
    context = [_Surroundings(boxes[rows], things, is_own[rows]).features() for rows in boxes.chunks()]
    return np.vstack([shape_features(boxes), _placement(boxes, walls), np.hstack(context)])


def _softened(lengths: Floats, scale: float) -> Floats:
    """Linear up to `scale` and logarithmic beyond: a centimetre matters at a contact, but not across a room."""
    return np.arcsinh(lengths / scale)


def _placement(boxes: Boxes, walls: Floats) -> Floats:
    to_walls = np.minimum(boxes.low[:2] - walls[0, :, None], walls[1, :, None] - boxes.high[:2])
    long_axis = np.abs(boxes.axes[:2, 0])
    faces_wall = np.take_along_axis(long_axis, to_walls.argmin(0)[None], 0)
    tilt, skew = np.arccos(np.abs(boxes.axes[2, 2]).clip(max=1)), np.arcsin(long_axis.min(0).clip(max=1))
    heights = [boxes.low[2], boxes.high[2], boxes.centre[2], _softened(boxes.low[2], 0.02)]
    angles = np.log1p(np.round(np.array([tilt, skew]) / _LEAST_ANGLE))
    return np.vstack([*heights, _softened(np.sort(to_walls, 0), 0.1), faces_wall.round(1), angles])


class _Surroundings:
    """Arrays over pairs of a box (rows) and a thing (columns)."""

    def __init__(self, boxes: Boxes, things: Boxes, is_own: Bools) -> None:
        # One column that is nobody's neighbour keeps every reduction defined in an empty room.
        things = Boxes.concatenate([things, boxes[:1]])
        self.boxes, self.things = boxes, things
        self.is_other = np.hstack([~is_own, np.zeros((len(boxes), 1), bool)])
        self.gap = np.where(self.is_other, boxes.gaps_to(things), np.inf)
        self.offset = things.centre[:, None] - boxes.centre[..., None]
        self.distance, self.across = np.linalg.norm(self.offset, axis=0), np.linalg.norm(self.offset[:2], axis=0)
        self.nearness = self.gap + 0.05 * self.distance
        self.log_volume = np.log(things.size).sum(0)
        self.larger_by = self.log_volume - np.log(boxes.size).sum(0)[:, None]
        self.above_top = boxes.low[2, :, None] - things.high[2]
        self.above_bottom = boxes.low[2, :, None] - things.low[2]

        high = np.minimum(boxes.high[..., None], things.high[:, None])
        shared = np.maximum(high - np.maximum(boxes.low[..., None], things.low[:, None]), 0) * self.is_other
        of_box, of_thing = shared / (2 * boxes.reach[..., None]), shared / (2 * things.reach[:, None])
        self.over, self.inside = of_box[:2].prod(0), of_box.prod(0)
        self.under, self.around = of_thing[:2].prod(0), of_thing.prod(0)

    def features(self) -> Floats:
        return np.vstack([self._twins(), self._telling_neighbours(), self._counts(), self._nearest()])

    def _twins(self) -> Floats:
        """Drawers, chairs and burners come in sets, which lie in rows or columns."""
        differences = np.abs(np.log(self.things.size)[:, None] - np.log(self.boxes.size)[..., None])
        difference = np.where(self.is_other, differences.max(0), np.inf)
        is_twin, is_alike = difference < 0.05, ((differences < 0.03).sum(0) >= 2) & self.is_other
        is_level = (np.abs(self.above_bottom) < 0.01) & (differences[2] < 0.05) & self.is_other
        counts = np.log1p(np.sum([is_twin, is_alike, is_alike & (self.across < 0.05), is_level], -1))
        twin = np.where(is_twin, self.distance, np.inf).argmin(1)
        apart = [_softened(_at(self.distance, twin), 0.1), _softened(np.abs(_at(self.offset[2], twin)), 0.02)]
        return np.vstack([counts, is_twin.any(1) * np.array(apart), np.log(difference.min(1) + 0.01).clip(max=1)])

    def _telling_neighbours(self) -> Floats:
        is_overhead = (np.maximum(self.over, self.under) > 0.3) & (self.things.low[2] > self.boxes.centre[2, :, None])
        support = self._best(np.abs(self.above_top), (self.over > 0.3) & (self.above_bottom > 0.005), self.over)
        holder = self._best(
            0.01 * self.log_volume - self.inside, (self.inside > 0.2) & (self.larger_by > 0), self.inside
        )
        landmark = self._best(self.nearness, self.larger_by > 1, self.gap, self.across)
        cover = self._best(-self.above_bottom, is_overhead, self.over)
        content = self._best(-self.larger_by, self.around > 0.5, self.around)
        return np.vstack([support, holder, landmark, cover, content])

    def _best(self, cost: Floats, qualifies: Bools, *measures: Floats) -> Floats:
        """The cheapest thing that qualifies: whether there is one, its size and height, and `measures` of the pair."""
        qualifies = qualifies & self.is_other
        best, exists = np.where(qualifies, cost, np.inf).argmin(1), qualifies.any(1)
        pair = [_softened(_at(measure, best), 0.02) for measure in (self.above_top, self.above_bottom, *measures)]
        rows = np.vstack(
            [np.log(self.things.size[:, best]) + 2, self.things.low[2, best], self.things.high[2, best], *pair]
        )
        return np.vstack([exists, np.where(exists, rows, 0)])

    def _counts(self) -> Floats:
        is_carried = (self.under > 0.5) & (np.abs(self.things.low[2] - self.boxes.high[2, :, None]) < 0.05)
        held = [
            is_carried,
            self.around > 0.5,
            5 * self.around * np.exp(self.larger_by),
            self.inside > 0.5,
            self.under > 0.5,
        ]
        is_close = self.gap < 0.4
        near = [self.gap < 0.02, self.gap < 0.2, self.gap < 0.6]
        by_size = [
            is_close & (self.log_volume < -5),
            is_close & (self.log_volume > -2),
            (self.larger_by > 1e-6) & self.is_other,
        ]
        return np.log1p([values.sum(1) for values in (*held, *near, *by_size)])

    def _nearest(self) -> Floats:
        nearness, rows = self.nearness.copy(), []
        for _ in range(2):
            nearest = nearness.argmin(1)
            gap, rise = _at(self.gap, nearest).clip(max=5), _at(self.offset[2], nearest)
            described = np.vstack([np.log(self.things.size[:, nearest]), _softened(gap, 0.02), _softened(rise, 0.1)])
            rows.append(np.where(np.isfinite(_at(nearness, nearest)), described, 0))
            nearness[np.arange(len(nearest)), nearest] = np.inf
        return np.vstack(rows)


def _at(pairs: Floats, columns: Ints) -> Floats:
    return pairs[np.arange(len(columns)), columns]
