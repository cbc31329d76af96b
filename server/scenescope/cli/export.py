"""`scenescope export`: a run or a scene as a figure, a video, a page or a table."""

import atexit
import gc
import math
from pathlib import Path
from typing import Annotated, Literal

import typer

import scenescope
from scenescope.cli import options
from scenescope.errors import UserError
from scenescope.figures.view import DEFAULT_LAYERS, LAYERS, Kind, Mode, Theme, View

_OUT_HELP = "Ending in .png, .svg, .pdf, .dot, .mp4, .gif, .html or .csv; for a room, also .json, .yaml, .glb or .gltf."
_LAYERS_HELP = f"Separated by commas, from: {', '.join(LAYERS)}. With a leading +, added to the usual ones."


def export(
    source: Annotated[Path, typer.Argument(metavar="SCENE_OR_RUN", help="A run, a scene or a room.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help=_OUT_HELP)],
    view: Annotated[
        Literal[Kind, "hierarchy"],
        typer.Option(help="figure: the camera view beside the likeliest structures. hierarchy: a room's groups."),
    ] = View.kind,
    frame: Annotated[
        int | None, typer.Option(metavar="N", help="The source's own id. By default the last that has an image.")
    ] = None,
    frames: Annotated[
        str | None,
        typer.Option(metavar="FIRST:LAST[:STEP]", help="Ids, both included; either may be left out. By default all."),
    ] = None,
    stage: Annotated[
        str | None, typer.Option(metavar="NAME|N", help="Show the belief after this stage of the frame.")
    ] = None,
    move: Annotated[int | None, typer.Option(metavar="N", help="After this single move of that stage.")] = None,
    stages: Annotated[bool, typer.Option("--stages", help="Stage by stage: a video, or panels side by side.")] = False,
    fps: Annotated[
        float | None, typer.Option(metavar="RATE", help="A video's pictures a second. By default, real time.")
    ] = None,
    scale: Annotated[
        float | None, typer.Option(metavar="FACTOR", help="At 1, the camera view is 640 pixels wide.")
    ] = None,
    caption: Annotated[bool, typer.Option(help="The frame and the stage, in a video's corner.")] = True,
    mode: Annotated[Mode, typer.Option(help="The mean, the mean over a cloud of particles, or one.")] = View.mode,
    layers: Annotated[str | None, typer.Option(metavar="A,B", help=_LAYERS_HELP)] = None,
    particle: Annotated[
        int | None, typer.Option(metavar="RANK", help="Show this particle alone; 1 is the heaviest.")
    ] = None,
    block: Annotated[
        int | None, typer.Option(metavar="N", help="Rank --particle within this block, counted from 0.")
    ] = None,
    structure: Annotated[
        int | None, typer.Option(metavar="RANK", help="Show only the particles of this structure; 1 is the likeliest.")
    ] = None,
    highlight: Annotated[str | None, typer.Option(metavar="NAME", help="Dim all but this object.")] = None,
    cells: Annotated[int, typer.Option(metavar="N", help="Particles in the collage.")] = View.cells,
    trees: Annotated[int, typer.Option(metavar="N", help="How many of the likeliest structures.")] = View.trees,
    names: Annotated[bool, typer.Option(help="Objects' names on the trees.")] = View.names,
    crop: Annotated[str | None, typer.Option(metavar="L,T,R,B", help="Zoom to these pixels of the image.")] = None,
    eye: Annotated[str | None, typer.Option(metavar="X,Y,Z", help="Where the 3D view is seen from, in metres.")] = None,
    target: Annotated[str | None, typer.Option(metavar="X,Y,Z", help="What the 3D view looks at.")] = None,
    theme: Annotated[Theme, typer.Option(help="The colour of the paper.")] = View.theme,
    detections: options.Detections = None,
    preset: options.Preset = None,
    settings: options.SettingsFile = None,
    particles: options.Particles = None,
    sweeps: options.Sweeps = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="S", help="The same seed gives the same result.")] = None,
    room_scale: options.RoomScale = None,
    up: options.Up = None,
    split: options.Split = False,
) -> None:
    """Write a run or a scene as a figure, a video, a page that plays offline, or a table; or a room's hierarchy."""
    # A still is mostly imports, and the collector's passes over what they make would add a quarter to its time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    written = scenescope.export(
        source,
        out,
        view=view,
        frame=frame,
        frames=_span(frames),
        stage=stage,
        move=move,
        stages=stages,
        fps=fps,
        scale=scale,
        caption=caption,
        mode="particle" if particle is not None and mode == View.mode else mode,
        layers=_layers(layers),
        particle=View.particle if particle is None else particle,
        block=block,
        structure=structure,
        highlight=highlight,
        cells=cells,
        trees=trees,
        names=names,
        crop=_numbers("--crop", crop, 4),
        eye=_numbers("--eye", eye, 3),
        target=_numbers("--target", target, 3),
        theme=theme,
        detections=detections,
        settings=settings,
        seed=seed,
        progress=True,
        preset=preset,
        particles=particles,
        sweeps=sweeps,
        room_scale=room_scale,
        up=up,
        split=split or None,
    )
    print(written)


def _span(text: str | None) -> tuple[int | None, ...] | None:
    try:
        return None if text is None else tuple(int(part) if part.strip() else None for part in text.split(":"))
    except ValueError:
        raise UserError(f"--frames takes FIRST:LAST or FIRST:LAST:STEP, such as 10:70, not {text!r}.") from None


def _layers(text: str | None) -> tuple[str, ...]:
    if text is None:
        return DEFAULT_LAYERS
    named = tuple(filter(None, (name.strip(" +") for name in text.split(","))))
    return DEFAULT_LAYERS + named if text.startswith("+") else named


def _numbers(option: str, text: str | None, count: int) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        numbers = tuple(map(float, text.split(",")))
    except ValueError:
        numbers = ()
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise UserError(f"{option} takes {count} numbers separated by commas, not {text!r}.")
    return numbers
