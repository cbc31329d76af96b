import json

import numpy as np
import pytest

from scenescope import track
from scenescope.formats import open_sequence
from sgcore.presets import PRESETS


@pytest.mark.parametrize("preset", PRESETS)
def test_tracks_are_the_same_with_and_without_the_truth(dataset, tmp_path, preset):
    """The truth brings a class that was never detected, and that sorts before the one that was."""
    results = tmp_path / "results.csv"
    results.write_text("".join(f"7,{frame},2,1,1 0 0 0 1 0 0 0 1,{frame} 0 800,-1\n" for frame in range(1, 6)))
    track(open_sequence(dataset, results), out=tmp_path / "without", preset=preset)
    pose = {"cam_R_m2c": np.eye(3).ravel().tolist(), "cam_t_m2c": [0, 0, 700]}
    truth = {frame: [pose | {"obj_id": 1}, pose | {"obj_id": 2}] for frame in range(1, 6)}
    (dataset / "scene_gt.json").write_text(json.dumps(truth))
    track(open_sequence(dataset, results), out=tmp_path / "with", preset=preset)
    for name in ("poses.csv", "structure.jsonl"):
        assert (tmp_path / "with" / name).read_text() == (tmp_path / "without" / name).read_text()
