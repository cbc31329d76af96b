"""A video's frames, counted as they are shown. Any one can be fetched, and neighbours are fetched quickly."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from scenescope import limits
from scenescope.access import Access
from scenescope.documents import readable
from scenescope.errors import UserError
from scenescope.formats.recording import Footage
from scenescope.formats.rows import TICKS_PER_SECOND

if TYPE_CHECKING:
    pass

# Left to guess, FFmpeg would also follow a playlist that was given a video's name.
CONTAINERS = {".mp4": "mov", ".m4v": "mov", ".mov": "mov", ".mkv": "matroska", ".webm": "matroska", ".avi": "avi"}
_KEPT_PIXELS = 40_000_000  # of the frames last decoded, for stepping back
_FARTHEST_AHEAD = 30  # frames; beyond, a seek is quicker than decoding on


def read(path: Path, access: Access, first_frame: int = 0) -> Footage:
    times = _opened(readable(path, access, limits.RECORDING_BYTES)).times
    images = {first_frame + index: path / str(index) for index in range(len(times))}
    return Footage(images=images, times=dict(enumerate(times, first_frame)))


def picture(path: Path, name: str) -> Image.Image:
    video = _opened(path)
    if not name.isdecimal() or int(name) >= len(video.times):
        raise UserError(f"{path}: it has no frame {name}. If the video was replaced, track the scene again.")
    return video.picture(int(name))


def _opened(path: Path) -> "_Video":
    status = path.stat()
    return _kept_open(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(4)
def _kept_open(path: Path, *_version: int) -> "_Video":
    return _Video(path)


class _Video:
    def __init__(self, path: Path) -> None:
        import av

        self._path, self._lock = path, threading.Lock()
        with self._decoding():
            self._container = av.open(f"file:{path}", "r", CONTAINERS[path.suffix.lower()], metadata_errors="replace")
            if not self._container.streams.video or not self._container.streams.video[0].codec_context:
                raise UserError(f"{path}: there is no picture in it that can be decoded. Encode it again.")
            self._stream = stream = self._container.streams.video[0]
            limits.check(stream.width * stream.height, limits.IMAGE_PIXELS, "pixels", path, "Scale the video down.")
            packets = (packet for packet in self._container.demux(stream) if packet.size and not packet.is_discard)
            stamps = [(packet.pts, packet.dts) for packet in packets]
        limits.check(len(stamps), limits.FRAMES, "frames", path, "Split the video.")
        self._stamps = sorted({shown if shown is not None else decoded or 0 for shown, decoded in stamps})
        if not self._stamps or stream.time_base is None:
            raise UserError(f"{path}: there are no frames in it. Choose another video.")
        self._indices: dict[int | None, int] = {stamp: index for index, stamp in enumerate(self._stamps)}
        self.times = [round((stamp - self._stamps[0]) * stream.time_base * TICKS_PER_SECOND) for stamp in self._stamps]
        # AVI does not say when frames that are stored out of order are shown, so they must be counted from the first.
        self._is_counted = path.suffix.lower() == ".avi" and stream.codec_context.has_b_frames
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._reached: int | None = None
        self._kept: dict[int, av.VideoFrame] = {}

    def picture(self, index: int) -> Image.Image:
        with self._lock, self._decoding():
            ahead = 0 if self._reached is None else index - self._reached
            starts: list[int | None] = [None] if ahead > 0 and (ahead <= _FARTHEST_AHEAD or self._is_counted) else []
            # A seek may land late, where frames are stored out of order; then only an earlier one will do.
            for start in starts + ([0] if self._is_counted else [index, max(index - _FARTHEST_AHEAD, 0), 0]):
                if index not in self._kept:
                    self._decode(start, index)
            if (frame := self._kept.get(index)) is None:
                raise UserError(f"{self._path}: frame {index} is damaged. Encode the video again.")
            image = Image.fromarray(frame.to_ndarray(format="rgb24"))
        return image.rotate(frame.rotation, expand=True) if frame.rotation else image  # as players and OpenCV do

    def _decode(self, start: int | None, stop: int) -> None:
        """From the keyframe at or before `start` or, with none, from where the decoder is."""
        if start is not None:
            self._container.seek(0 if self._is_counted else self._stamps[start], stream=self._stream)
            frames = self._container.decode(self._stream)
            stamped = ((self._indices[frame.pts], frame) for frame in frames if frame.pts in self._indices)
            self._frames = enumerate(frames) if self._is_counted else stamped
        self._reached = None
        for index, frame in self._frames:
            self._kept[index] = frame
            if len(self._kept) > max(_KEPT_PIXELS // (frame.width * frame.height), 1):
                del self._kept[next(iter(self._kept))]
            if index >= stop:
                self._reached = index
                return

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        import av

        try:
            yield
        except av.FFmpegError as error:
            self._reached = None
            raise UserError(f"{self._path}: this video cannot be read ({error.strerror}). Encode it again.") from None
