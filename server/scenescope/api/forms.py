"""The settings form, from the presets' own definitions."""

from typing import Any

from pydantic import TypeAdapter

from scenescope.api.messages import PresetForm, SettingField
from sgcore.models.tracker.settings import ClassSettings, TrackerSettings
from sgcore.presets import PRESETS


def preset_forms() -> list[PresetForm]:
    forms = []
    for name, preset in PRESETS.items():
        columns = _fields(ClassSettings) if preset is TrackerSettings else []
        forms.append(PresetForm(name, (preset.__doc__ or "").partition("\n")[0], _fields(preset), columns))
    return forms


def _fields(kind: type) -> list[SettingField]:
    schemas = TypeAdapter(kind).json_schema()["properties"]
    return [_field(key, schema) for key, schema in schemas.items() if key not in ("preset", "classes")]


def _field(name: str, schema: dict[str, Any]) -> SettingField:
    schema = schema.get("anyOf", [{}])[0] | schema  # a setting that may be left empty
    return SettingField(
        name=name,
        title=schema["title"],
        description=schema.get("description", ""),
        unit=schema.get("unit", ""),
        opens=schema.get("opens", ""),
        type=schema["type"],
        choices=schema.get("enum", []),
        least=schema.get("minimum", schema.get("exclusiveMinimum")),
        most=schema.get("maximum", schema.get("exclusiveMaximum")),
        default=schema["default"],
    )
