"""Simulated videos: a script or a draw from the prior, pictures of it, and a detector that errs as real ones do."""

from pathlib import Path

import numpy as np

from scenescope.formats.scene_file import read_document
from scenescope.simulation.detector import detect
from scenescope.simulation.output import claimed, write_data, write_images
from scenescope.simulation.script import perform

__all__ = ["simulate"]

_UNSCRIPTED = Path(__file__).with_name("unscripted.yaml")


def simulate(
    scene_file: Path | None, out: Path, *, seed: int = 0, images: bool = True, quality: int = 90, progress: bool = False
) -> Path:
    """Writes a scene to the folder `out`, and returns that. With no scene file, boxes are drawn onto a table.

    Only the images, which are WebP of the given quality, need GL; all else is the same without them.
    """
    placing, detecting = np.random.default_rng(seed).spawn(2)
    take = perform(read_document(Path(scene_file or _UNSCRIPTED)), placing)
    with claimed(Path(out), seed) as folder:
        if images:
            write_images(take, folder, quality, progress)
        detections = detect(take.view, take.document.keys.simulation.detector, detecting)
        write_data(take, detections, folder, images)
    return Path(out)
