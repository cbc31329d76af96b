"""Stroking drawings, trees and photos on a matplotlib figure. Lengths are the screen's pixels, taken as points."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from numpy.typing import NDArray

from scenescope.figures.palette import GUIDE_COLOUR
from scenescope.figures.primitives import HALO_COLOUR, HALO_OPACITY, Drawing, Stroke
from scenescope.figures.structures import FONT_SIZE, Layout
from sgcore.arrays import Floats

Box = tuple[float, float, float, float]  # left, top, right, bottom


def panel(figure: Figure, place: Box, shows: Box | None = None) -> Axes:
    """Axes at a place in points from the figure's top left corner; bare ones with y downwards, if given `shows`."""
    width, height = figure.get_size_inches() * 72
    left, top, right, bottom = place
    axes = figure.add_axes((left / width, 1 - bottom / height, (right - left) / width, (bottom - top) / height))
    if shows is not None:
        axes.set(xlim=(shows[0], shows[2]), ylim=(shows[3], shows[1]))
        axes.set_axis_off()
    return axes


def paint_photo(axes: Axes, pixels: NDArray[np.uint8], size: tuple[int, int]) -> None:
    # With no interpolation, vector formats embed the photo's own pixels.
    extent = (-0.5, size[0] - 0.5, size[1] - 0.5, -0.5)
    axes.imshow(pixels, extent=extent, aspect="auto", interpolation="none", zorder=0.5)


def paint_drawing(axes: Axes, drawing: Drawing, scale: float = 1.0, group: str = "") -> None:
    """One collection for each layer, which is a named group in an SVG."""
    layers: dict[str, list[tuple[Path, Stroke]]] = {}
    for stroke, segments in drawing.paths():
        path, passes = _path(segments), layers.setdefault(stroke.layer, [])
        if stroke.halo:
            opacity, width = stroke.opacity * HALO_OPACITY, stroke.width + stroke.halo
            passes.append((path, stroke._replace(colour=HALO_COLOUR, opacity=opacity, width=width, fill=0)))
        passes.append((path, stroke))
    for layer, passes in layers.items():
        strokes = [stroke for _, stroke in passes]
        collection = PathCollection(
            [path for path, _ in passes],
            edgecolors=[to_rgba(stroke.colour, stroke.opacity) for stroke in strokes],
            facecolors=[to_rgba(stroke.colour, stroke.fill) for stroke in strokes],
            linewidths=[stroke.width * scale for stroke in strokes],
            # matplotlib multiplies dashes by the line's width
            linestyles=[(0, tuple(np.divide(s.dash, s.width))) if s.dash else "solid" for s in strokes],
            capstyle="round",
            joinstyle="round",
            snap=False,
            gid=group + layer,
        )
        axes.add_collection(collection, autolim=False)


def paint_tree(figure: Figure, layout: Layout, left: float, top: float, scale: float) -> None:
    place = (left, top, left + layout.width * scale, top + layout.height * scale)
    axes = panel(figure, place, (0, 0, layout.width, layout.height))
    for edge in layout.edges:
        curve = Path(edge.curve, [Path.MOVETO, *[Path.CURVE4] * (len(edge.curve) - 1)])
        axes.add_artist(PathPatch(curve, fill=False, color=GUIDE_COLOUR, linewidth=1.2 * scale, clip_on=False))
        axes.add_artist(Polygon(edge.arrow, color=GUIDE_COLOUR, linewidth=0.5 * scale, clip_on=False))
    for node in layout.nodes:
        corner = (node.x - node.width / 2, node.y - node.height / 2)
        style = "round,pad=0,rounding_size=5"
        axes.add_artist(FancyBboxPatch(corner, node.width, node.height, style, fc=node.colour, lw=0, clip_on=False))
        axes.text(node.x, node.y, node.label, size=FONT_SIZE * scale, color=node.ink, ha="center", va="center_baseline")


def write(figure: Figure, x: float, y: float, text: str, size: float, weight: str = "normal") -> None:
    """From x rightwards, centred on y."""
    width, height = figure.get_size_inches() * 72
    figure.text(x / width, 1 - y / height, text, size=size, weight=weight, va="center")


def _path(segments: Floats) -> Path:
    continues = np.append(False, (segments[1:, 0] == segments[:-1, 1]).all(1))
    kept = np.stack([~continues, np.ones(len(segments), bool)], 1)
    return Path(segments[kept], np.tile([Path.MOVETO, Path.LINETO], (len(segments), 1))[kept])
