"""Parsing a room: from unlabelled parts to labelled objects in a hierarchy, with the reasons."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from sgcore.arrays import softmax
from sgcore.grammar.chart import Beam, Item
from sgcore.grammar.confidence import Judge
from sgcore.grammar.energy import Terms
from sgcore.grammar.grammar import Grammar
from sgcore.grammar.labelling import rough_energy
from sgcore.grammar.marks import is_pinned, marks_of
from sgcore.grammar.problem import Problem
from sgcore.grammar.search import Progress, Solution, search
from sgcore.grammar.spelling import labels_by_name, relabelled, speller
from sgcore.scene import Group, Scene

_RIVALS = 3
_SMALL_ROOM = 20
_SHELL_CONFIDENCE = 0.9  # nominal: a wall is named by a rule of thumb, which has no probability


@dataclass(frozen=True, eq=False)
class Parse:
    scene: Scene  # with a label on every object, and the hierarchy
    energy: float
    terms: dict[str, Terms]  # by the names of groups and objects; they add up to the energy
    rivals: dict[str, dict[str, float]]  # the next likeliest labels, by the same names
    scale: float = 1.0  # how many times larger than the grammar's rooms this one was taken to be modelled


def parse(scene: Scene, grammar: Grammar, progress: Progress = lambda *_: None, beam: Beam = Beam()) -> Parse:  # noqa: B008
    """Labels that the scene has are kept, and so are its labelled groups and its objects of several parts."""
    if not scene.objects:
        return Parse(scene, 0.0, {}, {})
    progress("Joining parts", 0, 0)
    typed, spell = labels_by_name(scene), speller([*grammar.labels, *(kind.label for kind in grammar.room_types)])
    scene = relabelled(scene, lambda _, label: spell(label))
    problem = Problem.of(scene, grammar)
    progress("Labelling", 0, 0)
    named = [kind for kind in grammar.room_types if problem.root and kind.label == problem.root.group.label]
    rough = {kind: rough_energy(grammar, kind, problem.allowed[:, problem.counted]) for kind in grammar.room_types}
    doubt = beam.margin * (3 if problem.things <= _SMALL_ROOM else 0.5)  # each type is a search of its own
    kinds = named or [kind for kind, energy in rough.items() if energy <= min(rough.values()) + doubt]
    solutions = sorted((search(problem, kind, beam, progress) for kind in kinds), key=lambda found: found.energy)
    parsed = _Writer(scene, problem, solutions).parse()
    return replace(parsed, scene=relabelled(parsed.scene, typed.get))


@dataclass(eq=False)
class _Writer:
    """Turns the best solution's items back into a scene."""

    scene: Scene
    problem: Problem
    solutions: list[Solution]
    terms: dict[str, Terms] = field(default_factory=dict)
    rivals: dict[str, dict[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        problem = self.problem
        self.objects, self.best = list(self.scene.objects), self.solutions[0]
        self.judge = Judge(problem, self.best)
        self.hinted = {mark.leaves: mark.group.name for mark in problem.hints}
        self.taken = {item.name for item in self.objects} | {mark.group.name for mark in marks_of(self.scene)}
        self.numbers = Counter[str]()

    def parse(self) -> Parse:
        best, root = self.best, self.problem.root
        within = self.problem.mask(root.leaves) if root else -1
        members = {item: self._member(item)[0] for item in sorted(best.children, key=lambda item: item.head)}
        inside = tuple(member for item, member in members.items() if item.leaves & within)
        shares = softmax(-np.array([solution.energy for solution in self.solutions]))
        kinds = {solution.kind.label: float(share) for solution, share in zip(self.solutions, shares, strict=True)}
        top = (
            replace(root.group, members=inside) if root else self._group(best.kind.label, (), inside, False, shares[0])
        )
        self._explain(top.name, top.label, best.terms, kinds)
        outside = [member for item, member in members.items() if not item.leaves & within and isinstance(member, Group)]
        parsed = replace(self.scene, objects=tuple(self.objects), hierarchy=(top, *outside))
        return Parse(parsed, best.energy, self.terms, self.rivals, self.problem.room.scale)

    def _member(self, item: Item, parent: Item | None = None) -> tuple[Group | str, float]:
        """With the confidence in its label, which a pinned one has in full."""
        leaves, shares = self.problem.leaves(item.leaves), self.judge.shares(item, parent)
        if item.children:
            members, confidences = zip(*(self._member(child, item) for child in item.children), strict=True)
            confidence = shares[item.label] * confidences[0]
        else:
            is_free = self.problem.given[item.head] is None
            confidence = shares[item.label] if is_free else 1.0
            names = tuple(self.objects[leaf].name for leaf in leaves)
            members = _as_given(item.pin, item.label, confidence) if item.pin else names
            for leaf in leaves:
                if self.objects[leaf].label is None:
                    stated = _rounded(confidence if item.pin or is_free else _SHELL_CONFIDENCE)
                    self.objects[leaf] = replace(self.objects[leaf], label=item.label, confidence=stated)
        member: Group | str
        if item.pin is not None:
            member = _labelled(replace(item.pin, members=members), item.label, confidence)
            confidence = confidence if item.pin.label is None else 1.0
        elif item.children or len(leaves) > 1:
            member = self._group(item.label, leaves, members, item.is_object, confidence)
        else:
            member = members[0]
        self._explain(member if isinstance(member, str) else member.name, item.label, item.terms, shares)
        return member, confidence

    def _group(
        self, label: str, leaves: tuple[int, ...], members: tuple[Group | str, ...], is_object: bool, confidence: float
    ) -> Group:
        """It takes the name of the file's own group of these leaves, if there is one."""
        if (name := self.hinted.pop(leaves, None)) is None:
            while name is None or name in self.taken:
                self.numbers[label] += 1
                name = f"{label} {self.numbers[label]}"
            self.taken.add(name)
        return Group(name, label, members, is_object, _rounded(confidence))

    def _explain(self, name: str, label: str | None, terms: Terms, shares: dict[str, float]) -> None:
        others = sorted(shares.keys() - {label}, key=lambda other: (-shares[other], other))[:_RIVALS]
        self.terms[name] = terms
        self.rivals[name] = {other: _rounded(shares[other]) for other in others if shares[other] >= 0.005}


def _as_given(thing: Group, label: str, confidence: float) -> tuple[Group | str, ...]:
    """The pieces of one thing, in whatever groups the user has put them."""
    members: list[Group | str] = []
    for member in thing.members:
        if isinstance(member, str):
            members.append(member)
        elif not (inner := _as_given(member, label, confidence)) or not is_pinned(member):
            members += inner
        else:
            members.append(_labelled(replace(member, members=inner), label, confidence))
    return tuple(members)


def _labelled(group: Group, label: str, confidence: float) -> Group:
    return group if group.label is not None else replace(group, label=label, confidence=_rounded(confidence))


def _rounded(confidence: float) -> float:
    return round(float(confidence), 3)
