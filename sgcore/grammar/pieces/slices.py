"""Pieces that are flush, as those of a sliced box are."""

from collections import defaultdict

import numpy as np

from sgcore.arrays import Ints
from sgcore.grammar.pieces import joints
from sgcore.grammar.pieces.atoms import HOPELESS, Atom, Bench, by_bulk

_MOST_SLICES = 8
_UNIONS_PER_LEAF = 6


def unions(bench: Bench) -> list[Atom]:
    """Every box that flush joints build of the leaves, in rounds: a union may be flush with what no half was."""
    log_odds, most = np.append(bench.log_odds[: joints.LOOSE], [-np.inf, -np.inf]), _UNIONS_PER_LEAF * len(bench.things)
    neighbours = defaultdict(set)
    for one, other in np.array([atom.leaves[0] for atom in bench.things])[bench.ends].T.tolist():
        neighbours[one].add(other)
        neighbours[other].add(one)
    pool, fresh = list(bench.things), len(bench.things)
    while fresh and len(pool) < most:
        boxes = bench.boxes(pool)
        ends = by_bulk(_adjoining(pool, fresh, neighbours), boxes)
        odds = log_odds[joints.kinds(boxes[ends[0]], boxes[ends[1]])]
        best = (-odds).argsort(stable=True)[: min((odds > HOPELESS).sum(), most)]
        joined = bench.joined([(pool[one], pool[other]) for one, other in ends[:, best].T], odds[best])
        known, cheapest_last = {atom.leaves for atom in pool}, sorted(joined, key=lambda atom: -atom.energy)
        new = {atom.leaves: atom for atom in cheapest_last if atom.leaves not in known}
        pool, fresh = [*pool, *new.values()], len(new)
    return pool[len(bench.things) :]


def _adjoining(pool: list[Atom], fresh: int, neighbours: dict[int, set[int]]) -> Ints:
    """(2, pairs): each of the pool's last `fresh` atoms, with the earlier ones that it touches."""
    holding: dict[int, list[int]] = defaultdict(list)
    pairs = []
    for index, atom in enumerate(pool):
        if index >= len(pool) - fresh:
            own = set(atom.leaves)
            beside = set().union(*(neighbours[leaf] for leaf in own)) - own
            for other in sorted({other for leaf in beside for other in holding[leaf]}):
                if len(own) + len(pool[other].leaves) <= _MOST_SLICES and own.isdisjoint(pool[other].leaves):
                    pairs.append((index, other))
        for leaf in atom.leaves:
            holding[leaf].append(index)
    return np.array(pairs, int).reshape(-1, 2).T
