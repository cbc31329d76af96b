"""A model's private state as bytes, and back, to the last bit. Nothing is pickled: the bytes can name only the core's
own dataclasses, which hold data. The form is no stored format, since only the code that wrote it ever reads it."""

import dataclasses
import sys
from collections.abc import Mapping
from typing import Any

import msgpack
import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from sgcore.scene import Scene


def dumps(state: object, scene: Scene) -> bytes:
    """Raises TypeError for a state that holds anything but dataclasses, arrays and plain values."""
    known = {id(value): number for number, value in enumerate(_landmarks(scene))}

    def encode(value: Any) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return ["array" if isinstance(value, np.ndarray) else "scalar", *_laid_out(np.asarray(value))]
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in known:
            return ["known", known[id(value)]]
        if type(value) in (tuple, list):
            return [type(value).__name__, *map(encode, value)]
        if isinstance(value, Mapping):
            return ["dict", *([encode(key), encode(item)] for key, item in value.items())]
        values = [encode(getattr(value, field.name)) for field in dataclasses.fields(value)]
        known[id(value)] = len(known)  # models tell objects apart by identity, so one that recurs is written once
        return ["dataclass", type(value).__module__, type(value).__name__, *values]

    return msgpack.packb(encode(state), unicode_errors="surrogateescape")


def loads(data: bytes, scene: Scene) -> object:
    known = _landmarks(scene)

    def decode(value: Any) -> object:
        match value:
            case ["array", *layout]:
                return _array(*layout)
            case ["scalar", *layout]:
                return _array(*layout)[()]
            case ["known", number]:
                return known[number]
            case ["tuple", *items]:
                return tuple(map(decode, items))
            case ["list", *items]:
                return list(map(decode, items))
            case ["dict", *pairs]:
                return {decode(key): decode(item) for key, item in pairs}
            case ["dataclass", module, name, *values]:
                kind = getattr(sys.modules.get(module), name, None)
                if not (isinstance(kind, type) and dataclasses.is_dataclass(kind) and kind.__module__[:7] == "sgcore."):
                    raise ValueError(f"{module}.{name} is no dataclass of the core")
                known.append(kind(*map(decode, values)))
                return known[-1]
        return value

    return decode(msgpack.unpackb(data, unicode_errors="surrogateescape"))


def _landmarks(scene: Scene) -> list[object]:
    """What a state shares with its scene, each once."""
    parts = (part for item in scene.objects for part in (item, item.shape, item.shape.symmetry))
    return list({id(part): part for part in parts}.values())


def _laid_out(array: NDArray[Any]) -> list[object]:
    """With its strides, since NumPy's order of summing, and so its rounding, depends on them."""
    low, high = byte_bounds(array) if array.size else (array.ctypes.data,) * 2
    return [array.dtype.str, array.shape, array.strides, array.ctypes.data - low, high - low, array.tobytes()]


def _array(dtype: str, shape: list[int], strides: list[int], offset: int, span: int, data: bytes) -> NDArray[Any]:
    values = np.frombuffer(data, dtype).reshape(shape)
    if not values.size:
        return values
    array: NDArray[Any] = np.ndarray(shape, dtype, np.empty(span, np.uint8).data, offset, strides)
    array[...] = values
    return array
