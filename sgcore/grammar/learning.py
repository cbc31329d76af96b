"""Learning a grammar from labelled rooms."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sgcore.arrays import Floats
from sgcore.grammar import features
from sgcore.grammar.boxes import Boxes
from sgcore.grammar.cardinality import histograms
from sgcore.grammar.examples import Example, Node, examples_of
from sgcore.grammar.forest import Forest
from sgcore.grammar.grammar import Grammar, Method, Rule, Terms
from sgcore.grammar.pieces import joints
from sgcore.grammar.room_types import room_types
from sgcore.grammar.sizes import Sizes
from sgcore.grammar.spelling import spelled_alike
from sgcore.scene import Scene

_CHANCE_PAIRS = 2000
_MOST_RELATIONS = 1500  # kept for one rule


class NothingLabelled(ValueError):
    """No object in the rooms has a label."""


def learn(rooms: Sequence[Scene], method: Method = "hierarchy", terms: Terms = "default") -> Grammar:
    """A room's own hierarchy is followed where it has one; elsewhere groups are derived and named after anchors."""
    examples = [example for example in examples_of(spelled_alike(rooms), method) if example.top]
    if not examples:
        raise NothingLabelled
    labelled = [[label for label in example.labels if label is not None] for example in examples]
    is_labelled = np.array([label is not None for example in examples for label in example.labels])
    names, labels = np.unique([label for room in labelled for label in room], return_inverse=True)
    terminals = tuple(names.tolist())
    things = Boxes.concatenate([example.things for example in examples])[is_labelled]
    origins = np.arange(len(examples)).repeat([len(room) for room in labelled])
    forest = None
    if terms == "default":
        forest = Forest.grow(np.hstack([_features(example, method) for example in examples])[:, is_labelled], labels)
    bulk = dict(zip(terminals, np.bincount(labels, things.bulk) / np.bincount(labels), strict=True))
    return Grammar(
        method,
        terms,
        terminals,
        nodes=Counter(node.label for example in examples for node in example.nodes()),
        top_level=Counter(node.label for example in examples for node in example.top),
        room_types=room_types([Counter(room) for room in labelled], [example.room_type for example in examples], bulk),
        rules=_rules(examples),
        sizes=Sizes.learn(features.outlines(things), labels, origins),
        forest=forest,
        chance_relations=_chance_relations(examples),
        chance_joints=joints.chance_rates([_without_shell(example) for example in examples]),
    )


def _without_shell(example: Example) -> Boxes:
    return example.things[~example.room.holds_shell(example.pieces)]


def _features(example: Example, method: Method) -> Floats:
    if method == "shape":
        return features.shape_features(example.things)
    is_own = np.eye(len(example.things), dtype=bool)[:, ~example.room.holds_shell(example.pieces)]
    return features.all_features(example.things, _without_shell(example), is_own, example.room.walls)


def _rules(examples: Sequence[Example]) -> tuple[Rule, ...]:
    uses: dict[tuple[str, bool], dict[Example, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for example in examples:
        for node in example.nodes():
            if node.children:
                uses[node.label, node.is_object][example].append(node)
    counts = {example: Counter(node.label for node in example.nodes()) for example in examples}
    return tuple(_rule(*key, uses[key], counts) for key in sorted(uses))


def _rule(label: str, is_object: bool, uses: dict[Example, list[Node]], counts: dict[Example, Counter[str]]) -> Rule:
    nodes = [node for some in uses.values() for node in some]
    members = histograms([Counter(child.label for child in node.children[1:]) for node in nodes])
    outlines, relations = [], []
    for example, some in uses.items():
        pairs = [(child.things[0], node.things[0]) for node in some for child in node.children[1:]]
        heads, anchors = np.array(pairs, int).reshape(-1, 2).T
        relations.append(features.relations(example.things[heads], example.things[anchors]))
        outlines.append(features.outlines(example.things.unions([node.things for node in some])))
    related = tuple(child.label for node in nodes for child in node.children[1:])
    kept = slice(None, None, len(related) // _MOST_RELATIONS + 1)
    return Rule(
        label,
        is_object,
        anchors=Counter(node.children[0].label for node in nodes),
        alone=sum(len(node.children) == 1 for node in nodes),
        members=members,
        usual={member: round(sum(counts[room][member] for room in uses) / len(uses), 3) for member in members},
        outlines=np.hstack(outlines).round(3),
        relations=np.hstack(relations)[:, kept].round(3),
        related=related[kept],
    )


def _chance_relations(examples: Sequence[Example]) -> Floats:
    rng = np.random.default_rng(0)
    relations: list[Floats] = [np.zeros((features.RELATION, 0))]
    for things in map(_without_shell, examples):
        if len(things) > 1:
            # Anchors are bulky, so chance must offer bulky ones too.
            count = _CHANCE_PAIRS // len(examples) + 1
            anchors = rng.choice(len(things), count, p=things.bulk / things.bulk.sum())
            members = (anchors + rng.integers(1, len(things), count)) % len(things)
            relations.append(features.relations(things[members], things[anchors]))
    return np.hstack(relations).round(3)
