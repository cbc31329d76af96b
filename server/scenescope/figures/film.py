"""Sheets as pixels, for a PNG or a video's frames. Photos and trees are copied in, and only lines are drawn anew."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import NDArray
from PIL import Image, ImageColor

from scenescope.figures.painter import paint_sheet, strokes_by_layer
from scenescope.figures.palette import THEMES, WHITE
from scenescope.figures.parts import Diagram, Part, Photo, Picture, Sheet, Text
from scenescope.figures.photo import read_photo
from scenescope.figures.structures import Layout
from scenescope.figures.view import Theme

Pixels = NDArray[np.uint8]

MOST_PIXELS = 8000  # along a side

_TREES_KEPT = 256
_CAPTION_SIZE, _CAPTION_INSET = 13, 8


class Film:
    """For sheets of one size, at `scale` pixels a point. Use it inside `painter.styled`."""

    def __init__(self, sheet: Sheet, scale: float, theme: Theme) -> None:
        scale = min(scale, MOST_PIXELS / max(sheet.width, sheet.height))
        self._scale, self._colours = scale, THEMES[theme]
        # H.264 wants even sides.
        self.width, self.height = (2 * math.ceil(side * scale / 2) for side in (sheet.width, sheet.height))
        self._figure = Figure(dpi=72 * scale)
        self._renderer: Any = RendererAgg(self.width, self.height, self._figure.dpi)  # type: ignore[no-untyped-call]
        self._pixels: Pixels = np.asarray(self._renderer.buffer_rgba())  # type: ignore[no-untyped-call]
        self._tree, self._photo = lru_cache(_TREES_KEPT)(self._draw_tree), lru_cache(1)(read_photo)
        _fill(self._pixels, self._colours.paper)
        self._paint(sheet.fixed)
        self._background = self._pixels.copy()

    def shoot(self, sheet: Sheet, caption: str = "") -> Pixels:
        """(height, width, 4), which the next call paints over."""
        self._pixels[:] = self._background
        self._paint(sheet.parts)
        if caption:
            text = Text(2 * _CAPTION_INSET, _CAPTION_INSET, caption, _CAPTION_SIZE)
            width = self._renderer.get_text_width_height_descent(caption, _font(text), False)[0] / self._scale
            width = 8 * math.ceil(width / 8)  # so that it does not tremble with the digits
            self._region(_CAPTION_INSET, text.top, width + 3 * _CAPTION_INSET, text.top + Text.LINE)[..., :3] //= 4
            self._write(text, WHITE)
        return self._pixels

    def _paint(self, parts: Iterable[Part]) -> None:
        for part in parts:
            match part:
                case Picture():
                    self._picture(part)
                case Diagram():
                    tree = self._tree(part.layout, part.scale)
                    room = self._region(
                        part.left - 1, part.top - 1, self.width / self._scale, self.height / self._scale
                    )
                    room[: len(tree), : tree.shape[1]] = tree[: len(room), : room.shape[1]]
                case Text():
                    self._write(part, self._colours.ink)

    def _picture(self, picture: Picture) -> None:
        left, top, right, bottom = picture.window
        place = Bbox.from_bounds(picture.left, picture.top, picture.width, picture.height)
        to_pixels = (
            Affine2D()
            .translate(-left, -top)
            .scale(picture.width / (right - left), picture.height / (bottom - top))
            .translate(picture.left, picture.top)
            .scale(self._scale)
        )
        if isinstance(picture.ground, Photo):
            self._paste(picture.ground, picture, to_pixels)
        elif picture.ground:
            _fill(self._region(*place.extents), picture.ground)
        upwards = Affine2D().scale(1, -1).translate(0, self.height)
        clip = place.transformed(Affine2D().scale(self._scale) + upwards)
        for collection in strokes_by_layer(picture.drawing, picture.line_scale).values():
            collection.set_figure(self._figure)
            collection.set_transform(to_pixels + upwards)
            collection.set_clip_box(Bbox([clip.min, clip.max]))
            collection.draw(self._renderer)

    def _paste(self, photo: Photo, picture: Picture, to_pixels: Affine2D) -> None:
        whole, window = np.reshape(photo.extent, (2, 2)), np.reshape(picture.window, (2, 2))
        corners = to_pixels.transform(whole.clip(*window)).round().astype(int)
        (left, top), (right, bottom) = corners.tolist()
        if left < right and top < bottom:
            image = self._photo(photo.path)
            shares = ((to_pixels.inverted().transform(corners) - whole[0]) / (whole[1] - whole[0])).clip(0, 1)
            box = tuple((shares * image.size).round(3).ravel().tolist())
            fitted = image.resize((right - left, bottom - top), Image.Resampling.BILINEAR, box)
            self._pixels[top:bottom, left:right] = np.asarray(fitted.convert("RGBA"))

    def _draw_tree(self, layout: Layout, scale: float) -> Pixels:
        figure = Figure(dpi=self._figure.dpi)
        paint_sheet(figure, Sheet(layout.width * scale + 2, layout.height * scale + 2, [Diagram(1, 1, layout, scale)]))
        canvas: Any = FigureCanvasAgg(figure)
        canvas.draw()
        return np.array(canvas.buffer_rgba())

    def _write(self, text: Text, colour: str) -> None:
        pen = self._renderer.new_gc()
        pen.set_foreground(colour)
        x, y = round(text.left * self._scale), round(text.baseline * self._scale)
        self._renderer.draw_text(pen, x, y, text.text, _font(text), 0)

    def _region(self, *box: float) -> Pixels:
        left, top, right, bottom = (max(round(side * self._scale), 0) for side in box)
        return self._pixels[top:bottom, left:right]


def _fill(pixels: Pixels, colour: str) -> None:
    pixels.view(np.uint32)[:] = np.array(ImageColor.getcolor(colour, "RGBA"), np.uint8).view(np.uint32)


def _font(text: Text) -> FontProperties:
    return FontProperties(size=text.size, weight=text.weight)
