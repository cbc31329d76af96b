"""Tracking a run again: its own copy of the inputs, through this release's model."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from scenescope import limits
from scenescope.errors import UserError
from scenescope.runs.header import FRAMES, OBJECTS, Header
from scenescope.runs.record import Run
from scenescope.runs.recorder import Recorder, now
from scenescope.settings import SETTINGS_VERSION, Notify, checked_model, resolve_settings
from sgcore.presets import Settings, build_model


def current_settings(header: Header, index: int = 0, notify: Notify = lambda notice: None) -> Settings:
    """The settings of the frame at `index` as this release reads them, whichever model's version they were for."""
    version = 1 if header.model_version == 1 else SETTINGS_VERSION
    stored = {"version": version} | (header.settings_at(index) or {})
    return resolve_settings(checked_model(stored, f"The run {header.name!r}", notify=notify))


def retrack(run: Run, folder: Path) -> Recorder:
    """A new run in `folder`, with no frame finished yet. It is causal, and keeps what a fork had changed."""
    old = run.header
    if old.settings is None or old.detector is not None:
        raise UserError(f"{old.name!r} was made by code of your own, which the run does not hold. Run that again.")
    if run.loss:
        raise UserError(run.loss)

    notices = list(old.notices)

    def span(index: int) -> dict[str, Any]:
        settings = current_settings(old, index, notices.append)
        limits.check_particles(settings.particles, len(run.scene.objects))
        return {"index": index, "settings": asdict(settings), "stages": list(build_model(run.scene, settings).stages)}

    first = span(0)
    later = [span(each["index"]) for each in old.later]
    header = replace(
        old,
        name=old.name.removesuffix(", smoothed"),
        created=now(),
        frame_count=run.frame_count,
        settings=first["settings"],
        stages=first["stages"],
        later=later,
        notices=list(dict.fromkeys(notices)),
        smoothed=False,
        outputs={},
        parent=None,
        forked_at=None,
    ).with_present_model()
    scene = run.chunks(OBJECTS, 0, 1 + len(run.scene.objects))
    return Recorder.of_chunks(folder, header, {OBJECTS: scene, FRAMES: run.chunks(FRAMES)})
