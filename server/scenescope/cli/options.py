"""The options of the commands that run a filter."""

from pathlib import Path
from typing import Annotated

import typer

Detections = Annotated[Path | None, typer.Option(metavar="FILE", help="A detector's results: a file or folder.")]
Preset = Annotated[str | None, typer.Option(metavar="default|thesis", help="The model to filter with.")]
SettingsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Settings in YAML or JSON; flags override them.")
]
Particles = Annotated[int | None, typer.Option(metavar="N", help="How many particles stand for the belief.")]
Sweeps = Annotated[
    int | None, typer.Option(metavar="N", help="Rounds after each frame: of settling contacts, or the thesis's moves.")
]
RoomScale = Annotated[
    float | None, typer.Option("--room-scale", metavar="FACTOR", help="Multiplies a glTF, COLLADA or OBJ room's size.")
]
Up = Annotated[str | None, typer.Option(metavar="AXIS", help="Which way is up in such a room, as +y or +z.")]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Local processes; by default one a core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
Split = Annotated[bool, typer.Option("--split", help="Split a room's meshes into their connected pieces.")]


def scene_names(scenes: str) -> list[str]:
    """Of `--scenes 48,49`."""
    return [name.strip() for name in scenes.split(",") if name.strip()]
