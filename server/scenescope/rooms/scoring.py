"""Scoring grammars on labelled rooms: by cross-validation, or one given grammar on rooms that it has not seen."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, get_args

import numpy as np

from scenescope.batch import Batch, Task, run_batch
from scenescope.errors import UserError
from scenescope.files import Location
from scenescope.progress import Progress, unheard
from scenescope.rooms import trials
from scenescope.rooms.grammars import AnyRoom, check_choices, check_teachable, open_grammar, rooms_of
from scenescope.rooms.room import Room
from scenescope.rooms.scores import GrammarScores, Verdict
from scenescope.rooms.tree import groups_in, leaves_in
from sgcore.arrays import Ints
from sgcore.grammar.grammar import Grammar, Method, Terms
from sgcore.grammar.learning import NothingLabelled, learn
from sgcore.grammar.parsing import parse
from sgcore.grammar.shell import is_shell_label
from sgcore.grammar.spelling import speller
from sgcore.scene import Scene


def evaluate_grammar(
    rooms: Iterable[AnyRoom] | Location,
    grammar: Grammar | Location | None = None,
    *,
    methods: Sequence[Method] = get_args(Method),
    terms: Terms = "default",
    folds: int = 5,
    families: Iterable[Iterable[str]] = (),
    cut: bool = False,
    jitter: float = 0.0,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = unheard,
) -> GrammarScores:
    """Labels, supports and groups are hidden from the parser; only the floor or shell is given.

    In the order of their paths, family i is tested in fold i % `folds`. Near copies are found and kept in one family;
    `families` joins further rooms, by name. With a `grammar` nothing is learned, and only its own labels are scored.
    """
    check_choices(methods, terms)
    opened = rooms_of(rooms)
    if all(room.sources for room in opened):
        opened.sort(key=lambda room: room.path)
    check_teachable(opened)
    generators = np.random.default_rng(seed).spawn(len(opened))
    tests = [trials.trial_of(r.scene, rng if cut else None, jitter) for r, rng in zip(opened, generators, strict=True)]
    if not any(test.things for test in tests):
        raise UserError("No object in these rooms has a label, so there is nothing to score against.")
    given = None if grammar is None else open_grammar(grammar)
    kin = np.arange(len(opened)) if given else _families(opened, families)
    if not given and min(folds, kin.max() + 1) < 2:
        cure = "--folds of 2 or more" if folds < 2 else "two or more that are not copies of each other, or --grammar"
        raise UserError(f"Cross-validation holds some rooms out. Give {cure}.")

    methods, tasks = [given.method] if given else list(dict.fromkeys(methods)), []
    for method, fold in itertools.product(methods, np.unique(kin % max(folds, 1))):
        is_held = kin % max(folds, 1) == fold
        training = [] if given else [room.scene for room in itertools.compress(opened, ~is_held)]
        held = {int(index): tests[index] for index in np.flatnonzero(is_held)}
        tasks.append(Task(method, partial(_verdicts, given or partial(learn, training, method, terms), held)))
    outcomes = run_batch(tasks, Batch(workers, scheduler), lambda done: progress("Scoring", done, len(tasks)))
    verdicts: dict[str, list[Verdict]] = {method: [] for method in methods}
    for outcome in outcomes:
        if outcome.problem:
            raise UserError(f"A fold of the method {outcome.name!r} failed: {outcome.problem}")
        verdicts[outcome.name] += map(Verdict._make, outcome.value)
    if given and not verdicts[given.method]:
        raise UserError("The grammar and these rooms have no label in common, so there is nothing to score.")
    used_folds = None if given else len(tasks) // len(methods)
    return GrammarScores([room.name for room in opened], int(kin.max()) + 1, used_folds, cut, verdicts)


def _families(rooms: Sequence[Room], named: Iterable[Iterable[str]]) -> Ints:
    numbers, found = (
        {room.name: index for index, room in enumerate(rooms)},
        trials.families_of([r.scene for r in rooms]),
    )
    pairs = [(room, found.tolist().index(family)) for room, family in enumerate(found)]
    for family in map(list, named):
        if unknown := [name for name in family if name not in numbers]:
            raise UserError(f"A family names {unknown[0]!r}, which is not one of the rooms. Use a file's stem.")
        pairs += itertools.pairwise(numbers[name] for name in family)
    return trials.joined(pairs, len(rooms))


def _verdicts(source: "Grammar | partial[Grammar]", held: dict[int, trials.Trial]) -> list[tuple[Any, ...]]:
    try:
        grammar = source if isinstance(source, Grammar) else source()
    except NothingLabelled:
        raise UserError("its training rooms have no labels. Leave out the rooms that have none.") from None
    spell = speller(grammar.labels)  # another data set spells the same label differently
    judged = (
        verdict for room, trial in held.items() for verdict in _judged(room, trial, parse(trial.scene, grammar).scene)
    )
    verdicts = [verdict._replace(truth=spell(verdict.truth) or "") for verdict in judged]
    return [tuple(verdict) for verdict in verdicts if source is not grammar or verdict.truth in grammar.nodes]


def _judged(room: int, trial: trials.Trial, parsed: Scene) -> Iterable[Verdict]:
    """A thing's label is that of most of its volume. It is recovered if it has all its own leaves and no others."""
    leaves = {item.name: item for item in parsed.objects}
    groups = {frozenset(leaves_in(group.members)): group for group in groups_in(parsed.hierarchy[0].members)}
    owner = {name: frozenset([name]) for name in leaves}
    for members, group in groups.items():
        if group.is_object and all(leaves[name].label == group.label for name in members):
            owner |= dict.fromkeys(members, members)
    for members, truth in trial.things.items():
        volumes = Counter[str]()
        for item in (leaves[name] for name in sorted(members)):
            volumes[str(item.label)] += np.prod(item.shape.size + 1e-3)
        label = volumes.most_common(1)[0][0]
        confidence = next(leaves[name].confidence for name in sorted(members) if leaves[name].label == label)
        yield Verdict(room, False, truth, label, owner[min(members)] == members, confidence or 0.0)
    for members, truth in trial.groups.items():
        if len(members) < len(leaves) - sum(is_shell_label(item.label) for item in trial.scene.objects):
            found = groups.get(members)
            yield Verdict(room, True, truth, found.label or "" if found else "", found is not None, 0.0)
