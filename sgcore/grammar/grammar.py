"""A grammar: labels, rules, and the counts and samples from which its four kinds of probability follow."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sgcore.arrays import Floats
from sgcore.grammar.cardinality import Histograms
from sgcore.grammar.forest import Forest
from sgcore.grammar.sizes import Sizes

# Each object by its size alone; rooms of objects; rooms of groups of objects.
Method = Literal["shape", "flat", "hierarchy"]
# What measures best, or the slides' Gaussian geometry with T(x) on every term.
Terms = Literal["default", "slides"]


@dataclass(frozen=True, eq=False)
class Rule:
    """`label` → an anchor and any number of members. The anchor is the child that holds the bulkiest thing."""

    label: str
    is_object: bool  # its children are parts
    anchors: Mapping[str, int]  # derivation: how often each label was the anchor
    alone: int  # how often the anchor was the only child
    members: Histograms  # cardinality
    usual: Mapping[str, float]  # each member's mean count, anywhere in the rooms that use this rule
    outlines: Floats  # geometry: (4, M), of the nodes that used it
    relations: Floats  # space: (RELATION, R), from a member to its anchor
    related: tuple[str, ...]  # (R,): those members' labels

    @property
    def uses(self) -> int:
        return sum(self.anchors.values())


@dataclass(frozen=True, eq=False)
class RoomType:
    label: str
    rooms: int
    census: Histograms  # of terminals, however deep in the hierarchy


@dataclass(frozen=True, eq=False, repr=False)
class Grammar:
    method: Method
    terms: Terms
    terminals: tuple[str, ...]  # sorted: the labels of things that have no named parts
    nodes: Mapping[str, int]  # for every label, how many nodes had it
    top_level: Mapping[str, int]  # and how many of those were in no group
    room_types: tuple[RoomType, ...]
    rules: tuple[Rule, ...]
    sizes: Sizes
    forest: Forest | None  # None under the slides' terms
    chance_relations: Floats  # (RELATION, M), between two things of one room picked at random
    chance_joints: Floats  # (2, JOINT_KINDS): how often separate things meet so, on average and at most

    def __repr__(self) -> str:
        return (
            f"<Grammar ({self.method}): {len(self.nodes)} labels and {len(self.rules)} rules from {self.rooms} rooms>"
        )

    @property
    def rooms(self) -> int:
        return sum(kind.rooms for kind in self.room_types)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted(self.nodes))
