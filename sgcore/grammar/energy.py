"""The energy of a node that has children: −log of its derivation, cardinality, geometry and spatial probabilities.

Each is a ratio against the children's lying about the room on their own, so a group that explains nothing costs
nothing, and hierarchies of any shape can be compared.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from sgcore.arrays import Floats
from sgcore.grammar import features
from sgcore.grammar.boxes import Boxes
from sgcore.grammar.cardinality import MANY, Cardinality
from sgcore.grammar.grammar import Grammar, Rule
from sgcore.grammar.labelling import log_gaussian
from sgcore.model.densities import log_normal

# The forest has already seen each box's neighbours, so by default the hierarchy's word counts for less.
_WEIGHTS = {"default": 0.5, "slides": 1.0}
_BANDWIDTH = 0.3
Outline = tuple[float, ...]  # of the box round a node, as `features.outlines` gives it
_UNSEEN_RELATION = 1e-4
_UNSEEN = 0.03  # how often what was never seen counts as seen


@dataclass(frozen=True)
class Terms:
    """One node's share of the energy, in nats, with all weights applied."""

    derivation: float = 0.0
    cardinality: float = 0.0
    geometry: float = 0.0
    spatial: float = 0.0
    t: int = 1  # T(x)

    @property
    def total(self) -> float:
        return self.derivation + self.cardinality + self.geometry + self.spatial


class Production(Protocol):
    """A rule as the search needs it: child by child, and then whole."""

    label: str
    is_object: bool

    def member(self, label: str, already: int) -> float:
        """What one more member with this label adds to the cardinality energy."""

    def relation(self, label: str, head: int, anchor: int) -> float:
        """The spatial energy of a member, by its head atom and its anchor's."""

    def terms(self, anchor: str, members: Sequence[str], relations: float, outline: Outline) -> Terms:
        """`relations` is the sum over the members."""


class Structure:
    """A grammar's energies for nodes over one room's atoms."""

    def __init__(self, grammar: Grammar, atoms: Boxes) -> None:
        self.grammar, self.atoms, self.weight = grammar, atoms, _WEIGHTS[grammar.terms]
        self.columns = {label: index for index, label in enumerate(grammar.labels)}
        # A last column serves the labels that a user has pinned and the grammar has never seen.
        self.means = np.array([*(grammar.nodes[label] for label in self.columns), 1]) / grammar.rooms
        self.rules = [RuleEnergy(rule, self) for rule in grammar.rules]
        self.by_anchor: dict[str, list[RuleEnergy]] = {}
        for rule in self.rules:
            for anchor in rule.rule.anchors:
                self.by_anchor.setdefault(anchor, []).append(rule)
        self.top_level = cache(self._top_level)
        self.relations_to = cache(self._relations_to)
        self.chance = cache(self._chance)

    @cached_property
    def all_outlines(self) -> Floats:
        return np.hstack([rule.outlines for rule in self.grammar.rules])

    def _top_level(self, label: str) -> float:
        """Of being in no group."""
        if not self.rules:
            return 0.0
        share = (self.grammar.top_level.get(label, 0) + 0.3) / (self.grammar.nodes.get(label, 0) + 0.6)
        return -self.weight * float(np.log(share))

    def _relations_to(self, anchor: int) -> Floats:
        return features.relations(self.atoms, self.atoms[[anchor] * len(self.atoms)]).astype(np.float32)

    def _chance(self, head: int, anchor: int) -> float:
        kernels = _kernels(self.relations_to(anchor)[:, head], self.grammar.chance_relations)
        return float(kernels.sum()) / max(len(kernels), 1) + _UNSEEN_RELATION


class RuleEnergy:
    def __init__(self, rule: Rule, structure: Structure) -> None:
        self.rule, self.structure, self.label, self.is_object = rule, structure, rule.label, rule.is_object
        self.relation, self._near, self._geometry = cache(self._relation), cache(self._nearness), cache(self._outline)

    def derivation(self, anchor: str) -> float:
        """By Bayes' rule, the slides' P(rule | label) over the anchor's own rate is this share of all such anchors."""
        share = self.rule.anchors.get(anchor, _UNSEEN) / self.structure.grammar.nodes.get(anchor, 1)
        return -self.structure.weight * float(np.log(share))

    def member(self, label: str, already: int) -> float:
        return self._steps[self.structure.columns.get(label, -1)][min(already, MANY)]

    def terms(self, anchor: str, members: Sequence[str], relations: float, outline: Outline) -> Terms:
        structure, t, counts = self.structure, max(len(members), 1), Counter(members)
        geometry = self._geometry(outline)
        cardinality = self.no_members + sum(self.member(label, n) for label in counts for n in range(counts[label]))
        if structure.grammar.terms == "default":  # T(x) times the members' mean is their sum
            return Terms(self.derivation(anchor), cardinality, geometry, relations, t)
        # The slides raise the whole production to T(x). The rates that it is measured against still count once.
        rates = sum(float(np.log(self._usual[structure.columns.get(label, -1)])) for label in members)
        arrangements = sum(float(np.log(np.arange(1, count + 1)).sum()) for count in counts.values())
        probability = cardinality - rates + arrangements
        return Terms(t * self.derivation(anchor), cardinality + (t - 1) * probability, t * geometry, relations, t)

    @cached_property
    def no_members(self) -> float:
        return self.structure.weight * float(self._cardinality.energies[0].sum())

    @cached_property
    def _cardinality(self) -> Cardinality:
        """Members that were never seen come as often as those seen just once did (Good–Turing)."""
        means, seen = self.structure.means, self.rule.members
        novelty = sum(sum(histogram[1:]) == 1 for histogram in seen.values()) + 10 * _UNSEEN
        return Cardinality.of(seen, self.rule.uses, [*self.structure.columns, ""], novelty * means / means.sum())

    @cached_property
    def _usual(self) -> Floats:
        usual = self.structure.means.copy()
        usual[[self.structure.columns[label] for label in self.rule.usual]] = list(self.rule.usual.values())
        return usual

    @cached_property
    def _steps(self) -> list[list[float]]:
        steps = np.vstack([np.diff(self._cardinality.energies, axis=0), self._cardinality.further])
        return (self.structure.weight * (steps + np.log(self._usual))).T.tolist()

    @cached_property
    def _related(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, label in enumerate(self.rule.related):
            columns.setdefault(label, []).append(column)
        return columns

    def _outline(self, outline: Outline) -> float:
        """A Gaussian, against that of all nodes with children. One stray member can spoil it only so far."""
        own, others = (
            log_gaussian(np.array([outline]).T, seen) for seen in (self.rule.outlines, self.structure.all_outlines)
        )
        return -self.structure.weight * max(float(own[0] - others[0]), -6)

    def _nearness(self, head: int, anchor: int) -> Floats:
        return _kernels(self.structure.relations_to(anchor)[:, head], self.rule.relations)

    def _relation(self, label: str, head: int, anchor: int) -> float:
        """A kernel density from members of this label, which falls back on all the rule's members, then on chance."""
        kernels, chance = self._near(head, anchor), self.structure.chance(head, anchor)
        of_any, alike = (kernels.sum() + 0.3 * chance) / (len(kernels) + 0.3), self._related.get(label, [])
        return -self.structure.weight * float(np.log((kernels[alike].sum() + 2 * of_any) / (len(alike) + 2) / chance))


@dataclass(eq=False)
class Given:
    """A user's group that no rule describes. It holds its children as the room would."""

    label: str
    is_object: bool
    structure: Structure

    def member(self, label: str, already: int) -> float:
        return 0.0 if self.is_object else self.structure.top_level(label)

    def relation(self, label: str, head: int, anchor: int) -> float:
        return 0.0

    def terms(self, anchor: str, members: Sequence[str], relations: float, outline: Outline) -> Terms:
        return Terms(cardinality=sum(self.member(label, 0) for label in (anchor, *members)), t=max(len(members), 1))


def _kernels(relation: Floats, seen: Floats) -> Floats:
    apart = seen - relation[:, None]
    return np.exp(np.maximum(log_normal(np.einsum("ij,ij->j", apart, apart), _BANDWIDTH, features.RELATION), -35))
