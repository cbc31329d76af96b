"""A fit as a settings file that a person can read, check and edit."""

import textwrap
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import yaml

from scenescope.fitting.evidence import BASES, BASIS_WORDS
from scenescope.fitting.fit import Fit
from scenescope.settings import SETTINGS_VERSION
from scenescope.wording import counted
from sgcore.learning.tracks import Track
from sgcore.models.tracker.settings import ClassSettings

MARK = "# Fitted by Scenescope"

_WIDTH = 120
_COMMENTS_AT = 28


def settings_text(fit: Fit) -> str:
    lines = [MARK + ". Give this file to --settings, or load it in the page's Settings.", "#"]
    lines += [f"# {line}" for fact in facts(fit) for line in textwrap.wrap(_plain(fact), _WIDTH - 2)]
    lines += ["", f"version: {SETTINGS_VERSION}", f"preset: {fit.settings.preset}", ""]
    for key in fields(fit.settings):
        if key.name in fit.values and key.name not in ("preset", "classes"):
            usual = "" if key.default is None else f" Unfitted: {key.default:g}."
            unit = key.metadata["json_schema_extra"]["unit"]
            about = key.metadata["description"].partition(" Empty:")[0][:-1] + (f", in {unit}." if unit else ".")
            lines.append(f"{f'{key.name}: {_number(fit.values[key.name])}':{_COMMENTS_AT}} # {about}{usual}")
    return "\n".join([*lines, *_classes(fit), ""])


def facts(fit: Fit) -> list[str]:
    """What the fit rests on and what it found, in sentences."""
    used = {basis: [name for name, own in fit.bases.items() if own == basis] for basis in BASES}
    sources = " and ".join(f"the {BASIS_WORDS[basis]} of {', '.join(names)}" for basis, names in used.items() if names)
    said = [f"{fit.detector_name}, by {sources}.", f"{_tally(list(fit.detector.tracks))}."]
    if fit.thesis:
        gain = fit.thesis.squares.log_likelihoods(fit.thesis.optimum) - fit.thesis.squares.log_likelihoods(
            fit.thesis.path[0]
        )
        said.append(
            f"The log likelihood rose by {gain.sum():,.0f} nats. Gradient ascent ended within "
            f"{max(fit.thesis.shortfall, 1e-4):.2%} of the closed-form optimum, which is what is kept."
        )
    elif "classes" not in fit.values:
        said.append("No bias is corrected: that needs ground truth, or two scenes with camera extrinsics.")
    elif not fit.has_truth:
        said.append("The depth bias is the smoother's own estimate. The drift is left for the filter to learn.")
    return said


def _classes(fit: Fit) -> Iterator[str]:
    if not (classes := fit.values.get("classes")):
        return
    yield ""
    yield "# Each class's own, drawn towards the values above as far as its data are few. Other classes have those."
    for key in fields(ClassSettings):
        if any(key.name in own for own in classes.values()):
            unit = key.metadata["json_schema_extra"]["unit"]
            yield f"#   {key.name:11} {key.metadata['description'][:-1]}{f', in {unit}' if unit else ''}."
    yield "classes:"
    for kind, own in classes.items():
        label, tracks = fit.labels.get(kind, kind), [each for each in fit.detector.tracks if each.kind == kind]
        yield _plain(f"  # {'' if label == kind else f'{label}: '}{_tally(tracks)}")
        key_text = _dumped({kind: 0}).removesuffix("0")
        values = ", ".join(f"{name}: {_number(value)}" for name, value in own.items())
        yield textwrap.indent(f"{key_text}{{{values}}}", "  ")


def _tally(tracks: list[Track]) -> str:
    rows, chances = sum(len(each.times) for each in tracks), sum(each.chances for each in tracks)
    misplaced, turned = (
        sum(getattr(each, flag).sum() for each in tracks) / max(rows, 1) for flag in ("misplaced", "turned")
    )
    return (
        f"{counted(rows, 'detection')} in {counted(len({each.scene for each in tracks}), 'scene')}, "
        f"{misplaced:.1%} misplaced and {turned:.1%} turned; missed in {1 - rows / max(chances, 1):.1%} of frames"
    )


def _number(value: float) -> str:
    return f"{value:.12f}".rstrip("0").removesuffix(".")


def _dumped(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True, width=1 << 20).rstrip("\n")


def _plain(comment: str) -> str:
    """A name may hold a line break, which would end the comment."""
    return "".join(letter if letter.isprintable() else " " for letter in comment)
