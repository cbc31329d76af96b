from dataclasses import replace

import pytest
from PIL import Image

import scenescope
from tests.runs.samples import stack_sequence


@pytest.fixture(scope="package")
def clip(tmp_path_factory):
    """A run of frames 10, 12, … 20, each with a photo whose red is ten times its id."""
    folder, sequence = tmp_path_factory.mktemp("clip"), stack_sequence(6)
    frames = [replace(frame, image=folder / f"{frame.observation.frame}.png") for frame in sequence.frames]
    for frame in frames:
        Image.new("RGB", (320, 240), (10 * frame.observation.frame, 60, 90)).save(frame.image)
    return scenescope.track(replace(sequence, frames=tuple(frames)), folder / "run", particles=20, sweeps=4)
