"""PNG, SVG, PDF and DOT: one moment, several side by side, or the timeline."""

from typing import BinaryIO

from scenescope.errors import UserError
from scenescope.figures.export import render, render_panels, render_timeline
from scenescope.figures.palette import Palette
from scenescope.progress import Progress
from scenescope.publishing.footage import Footage, Shot
from scenescope.publishing.order import Order

MOST_PANELS = 16


def write(footage: Footage, order: Order, file: BinaryIO, progress: Progress) -> None:
    if order.view.kind == "timeline":
        footage.prepare(footage.span(order), progress)
        file.write(timeline(footage, order))
        return
    indices = footage.span(order) if order.frames else footage.single(order)
    shots = [shot for shot in footage.shots(indices, order) if not (order.stages and _is_amid_repeats(footage, shot))]
    if len(shots) > MOST_PANELS:
        raise UserError(
            f"That would be {len(shots):,} panels, and a figure holds {MOST_PANELS}. "
            "Take fewer frames, as with --frames FIRST:LAST:STEP, or export a video."
        )
    footage.prepare(indices, progress)
    footage.approach(shots[0], progress)
    moments = list(map(footage.moment, shots))
    if len(moments) == 1:
        file.write(render(moments[0], order.view, order.format, order.scale))
    else:
        captions = list(map(footage.caption, shots, moments))
        file.write(render_panels(moments, captions, order.view, order.format, order.scale))


def timeline(footage: Footage, order: Order) -> bytes:
    if (history := footage.timeline(footage.span(order))) is None:
        raise UserError("A still scene has no timeline. Give a run, or a scene with --detections.")
    marked = None if order.frame is None else footage.frame_id(footage.index_of(order.frame))
    return render_timeline(history, Palette(footage.scene), marked, order.view, order.format, order.scale)


def _is_amid_repeats(footage: Footage, shot: Shot) -> bool:
    """Of twenty sweeps, the first and the last tell the story."""
    assert shot.stage is not None
    around = footage.stages(shot.index)[max(shot.stage - 1, 0) : shot.stage + 2]
    return len(around) == 3 and len(set(around)) == 1
