"""A grammar as a JSON file: counts and samples, and nothing that runs. docs/grammar.md describes the keys."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from scenescope import limits
from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import read_text
from scenescope.errors import UserError
from scenescope.files import replacing
from sgcore.arrays import Floats
from sgcore.grammar import features
from sgcore.grammar.forest import LEAF, Forest
from sgcore.grammar.grammar import Grammar, Method, RoomType, Rule, Terms
from sgcore.grammar.pieces.joints import JOINT_KINDS
from sgcore.grammar.sizes import KERNELS, Sizes

VERSION = 1

Count = Annotated[int, Field(ge=0, le=10**9)]
Seen = Annotated[int, Field(ge=1, le=10**9)]
Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Rate = Annotated[float, Field(ge=0, le=1e9)]
Row = Annotated[list[Number], Field(min_length=4, max_length=4)]  # an outline or a relation
Histogram = Annotated[list[Count], Field(min_length=1)]
JointRates = Annotated[list[Rate], Field(min_length=JOINT_KINDS, max_length=JOINT_KINDS)]


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Label(_Keys):
    nodes: Seen
    top_level: Count


class _RoomType(_Keys):
    label: str
    rooms: Seen
    census: dict[str, Histogram]


class _Rule(_Keys):
    label: str
    object: bool
    anchors: Annotated[dict[str, Seen], Field(min_length=1)]
    alone: Count
    members: dict[str, Histogram]
    usual: dict[str, Annotated[Rate, Field(gt=0)]]
    outlines: Annotated[list[Row], Field(min_length=1)]
    relations: list[tuple[str, Row]]


class _Terminal(_Keys):
    mixing: Annotated[list[Rate], Field(min_length=KERNELS, max_length=KERNELS)]
    examples: Annotated[list[tuple[Rate, Row]], Field(min_length=1)]


class _Tree(_Keys):
    features: Annotated[list[Annotated[int, Field(ge=LEAF, le=10**9)]], Field(min_length=1)]
    thresholds: list[Number]
    targets: list[Count]


class _File(_Keys):
    format: Literal["scenescope grammar"]
    version: Literal[1]
    method: Method
    terms: Terms
    labels: dict[str, _Label]
    room_types: Annotated[list[_RoomType], Field(min_length=1)]
    rules: list[_Rule]
    terminals: Annotated[dict[str, _Terminal], Field(min_length=1)]
    chance_relations: list[Row]
    chance_joints: tuple[JointRates, JointRates]
    forest: list[_Tree]

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        used = {label for rule in self.rules for label in (rule.label, *rule.anchors, *rule.members, *rule.usual)}
        if unknown := used.union(self.terminals) - self.labels.keys():
            raise ValueError(f"{min(unknown)!r} is used, but is not among the labels")
        described = features.SHAPE_FEATURES if self.method == "shape" else features.ALL_FEATURES
        for tree in self.forest:
            if not len(tree.features) == len(tree.thresholds) == len(tree.targets):
                raise ValueError("a tree's lists differ in length")
            is_leaf, targets = np.array(tree.features) == LEAF, np.array(tree.targets)
            leads_on = (targets > 0) & (np.arange(len(targets)) + targets < len(targets))
            if max(tree.features) >= described or not np.where(is_leaf, targets < len(self.terminals), leads_on).all():
                raise ValueError("a tree points outside itself")
        return self


def write_grammar(path: Path, grammar: Grammar) -> None:
    """With a line for each label, rule and tree, so that it can be read and compared."""
    sections = [f"{json.dumps(key)}: {_by_line(value)}" for key, value in _keys(grammar).items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_text("{\n" + ",\n".join(sections) + "\n}\n", "utf-8")


def read_grammar(path: Path, access: Access = UNRESTRICTED) -> Grammar:
    cure = "Make one with `scenescope grammar learn`."
    try:
        return _grammar(_File.model_validate_json(read_text(path, access, limits.GRAMMAR_BYTES)))
    except ValidationError as error:
        problems = {".".join(map(str, problem["loc"])): problem for problem in error.errors()}
    key, first = next(iter(problems.items()))
    if first["type"] == "json_invalid":
        raise UserError(f"{path}: this is not a whole grammar ({first['msg']}). {cure}")
    if "format" in problems or first["type"] == "model_type":
        raise UserError(f"{path}: this is not a grammar. {cure}")
    if (version := problems.get("version")) and version["type"] != "missing":
        raise UserError(f"{path}: this release reads version {VERSION}, not {version['input']!r}. Upgrade Scenescope.")
    problem = first["msg"].removeprefix("Value error, ")
    raise UserError(f"{path}: the grammar is damaged ({f'{key}: ' if key else ''}{problem}). {cure}")


def _by_line(value: Any) -> str:
    def compact(entry: object) -> str:
        return json.dumps(entry, separators=(",", ":"), ensure_ascii=False)

    if isinstance(value, Mapping):
        return "{\n" + ",\n".join(f" {compact(key)}: {compact(entry)}" for key, entry in value.items()) + "\n}"
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        return "[\n" + ",\n".join(f" {compact(entry)}" for entry in value) + "\n]"
    return compact(value)


def _keys(grammar: Grammar) -> dict[str, Any]:
    sizes = grammar.sizes
    weights = np.split(sizes.weights, sizes.counts.cumsum()[:-1])
    terminals = zip(grammar.terminals, sizes.mixing.T, weights, sizes.by_label(), strict=True)
    return {
        "format": "scenescope grammar",
        "version": VERSION,
        "method": grammar.method,
        "terms": grammar.terms,
        "labels": {k: {"nodes": grammar.nodes[k], "top_level": grammar.top_level.get(k, 0)} for k in grammar.labels},
        "room_types": [
            {"label": kind.label, "rooms": kind.rooms, "census": kind.census} for kind in grammar.room_types
        ],
        "rules": [
            {
                "label": rule.label,
                "object": rule.is_object,
                "anchors": rule.anchors,
                "alone": rule.alone,
                "members": rule.members,
                "usual": rule.usual,
                "outlines": rule.outlines.T.tolist(),
                "relations": list(zip(rule.related, rule.relations.T.tolist(), strict=True)),
            }
            for rule in grammar.rules
        ],
        "terminals": {
            label: {"mixing": mixing.tolist(), "examples": list(zip(own.tolist(), seen.T.tolist(), strict=True))}
            for label, mixing, own, seen in terminals
        },
        "chance_relations": grammar.chance_relations.T.tolist(),
        "chance_joints": grammar.chance_joints.tolist(),
        "forest": [
            dict(zip(_Tree.model_fields, (array.tolist() for array in tree), strict=True))
            for tree in (grammar.forest.trees() if grammar.forest else ())
        ],
    }


def _grammar(file: _File) -> Grammar:
    file.terminals = dict(sorted(file.terminals.items()))  # as the trees number them, even if a tool reordered the keys
    examples = [example for terminal in file.terminals.values() for example in terminal.examples]
    trees = [(np.array(tree.features), np.array(tree.thresholds), np.array(tree.targets)) for tree in file.forest]
    return Grammar(
        file.method,
        file.terms,
        tuple(file.terminals),
        nodes={label: counts.nodes for label, counts in file.labels.items()},
        top_level={label: counts.top_level for label, counts in file.labels.items()},
        room_types=tuple(RoomType(kind.label, kind.rooms, kind.census) for kind in file.room_types),
        rules=tuple(map(_rule, file.rules)),
        sizes=Sizes(
            _columns([outline for _, outline in examples]),
            np.array([len(terminal.examples) for terminal in file.terminals.values()]),
            np.array([weight for weight, _ in examples]),
            np.array([terminal.mixing for terminal in file.terminals.values()]).T,
        ),
        forest=Forest.of(trees) if trees else None,
        chance_relations=_columns(file.chance_relations),
        chance_joints=np.array(file.chance_joints),
    )


def _rule(keys: _Rule) -> Rule:
    related, relations = tuple(label for label, _ in keys.relations), _columns([row for _, row in keys.relations])
    counts = keys.anchors, keys.alone, keys.members, keys.usual
    return Rule(keys.label, keys.object, *counts, _columns(keys.outlines), relations, related)


def _columns(rows: list[list[float]]) -> Floats:
    return np.array(rows).reshape(-1, 4).T.copy()
