"""Walking a room's hierarchy."""

from collections.abc import Iterable, Iterator

from sgcore.scene import Group, Scene

Member = Group | str


def groups_in(members: Iterable[Member]) -> Iterator[Group]:
    """Parents first."""
    for member in members:
        if isinstance(member, Group):
            yield member
            yield from groups_in(member.members)


def leaves_in(members: Iterable[Member]) -> Iterator[str]:
    for member in members:
        yield from leaves_in(member.members) if isinstance(member, Group) else [member]


def depth_of(members: Iterable[Member]) -> int:
    return max((1 + depth_of(member.members) for member in members if isinstance(member, Group)), default=0)


def tops_of(scene: Scene) -> tuple[Member, ...]:
    """The outermost groups, then the objects that are in none."""
    placed = set(leaves_in(scene.hierarchy))
    return (*scene.hierarchy, *(item.name for item in scene.objects if item.name not in placed))
