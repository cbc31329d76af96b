"""The hierarchy of least energy, for one type of room.

Below the root the energy is context-free, and the chart minimises it. The root's census counts terminals at every
depth, so the chart is steered by what the census is expected to charge, and the root's children are then chosen
from it exactly.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from sgcore.arrays import Floats
from sgcore.grammar import candidates, features
from sgcore.grammar.cardinality import Cardinality
from sgcore.grammar.chart import Beam, Chart, Item
from sgcore.grammar.cover import cheapest_counted_cover, cheapest_cover
from sgcore.grammar.energy import Terms
from sgcore.grammar.grammar import RoomType
from sgcore.grammar.labelling import census_of
from sgcore.grammar.problem import Problem

Progress = Callable[[str, int, int], object]
_MOST_COUNTED = 2500  # items; with more, exact counts can take minutes, and the census's expected charge stands
_LARGEST_GROUP = 60  # things; a user's own groups may be of any size


@dataclass(frozen=True, eq=False)
class Solution:
    kind: RoomType
    children: list[Item]
    terms: Terms  # the root's own
    outlooks: Floats  # (terminals, atoms): each label's energy for each atom, given all the others
    chart: Chart

    @property
    def energy(self) -> float:
        return self.terms.total + sum(item.energy for item in self.children)


def search(problem: Problem, kind: RoomType, beam: Beam, progress: Progress) -> Solution:
    grammar, structure, census = problem.grammar, problem.structure, census_of(problem.grammar, kind)
    prices = np.zeros((len(grammar.terminals), problem.things))
    prices[:, problem.counted] = census.prices(problem.allowed[:, problem.counted])
    outlooks = problem.allowed + prices[:, [problem.thing_of[atom.leaves[0]] for atom in problem.atoms]]
    chart = Chart(structure, beam)
    chart.add(_terminals(problem, outlooks, beam))
    offered = Counter(item.label for item in chart.items())
    _fill(problem, chart, progress)

    progress("Choosing the hierarchy", 0, 0)
    chosen = _children_of_root(problem, chart.items(), census, offered)
    counts = Counter(label for item in chosen for label in item.terminals)
    terms = Terms(
        derivation=float(np.log(grammar.rooms / kind.rooms)) + sum(structure.top_level(item.label) for item in chosen),
        cardinality=sum(census.energy(column, counts[label]) for column, label in enumerate(grammar.terminals)),
        t=max(len(chosen) - 1, 1),
    )
    return Solution(kind, chosen, terms, outlooks, chart)


def _children_of_root(problem: Problem, items: list[Item], census: Cardinality, offered: Counter[str]) -> list[Item]:
    top_level = problem.structure.top_level
    if len(items) > _MOST_COUNTED:
        dearest_first = sorted(items, key=lambda item: -item.outlook - top_level(item.label))
        items = list({item.leaves: item for item in dearest_first}.values())
        outlooks = np.array([item.outlook + top_level(item.label) for item in items])
        return [items[index] for index in cheapest_cover([problem.leaves(item.leaves) for item in items], outlooks)]
    columns = {label: index for index, label in enumerate(problem.grammar.terminals)}
    brought = [[columns[label] for label in item.terminals if label in columns] for item in items]
    energies = np.array([item.energy + top_level(item.label) for item in items])
    sets, most = [problem.leaves(item.leaves) for item in items], np.array([offered[label] for label in columns])
    return [items[index] for index in cheapest_counted_cover(sets, energies, brought, census, most)]


def _terminals(problem: Problem, outlooks: Floats, beam: Beam) -> Iterator[Item]:
    terminals = problem.grammar.terminals
    least = outlooks.min(0)
    costs = least + [atom.energy for atom in problem.atoms]
    per_leaf = {leaf: costs[thing] / len(problem.atoms[thing].leaves) for leaf, thing in problem.thing_of.items()}
    for index, (atom, given) in enumerate(zip(problem.atoms, problem.given, strict=True)):
        if given is not None and given not in terminals:
            options = [(given, 0.0, least[index])]
        else:
            best = outlooks[:, index].argsort(stable=True)[: beam.width if given is None else 1]
            best = best[outlooks[best, index] <= least[index] + beam.margin]
            options = [(terminals[label], problem.geometry[label, index], outlooks[label, index]) for label in best]
        mask, baseline = problem.mask(atom.leaves), sum(per_leaf[leaf] for leaf in atom.leaves) - atom.energy
        for label, geometry, outlook in options:
            terms = Terms(geometry=float(geometry), spatial=atom.energy, t=max(len(atom.leaves) - 1, 1))
            yield Item(mask, label, True, index, (label,), terms, terms.total, float(outlook - baseline))


def _fill(problem: Problem, chart: Chart, progress: Progress) -> None:
    """Smaller sets first, so that every child is there before its parent."""
    structure = problem.structure
    masks = [problem.mask(atom.leaves) for atom in problem.atoms]
    likeliest = [min(chart.over(mask), key=lambda item: item.outlook) for mask in masks[: problem.things]]
    pinned = [(problem.mask(mark.leaves), mark.group) for mark in problem.pins]
    sets = {mask for mask, _ in pinned}
    if structure.rules:
        progress("Proposing groups", 0, 0)
        proposed = {sum(masks[thing] for thing in things) for things in _proposals(problem, likeliest)}
        fixed = sets | ({problem.mask(problem.root.leaves)} if problem.root else set())
        sets |= {mask for mask in proposed.union(masks) if all((mask & pin) in (0, mask, pin) for pin in fixed)}
    ordered = sorted(sets, key=lambda mask: (mask.bit_count(), mask))
    members = [problem.leaves(mask) for mask in ordered]
    outlines = list(map(tuple, features.outlines(problem.room.leaves.unions(members)).T.tolist()))
    for done, (mask, leaves) in enumerate(zip(ordered, members, strict=True)):
        progress("Parsing groups", done, len(ordered))
        things = {problem.thing_of[leaf] for leaf in leaves}
        chart.fill(mask, outlines[done], sum(structure.top_level(likeliest[thing].label) for thing in things))
        for group in (group for pin, group in pinned if pin == mask):
            chart.pin(group, mask, outlines[done])


def _proposals(problem: Problem, likeliest: list[Item]) -> Iterator[set[int]]:
    boxes = problem.structure.atoms[: problem.things]
    attracted = candidates.by_attraction(boxes, [item.label for item in likeliest], problem.structure)
    proposals = [*problem.proposals, *map(set, attracted)]
    return (things for things in proposals if len(things) <= _LARGEST_GROUP)
