"""Small arrays of numbers from MATLAB's level 5 files.

`scipy.io.loadmat` can crash the process on a damaged file, and with it the server.
"""

import struct
import zlib
from collections.abc import Collection, Iterator

import numpy as np

from sgcore.arrays import Floats

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_NUMBERS = {1: "i1", 2: "u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 9: "<f8", 12: "<i8", 13: "<u8"}
_MOST_BYTES = 1 << 16  # unpacked of one array, so that a large one beside it costs nothing


def small_arrays(content: bytes, names: Collection[str]) -> dict[str, Floats]:
    """Those of these names that are there. Raises ValueError if the file is of another kind, or damaged."""
    if content[_HEADER_BYTES - 4 : _HEADER_BYTES] != b"\x00\x01IM":
        raise ValueError("it has no header of MATLAB 5 to 7")
    arrays = {}
    try:
        for kind, data in _elements(content[_HEADER_BYTES:]):
            if kind == _COMPRESSED:
                kind, data = next(_elements(zlib.decompressobj().decompress(data, _MOST_BYTES)))
            if kind == _MATRIX:
                parts = _elements(data)
                _flags, shape, name = (next(parts)[1] for _ in range(3))
                if (key := name.decode("latin-1")) in names:
                    number, values = next(parts)
                    flat = np.frombuffer(values, _NUMBERS[number]).astype(float)
                    arrays[key] = flat.reshape(np.frombuffer(shape, "<i4"), order="F")
    except (zlib.error, KeyError, StopIteration, RuntimeError):
        raise ValueError("it is damaged") from None
    return arrays


def _elements(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each has a type and a length. One of up to four bytes shares its eight with them."""
    at = 0
    while at + 8 <= len(data):
        kind, size = struct.unpack_from("<II", data, at)
        if kind >> 16:
            yield kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)]
            at += 8
        else:
            yield kind, data[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
