import base64
import csv
import io
import re
import shlex
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage

import scenescope
from scenescope.cli import main
from scenescope.figures.palette import OBJECT_COLOURS
from tests.api.stack import photo_colour
from tests.browser.driving import button, download, go_to, open_run, picture, pixels_of, shows
from tests.figures.awkward import NAMES, write_awkward

# Notes where the camera view's canvas is told to put its photo and its solid boxes, in the canvas's own pixels.
_LISTEN = """() => {
    const pen = CanvasRenderingContext2D.prototype;
    const after = (name, note) => {
        const original = pen[name];
        pen[name] = function (...values) {
            if (this.canvas.closest(".viewport")) note(this, ...values);
            return original.apply(this, values);
        };
    };
    let path = [];
    after("reset", () => (window.drawn = {strokes: []}));
    after("drawImage", (_, image, ...place) => (drawn.photo = place));
    after("beginPath", () => (path = []));
    for (const name of ["moveTo", "lineTo"]) after(name, (_, x, y) => path.push([x, y]));
    after("stroke", pen => pen.strokeStyle !== "#000000" && drawn.strokes.push(path));
}"""


@pytest.fixture
def offline(browser):
    """Opens a file with the network off. Any request but the file's own, and any error or refusal, fails the test."""
    faults, opened = [], []
    with browser.new_context(viewport={"width": 1280, "height": 720}, offline=True) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: message.type == "error" and faults.append(message.text))
        context.on("request", lambda request: request.url.partition("#")[0] in opened or faults.append(request.url))
        page = context.new_page()
        page.on("websocket", lambda socket: faults.append(socket.url))

        def open_file(path):
            opened.append(path.as_uri())
            page.goto(opened[-1])
            return page

        yield open_file
    assert not faults


@pytest.fixture
def run(page, server, stack):
    open_run(page, server, stack.scene, stack.results, particles=30)


def svg_overlay(content):
    """The ends of each stroke's lines, in the embedded photo's pixels from its corner."""
    root = ElementTree.fromstring(content)
    image = root.find(".//{*}image")
    across, _, _, down, *corner = map(float, re.findall(r"[-\d.e]+", image.get("transform").removeprefix("matrix")))
    size = (across, down)
    groups = [group for group in root.iterfind(".//{*}g") if group.get("id") in ("contacts", "boxes", "detections")]
    paths = [path for group in groups for path in group.iterfind("{*}path") if "#000000" not in path.get("style")]
    return [(np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2) - corner) / size for path in paths]


@pytest.mark.parametrize(("zoom", "first_pixel"), [("", (0, 0)), ("&crop=190.3,90.7,470.2,395.1", (190, 91))])
def test_the_exported_overlay_is_within_half_a_pixel_of_the_browser_s(page, run, zoom, first_pixel):
    page.evaluate(_LISTEN)
    page.goto(f"{page.url}&mode=aggregate{zoom}")
    go_to(page, 20)
    drawn = page.evaluate("drawn")
    button(page, "Export").click()
    exported = svg_overlay(download(page, "SVG"))
    assert len(exported) == len(drawn["strokes"]) >= 7
    for theirs, ours in zip(exported, drawn["strokes"], strict=True):
        ours = (np.array(ours) - drawn["photo"][:2]) / drawn["photo"][2:] * (640, 480) - first_pixel
        apart = np.linalg.norm(ours[:, None] - theirs, axis=2)
        assert max(apart.min(0).max(), apart.min(1).max()) < 0.05


def test_the_png_s_lines_lie_on_the_canvas_s_pixels(page, run):
    """What the two rasterisers made of it: the shift that best lays one's ink over the other's."""
    page.goto(f"{page.url}&mode=aggregate&layers=boxes")
    go_to(page, 20)
    screen = Image.open(io.BytesIO(base64.b64decode(picture(page).partition(",")[2])))
    scale = min(screen.width / 640, screen.height / 480)
    corner = (np.array(screen.size) - scale * np.array([640, 480])) / 2
    button(page, "Export").click()
    exported = Image.open(io.BytesIO(download(page, "PNG")))

    def ink(image, corner, scale):
        """Blurred, since lines keep their width on screen, and taken at the photo's pixels."""
        values = np.abs(np.asarray(image.convert("RGB"), float) - photo_colour(20)).sum(2)
        places = (np.mgrid[20:460, 20:620].T + 0.5) * scale + corner[::-1] - 0.5
        found = ndimage.map_coordinates(ndimage.gaussian_filter(values, 2 * scale), places.T, order=1)
        return found / found.mean()

    ours, theirs = ink(screen, corner, scale), ink(exported, np.zeros(2), 2)
    slopes = np.reshape(np.gradient((ours + theirs) / 2), (2, -1)).T
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.95
    assert np.linalg.lstsq(slopes, (ours - theirs).ravel())[0] == pytest.approx((0, 0), abs=0.25)


def test_a_video_of_a_range_comes_in_the_background_as_its_command_makes_it(page, run, tmp_path, monkeypatch):
    button(page, "Export").click()
    button(page, "MP4").click()
    page.get_by_label("Last frame to export").fill("15")
    page.keyboard.press("Tab")
    expect(page.locator(".command")).to_contain_text("--frames 10:15")
    command = shlex.split(page.locator(".command").inner_text())
    with page.expect_download(timeout=60_000) as started:
        button(page, "Download").click()
        expect(page.get_by_label("Exports")).to_contain_text(command[-1])
        go_to(page, 40)
    expect(page.get_by_label("Exports")).to_be_hidden()
    with av.open(started.value.path()) as video:
        corners = [frame.to_ndarray(format="rgb24")[-5, -5] for frame in video.decode(video=0)]
    assert np.array(corners) == pytest.approx(np.array([photo_colour(frame) for frame in range(10, 16)]), abs=4)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(command[1:])
    assert (tmp_path / started.value.suggested_filename).read_bytes() == started.value.path().read_bytes()

    button(page, "Export").click()
    rows = list(csv.DictReader(io.StringIO(download(page, "CSV").decode("utf-8-sig"))))
    assert len(rows) == 60 * 3


def test_a_long_export_shows_its_progress_and_can_be_cancelled(page, run):
    saved = []
    page.on("download", saved.append)
    button(page, "Export").click()
    button(page, "GIF").click()
    page.get_by_label("Stage by stage").check()
    page.get_by_label("Last frame to export").fill("69")
    page.keyboard.press("Tab")
    expect(page.locator(".command")).to_contain_text(re.compile(r"^scenescope export \S+ --stages"))
    button(page, "Download").click()
    expect(page.get_by_label("Exports")).to_contain_text(re.compile(r"Drawing \d+ of \d+"), timeout=60_000)
    with page.expect_event("requestfailed"):
        button(page, "Cancel").click()
    expect(page.get_by_label("Exports")).to_be_hidden()
    assert not saved


def test_the_html_file_plays_and_scrubs_with_no_request(page, run, offline, stack, tmp_path):
    go_to(page, 12)
    button(page, "Export").click()
    (tmp_path / "run.html").write_bytes(download(page, "HTML"))
    file = offline(tmp_path / "run.html")
    shows(file, 12)
    assert pixels_of(file, f"#{bytes(photo_colour(12)).hex()}", 4) > 50_000 and pixels_of(file, OBJECT_COLOURS[0]) > 50
    for part in (".tree", ".lane"):
        assert file.locator(part).all_text_contents() == page.locator(part).all_text_contents() != []
    file.keyboard.press("ArrowRight")
    shows(file, 13)
    file.get_by_label("Scrub").fill("45")
    shows(file, 55)
    file.reload()
    button(file, "Play").click()
    shows(file, 69)

    assert file.get_by_role("link").count() == 0
    for name in ("Export", "Settings", "Collage", "One particle", "Next stage", "Trails"):
        expect(button(file, name)).to_have_count(0)
    seen = {picture(file)}
    for name in ("Mean", "Truth", "Detections", "Contacts", "Boxes"):
        button(file, name).click()
        for _ in range(200):
            if (now := picture(file)) not in seen:
                break
        assert now not in seen, name
        seen.add(now)
    button(file, "3D").click()
    expect(file.locator("canvas.orbit")).to_be_visible()


def test_names_stay_text_in_the_html_file(offline, tmp_path):
    page = offline(scenescope.export(write_awkward(tmp_path / "<b>&$é"), tmp_path / "run.html"))
    expect(page.locator(".lane .clip:not(.spacer)")).to_have_text(NAMES)
    assert set(NAMES) <= set(page.locator(".tree text").all_text_contents())


def test_a_still_scene_is_a_page_too(offline, tmp_path):
    page = offline(scenescope.export(scenescope.examples()["desk"], tmp_path / "desk.html"))
    expect(page.locator(".tree")).to_have_count(3)
    expect(button(page, "Play")).to_have_count(0)
