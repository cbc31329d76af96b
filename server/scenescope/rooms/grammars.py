"""Learning, parsing and evaluating, for rooms and grammars given as objects or as files."""

from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from scenescope import limits
from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.files import Location
from scenescope.formats.discovery import scene_file_in
from scenescope.formats.grammar_file import read_grammar, write_grammar
from scenescope.progress import Progress, unheard
from scenescope.rooms.room import SUFFIXES, Room, read_room, room_of
from scenescope.rooms.writing import check_destination, write_room
from sgcore.grammar.grammar import Grammar, Method, Terms
from sgcore.scene import Scene

if TYPE_CHECKING:
    from sgcore.grammar.parsing import Parse

AnyRoom = Room | Scene | Location


def learn_grammar(
    rooms: Iterable[AnyRoom] | Location,
    out: Location | None = None,
    *,
    method: Method = "hierarchy",
    terms: Terms = "default",
) -> Grammar:
    """From labelled rooms. `out` gets it as JSON."""
    from sgcore.grammar.learning import NothingLabelled, learn

    check_choices([method], terms)
    opened = rooms_of(rooms)
    if out is not None:
        check_destination(Path(out), tuple(source for room in opened for source in room.sources))
    check_teachable(opened)
    try:
        grammar = learn([room.scene for room in opened], method, terms)
    except NothingLabelled:
        raise UserError(_no_labels(opened)) from None
    if out is not None:
        write_grammar(Path(out), grammar)
    return grammar


def open_grammar(grammar: Grammar | Location) -> Grammar:
    return grammar if isinstance(grammar, Grammar) else read_grammar(Path(grammar))


def parse_room(
    room: AnyRoom, grammar: Grammar | Location, out: Location | None = None, *, progress: Progress = unheard
) -> "Parse":
    """Labels every object and builds the hierarchy, keeping the labels that are there. `out` gets the scene file."""
    from sgcore.grammar.parsing import parse

    (opened,) = rooms_of([room])
    if out is not None:
        check_destination(Path(out), opened.sources)
    parsed = parse(opened.scene, open_grammar(grammar), progress)
    if out is not None:
        write_room(Path(out), opened, parsed.scene)
    return parsed


def room_files(paths: Iterable[Path]) -> list[Path]:
    """A folder of scene files stands for them all, and a file that is named twice counts once."""
    files: dict[Path, Path] = {}
    for path in paths:
        is_collection = path.is_dir() and not scene_file_in(path)
        inside = sorted(path.glob("[!.]*")) if is_collection else []
        for file in [file for file in inside if file.suffix.lower() in SUFFIXES and ".meshes-" not in file.name] or [
            path
        ]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def rooms_of(rooms: Iterable[AnyRoom] | Location) -> list[Room]:
    def opened(number: int, room: AnyRoom) -> Room:
        if isinstance(room, Scene):
            limits.check(len(room.objects), limits.ROOM_PARTS, "parts", f"Room {number}", "Split the room.")
            if not room.objects:
                raise UserError(f"Room {number} has no objects.")
            return room_of(room, f"room {number}")
        return room if isinstance(room, Room) else read_room(Path(room))

    several = room_files([Path(rooms)]) if isinstance(rooms, str | PathLike) else rooms
    return [opened(number, room) for number, room in enumerate(several, 1)]


def check_choices(methods: Collection[str], terms: str) -> None:
    for what, word, known in [
        *(("method", name, get_args(Method)) for name in methods),
        ("terms", terms, get_args(Terms)),
    ]:
        if word not in known:
            raise UserError(f"There is no {what} {word!r}. {suggestion(word, known)}")


def check_teachable(rooms: Sequence[Room]) -> None:
    objects = [item for room in rooms for item in room.scene.objects]
    limits.check(len(objects), limits.GRAMMAR_PARTS, "parts", "The rooms", "Learn from fewer.")
    labels = {item.label for item in objects}
    limits.check(len(labels), limits.GRAMMAR_LABELS, "labels", "The rooms", "Give like things one label.")


def _no_labels(rooms: Sequence[Room]) -> str:
    where = rooms[0].path if len(rooms) == 1 else "The rooms"
    return f"{where}: nothing has a label to learn from. Give the objects a `label`, or label them on the Rooms page."
