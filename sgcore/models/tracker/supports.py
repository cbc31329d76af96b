"""What each hypothesis might rest on: the table, another object, or nothing that the detector sees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sgcore.arrays import Bools, Floats, Ints
from sgcore.geometry.graph import WORLD
from sgcore.geometry.resting import clearance
from sgcore.geometry.shape import Shape
from sgcore.models.tracker.constants import HEIGHT_MAP_CELLS, MOVING_CONTACT, REACH, SELDOM
from sgcore.models.tracker.hypotheses import AT_REST, POSITION
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.models.tracker.stance import Stance
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.tracks import Tracks
from sgcore.observation import Ruling
from sgcore.scene import TABLE_NAME, WORLD_NAME

TABLE = -2  # as a parent; like WORLD, it is also a column of a (K, K + 2) table of parents


@dataclass(frozen=True, eq=False)
class Fit:
    """How one object's underside meets another's top, by their height maps. It holds while neither moves much."""

    placement: Floats  # of the one over the other, in units of about a cell
    sinking: float  # how much further it could drop than its lowest point is above the other's highest
    overhang: float  # how far its centre is outside the patch where they meet


Fits = Mapping[tuple[str, str], Fit]  # by the names of child and parent


class Candidates(NamedTuple):
    """C pairs of a hypothesis and a support, sorted by hypothesis. Each has TABLE, then WORLD, then any tracks."""

    hypothesis: Ints
    parent: Ints
    gap: Floats  # above the parent track; for TABLE and WORLD, above the level plane
    log_prior: Floats
    log_offset: Floats  # of how far it overhangs the parent


def allowed_parents(tracks: Tracks, rulings: tuple[Ruling, ...]) -> Bools:
    """(K, K + 2), child by parent. A ruling on an object that is not tracked has no effect."""
    allowed = ~np.eye(len(tracks), len(tracks) + 2, dtype=bool)
    numbers = {item.name: number for number, item in enumerate(tracks.objects)} if rulings else {}
    for ruling in rulings:
        child = numbers.get(ruling.child)
        parent = (numbers | {TABLE_NAME: TABLE, WORLD_NAME: WORLD}).get(ruling.parent)
        if child is None or parent is None or child == parent:
            continue
        if ruling.holds:
            allowed[child] = False
            if parent >= 0:
                allowed[parent, child] = False
        allowed[child, parent] = ruling.holds
    # If both the table and the air are forbidden, there may be no other support within reach.
    allowed[~allowed[:, TABLE:].any(1) & (allowed.sum(1) != 1), WORLD] = True
    return allowed


def p_contact(p_still: Floats, settings: TrackerSettings) -> Floats:
    """The prior of a contact, for an object that is still relative to its support with that probability."""
    return settings.p_contact * (MOVING_CONTACT + (1 - MOVING_CONTACT) * p_still)


def find_candidates(
    state: Filtered, stance: Stance, allowed: Bools, earlier: Fits, settings: TrackerSettings
) -> tuple[Candidates, Fits]:
    """Every support within reach. Also returns the fits, of which the `earlier` frame's are reused where they hold."""
    hypotheses, tracks = state.hypotheses, state.tracks
    every, zero, resting = np.arange(len(hypotheses)), np.zeros(len(hypotheses)), hypotheses.mu[:, POSITION, AT_REST]
    on_table = p_contact(resting, settings)
    table = Candidates(every, np.full(len(every), TABLE), stance.bottoms, np.log(on_table), zero)
    found = [table, Candidates(every, np.full(len(every), WORLD), stance.bottoms, np.log1p(-on_table), zero)]
    is_pinned, fits = allowed.sum(1) == 1, {}
    for child, parent in np.argwhere((_may_rest_on(state, stance) | is_pinned[:, None]) & allowed[:, :TABLE]).tolist():
        upper, lower = hypotheses.best[child], hypotheses.best[parent]
        items = tracks.objects[child], tracks.objects[parent]
        cell = float(tracks.diameters[child] + tracks.diameters[parent]) / (2 * HEIGHT_MAP_CELLS)
        names = items[0].name, items[1].name
        fit = fits[names] = _fit(stance, upper, lower, (items[0].shape, items[1].shape), cell, earlier.get(names))

        leeway = cell**2 + stance.place_variances[upper] + stance.place_variances[lower]
        log_offset = -(fit.overhang**2) / (2 * leeway)
        if log_offset < -(REACH**2) and not is_pinned[child]:
            continue
        # The child's other hypotheses share the fit, if they are at about the same place.
        reach = settings.outlier_sideways * tracks.diameters[child]
        is_near = np.square(stance.places - stance.places[upper]).sum(1) < reach**2
        alike = np.flatnonzero((hypotheses.track == child) & (is_near | is_pinned[child]))
        gaps = stance.bottoms[alike] - stance.tops[lower] + fit.sinking
        log_prior = np.log(p_contact(1 - (1 - resting[alike]) * resting[lower], settings))
        table.log_prior[alike] += np.log1p(-(1 - SELDOM) * np.exp(log_offset))  # the parent is in the table's way
        found.append(Candidates(alike, np.full(len(alike), parent), gaps, log_prior, np.full(len(alike), log_offset)))

    hypothesis, parents, *rest = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.lexsort((parents, hypothesis))
    candidates = Candidates(hypothesis[order], parents[order], *(column[order] for column in rest))
    candidates.log_prior[~allowed[hypotheses.track[candidates.hypothesis], candidates.parent]] = -np.inf
    return candidates, fits


def _may_rest_on(state: Filtered, stance: Stance) -> Bools:
    """(K, K), child by parent: whether one is above the other and nearly touches it. There is no cycle among these."""
    tracks, best = state.tracks, state.hypotheses.best
    places, bottoms, tops = stance.places[best], stance.bottoms[best], stance.tops[best]
    apart = places[:, None] - places
    reach = REACH * np.sqrt(stance.height_variances[best, None] + stance.height_variances[best])
    # A mesh may be hollow, like a bowl. A box bears nothing below its middle.
    floors = np.where(stance.is_scanned[best], (places[:, 2] + bottoms) / 2, places[:, 2])
    return (
        (np.hypot(apart[..., 0], apart[..., 1]) < (1 - SELDOM) * (stance.radii[best, None] + stance.radii[best]))
        & (apart[..., 2] > 0)
        & (bottoms[:, None] > np.maximum(bottoms, floors - reach))
        & (bottoms[:, None] < tops + reach + tracks.diameters / HEIGHT_MAP_CELLS)
        & tracks.is_confirmed[:, None]
        & tracks.is_confirmed
    )


def _fit(stance: Stance, upper: int, lower: int, shapes: tuple[Shape, Shape], cell: float, earlier: Fit | None) -> Fit:
    apart, to_lower = stance.places[upper] - stance.places[lower], stance.rotations[lower].T
    attitudes = np.append(to_lower @ stance.rotations[upper], to_lower[:, 2])
    placement = np.append(to_lower[:, :2] @ apart[:2] / cell, attitudes * HEIGHT_MAP_CELLS / 2)
    if earlier is not None and np.abs(earlier.placement - placement).max() < 1:
        return earlier
    fall = clearance(stance.surface(upper, shapes[0]), stance.surface(lower, shapes[1]) - apart, cell)
    if fall is None:  # beside it, and not over it
        return Fit(placement, 0.0, float(max(np.hypot(*apart[:2]) - stance.radii[lower], stance.radii[upper])))
    return Fit(placement, float(fall.gap - stance.bottoms[upper] + stance.tops[lower]), fall.overhang)
