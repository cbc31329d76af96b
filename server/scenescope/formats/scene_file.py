"""Reading the scene file, in YAML or JSON."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from scenescope import limits
from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import parse_mapping, read_text, reading
from scenescope.errors import UserError
from scenescope.formats.answers import answered, with_lines
from scenescope.formats.assembly import assemble
from scenescope.formats.folders import folder_name
from scenescope.formats.questions import Incomplete, merged
from scenescope.formats.scene_objects import SceneDocument
from scenescope.formats.scene_schema import VERSION, SceneFile
from scenescope.sequence import Sequence
from scenescope.settings import checked_model


def read_document(path: Path, access: Access = UNRESTRICTED) -> SceneDocument:
    return parse_document(read_text(path, access, limits.DOCUMENT_BYTES), path, access)


def parse_document(text: str, path: Path, access: Access = UNRESTRICTED) -> SceneDocument:
    """Text that stands for the file at `path`, such as an editor's."""
    data = parse_mapping(text, path)
    if (version := str(data.get("version"))).isdecimal() and int(version) > VERSION:
        raise UserError(
            f"{path}: it has version {version}, and this release reads up to {VERSION}. Upgrade Scenescope."
        )
    return SceneDocument(validated(data, path), path, access, written=data)


def implied_document(data: Path, access: Access = UNRESTRICTED) -> SceneDocument:
    return SceneDocument(SceneFile.model_construct(), data, access, is_implied=True)


def with_keys(document: SceneDocument, keys: Mapping[str, Any]) -> SceneDocument:
    """The keys may hold arrays, and paths, which are relative to the working directory."""
    plain = json.loads(json.dumps(dict(keys), default=lambda value: getattr(value, "tolist", value.__str__)()))
    added = SceneDocument(validated({"data": "."} | plain, document.path), Path("keys"), document.access)
    lines = {key: value for key, value in answered(added, None, []).items() if key in keys}
    return replace(document, keys=validated(merged(answered(document, None, []), lines), document.path))


def validated(data: dict[str, Any], path: Path) -> SceneFile:
    try:
        return SceneFile.model_validate(data)
    except ValidationError as error:
        raise UserError(_explained(error, data, path)) from None


def read_scene(document: SceneDocument, detections: Path | None = None) -> Sequence:
    keys, path = document.keys, document.path
    stated = document.file(keys.detections.path) if keys.detections.path else None
    try:
        with reading(path):
            sequence = assemble(document, detections or stated)
    except Incomplete as error:
        raise with_lines(error, document, detections) from None
    meshes = (document.file(entry.mesh.path) for entry in keys.objects if entry.mesh)
    notices = list(sequence.notices)
    model = checked_model(keys.model, f"{path}, model", document.metres, notices.append)
    return replace(
        sequence,
        name=name_of(path),
        model=model,
        notices=tuple(notices),
        sources=tuple(dict.fromkeys((*([] if document.is_implied else [path]), *meshes, *sequence.sources))),
        description=keys.description,
    )


def name_of(path: Path) -> str:
    if path.is_dir():
        return folder_name(path)
    return path.resolve().parent.name if path.stem == "scene" else path.stem


def _explained(error: ValidationError, data: Any, path: Path) -> str:
    """The first mistake, at a key such as `objects[2] ('book').size`."""
    errors = error.errors(include_url=False)
    # A member of the hierarchy fails both as a name and as a group; the second says more.
    first = next((each for each in errors if "constrained-str" not in each["loc"]), errors[0])
    key = ""
    for step in first["loc"]:
        if isinstance(data, list) and isinstance(step, int):
            data = data[step]
            key += f"[{step}]" + (f" ({data['name']!r})" if isinstance(data, dict) and data.get("name") else "")
        elif isinstance(data, dict) and data.get(step) is not None:
            data, key = data[step], f"{key}.{step}"
    where = f"{path}, {key[1:]}" if key else str(path)
    if first["type"] == "mistake":
        return f"{where}: {first['msg']}"
    if first["type"] == "missing":
        return f"{where}: the key {first['loc'][-1]!r} is missing. Add it."
    if first["type"] in ("too_short", "too_long"):
        return f"{where}: {first['msg'].replace(' after validation', '').replace('List', 'it')}."
    expected = "should hold keys and values" if first["type"] == "model_type" else first["msg"].removeprefix("Input ")
    return f"{where}: it {expected.split(', unable')[0].removeprefix('String ')}, but is {str(first['input'])[:80]!r}."
