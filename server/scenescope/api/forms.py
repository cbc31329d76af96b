"""The settings form, from the presets' own definitions."""

from typing import Any

from pydantic import TypeAdapter

from scenescope.api.messages import PresetForm, SettingField
from sgcore.presets import PRESETS


def preset_forms() -> list[PresetForm]:
    forms = []
    for name, preset in PRESETS.items():
        schemas = TypeAdapter(preset).json_schema()["properties"]
        fields = [_field(key, schema) for key, schema in schemas.items() if key != "preset"]
        forms.append(PresetForm(name, (preset.__doc__ or "").partition("\n")[0], fields))
    return forms


def _field(name: str, schema: dict[str, Any]) -> SettingField:
    schema = schema.get("anyOf", [{}])[0] | schema  # a setting that may be left empty
    return SettingField(
        name=name,
        title=schema["title"],
        description=schema.get("description", ""),
        unit=schema.get("unit", ""),
        type=schema["type"],
        choices=schema.get("enum", []),
        least=schema.get("minimum", schema.get("exclusiveMinimum")),
        most=schema.get("maximum", schema.get("exclusiveMaximum")),
        default=schema["default"],
    )
