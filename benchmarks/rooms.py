"""How long rooms take to open and to export, in processor time and as a multiple of trimesh's loading the same file.

Usage: python benchmarks/rooms.py SHARED_FOLDER
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from timing import seconds

from scenescope.rooms.export import export_room
from scenescope.rooms.room import Room, read_room, room_of
from scenescope.rooms.surfaces import surfaces_of
from sgcore.geometry.pose import Pose
from sgcore.scene import Scene

REAL = ("cafe/meshes/cafe.dae", "kitchen.glb", "isometric_room.glb", "study-living-room/scene.gltf")
COPIES = 9  # of the cafe: as near to ten times as the limit on parts allows


def best(work: Callable[..., object], *arguments: object, **options: object) -> float:
    return min(seconds(work, *arguments, **options) for _ in range(3))


def report(path: Path, folder: Path) -> None:
    room = read_room(path)
    ours, theirs = best(read_room, path), best(trimesh.load, path, process=False, skip_materials=True)
    exports = [best(export_room, room, folder / f"out.{ending}") for ending in ("json", "glb", "svg")]
    times = "".join(f"{each:7.2f}" for each in (ours, best(surfaces_of, room.scene), *exports))
    print(f"{path.name:20}{len(room.scene.objects):6}{ours / theirs:10.2f}{times}")


def side_by_side(room: Room) -> Room:
    objects = (
        replace(item, name=f"{copy}-{item.name}", pose=Pose.translation(np.array([11.0 * copy, 0, 0])) @ item.pose)
        for copy in range(COPIES)
        for item in room.scene.objects
        if item.pose
    )
    return room_of(Scene(tuple(objects)), "cafes")


def main(shared: Path) -> None:
    real = [shared / "data/rooms/whole-scenes" / name for name in REAL]
    with tempfile.TemporaryDirectory() as name:
        folder, cafe = Path(name), read_room(real[0])
        export_room(side_by_side(cafe), large := folder / "cafes.glb")
        trimesh.load_scene(large).export(large.with_suffix(".obj"))  # type: ignore[no-untyped-call]
        print(f"{'':20} parts × trimesh   open   draw   json    glb    svg (seconds)")
        for path in (*real, large, large.with_suffix(".obj")):
            report(path, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
