"""The dynamic programme: the best nodes over each candidate set of leaves, from the smallest set to the largest.

Rules are binarised. A partial label is a rule with its anchor and some of its members, and it grows by the child
that holds its first missing leaf. Two partials that no later energy can tell apart are one state, and the cheaper
stays. A set of leaves is a bit mask, in which bulkier things have lower bits, so the first child is the anchor.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest
from operator import attrgetter, itemgetter
from typing import NamedTuple

from sgcore.grammar.energy import Given, Outline, Production, Structure, Terms
from sgcore.scene import Group

_outlook, _first = attrgetter("outlook"), itemgetter(0)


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
    rule: Production | None = None
    outline: Outline = ()
    pin: Group | None = None


class _Partial(NamedTuple):
    outlook: float
    relations: float  # the sum of the members' spatial energies
    members: tuple[str, ...]
    terminals: tuple[str, ...]
    anchor: Item
    last: Item
    before: "_Partial | None"

    @staticmethod
    def after(step: "_Step") -> "_Partial":
        outlook, relation, before, child = step
        if before is None:
            return _Partial(outlook, 0.0, (), child.terminals, child, child, None)
        members, terminals = sorted((*before.members, child.label)), sorted(before.terminals + child.terminals)
        return _Partial(
            outlook, before.relations + relation, tuple(members), tuple(terminals), before.anchor, child, before
        )

    def children(self) -> tuple[Item, ...]:
        """Undoes the binarisation."""
        children, partial = [self.last], self.before
        while partial:
            children.append(partial.last)
            partial = partial.before
        return tuple(reversed(children))


_Step = tuple[float, float, _Partial | None, Item]  # the outlook and the spatial energy of adding a child to a partial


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

    def fill(self, leaves: int, outline: Outline, dissolved: float) -> None:
        """Adds the nodes over `leaves` whose outlook is not far above `dissolved`, that of having no such node."""
        by_anchor = self.structure.by_anchor
        anchors = [item for item in self._starting(leaves, leaves) if item.leaves != leaves]
        openings = sorted(
            (
                (item.outlook + rule.derivation(item.label), rule)
                for item in anchors
                for rule in by_anchor.get(item.label, ())
            ),
            key=_first,
        )
        for rule in list(dict.fromkeys(rule for _, rule in openings))[: self.beam.width // 2]:
            joined = self._join(rule, leaves, [item for item in anchors if item.label in rule.rule.anchors], outline)
            self.add(item for item in joined if item.outlook <= dissolved + self.beam.margin)
        self.add([
            _node(rule, _Partial.after((item.outlook, 0.0, None, item)), outline)
            for item in self.over(leaves)
            for rule in by_anchor.get(item.label, ())
            if rule.rule.alone and (item.is_object or not rule.is_object)
        ])  # fmt: skip

    def pin(self, group: Group, leaves: int, outline: Outline) -> None:
        """Makes `group` the only way to use any of its leaves."""
        anchors = self._starting(leaves, leaves)
        fitting = [item for item in anchors if item.leaves == leaves and item.pin is None and _fits(item, group)]
        if fitting:  # it is one thing already, or else has parts with names
            anchors = [item for item in anchors if item.leaves != leaves]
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

    def _join(self, rule: Production, leaves: int, anchors: Sequence[Item], outline: Outline) -> list[Item]:
        def may_hold(item: Item) -> bool:
            return item.is_object or not rule.is_object or item.pin is not None

        # By the first leaf that they lack, and then by all that they lack.
        waiting: dict[int, dict[int, list[_Step]]] = defaultdict(lambda: defaultdict(list))
        for anchor in filter(may_hold, anchors):
            missing = leaves & ~anchor.leaves
            waiting[missing & -missing][missing].append((anchor.outlook, 0.0, None, anchor))
        while first := min(waiting.keys() - {0}, default=0):
            steps = waiting.pop(first)
            for missing in nsmallest(self.beam.width, steps, key=lambda missing: min(map(_first, steps[missing]))):
                partials = self._survivors(steps[missing])
                for child in filter(may_hold, self._starting(missing, missing)):
                    rest = missing & ~child.leaves
                    waiting[rest & -rest][rest] += (_step(rule, partial, child) for partial in partials)
        return self._best([_node(rule, partial, outline) for partial in self._survivors(waiting[0][0])])

    def _survivors(self, steps: list[_Step]) -> list[_Partial]:
        """The best of each state. Most steps are never built into a partial."""
        steps.sort(key=_first)
        states: dict[object, _Partial] = {}
        for step in steps:
            if len(states) == self.beam.width or step[0] > steps[0][0] + self.beam.margin:
                break
            partial = _Partial.after(step)
            states.setdefault((partial.anchor.label, partial.anchor.head, partial.members, partial.terminals), partial)
        return list(states.values())

    def _best(self, items: Iterable[Item]) -> list[Item]:
        best = nsmallest(self.beam.width, items, key=_outlook)
        return [item for item in best if item.outlook <= best[0].outlook + self.beam.margin]


def _step(rule: Production, partial: _Partial, child: Item) -> _Step:
    relation = rule.relation(child.label, child.head, partial.anchor.head)
    count = rule.member(child.label, partial.members.count(child.label))
    return partial.outlook + child.outlook + count + relation, relation, partial, child


def _node(rule: Production, partial: _Partial, outline: Outline) -> Item:
    anchor, children = partial.anchor, partial.children()
    terms = rule.terms(anchor.label, partial.members, partial.relations, outline)
    leaves, energy = sum(child.leaves for child in children), sum(child.energy for child in children) + terms.total
    outlook = sum(child.outlook for child in children) + terms.total
    named = rule.label, rule.is_object, anchor.head, partial.terminals
    return Item(leaves, *named, terms, energy, outlook, children, rule, outline)


def _fits(node: Item | Production, group: Group) -> bool:
    return node.is_object == group.is_object and group.label in (None, node.label)
