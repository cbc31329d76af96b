"""Scenes of our own making, shipped ready-rendered. `python -m scenescope.builtin` makes them again."""

from pathlib import Path

FOLDER = Path(__file__).parent
NAMES = ("story", "look-alikes", "scattered-views", "throw", "desk")


def builtin_scenes() -> list[Path]:
    """Folders for `open_sequence`, the story first."""
    return [FOLDER / name for name in NAMES if (FOLDER / name).is_dir()]
