"""The groups that a scene's file has, as sets of leaves."""

from dataclasses import dataclass

from sgcore.scene import Group, Scene

Leaves = tuple[int, ...]  # indices of a scene's objects, in order


@dataclass(frozen=True, eq=False)
class Mark:
    group: Group
    leaves: Leaves

    @property
    def is_pinned(self) -> bool:
        """Someone has said what it is. Other groups, such as a modeller's, are only hints."""
        return self.group.label is not None or self.group.is_object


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


def whole_room(scene: Scene, marks: list[Mark], shell: set[int]) -> Mark | None:
    """The outermost labelled group, if it holds everything but the shell: its label is the room's type."""
    outermost = next((mark for mark in reversed(marks) if mark.is_pinned), None)
    if outermost and not outermost.group.is_object and len(shell.union(outermost.leaves)) == len(scene.objects):
        return outermost
    return None


def marked_things(scene: Scene, marks: list[Mark]) -> dict[Leaves, str | None]:
    """With their labels. An object whose leaves have no names of their own is one thing, as is any other leaf."""
    owners: list[tuple[Leaves, str | None]] = [((index,), item.label) for index, item in enumerate(scene.objects)]
    for mark in marks:
        inner = {owners[leaf][1] for leaf in mark.leaves} - {None}
        named = inner | {mark.group.label} - {None}
        if mark.group.is_object and len(named) <= 1:
            for leaf in mark.leaves:
                owners[leaf] = (mark.leaves, next(iter(named), None))
    return dict(owners)
