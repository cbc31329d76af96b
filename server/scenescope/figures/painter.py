"""Painting a sheet on a matplotlib figure. Lengths are the screen's pixels, taken as points."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from scenescope.figures.palette import GUIDE_COLOUR, THEMES
from scenescope.figures.parts import Box, Diagram, Photo, Picture, Sheet, Text
from scenescope.figures.photo import read_photo
from scenescope.figures.primitives import HALO_COLOUR, HALO_OPACITY, Drawing, Stroke
from scenescope.figures.structures import FONT_SIZE
from scenescope.figures.view import Theme
from sgcore.arrays import Floats

_MATPLOTLIB = threading.RLock()  # its settings are global
# For the letters that DejaVu Sans lacks: the first of these that is installed.
_WIDER_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Arial Unicode MS", "Hiragino Sans GB", "Microsoft YaHei"),
)


@contextmanager
def styled(theme: Theme, embeds_letters: bool = True) -> Iterator[None]:
    """Paint inside this. It starts from matplotlib's defaults, so that nobody's matplotlibrc changes a figure."""
    paper, _, ink = THEMES[theme]
    style: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"} | {
        "font.family": ["sans-serif", *(_wider_font() if embeds_letters else ())],
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "scenescope",
        "pdf.fonttype": 42,
        "legend.frameon": False,
        "axes.edgecolor": GUIDE_COLOUR,
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), paper),
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), ink),
    }
    with _MATPLOTLIB, matplotlib.rc_context(style), warnings.catch_warnings():
        if not embeds_letters:  # the viewer sets the text, in any font that has the letters
            warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def paint_sheet(figure: Figure, sheet: Sheet) -> None:
    width, height = round(sheet.width), round(sheet.height)
    figure.set_size_inches(width / 72, height / 72)
    page = panel(figure, (0, 0, width, height), (0, 0, width, height))
    page.set_zorder(1)
    pixels = cache(lambda path: np.asarray(read_photo(path)))
    for part in (*sheet.parts, *sheet.fixed):
        match part:
            case Picture():
                axes = panel(figure, (part.left, part.top, part.left + part.width, part.top + part.height), part.window)
                if isinstance(part.ground, Photo):
                    left, top, right, bottom = part.ground.extent
                    # With no interpolation, vector formats embed the photo's own pixels.
                    extent = (left, right, bottom, top)
                    axes.imshow(pixels(part.ground.path), extent=extent, aspect="auto", interpolation="none")
                elif part.ground:
                    axes.add_artist(Rectangle((0, 0), 1, 1, transform=axes.transAxes, color=part.ground, zorder=0))
                number = len(figure.axes) - 1
                for layer, collection in strokes_by_layer(part.drawing, part.line_scale).items():
                    collection.set_gid(layer if number == 1 else f"{layer}-{number}")  # a named group in an SVG
                    axes.add_collection(collection, autolim=False)
            case Diagram():
                _paint_tree(page, part)
            case Text():
                page.text(part.left, part.baseline, part.text, size=part.size, weight=part.weight)


def panel(figure: Figure, place: Box, shows: Box | None = None) -> Axes:
    """Axes at a place in points from the figure's top left corner; bare ones with y downwards, if given `shows`."""
    width, height = figure.get_size_inches() * 72
    left, top, right, bottom = place
    axes = figure.add_axes((left / width, 1 - bottom / height, (right - left) / width, (bottom - top) / height))
    if shows is not None:
        axes.set(xlim=(shows[0], shows[2]), ylim=(shows[3], shows[1]))
        axes.set_axis_off()
    return axes


def strokes_by_layer(drawing: Drawing, scale: float) -> dict[str, PathCollection]:
    layers: dict[str, list[tuple[Path, Stroke]]] = {}
    for stroke, segments in drawing.paths():
        path, passes = _path(segments), layers.setdefault(stroke.layer, [])
        if stroke.halo:
            opacity, width = stroke.opacity * HALO_OPACITY, stroke.width + stroke.halo
            passes.append((path, stroke._replace(colour=HALO_COLOUR, opacity=opacity, width=width, fill=0)))
        passes.append((path, stroke))
    return {
        layer: PathCollection(
            [path for path, _ in passes],
            edgecolors=np.array([to_rgba(s.colour, s.opacity) for _, s in passes]),
            facecolors=np.array([to_rgba(s.colour, s.fill) for _, s in passes])
            if any(s.fill for _, s in passes)
            else "none",
            linewidths=[s.width * scale for _, s in passes],
            # matplotlib multiplies dashes by the line's width
            linestyles=[(0, [part / s.width for part in s.dash]) if s.dash else "solid" for _, s in passes],
            capstyle="round",
            joinstyle="round",
            snap=False,
        )
        for layer, passes in layers.items()
    }


def _paint_tree(page: Axes, diagram: Diagram) -> None:
    scale = diagram.scale
    place = Affine2D().scale(scale).translate(diagram.left, diagram.top) + page.transData
    for edge in diagram.layout.edges:
        curve = Path(edge.curve, [Path.MOVETO, *[Path.CURVE4] * (len(edge.curve) - 1)])
        page.add_artist(PathPatch(curve, fill=False, color=GUIDE_COLOUR, linewidth=1.2 * scale, transform=place))
        page.add_artist(Polygon(edge.arrow, color=GUIDE_COLOUR, linewidth=0.5 * scale, transform=place))
    for node in diagram.layout.nodes:
        corner, style = (node.x - node.width / 2, node.y - node.height / 2), "round,pad=0,rounding_size=5"
        page.add_artist(FancyBboxPatch(corner, node.width, node.height, style, fc=node.colour, lw=0, transform=place))
        baseline = node.y + 0.33 * FONT_SIZE
        page.text(node.x, baseline, node.label, size=FONT_SIZE * scale, color=node.ink, ha="center", transform=place)


def _path(segments: Floats) -> Path:
    kept = np.ones((len(segments), 2), bool)
    kept[1:, 0] = (segments[1:, 0] != segments[:-1, 1]).any(1)
    return Path(segments[kept], kept.nonzero()[1] + Path.MOVETO)  # LINETO follows MOVETO


@cache
def _wider_font() -> list[str]:
    installed = set(fontManager.get_font_names())
    return [name for name in _WIDER_FONTS if name in installed][:1]
