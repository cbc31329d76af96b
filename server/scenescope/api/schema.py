"""The JSON Schema of the messages. `python -m scenescope.api.schema > frontend/src/api/schema.json` renews it."""

import json
from dataclasses import is_dataclass
from importlib import import_module
from typing import Any

from pydantic import ConfigDict, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

# Every dataclass that these define is a message, with all that it holds. No two may share a name.
_MODULES = (
    "scenescope.api.messages",
    "scenescope.api.room_messages",
    "scenescope.api.evaluating",
    "scenescope.api.annotating",
    "scenescope.api.fitting",
    "scenescope.api.routes.lab",
    "scenescope.lab.results",
)


class _ForTypeScript(GenerateJsonSchema):
    def is_instance_schema(self, schema: core_schema.IsInstanceSchema) -> JsonSchemaValue:
        return {"tsType": "Float32Array"}  # NumPy's arrays, as `wire` sends them

    def bytes_schema(self, schema: core_schema.BytesSchema) -> JsonSchemaValue:
        return {"tsType": "Uint8Array<ArrayBuffer>"}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False  # each title would become a type of its own


def _with_draft_7_tuples(node: dict[str, Any]) -> dict[str, Any]:
    return {
        "items" if key == "prefixItems" else key: value
        for key, value in node.items()
        if key != "default" or isinstance(value, dict)
    }


def schema_text() -> str:
    named = ((name, kind) for name in _MODULES for kind in vars(import_module(name)).values())
    types = [kind for name, kind in named if is_dataclass(kind) and kind.__module__ == name]
    fields: dict[str, Any] = {kind.__name__: (kind, ...) for kind in types if isinstance(kind, type)}
    model = create_model("Messages", __config__=ConfigDict(arbitrary_types_allowed=True), **fields)
    schema = model.model_json_schema(schema_generator=_ForTypeScript)
    definitions = json.loads(json.dumps(schema["$defs"]), object_hook=_with_draft_7_tuples)
    # One message to a line keeps the file short and its differences plain.
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(value)}" for name, value in definitions.items())
    return f'{{"title": "Messages", "type": "object", "$defs": {{\n{lines}\n}}}}\n'


if __name__ == "__main__":
    print(schema_text(), end="")
