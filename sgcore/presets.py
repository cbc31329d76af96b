"""From a scene and settings to the model that the filter loop runs."""

from typing import Any

from sgcore.inference.filter import Model
from sgcore.inference.thesis_filter import ThesisModel
from sgcore.model.settings import ThesisSettings
from sgcore.models.tracker import constants
from sgcore.models.tracker.model import TrackerModel
from sgcore.models.tracker.settings import TrackerSettings
from sgcore.scene import Scene

Settings = TrackerSettings | ThesisSettings

PRESETS: dict[str, type[Settings]] = {"default": TrackerSettings, "thesis": ThesisSettings}
MODEL_VERSIONS: dict[str, int] = {"default": TrackerModel.version, "thesis": ThesisModel.version}
MODEL_CONSTANTS: dict[str, dict[str, float]] = {
    "default": {name: value for name, value in vars(constants).items() if name.isupper() and name != "VERSION"},
    "thesis": {},
}
DEFAULT_PRESET = "default"


def build_model(scene: Scene, settings: Settings) -> Model[Any]:
    return ThesisModel(scene, settings) if isinstance(settings, ThesisSettings) else TrackerModel(scene, settings)
