"""The scenes that a server offers, and the files that it may read."""

import os
from contextlib import suppress
from pathlib import Path

from scenescope import formats
from scenescope.api.messages import Folder, Landing, Place
from scenescope.builtin import builtin_scenes
from scenescope.errors import UserError
from scenescope.formats import FoundScene
from scenescope.rooms import store
from scenescope.rooms.room import is_only_a_room
from scenescope.runs.header import find_run
from scenescope.sequence import Sequence


class Library:
    """The built-in scenes, the paths that the server was started with, and the workspace."""

    def __init__(self, paths: list[Path], detections: Path | None, workspace: Path) -> None:
        self.paths, self.workspace = [_absolute(path) for path in paths], workspace.resolve()
        self.detections = detections and _absolute(detections)
        self.builtin = [path.resolve() for path in builtin_scenes()]
        given = formats.access_for([*self.paths, *filter(None, [self.detections])])
        self.access = given.including([self.workspace, *self.builtin])

    def path(self, text: str) -> Path:
        """Every path that a request names comes through here."""
        return self.access.check(_absolute(Path(text)))

    def open(self, scene: Path, detections: Path | None) -> Sequence:
        return formats.open_sequence(scene, detections, self.access)

    def scenes(self, below: Path | None = None) -> list[FoundScene]:
        roots = [below] if below else [*self.builtin, *self.paths, self.workspace]
        found = (
            scene
            for root in roots
            if not (find_run(root) or is_only_a_room(root))
            for scene in formats.discover(root, self.access)
        )
        rooms = self.workspace / store.FOLDER  # the Rooms page lists these
        return list({scene.path.resolve(): scene for scene in found if not scene.path.is_relative_to(rooms)}.values())

    def landing(self) -> Landing:
        if len(self.paths) == 1 and find_run(self.paths[0]):
            return Landing(run=str(self.paths[0]))
        if self.paths and all(map(is_only_a_room, self.paths)):
            return Landing(room=str(self.paths[0]))
        if len(self.paths) == 1 and len(scenes := self.scenes(self.paths[0])) == 1:
            return Landing(str(scenes[0].path), str(self.detections) if self.detections else None)
        return Landing()

    def folder(self, path: Path | None) -> Folder:
        """With no path, the folders at the top."""
        if path is None:
            tops = [Place(str(top), str(top)) for top in self.paths if top.is_dir()]
            return Folder(None, [*tops, Place(f"{self.workspace} (the workspace)", str(self.workspace))])
        if not path.is_dir():
            raise UserError(f"{path} is not a folder. Check the path.")
        folders = []
        for child in sorted(path.iterdir()):
            with suppress(OSError):
                if not child.name.startswith(".") and child.is_dir() and self.access.allows(child):
                    folders.append(Place(child.name, str(child)))
        return Folder(str(path.parent) if self.access.allows(path.parent) else None, folders)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - keeps links, since a data set's layout may be made of them
