"""A filter's settings, from the scene file, a settings file and flags; each overrides the one before."""

import math
from collections.abc import Mapping
from dataclasses import Field, fields
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scenescope.documents import read_mapping, suggestion
from scenescope.errors import UserError
from sgcore.presets import DEFAULT_PRESET, PRESETS, Settings

SETTINGS_VERSION = 1


def resolve_settings(
    model: Mapping[str, object] | None = None, settings_file: Path | None = None, **overrides: object
) -> Settings:
    """Overrides that are None count as not given. What was written for another preset than the last is left out."""
    layers = [
        ("The scene file's model", dict(model or {})),
        (str(settings_file), _read_settings_file(settings_file) if settings_file else {}),
        ("Settings", {key: value for key, value in overrides.items() if value is not None}),
    ]
    preset = next((_preset(layer, where) for where, layer in layers[::-1] if "preset" in layer), DEFAULT_PRESET)
    values: dict[str, Any] = {}
    for where, layer in layers:
        if layer.get("preset", preset) == preset:
            values |= _typed(layer, preset, where)
    return PRESETS[preset](**values)


def checked_model(model: Mapping[str, object], where: str, metres: float = 1.0) -> dict[str, object]:
    """Typed values, with lengths in metres, of settings written where one unit of length is `metres`."""
    if "preset" in model:
        preset = _preset(model, where)
    else:
        preset = max([DEFAULT_PRESET, *PRESETS], key=lambda name: len(_fields(name).keys() & model.keys()))
    values = _typed(model, preset, where)
    for key in values:
        if _fields(preset)[key].metadata.get("json_schema_extra", {}).get("unit", "").split("/")[0] == "m":
            values[key] *= metres
    return values


def _read_settings_file(path: Path) -> dict[str, object]:
    values = read_mapping(path)
    if str(version := values.pop("version", SETTINGS_VERSION)) != str(SETTINGS_VERSION):
        raise UserError(f"{path}: this release reads version {SETTINGS_VERSION}, not {version}. Upgrade Scenescope.")
    return checked_model(values, str(path))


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
    try:
        settings = _adapter(preset).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise UserError(f"{where}: {key} {first['msg'].removeprefix('Input ')}, but is {first['input']}.") from None
    typed = {key: getattr(settings, key) for key in values}
    for key, value in typed.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise UserError(f"{where}: {key} should be a finite number, but is {value}.")
    return typed
