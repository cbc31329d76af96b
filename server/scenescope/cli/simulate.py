"""`scenescope simulate`: a video, its ground truth and a noisy detector's output."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def simulate(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new or empty folder, or one that holds an earlier simulation.")
    ],
    scene_file: Annotated[
        Path | None,
        typer.Argument(
            metavar="SCENE_FILE", help="A scripted scene. Objects without a place are drawn from the prior."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, help="The same seed gives the same result.")] = 0,
    images: Annotated[bool, typer.Option(help="Render the frames, which needs OSMesa or EGL.")] = True,
) -> None:
    """Simulate a scene and a noisy detector, as a folder that `track` and `serve` open."""
    from scenescope import simulation

    print(simulation.simulate(scene_file, out, seed=seed, images=images, progress=sys.stderr.isatty()))
