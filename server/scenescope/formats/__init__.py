"""Users' files in, a Sequence out. Each format has a module, listed in `layouts`; `assembly` checks what they read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scenescope.access import UNRESTRICTED, Access
from scenescope.formats import scene_file
from scenescope.formats.discovery import FoundScene, access_for, discover, document_at
from scenescope.formats.outline import Outline, outline
from scenescope.sequence import Sequence

__all__ = ["FoundScene", "Outline", "access_for", "discover", "document_at", "open_sequence", "outline"]


def open_sequence(
    path: Path, detections: Path | None = None, access: Access = UNRESTRICTED, keys: Mapping[str, Any] | None = None
) -> Sequence:
    """Opens a scene file, a folder that holds `scene.yaml`, or data in any format.

    `detections` takes the place of the scene's own. `keys` are added as if a scene file had them.
    """
    document = document_at(path, access)
    return scene_file.read_scene(scene_file.with_keys(document, keys) if keys else document, detections)
