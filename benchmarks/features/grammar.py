"""Learning from the iTHOR rooms, and parsing one of them and the cafe. Without the shared data, generated rooms."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import scenescope
from benchmarks.bench import Bench
from benchmarks.features.rooms import CAFE
from benchmarks.figures import Figure, timed
from benchmarks.inputs import side_by_side
from benchmarks.measuring import as_command, in_python
from benchmarks.pages import press, visit
from scenescope.rooms.generated import LABELLED
from sgcore.scene import Scene

_HELD_OUT = "kitchen-22.json"  # 70 objects
_LEARN_TARGET, _ROOM_TARGET, _CAFE_TARGET = 10, 1, 30


def learn(bench: Bench, scale: int) -> Iterator[Figure]:
    task, folder, rooms = "Learn a grammar", bench.folder() / "lessons", _labelled(bench)[:: 10 // scale]
    label, target = f"{len(rooms)} rooms", _LEARN_TARGET if bench.shared and scale > 1 else None
    folder.mkdir()
    rooms = [Path(shutil.copy(room, folder)) for room in rooms]
    yield timed(task, "Python", label, in_python(scenescope.learn_grammar, rooms), target)
    yield timed(
        task, "command", label, as_command("grammar", "learn", *rooms, "--out", bench.folder() / "g.json"), target
    )
    with bench.server(folder) as client, bench.page() as page:
        yield timed(task, "HTTP", label, client.cost(client.long_work, "rooms/learn", rooms=rooms, name="a"), target)
        visit(page, client.link_to("rooms", room=rooms[0]), "[role=treeitem]")
        press(page, "Learn…", "dialog")
        page.get_by_role("checkbox", name=folder.name).check()
        yield timed(task, "browser", label, client.cost(press, page, "Learn from", "body:not(:has(dialog))"), target)


def parse(bench: Bench, scale: int) -> Iterator[Figure]:
    task, lessons, grammar = "Parse a room", _labelled(bench), bench.data / "grammar.json"
    held_out = next((room for room in lessons if room.name == _HELD_OUT), lessons[0])
    if not grammar.exists():
        scenescope.learn_grammar([room for room in lessons if room != held_out][: bench.size(len(lessons))], grammar)
    if bench.shared and scale > 1:
        room = bench.shared / CAFE
    else:
        bare = [replace(item, label=None, supported_by=None) for item in scenescope.open_room(held_out).objects]
        room = scenescope.export(side_by_side(Scene(tuple(bare)), scale), bench.folder() / "room.json")
    label = f"{len(scenescope.open_room(room).objects)} parts"
    whole_target = _CAFE_TARGET if bench.shared and scale > 1 else None
    target = whole_target or (_ROOM_TARGET if bench.shared else None)
    yield timed(task, "Python", label, in_python(scenescope.parse_room, room, grammar), target)
    cost = as_command("grammar", "parse", room, "--grammar", grammar, "--out", bench.folder())
    yield timed(task, "command", label, cost, whole_target)
    with bench.server(room, grammar) as client, bench.page() as page:
        labelling = client.get("rooms/labels", room=room).json()["labelling"]
        cost = client.cost(client.long_work, "rooms/parse", room=room, labelling=labelling, grammar=grammar)
        yield timed(task, "HTTP", label, cost, whole_target)
        visit(page, client.link_to("rooms", room=room, grammar=grammar), "[role=treeitem]")
        yield timed(
            task, "browser", label, client.cost(press, page, "Parse", "[aria-label=Undo]:enabled"), whole_target
        )


def _labelled(bench: Bench) -> list[Path]:
    if bench.shared:
        return sorted((bench.shared / "data/rooms/ithor-boxes").glob("*.json"))
    return scenescope.example_rooms(bench.data / "rooms")[LABELLED]
