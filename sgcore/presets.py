"""From a scene and settings to the model that the filter loop runs."""

from typing import Any

from sgcore.inference.filter import Model
from sgcore.inference.thesis_filter import ThesisModel
from sgcore.model.settings import ThesisSettings
from sgcore.scene import Scene

Settings = ThesisSettings

PRESETS: dict[str, type[Settings]] = {"thesis": ThesisSettings}
DEFAULT_PRESET = "thesis"


def build_model(scene: Scene, settings: Settings) -> Model[Any]:
    return ThesisModel(scene, settings)
