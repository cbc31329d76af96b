"""`scenescope track`: filter a scene's detections into poses, structures and a run."""

from pathlib import Path
from typing import Annotated

import typer

import scenescope
from scenescope.cli import options


def track(
    scene: Annotated[
        Path, typer.Argument(metavar="SCENE", help="A scene file, or data: BOP, DOPE, FoundationPose, TUM, CSV, a bag.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets poses.csv, tracks.csv, structure.jsonl and the run.")],
    detections: options.Detections = None,
    preset: options.Preset = None,
    settings: options.SettingsFile = None,
    particles: options.Particles = None,
    sweeps: options.Sweeps = None,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="The same seed gives the same result.")] = 0,
    smooth: Annotated[bool, typer.Option("--smooth", help="For a recorded video: use later frames too.")] = False,
) -> None:
    """Filter detections into poses and what rests on what. `serve` and `export` open the result."""
    from scenescope.runs.tracks import OUTPUTS

    scenescope.track(
        scene,
        out,
        detections=detections,
        settings=settings,
        seed=seed,
        smooth=smooth,
        progress=True,
        preset=preset,
        particles=particles,
        sweeps=sweeps,
    )
    for name in OUTPUTS:
        print(out / name)
