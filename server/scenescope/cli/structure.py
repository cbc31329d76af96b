"""`scenescope structure`: what rests on what in a still scene."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer


def structure(
    scene_file: Annotated[
        Path, typer.Argument(metavar="SCENE_FILE", help="A scene file in which every object has a pose.")
    ],
    method: Annotated[
        Literal["exact", "rjmcmc"], typer.Option(help="Sum over every tree, or run the thesis's sampler.")
    ] = "exact",
    particles: Annotated[int, typer.Option(metavar="N", min=1, help="Independent chains, for rjmcmc.")] = 10_000,
    sweeps: Annotated[int, typer.Option(metavar="N", min=0, help="Rounds of moves in each chain, for rjmcmc.")] = 200,
    seed: Annotated[int, typer.Option(metavar="S", min=0, help="The same seed gives the same result.")] = 0,
    top: Annotated[int, typer.Option(metavar="N", min=1, max=100, help="How many of the likeliest trees to list.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Infer what rests on what, given the poses in a scene file."""
    from scenescope.formats import open_sequence
    from scenescope.posterior import infer_structure

    sequence = open_sequence(scene_file)
    for notice in sequence.notices:
        print(notice, file=sys.stderr)
    report = infer_structure(sequence, method, particles=particles, sweeps=sweeps, seed=seed, top=top)
    print(json.dumps(report.as_json()) if as_json else report.as_text())
