"""Figures, videos and files from a run, a scene or a room. docs/export.md is the manual."""

from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from scenescope.errors import UserError
from scenescope.figures.view import Kind, View
from scenescope.files import Location
from scenescope.library.opening import filter_settings, open, path_of, tell
from scenescope.progress import progress_bars
from scenescope.runs.header import find_run
from scenescope.runs.record import Run
from scenescope.runs.still import is_still
from scenescope.sequence import Sequence
from scenescope.settings import resolve_settings
from sgcore.scene import Scene


def export(
    source: Location | Sequence | Run | Scene,
    out: Location,
    *,
    view: Literal[Kind, "hierarchy"] = "figure",
    detections: Location | None = None,
    settings: Location | None = None,
    seed: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Path:
    """Writes a run or a scene as .png, .svg, .pdf, .dot, .mp4, .gif, .html or .csv. A scene is filtered as needed.

    Other keywords are the fields of `Order` (such as `frame`, `frames` and `stages`) and of `View`, or settings.
    A room's labelled hierarchy is written as .json, .yaml, .glb, .gltf, .svg, .pdf, .png or .dot.
    """
    from scenescope.rooms.export import is_room_export

    named = Path() if isinstance(source, Run | Sequence | Scene) else Path(source)
    if isinstance(source, Scene) or view == "hierarchy" or is_room_export(named, Path(out)):
        if view not in ("figure", "hierarchy"):
            raise UserError(f"A room has no view {view!r}. Its figure is the hierarchy: leave the view out.")
        return _export_room(source, Path(out), progress, detections=detections, settings=settings, seed=seed, **options)

    from scenescope.publishing import footage, publish
    from scenescope.publishing.order import Order

    def taken(kind: type) -> dict[str, Any]:
        return {each.name: options.pop(each.name) for each in fields(kind) if each.name in options}

    out = Path(out)
    order = Order(options.pop("format", out.suffix[1:].lower()), View(view, **taken(View)), **taken(Order))
    overrides = {key: value for key, value in options.items() if value is not None}
    if not isinstance(source, Run | Sequence) and find_run(Path(source)):
        source = Run(Path(source))
    with ExitStack() as stack:
        reel: footage.Footage
        if isinstance(source, Run):
            given = overrides | {"detections": detections, "settings": settings, "seed": seed}
            if unused := [key for key, value in given.items() if value is not None]:
                raise UserError(f"{source.folder} is already filtered: leave out {unused[0]}, or give the scene.")
            reel = footage.RunFootage(source)
            tell(filter(None, [source.header.model_notice, source.shortfall]), progress)
            if progress and (lost := reel.lost_image()):
                tell([f"{lost} is gone. Frames whose images are gone are drawn without them."], progress)
        else:
            sequence = open(source, detections)
            tell(sequence.notices, progress)
            if is_still(sequence):
                thesis = resolve_settings(sequence.model, path_of(settings), **{"preset": "thesis", **overrides})
                reel = footage.StillFootage(sequence, thesis, seed or 0)
            else:
                chosen = filter_settings(sequence, settings, seed or 0, overrides)
                reel = stack.enter_context(footage.filtering(sequence, chosen, seed or 0))
        publish.save(reel, order, out, stack.enter_context(progress_bars(progress)))
    return out


def _export_room(source: Location | Sequence | Run | Scene, out: Path, aloud: bool, **options: Any) -> Path:
    from scenescope.publishing.order import Order
    from scenescope.rooms.export import export_room
    from scenescope.rooms.room import read_room, room_of

    scale, up, split = options.pop("room_scale", None), options.pop("up", None), options.pop("split", None) or False
    look = Order("png", View(theme=options.pop("theme", "light")), scale=options.pop("scale", None))
    for key, value in options.items():
        if value != getattr(View, key, getattr(Order, key, None)):
            raise UserError(f"{key} does not apply to a room's hierarchy. Leave it out.")
    if isinstance(source, Run | Sequence) or (not isinstance(source, Scene) and find_run(Path(source))):
        raise UserError(f"{out}: only a room can be written so. Give a room's file, or another kind of --out.")
    if isinstance(source, Scene):
        room = room_of(source, out.stem)
    else:
        room = read_room(Path(source), scale=scale, up=up, split=split)
    tell(room.notices, aloud)
    export_room(room, out, look.view.theme, look.scale)
    return out
