"""Which sets of things are worth trying as groups. There are too many to try them all, but in the smallest rooms."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sgcore.geometry.graph import WORLD
from sgcore.grammar.attachment import anchors_of, subtrees, support_tree
from sgcore.grammar.boxes import Boxes
from sgcore.grammar.energy import RuleEnergy, Structure

FEW_THINGS = 6
_GAPS = (0.01, 0.05, 0.15, 0.4, 0.8)
_REACH = 1.5
_DEEPEST = 3


def by_geometry(things: Boxes) -> Iterator[Sequence[int]]:
    """Subtrees of the support tree, things with all that is on or at them, and clusters at several gaps."""
    if len(things) <= FEW_THINGS:
        for count in range(2, len(things) + 1):
            yield from itertools.combinations(range(len(things)), count)
        return
    supports = support_tree(things)
    yield from subtrees(supports)
    yield from subtrees(anchors_of(things, supports))
    for gap in _GAPS:
        pairs = things.near_pairs(gap, 4)
        count, clusters = connected_components(coo_array((np.ones(len(pairs[0])), pairs), [len(things)] * 2))
        yield from (np.flatnonzero(clusters == cluster).tolist() for cluster in range(count))


def by_attraction(things: Boxes, labels: Sequence[str], structure: Structure) -> Iterator[Sequence[int]]:
    """Each thing, under its likeliest label, joins the rule and the anchor that it gains most by.

    The things are the first of the structure's atoms. An anchor may head several nodes, one inside the other (a bed,
    a sleeping area), and each of them is a candidate.
    """
    heads = {label: _headed_by(label, structure) for label in set(labels)}
    names = {label: [label, *(rule.label for rule in rules)] for label, rules in heads.items()}
    best = [min(map(structure.top_level, names[label])) for label in labels]
    anchors, depths = np.full(len(things), WORLD), np.zeros(len(things), int)
    for thing, anchor in zip(*(ends.tolist() for ends in things.near_pairs(_REACH, 16)), strict=True):
        for rule, (depth, above) in heads[labels[anchor]].items():
            for name in filter(rule.rule.members.__contains__, names[labels[thing]]):
                energy = rule.member(name, 0) + rule.relation(name, thing, anchor) + above / 2
                if energy < best[thing]:
                    best[thing], anchors[thing], depths[thing] = energy, anchor, depth
    below = subtrees(anchors)
    for anchor in np.unique(anchors[anchors != WORLD]).tolist():
        members = np.flatnonzero(anchors == anchor)
        for depth in np.unique(depths[members]):
            yield [anchor, *(thing for member in members[depths[members] <= depth] for thing in below[member])]


def _headed_by(label: str, structure: Structure) -> dict[RuleEnergy, tuple[int, float]]:
    """The rules whose node a thing of this label can head: how many levels above it, and at what derivation energy."""
    rules: dict[RuleEnergy, tuple[int, float]] = {}
    level = {label: 0.0}
    for depth in range(_DEEPEST):
        reached = {
            rule: energy + rule.derivation(name)
            for name, energy in level.items()
            for rule in structure.by_anchor.get(name, ())
            if rule not in rules
        }
        rules |= {rule: (depth, energy) for rule, energy in reached.items()}
        level = {rule.label: energy for rule, energy in reached.items()}
    return rules
