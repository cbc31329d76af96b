"""Messages as MessagePack, with each NumPy array as its float32 bytes, which the page takes as a Float32Array."""

import msgpack
import numpy as np

from sgcore.geometry.pose import Pose

MEDIA_TYPE = "application/vnd.msgpack"
FLOAT32_ARRAY = 1


def pack(message: object) -> bytes:
    return msgpack.packb(message, default=_plain, unicode_errors="replace")  # a file's name may be any bytes


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        return msgpack.ExtType(FLOAT32_ARRAY, value.astype("<f4").tobytes())
    if isinstance(value, int):  # of more than 64 bits, as a seed may be
        return str(value)
    if isinstance(value, Pose):
        return {"wxyz": value.wxyz, "position": value.position}
    return value.item() if isinstance(value, np.generic) else vars(value)
