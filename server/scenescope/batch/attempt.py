"""One task, wherever it runs, and the plain form in which its result travels and is kept."""

import pickle
import traceback
from typing import Any

import msgpack
import numpy as np

from scenescope.errors import UserError, sentence
from scenescope.provenance import code_version

_ARRAY = 1


def attempt(work: bytes, version: str) -> bytes | str:
    """The packed result of a pickled function, or why there is none."""
    if version != code_version():
        return "The worker has another version of Scenescope. Install the same on both sides, and restart both."
    try:
        return msgpack.packb(pickle.loads(work)(), default=_plain)  # from our own client, never from a file
    except Exception as error:
        return explained(error)


def explained(error: Exception) -> str:
    if isinstance(error, UserError | OSError):
        return sentence(error)
    traceback.print_exception(error)
    return f"It failed with {error!r}."


def value_of(result: bytes) -> Any:
    return msgpack.unpackb(result, ext_hook=_array, strict_map_key=False)


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return msgpack.ExtType(_ARRAY, msgpack.packb((value.dtype.str, value.shape, value.tobytes())))
    raise TypeError(f"A task's result holds numbers, text, arrays, lists and dicts, not {type(value).__name__}.")


def _array(_: int, data: bytes) -> Any:
    dtype, shape, values = msgpack.unpackb(data)
    return np.frombuffer(values, dtype).reshape(shape).copy()
