"""Sets of leaves that may be one thing, and the energy of joining them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats, Ints
from sgcore.grammar.boxes import Boxes
from sgcore.grammar.grammar import Grammar
from sgcore.grammar.marks import Leaves
from sgcore.grammar.pieces import joints

HOPELESS = -8.0  # log odds of a joint that no gain in familiarity outweighs
_FAMILIARITY = 0.6  # the weight of a box's surprise


@dataclass(frozen=True, eq=False)
class Atom:
    leaves: Leaves
    energy: float = 0.0  # against their being separate things
    parts: tuple["Atom", ...] = ()  # what it was joined from

    @staticmethod
    def joining(parts: Sequence["Atom"], energy: float = 0.0) -> "Atom":
        leaves = tuple(sorted(leaf for part in parts for leaf in part.leaves))
        return Atom(leaves, energy + sum(part.energy for part in parts), tuple(parts))

    @property
    def lead(self) -> float:
        """By how much it beats its parts."""
        return sum(part.energy for part in self.parts) - self.energy if self.parts else np.inf


class Bench:
    """Things that wait to be joined, and the joints between those of one region."""

    def __init__(self, leaves: Boxes, regions: dict[int, int], things: list[Atom], grammar: Grammar) -> None:
        self.leaves, self.things, self.sizes = leaves, things, grammar.sizes
        self.regions = np.array([regions[atom.leaves[0]] for atom in things])
        boxes = self.boxes(things)
        smaller, larger, kinds = joints.touching(boxes)
        may_join = self.regions[smaller] == self.regions[larger]
        self.ends: Ints = np.array([smaller, larger])[:, may_join]
        found = joints.census(boxes, self.ends[0], self.ends[1], kinds[may_join])
        self.log_odds = joints.log_odds(found, len(things), grammar.chance_joints)
        self._surprises: dict[Leaves, float] = {}

    def boxes(self, atoms: Sequence[Atom]) -> Boxes:
        return self.leaves.unions([atom.leaves for atom in atoms])

    def surprise(self, atoms: Sequence[Atom]) -> Floats:
        """How little each one's size is that of a whole thing."""
        unmet = {atom.leaves: atom for atom in atoms if atom.leaves not in self._surprises}
        surprises = self.sizes.surprise(np.log(self.boxes(list(unmet.values())).size))
        self._surprises.update(zip(unmet, surprises.tolist(), strict=True))
        return np.array([self._surprises[atom.leaves] for atom in atoms])

    def joined(self, groups: Sequence[Sequence[Atom]], log_odds: Floats, usual_surprise: float = 0.0) -> list[Atom]:
        """Joining gains each joint's odds, and whatever the union is more like a whole thing than its parts are."""
        unions = [Atom.joining(parts) for parts in groups]
        self.surprise([atom for union in unions for atom in (union, *union.parts)])

        def energy(union: Atom, odds: float) -> float:
            relief = sum(self._surprises[part.leaves] for part in union.parts) - self._surprises[union.leaves]
            return (len(union.parts) - 1) * (_FAMILIARITY * usual_surprise - odds) - _FAMILIARITY * relief

        return [Atom.joining(u.parts, energy(u, odds)) for u, odds in zip(unions, log_odds.tolist(), strict=True)]


def by_bulk(ends: Ints, boxes: Boxes) -> Ints:
    """(2, pairs), with the smaller box of each pair first."""
    return np.take_along_axis(ends, boxes.bulk[ends].argsort(0), 0)
