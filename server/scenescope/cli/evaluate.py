"""`scenescope evaluate`: score the filter, beside its detector, against a data set's ground truth."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import scenescope
from scenescope.cli import options
from scenescope.errors import UserError


def evaluate(
    dataset: Annotated[
        Path, typer.Argument(metavar="DATASET", help="A folder of scenes that have ground truth, or one such scene.")
    ],
    detections: options.Detections = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A settings file, or a preset's name. Repeat it to compare."),
    ] = None,
    preset: options.Preset = None,
    particles: options.Particles = None,
    sweeps: options.Sweeps = None,
    smooth: Annotated[bool, typer.Option("--smooth", help="For recorded videos: use later frames too.")] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="The first seed.")] = 0,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="How many seeds to run each scene with.")] = 1,
    scenes: Annotated[str, typer.Option(metavar="48,49", help="Only these scenes.", show_default=False)] = "",
    structure_test: Annotated[
        bool, typer.Option("--structure-test", help="Run section 5.5 of the thesis, before and after fitting, instead.")
    ] = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds finished work and annotations; by default ~/.scenescope.")
    ] = None,
    figure: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the curves as .png, .svg or .pdf.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every score as JSON.")] = False,
) -> None:
    """Score the filter and the raw detector against the ground truth, by scene and object.

    Finished work is kept, so an interrupted command goes on where it stopped. If a scene cannot be scored,
    the others are, and the exit status is 3.
    """
    from scenescope.figures.chart_files import check_figure, save_figure
    from scenescope.wording import counted

    if figure is not None:
        check_figure(figure)
    common: dict[str, Any] = {
        "scenes": options.scene_names(scenes),
        "seed": seed,
        "workers": workers,
        "scheduler": scheduler,
        "workspace": workspace,
        "progress": True,
        "particles": particles,
        "sweeps": sweeps,
    }
    if structure_test and (smooth or seeds > 1 or preset not in (None, "thesis") or len(settings or []) > 1):
        raise UserError("--structure-test takes one seed, and one file of settings for the preset thesis, unsmoothed.")
    result = (
        scenescope.evaluate_structure(dataset, detections, settings=settings[0] if settings else None, **common)
        if structure_test
        else scenescope.evaluate(
            dataset, detections, settings=settings or (), seeds=seeds, smooth=smooth, preset=preset, **common
        )
    )
    sys.stderr.writelines(f"{notice}\n" for notice in result.notices)
    print(json.dumps(result.as_json(), indent=1, allow_nan=False) if as_json else result.as_text(), flush=True)
    if figure is not None:
        save_figure(result.charts, figure)
    if result.failures:
        sys.stderr.writelines(f"Error: {each.scene}: {each.problem}\n" for each in result.failures)
        print(f"The scores leave out {counted(len(result.failures), 'scene')} that failed.", file=sys.stderr)
        raise typer.Exit(3)
