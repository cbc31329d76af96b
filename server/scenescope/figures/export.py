"""A view as the bytes of a PNG, SVG, PDF or DOT file, with no GL, browser or display."""

import io
from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from scenescope.belief import Moment
from scenescope.errors import UserError
from scenescope.figures import overlay, sheets, structures
from scenescope.figures.arrangement import particle_count
from scenescope.figures.film import MOST_PIXELS, Film
from scenescope.figures.painter import paint_sheet, styled
from scenescope.figures.palette import THEMES, Palette
from scenescope.figures.parts import Sheet
from scenescope.figures.timeline_plot import plot_timeline
from scenescope.figures.view import Theme, View
from scenescope.timeline import Timeline

_PIXELS_PER_POINT = 2
_QUICKLY: dict[str, Any] = {"compress_level": 2}


def render(moment: Moment, view: View, file_format: str, scale: float | None = None) -> bytes:
    _check_choices(moment, view, wants_trees=view.kind == "structure" or file_format == "dot")
    if file_format == "dot":
        return structures.to_dot(moment, view.trees, view.names).encode()
    return printed(sheets.design(view, [moment])(moment), view, file_format, scale)


def render_panels(
    moments: list[Moment], captions: list[str], view: View, file_format: str, scale: float | None = None
) -> bytes:
    sheet = sheets.tiled(list(map(sheets.design(view, moments), moments)), captions)
    return printed(sheet, view, file_format, scale or 1)


def render_timeline(
    timeline: Timeline, palette: Palette, marked: int | None, view: View, file_format: str, scale: float | None = None
) -> bytes:
    ink = THEMES[view.theme].ink
    return saved(lambda figure: plot_timeline(figure, timeline, palette, marked, ink), view.theme, file_format, scale)


def printed(sheet: Sheet, view: View, file_format: str, scale: float | None) -> bytes:
    if file_format != "png":
        return saved(lambda figure: paint_sheet(figure, sheet), view.theme, file_format, scale)
    with styled(view.theme):  # as a video's frame, since matplotlib is slow to enlarge a photo
        pixels = Film(sheet, scale or _PIXELS_PER_POINT, view.theme).shoot(sheet)
    Image.fromarray(pixels).convert("RGB").save(file := io.BytesIO(), "PNG", **_QUICKLY)
    return file.getvalue()


def saved(paint: Callable[[Figure], None], theme: Theme, file_format: str, scale: float | None) -> bytes:
    with styled(theme, embeds_letters=file_format != "svg"):
        paint(figure := Figure())
        dpi = min(72 * (scale or _PIXELS_PER_POINT), MOST_PIXELS / max(figure.get_size_inches()))
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
        quickly: dict[str, Any] = {"pil_kwargs": _QUICKLY} if file_format == "png" else {}
        figure.savefig(file := io.BytesIO(), format=file_format, dpi=dpi, metadata=undated, **quickly)
    return file.getvalue()


def _check_choices(moment: Moment, view: View, wants_trees: bool) -> None:
    """During playback a choice that a frame lacks is passed over; in a figure it would mislead."""
    belief = moment.belief
    if wants_trees and not belief.structures:
        raise UserError("This frame has no structures: nothing is tracked in it, or the filter gave no parents.")
    if view.structure is not None and view.structure > len(belief.structures):
        raise UserError(f"There is no structure {view.structure}: this frame ranks {len(belief.structures)}.")
    snapshot = overlay.shown_belief(moment, view).snapshot
    if view.mode == "particle" and view.block is not None and view.block >= len(snapshot.blocks):
        raise UserError(f"There is no block {view.block}: this frame has {len(snapshot.blocks)}, counted from 0.")
    if view.mode == "particle" and view.particle > (count := particle_count(snapshot, view.block)):
        raise UserError(f"There is no particle {view.particle}: this frame has {count} to show.")
