"""The least energy of a small room, from listing every hierarchy of the original grammar.

It shares the nodes' energies with the parser, and nothing of its search: no candidates, partial labels, beam or solver.
"""

import itertools
from collections import Counter
from functools import cache

import numpy as np

from sgcore.grammar import features
from sgcore.grammar.labelling import census_of
from sgcore.grammar.problem import Problem


def partitions(items):
    if not items:
        yield []
        return
    first, *rest = items
    for blocks in partitions(rest):
        yield [(first,), *blocks]
        for index, block in enumerate(blocks):
            yield [(first, *block), *blocks[:index], *blocks[index + 1 :]]


def least_energy(scene, grammar):
    """With how many hierarchies there are."""
    problem = Problem.of(scene, grammar)
    structure, place = problem.structure, list(problem.thing_of)  # the leaves, bulkiest first

    censuses = {kind: census_of(grammar, kind) for kind in grammar.room_types}

    @cache
    def outline(leaves):
        return tuple(features.outlines(problem.room.leaves.unions([sorted(leaves)]))[:, 0].tolist())

    def joined(leaves, children):
        (anchor, _, head, *_), members = children[0], children[1:]
        for rule in structure.by_anchor.get(anchor, ()):
            if (members or rule.rule.alone) and not (rule.is_object and not all(child[1] for child in children)):
                relations = sum(rule.relation(member[0], member[2], head) for member in members)
                own = rule.terms(anchor, [member[0] for member in members], relations, outline(leaves)).total
                terminals = sum((child[3] for child in children), ())
                yield rule.label, rule.is_object, head, terminals, own + sum(child[4] for child in children)

    @cache
    def nodes(leaves):
        """Every tree over the leaves: its label, whether it is an object, its head, its terminals and its energy."""
        found = [
            (label, True, index, (label,), problem.geometry[row, index] + atom.energy)
            for index, atom in enumerate(problem.atoms)
            for row, label in enumerate(grammar.terminals)
            if set(atom.leaves) == set(leaves) and problem.given[index] in (None, label)
        ]
        for blocks in partitions(leaves):
            for children in itertools.product(*map(nodes, blocks)) if len(blocks) > 1 else ():
                found += joined(leaves, children)
        return found + [node for child in found for node in joined(leaves, [child])]

    @cache
    def room_energy(terminals):
        counts = Counter(terminals)
        return min(
            np.log(grammar.rooms / kind.rooms)
            + sum(censuses[kind].energy(row, counts[label]) for row, label in enumerate(grammar.terminals))
            for kind in grammar.room_types
        )

    energies = [
        room_energy(tuple(sorted(label for child in children for label in child[3])))
        + sum(child[4] + structure.top_level(child[0]) for child in children)
        for blocks in partitions(tuple(place))
        for children in itertools.product(*map(nodes, blocks))
    ]
    return min(energies), len(energies)
