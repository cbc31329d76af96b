"""The scene file as it stands in the page's editor: read, tried without being written, and saved."""

import hashlib
import json
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

from scenescope import limits
from scenescope.api.library import Library
from scenescope.api.messages import Recipe, SceneText
from scenescope.belief import Moment
from scenescope.documents import read_text
from scenescope.errors import UserError
from scenescope.files import replacing
from scenescope.formats.discovery import scene_file_at
from scenescope.sequence import Sequence

_MOST_KEPT = 4
_FOR_BARE_DATA = """# This scene has no file: it is read straight from its data.
# Keys added here change the picture, and can be run.
version: 1
data: {}
"""


class Drafts:
    def __init__(self, library: Library) -> None:
        self._library, self._lock = library, threading.Lock()
        self._kept: dict[str, Sequence] = {}

    def read(self, scene: str) -> SceneText:
        file, path = self._file(scene), self._library.path(scene)
        if scene_file_at(path) is None:
            return SceneText(str(file), _FOR_BARE_DATA.format(json.dumps(str(path), ensure_ascii=False)), False)
        is_builtin = any(file.resolve().is_relative_to(folder) for folder in self._library.builtin)
        text = read_text(file, self._library.access, limits.DOCUMENT_BYTES)
        return SceneText(str(file), text, writable=not is_builtin and os.access(file, os.W_OK))

    def add(self, recipe: Recipe, text: str) -> str:
        """The key by which views and runs may then name it."""
        from scenescope.formats import scene_file  # its schema takes time to build

        file, library = self._file(recipe.scene), self._library
        limits.check(len(text.encode(errors="replace")), limits.DOCUMENT_BYTES, "bytes", file, "Split the file.")
        document = scene_file.parse_document(text, file, library.access)
        sequence = scene_file.read_scene(document, library.path(recipe.detections) if recipe.detections else None)
        key = hashlib.sha256(repr((recipe, text)).encode()).hexdigest()
        with self._lock:
            self._kept.pop(key, None)
            self._kept = dict([*self._kept.items(), (key, sequence)][-_MOST_KEPT:])
        return key

    def get(self, key: str) -> Sequence:
        if (sequence := self._kept.get(key)) is None:
            raise UserError(
                "The server no longer has this edit of the scene file. Type in the editor to send it again."
            )
        return sequence

    def save(self, recipe: Recipe, text: str, original: str) -> None:
        """Only text that reads as a scene, and only over the text that the editor began with."""
        stored = self.read(recipe.scene)
        if not stored.writable:
            raise UserError(f"{stored.path} is read-only. Copy the text to a file of your own.")
        if stored.text != original:
            raise UserError(f"{stored.path} has changed since the editor read it. Copy your text, then press Revert.")
        self.add(recipe, text)
        file = Path(stored.path).resolve()
        newline = "\r\n" if b"\r\n" in file.read_bytes() else "\n"
        with replacing(file) as partial:
            partial.write_text(text, "utf-8", newline=newline)
            shutil.copymode(file, partial)

    def _file(self, scene: str) -> Path:
        """Where its scene file is, or would be."""
        path = self._library.path(scene)
        if file := scene_file_at(path):
            return self._library.access.check(file)
        return path / "scene.yaml" if path.is_dir() else path.with_suffix(".yaml")


def redrafted(moment: Moment, draft: Sequence) -> Moment:
    """A run's belief with the draft's shapes, in the draft's own frame: its camera, detections and truth."""
    assert moment.frame is not None
    snapshot, recorded = moment.belief.snapshot, moment.frame
    wanted = recorded.observation.frame
    frame = next((frame for frame in draft.frames if frame.observation.frame == wanted), recorded)
    shapes = {key: item.shape for item in draft.scene.objects for key in (item.kind, item.name)}
    objects = tuple(
        item if item.shape.is_plane else replace(item, shape=shapes.get(item.name) or shapes.get(item.kind, item.shape))
        for item in snapshot.objects
    )
    before, after = (each.observation.detections for each in (recorded, frame))
    verdicts = snapshot.verdicts if before and after and before.kinds == after.kinds else None
    belief = replace(moment.belief, snapshot=replace(snapshot, objects=objects, verdicts=verdicts))
    return replace(moment, scene=draft.scene, frame=replace(frame, image=recorded.image), belief=belief)
