"""The folder in which the app keeps its runs, each in a folder of its own."""

import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from scenescope.errors import UserError
from scenescope.runs.changes import Change
from scenescope.runs.forks import fork
from scenescope.runs.header import HEADER, Header, checked_name, remove_run
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder
from scenescope.runs.retracking import retrack
from scenescope.sequence import Sequence
from sgcore.presets import Settings

_ID = re.compile(r"\w[\w .-]*")


@dataclass(frozen=True)
class Workspace:
    """A run's id is the name of its folder."""

    root: Path

    def runs(self) -> dict[str, Header]:
        """By id, the newest first. Reads only the headers, and passes over any that cannot be read."""
        found = {}
        for path in (self.root / "runs").glob(f"*/{HEADER}"):
            with suppress(UserError, OSError):
                found[path.parent.name] = Header.read(self.folder(path.parent.name))
        return dict(sorted(found.items(), key=lambda run: run[1].created, reverse=True))

    def create(
        self,
        sequence: Sequence,
        settings: Settings | None,
        seed: int = 0,
        *,
        name: str | None = None,
        scene_path: Path | None = None,
        detections_path: Path | None = None,
    ) -> Recorder:
        """Its id is `recorder.folder.name`."""
        return Recorder.create(
            self._unused(), sequence, settings, seed, name=name, scene_path=scene_path, detections_path=detections_path
        )

    def fork(self, parent: Run, index: int, changes: Iterable[Change] = (), name: str | None = None) -> Recorder:
        """The parent may be any run, inside the workspace or not."""
        return fork(parent, self._unused(), index, changes, name)

    def retrack(self, run: Run) -> Recorder:
        """The run may be any, inside the workspace or not."""
        return retrack(run, self._unused())

    @property
    def checkpoints(self) -> Path:
        """The folder for a `Stepper`'s checkpoints. It may be deleted at any time."""
        return self.root / ".checkpoints"

    def open(self, run_id: str) -> Run:
        return Run(self.folder(run_id))

    def rename(self, run_id: str, name: str) -> None:
        folder = self.folder(run_id)
        replace(Header.read(folder), name=checked_name(name)).write(folder)

    def delete(self, run_id: str) -> None:
        remove_run(self.folder(run_id))

    def folder(self, run_id: str) -> Path:
        folder = self.root / "runs" / run_id
        if not _ID.fullmatch(run_id) or folder.is_symlink() or not (folder / HEADER).is_file():
            raise UserError(f"The workspace has no run {run_id!r}. It may have been deleted.")
        return folder

    def _unused(self) -> Path:
        return self.root / "runs" / f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
