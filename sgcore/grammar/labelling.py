"""The geometry energy of each atom under each terminal label, and the room's census of those labels."""

from collections.abc import Sequence

import numpy as np

from sgcore.arrays import Floats, log_sum_exp
from sgcore.grammar import features
from sgcore.grammar.boxes import Boxes
from sgcore.grammar.cardinality import Cardinality
from sgcore.grammar.grammar import Grammar, RoomType
from sgcore.grammar.marks import Leaves
from sgcore.grammar.room import Room
from sgcore.model.densities import log_normal

# The forest's votes are too even, and it has seen the sizes and the labels' frequencies as well.
_FOREST, _SIZES, _FREQUENCY = 1.5, 0.35, -0.2
_NO_VOTE = 0.002


def geometry_energies(
    grammar: Grammar, room: Room, atoms: Sequence[Leaves], boxes: Boxes, things: int, log_densities: Floats
) -> Floats:
    """(terminals, atoms): −log of a label's probability for a box, over that label's mean count in a room.

    The first atoms are the room's `things`, and every atom's neighbours. `log_densities` are those of the sizes.
    """
    log_counts = np.log(grammar.sizes.counts)[:, None]
    if grammar.forest is None:
        outlines = features.outlines(boxes)
        scores = np.array([log_gaussian(outlines, seen) for seen in grammar.sizes.by_label()]) + log_counts
    else:
        is_shape = grammar.method == "shape"
        described = features.shape_features(boxes) if is_shape else _in_context(room, boxes, atoms, atoms[:things])
        votes = grammar.forest.votes(described, len(grammar.terminals))
        scores = _FOREST * np.log(votes + _NO_VOTE) + _SIZES * log_densities + _FREQUENCY * log_counts
    return log_sum_exp(scores, 0) - scores + np.log(mean_counts(grammar))[:, None]


def log_gaussian(outlines: Floats, seen: Floats) -> Floats:
    """Axis by axis, and wide where few have been seen."""
    variances = (seen.var(1) * seen.shape[1] + 0.15) / seen.shape[1] + 0.002
    return log_normal((outlines - seen.mean(1)[:, None]) ** 2, np.sqrt(variances)[:, None], 1).sum(0)


def mean_counts(grammar: Grammar) -> Floats:
    return grammar.sizes.counts / grammar.rooms


def census_of(grammar: Grammar, kind: RoomType) -> Cardinality:
    if grammar.method == "shape":  # Poisson counts, under which each thing is labelled for itself
        return Cardinality.poisson(mean_counts(grammar))
    return Cardinality.of(kind.census, kind.rooms, grammar.terminals, mean_counts(grammar) / 2 + 0.01)


def rough_energy(grammar: Grammar, kind: RoomType, geometry: Floats) -> float:
    """Of the things in a room of this type, were their labels independent: enough to rule most types out."""
    held = [kind.census.get(label, [0]) for label in grammar.terminals]
    means = (np.array([np.arange(len(counts)) @ counts for counts in held]) + mean_counts(grammar)) / (kind.rooms + 1)
    return float(-log_sum_exp(np.log(means / means.sum())[:, None] - geometry, 0).sum() - np.log(kind.rooms))


def _in_context(room: Room, boxes: Boxes, atoms: Sequence[Leaves], things: Sequence[Leaves]) -> Floats:
    neighbours = [leaves for leaves, is_shell in zip(things, room.holds_shell(things), strict=True) if not is_shell]
    owners = np.full(len(room.leaves), -1)
    for index, leaves in enumerate(neighbours):
        owners[list(leaves)] = index
    is_own = np.zeros((len(atoms), len(neighbours) + 1), bool)
    for row, leaves in zip(is_own, atoms, strict=True):
        row[owners[list(leaves)]] = True
    return features.all_features(boxes, room.leaves.unions(neighbours), is_own[:, :-1], room.walls)
