import errno
import io
from dataclasses import replace

import av
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

import scenescope
from scenescope.cli import main
from scenescope.errors import UserError
from scenescope.figures import sheets
from scenescope.figures.film import Film
from scenescope.figures.painter import paint_sheet, styled
from scenescope.figures.parts import Diagram
from scenescope.figures.view import View
from scenescope.publishing import publish
from scenescope.publishing.footage import RunFootage
from scenescope.publishing.order import Order
from tests.figures.test_export import pixels, svg_texts
from tests.runs.samples import stack_sequence


def pictures(path):
    """And how many seconds they take."""
    if path.suffix == ".gif":
        with Image.open(path) as image:
            frames = [(np.asarray(f.convert("RGB"), float), f.info["duration"]) for f in ImageSequence.Iterator(image)]
        return [picture for picture, _ in frames], sum(duration for _, duration in frames) / 1000
    with av.open(path) as video:
        return [f.to_ndarray(format="rgb24").astype(float) for f in video.decode(video=0)], video.duration / 1e6


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
@pytest.mark.parametrize(("frames", "ids"), [(None, range(10, 21, 2)), ((11, None, 2), [12, 16, 20])])
def test_a_video_has_each_frame_s_own_photo_and_plays_in_real_time(clip, tmp_path, name, frames, ids):
    shown, seconds = pictures(scenescope.export(clip, tmp_path / name, view="camera", frames=frames))
    assert shown[0].shape == (480, 640, 3)
    assert np.array([picture[-5, -5] for picture in shown]) == pytest.approx(
        np.array([(10 * frame, 60, 90) for frame in ids]), abs=5
    )
    assert seconds == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize(
    "view",
    [
        View(),
        View("camera", "particles", crop=(100.2, -30, 260.2, 150)),
        View("3d", theme="dark"),
        View("collage", cells=3),
        View("structure"),
    ],
    ids=lambda view: view.kind,
)
def test_pixels_and_vectors_show_the_same(clip, view):
    moment = clip.moment(2)
    sheet = sheets.design(view, [moment])(moment)
    with styled(view.theme):
        paint_sheet(figure := Figure(dpi=72), sheet)
        figure.savefig(file := io.BytesIO(), format="png")
        still = pixels(file.getvalue())
        frame = Film(sheet, 1, view.theme).shoot(sheet)[: len(still), : still.shape[1], :3]
    wrong = np.abs(frame - still).max(2) > 40
    if view.kind in ("camera", "3d"):
        assert wrong.mean() < 0.003  # an edge of the photo may fall on either side of a pixel
    else:  # text is set on whole pixels, each painter in its own way
        assert np.abs(frame.mean((0, 1)) - still.mean((0, 1))).max() < 1 and wrong.mean() < 0.1


def test_the_trees_hold_still(clip):
    moments = [clip.moment(index) for index in range(6)]
    drawn = list(map(sheets.design(View(), moments), moments))
    corners = {(part.left, part.top) for sheet in drawn for part in sheet.parts if isinstance(part, Diagram)}
    assert len({(sheet.width, sheet.height) for sheet in drawn}) == 1 and len(corners) <= 3


def test_stage_by_stage_shows_each_stage_s_own_belief(clip, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        options = "--frames 12:14 --stages --view 3d --eye 0,-0.6,0.3 --target 0,0,0.1 --no-caption --mode particles"
        main(["export", str(clip.folder), "--out", str(tmp_path / "a.mp4"), *options.split()])
    shown, seconds = pictures(tmp_path / "a.mp4")
    assert (len(shown), seconds) == (2 * len(clip.header.stages), len(clip.header.stages))
    look = {"view": "3d", "eye": (0, -0.6, 0.3), "target": (0, 0, 0.1), "mode": "particles", "scale": 1}
    for stage in (1, 5):
        still = pixels(scenescope.export(clip, tmp_path / "a.png", frame=14, stage=stage, **look).read_bytes())
        assert np.argmin([np.abs(each - still).mean() for each in shown]) == len(clip.header.stages) + stage - 1


def test_panels_show_the_first_and_the_last_of_the_sweeps(clip, tmp_path):
    texts = svg_texts(scenescope.export(clip, tmp_path / "a.svg", frame=12, stages=True).read_bytes())
    stages = ("predict", "weigh", "resample", "rejuvenate 1/4", "rejuvenate 4/4")
    assert [text for text in texts if "Frame" in text] == [f"Frame 12 · after {stage}" for stage in stages]


def test_a_scene_films_as_its_run_does(clip, tmp_path):
    scene = replace(stack_sequence(6), frames=tuple(map(clip.frame, range(6))))
    direct = scenescope.export(scene, tmp_path / "a.gif", frames=(12, 16), particles=20, sweeps=4)
    assert direct.read_bytes() == scenescope.export(clip, tmp_path / "b.gif", frames=(12, 16)).read_bytes()


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "a.html", "a.csv"])
def test_an_interrupted_export_leaves_the_old_file_and_nothing_else(clip, tmp_path, name):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / name).write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        publish.save(RunFootage(clip), Order(name[2:]), tmp_path / name, interrupt)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("file_format", ["mp4", "gif"])
def test_a_full_disk_is_an_error(clip, file_format):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        publish.write(RunFootage(clip), Order(file_format), Full(), lambda *_: None)


def test_progress_counts_every_picture(clip):
    heard = []
    publish.write(RunFootage(clip), Order("mp4"), io.BytesIO(), lambda *news: heard.append(news))
    assert heard == [("Drawing", done, 6) for done in range(1, 7)]
    publish.write(RunFootage(clip), Order("svg", stage=1), io.BytesIO(), lambda *news: heard.append(news))
    assert heard[-1] == ("Replaying", 5, 5)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.mp4", {"view": "timeline"}, "cannot show the timeline"),
        ("a.mp4", {"frame": 12}, "One frame makes no video"),
        ("a.mp4", {"frames": (30, 40)}, "from 10 to 20"),
        ("a.mp4", {"frames": (14, 12)}, "first and a last"),
        ("a.mp4", {"frames": range(3)}, "first and a last"),
        ("a.mp4", {"frames": (10, 20, 0)}, "step of 1"),
        ("a.mp4", {"fps": float("nan")}, "fps is nan"),
        ("a.mp4", {"highlight": "cup"}, "base, top"),
        ("a.gif", {"fps": 60}, "at most 50"),
        ("a.html", {"stages": True}, "does not apply to .html"),
        ("a.png", {"frames": (10, 20), "stages": True}, "30 panels"),
        ("a.png", {"frames": (10, 20), "frame": 12}, "not both"),
    ],
)
def test_a_mistake_is_named(clip, tmp_path, name, options, message):
    with pytest.raises(UserError, match=message):
        scenescope.export(clip, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_source_video_is_filmed_over_and_never_overwritten(clip, tmp_path):
    source = scenescope.export(clip, tmp_path / "source.mp4", view="camera", layers=(), caption=False, scale=0.5)
    frames = [replace(clip.frame(index), image=source / str(index)) for index in range(6)]
    scene = replace(stack_sequence(), frames=tuple(frames))
    shown, _ = pictures(scenescope.export(scene, tmp_path / "a.mp4", view="camera"))
    assert [picture[-5, -5, 0] for picture in shown] == pytest.approx(range(100, 201, 20), abs=8)
    with pytest.raises(UserError, match="own images"):
        scenescope.export(scene, source)
