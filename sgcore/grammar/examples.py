"""A labelled room as a tree to learn from: the file's own hierarchy, or else groups derived from its geometry."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sgcore.geometry.graph import WORLD
from sgcore.grammar.attachment import anchors_of, support_tree
from sgcore.grammar.boxes import Boxes
from sgcore.grammar.grammar import Method
from sgcore.grammar.marks import Leaves, Mark, marked_things, marks_of, whole_room
from sgcore.grammar.room import Room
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


def examples_of(scenes: Sequence[Scene], method: Method) -> list[Example]:
    rooms = [(scene, Room.of(scene), marks_of(scene)) for scene in scenes if scene.objects]
    roots = {whole_room(marks, room.is_shell) for _, room, marks in rooms}
    group_labels = {mark.group.label for *_, marks in rooms for mark in marks if mark not in roots}
    return [_example(*each, whole_room(each[2], each[1].is_shell, group_labels), method) for each in rooms]


def _example(scene: Scene, room: Room, marks: list[Mark], root: Mark | None, method: Method) -> Example:
    numbers, found = {item.name: index for index, item in enumerate(scene.objects)}, marked_things(scene, marks)
    pieces, labels = [thing.leaves for thing in found], [thing.label for thing in found]
    things = room.leaves.unions(pieces)
    rank, thing_of = (
        things.bulkiest_first().argsort(),
        {thing.group or thing.leaves[0]: i for i, thing in enumerate(found)},
    )

    def terminal(key: Group | int) -> list[Node]:
        return [Node(label, (thing_of[key],))] if (label := labels[thing_of[key]]) is not None else []

    def joined(label: str, children: list[Node], is_object: bool) -> Node:
        if len(children) == 1 and len(children[0].children) == 1:  # the parser takes one unary step at a time
            children = list(children[0].children)
        children.sort(key=lambda child: rank[child.things[0]])
        return Node(label, tuple(thing for child in children for thing in child.things), tuple(children), is_object)

    def read(member: Group | str) -> list[Node]:
        if isinstance(member, str):
            return terminal(numbers[member])
        if member in thing_of:
            return terminal(member)
        children = [node for inner in member.members for node in read(inner)]
        is_kept = method == "hierarchy" or (method == "flat" and member.is_object)
        if member.label is None or not children or not is_kept or (root and member is root.group):
            return children
        return [joined(member.label, children, member.is_object)]

    grouped = {leaf for mark in marks for leaf in mark.leaves}
    top = [node for group in scene.hierarchy for node in read(group)]
    top += [node for leaf in range(len(scene.objects)) if leaf not in grouped for node in terminal(leaf)]
    if method == "hierarchy" and all(node.is_object for node in top):
        is_shell = room.holds_shell(pieces)
        objects = [node for node in top if not is_shell[node.things[0]]]
        top = [node for node in top if is_shell[node.things[0]]] + _derived(objects, things, joined)
    return Example(room, pieces, things, labels, top, root.group.label if root else None)


def _derived(objects: list[Node], things: Boxes, joined: Callable[[str, list[Node], bool], Node]) -> list[Node]:
    """Each object that others are in, on or at becomes the anchor of a group, which is named after it."""
    boxes = things.unions([node.things for node in objects])
    anchors = anchors_of(boxes, support_tree(boxes))
    held: dict[int, list[Node]] = {index: [] for index in (*range(len(objects)), WORLD)}
    for index in boxes.bulkiest_first()[::-1]:
        node, members = objects[index], held[index]
        held[anchors[index]].append(joined(f"{node.label} area", [node, *members], False) if members else node)
    return held[WORLD]
