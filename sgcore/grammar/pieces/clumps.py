"""Pieces that only touch, as a modeller's legs and tops do."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sgcore.arrays import Floats, Ints
from sgcore.grammar.marks import Leaves
from sgcore.grammar.pieces import joints
from sgcore.grammar.pieces.atoms import HOPELESS, Atom, Bench, by_bulk

_WHOLE, _ODD = 5.5, 8.0  # a box less surprising than the first stands alone; one more so than the second hardly can
_BROKEN = 0.2  # a room is in pieces if more than this share of it is odd and touches something
_MODELLERS_WORD = 3.0  # nats for being a group that the file has


def unions(bench: Bench, hints: Sequence[Leaves], is_modelled: bool) -> list[Atom]:
    """The file's own groups, and clusters that grow from their smallest pieces."""
    odd = (bench.surprise(bench.things)[np.unique(bench.ends)] > _ODD).sum()
    is_broken = is_modelled or odd > _BROKEN * (len(bench.things) + 5)
    log_odds = max(float(bench.log_odds[joints.LOOSE]), 0.0 if is_broken else -np.inf)
    if log_odds < HOPELESS:
        return []
    groups = list(_holding_together(bench, hints))
    hinted = bench.joined(groups, np.array([log_odds + _MODELLERS_WORD / (len(parts) - 1) for parts in groups]), _WHOLE)
    pool = [hinted[index] for index in _no_larger_than_a_thing(bench, bench.boxes(hinted).size)]
    clusters = bench.things
    while pairs := _closest_pairs(bench, clusters):
        joined = bench.joined(pairs, np.full(len(pairs), log_odds), _WHOLE)
        absorbed = {part for pair in pairs for part in pair}
        pool, clusters = pool + joined, [atom for atom in clusters if atom not in absorbed] + joined
    return pool


def _holding_together(bench: Bench, hints: Sequence[Leaves]) -> Iterator[list[Atom]]:
    """Those whose joints link all but a few: a handle may hover, but chairs are not their table's."""
    owners = _owners(bench.things)
    links = csr_array((np.ones(bench.ends.shape[1]), bench.ends), [len(bench.things)] * 2)
    for inside in dict.fromkeys(tuple(sorted({owners[leaf] for leaf in hint if leaf in owners})) for hint in hints):
        if len(inside) > 1 and not np.ptp(bench.regions[list(inside)]):
            _, clusters = connected_components(links[list(inside)][:, list(inside)], directed=False)
            if np.bincount(clusters).max() > 0.7 * len(inside):
                yield [bench.things[index] for index in inside]


def _closest_pairs(bench: Bench, clusters: list[Atom]) -> list[tuple[Atom, Atom]]:
    """Pairs that are each other's best choice: small, adding little bulk, and not yet like whole things."""
    owners, boxes = _owners(clusters), bench.boxes(clusters)
    ends = np.unique(np.sort(np.array([owners[atom.leaves[0]] for atom in bench.things])[bench.ends], 0), axis=1)
    ends = by_bulk(ends[:, ends[0] != ends[1]], boxes)
    joined, (smaller, larger) = boxes.unions(ends.T.tolist()), ends
    wholeness = np.maximum(_WHOLE - bench.surprise(clusters), 0)
    costs = (
        0.4 * np.log(joined.bulk)
        + 0.1 * np.log(boxes.bulk[larger])
        + 1.8 * wholeness[smaller]
        + 0.6 * wholeness[larger]
    )
    allowed = _no_larger_than_a_thing(bench, joined.size)
    pairs, spoken_for = [], set[int]()
    for one, other in ends[:, allowed[costs[allowed].argsort(stable=True)]].T.tolist():
        if one not in spoken_for and other not in spoken_for:
            pairs.append((clusters[one], clusters[other]))
        spoken_for |= {one, other}
    return pairs


def _no_larger_than_a_thing(bench: Bench, sizes: Floats) -> Ints:
    largest = np.quantile(bench.sizes.outlines[:3], 0.97, 1, keepdims=True) + 0.5
    return np.flatnonzero((np.log(sizes) < largest).all(0))


def _owners(atoms: Sequence[Atom]) -> dict[int, int]:
    return {leaf: index for index, atom in enumerate(atoms) for leaf in atom.leaves}
