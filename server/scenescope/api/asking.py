"""Asking in the page for what a scene's files do not record, and keeping the answers as a scene file."""

import re
import secrets
from pathlib import Path

from scenescope.api.library import Library
from scenescope.api.messages import Answer, Asked, Questions
from scenescope.errors import UserError
from scenescope.formats import document_at
from scenescope.formats.answers import answered
from scenescope.formats.questions import Incomplete, Lines, Question
from scenescope.formats.scene_file import name_of, validated
from scenescope.formats.scene_writer import write_lines

FOLDER = "scenes"  # of the workspace
HEADING = "Completed here"  # over the scenes in it


def questions(library: Library, scene: Path, detections: Path | None) -> Questions | None:
    """None if the scene opens, or if no answer would mend it."""
    if (missing := _missing(library, scene, detections)) is None:
        return None
    asked = [
        Asked(each.title, list(each.choices), list(each.fields), 0 if each.is_choice else None)
        for each in missing.questions
    ]
    return Questions(missing.reason, asked)


def save(library: Library, scene: Path, detections: Path | None, answers: list[Answer]) -> Path:
    """The user's own files stay as they are. A file of ours that lacked these answers is completed in place."""
    missing = _missing(library, scene, detections)
    if missing is None or len(missing.questions) != len(answers):
        raise UserError("The scene's files have changed since these questions were asked. Reload the page.")
    given = map(_lines, missing.questions, answers)
    lines = answered(document_at(scene, library.access), detections, given)
    path = scene
    if detections or scene.parent.parent != library.workspace / FOLDER:
        name = re.sub(r"[^\w .-]", "_", name_of(scene) + (f" {detections.stem}" if detections else ""))[:50].strip(".")
        path = (
            library.workspace / FOLDER / secrets.token_hex(4) / f"{name if name not in ('', 'scene') else 'data'}.yaml"
        )
    validated(lines, Path(path.name))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_lines(path, lines)
    return path


def _missing(library: Library, scene: Path, detections: Path | None) -> Incomplete | None:
    try:
        library.open(scene, detections)
    except UserError as error:
        return error if isinstance(error, Incomplete) else None
    return None


def _lines(question: Question, answer: Answer) -> Lines:
    if answer.choice is not None and 0 <= answer.choice < len(question.choices):
        return list(question.choices.values())[answer.choice]
    if answer.numbers and len(answer.numbers) == len(question.fields):
        return question.lines_for(answer.numbers)
    raise UserError(f"{question.title}: this has no answer yet. Give one.")
