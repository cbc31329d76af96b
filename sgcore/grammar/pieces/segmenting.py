"""Choosing among the ways to join a room's pieces. Flush ones go first, since they say exactly how they fit."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sgcore.grammar.boxes import Boxes
from sgcore.grammar.cover import cheapest_cover
from sgcore.grammar.grammar import Grammar
from sgcore.grammar.marks import Leaves
from sgcore.grammar.pieces import clumps, slices
from sgcore.grammar.pieces.atoms import Atom, Bench

_DOUBT = 3.0  # rivals within so many nats are left to the parser


def segment(
    leaves: Boxes, regions: dict[int, int], hints: Sequence[Leaves], is_modelled: bool, grammar: Grammar
) -> tuple[list[Atom], list[Atom]]:
    """The likeliest things among the leaves that have a region, and near rivals to them. No thing spans two regions."""
    things, rivals = [Atom((leaf,)) for leaf in regions], list[Atom]()
    for propose in (slices.unions, partial(clumps.unions, hints=hints, is_modelled=is_modelled)):
        if len(things) > 1 and (unions := propose(Bench(leaves, regions, things, grammar))):
            pool = things + unions
            chosen = cheapest_cover([atom.leaves for atom in pool], np.array([atom.energy for atom in pool]))
            things = [pool[index] for index in chosen]
            rivals += [atom for atom in unions if -_DOUBT < atom.lead < 0]
    whole = set(things)
    doubtful = [part for atom in things if atom.lead < _DOUBT for part in atom.parts]
    return things, doubtful + [atom for atom in rivals if whole.issuperset(atom.parts)]
