"""A labelled room as a tree to learn from: the file's own hierarchy, or else groups derived from its geometry."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sgcore.geometry.graph import WORLD
from sgcore.grammar.attachment import anchors_of, support_tree
from sgcore.grammar.boxes import Boxes, Room
from sgcore.grammar.grammar import Method
from sgcore.grammar.marks import Leaves, marked_things, marks_of, whole_room
from sgcore.scene import Group, Scene


@dataclass(frozen=True, eq=False)
class Node:
    label: str
    things: tuple[int, ...]  # its terminals; the first is its head, the bulkiest
    children: tuple["Node", ...] = ()  # the anchor first
    is_object: bool = True

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, eq=False)
class Example:
    room: Room
    pieces: list[Leaves]  # of each thing: an object, or a named part of one
    things: Boxes
    labels: list[str | None]  # a thing without one is only its neighbours' context
    top: list[Node]
    room_type: str | None

    def nodes(self) -> Iterator[Node]:
        return (node for top in self.top for node in top.walk())


def example_of(scene: Scene, method: Method) -> Example:
    room, marks = Room.of(scene), marks_of(scene)
    root = whole_room(scene, marks, set(np.flatnonzero(room.is_shell).tolist()))
    numbers, leaves = {item.name: index for index, item in enumerate(scene.objects)}, {m.group: m.leaves for m in marks}
    found = marked_things(scene, marks)
    pieces, labels = list(found), list(found.values())
    things = room.leaves.unions(pieces)
    rank, thing_of = things.bulkiest_first().argsort(), {members: index for index, members in enumerate(pieces)}

    def terminal(members: Leaves) -> list[Node]:
        return [Node(label, (thing_of[members],))] if (label := found[members]) is not None else []

    def joined(label: str, children: list[Node], is_object: bool) -> Node:
        if len(children) == 1 and len(children[0].children) == 1:  # the parser takes one unary step at a time
            children = list(children[0].children)
        children.sort(key=lambda child: rank[child.things[0]])
        return Node(label, tuple(thing for child in children for thing in child.things), tuple(children), is_object)

    def read(member: Group | str) -> list[Node]:
        if isinstance(member, str):
            return terminal((numbers[member],))
        members = leaves.get(member, ())
        if member.is_object and members in found:
            return terminal(members)
        children = [node for inner in member.members for node in read(inner)]
        is_kept = method == "hierarchy" or (method == "flat" and member.is_object)
        if member.label is None or not children or not is_kept or (root and member is root.group):
            return children
        return [joined(member.label, children, member.is_object)]

    grouped = {leaf for members in leaves.values() for leaf in members}
    top = [node for group in scene.hierarchy for node in read(group)]
    top += [node for leaf in range(len(scene.objects)) if leaf not in grouped for node in terminal((leaf,))]
    if method == "hierarchy" and all(node.is_object for node in top):
        is_shell = room.holds_shell(pieces)
        objects = [node for node in top if not is_shell[node.things[0]]]
        boxes = things.unions([node.things for node in objects])
        anchors = anchors_of(boxes, support_tree(boxes))
        held: dict[int, list[Node]] = {index: [] for index in (*range(len(objects)), WORLD)}
        for index in boxes.bulkiest_first()[::-1]:
            node, members = objects[index], held[index]
            held[anchors[index]].append(joined(f"{node.label} area", [node, *members], False) if members else node)
        top = [node for node in top if is_shell[node.things[0]]] + held[WORLD]
    return Example(room, pieces, things, labels, top, root.group.label if root else None)
