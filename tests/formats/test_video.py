"""Frames inside a video or a bag reach the page and the exports, also from a run that was stored."""

import io

import av
import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

import scenescope
from scenescope.access import UNRESTRICTED
from scenescope.api.app import create_app
from scenescope.api.library import Library
from scenescope.api.worker import Workers
from scenescope.errors import UserError
from scenescope.formats.images import open_image, read_images
from tests.formats import samples
from tests.formats.bags import write_bag


def shade_of(image):
    return pytest.approx(np.median(np.array(image.convert("L"))), abs=1.6)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"g": "12", "bf": "3", "x264-params": "open-gop=1:b-adapt=0:scenecut=0"}),
        ("a.MKV", "libx264", {"g": "12"}),
        ("a.avi", "mpeg4", {"g": "12"}),
        ("a.avi", "libx264", {"g": "12", "bf": "3", "x264-params": "b-adapt=0:scenecut=0"}),
        ("a.webm", "libvpx-vp9", {"g": "12"}),
    ],
)
def test_any_frame_is_fetched_in_any_order(tmp_path, monkeypatch, name, codec, options):
    monkeypatch.setattr("scenescope.formats.video._KEPT_PIXELS", 1)
    footage = read_images(samples.write_video(tmp_path / name, 50, codec, **options), UNRESTRICTED)
    assert list(footage.times.values()) == [100_000 * frame for frame in range(50)]
    for frame in [*np.random.default_rng(0).permutation(50).tolist(), *range(50)]:
        assert shade_of(open_image(footage.images[frame])) == samples.shade(frame)


def test_a_phones_video_is_turned_upright(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("mpeg4", 10, width=64, height=32)
        stream.set_display_rotation(90)  # counterclockwise, so the right half becomes the top
        pixels = np.broadcast_to(np.repeat(np.uint8([0, 255]), 32)[:, None], (32, 64, 3)).copy()
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(pixels)), *stream.encode()])
    shown = np.array(open_image(tmp_path / "a.mp4/0"))
    assert (shown.shape, shown[8, 16, 0] > 200, shown[56, 16, 0] < 50) == ((64, 32, 3), True, True)


def test_what_is_no_video_is_refused(tmp_path):
    with pytest.raises(UserError, match="cannot be read"):
        read_images(samples.write(tmp_path / "a.mp4", "some text"), UNRESTRICTED)


@pytest.fixture(params=["video", "bag"])
def scene(request, tmp_path):
    (folder := tmp_path / "data").mkdir()
    if request.param == "bag":
        return write_bag(folder)
    return samples.write(samples.write_loose_files(folder) / "a.yaml", f"data: .\n{samples.OBJECTS}")


def test_an_export_does_not_overwrite_the_video_that_it_shows(tmp_path):
    scene = samples.write(samples.write_loose_files(tmp_path) / "a.yaml", f"data: .\n{samples.OBJECTS}")
    before = (tmp_path / "clip.mp4").read_bytes()
    for source in (scene, scenescope.track(scene, tmp_path / "run")):
        with pytest.raises(UserError, match="another --out"):
            scenescope.export(source, tmp_path / "clip.mp4")
    assert (tmp_path / "clip.mp4").read_bytes() == before


def test_a_stored_run_finds_its_frames_again(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(scene.parent)
    scenescope.track(scene.name, tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    figure = scenescope.export("run", "figure.png", view="camera", frame=4)
    assert shade_of(Image.open(figure)) == samples.shade(4)

    app = create_app(Library([scene, tmp_path / "run"], None, tmp_path / "workspace"), workers := Workers(), "a", "b")
    run = app.state.services.catalogue.open(str(tmp_path / "run"))
    client = TestClient(app, headers={"Authorization": "Bearer a"})
    photo = client.get("/api/scenes/photo", params={"path": str(run.photo(3))})
    workers.stop()
    assert shade_of(Image.open(io.BytesIO(photo.content))) == samples.shade(3)
