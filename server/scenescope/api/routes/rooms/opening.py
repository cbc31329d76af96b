"""The rooms that the page has open, kept in memory until their files change."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from scenescope.access import Access
from scenescope.api.routes import Context
from scenescope.rooms.labels import Labelling
from scenescope.rooms.room import Room, room_for
from scenescope.rooms.store import RoomStore


def store_of(context: Context) -> RoomStore:
    return RoomStore(context.library.workspace)


def open_cached(context: Context, room: str, labelling: Labelling | None) -> Room:
    chosen = labelling or Labelling([])
    key = context.library.path(room), context.library.access, chosen.scale, chosen.up, chosen.split
    opened, stamps = _read(*key)
    if stamps != _stamps(opened):
        _read.cache_clear()
    return _read(*key)[0]


@lru_cache(4)
def _read(path: Path, access: Access, *choices: Any) -> tuple[Room, list[int | None]]:
    room = room_for(path, access, Labelling([], *choices))
    return room, _stamps(room)


def _stamps(room: Room) -> list[int | None]:
    return [path.stat().st_mtime_ns if path.exists() else None for path in room.sources]
