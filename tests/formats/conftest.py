import json

import pytest

from scenescope.formats import open_sequence


@pytest.fixture
def dataset(tmp_path):
    """A BOP data set with one scene of five frames, and two boxes. The origin of the second is at a corner."""
    root = tmp_path / "données 1"
    (scene := root / "test" / "000007").mkdir(parents=True)
    (root / "models").mkdir()
    size = {"size_x": 100, "size_y": 60, "size_z": 40}
    infos = {"1": size | {"min_x": -50, "min_y": -30, "min_z": -20}, "2": size | {"min_x": 0, "min_y": 0, "min_z": 0}}
    (root / "models" / "models_info.json").write_text(json.dumps(infos))
    cameras = {frame: {"cam_K": [600, 0, 319.5, 0, 600, 239.5, 0, 0, 1]} for frame in range(1, 6)}
    (scene / "scene_camera.json").write_text(json.dumps(cameras))
    return scene


@pytest.fixture
def open_results(dataset):
    def open_results(text):
        (path := dataset.parents[1] / "results.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return open_sequence(dataset, path)

    return open_results


@pytest.fixture
def open_text(tmp_path):
    def open_text(text, name="room.yaml"):
        (tmp_path / name).write_bytes(text.encode())
        return open_sequence(tmp_path / name)

    return open_text
