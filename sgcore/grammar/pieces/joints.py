"""How two boxes meet, and how much more often a room's boxes meet so than separate things do."""

from collections.abc import Sequence

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.grammar.boxes import Boxes

TOUCHING = 0.02
# Two boxes are flush if they would fill the box round both. These grade by what share of its sides they fail to.
_MISFITS = np.array([0.004, 0.012, 0.04, 0.12, 0.3])
LOOSE = len(_MISFITS)  # they only touch
APART = JOINT_KINDS = LOOSE + 1
# Each grade of flush joint is tallied with the better ones; loose joints stand alone.
_TALLIED = np.triu(np.ones((JOINT_KINDS, JOINT_KINDS))) * (np.arange(JOINT_KINDS) < LOOSE) + np.diag(
    np.arange(JOINT_KINDS) == LOOSE
)
_ROUNDING = 2e-4  # metres, as files give them
_NEIGHBOURS = 16
_ALIKE = 0.03  # in log size
_LEAST_LOG_ODDS = np.array([-5.0, -7, -9, -9, -9, -12])


def kinds(smaller: Boxes, larger: Boxes) -> Ints:
    """For the boxes at each index: a grade of flushness from 0, or LOOSE, or APART."""
    low, high = larger.extents_of(smaller)
    half = larger.size / 2
    span, gaps = np.maximum(high, half) - np.minimum(low, -half), np.maximum(low - half, -half - high)
    if_along = np.maximum(np.abs(gaps) - _ROUNDING, 0) / span
    if_across = np.maximum(np.abs(low + half) + np.abs(high - half) - _ROUNDING, 0) / span
    slant = 1 - smaller.size.prod(0) / (high - low).prod(0)
    misfit = (if_along - if_across).min(0) + if_across.sum(0) + slant / 10
    return np.where(gaps.max(0) > TOUCHING, APART, np.searchsorted(_MISFITS, misfit))


def touching(boxes: Boxes) -> tuple[Ints, Ints, Ints]:
    """The smaller box, the larger one and the kind of each joint."""
    smaller, larger = boxes.near_pairs(TOUCHING, _NEIGHBOURS)
    found = kinds(boxes[smaller], boxes[larger])
    return smaller[found != APART], larger[found != APART], found[found != APART]


def census(boxes: Boxes, smaller: Ints, larger: Ints, found: Ints) -> Ints:
    """(JOINT_KINDS,): how many joints there are of each kind.

    A bank of like drawers has just one, and a flush joint counts only if neither box has a better one.
    """
    best = np.full(len(boxes), APART)
    np.minimum.at(best, np.append(smaller, larger), np.tile(found, 2))
    is_telling = (found == np.minimum(best[smaller], best[larger])) | (found == LOOSE)
    sizes = np.round(np.log(np.sort([boxes.size[:, smaller], boxes.size[:, larger]], 1)) / _ALIKE).astype(int)
    distinct = np.unique(np.vstack([found, *sizes])[:, is_telling], axis=1)
    return np.bincount(distinct[0], minlength=JOINT_KINDS)


def chance_rates(rooms: Sequence[Boxes]) -> Floats:
    """(2, JOINT_KINDS): joints of each kind per thing in all the rooms, and their tallies in the most crowded one."""
    counts = np.array([census(things, *touching(things)) for things in rooms])
    sizes = np.array([[len(things)] for things in rooms])
    usual, crowded = (counts.sum(0) + 0.5) / (sizes.sum() + 50), (counts @ _TALLIED / (sizes + 5)).max(0)
    return np.array([usual, crowded]).round(5)


def log_odds(counts: Ints, boxes: int, chance: Floats) -> Floats:
    """(JOINT_KINDS,): that a joint of this room is inside an object. Only an excess over chance speaks for it."""
    usual, crowded = chance * boxes
    tally, expected = counts @ _TALLIED, usual @ _TALLIED
    unexplained = np.maximum(tally - np.maximum(crowded, expected) - 2 * np.sqrt(expected), 0) / np.maximum(tally, 1)
    is_broken = np.minimum(2 * np.append([unexplained[:LOOSE].max()] * LOOSE, unexplained[LOOSE]), 1)
    return np.log(is_broken * np.maximum(counts - usual, 0) / (usual / 2 + 0.1) + np.exp(_LEAST_LOG_ODDS))
