"""Opening what the other functions of the Python API work on."""

import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from scenescope import limits
from scenescope.errors import UserError
from scenescope.files import Location
from scenescope.formats import open_sequence
from scenescope.runs.record import Run
from scenescope.runs.still import is_still
from scenescope.sequence import Sequence
from scenescope.settings import check_size, resolve_settings
from sgcore.presets import Settings


def examples() -> dict[str, Path]:
    """The built-in scenes, by name."""
    from scenescope.builtin import builtin_scenes

    return {path.name: path for path in builtin_scenes()}


def open(scene: Location | Sequence, detections: Location | None = None, **keys: object) -> Sequence:
    """Reads a scene file, or data in any format. Other keywords are a scene file's keys, such as `objects`."""
    if not isinstance(scene, Sequence):
        return open_sequence(Path(scene), path_of(detections), keys=keys)
    if detections is not None or keys:
        raise UserError("This scene is already open. Give its detections to `scenescope.open`.")
    return scene


def open_run(folder: Location) -> Run:
    """Opens a run that `track` or the app recorded, without computing anything again.

    It warns if another version of the model made the run.
    """
    run = Run(Path(folder))
    if notice := run.header.model_notice:
        warnings.warn(notice, stacklevel=2)
    return run


def filter_settings(sequence: Sequence, file: Location | None, seed: int, overrides: Mapping[str, object]) -> Settings:
    if is_still(sequence):
        raise UserError(
            f"{sequence.name} has no detections to filter. Give a results file with --detections; "
            "or, for the poses in a scene file, use `scenescope structure`."
        )
    limits.check_seed(seed)
    settings = resolve_settings(sequence.model, path_of(file), **overrides)
    check_size(settings, sequence)
    return settings


def tell(notices: Iterable[str], aloud: bool) -> None:
    if aloud:
        sys.stderr.writelines(f"{notice}\n" for notice in notices)


def path_of(location: Location | None) -> Path | None:
    return None if location is None else Path(location)
