"""Importing, showing, editing and exporting a room. trimesh, which finds no boxes or hierarchy, is the yardstick."""

from collections.abc import Iterator
from pathlib import Path

import trimesh
from playwright.sync_api import Page

import scenescope
from benchmarks.bench import Bench
from benchmarks.client import Client
from benchmarks.figures import Cost, Figure, timed
from benchmarks.inputs import side_by_side
from benchmarks.measuring import as_command, here, in_python, median
from benchmarks.pages import shown, visit
from scenescope import limits
from scenescope.rooms.generated import labelled_rooms

CAFE = "data/rooms/whole-scenes/cafe/meshes/cafe.dae"
_EDITS = 3


def measure(bench: Bench, scale: int) -> Iterator[Figure]:
    one = scenescope.open_room(bench.shared / CAFE) if bench.shared else labelled_rooms()[0]
    room, folder = side_by_side(one, min(scale, limits.ROOM_PARTS // len(one.objects))), bench.folder()
    glb, obj, label = scenescope.export(room, folder / "room.glb"), folder / "room.obj", f"{len(room.objects):,} parts"
    trimesh.load_scene(glb).export(obj)  # type: ignore[no-untyped-call]
    for file in (glb, obj):
        task, ours = f"Import {file.suffix[1:].upper()}", in_python(scenescope.open_room, file)
        theirs = in_python(trimesh.load, file, process=False, skip_materials=True)
        yield timed(task, "Python", label, ours)
        yield Figure(f"{task}, against trimesh", "Python", label, ours.seconds / theirs.seconds, "×")
    if bench.shared and scale == 1:
        yield timed("Import COLLADA", "Python", label, in_python(scenescope.open_room, bench.shared / CAFE))
    cost = as_command("export", glb, "--room-scale", 1, "--out", bench.folder() / "room.json")
    yield timed("Turn GLB into a scene file", "command", label, cost)

    with bench.server(glb) as client:
        yield timed("Show a room", "HTTP", label, client.cost(_open, client, glb))
    with bench.server(glb) as client, bench.page() as page:
        cost = client.cost(visit, page, client.link_to("rooms", room=glb), "[role=treeitem]")
        yield timed("Show a room", "browser", label, cost)
        cost = client.cost(median, (_label(page, row) for row in range(bench.repeats(_EDITS))))
        yield timed("Label a part, until it is saved", "browser", label, cost)


def _open(client: Client, room: Path) -> None:
    labelling = client.get("rooms/labels", room=room).json()["labelling"]
    client.post("rooms/picture", room=room, labelling=labelling | {"nodes": []})


def _label(page: Page, row: int) -> Cost:
    page.get_by_role("treeitem").nth(row).dblclick()
    page.get_by_role("combobox", name="Label", exact=True).fill(f"label {row}")
    shown(page, "canvas")

    def confirm() -> None:
        with page.expect_response("**/rooms/labels*"):
            page.keyboard.press("Enter")
        shown(page, "canvas")

    return here(confirm)
