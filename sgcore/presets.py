"""From a scene and settings to the model that the filter loop runs."""

from typing import Any

from sgcore.inference.default_filter import DefaultModel
from sgcore.inference.filter import Model
from sgcore.inference.thesis_filter import ThesisModel
from sgcore.model.settings import DefaultSettings, ThesisSettings
from sgcore.scene import Scene

Settings = DefaultSettings | ThesisSettings

PRESETS: dict[str, type[Settings]] = {"default": DefaultSettings, "thesis": ThesisSettings}
MODEL_VERSIONS: dict[str, int] = {"default": DefaultModel.version, "thesis": ThesisModel.version}
DEFAULT_PRESET = "default"


def build_model(scene: Scene, settings: Settings) -> Model[Any]:
    return ThesisModel(scene, settings) if isinstance(settings, ThesisSettings) else DefaultModel(scene, settings)
