"""Putting answers into a scene file: as lines to show in an error, or as a file of their own."""

import os
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any

from scenescope.formats.folders import absolute
from scenescope.formats.questions import Incomplete, Lines, Question, merged
from scenescope.formats.scene_objects import SceneDocument
from scenescope.formats.scene_schema import VERSION
from scenescope.formats.scene_writer import yaml_text

_MOST_CHOICES_SHOWN = 8


def with_lines(error: Incomplete, document: SceneDocument, detections: Path | None) -> Incomplete:
    """The same error, ending in a blank line and lines that work as they stand."""
    examples = [question.example for question in error.questions]
    if document.is_implied:
        lines = answered(document, detections, examples)
        advice = "Save these lines as a scene file, such as scene.yaml, and open that:"
    else:
        keys = {key for example in examples for key in example}
        stated = _stated(document)
        lines = {key: value for key, value in reduce(merged, examples, stated).items() if key in keys}
        replaced = f", in place of its {' and '.join(sorted(keys & stated.keys()))}" if keys & stated.keys() else ""
        advice = f"Put these lines in {document.path}{replaced}:"
    text = ""
    for key, value in lines.items():
        asked = [question for question in error.questions if key in question.example]
        text += "".join(dict.fromkeys(f"# {_comment(question)}\n" for question in asked)) + yaml_text({key: value})
    return Incomplete(error.reason, *error.questions, lines=f"\n{advice}\n\n{text.rstrip()}")


def answered(document: SceneDocument, detections: Path | None, answers: Iterable[Lines]) -> Lines:
    """A whole scene file, with absolute paths so that it may lie anywhere."""
    lines = {"version": VERSION} | _stated(document)
    for holder, key in _path_keys(lines):
        holder[key] = str(absolute(document.file(holder[key])))
    if document.data is not None:
        lines["data"] = str(absolute(document.data))
    return reduce(
        merged, [*([{"detections": {"path": str(absolute(detections))}}] if detections else []), *answers], lines
    )


def moved_to(document: SceneDocument, folder: Path) -> Lines:
    """The scene file's own keys, with paths that lead from another folder to the same files."""
    lines = {"version": VERSION} | _stated(document)
    for holder, key in _path_keys(lines):
        if not Path(holder[key]).expanduser().is_absolute():
            file = document.file(holder[key])
            holder[key] = Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()
    return {"version": VERSION} | _as_written(lines, document.written)


def _as_written(checked: Any, written: Any) -> Any:
    """Checking normalises quaternions, spells out `+z` and reorders keys. This undoes that, and keeps the types."""
    match checked, written:
        case dict(), dict():
            return {key: _as_written(checked[key], written.get(key)) for key in written | checked if key in checked}
        case list(), list():
            return list(map(_as_written, checked, written))
        case list(), str():
            return written
        case float(), str() | int() | float():
            return float(written) if isinstance(written, str) else written
    return checked


def named_paths(document: SceneDocument) -> list[Path]:
    """Every file and folder that the scene file points to."""
    paths = [document.file(holder[key]) for holder, key in _path_keys(_stated(document))]
    return [path.parent if "*" in path.name else path for path in paths]


def _stated(document: SceneDocument) -> Lines:
    return document.keys.model_dump(by_alias=True, exclude_unset=True) if document.keys.model_fields_set else {}


def _path_keys(lines: Lines) -> Iterator[tuple[Lines, str]]:
    inner = [lines.get(key, {}) for key in ("detections", "camera", "truth")]
    meshes = [entry.get("mesh", {}) for entry in lines.get("objects", [])]
    for holder in (lines, *inner, *meshes):
        yield from ((holder, key) for key in ("data", "images", "path", "poses", "supports") if key in holder)


def _comment(question: Question) -> str:
    if not question.is_choice:
        return "These numbers are only examples: write the real ones."
    options = " | ".join(list(question.choices)[:_MOST_CHOICES_SHOWN])
    return " ".join(f"{question.title}: {options}".split())  # a name may hold a line break
