"""What each model's own densities say of one object resting on another, and of all edges at once given the poses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints, log_sum_exp, softmax, sum_by
from sgcore.geometry.contact import Slack
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.geometry.shape import FACE_COUNT, FACE_NAMES
from sgcore.inference import resampling, trees
from sgcore.model.default.contact_odds import GAP, TILT, ContactOdds
from sgcore.model.default.particles import normalised
from sgcore.model.default.roster import Roster
from sgcore.model.default.state import DefaultState
from sgcore.model.default.supports import LOG_SUPPORT_PRIORS, TABLE
from sgcore.model.settings import DefaultSettings, ThesisSettings
from sgcore.model.thesis.prior import Prior
from sgcore.observation import Ruling
from sgcore.scene import TABLE_NAME, WORLD_NAME, Scene

_EXACT_WORK = 4_000_000  # particles × objects³: a few tenths of a second


@dataclass(frozen=True)
class Support:
    """One parent for one object. A measure is None where it does not apply, as under "world"."""

    parent: str
    gap: float | None  # metres; below zero, the two overlap
    tilt: float | None  # radians
    offset: float | None  # metres, along the surface from the parent's centre
    terms: Mapping[str, float]  # in nats, against a pose anywhere at all
    is_considered: bool = True  # whether it is near enough for the filter to weigh it
    faces: tuple[str, str] | None = None  # the parent's and the child's

    @property
    def nats(self) -> float:
        return sum(self.terms.values())


def thesis_support(prior: Prior, poses: Pose, child: int, parent: int, name: str) -> Support:
    """Given (K,) poses. The terms sum to the edge's log weight over that of floating."""
    if parent == WORLD:
        return Support(name, None, None, None, {})
    slack = Slack.of_all_faces(poses[parent], prior.sizes[:, parent], poses[child], prior.sizes[:, child])
    densities = prior.log_contact(slack)
    if not prior.sizes[:, parent].any():  # a plane has one face, and no centre
        slack = slack._replace(offset_squared=0 * slack.gap)
        is_top = np.arange(FACE_COUNT)[:, None] == FACE_NAMES.index("+z")
        densities = np.where(is_top, prior.log_contact(slack), -np.inf)
    faces = np.unravel_index(densities.argmax(), densities.shape)
    gap, offset_squared, chord_squared = (np.asarray(part[faces]) for part in slack)
    zero = np.zeros(())
    flush = float(prior.log_contact(Slack(zero, zero, zero)))
    terms = {
        "support": flush - prior.log_floating + float(log_sum_exp(densities.ravel()) - densities[faces]),
        "gap": float(prior.log_contact(Slack(gap, zero, zero))) - flush,
        "tilt": float(prior.log_contact(Slack(zero, zero, chord_squared))) - flush,
        "offset": float(prior.log_contact(Slack(zero, offset_squared, zero))) - flush,
    }
    tilt, offset = 2 * np.arcsin(min(np.sqrt(chord_squared) / 2, 1)), np.sqrt(max(float(offset_squared), 0))
    named = FACE_NAMES[faces[0]], FACE_NAMES[faces[1]]
    return Support(name, float(gap), float(tilt), float(offset), terms, faces=named)


def likeliest_faces(sizes: Floats, poses: Pose, parents: Ints) -> Ints:
    """(2, K, N): which faces touch, for (3, K) boxes whose parents are known. The thesis's densities decide."""
    prior = Prior(ThesisSettings(), Scene(()).bounds, sizes, np.zeros(len(parents), bool))
    faces = np.zeros((2, *parents.shape), int)
    for child, below in enumerate(parents):
        resting = np.flatnonzero(below != WORLD)
        slack = Slack.of_all_faces(
            poses[below[resting], resting], sizes[:, below[resting]], poses[child, resting], sizes[:, child, None]
        )
        pairs = prior.log_contact(slack).reshape(FACE_COUNT**2, -1).argmax(0)
        faces[:, child, resting] = np.divmod(pairs, FACE_COUNT)
    return faces


def thesis_edges(prior: Prior, poses: Pose, weights: Floats) -> tuple[Floats, int]:
    """The exact (K, K + 1) edge probabilities given each particle's poses, averaged; and over how many particles."""
    most, used = max(_EXACT_WORK // max(poses.shape[0], 10) ** 3, 1), np.flatnonzero(weights)
    if len(used) > most:
        used, counts = np.unique(resampling.systematic(weights, most, 0.5), return_counts=True)
        weights = sum_by(used, counts / most)
    return trees.edge_probabilities(prior.log_edge_weights(poses[:, used])) @ weights[used], len(used)


class Candidates:
    """Every support that the default preset's next settling would weigh, before it drops the unlikely ones."""

    def __init__(self, state: DefaultState, settings: DefaultSettings, rulings: tuple[Ruling, ...]) -> None:
        odds = ContactOdds(state, settings, rulings)
        self._particles, self._supports, self._places = state.particles, odds.guess.supports, odds.guess.places
        self._terms, self._surprises, self._columns = odds.terms, odds.solution.surprises, _columns(state.roster)

    def edges(self) -> dict[str, dict[str, float]]:
        """By name, child and then parent."""
        particles, supports, names = self._particles, self._supports, {v: k for k, v in self._columns.items()}
        owners = particles.owner[supports.particles]
        weights = np.exp(normalised(particles.log_weight[supports.particles] + self._terms.sum(1), owners))
        found: dict[str, dict[str, float]] = {}
        for owner, parent, weight in zip(owners.tolist(), supports.parents.tolist(), weights.tolist(), strict=True):
            row = found.setdefault(names.get(owner, TABLE_NAME), {})
            row[names[parent]] = row.get(names[parent], 0) + weight
        return found

    def leader(self, child: str) -> int:
        """The object's likeliest particle, once its supports are counted."""
        particles, which = self._particles, self._supports.particles
        log_weights = particles.log_weight[which] + self._terms.sum(1)
        own = np.where(particles.owner[which] == self._columns[child], log_weights, -np.inf)
        return int(sum_by(which, softmax(own)).argmax())

    def support(self, particle: int, name: str) -> Support | None:
        """None if that parent is out of the particle's reach."""
        parent, supports = self._columns[name], self._supports
        rows = np.flatnonzero((supports.particles == particle) & (supports.parents == parent))
        if not rows.size:
            return None
        (log_prior, log_tilt, log_gap), surprise = self._terms[rows[0]].tolist(), self._surprises[rows[0]]
        offset, log_offset = None, 0.0
        if parent >= 0:
            apart = self._places[particle] - self._places[self._particles.leaders[parent]]
            offset = float(np.hypot(*apart[:2]))
            log_offset = log_prior - float(LOG_SUPPORT_PRIORS[self._particles.motion[particle], 1])
        terms = {"support": log_prior - log_offset, "gap": log_gap, "tilt": log_tilt, "offset": log_offset}
        return Support(name, -float(surprise[GAP]), float(np.hypot(*surprise[TILT])), offset, terms)


def _columns(roster: Roster) -> dict[str, int]:
    return {item.name: index for index, item in enumerate(roster.objects)} | {TABLE_NAME: TABLE, WORLD_NAME: WORLD}
