"""The settings to compare, each under a name."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from scenescope.errors import UserError
from scenescope.evaluation.report import DETECTOR
from scenescope.sequence import Sequence
from scenescope.settings import check_size, resolve_settings
from sgcore.learning.metrics import trials
from sgcore.model.settings import ThesisSettings
from sgcore.presets import PRESETS, Settings


@dataclass(frozen=True)
class Method:
    name: str
    file: Path | None
    overrides: Mapping[str, object]

    def settings_for(self, sequence: Sequence) -> Settings:
        """As `track` would have them, over the scene file's own."""
        settings = resolve_settings(sequence.model, self.file, **self.overrides)
        check_size(settings, sequence)
        return settings


def methods_of(choices: Iterable[str | PathLike[str]], overrides: Mapping[str, object]) -> list[Method]:
    """Each choice is a settings file or a preset's name. A mistake in one is found here, before any work."""
    given = {key: value for key, value in overrides.items() if value is not None}
    methods: list[Method] = []
    for choice in dict.fromkeys(choices):
        if isinstance(choice, str) and choice in PRESETS:
            if given.get("preset", choice) != choice:
                raise UserError(f"The settings {choice!r} are not of the preset {given['preset']!r}. Leave one out.")
            method = Method(choice, None, given | {"preset": choice})
        else:
            taken = {DETECTOR, *PRESETS, *(each.name for each in methods)}
            name = next(
                name for name in (Path(choice).stem, str(choice), f"{choice} {len(taken)}") if name not in taken
            )
            method = Method(name, Path(choice), given)
        resolve_settings(None, method.file, **method.overrides)
        methods.append(method)
    return methods or [Method(str(given.get("preset", "filter")), None, given)]


def thesis_sampler(choice: str | PathLike[str] | None = None, **overrides: object) -> ThesisSettings:
    """For section 5.5's test. The particles and sweeps are that section's unless the overrides say otherwise."""
    given = {key: value for key, value in overrides.items() if value is not None}
    file = None if choice is None or choice == "thesis" else Path(choice)
    if choice in PRESETS.keys() - {"thesis"} or resolve_settings({"preset": "thesis"}, file).preset != "thesis":
        raise UserError(f"{choice}: the structure test is of the preset thesis, and these settings are of another.")
    budget = {"preset": "thesis", "particles": trials.PARTICLES, "sweeps": trials.SWEEPS}
    settings = resolve_settings(None, file, **budget | given)
    assert isinstance(settings, ThesisSettings)
    return settings


def changed(settings: Settings) -> dict[str, Any]:
    usual = asdict(type(settings)())
    return {key: value for key, value in asdict(settings).items() if key == "preset" or value != usual[key]}
