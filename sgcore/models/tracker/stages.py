"""What the model's stages hand on to each other, and the particles that it is shown as."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.geometry.graph import WORLD
from sgcore.geometry.pose import Pose
from sgcore.models.tracker.constants import LEAST_WEIGHT
from sgcore.models.tracker.contacts import CONTACT_TERMS, Contacts
from sgcore.models.tracker.riding import Parents
from sgcore.models.tracker.state import Filtered
from sgcore.models.tracker.supports import TABLE, Fits
from sgcore.models.tracker.table import Plane, TablePrior
from sgcore.scene import TABLE_NAME, WORLD_NAME

Key = tuple[str, int, str]  # what a particle is known by: its name, its hypothesis's label, and its parent's name


@dataclass(frozen=True, eq=False)
class Settled:
    """What is kept of the last frame's contacts, until this frame's are weighed."""

    parents: Parents = field(default_factory=dict)
    log_odds: Mapping[int, float] = field(default_factory=dict)  # by label, what they made of each hypothesis
    contact_log_odds: Mapping[int, float] = field(default_factory=dict)  # the same, against any pose at all
    plane: Plane | None = None
    fits: Fits = field(default_factory=dict)

    @staticmethod
    def of(filtered: Filtered, contacts: Contacts) -> "Settled":
        hypotheses, names = filtered.hypotheses, parent_names(filtered)
        parents: dict[str, dict[str, float]] = {name: {} for name in names[:TABLE]}
        likely = np.flatnonzero(contacts.weight > LEAST_WEIGHT)
        columns = hypotheses.track[contacts.hypothesis[likely]], contacts.parent[likely], contacts.weight[likely]
        for child, parent, weight in zip(*(column.tolist() for column in columns), strict=True):
            options = parents[names[child]]
            options[names[parent]] = options.get(names[parent], 0) + weight
        log_odds = np.log(np.bincount(contacts.hypothesis, contacts.weight) + 1e-300) - np.log(hypotheses.weight)
        contact_log_odds = np.log(np.bincount(contacts.hypothesis, np.exp(contacts.terms.sum(1))) + 1e-300)

        def by_label(values: Floats) -> dict[int, float]:
            return dict(zip(hypotheses.label.tolist(), values.tolist(), strict=True))

        return Settled(parents, by_label(log_odds), by_label(contact_log_odds), contacts.plane, contacts.fits)


@dataclass(frozen=True, eq=False)
class TrackerState:
    filtered: Filtered | None = None  # None until something is detected
    table: TablePrior = field(default_factory=TablePrior)
    contacts: Contacts | None = None  # None until this frame's are weighed
    settled: Settled = field(default_factory=Settled)

    # For display alone.
    given: Pose | None = None  # this frame's extrinsics
    idle_seconds: float = 0.0  # since the detector was last run, on a frame that it was not run on
    earlier_places: Mapping[Key, int] = field(default_factory=dict)  # `places` one stage earlier


class Particles(NamedTuple):
    """N pairs of a hypothesis and a support, sorted by hypothesis."""

    hypothesis: Ints
    parent: Ints  # a track, TABLE or WORLD
    terms: Floats  # (N, len(CONTACT_TERMS))
    candidate: Ints | None  # into this frame's contacts, if they have been weighed

    @staticmethod
    def of(state: TrackerState) -> "Particles":
        """Of a state that has tracks. Until the contacts are weighed, each track has the supports that it last had."""
        assert state.filtered is not None
        hypotheses, contacts = state.filtered.hypotheses, state.contacts
        if contacts is not None:
            shown = np.flatnonzero(contacts.weight > LEAST_WEIGHT)
            return Particles(contacts.hypothesis[shown], contacts.parent[shown], contacts.terms[shown], shown)

        names = parent_names(state.filtered)
        numbers = dict(zip(names, [*range(len(names) - 2), TABLE, WORLD], strict=True))
        rows = []
        for index, (track, label) in enumerate(zip(hypotheses.track.tolist(), hypotheses.label.tolist(), strict=True)):
            for name, probability in state.settled.parents.get(names[track], {WORLD_NAME: 1.0}).items():
                rows.append((index, numbers.get(name, WORLD), probability, state.settled.log_odds.get(label, 0.0)))
        hypothesis, parent, probabilities, log_odds = (np.array(column) for column in zip(*rows, strict=True))
        terms = np.zeros((len(rows), len(CONTACT_TERMS)))
        terms[:, 0] = np.log(probabilities) + log_odds
        return Particles(hypothesis, parent, terms, None)

    def keys(self, filtered: Filtered) -> list[Key]:
        """What each is known by from stage to stage."""
        names, hypotheses = parent_names(filtered), filtered.hypotheses
        columns = hypotheses.track[self.hypothesis], hypotheses.label[self.hypothesis], self.parent
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [(names[track], label, names[parent]) for track, label, parent in rows]


def places(state: TrackerState) -> dict[Key, int]:
    """By key, each particle's place among its track's. With no parent's name, that of its hypothesis's likeliest."""
    if state.filtered is None or not len(state.filtered.tracks):
        return {}
    particles = Particles.of(state)
    track = state.filtered.hypotheses.track[particles.hypothesis]
    numbers = (np.arange(len(track)) - track.searchsorted(track)).tolist()
    keys = particles.keys(state.filtered)
    rising = particles.terms.sum(1).argsort().tolist()
    likeliest = {(keys[index][0], keys[index][1], ""): numbers[index] for index in rising}
    return dict(zip(keys, numbers, strict=True)) | likeliest


def parent_names(filtered: Filtered) -> list[str]:
    """To be indexed by a track, TABLE or WORLD."""
    return [*(item.name for item in filtered.tracks.objects), TABLE_NAME, WORLD_NAME]
