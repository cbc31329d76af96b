"""The Rooms page's long work, which runs in a process of its own: learning and parsing."""

import itertools
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

from scenescope.access import Access
from scenescope.api.room_messages import GrammarCard
from scenescope.formats.grammar_file import read_grammar, write_grammar
from scenescope.progress import Progress
from scenescope.rooms import generated, labels
from scenescope.rooms.grammars import learn_grammar, parse_room
from scenescope.rooms.labels import Labelling, RoomNode
from scenescope.rooms.room import Room, read_room, room_for
from scenescope.rooms.store import RoomStore, file_stem
from sgcore.grammar.grammar import Grammar, Method


def parse(
    path: Path, labelling: Labelling, grammar_file: Path | None, store: RoomStore, access: Access, progress: Progress
) -> Labelling:
    """Keeps all that is the user's, and replaces all that an earlier parse gave."""
    grammar = read_grammar(grammar_file, access) if grammar_file else _generated_grammar(store, progress)
    room = room_for(path, access, labelling)
    given = labels.before_parsing(labelling.nodes, room.scene)
    parsed = parse_room(labels.labelled(room.scene, given), grammar, progress=progress)
    users = {node.name for node in labels.walk(given) if node.is_users}

    def explained(node: RoomNode) -> RoomNode:
        terms = asdict(parsed.terms[node.name]) if node.name in parsed.terms else {}
        return replace(
            node,
            members=node.members and list(map(explained, node.members)),
            is_users=node.name in users,
            terms={name: round(float(nats), 3) for name, nats in terms.items() if name != "t"},
            rivals=parsed.rivals.get(node.name, {}),
        )

    return replace(labelling, nodes=list(map(explained, labels.nodes_of(parsed.scene))))


def learn(
    paths: list[Path], name: str, method: Method, store: RoomStore, access: Access, progress: Progress
) -> GrammarCard:
    """From the user's labels alone, so that the parser never learns its own mistakes. No grammar is written over."""
    rooms = []
    for done, path in enumerate(paths):
        progress("Reading rooms", done, len(paths))
        rooms.append(_as_the_user_labelled_it(path, store, access))
    progress("Learning", 0, 0)
    grammar, stem = learn_grammar(rooms, method=method), file_stem(name)
    files = (store.grammars / f"{stem}{f'-{number}' * (number > 1)}.json" for number in itertools.count(1))
    write_grammar(file := next(file for file in files if not file.exists()), grammar)
    return GrammarCard(file.stem, str(file))


def _as_the_user_labelled_it(path: Path, store: RoomStore, access: Access) -> Room:
    saved = store.read(path, access).labelling
    room = room_for(path, access, saved) if saved else read_room(path, access)
    nodes = saved.nodes if saved else labels.nodes_of(room.scene)
    return replace(room, scene=labels.labelled(room.scene, labels.users_own(nodes)))


def _generated_grammar(store: RoomStore, progress: Progress) -> Grammar:
    """Learned when it is first needed, and again by each release."""
    if (file := store.generated / f"grammar-{version('scenescope')}.json").exists():
        return read_grammar(file)
    progress("Learning from the generated rooms, this once", 0, 0)
    return learn_grammar(generated.labelled_rooms(), file)
