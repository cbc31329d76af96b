"""A view of a moment as a file's bytes, with no GL, browser or display."""

import io
import math
import threading
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray
from PIL import Image

from scenescope.belief import Moment
from scenescope.errors import UserError
from scenescope.figures import overlay, staging, structures
from scenescope.figures.arrangement import particle_count
from scenescope.figures.key import key_entries, key_width, paint_key
from scenescope.figures.painter import Box, paint_drawing, paint_photo, panel, write
from scenescope.figures.palette import GUIDE_COLOUR, INK, WHITE, Palette
from scenescope.figures.primitives import Drawing
from scenescope.figures.projection import project
from scenescope.figures.timeline_plot import plot_timeline
from scenescope.figures.tree_grid import TreeGrid
from scenescope.figures.view import View
from scenescope.timeline import Timeline

FORMATS = ("png", "svg", "pdf", "dot")

_WIDTH = 640.0  # of a camera view, in points
_PIXELS_PER_POINT = 2
_MOST_PIXELS = 8000  # along a side
_MARGIN = 16.0
_HEADING = 24.0
_MOST_SIDE = 440.0  # the width of the trees beside a camera view
_COLOURS = {"light": (WHITE, "#dde1e7", INK), "dark": (INK, "#1d2128", "#e4e6ea")}  # paper, backdrop and ink
_MATPLOTLIB = threading.Lock()  # its settings are global


def render(moment: Moment, view: View, file_format: str, timeline: Timeline | None = None) -> bytes:
    """The timeline view needs `timeline`, and marks the moment's frame on it unless that is the last."""
    check_format(file_format, view)
    _check_choices(moment, view, wants_trees=view.kind == "structure" or file_format == "dot")
    if file_format == "dot":
        return structures.to_dot(moment, view.trees, view.names).encode()
    with _MATPLOTLIB, matplotlib.rc_context(_style(view)), warnings.catch_warnings():
        if file_format == "svg":  # its text is set by the viewer, in any font that has the letters
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _Sheet(moment, view).compose(timeline)
        dpi = min(72 * _PIXELS_PER_POINT, _MOST_PIXELS / max(figure.get_size_inches()))
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
        quickly: dict[str, Any] = {"pil_kwargs": {"compress_level": 2}} if file_format == "png" else {}
        figure.savefig(file := io.BytesIO(), format=file_format, dpi=dpi, metadata=undated, **quickly)
    return file.getvalue()


def check_format(file_format: str, view: View) -> None:
    if file_format not in FORMATS:
        raise UserError(f"Cannot export as {file_format!r}. End the file's name in one of: .{', .'.join(FORMATS)}.")
    if file_format == "dot" and view.kind not in ("figure", "structure"):
        raise UserError(
            f"DOT holds only structures, not the {view.kind} view. Use --view structure, or an image format."
        )


def _check_choices(moment: Moment, view: View, wants_trees: bool) -> None:
    """During playback a choice that a frame lacks is passed over; in a figure it would mislead."""
    belief = moment.belief
    if wants_trees and not belief.structures:
        raise UserError("This frame has no structures: nothing is tracked in it, or the filter gave no parents.")
    if view.structure is not None and view.structure > len(belief.structures):
        raise UserError(f"There is no structure {view.structure}: this frame ranks {len(belief.structures)}.")
    count = particle_count(overlay.shown_belief(moment, view).snapshot)
    if view.mode == "particle" and view.particle > count:
        raise UserError(f"There is no particle {view.particle}: this frame has {count} to show.")
    names = dict.fromkeys([*belief.names, *(item.name for item in moment.scene.objects)])
    if view.highlight is not None and view.highlight not in names:
        raise UserError(f"There is no object {view.highlight!r} to highlight. Choose from: {', '.join(names)}.")


def _style(view: View) -> Any:
    paper, _, ink = _COLOURS[view.theme]
    # From the defaults, so that nobody's matplotlibrc changes the figure.
    return {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"} | {
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "scenescope",
        "pdf.fonttype": 42,
        "legend.frameon": False,
        "axes.edgecolor": GUIDE_COLOUR,
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), paper),
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), ink),
    }


class _Sheet:
    """Where each view's parts go on the page, in points."""

    def __init__(self, moment: Moment, view: View) -> None:
        self._moment, self._view, self._figure = moment, view, Figure()
        _, self._backdrop, self._ink = _COLOURS[view.theme]
        camera = staging.camera_viewpoint(moment).camera
        self._size = camera.width, camera.height
        self._window = view.crop or (-0.5, -0.5, camera.width - 0.5, camera.height - 0.5)
        self._aspect = (self._window[3] - self._window[1]) / (self._window[2] - self._window[0])

    def compose(self, timeline: Timeline | None) -> Figure:
        match self._view.kind:
            case "timeline":
                self._timeline(timeline)
            case "3d":
                self._orbit()
            case "collage":
                self._collage()
            case "structure":
                self._structures()
            case "figure" if self._moment.belief.structures:
                self._camera_and_trees()
            case _:
                self._camera()
        return self._figure

    def _camera(self) -> None:
        height = round(_WIDTH * self._aspect)
        self._resize(_WIDTH, height)
        self._picture((0, 0, _WIDTH, height), overlay.camera_drawing(self._moment, self._view), self._photo())

    def _camera_and_trees(self) -> None:
        height, drawing = round(_WIDTH * self._aspect), overlay.camera_drawing(self._moment, self._view)
        trees, room = self._trees(), max(height - _HEADING - _MARGIN, 2 * _HEADING)
        grids = [TreeGrid(trees, columns).fitted(_MOST_SIDE, room) for columns in range(1, len(trees) + 1)]
        grid = max(grids, key=lambda each: min(each.scale, 0.8))  # one column, unless that makes the names small
        key = key_entries(drawing, "particle" if self._view.mode == "particle" else "mean")
        self._resize(_WIDTH + max(grid.width, key_width(key)) + 2 * _MARGIN, height)
        self._picture((0, 0, _WIDTH, height), drawing, self._photo())
        grid.paint(self._figure, _WIDTH + _MARGIN, max(room - grid.height, 0) / 2, self._view.structure)
        paint_key(self._figure, key, _WIDTH + _MARGIN, height - _HEADING)

    def _structures(self) -> None:
        trees = self._trees()
        grid = TreeGrid(trees, len(trees) if len(trees) <= 3 else math.ceil(len(trees) / 2))
        self._resize(grid.width + 2 * _MARGIN, grid.height + _MARGIN)
        grid.paint(self._figure, _MARGIN, _MARGIN / 2, self._view.structure)

    def _trees(self) -> list[structures.Tree]:
        count = max(self._view.trees, self._view.structure or 0)
        return structures.likeliest_trees(self._moment, count, self._view.names)

    def _collage(self) -> None:
        cells, photo, gap = overlay.collage(self._moment, self._view), self._photo(), 4.0
        if not cells:
            raise UserError("This frame has no particles: nothing is tracked in it yet. Choose a later --frame.")
        columns = math.ceil(math.sqrt(len(cells)))
        width = (1.5 * _WIDTH + gap) / columns - gap
        down = width * self._aspect + _HEADING
        self._resize(1.5 * _WIDTH, math.ceil(len(cells) / columns) * down)
        for index, cell in enumerate(cells):
            x, y = index % columns * (width + gap), index // columns * down
            self._picture((x, y, x + width, y + down - _HEADING), cell.drawing, photo, (width / _WIDTH) ** 0.6)
            write(
                self._figure,
                x + 2,
                y + down - 0.55 * _HEADING,
                f"#{cell.rank}   {structures.percent(cell.probability)}",
                11,
            )

    def _orbit(self) -> None:
        moment, view = self._moment, self._view
        viewpoint = staging.default_orbit(moment, view.eye, view.target).viewpoint()
        width, height = viewpoint.camera.width, viewpoint.camera.height
        self._window = (-0.5, -0.5, width - 0.5, height - 0.5)
        self._resize(width, height)
        self._picture((0, 0, width, height), project(overlay.world_drawing(moment, view), viewpoint), None)

    def _timeline(self, timeline: Timeline | None) -> None:
        if timeline is None or self._moment.observation is None:
            raise UserError("A still scene has no timeline. Give a run, or a scene with --detections.")
        frame = self._moment.observation.frame
        marked = None if frame == timeline.frames[-1] else frame
        plot_timeline(self._figure, timeline, Palette(self._moment.scene), marked, self._ink)

    def _picture(self, place: Box, drawing: Drawing, photo: NDArray[np.uint8] | None, scale: float = 1.0) -> None:
        axes = panel(self._figure, place, self._window)
        if photo is None:
            axes.add_artist(Rectangle((0, 0), 1, 1, transform=axes.transAxes, color=self._backdrop, zorder=0))
        else:
            paint_photo(axes, photo, self._size)
        paint_drawing(
            axes, drawing, scale, group=f"cell{len(self._figure.axes)}-" if self._view.kind == "collage" else ""
        )

    def _photo(self) -> NDArray[np.uint8] | None:
        frame = self._moment.frame
        if frame is None or frame.image is None or not overlay.has_photo(self._moment):
            return None
        try:
            with Image.open(frame.image) as image:
                return np.asarray(image.convert("RGB"))
        except (OSError, Image.DecompressionBombError) as error:
            raise UserError(f"{frame.image} cannot be read as an image ({error}). Replace or remove it.") from None

    def _resize(self, width: float, height: float) -> None:
        self._figure.set_size_inches(round(width) / 72, round(height) / 72)
