"""Which leaves are nameless pieces of one thing: the rule `label → part of label, …` that every terminal has.

Flush pieces are joined first, since a sliced box says exactly how; then whatever only touches, as a modeller's legs
and tops do. A room whose boxes meet no more often than whole objects' do is left as it is.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sgcore.arrays import Floats, Ints
from sgcore.grammar import joints
from sgcore.grammar.boxes import Boxes
from sgcore.grammar.cover import cheapest_cover
from sgcore.grammar.grammar import Grammar
from sgcore.grammar.marks import Leaves

_HOPELESS = -8.0  # log odds of a joint that no gain in familiarity outweighs
_MOST_SLICES = 8
_UNIONS_PER_LEAF = 6
_FAMILIARITY = 0.6  # the weight of a box's surprise
_USUAL_SURPRISE = {"flush": 0.0, "loose": 5.5}
_MODELLERS_WORD = 3.0  # nats for being a group that the file has
_ODD, _BROKEN = 8.0, 0.2  # a room is in pieces if more than this share of it is so surprising and touches something
_DOUBT = 3.0  # rivals within so many nats are left to the parser


@dataclass(frozen=True, eq=False)
class Atom:
    """Leaves that may be one terminal."""

    leaves: Leaves
    energy: float = 0.0  # against their being separate things
    parts: tuple["Atom", ...] = ()  # what it was joined from

    @staticmethod
    def joining(parts: Sequence["Atom"], energy: float) -> "Atom":
        leaves = tuple(sorted(leaf for part in parts for leaf in part.leaves))
        return Atom(leaves, energy + sum(part.energy for part in parts), tuple(parts))

    @property
    def lead(self) -> float:
        """By how much it beats its parts."""
        return sum(part.energy for part in self.parts) - self.energy if self.parts else np.inf


def segment(
    leaves: Boxes, regions: dict[int, int], hints: Sequence[Leaves], is_modelled: bool, grammar: Grammar
) -> tuple[list[Atom], list[Atom]]:
    """The likeliest things among the leaves that have a region, and near rivals to them. No thing spans two regions."""
    things, rivals = [Atom((leaf,)) for leaf in regions], list[Atom]()
    for kind in ("flush", "loose"):
        if len(things) < 2:
            break
        joiner = _Joiner(leaves, regions, things, grammar, _USUAL_SURPRISE[kind])
        pool = joiner.slices() if kind == "flush" else joiner.clumps(hints, is_modelled)
        if len(pool) > len(things):
            chosen = cheapest_cover([atom.leaves for atom in pool], np.array([atom.energy for atom in pool]))
            things = [pool[index] for index in chosen]
            rivals += [atom for atom in pool if -_DOUBT < atom.lead < 0]
    whole = set(things)
    doubtful = [part for atom in things if atom.lead < _DOUBT for part in atom.parts]
    return things, doubtful + [atom for atom in rivals if atom not in whole and whole.issuperset(atom.parts)]


class _Joiner:
    def __init__(
        self, leaves: Boxes, regions: dict[int, int], things: list[Atom], grammar: Grammar, usual_surprise: float
    ) -> None:
        self.leaves, self.regions, self.things = leaves, regions, things
        self.sizes, self.usual_surprise = grammar.sizes, usual_surprise
        boxes = self._boxes(things)
        self.smaller, self.larger, kinds = self._touching(things, boxes)
        found = joints.census(boxes, self.smaller, self.larger, kinds)
        self.log_odds = joints.log_odds(found, len(things), grammar.chance_joints)
        self.oddness: dict[Leaves, float] = {}

    def slices(self) -> list[Atom]:
        """Every box that flush joints build, in rounds: a new union may be flush with what neither half was."""
        log_odds = np.append(self.log_odds[: joints.LOOSE], [-np.inf, -np.inf])
        neighbours = defaultdict(set)
        for one, other in zip(self.smaller, self.larger, strict=True):
            (first,), (second,) = self.things[one].leaves, self.things[other].leaves
            neighbours[first].add(second)
            neighbours[second].add(first)
        pool, fresh = {atom.leaves: atom for atom in self.things}, self.things
        while fresh and len(pool) < _UNIONS_PER_LEAF * len(self.things):
            pairs = _adjoining(fresh, pool.values(), neighbours)
            odds = log_odds[self._kinds(pairs)]
            best = (-odds).argsort(stable=True)[: min((odds > _HOPELESS).sum(), _UNIONS_PER_LEAF * len(self.things))]
            unions = sorted(self._joined([pairs[i] for i in best], odds[best]), key=lambda atom: -atom.energy)
            fresh = list({atom.leaves: atom for atom in unions if atom.leaves not in pool}.values())
            pool |= {atom.leaves: atom for atom in fresh}
        return list(pool.values())

    def clumps(self, hints: Sequence[Leaves], is_modelled: bool) -> list[Atom]:
        """The file's own groups, and clusters that grow, smallest first, by joining what they are deepest in."""
        touching = np.union1d(self.smaller, self.larger)
        odd = (self._oddness(self.things)[touching] > _FAMILIARITY * (_ODD - self.usual_surprise)).sum()
        is_broken = is_modelled or odd > _BROKEN * (len(self.things) + 5)
        log_odds = max(float(self.log_odds[joints.LOOSE]), 0.0 if is_broken else -np.inf)
        if log_odds < _HOPELESS:
            return self.things
        owner = {leaf: atom for atom in self.things for leaf in atom.leaves}
        groups = [list(dict.fromkeys(owner[leaf] for leaf in hint if leaf in owner)) for hint in hints]
        groups = [parts for parts in groups if len(parts) > 1 and self._hold_together(parts)]
        hinted = self._joined(groups, np.array([log_odds + _MODELLERS_WORD / (len(parts) - 1) for parts in groups]))
        pool, clusters = [*self.things, *self._no_larger_than_a_thing(hinted)], self.things
        while pairs := self._closest_pairs(clusters):
            unions = self._no_larger_than_a_thing(self._joined(pairs, np.full(len(pairs), log_odds)))
            if not unions:
                break
            absorbed = {part for atom in unions for part in atom.parts}
            pool, clusters = pool + unions, [atom for atom in clusters if atom not in absorbed] + unions
        return pool

    def _hold_together(self, parts: list[Atom]) -> bool:
        """Whether joints link them all, or all but a few: a handle may hover, but chairs are not their table's."""
        inside = [self._numbers[part] for part in parts]
        _, clusters = connected_components(self._links[inside][:, inside], directed=False)
        regions = {self.regions[part.leaves[0]] for part in parts}
        return len(regions) == 1 and np.bincount(clusters).max() > 0.7 * len(parts)

    @cached_property
    def _numbers(self) -> dict[Atom, int]:
        return {atom: number for number, atom in enumerate(self.things)}

    @cached_property
    def _links(self) -> csr_array:
        return csr_array((np.ones(len(self.smaller)), (self.smaller, self.larger)), [len(self.things)] * 2)

    def _closest_pairs(self, clusters: list[Atom]) -> list[tuple[Atom, Atom]]:
        """Pairs that are each other's best choice: small, adding little bulk, and not yet like whole things."""
        owners = {leaf: number for number, atom in enumerate(clusters) for leaf in atom.leaves}
        boxes, ends = self._boxes(clusters), np.array([owners[atom.leaves[0]] for atom in self.things])
        ends = np.unique(np.sort(ends[[self.smaller, self.larger]], 0), axis=1)
        ends = ends[:, ends[0] != ends[1]]
        smaller, larger = np.take_along_axis(ends, boxes.bulk[ends].argsort(0), 0)
        growth = boxes.unions(list(zip(smaller, larger, strict=True))).bulk / boxes.bulk[larger]
        wholeness = np.maximum(-self._oddness(clusters), 0)
        keys = 0.4 * np.log(growth) + 0.5 * np.log(boxes.bulk[larger]) + 3 * wholeness[smaller] + wholeness[larger]
        order = np.argsort(keys, stable=True)
        pairs, spoken_for = [], set[int]()
        for one, other in zip(smaller[order].tolist(), larger[order].tolist(), strict=True):
            if one not in spoken_for and other not in spoken_for:
                pairs.append((clusters[one], clusters[other]))
            spoken_for |= {one, other}
        return pairs

    def _no_larger_than_a_thing(self, atoms: list[Atom]) -> list[Atom]:
        fits = np.log(self._boxes(atoms).size) < np.quantile(self.sizes.outlines[:3], 0.97, 1, keepdims=True) + 0.5
        return [atoms[index] for index in np.flatnonzero(fits.all(0))]

    def _joined(self, groups: Sequence[Sequence[Atom]], log_odds: Floats) -> list[Atom]:
        """Joining gains the joints' odds, and whatever the union is more like a whole thing than its parts are."""
        unions = [Atom.joining(parts, 0) for parts in groups]
        self._oddness([atom for union in unions for atom in (union, *union.parts)])
        return [
            Atom.joining(
                union.parts,
                self.oddness[union.leaves] - sum(self.oddness[part.leaves] + odds for part in union.parts) + odds,
            )
            for union, odds in zip(unions, log_odds.tolist(), strict=True)
        ]

    def _oddness(self, atoms: Sequence[Atom]) -> Floats:
        """The energy of each one's being a whole thing, by its size."""
        unmet = {atom.leaves: atom for atom in atoms if atom.leaves not in self.oddness}
        surprise = self.sizes.surprise(np.log(self._boxes(list(unmet.values())).size))
        self.oddness.update(zip(unmet, (_FAMILIARITY * (surprise - self.usual_surprise)).tolist(), strict=True))
        return np.array([self.oddness[atom.leaves] for atom in atoms])

    def _touching(self, atoms: Sequence[Atom], boxes: Boxes) -> tuple[Ints, Ints, Ints]:
        smaller, larger, kinds = joints.touching(boxes)
        regions = np.array([self.regions[atom.leaves[0]] for atom in atoms])
        may_join = regions[smaller] == regions[larger]
        return smaller[may_join], larger[may_join], kinds[may_join]

    def _kinds(self, pairs: Sequence[tuple[Atom, Atom]]) -> Ints:
        index = {atom: number for number, atom in enumerate(dict.fromkeys(atom for pair in pairs for atom in pair))}
        boxes = self._boxes(list(index))
        ends = np.array([(index[one], index[other]) for one, other in pairs], int).reshape(-1, 2).T
        smaller, larger = np.take_along_axis(ends, boxes.bulk[ends].argsort(0), 0)
        return joints.kinds(boxes[smaller], boxes[larger])

    def _boxes(self, atoms: Sequence[Atom]) -> Boxes:
        return self.leaves.unions([atom.leaves for atom in atoms])


def _adjoining(fresh: list[Atom], pool: Iterable[Atom], neighbours: dict[int, set[int]]) -> list[tuple[Atom, Atom]]:
    holding, pairs, done = defaultdict(list), [], set()
    for atom in pool:
        for leaf in atom.leaves:
            holding[leaf].append(atom)
    for atom in fresh:
        done.add(atom)
        own = set(atom.leaves)
        beside = sorted(set().union(*(neighbours[leaf] for leaf in own)) - own)
        for other in dict.fromkeys(other for leaf in beside for other in holding[leaf]):
            if other not in done and len(own) + len(other.leaves) <= _MOST_SLICES and own.isdisjoint(other.leaves):
                pairs.append((atom, other))
    return pairs
