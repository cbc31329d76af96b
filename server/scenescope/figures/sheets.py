"""Where each view's parts go on a sheet. A design is settled once, so that it holds still through a video."""

import math
from collections.abc import Callable
from dataclasses import replace

from scenescope.belief import Moment
from scenescope.errors import UserError
from scenescope.figures import overlay, staging, structures
from scenescope.figures.key import key_entries, key_parts, key_width
from scenescope.figures.palette import THEMES
from scenescope.figures.parts import Box, Part, Photo, Picture, Sheet, Text
from scenescope.figures.primitives import Drawing, Stroke
from scenescope.figures.projection import project
from scenescope.figures.tree_grid import TreeGrid
from scenescope.figures.view import View
from sgcore.geometry.camera import Camera

Design = Callable[[Moment], Sheet]

PICTURE_WIDTH = 640.0  # of a camera view, in points
_MARGIN = 16.0
_MOST_SIDE = 440.0  # the width of the trees beside a camera view


def design(view: View, samples: list[Moment]) -> Design:
    """One that has room for all that the samples show. The timeline has none: see `timeline_plot`."""
    everything = (item for each in samples for item in (*each.belief.snapshot.objects, *each.scene.objects))
    names = dict.fromkeys(item.name for item in everything)
    if view.highlight is not None and view.highlight not in names:
        raise UserError(f"There is no object {view.highlight!r} to highlight. Choose from: {', '.join(names)}.")
    has_trees = any(moment.belief.structures for moment in samples)
    if view.kind == "structure" and not has_trees:
        raise UserError("There are no structures to draw: nothing is tracked here, or the filter gave no parents.")
    designs = {"3d": _orbit, "collage": _collage, "structure": _structures}
    return designs.get(view.kind, _camera_and_trees if view.kind == "figure" and has_trees else _camera)(view, samples)


def tiled(sheets: list[Sheet], captions: list[str]) -> Sheet:
    """Sheets of one design in rows, each under its caption, as in the thesis's Fig. 3-4."""
    count, across, down = len(sheets), sheets[0].width + _MARGIN, sheets[0].height + 2 * Text.LINE
    columns = count if count <= 3 and across < 1.2 * PICTURE_WIDTH else math.ceil(math.sqrt(count))
    parts: list[Part] = []
    for index, (sheet, caption) in enumerate(zip(sheets, captions, strict=True)):
        left, top = index % columns * across, index // columns * down
        parts += [Text(left + 2, top + 6, caption, 20), *sheet.placed(left, top + 1.5 * Text.LINE)]
    return Sheet(columns * across - _MARGIN, math.ceil(count / columns) * down - Text.LINE / 2, parts)


def _camera(view: View, samples: list[Moment]) -> Design:
    def sheet(moment: Moment) -> Sheet:
        return Sheet(PICTURE_WIDTH, height, [_picture(moment, view, overlay.camera_drawing(moment, view), height)])

    height = _picture_height(view, samples)
    return sheet


def _camera_and_trees(view: View, samples: list[Moment]) -> Design:
    camera, height = _camera(view, samples), _picture_height(view, samples)
    rankings = [_trees(moment, view) for moment in samples]
    drawings = [overlay.camera_drawing(moment, view) for moment in samples]
    key = key_entries(drawings, "particle" if view.mode == "particle" else "mean")
    room = max(height - _MARGIN - Text.LINE * bool(key), 2 * Text.LINE)
    grids = [
        TreeGrid.holding(rankings, columns).fitted(_MOST_SIDE, room)
        for columns in range(1, max(map(len, rankings)) + 1)
    ]
    grid = max(grids, key=lambda each: min(each.scale, 0.8))  # one column, unless that makes the names small
    left, top = PICTURE_WIDTH + _MARGIN, (_MARGIN + max(room - grid.height, 0)) / 2
    legend = list(key_parts(key, left, height - Text.LINE - _MARGIN / 4))

    def sheet(moment: Moment) -> Sheet:
        parts = [*camera(moment).parts, *grid.parts(_trees(moment, view), left, top, view.structure)]
        return Sheet(left + max(grid.width, key_width(key)) + _MARGIN, height, parts, legend)

    return sheet


def _structures(view: View, samples: list[Moment]) -> Design:
    rankings = [_trees(moment, view) for moment in samples]
    most = max(map(len, rankings))
    grid = TreeGrid.holding(rankings, most if most <= 3 else math.ceil(most / 2))
    return lambda moment: Sheet(
        grid.width + 2 * _MARGIN,
        grid.height + _MARGIN,
        list(grid.parts(_trees(moment, view), _MARGIN, _MARGIN / 2, view.structure)),
    )


def _collage(view: View, samples: list[Moment]) -> Design:
    slots, gap = max(overlay.cell_count(moment, view) for moment in samples), 4.0
    if not slots:
        raise UserError("There are no particles to draw: nothing is tracked here yet. Choose a later frame.")
    columns = math.ceil(math.sqrt(slots))
    width = (1.5 * PICTURE_WIDTH + gap) / columns - gap
    height = _picture_height(view, samples) * width / PICTURE_WIDTH

    def sheet(moment: Moment) -> Sheet:
        parts: list[Part] = []
        for index, cell in enumerate(overlay.collage(moment, replace(view, cells=slots))):
            left, top = index % columns * (width + gap), index // columns * (height + Text.LINE)
            picture = _picture(moment, view, cell.drawing, height)
            parts += [
                replace(picture, left=left, top=top, width=width, line_scale=(width / PICTURE_WIDTH) ** 0.6),
                Text(left + 2, top + height - 2, f"#{cell.rank}   {structures.percent(cell.probability)}", 13),
            ]
        return Sheet(1.5 * PICTURE_WIDTH, math.ceil(slots / columns) * (height + Text.LINE), parts)

    return sheet


def _orbit(view: View, samples: list[Moment]) -> Design:
    middle_first = samples[len(samples) // 2 :] + samples[: len(samples) // 2]
    fullest = max(middle_first, key=lambda moment: len(moment.belief.names))
    viewpoint = staging.default_orbit(fullest, view.eye, view.target).viewpoint()
    width, height = viewpoint.camera.width, viewpoint.camera.height

    def sheet(moment: Moment) -> Sheet:
        drawing = project(overlay.world_drawing(moment, view), viewpoint)
        drawing = replace(drawing, strokes=tuple(_on_paper(stroke, view) for stroke in drawing.strokes))
        return Sheet(width, height, [Picture(0, 0, width, height, _whole(viewpoint.camera), drawing)])

    return sheet


def _on_paper(stroke: Stroke, view: View) -> Stroke:
    """Contacts and the truth are white, which shows on a photo and not on white paper."""
    paper, _, ink = THEMES[view.theme]
    return stroke._replace(colour=ink, halo=0, fill=stroke.fill / 2) if stroke.colour == paper else stroke


def _trees(moment: Moment, view: View) -> list[structures.Tree]:
    count = max(view.trees, view.structure or 0)
    return structures.likeliest_trees(moment, count, view.names, whole=view.kind == "structure")


def _picture(moment: Moment, view: View, drawing: Drawing, height: float) -> Picture:
    whole, image = _whole(staging.camera_viewpoint(moment).camera), overlay.photo_of(moment)
    ground = Photo(image, whole) if image else THEMES[view.theme].backdrop
    return Picture(0, 0, PICTURE_WIDTH, height, view.crop or whole, drawing, ground)


def _picture_height(view: View, samples: list[Moment]) -> int:
    shown = next((moment for moment in samples if moment.frame and moment.frame.camera), samples[0])
    left, top, right, bottom = view.crop or _whole(staging.camera_viewpoint(shown).camera)
    return max(round(PICTURE_WIDTH * (bottom - top) / (right - left)), 1)


def _whole(camera: Camera) -> Box:
    return -0.5, -0.5, camera.width - 0.5, camera.height - 0.5
