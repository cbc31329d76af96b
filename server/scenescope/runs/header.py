"""A run's folder: the names of its files, and the one of them that says what the run is."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from scenescope.errors import UserError
from scenescope.files import replacing

FORMAT_VERSION = 1

# No user's file has such a name, so these can be replaced and deleted without asking whose they are.
HEADER = "scenescope-run.json"
OBJECTS, FRAMES, PARTICLES, SUMMARIES = LOGS = tuple(
    f"{part}.scenescope-log" for part in ("objects", "frames", "particles", "summaries")
)
UNFINISHED = "unfinished-run"  # the folder inside --out in which `track` works


@dataclass(frozen=True)
class Header:
    name: str
    scene: str  # the scene's name
    created: str  # ISO 8601, in UTC
    frame_count: int  # of the input; the record may be shorter so far, or longer if frames came live
    settings: dict[str, Any] | None = None  # None: the snapshots came from a filter of the user's own
    seed: int = 0
    stages: list[str] = field(default_factory=list)
    smoothed: bool = False  # each frame's belief used later frames too, so it has no stages
    scene_path: str | None = None
    detections_path: str | None = None
    sources: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each input, by path
    scene_id: int = 0
    object_ids: dict[str, int] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    outputs: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each file that `track` put beside the run

    @property
    def can_replay(self) -> bool:
        return self.settings is not None and not self.smoothed

    @staticmethod
    def read(folder: Path) -> "Header":
        path = folder / HEADER
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > FORMAT_VERSION:
                raise UserError(f"{path}: a later release of Scenescope wrote this run. Upgrade to open it.")
            return Header(**{key.name: stored[key.name] for key in fields(Header) if key.name in stored})
        except FileNotFoundError:
            raise UserError(f"{folder} holds no run. Give a folder that `scenescope track --out` wrote.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is damaged ({error}). Restore the file, or track the scene again.") from None

    def write(self, folder: Path) -> None:
        with replacing(folder / HEADER) as partial:
            partial.write_text(json.dumps({"version": FORMAT_VERSION} | asdict(self), indent=1), "utf-8")

    def changed_sources(self) -> list[Path]:
        """The inputs that are gone, or no longer what the run was made from."""
        paths = {Path(path): known for path, known in self.sources.items()}
        return [path for path, known in paths.items() if not path.is_file() or digest(path) != known]


def find_run(path: Path) -> Path | None:
    """The folder of the run at a path, if there is one: a finished one first."""
    return next((folder for folder in (path, path / UNFINISHED) if (folder / HEADER).is_file()), None)


def remove_run(folder: Path) -> None:
    """Only the run's own files; and the folder, if nothing else is in it."""
    for name in (HEADER, *LOGS):
        (folder / name).unlink(missing_ok=True)
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
