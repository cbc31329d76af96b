"""An object's rival places: born of unexplained detections, dropped when alike, and never quite ruled out."""

from dataclasses import dataclass, field, replace

import numpy as np

from sgcore.arrays import Bools, Floats, sum_by
from sgcore.model.default.detector import P_CLUTTER, outlier_probability
from sgcore.model.default.particles import POSITION, Particles, normalised, ranks_within
from sgcore.scene import SceneObject

# The least log odds of a rival: that the object was put there unseen, or that all else was a ghost. A detection is
# a vote of about 0.7, so this also sets how many are remembered.
_LOG_FLOOR_STILL = -80.0
_LOG_FLOOR_ONCE_MOVED = -25.0
_LOG_TUMBLED = -4.0
_LOG_DOUBTFUL = -5.0
_SINKING = 0.98  # under the floor, weights keep their order but return towards it
_COMPARED = 6  # each rival is compared with so many of its object's strongest
_SAME_PLACE = 0.025  # metres
_SAME_ATTITUDE = 0.25  # radians


@dataclass(frozen=True, eq=False)
class Unseen:
    """For each object, the story that all its detections so far were wrong. A newborn rival inherits its weight."""

    log_weights: Floats = field(default_factory=lambda: np.zeros(0))
    spells: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def doubtful(self) -> Bools:
        """The objects whose detections have never agreed, while some other object's have."""
        return (self.log_weights > _LOG_DOUBTFUL) & (self.log_weights.min() < 2 * _LOG_DOUBTFUL)

    def after(
        self, reported: Bools, explained: Bools, log_totals: Floats, seconds: Floats, p_outlier: float, has_moved: bool
    ) -> tuple["Unseen", Floats]:
        """Also the log weight of a particle born now. `log_totals` are what the known objects' weights summed to."""
        new = np.zeros(len(reported) - len(self.spells))
        log_weights, spells = np.append(self.log_weights - log_totals, new), np.append(self.spells, new)
        p_bad = outlier_probability(spells, seconds, p_outlier)
        log_bad = np.log(np.minimum(p_bad, np.where(explained, 1, P_CLUTTER)))
        unseen = Unseen(np.minimum(log_weights + reported * log_bad, 0), spells + reported)
        return unseen, np.maximum(log_weights + np.log1p(-p_bad), _log_floor(has_moved) + 1)


def admitted(particles: Particles, born: Particles, scores: Floats, objects: tuple[SceneObject, ...]) -> Particles:
    """Of several born at once to one object, the best scored goes first."""
    if len(particles) and (firsts := np.flatnonzero(born.owner > particles.owner[-1])).size:
        particles = _surrendered(particles, born[firsts], objects)
    # An object that is on the move may well have tumbled to somewhere that no smooth motion leads.
    unsettled = sum_by(particles.owner, particles.weights * ~particles.is_established, len(objects))[born.owner]
    log_weight = np.maximum(born.log_weight, np.log(unsettled**2 + 1e-30) + _LOG_TUMBLED) - ranks_within(
        scores, born.owner
    )
    terms = np.zeros_like(born.terms)
    terms[:, 0] = log_weight
    return particles.joined(replace(born, log_weight=log_weight, terms=terms))


def tidied(particles: Particles, has_moved: bool) -> Particles:
    """Without the rivals that repeat a stronger one, and with none of the rest far below the floor."""
    rivals = np.flatnonzero(particles.is_established)
    rivals = rivals[np.lexsort((-particles.log_weight[rivals], particles.owner[rivals]))]
    owners = particles.owner[rivals]
    strongest = owners.searchsorted(owners)[:, None] + np.arange(_COMPARED)
    places, ranks = np.nonzero(strongest < np.arange(len(rivals))[:, None])
    weaker, stronger = rivals[places], rivals[strongest[places, ranks]]
    apart = particles.mean[weaker, POSITION] - particles.mean[stronger, POSITION]
    alike = np.abs(np.vecdot(particles.wxyz[weaker], particles.wxyz[stronger])) > np.cos(_SAME_ATTITUDE / 2)
    if (repeats := weaker[alike & (np.vecdot(apart, apart) < _SAME_PLACE**2)]).size:
        particles = particles[np.delete(np.arange(len(particles)), repeats)]
    floor = _log_floor(has_moved)
    lifted = np.maximum(particles.log_weight, floor + _SINKING * (particles.log_weight - floor))
    log_weight = np.where(particles.is_established, lifted, particles.log_weight)
    return replace(particles, log_weight=normalised(log_weight, particles.owner))


def _log_floor(has_moved: bool) -> float:
    return _LOG_FLOOR_ONCE_MOVED if has_moved else _LOG_FLOOR_STILL


def _surrendered(particles: Particles, born: Particles, objects: tuple[SceneObject, ...]) -> Particles:
    """Without the rivals that stood for what have just been born as objects of their own."""
    kinds, radii = np.array([item.kind for item in objects]), np.array([item.shape.diameter / 2 for item in objects])
    apart = np.linalg.norm(particles.mean[:, None, POSITION] - born.mean[:, POSITION], axis=-1)
    taken = ((kinds[particles.owner, None] == kinds[born.owner]) & (apart < radii[born.owner])).any(1)
    taken[particles.leaders] = False
    return particles[np.flatnonzero(~taken)]
