"""A filter's settings, from the scene file, a settings file and flags; each overrides the one before."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import Field, asdict, fields
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scenescope import limits, older_settings
from scenescope.documents import parse_mapping, read_text, suggestion
from scenescope.errors import Notice, UserError
from scenescope.sequence import Sequence
from sgcore.models.tracker.constants import MOST_TRACKS
from sgcore.models.tracker.settings import ClassSettings, TrackerSettings
from sgcore.presets import DEFAULT_PRESET, PRESETS, Settings

SETTINGS_VERSION = 2  # version 1 differs only in the preset `default`; see `older_settings`

_EXTREME = 1e30  # beyond it, squares and their products overflow

Notify = Callable[[str], object]


def _warn(notice: str) -> None:
    warnings.warn(notice, Notice, stacklevel=1)


def resolve_settings(
    model: Mapping[str, object] | None = None, settings_file: Path | None = None, **overrides: object
) -> Settings:
    """Overrides that are None count as not given. What was written for another preset than the last is left out.

    Settings of an earlier version are migrated, with a warning if that changes or drops any.
    """
    layers = [
        ("The scene file's model", dict(model or {})),
        (str(settings_file), _read_settings_file(settings_file) if settings_file else {}),
        ("Settings", {key: value for key, value in overrides.items() if value is not None}),
    ]
    preset = next((_preset(layer, where) for where, layer in layers[::-1] if "preset" in layer), DEFAULT_PRESET)
    values: dict[str, Any] = {}
    for where, layer in layers:
        if "preset" not in layer or _preset(layer, where) == preset:
            values |= _typed(_up_to_date(layer, preset, where), preset, where)
    return _adapter(preset).validate_python(values)


def check_size(settings: Settings, sequence: Sequence) -> None:
    """Refuses a run that would not fit in memory, or in which likely objects would go untracked."""
    limits.check_particles(settings.particles, len(sequence.scene.objects))
    if not isinstance(settings, TrackerSettings):
        return
    for observation in sequence.observations():
        if observation.detections is not None and len(observation.detections) > MOST_TRACKS:
            scores = observation.detections.scores
            likely = int((scores >= scores.max() - abs(scores.max()) / 2).sum())
            where = f"{sequence.name}, frame {observation.frame}"
            limits.check(likely, MOST_TRACKS, "well-scored rows", where, "Keep the best, or split the scene.")


def checked_model(
    model: Mapping[str, object], where: str, metres: float = 1.0, notify: Notify = _warn
) -> dict[str, object]:
    """Typed values of today's version, with lengths in metres, of settings written where a unit of length is `metres`.

    `notify` is given the notice, if migrating them from an earlier version changes or drops any.
    """
    preset = _preset(model, where) if "preset" in model else likeliest_preset(model)
    values = _typed(_up_to_date(model, preset, where, metres, notify), preset, where)
    for key in values:
        if _fields(preset)[key].metadata.get("json_schema_extra", {}).get("unit", "").split("/")[0] == "m":
            values[key] *= metres
    return values


def likeliest_preset(values: Mapping[str, object]) -> str:
    """For values that name none."""
    return max([DEFAULT_PRESET, *PRESETS], key=lambda name: len(_fields(name).keys() & values.keys()))


def parse_settings(text: str, path: Path, notify: Notify = _warn) -> dict[str, object]:
    """The values that a settings file of that name states."""
    return checked_model(parse_mapping(text, path), str(path), notify=notify)


def _read_settings_file(path: Path) -> dict[str, object]:
    return parse_mapping(read_text(path, most_bytes=limits.DOCUMENT_BYTES), path)


def _up_to_date(
    values: Mapping[str, object], preset: str, where: str, metres: float = 1.0, notify: Notify = _warn
) -> dict[str, object]:
    """The values in today's version, without the key that may state theirs."""
    values = dict(values)
    version = str(values.pop("version", 1 if older_settings.is_version_1(values, metres) else SETTINGS_VERSION))
    if version not in ("1", str(SETTINGS_VERSION)):
        raise UserError(
            f"{where}: this release reads up to version {SETTINGS_VERSION}, not {version}. Upgrade Scenescope."
        )
    if version == "1" and preset == DEFAULT_PRESET:
        values, notice = older_settings.migrate(values, where, metres)
        if notice:
            notify(notice)
    return values


def _preset(values: Mapping[str, object], where: str) -> str:
    if (name := str(values["preset"])) not in PRESETS:
        raise UserError(f"{where}: there is no preset {name!r}. {suggestion(name, PRESETS)}")
    return name


@cache
def _fields(preset: str) -> dict[str, Field[Any]]:
    return {field.name: field for field in fields(PRESETS[preset])}


@cache
def _adapter(preset: str) -> TypeAdapter[Settings]:
    return TypeAdapter(PRESETS[preset])


def _typed(values: Mapping[str, object], preset: str, where: str) -> dict[str, Any]:
    for key in values:
        if key not in _fields(preset):
            owner = next((name for name in PRESETS if key in _fields(name)), None)
            cure = f"Remove it, or choose the preset {owner!r}." if owner else suggestion(str(key), _fields(preset))
            raise UserError(f"{where}: the preset {preset!r} has no setting {key!r}. {cure}")
    _check_class_keys(values.get("classes"), where)
    try:
        settings = asdict(_adapter(preset).validate_python(values))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise UserError(f"{where}: {key} {first['msg'].removeprefix('Input ')}, but is {first['input']}.") from None
    typed = {key: settings[key] for key in values}
    _check_magnitudes(typed, f"{where}: ")
    return typed


def _check_magnitudes(values: Mapping[str, object], where: str) -> None:
    for key, value in values.items():
        if isinstance(value, Mapping):
            _check_magnitudes(value, f"{where}{key}.")
        elif isinstance(value, float) and value and not 1 / _EXTREME <= abs(value) <= _EXTREME:
            raise UserError(f"{where}{key} should be a finite number from 1e-30 to 1e30 in size, but is {value}.")


def _check_class_keys(classes: object, where: str) -> None:
    known = [field.name for field in fields(ClassSettings)]
    for kind, own in classes.items() if isinstance(classes, Mapping) else ():
        if not isinstance(own, Mapping | ClassSettings):
            raise UserError(f"{where}: classes.{kind} should hold keys with values, such as {{bias_depth: 0.02}}.")
        for key in own if isinstance(own, Mapping) else ():
            if key not in known:
                raise UserError(f"{where}: classes.{kind} has no setting {key!r}. {suggestion(str(key), known)}")
