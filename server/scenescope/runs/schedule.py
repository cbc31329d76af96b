"""Which filter each frame of a run goes through. It is one and the same, except in a fork on a setting."""

import bisect
from typing import Any

from scenescope.errors import UserError
from scenescope.runs.header import Header
from scenescope.settings import resolve_settings
from sgcore.inference.filter import Filter
from sgcore.presets import Settings, build_model
from sgcore.scene import Scene


class NotReproducedError(UserError):
    """The filter here is not the one that made the record."""


class Schedule:
    def __init__(self, scene: Scene, header: Header) -> None:
        self._starts = [0, *(span["index"] for span in header.later)]
        try:
            self._settings = [resolve_settings(header.settings_at(start)) for start in self._starts]
        except UserError as error:
            raise NotReproducedError(
                f"This release cannot replay {header.name!r}, though its frames still show as recorded. {error}"
            ) from None
        self._filters = [Filter(build_model(scene, settings), header.seed) for settings in self._settings]

    @property
    def most_particles(self) -> int:
        return max(settings.particles for settings in self._settings)

    def settings_at(self, index: int) -> Settings:
        return self._settings[bisect.bisect_right(self._starts, index) - 1]

    def filter_at(self, index: int) -> Filter[Any]:
        return self._filters[bisect.bisect_right(self._starts, index) - 1]
