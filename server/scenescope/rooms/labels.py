"""A room's labels and hierarchy apart from its geometry: what the page edits, and the file that it keeps them in."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import read_mapping
from scenescope.errors import UserError
from scenescope.files import replacing
from scenescope.formats.scene_schema import File, Name, Number, Share
from scenescope.rooms.tree import Member, depth_of, groups_in, tops_of
from sgcore.scene import Group, Scene

VERSION = 1
SUFFIX = ".labels.json"


@dataclass(frozen=True)
class RoomNode:
    """A part, or a group if it has members."""

    name: Name
    label: Name | None = None
    confidence: Share | None = None  # the parser's; a label without one is the user's
    is_object: bool = False
    members: list["RoomNode"] | None = None
    is_users: bool = False  # the user made this group, so it outlasts a parse that only labelled it
    terms: dict[Name, Number] = field(default_factory=dict)  # of its energy at the last parse, in nats
    rivals: dict[Name, Share] = field(default_factory=dict)  # the next likeliest labels then


@dataclass(frozen=True)
class Labelling:
    nodes: list[RoomNode]  # the outermost; every part is in it once
    scale: float | None = None  # as the user set them, for a modeller's file
    up: str | None = None
    split: tuple[Name, ...] = ()  # the file's parts that were split into their pieces


@dataclass(frozen=True)
class _Stored:
    version: int
    room: File  # from this file's folder
    digest: str  # of the room that was labelled
    labelling: Labelling


def is_labels_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIX)


def read_labels(path: Path, access: Access) -> tuple[Path, str, Labelling]:
    """The room's path, its `digest_of` at the time, and the labelling."""
    data = read_mapping(path, access)
    if isinstance(version := data.get("version"), int) and version > VERSION:
        raise UserError(f"{path}: it has version {version}, and this release reads {VERSION}. Upgrade Scenescope.")
    try:
        stored = TypeAdapter(_Stored).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{path}, {'.'.join(map(str, first['loc']))}: {first['msg']}. Mend or remove it.") from None
    if is_labels_file(room := path.parent / stored.room):
        raise UserError(f"{path}, room: it names another file of labels. Name the room's own file.")
    return room, stored.digest, stored.labelling


def write_labels(path: Path, room: str, digest: str, labelling: Labelling) -> None:
    content = TypeAdapter(_Stored).dump_json(_Stored(VERSION, room, digest, labelling), exclude_defaults=True)
    limits.check(len(content), limits.DOCUMENT_BYTES, "bytes", path, "Use shorter labels.")
    with replacing(path) as partial:
        partial.write_bytes(content + b"\n")


def digest_of(scene: Scene) -> str:
    """Of which parts, labels and groups there are. It outlasts a change of scale or axis, and a part being moved."""
    parts = sorted((o.name, o.label, o.shape.mesh.triangles.shape[1] if o.shape.mesh else 0) for o in scene.objects)
    groups = [(group.name, group.label, len(group.members)) for group in groups_in(scene.hierarchy)]
    return hashlib.sha256(repr([parts, groups]).encode()).hexdigest()[:16]


def changed_notice(room: Path) -> str:
    return f"{room} has changed since it was labelled. The saved labels go by the parts' names, so check them."


def walk(nodes: Iterable[RoomNode]) -> Iterator[RoomNode]:
    for node in nodes:
        yield node
        yield from walk(node.members or ())


def nodes_of(scene: Scene) -> list[RoomNode]:
    objects = {item.name: item for item in scene.objects}

    def node(member: Member) -> RoomNode:
        if isinstance(member, str):
            return RoomNode(member, objects[member].label, objects[member].confidence)
        return RoomNode(member.name, member.label, member.confidence, member.is_object, list(map(node, member.members)))

    return list(map(node, tops_of(scene)))


def labelled(scene: Scene, nodes: list[RoomNode]) -> Scene:
    """The scene with these labels and groups in place of its own. Parts that it no longer has are passed over."""
    if twice := [name for name, uses in Counter(node.name for node in walk(nodes)).items() if uses > 1]:
        raise UserError(f"{twice[0]!r} is in the hierarchy twice. Keep one.")
    objects = {item.name: item for item in scene.objects}

    def members(nodes: list[RoomNode]) -> Iterator[Member]:
        for node in nodes:
            confidence = node.confidence if node.label else None
            if node.members is None and node.name in objects:
                objects[node.name] = replace(objects[node.name], label=node.label, confidence=confidence)
                yield node.name
            elif inner := tuple(members(node.members or [])):
                yield Group(node.name, node.label, inner, node.is_object, confidence)

    hierarchy = tuple(member for member in members(nodes) if isinstance(member, Group))
    limits.check(depth_of(hierarchy), limits.ROOM_DEPTH, "levels of groups", "The hierarchy", "Ungroup some.")
    return replace(scene, objects=tuple(objects.values()), hierarchy=hierarchy)


def users_own(nodes: list[RoomNode]) -> list[RoomNode]:
    """Without the labels that a parser gave and the groups that it made."""
    kept = []
    for node in nodes:
        members, is_parsed = node.members and users_own(node.members), node.confidence is not None
        if members is not None and is_parsed and not node.is_users:
            kept += members
        else:
            kept.append(
                RoomNode(node.name, None if is_parsed else node.label, None, node.is_object, members, node.is_users)
            )
    return kept


def before_parsing(nodes: list[RoomNode], source: Scene) -> list[RoomNode]:
    was_parsed = any(node.confidence is not None for node in walk(nodes))
    return with_groups_of(nodes_of(source), users_own(nodes)) if was_parsed else nodes


def with_groups_of(source: list[RoomNode], nodes: list[RoomNode]) -> list[RoomNode]:
    """Gives a parser the modeller's own groups back as candidates, wherever all their members lie side by side."""
    taken = {node.name for node in walk(nodes)}
    groups = [node for node in walk(source) if node.members and node.label is None and node.name not in taken]

    def regrouped(siblings: list[RoomNode]) -> list[RoomNode]:
        by_name = {
            node.name: replace(node, members=regrouped(node.members)) if node.members and not node.is_object else node
            for node in siblings
        }
        for group in reversed(groups):  # the innermost first
            if all(member.name in by_name for member in group.members or ()):
                by_name[group.name] = RoomNode(group.name, members=[by_name.pop(m.name) for m in group.members or ()])
        return list(by_name.values())

    return regrouped(nodes)
