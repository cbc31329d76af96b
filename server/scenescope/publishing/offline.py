"""A run as one HTML file: the built page, and in it the answers that the server would have given.

Each part is a script element that holds base64, so the page decodes only what it shows, and no name is ever markup.
The other end is `frontend/src/source/embeddedSource.ts`.
"""

import base64
import gzip
import io
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import BinaryIO

import numpy as np

from scenescope.api import wire
from scenescope.api.charts import timeline_message
from scenescope.api.messages import Embedded, FrameView, RunInfo, Timeline
from scenescope.api.views import frame_view, object_info
from scenescope.belief import Moment
from scenescope.errors import UserError
from scenescope.figures import overlay
from scenescope.figures.palette import Palette
from scenescope.figures.photo import read_photo
from scenescope.figures.primitives import Drawing
from scenescope.figures.view import LAYERS, Layer, Mode, View
from scenescope.progress import Progress
from scenescope.publishing.footage import Footage, Shot
from scenescope.publishing.order import Order
from sgcore.scene import WORLD_NAME

MOST_BYTES = 500 << 20  # browsers give up on a page that is much larger

_CHUNK = 16  # frames that are compressed together
_PHOTO_SIDE, _PHOTO_QUALITY = 1280, 65
_PIXEL_STEP, _METRE_STEP = 2**-3, 2**-13  # rounding to a power of two leaves zero bits, which compress
# These are there even if they are turned off.
_CHEAP_LAYERS: tuple[Layer, ...] = ("boxes", "contacts", "detections", "rays", "truth", "tentative")
_CHARSET = '<meta charset="utf-8" />'
_POLICY = (
    '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:; font-src data:\" />"
)


def write(footage: Footage, order: Order, file: BinaryIO, progress: Progress) -> None:
    indices = footage.span(order)
    opens_at = None if order.frame is None else footage.frame_id(footage.index_of(order.frame))
    before, after = _page()
    footage.prepare(indices, progress)
    file.write(before.encode())
    contents = _Contents(footage, order.view, file)
    for start in range(0, len(indices), _CHUNK):
        contents.add([footage.moment(Shot(index)) for index in indices[start : start + _CHUNK]])
        progress("Packing", min(start + _CHUNK, len(indices)), len(indices))
        if file.tell() * len(indices) / (start + _CHUNK) > MOST_BYTES and start >= 4 * _CHUNK:
            raise UserError(
                f"This page would take more than {MOST_BYTES >> 20} MB, which browsers do not open. "
                "Take fewer frames with --frames FIRST:LAST:STEP, or export a video."
            )
    contents.finish(indices, opens_at)
    file.write(after.encode())


class _Contents:
    """No path, setting or notice about the inputs goes in: the file is for passing on."""

    def __init__(self, footage: Footage, view: View, file: BinaryIO) -> None:
        self._footage, self._asked, self._file = footage, view, file
        mode: Mode = "particles" if view.mode == "particles" else "aggregate"
        self._view = View("camera", mode, (*view.layers, *_CHEAP_LAYERS), trees=view.trees, names=view.names)
        self._drawn: set[Layer] = set()
        self._frames: list[tuple[int, float, bool, bool]] = []

    def add(self, moments: list[Moment]) -> None:
        chunk, views = len(self._frames) // _CHUNK, []
        for index, moment in enumerate(moments, len(self._frames)):
            if photo := overlay.photo_of(moment):
                self._embed(f"photo-{index}", _small_photo(photo))
            seen = moment.observation
            self._frames.append(
                (seen.frame, seen.time, bool(photo), bool(seen.detections)) if seen else (0, 0, bool(photo), False)
            )
            views.append(self._views(moment, index))
        self._embed(f"views-{chunk}", _packed(views))

    def finish(self, indices: range, opens_at: int | None) -> None:
        footage, asked, palette = self._footage, self._asked, Palette(self._footage.scene)
        history = footage.timeline(indices)
        ids, times, photos, detected = map(list, zip(*self._frames, strict=True))
        info = RunInfo(
            path="",
            title=footage.title,
            label="",
            still=history is None and footage.count == 1,
            recipe=None,
            resumable=False,
            frames=ids,
            times=times,
            photos=photos,
            detected=detected,
            stages=[],
            layers=[layer for layer in LAYERS if layer in self._drawn],
            default_layers=list(asked.layers),
            most_trees=asked.trees,
            world=object_info(palette, WORLD_NAME),
            notices=[],
            model_notice=footage.model_notice,
        )
        timeline = Timeline(1, [], []) if history is None else timeline_message(history, palette, len(indices))
        start = replace(asked, kind="3d" if asked.kind == "3d" else "camera", mode=self._view.mode)
        self._embed("run", _packed(Embedded(info, timeline, _CHUNK, opens_at, start)))

    def _views(self, moment: Moment, index: int) -> list[FrameView]:
        """The camera's and the orbit's. Only the first holds the trees."""
        camera, orbit = (frame_view(moment, replace(self._view, kind=k), index, None, True) for k in ("camera", "3d"))
        self._drawn |= {stroke.layer for view in (camera, orbit) for stroke in view.drawing.strokes}
        return [
            replace(camera, drawing=_rounded(camera.drawing, _PIXEL_STEP)),
            replace(orbit, drawing=_rounded(orbit.drawing, _METRE_STEP), trees=[], parents={}, estimates=[]),
        ]

    def _embed(self, name: str, content: bytes) -> None:
        self._file.write(
            b'<script type="text/plain" id="%b">%b</script>\n' % (name.encode(), base64.b64encode(content))
        )


def _page() -> tuple[str, str]:
    """The built page, cut where its body ends, with the notices of the libraries that are in it."""
    static = resources.files("scenescope") / "static"
    if not (static / "index.html").is_file():
        raise UserError("The page has not been built. Run `make run` in the checkout.")
    page = (static / "index.html").read_text("utf-8").replace(_CHARSET, _CHARSET + _POLICY, 1)
    before, end, after = page.rpartition("</body>")
    return (
        f'{before}<script type="text/markdown">\n{(static / "licences.md").read_text("utf-8")}</script>\n',
        end + after,
    )


def _small_photo(path: Path) -> bytes:
    image = read_photo(path)
    image.thumbnail((_PHOTO_SIDE, _PHOTO_SIDE))
    image.save(file := io.BytesIO(), "WEBP", quality=_PHOTO_QUALITY, method=2)
    return file.getvalue()


def _rounded(drawing: Drawing, step: float) -> Drawing:
    return replace(drawing, segments=np.round(drawing.segments / step) * step)


def _packed(message: object) -> bytes:
    return gzip.compress(wire.pack(message), 6, mtime=0)
