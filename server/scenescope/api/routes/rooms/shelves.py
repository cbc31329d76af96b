"""What the Rooms page offers: rooms, grammars, and their labels."""

from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from fastapi import APIRouter

from scenescope.access import Access
from scenescope.api.room_messages import (
    GrammarCard,
    RoomCard,
    RoomShelves,
)
from scenescope.api.routes import Context
from scenescope.api.routes.rooms.opening import store_of
from scenescope.errors import UserError
from scenescope.formats.grammar_file import read_grammar
from scenescope.formats.scene_file import name_of
from scenescope.rooms import generated, labels
from scenescope.rooms.shelf import Found, found_below
from scenescope.rooms.store import RoomStore

router = APIRouter(prefix="/rooms")


@router.get("")
def shelves(context: Context) -> RoomShelves:
    library, store = context.library, store_of(context)
    examples = generated.example_rooms(store.generated)
    found = {Found(path, "room"): "Generated, to parse" for path in examples[generated.UNLABELLED]}
    for root in (uploads := library.workspace / "uploads", *library.paths, store.grammars):
        below = list(found_below(root, library.access))
        names = _shelves([each.path for each in below], root)
        for each in below:
            found.setdefault(each, "Dropped here" if root == uploads else names[each.path])
    found |= {Found(path, "labelled room"): "Generated, labelled" for path in examples[generated.LABELLED]}
    rooms, grammars = {}, {}
    for each, shelf in found.items():
        if each.kind == "grammar":
            grammars[each.path] = GrammarCard(each.path.stem, str(each.path))
        else:
            rooms[each.path] = _card(each, shelf, store, library.access)
    return RoomShelves(list(rooms.values()), [GrammarCard("Generated rooms", None), *grammars.values()])


@router.get("/vocabulary")
def vocabulary(context: Context, grammar: str | None = None) -> tuple[str, ...]:
    """The labels to offer while the user types one."""
    if grammar is None:
        return _generated_labels()
    return read_grammar(context.library.path(grammar), context.library.access).labels


@cache
def _generated_labels() -> tuple[str, ...]:
    nodes = (node for room in generated.labelled_rooms() for node in labels.walk(labels.nodes_of(room)))
    return tuple(sorted({node.label for node in nodes if node.label}))


def _card(found: Found, shelf: str, store: RoomStore, access: Access) -> RoomCard:
    path, has_labels = found.path, found.kind == "labelled room"
    with suppress(UserError):  # opening the room will say what is wrong
        if saved := store.read(path, access).labelling:
            has_labels = any(node.label for node in labels.walk(labels.users_own(saved.nodes)))
    is_edited, is_generated = store.labels_file(path).exists(), store.generated in path.parents
    return RoomCard(name_of(path), str(path), shelf, has_labels, is_edited, is_generated)


def _shelves(paths: list[Path], root: Path) -> dict[Path, str]:
    """Each folder below the root is a shelf, unless it holds just one room."""
    tops = {path: path.relative_to(root).parts[0] for path in paths if root not in (path, path.parent)}
    sizes, rest = Counter(tops.values()), (root if root.is_dir() else root.parent).name
    return {path: tops[path] if sizes[tops.get(path, "")] > 1 else rest for path in paths}
