"""MP4 and GIF, one picture for each frame or each stage, encoded as they are drawn."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import BinaryIO

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image, ImageColor

from scenescope.belief import Moment
from scenescope.errors import UserError
from scenescope.figures import sheets, staging
from scenescope.figures.film import Film, Pixels
from scenescope.figures.painter import styled
from scenescope.figures.palette import GUIDE_COLOUR, INK, OBJECT_COLOURS, TABLE_COLOUR, WHITE, WORLD_COLOUR
from scenescope.progress import Progress
from scenescope.publishing.footage import Footage, Shot
from scenescope.publishing.order import Order

Encode = Callable[[Pixels, int], None]  # a picture, and its number

_SAMPLES = 16  # the moments from which the design, and a GIF's colours, are settled
_STAGES_A_SECOND = 2
_RATES = {"mp4": (2, 60), "gif": (2, 50)}  # browsers slow a faster GIF down to ten pictures a second
_MOST_SCALE = 3
_EXACT_COLOURS = (*OBJECT_COLOURS, TABLE_COLOUR, WORLD_COLOUR, GUIDE_COLOUR, WHITE, INK)
_UNNOTICED = 10  # of 255: a GIF's pixel that changes by less is left as it is, and then takes no room


def write(footage: Footage, order: Order, file: BinaryIO, progress: Progress) -> None:
    if footage.count == 1 and not order.stages:
        raise UserError(f"{footage.title} has a single frame, which makes no video. Export it as .png, .svg or .pdf.")
    indices = footage.span(order) if order.frame is None else footage.single(order)
    shots, rate = footage.shots(indices, order), _rate(footage, order, indices)
    footage.prepare(indices, progress)
    footage.approach(shots[0], progress)
    pictured = [index for index in indices if (frame := footage.frame(index)) and frame.image]
    samples = [footage.moment(Shot(index)) for index in sorted({*_spread(list(indices)), *_spread(pictured)})]
    if order.stages:  # earlier stages have other trees
        samples += map(footage.moment, [shot for shot in shots if shot.index == indices[0]][:_SAMPLES])
    design = sheets.design(order.view, samples)
    sheet, scale = design(samples[0]), order.scale or _scale(order, samples)
    with styled(order.view.theme):
        film = Film(sheet, scale, order.view.theme)
        if order.format == "gif":
            colours = _colours([film.shoot(design(moment))[::5, ::5, :3].copy() for moment in samples])
            encoder = _gif(file, film, rate, colours)
        else:
            encoder = _mp4(file, film, rate)
        with encoder as encode:
            for number, shot in enumerate(shots):
                moment = footage.moment(shot)
                encode(film.shoot(design(moment), footage.caption(shot, moment) if order.caption else ""), number)
                progress("Drawing", number + 1, len(shots))


def _spread(indices: list[int]) -> list[int]:
    return [indices[place] for place in np.linspace(0, len(indices) - 1, min(_SAMPLES, len(indices))).astype(int)]


def _rate(footage: Footage, order: Order, indices: range) -> Fraction:
    """By default the footage's own, so that it plays in real time."""
    least, most = _RATES[order.format]
    if order.format == "gif" and order.fps and order.fps > most:
        raise UserError(
            f"A GIF shows at most {most} pictures a second. Lower --fps, and skip frames with --frames ::2."
        )
    times = [frame.observation.time for frame in map(footage.frame, indices[:100]) if frame]
    gap = float(np.median(np.diff(times))) if len(times) > 1 else 1.0
    own = _STAGES_A_SECOND if order.stages else min(max(1 / max(gap, 1e-6), least), most)
    return Fraction(order.fps or own).limit_denominator(1001)


def _scale(order: Order, samples: list[Moment]) -> float:
    """An MP4 keeps the camera's own pixels, within reason."""
    width = max(staging.camera_viewpoint(moment).camera.width for moment in samples)
    return min(max(width / sheets.PICTURE_WIDTH, 1), _MOST_SCALE) if order.format == "mp4" else 1


@contextmanager
def _container(file: BinaryIO, file_format: str) -> Iterator[OutputContainer]:
    container = av.open(file, "w", file_format)
    try:
        yield container
    except BaseException:
        with suppress(av.FFmpegError):  # on a full disk this fails too, and would hide the reason
            container.close()
        raise
    container.close()


@contextmanager
def _mp4(file: BinaryIO, film: Film, rate: Fraction) -> Iterator[Encode]:
    """H.264 in the form that every player, browser and slide takes, with its colours declared."""
    if "libx264" not in av.codecs_available:
        raise UserError("This build of PyAV has no H.264 encoder. Install its wheel from PyPI, or export a .gif.")
    with _container(file, "mp4") as container:
        stream = container.add_stream("libx264", rate, {"crf": "20", "preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = film.width, film.height, "yuv420p"
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = 1  # BT.709
        codec.color_range = ColorRange.MPEG

        def encode(pixels: Pixels, number: int) -> None:
            frame = av.VideoFrame.from_ndarray(pixels, "rgba").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts = number
            container.mux(stream.encode(frame))

        yield encode
        container.mux(stream.encode())


@contextmanager
def _gif(file: BinaryIO, film: Film, rate: Fraction, colours: Image.Image) -> Iterator[Encode]:
    """With one set of colours and no dithering, so that nothing flickers and only what changes is stored."""
    listed = np.reshape(colours.getpalette() or [], (-1, 3))
    palette = np.zeros((256, 4), np.uint8)  # ARGB; the encoder marks what is unchanged with a transparent entry
    palette[: len(listed)] = np.c_[np.full(len(listed), 255), listed]
    held = np.zeros((film.height, film.width, 4), np.uint8)
    with _container(file, "gif") as container:
        stream = container.add_stream("gif", rate)
        stream.width, stream.height, stream.pix_fmt = film.width, film.height, "pal8"

        def encode(pixels: Pixels, number: int) -> None:
            changed = (np.maximum(pixels, held) - np.minimum(pixels, held) > _UNNOTICED).view(np.uint32) > 0
            np.copyto(held.view(np.uint32), pixels.view(np.uint32), where=changed)
            indexed = Image.fromarray(held).convert("RGB").quantize(palette=colours, dither=Image.Dither.NONE)
            frame = av.VideoFrame.from_ndarray((np.asarray(indexed), palette), "pal8")  # type: ignore[arg-type]
            frame.pts = number
            container.mux(stream.encode(frame))

        yield encode
        container.mux(stream.encode())


def _colours(pictures: list[Pixels]) -> Image.Image:
    """255 that suit these pictures, with the objects' own among them."""
    pixels = np.concatenate(pictures)
    # Half by how common they are, for smooth surfaces; half by how far apart, for small things such as lines.
    share = (255 - len(_EXACT_COLOURS)) // 2
    methods = (Image.Quantize.MEDIANCUT, Image.Quantize.FASTOCTREE)
    palettes = [(Image.fromarray(pixels).quantize(share, method).getpalette() or [])[: 3 * share] for method in methods]
    found, exact = np.concatenate(palettes).reshape(-1, 3), np.array(list(map(ImageColor.getrgb, _EXACT_COLOURS)))
    # Pillow looks colours up coarsely, and would as soon take a near white for the paper.
    is_apart = np.abs(found[:, None] - exact).max(2).min(1) > _UNNOTICED
    colours = Image.new("P", (1, 1))
    colours.putpalette(np.concatenate([exact, found[is_apart]]).ravel().tolist())
    return colours
