"""The annotations of one scene and one detector, as a YAML file in the workspace."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from filelock import FileLock
from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from scenescope.documents import read_mapping
from scenescope.errors import UserError
from scenescope.files import replacing
from scenescope.sequence import Sequence

VERSION = 1
FOLDER = "annotations"

_HEADING = """\
# Scenescope's annotations of one scene's detections. The digits that end this file's name tie it to them.
# supports: what each object rests on.
# outliers: spans of frame ids, ends included, in which an object's detection is wrong.
# places:   roughly where each object is in the world, in metres; of several detections it takes the nearest.
"""

Span = tuple[int, int]


@dataclass(frozen=True)
class Annotations:
    supports: Mapping[str, str]
    outliers: Mapping[str, list[Span]]
    places: Mapping[str, tuple[float, float, float]]


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid")
    version: int
    scene: str = ""
    supports: dict[str, str] = {}
    outliers: dict[str, list[Span]] = {}
    places: dict[str, tuple[FiniteFloat, FiniteFloat, FiniteFloat]]


def path_for(sequence: Sequence, workspace: Path) -> Path:
    """Named by the detections themselves, so the data may be moved or renamed, and new results start afresh."""
    digest = hashlib.sha256()
    for each in sequence.observations():
        if each.detections:
            digest.update(f"{each.frame} {len(each.detections)}".encode())
            digest.update((each.detections.poses.position + 0.0).astype("<f4").tobytes())
    ending, name = f"-{digest.hexdigest()[:16]}.yaml", re.sub(r"[^\w-]", "_", sequence.name)[:40]
    return min((workspace / FOLDER).glob(f"*{ending}"), default=workspace / FOLDER / f"{name}{ending}")


def read(path: Path) -> Annotations:
    values = read_mapping(path)
    if str(version := values.get("version")) != str(VERSION):
        cure = "Upgrade Scenescope." if version else f"Add `version: {VERSION}`."
        raise UserError(f"{path}: this release reads version {VERSION}, not {version}. {cure}")
    try:
        keys = _Keys.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise UserError(f"{path}: {where}: {first['msg']}. Mend it, or remove the file to start again.") from None
    return Annotations(keys.supports, keys.outliers, keys.places)


def write(path: Path, scene: str, annotations: Annotations) -> None:
    document = {
        "version": VERSION,
        "scene": scene,
        "supports": dict(annotations.supports),
        "outliers": {name: [list(span) for span in spans] for name, spans in annotations.outliers.items()},
        "places": {name: list(place) for name, place in annotations.places.items()},
    }
    with replacing(path) as partial:
        body = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, default_flow_style=None)
        partial.write_text(_HEADING + body, "utf-8")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Held from reading a file to writing it, against other tabs and other servers."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        yield


def spans_of(frames: Iterable[int], flags: Iterable[bool]) -> list[Span]:
    """The runs of flagged frames, among those given."""
    ids, edges = list(frames), np.flatnonzero(np.diff([False, *flags, False]))
    return [(ids[start], ids[end - 1]) for start, end in edges.reshape(-1, 2).tolist()]
