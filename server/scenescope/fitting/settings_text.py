"""A fit as a settings file that a person can read, check and edit."""

import textwrap
from collections.abc import Iterator
from dataclasses import Field, fields
from typing import Any

import yaml

from scenescope.fitting.fit import Fit
from scenescope.fitting.summary import report, tally
from scenescope.settings import SETTINGS_VERSION
from sgcore.models.tracker.settings import ClassSettings

MARK = "# Fitted by Scenescope"

_WIDTH = 120
_COMMENTS_AT = 28


def settings_text(fit: Fit) -> str:
    lines = [MARK + ". Give this file to --settings, or load it in the page's Settings.", "#"]
    lines += [
        f"# {line}" for fact in report(fit) for line in textwrap.wrap(_plain(fact), _WIDTH - 2, subsequent_indent="  ")
    ]
    lines += ["", f"version: {SETTINGS_VERSION}", f"preset: {fit.settings.preset}", ""]
    for key in fields(fit.settings):
        if key.name in fit.values and key.name not in ("preset", "classes"):
            usual = "" if key.default is None else f" Unfitted: {key.default:g}."
            lines.append(f"{f'{key.name}: {_number(fit.values[key.name])}':{_COMMENTS_AT}} # {_meaning(key)}{usual}")
    return "\n".join([*lines, *_classes(fit), ""])


def _classes(fit: Fit) -> Iterator[str]:
    if not (classes := fit.values.get("classes")):
        return
    yield ""
    yield "# Each class's own, as far as it recurs from scene to scene. Other classes have the values for all."
    for key in fields(ClassSettings):
        if any(key.name in own for own in classes.values()):
            yield f"#   {key.name:11} {_meaning(key)}"
    yield "classes:"
    for kind, own in classes.items():
        label, tracks = fit.labels.get(kind, kind), [each for each in fit.detector.tracks if each.kind == kind]
        yield _plain(f"  # {'' if label == kind else f'{label}: '}{tally(tracks)}")
        key_text = _dumped({kind: 0}).removesuffix("0")
        values = ", ".join(f"{name}: {_number(value)}" for name, value in own.items())
        yield textwrap.indent(f"{key_text}{{{values}}}", "  ")


def _meaning(key: Field[Any]) -> str:
    """A setting's description, with its unit."""
    unit = key.metadata["json_schema_extra"]["unit"]
    return key.metadata["description"].partition(" Empty:")[0][:-1] + (f", in {unit}." if unit else ".")


def _number(value: float) -> str:
    return f"{value:.12f}".rstrip("0").removesuffix(".")


def _dumped(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True, width=1 << 20).rstrip("\n")


def _plain(comment: str) -> str:
    """A name may hold a line break, which would end the comment."""
    return "".join(letter if letter.isprintable() else " " for letter in comment)
