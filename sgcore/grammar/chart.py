"""The dynamic programme: the best nodes over each candidate set of leaves, from the smallest set to the largest.

Rules are binarised. A partial label is a rule with its anchor and some of its members, and it grows by the child
that holds its first missing leaf. Two partials that no later energy can tell apart are one state, and the cheaper
stays. A set of leaves is a bit mask, in which bulkier things have lower bits, so the first child is the anchor.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest
from operator import attrgetter
from typing import NamedTuple, TypeVar

from sgcore.arrays import Floats
from sgcore.grammar.energy import Given, Production, Structure, Terms
from sgcore.scene import Group

_outlook = attrgetter("outlook")


@dataclass(frozen=True)
class Beam:
    width: int = 8  # states kept for each set of leaves
    margin: float = 6.0  # nats behind the best, beyond which none is


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    """A node of the original grammar, with all below it."""

    leaves: int
    label: str
    is_object: bool
    head: int  # the atom that its relations are measured from
    terminals: tuple[str, ...]  # sorted, for the room's census
    terms: Terms
    energy: float
    outlook: float  # the energy with the census's expected charge, less the least that its leaves could cost
    children: tuple["Item", ...] = ()
    pin: Group | None = None


class _Partial(NamedTuple):
    outlook: float
    cardinality: float  # a running charge, which the whole rule's energy replaces
    relations: float
    members: tuple[str, ...]
    terminals: tuple[str, ...]
    anchor: Item
    last: Item
    before: "_Partial | None"

    def children(self) -> tuple[Item, ...]:
        """Undoes the binarisation."""
        children, partial = [self.last], self.before
        while partial:
            children.append(partial.last)
            partial = partial.before
        return tuple(reversed(children))


State = TypeVar("State", Item, _Partial)


class Chart:
    def __init__(self, structure: Structure, beam: Beam) -> None:
        self.structure, self.beam = structure, beam
        self.by_first_leaf: dict[int, dict[int, list[Item]]] = defaultdict(dict)

    def items(self) -> list[Item]:
        return [item for sets in self.by_first_leaf.values() for items in sets.values() for item in items]

    def over(self, leaves: int) -> list[Item]:
        return self.by_first_leaf[leaves & -leaves].get(leaves, [])

    def add(self, items: Iterable[Item]) -> None:
        for item in items:
            self.by_first_leaf[item.leaves & -item.leaves].setdefault(item.leaves, []).append(item)

    def fill(self, leaves: int, outline: Floats, dissolved: float) -> None:
        """Adds the nodes over `leaves` whose outlook is not far above `dissolved`, that of having no such node."""
        anchors = [item for item in self._starting(leaves, leaves) if item.leaves != leaves]
        rules = dict.fromkeys(rule for item in anchors for rule in self.structure.by_anchor.get(item.label, ()))
        for rule in rules:
            joined = self._join(rule, leaves, [item for item in anchors if item.label in rule.rule.anchors], outline)
            self.add(item for item in joined if item.outlook <= dissolved + self.beam.margin)
        self.add([
            self._node(rule, self._begun(item), outline)
            for item in self.over(leaves)
            for rule in self.structure.by_anchor.get(item.label, ())
            if rule.rule.alone and (item.is_object or not rule.is_object)
        ])  # fmt: skip

    def pin(self, group: Group, leaves: int, outline: Floats) -> None:
        """Makes `group` the only way to use any of its leaves."""
        anchors = self._starting(leaves, leaves)
        fitting = [item for item in anchors if item.leaves == leaves and item.pin is None and _fits(item, group)]
        for rule in self.structure.rules:
            if _fits(rule, group):
                allowed = [item for item in anchors if group.label is not None or item.label in rule.rule.anchors]
                fitting += self._join(rule, leaves, allowed, outline)
        if not fitting:
            given = Given(group.label or min(anchors, key=_outlook).label, group.is_object, self.structure)
            fitting = self._join(given, leaves, anchors, outline)
        for first in [first for first in self.by_first_leaf if first & leaves]:
            del self.by_first_leaf[first]
        self.add(replace(item, pin=group) for item in self._best(fitting))

    def _starting(self, missing: int, within: int) -> list[Item]:
        """The items that hold the first of the `missing` leaves, and nothing outside `within`."""
        sets = self.by_first_leaf[missing & -missing]
        return [item for leaves, items in sets.items() if not leaves & ~within for item in items]

    def _join(self, rule: Production, leaves: int, anchors: Sequence[Item], outline: Floats) -> list[Item]:
        # States by the first leaf that they lack, and then by all that they lack.
        waiting: dict[int, dict[int, dict[object, _Partial]]] = defaultdict(lambda: defaultdict(dict))

        def offer(missing: int, partial: _Partial) -> None:
            states = waiting[missing & -missing][missing]
            state = (partial.anchor.label, partial.anchor.head, partial.members, partial.terminals)
            if state not in states or partial.outlook < states[state].outlook:
                states[state] = partial

        def may_hold(item: Item) -> bool:
            return item.is_object or not rule.is_object or item.pin is not None

        for anchor in filter(may_hold, anchors):
            offer(leaves & ~anchor.leaves, self._begun(anchor))
        while first := min(waiting.keys() - {0}, default=0):
            beams = {missing: self._best(states.values()) for missing, states in waiting.pop(first).items()}
            for missing in nsmallest(self.beam.width, beams, key=lambda missing: beams[missing][0].outlook):
                for child in filter(may_hold, self._starting(missing, missing)):
                    for partial in beams[missing]:
                        offer(missing & ~child.leaves, _grown(rule, partial, child))
        return self._best([self._node(rule, partial, outline) for partial in self._best(waiting[0][0].values())])

    def _begun(self, anchor: Item) -> _Partial:
        return _Partial(anchor.outlook, 0.0, 0.0, (), anchor.terminals, anchor, anchor, None)

    def _node(self, rule: Production, partial: _Partial, outline: Floats) -> Item:
        anchor, children = partial.anchor, partial.children()
        terms = rule.terms(anchor.label, partial.members, partial.relations, outline)
        leaves, energy = sum(child.leaves for child in children), terms.total + sum(child.energy for child in children)
        outlook = partial.outlook - partial.cardinality - partial.relations + terms.total
        return Item(
            leaves, rule.label, rule.is_object, anchor.head, partial.terminals, terms, energy, outlook, children
        )

    def _best(self, states: Iterable[State]) -> list[State]:
        best = nsmallest(self.beam.width, states, key=_outlook)
        return [state for state in best if state.outlook <= best[0].outlook + self.beam.margin]


def _grown(rule: Production, partial: _Partial, child: Item) -> _Partial:
    count = rule.member(child.label, partial.members.count(child.label))
    relation = rule.relation(child.label, child.head, partial.anchor.head)
    return _Partial(
        partial.outlook + child.outlook + count + relation,
        partial.cardinality + count,
        partial.relations + relation,
        tuple(sorted((*partial.members, child.label))),
        tuple(sorted(partial.terminals + child.terminals)),
        partial.anchor,
        child,
        partial,
    )


def _fits(node: Item | Production, group: Group) -> bool:
    return node.is_object == group.is_object and group.label in (None, node.label)
