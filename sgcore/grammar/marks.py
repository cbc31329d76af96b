"""The groups that a scene's file has, as sets of leaves."""

from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sgcore.arrays import Bools
from sgcore.scene import Group, Scene

Leaves = tuple[int, ...]  # indices of a scene's objects, in order


@dataclass(frozen=True, eq=False)
class Mark:
    group: Group
    leaves: Leaves

    @property
    def is_pinned(self) -> bool:
        return is_pinned(self.group)


def is_pinned(group: Group) -> bool:
    """Someone has said what it is. Other groups, such as a modeller's, are only hints."""
    return group.label is not None or group.is_object


def pinned_within(group: Group) -> list[Group]:
    inner = [member for member in group.members if isinstance(member, Group)]
    return [*filter(is_pinned, inner), *(deeper for member in inner for deeper in pinned_within(member))]


def marks_of(scene: Scene) -> list[Mark]:
    """Every group after those inside it."""
    numbers, marks = {item.name: index for index, item in enumerate(scene.objects)}, []

    def visit(member: Group | str) -> Leaves:
        if isinstance(member, str):
            return (numbers[member],)
        if leaves := tuple(sorted(leaf for inner in member.members for leaf in visit(inner))):
            marks.append(Mark(member, leaves))
        return leaves

    for group in scene.hierarchy:
        visit(group)
    return marks


def whole_room(marks: list[Mark], is_shell: Bools, group_labels: Container[str | None] = ()) -> Mark | None:
    """The group that holds everything but the shell, unless other rooms have its label on a mere group."""
    outermost = next((mark for mark in reversed(marks) if mark.is_pinned), None)
    if outermost is None or outermost.group.is_object or outermost.group.label in group_labels:
        return None
    return outermost if np.delete(is_shell, outermost.leaves).all() else None


class Thing(NamedTuple):
    leaves: Leaves
    label: str | None
    group: Group | None = None  # that makes it one


def marked_things(scene: Scene, marks: list[Mark]) -> list[Thing]:
    """An object whose leaves have no names of their own is one thing, as is any other leaf."""
    owners = [Thing((index,), item.label) for index, item in enumerate(scene.objects)]
    for mark in marks:
        named = {mark.group.label, *(owners[leaf].label for leaf in mark.leaves)} - {None}
        if mark.group.is_object and len(named) <= 1:
            thing = Thing(mark.leaves, next(iter(named), None), mark.group)
            for leaf in mark.leaves:
                owners[leaf] = thing
    return [thing for leaf, thing in enumerate(owners) if leaf == thing.leaves[0]]
