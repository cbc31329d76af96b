"""Users' files in, a Sequence out. Each format has a module; `rows` and `footage` hold the checks that they share."""

from pathlib import Path

from scenescope.access import UNRESTRICTED, Access
from scenescope.documents import reading
from scenescope.errors import UserError
from scenescope.formats import bop
from scenescope.formats.discovery import SCENE_SUFFIXES, FoundScene, access_for, discover, scene_file_in
from scenescope.formats.outline import Outline, outline
from scenescope.formats.rows import DetectionSource
from scenescope.sequence import Sequence

__all__ = ["FoundScene", "Outline", "access_for", "discover", "open_sequence", "outline"]


def open_sequence(path: Path, detections: Path | None = None, access: Access = UNRESTRICTED) -> Sequence:
    """Opens a scene file, a folder that holds `scene.yaml`, or a BOP scene folder.

    `detections` is a BOP results file, and takes the place of one that a scene file names.
    """
    with reading(path):
        if not access.check(path).exists():
            raise UserError(f"{path}: there is no such file or folder. Check the path.")
        if file := scene_file_in(path) if path.is_dir() else path:
            if file.suffix.lower() not in SCENE_SUFFIXES:
                raise UserError(
                    f"{path}: a scene is a .yaml or .json file, or a BOP scene folder. "
                    "A results file goes after --detections."
                )
            from scenescope.formats import scene_file  # its schema takes time to build

            return scene_file.read_scene(scene_file.read_document(file, access), detections)
        if bop.is_scene(path):
            return bop.read_scene(path, DetectionSource(detections) if detections else None, access)
    below = discover(path, access)
    cure = f"Choose one of those below it, such as {below[0].path}." if below else "Check the path."
    raise UserError(f"{path}: this folder is not a scene: it has neither scene.yaml nor {bop.CAMERAS}. {cure}")
