"""How sure a parse is of each node's label: its share among the labels that it could have, all else as it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from sgcore.arrays import softmax
from sgcore.grammar.chart import Item
from sgcore.grammar.energy import Production
from sgcore.grammar.problem import Problem
from sgcore.grammar.search import Solution

_CONTENDERS = 5
_TEMPERATURE = 1.35  # the forest, the census and the groups have all seen the same neighbours
# A box whose density under a label is as low as this is as likely to be something that no example showed.
_LOG_NOVEL = np.log(0.002)


@dataclass(frozen=True, eq=False)
class Judge:
    problem: Problem
    solution: Solution

    def shares(self, item: Item, parent: Item | None) -> dict[str, float]:
        """They may add up to less than one: the rest is for there being no such node, or no label that fits."""
        return self._of_group(item, parent) if item.children else self._of_terminal(item, parent)

    def _of_terminal(self, item: Item, parent: Item | None) -> dict[str, float]:
        problem, terminals = self.problem, self.problem.grammar.terminals
        is_free = problem.given[item.head] is None
        energies = (self.solution.outlooks if is_free else problem.geometry)[:, item.head]
        labels = [terminals[index] for index in energies.argsort()[:_CONTENDERS]]
        labels += [item.label] if item.label in terminals and item.label not in labels else []
        rows = [terminals.index(label) for label in labels]
        shares = softmax(-(energies[rows] + [self._in_place(item, label, parent) for label in labels]) / _TEMPERATURE)
        shares *= expit(problem.log_size_densities[rows, item.head] - _LOG_NOVEL) * expit(problem.atoms[item.head].lead)
        return dict(zip(labels, shares.tolist(), strict=True))

    def _of_group(self, item: Item, parent: Item | None) -> dict[str, float]:
        energies: dict[str | None, float] = {}
        for other in (item, *self.solution.chart.over(item.leaves)):
            if other.children and other not in item.children and other.is_object == item.is_object:
                energy = other.outlook + self._in_place(item, other.label, parent)
                energies[other.label] = min(energy, energies.get(other.label, np.inf))
        if item.pin is None:
            anchor, *members = item.children
            freed = sum(self.problem.structure.top_level(member.label) for member in members)
            energies[None] = item.outlook - item.terms.total + freed + self._in_place(item, anchor.label, parent)
        shares = softmax(-np.array(list(energies.values())) / self.problem.structure.weight)
        return {label: float(share) for label, share in zip(energies, shares, strict=True) if label is not None}

    def _in_place(self, item: Item, label: str, parent: Item | None) -> float:
        """The least energy of the node above, were `item` labelled so. It may then leave, or break that node up."""
        structure = self.problem.structure
        if parent is None or parent.rule is None:
            return structure.top_level(label)
        anchor, members = parent.children[0], [(child.label, child.head) for child in parent.children[1:]]
        if item is anchor:
            rules: Sequence[Production] = [parent.rule] if parent.pin else structure.by_anchor.get(label, ())
            kept = [_energy(rule, label, anchor.head, members, parent) for rule in rules]
            broken = sum(map(structure.top_level, (label, *(name for name, _ in members))))
            broken -= structure.top_level(parent.label)
        else:
            members.remove((item.label, item.head))
            kept = [_energy(parent.rule, anchor.label, anchor.head, [*members, (label, item.head)], parent)]
            broken = _energy(parent.rule, anchor.label, anchor.head, members, parent) + structure.top_level(label)
        return min(kept if parent.pin else [*kept, broken])


def _energy(rule: Production, anchor: str, head: int, members: list[tuple[str, int]], node: Item) -> float:
    relations = sum(rule.relation(label, member, head) for label, member in members)
    return rule.terms(anchor, [label for label, _ in members], relations, node.outline).total
