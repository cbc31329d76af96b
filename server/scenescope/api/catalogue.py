"""The runs that a server offers: listing them, starting them, and keeping a few open."""

import threading
from contextlib import closing, suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

from scenescope.access import UNRESTRICTED
from scenescope.api.derived import Derived
from scenescope.api.drafts import Drafts
from scenescope.api.library import Library
from scenescope.api.messages import Recipe, RunCard, SettingValues
from scenescope.api.problems import as_text
from scenescope.api.subjects import OpenRun, OpenStill, Subject
from scenescope.api.worker import Workers
from scenescope.errors import UserError
from scenescope.runs.changes import Change
from scenescope.runs.header import HEADER, LOGS, SUMMARIES, Header, find_run
from scenescope.runs.log import Log
from scenescope.runs.record import Run
from scenescope.runs.retracking import current_settings
from scenescope.runs.still import is_still
from scenescope.runs.workspace import Workspace
from scenescope.settings import check_size, resolve_settings
from sgcore.presets import DEFAULT_PRESET, PRESETS

_MOST_OPEN = 16
_MOST_NAMED = 4  # settings, in a run's label
_EDITED = "edited scene file"


class Catalogue:
    def __init__(self, library: Library, workers: Workers) -> None:
        self._library, self._workers, self._workspace = library, workers, Workspace(library.workspace)
        self._opened = lru_cache(_MOST_OPEN)(self._open)
        self._stills = Derived(library, OpenStill, _MOST_OPEN)
        self.drafts = Drafts(library)
        self._starting = threading.Lock()  # two tabs that open one scene share one run

    def headers(self) -> dict[Path, Header]:
        """The workspace's, and those at or just below the paths given; the newest first."""
        found = {self._workspace.folder(name): header for name, header in self._workspace.runs().items()}
        for path in self._library.paths:
            for folder in filter(None, [find_run(path), *(file.parent for file in path.glob(f"*/{HEADER}"))]):
                with suppress(UserError, OSError):
                    found[folder.resolve()] = self._header(folder)
        return dict(sorted(found.items(), key=lambda run: run[1].created, reverse=True))

    def open(self, text: str) -> Subject:
        path = self._library.path(text)
        if folder := find_run(path):
            return self._opened(folder.resolve(), self._header(folder).created)
        if not path.exists():
            raise UserError(f"There is no run at {path}. It may have been moved or deleted.")
        return self._stills.get(path)

    def open_run(self, text: str) -> OpenRun:
        if not isinstance(subject := self.open(text), OpenRun):
            raise UserError(f"{text} is a still scene, so there is nothing to filter.")
        return subject

    def start(self, recipe: Recipe) -> Path:
        """The path to open: a run, which is now computing if it is unfinished, or the scene itself if it is a still."""
        self._workers.warm_up()
        scene = self._library.path(recipe.scene)
        detections = self._library.path(recipe.detections) if recipe.detections else None
        sequence = self._library.open(scene, detections)
        if is_still(sequence):
            return scene
        settings = resolve_settings(sequence.model if recipe.settings is None else recipe.settings)
        check_size(settings, sequence)
        wanted = (str(scene.resolve()), detections and str(detections.resolve()), asdict(settings), recipe.seed)
        with self._starting:
            earlier = (
                self._workspace.folder(name)
                for name, old in (self._workspace.runs() if recipe.settings is None or recipe.reuse else {}).items()
                if (old.scene_path, old.detections_path, old.settings, old.seed) == wanted
                and not old.model_notice
                and old.frame_count == len(sequence.frames)
                and not (old.parent or old.changes)
                and not old.changed_sources()
                and _is_intact(self._workspace.folder(name))
            )
            if (folder := next(earlier, None)) is None:
                made = self._workspace.create(
                    sequence, settings, recipe.seed, scene_path=scene, detections_path=detections
                )
                made.close()
                folder = made.folder
        return self._finish(folder)

    def start_edited(self, recipe: Recipe, text: str) -> Path:
        """A run of the editor's text, with the settings that it states. No file is changed."""
        sequence = self.drafts.get(self.drafts.add(recipe, text))
        if is_still(sequence):
            raise UserError("This text names no detections, so there is nothing to filter.")
        settings = resolve_settings(sequence.model or recipe.settings)
        check_size(settings, sequence)
        scene, detections = self._library.path(recipe.scene), recipe.detections
        made = self._workspace.create(
            sequence,
            settings,
            recipe.seed,
            name=_EDITED,
            scene_path=scene,
            detections_path=self._library.path(detections) if detections else None,
        )
        made.close()
        replace(made.header, changes=[_EDITED]).write(made.folder)
        return self._finish(made.folder)

    def fork(self, text: str, index: int, changes: list[Change]) -> Path:
        self._workers.warm_up()
        made = self._workspace.fork(self._copyable(text), index, changes)
        made.close()
        return self._finish(made.folder)

    def retrack(self, text: str) -> Path:
        """A new run of the same inputs by this release's model, which is now computing."""
        self._workers.warm_up()
        made = self._workspace.retrack(self._copyable(text))
        made.close()
        return self._finish(made.folder)

    def rename(self, text: str, name: str) -> None:
        subject = self._own(text)
        self._workspace.rename(subject.run.folder.name, name)
        subject.run.header = Header.read(subject.run.folder)
        subject.label = _label(subject.run.header)

    def delete(self, text: str) -> None:
        """It need not open, so that a damaged run can go too."""
        if (folder := self._library.path(text).resolve()).parent != self._library.workspace / "runs":
            raise _not_ours(text)
        self._workers.dismiss(folder)
        self._workspace.delete(folder.name)

    def _copyable(self, text: str) -> Run:
        """A run in the workspace is trusted with the files that it names, so a copy must not lend a run that trust."""
        subject = self.open_run(text)
        run = subject.run
        if subject.files is not UNRESTRICTED:
            images = (run.frame(each).image for each in range(run.frame_count))
            for path in (*map(Path, run.header.sources), *filter(None, images)):
                subject.files.check(path)
        return run

    def _own(self, text: str) -> OpenRun:
        if not (subject := self.open_run(text)).is_ours:
            raise _not_ours(text)
        return subject

    def _finish(self, folder: Path) -> Path:
        subject = self.open_run(str(folder))
        if (progress := subject.progress()).done < progress.total:
            subject.run_to(progress.total)
        return folder

    def _header(self, folder: Path) -> Header:
        for name in (HEADER, *LOGS):
            self._library.access.check(folder / name)
        return Header.read(folder)

    def _open(self, folder: Path, _created: str) -> OpenRun:
        """Keyed by the time of creation too, since `track` may put a new run in an old one's folder."""
        library, header = self._library, Header.read(folder)
        is_ours = folder.parent == library.workspace / "runs"
        # A run brings its images only if we made it or the user named it; anyone may have dropped one in a folder.
        is_named = any(folder == (find_run(path) or path).resolve() for path in library.paths)
        images = UNRESTRICTED if is_ours or is_named else library.access
        inputs = [Path(path) for path in (header.scene_path, header.detections_path) if path]
        recipe = None
        if header.scene_path and header.settings and all(map(library.access.allows, inputs)):
            recipe = Recipe(header.scene_path, header.detections_path, _form_settings(header), header.seed)
        return OpenRun(folder, _label(header), recipe, images, self._workers, is_ours, library.workspace)


def run_card(folder: Path, header: Header) -> RunCard:
    done = len(Log(folder / SUMMARIES)) if (folder / SUMMARIES).is_file() else 0
    scene, label, created = map(as_text, (header.scene, _label(header), header.created))
    return RunCard(str(folder), scene, label, created, done, max(header.frame_count, done))


def _form_settings(header: Header) -> SettingValues | None:
    """What the settings form starts from. Another version's settings may have no meaning for this one."""
    if not header.model_notice:
        return header.settings
    with suppress(UserError):
        return asdict(current_settings(header))
    return {"preset": DEFAULT_PRESET}


def _not_ours(text: str) -> UserError:
    return UserError(f"{text} is outside the workspace's runs, so the app leaves it as it is.")


def _is_intact(folder: Path) -> bool:
    """Reads all of it: a scene that opened a damaged run again and again could never be tracked afresh."""
    with suppress(UserError), closing(Run(folder)) as run:
        return not run.loss and all(chunk for part in LOGS for chunk in run.chunks(part))
    return False


def _label(header: Header) -> str:
    """What sets a run apart: its detector, its name, and whatever differs from its preset's defaults."""
    detector = [Path(header.detections_path).stem] if header.detections_path else []
    if header.model_notice:  # its settings are not comparable with today's defaults
        return " · ".join([*detector, header.name, f"model version {header.model_version}"])
    settings = header.settings or {}
    preset = PRESETS.get(settings.get("preset", ""))
    defaults = asdict(preset()) if preset else settings
    changed = [key for key, value in settings.items() if value != defaults.get(key)]
    changes = ["values by class" if key == "classes" else f"{key} {settings[key]}" for key in changed]
    changes = changes if len(changes) <= _MOST_NAMED else [f"{len(changes)} settings changed"]
    if header.parent:  # its name says what was changed
        return " · ".join([header.name, *detector])
    return " · ".join([*detector, header.name, *changes, *([f"seed {header.seed}"] if header.seed else [])])
