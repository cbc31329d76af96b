"""What a format does not record. The page asks for it, and an error shows the scene file's lines that say it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scenescope.errors import UserError

Lines = dict[str, Any]  # keys of a scene file, with their values


@dataclass(frozen=True)
class Question:
    """Answered by one of `choices`, the likeliest first, or by a number for each of `fields`."""

    title: str
    choices: Mapping[str, Lines] = field(default_factory=dict)
    fields: Mapping[str, float] = field(default_factory=dict)  # each with an example
    lines_for: Callable[[list[float]], Lines] = lambda _: {}
    prefers_choice: bool = False

    @property
    def is_choice(self) -> bool:
        return self.prefers_choice or not self.fields

    @property
    def example(self) -> Lines:
        return next(iter(self.choices.values())) if self.is_choice else self.lines_for(list(self.fields.values()))


class Incomplete(UserError):
    """The files would open, given the answers. `reason` is the message without the lines to add."""

    def __init__(self, reason: str, *questions: Question, lines: str = "") -> None:
        super().__init__(reason + lines)
        self.reason, self.questions = reason, questions


def choice(title: str, key: str, values: Iterable[Any]) -> Question:
    """Among the values of one key, such as `detections.units`."""
    labelled = {" ".join(value) if isinstance(value, list) else str(value): value for value in values}
    return Question(title, {label: nested(key, value) for label, value in labelled.items()})


def nested(key: str, value: Any) -> Lines:
    outer, _, inner = key.partition(".")
    return {outer: nested(inner, value) if inner else value}


def merged(lines: Lines, added: Lines) -> Lines:
    """Mappings are merged key by key, and objects by name."""
    result = dict(lines)
    for key, value in added.items():
        if key == "objects":
            entries = {entry["name"]: entry for entry in lines.get(key, [])}
            entries |= {entry["name"]: merged(entries.get(entry["name"], {}), entry) for entry in value}
            result[key] = list(entries.values())
        else:
            is_mapping = isinstance(value, dict) and isinstance(lines.get(key), dict)
            result[key] = merged(lines[key], value) if is_mapping else value
    return result
