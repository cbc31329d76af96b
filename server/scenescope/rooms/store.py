"""What the Rooms page keeps in the workspace: labels, grammars and the generated rooms."""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from scenescope.access import Access
from scenescope.errors import UserError
from scenescope.formats.scene_file import name_of
from scenescope.rooms import labels
from scenescope.rooms.labels import Labelling
from scenescope.rooms.room import Room

FOLDER = "rooms"


class Outdated(UserError):
    """The labels were saved by someone else since they were read."""


@dataclass(frozen=True)
class Saved:
    labelling: Labelling | None  # None if the room was never edited here
    revision: str
    digest: str | None = None


@dataclass(frozen=True)
class RoomStore:
    workspace: Path

    @property
    def generated(self) -> Path:
        return self.workspace / FOLDER / "generated"

    @property
    def grammars(self) -> Path:
        return self.workspace / FOLDER / "grammars"

    def labels_file(self, room: Path) -> Path:
        key = hashlib.sha256(os.fsencode(self._reference(room))).hexdigest()[:8]
        return self.workspace / FOLDER / "labels" / f"{file_stem(name_of(room))}-{key}{labels.SUFFIX}"

    def read(self, room: Path, access: Access) -> Saved:
        if not (file := self.labels_file(room)).exists():
            return Saved(None, "")
        with self._lock(file):
            _, digest, labelling = labels.read_labels(file, access)
            return Saved(labelling, _revision(file), digest)

    def write(self, path: Path, room: Room, labelling: Labelling, revision: str, access: Access) -> str:
        """Only over the revision that the writer last saw. Gives the new one."""
        labels.labelled(room.scene, labelling.nodes)  # whatever is saved must open again
        (file := self.labels_file(path)).parent.mkdir(parents=True, exist_ok=True)
        with self._lock(file):
            if _revision(file) != revision:
                raise Outdated("This room's labels were changed in another tab.")
            if revision and labels.read_labels(file, access)[1] != room.digest:  # it has labels of parts that are gone
                shutil.copyfile(file, file.with_name(f"before-{revision}-{file.name}"))
            labels.write_labels(file, self._reference(path), room.digest, labelling)
            return _revision(file)

    def _reference(self, room: Path) -> str:
        """Relative if it is in the workspace, which can then be moved whole."""
        room = room.resolve()
        return (
            f"../../{room.relative_to(self.workspace).as_posix()}" if room.is_relative_to(self.workspace) else str(room)
        )

    def _lock(self, file: Path) -> FileLock:
        return FileLock(file.with_name(".lock"))  # several servers may share a workspace


def file_stem(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name)[:60].strip("-") or "room"


def fitted(labelling: Labelling, room: Room) -> Labelling:
    """With exactly the parts that the room has now."""
    return replace(labelling, nodes=labels.nodes_of(labels.labelled(room.scene, labelling.nodes)))


def _revision(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:12] if file.exists() else ""
