"""Procedural surfaces: printed packaging, wood and cardboard."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sgcore.arrays import Floats

Color = tuple[int, int, int]

_PIXELS_PER_METRE, _LARGEST = 2200, 1400
_PAPER: Color = (245, 238, 222)


def paint(pattern: str, color: Color, text: str, width: float, height: float, rng: np.random.Generator) -> Image.Image:
    """The picture on a face of this size in metres."""
    scale = min(_PIXELS_PER_METRE, _LARGEST / max(width, height, 1e-6))
    size = max(round(width * scale), 4), max(round(height * scale), 4)
    if pattern == "wood":
        return _tinted(color, _wood(size, scale, rng))
    if pattern == "cardboard":
        return _cardboard(size, color, rng)
    return _label(size, color, text) if pattern == "label" else Image.new("RGB", size, color)


def _tinted(color: Color, brightness: Floats) -> Image.Image:
    # Dark grain is also redder, so each channel responds to its own power.
    return Image.fromarray((brightness[..., None] ** (0.85, 1.0, 1.2) * color).clip(0, 255).astype(np.uint8))


def _noise(size: tuple[int, int], across: float, down: float, rng: np.random.Generator) -> Floats:
    """Smooth, of about unit deviation, with so many bumps each way."""
    coarse = rng.normal(size=(max(round(down), 2), max(round(across), 2))).astype(np.float32)
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


def _wood(size: tuple[int, int], scale: float, rng: np.random.Generator) -> Floats:
    width, height = size[0] / scale, size[1] / scale
    down = np.arange(size[1])[:, None] / scale
    planks, within = np.divmod(down + 0.05, 0.15)
    rings = np.sin(2 * np.pi * (down * 42 + planks * 0.37 + 0.8 * _noise(size, width * 3, height * 14, rng)))
    tone = rng.normal(0, 0.025, int(planks.max()) + 1)[planks.astype(int)]
    fibres = _noise(size, width * 6, height * 160, rng)
    across = np.arange(size[0]) / scale
    to_edge = np.minimum(np.minimum(across, width - across), np.minimum(down, height - down))
    seams = 0.16 * (within < 0.0018) + 0.3 * np.exp(-to_edge / 0.003)
    return 1 + tone - 0.08 * ((1 + rings) / 2) ** 3 + 0.012 * fibres - seams


def _cardboard(size: tuple[int, int], color: Color, rng: np.random.Generator) -> Image.Image:
    image = _tinted(color, 1 + 0.012 * _noise(size, 12, 12, rng))
    (width, height), draw = size, ImageDraw.Draw(image)
    draw.rectangle((0.42 * width, 0, 0.58 * width, 0.3 * height), _shade(color, 0.82))
    for x in (0.36 * width, 0.64 * width):  # "this way up"
        unit, y = 0.09 * min(size), 0.6 * height
        draw.polygon([(x, y - 1.6 * unit), (x - unit, y), (x + unit, y)], _shade(color, 0.4))
        draw.rectangle((x - 0.35 * unit, y, x + 0.35 * unit, y + 1.5 * unit), _shade(color, 0.4))
    return image


def _label(size: tuple[int, int], color: Color, text: str) -> Image.Image:
    image = Image.new("RGB", size, color)
    (width, height), draw = size, ImageDraw.Draw(image)
    tall = height > 0.6 * width
    middle, band = (0.3 * height, min(0.13 * height, 0.2 * width)) if tall else (0.45 * height, 0.24 * height)
    draw.rectangle((0, 0.88 * height, width, height), _shade(color, 0.62))
    if tall:
        radius = min(0.17 * height, 0.3 * width)
        for share, fill in ((1.0, _shade(color, 0.62)), (0.8, (244, 196, 84)), (0.4, _PAPER)):
            draw.circle((0.5 * width, 0.66 * height), radius * share, fill)
    draw.rounded_rectangle((0.07 * width, middle - band, 0.93 * width, middle + band), 0.4 * band, _PAPER)
    points = min(1.3 * band, 76 * width / max(_font(text, 100).getlength(text), 1))
    if points >= 4:
        ink, font = _shade(color, 0.5), _font(text, points)
        draw.text((0.5 * width, middle), text, ink, font, "mm", stroke_width=round(points / 36), stroke_fill=ink)
    return image


def _font(text: str, points: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if text.isascii():
        return ImageFont.load_default(points)
    from matplotlib import get_data_path  # its font has the accents and alphabets that Pillow's lacks

    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", points)


def _shade(color: Color, factor: float) -> Color:
    red, green, blue = (round(channel * factor) for channel in color)
    return red, green, blue
