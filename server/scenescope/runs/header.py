"""A run's folder: the names of its files, and the one of them that says what the run is."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scenescope.errors import UserError
from scenescope.files import replacing
from sgcore.presets import MODEL_CONSTANTS, MODEL_VERSIONS

# Version 1 has no deflated arrays. Versions 1 and 2 have no model's version, existence, error bounds or covariances of
# rotation, and terms only from a filter of the user's own.
FORMAT_VERSION = 3
LONGEST_NAME = 200

# No user's file has such a name, so these can be replaced and deleted without asking whose they are.
HEADER = "scenescope-run.json"
OBJECTS, FRAMES, PARTICLES, SUMMARIES = LOGS = tuple(
    f"{part}.scenescope-log" for part in ("objects", "frames", "particles", "summaries")
)
WAYPOINTS = "checkpoints.scenescope-log"  # which a run can do without
UNFINISHED = "unfinished-run"  # the folder inside --out in which `track` works

_SPAN = {"index": int, "settings": dict, "stages": list}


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
    detector: str | None = None  # the name of the user's own detector model, whose code the run does not hold
    parent: str | None = None  # of a fork: its parent's `created`, which outlasts a move or a new name
    forked_at: int | None = None  # the index of the first frame that it did not copy from its parent
    changes: list[str] = field(default_factory=list)  # in words, of it and of every fork that it descends from
    later: list[dict[str, Any]] = field(default_factory=list)  # in order: from each `index` on, `settings`, `stages`
    model_version: int = 1  # of the preset's model; it means nothing without `settings`
    model_constants: dict[str, float] = field(default_factory=dict)  # that version's numbers that are no settings

    def with_present_model(self) -> "Header":
        """Naming the version and the constants that this release has of its preset's model, if it has a preset."""
        if self.settings is None:
            return replace(self, model_version=0)
        preset = self.settings["preset"]
        return replace(self, model_version=MODEL_VERSIONS[preset], model_constants=MODEL_CONSTANTS[preset])

    @property
    def model_notice(self) -> str | None:
        """If the run's model is another version than this release has, a sentence that says so."""
        if self.settings is None:
            return None
        preset = str(self.settings.get("preset"))
        current = MODEL_VERSIONS.get(preset, 0)
        if self.model_version == current:
            return None
        which = "An earlier" if self.model_version < current else "A later"
        return (
            f"{which} model made this run: version {self.model_version} of {preset!r}. It shows as recorded, but "
            "cannot be stepped, replayed or forked. Track it again to use this release's model."
        )

    @property
    def can_replay(self) -> bool:
        return self.why_no_replay is None

    @property
    def why_no_replay(self) -> str | None:
        if self.settings is None:
            return f"{self.name!r} was logged from another filter, so it cannot be stepped, replayed or forked."
        if self.model_notice:
            return self.model_notice
        if self.detector is not None:
            return f"{self.name!r} used your own detector model, so it cannot be replayed or forked. Track it again."
        if self.smoothed:
            return f"{self.name!r} has no stages to replay. Track the scene without --smooth."
        return None

    def settings_at(self, index: int) -> dict[str, Any] | None:
        return next((span["settings"] for span in self.later[::-1] if span["index"] <= index), self.settings)

    def stages_at(self, index: int) -> list[str]:
        return next((span["stages"] for span in self.later[::-1] if span["index"] <= index), self.stages)

    @staticmethod
    def read(folder: Path) -> "Header":
        path = folder / HEADER
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > FORMAT_VERSION:
                raise UserError(f"{path}: a later release of Scenescope wrote this run. Upgrade to open it.")
            header = _adapter().validate_python(stored)
            datetime.fromisoformat(header.created)
            if not all(isinstance(span[key], kind) for span in header.later for key, kind in _SPAN.items()):
                raise TypeError("later")
            return header
        except FileNotFoundError:
            raise UserError(f"{folder} holds no run. Give a folder that `scenescope track --out` wrote.") from None
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            what = ".".join(map(str, error.errors()[0]["loc"])) if isinstance(error, ValidationError) else error
            raise UserError(f"{path} is damaged ({what}). Restore the file, or track the scene again.") from None

    def write(self, folder: Path) -> None:
        with replacing(folder / HEADER) as partial:
            partial.write_text(json.dumps({"version": FORMAT_VERSION} | asdict(self), indent=1), "utf-8")

    def changed_sources(self) -> list[Path]:
        """The inputs that are gone, or no longer what the run was made from."""
        paths = {Path(path): known for path, known in self.sources.items()}
        return [path for path, known in paths.items() if not path.is_file() or digest(path) != known]

    def input_notices(self) -> list[str]:
        """A sentence for each of `changed_sources`."""
        return [
            f"{path} {'has changed' if path.is_file() else 'is gone'} since this run was made. "
            "The run shows and replays its own copy of what was there."
            for path in self.changed_sources()
        ]


@cache
def _adapter() -> TypeAdapter[Header]:
    return TypeAdapter(Header)


def checked_name(name: str) -> str:
    if not 0 < len(name := " ".join(name.split())) <= LONGEST_NAME:
        raise UserError(f"A run's name needs from 1 to {LONGEST_NAME} characters, and this has {len(name):,}.")
    return name


def find_run(path: Path) -> Path | None:
    """The folder of the run at a path, if there is one: a finished one first."""
    return next((folder for folder in (path, path / UNFINISHED) if (folder / HEADER).is_file()), None)


def remove_run(folder: Path) -> None:
    """Only the run's own files; and the folder, if nothing else is in it."""
    for name in (HEADER, *LOGS, WAYPOINTS):
        (folder / name).unlink(missing_ok=True)
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
