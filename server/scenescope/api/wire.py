"""Messages as MessagePack, with each NumPy array as its float32 bytes, which the page takes as a Float32Array."""

import msgpack
import numpy as np

MEDIA_TYPE = "application/vnd.msgpack"
FLOAT32_ARRAY = 1


def pack(message: object) -> bytes:
    return msgpack.packb(message, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        return msgpack.ExtType(FLOAT32_ARRAY, value.astype("<f4").tobytes())
    return value.item() if isinstance(value, np.generic) else vars(value)
