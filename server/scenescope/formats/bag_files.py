"""Opening ROS 1 and 2 bags and MCAP files with `rosbags`, and fetching single images from them."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from PIL import Image

from scenescope import limits
from scenescope.errors import UserError
from scenescope.formats import bag_types

METADATA = "metadata.yaml"

# FFmpeg's name for each of ROS's encodings, and its bytes a pixel.
_ENCODINGS = {
    **{"rgb8": ("rgb24", 3), "bgr8": ("bgr24", 3), "8uc3": ("bgr24", 3), "rgba8": ("rgba", 4), "bgra8": ("bgra", 4)},
    **{"mono8": ("gray", 1), "8uc1": ("gray", 1), "mono16": ("gray16le", 2)},
    **{"yuv422": ("uyvy422", 2), "uyvy": ("uyvy422", 2), "yuv422_yuy2": ("yuyv422", 2), "yuyv": ("yuyv422", 2)},
    **{f"bayer_{order}8": (f"bayer_{order}8", 1) for order in ("rggb", "bggr", "gbrg", "grbg")},
}


class Bag:
    """`file` is the bag itself or, for a folder, its metadata.yaml. Hold `lock` while reading."""

    def __init__(self, file: Path) -> None:
        try:
            from rosbags import rosbag1, rosbag2
        except ImportError:
            raise UserError(f"{file}: reading bags takes an extra. Run `pip install 'scenescope[ros]'`.") from None
        self.file, self.lock = file, threading.Lock()
        with self._reading():
            self._is_ros1 = file.suffix.lower() == ".bag"
            place = file.parent if file.name == METADATA else file
            self._reader = rosbag1.Reader(place) if self._is_ros1 else rosbag2.Reader(place)
            self._reader.open()

    def topics(self, *types: str) -> list[str]:
        """Those with messages of these types, such as `sensor_msgs/msg/Image`."""
        return sorted({each.topic for each in self._reader.connections if each.msgtype in types and each.msgcount})

    def messages(self, topics: list[str], at: int | None = None) -> Iterator[tuple[str, int, Any]]:
        """Each with its topic and the nanosecond of its recording."""
        if connections := [each for each in self._reader.connections if each.topic in topics]:
            with self._reading():
                decoders = {each.id: bag_types.decoder(each, self._is_ros1) for each in connections}
                for connection, time, data in self._reader.messages(connections, at, None if at is None else at + 1):
                    yield connection.topic, time, decoders[connection.id](data)

    def image_path(self, topic: str, recorded: int) -> Path:
        return self.file / f"{quote(topic, safe='')}@{recorded}"

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each of the storage formats fails in its own way
            raise UserError(
                f"{self.file}: this bag cannot be read ({str(error).rstrip('.') or type(error).__name__}). If its "
                "recording was cut short, mend it with `rosbag reindex`, `ros2 bag reindex` or `mcap recover`."
            ) from None


def opened(file: Path) -> Bag:
    status = file.stat()
    return _kept_open(file.absolute(), status.st_mtime_ns, status.st_size)


def picture(file: Path, name: str) -> Image.Image:
    bag, (topic, _, recorded) = opened(file), name.rpartition("@")
    with bag.lock:
        found = list(bag.messages([unquote(topic)], int(recorded))) if recorded.isdecimal() else []
    message = found[0][2] if found else None
    if hasattr(message, "encoding"):
        return _raw_image(message, f"{file}, {unquote(topic)}")
    if not hasattr(message, "format") or message is None:
        raise UserError(f"{file}: it has no image {unquote(name)}. If the bag was replaced, track the scene again.")
    return Image.open(io.BytesIO(message.data))


@lru_cache(4)
def _kept_open(file: Path, *_version: int) -> Bag:
    return Bag(file)


def _raw_image(message: Any, where: str) -> Image.Image:
    import av

    if (known := _ENCODINGS.get(message.encoding.lower())) is None:
        raise UserError(
            f"{where}: the encoding {message.encoding!r} is not one of colour or grey images. "
            "Choose another topic with `bag: {images: TOPIC}` in a scene file."
        )
    (name, depth), width, height = known, message.width, message.height
    limits.check(width * height, limits.IMAGE_PIXELS, "pixels", where, "Scale the images down.")
    if min(width, height) < 1 or message.step < width * depth or len(message.data) != message.step * height:
        raise UserError(f"{where}: an image's data does not fit its width, height and step.")
    frame = av.VideoFrame(width, height, "gray16be" if name == "gray16le" and message.is_bigendian else name)
    rows = np.zeros((height, frame.planes[0].line_size), np.uint8)
    rows[:, : width * depth] = message.data.reshape(height, -1)[:, : width * depth]
    frame.planes[0].update(rows.tobytes())
    return Image.fromarray(frame.to_ndarray(format="rgb24"))
