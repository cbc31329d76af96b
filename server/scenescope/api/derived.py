"""What is made from a scene's files, kept until one of them changes."""

import threading
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from scenescope.api.library import Library
from scenescope.sequence import Sequence

Value = TypeVar("Value")
Stamps = dict[Path, int | None]


class Derived(Generic[Value]):
    def __init__(self, library: Library, make: Callable[[Path, Sequence], Value], capacity: int) -> None:
        self._library, self._make, self._kept = library, make, lru_cache(capacity)(self._read)
        self._making = WeakValueDictionary[tuple[Path, Path | None], threading.Lock]()

    def get(self, scene: Path, detections: Path | None = None) -> Value:
        """A page asks several things at once, and all of them wait for one making."""
        with self._making.setdefault((scene, detections), threading.Lock()):
            value, stamps = self._kept(scene, detections)
            if _stamps(stamps) == stamps:
                return value
            self._kept.cache_clear()
            return self._kept(scene, detections)[0]

    def _read(self, scene: Path, detections: Path | None) -> tuple[Value, Stamps]:
        sequence = self._library.open(scene, detections)
        image_folders = [frame.image.parent for frame in sequence.frames[:1] if frame.image]
        stamps = _stamps([scene, *sequence.sources, *image_folders])
        return self._make(scene, sequence), stamps


def _stamps(paths: Iterable[Path]) -> Stamps:
    return {path: path.stat().st_mtime_ns if path.exists() else None for path in paths}
