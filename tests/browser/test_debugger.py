import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.live_app import Server
from scenescope.figures.palette import OBJECT_COLOURS
from scenescope.formats import open_sequence
from scenescope.runs.recorder import Recorder
from sgcore.snapshot import Block, Snapshot
from tests.api.stack import PICTURED, photo_colour
from tests.browser.driving import button, clipped_or_unlabelled, download, go_to, open_run, picture, pixels_of, shows


@pytest.fixture
def run(page, server, stack):
    open_run(page, server, stack.scene, stack.results)
    shows(page, 10)


def test_open_the_first_scene_step_play_and_export(page, server):
    page.goto(server.link_to("scenes"))
    page.locator(".tile > a").first.click()
    page.wait_for_function("() => document.querySelector('.viewport[data-filtered=true]')?.dataset.frame > 10")
    page.keyboard.press("Home")
    expect(button(page, "Play")).to_be_visible()
    first = int(page.get_by_role("spinbutton", name="Frame").input_value())
    page.keyboard.press("ArrowRight")
    shows(page, first + 1)
    assert pixels_of(page, OBJECT_COLOURS[0]) > 50
    expect(page.locator(".tree").first).to_be_visible()
    page.keyboard.press("Shift+ArrowRight")
    shows(page, first + 2, 0)
    page.keyboard.press("Space")
    page.wait_for_function("frame => document.querySelector('.viewport').dataset.frame > frame", arg=first + 15)
    page.keyboard.press("Space")

    button(page, "Export").click()
    expect(page.locator(".command")).to_contain_text(re.compile(r"scenescope export \S+ --frame \d+ --view camera"))
    assert Image.open(io.BytesIO(download(page, "PNG"))).width >= 640
    drawing = download(page, "SVG")
    assert ElementTree.fromstring(drawing).tag.endswith("svg") and OBJECT_COLOURS[0].encode() in drawing


def test_a_snapshot_of_only_weights_and_poses(page, stack, tmp_path):
    sequence = open_sequence(stack.scene)
    recorder = Recorder.create(tmp_path / "run", sequence)
    for frame in sequence.frames:
        block = Block(np.arange(3), np.log([0.7, 0.2, 0.1]), frame.truth.poses.repeated(3))
        recorder.append(Snapshot(sequence.scene.objects, (block,)))
    with Server(tmp_path / "workspace", tmp_path / "run") as server:
        page.goto(server.link)
        shows(page, 10)
        assert all(pixels_of(page, colour) > 100 for colour in OBJECT_COLOURS[:3])
        expect(page.get_by_role("region", name="Structures")).to_contain_text("only weights and poses")
        expect(page.get_by_role("group", name="Stage")).to_have_count(0)
        expect(button(page, "Settings")).to_have_count(0)
        expect(page.locator(".lane .reading")).to_have_text([""] * 3)
        page.keyboard.press("End")
        shows(page, 69)
        button(page, "Collage").click()
        expect(page.locator(".collage .caption")).to_have_text(["#1 · 70%", "#2 · 20%", "#3 · 10%"])


def test_going_back_by_stage_shows_exactly_what_was_there(page, run):
    go_to(page, 12)
    places = [(12, "last"), *((13, stage) for stage in range(7)), (13, "last"), (14, 0)]
    seen = [picture(page)]
    for place in places[1:]:
        page.keyboard.press("Shift+ArrowRight")
        shows(page, *place)
        seen.append(picture(page))
    assert len(set(seen)) > 7
    for place, before in zip(places[-2::-1], seen[-2::-1], strict=True):
        page.keyboard.press("Shift+ArrowLeft")
        shows(page, *place)
        assert picture(page) == before


def test_boxes_are_never_over_another_frames_photo(page, run):
    page.evaluate("""() => {
        const decodeNow = createImageBitmap, viewport = document.querySelector(".viewport");
        let calls = 0;  // photos arrive late, and out of order
        const delay = () => new Promise(go => setTimeout(go, 70 * (calls++ % 3)));
        window.createImageBitmap = file => delay().then(() => decodeNow(file));
        window.seen = [];
        (function look() {
            const canvas = viewport.querySelector("canvas");
            const pixel = canvas.getContext("2d").getImageData(canvas.width / 2, 3, 1, 1).data;
            seen.push([+viewport.dataset.frame, [...pixel].slice(0, 3)]);
            requestAnimationFrame(look);
        })();
    }""")
    for frame in (25, 12, 40, 20, 10):
        go_to(page, frame)
    page.keyboard.press("Space")
    shows(page, 69)
    seen = page.evaluate("seen")
    assert len({frame for frame, _ in seen}) > 5
    for frame, colour in seen:
        assert colour == photo_colour(frame) if frame in PICTURED else colour[1:] != photo_colour(frame)[1:]


def test_reload_and_back_restore_the_place(page, run):
    go_to(page, 20)
    button(page, "weigh").click()
    button(page, "Truth").click()
    button(page, "obj_000002").click()
    page.mouse.move(60, 200)
    page.mouse.wheel(0, -200)
    page.wait_for_url(re.compile("crop="))
    shows(page, 20, 1)
    page.mouse.move(600, 10)
    before = picture(page)
    page.reload()
    shows(page, 20, 1)
    expect(button(page, "obj_000002")).to_have_attribute("aria-pressed", "true")
    page.wait_for_function("before => document.querySelector('.viewport canvas').toDataURL() === before", arg=before)
    button(page, "3D").click()
    expect(page.locator("canvas.orbit")).to_be_visible()
    page.go_back()
    expect(button(page, "Camera")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("link", name="Scenescope").click()
    expect(page.get_by_label("Search scenes")).to_be_visible()
    page.go_back()
    shows(page, 20, 1)


def test_the_page_recovers_when_the_server_comes_back(page, stack, tmp_path):
    with Server(tmp_path, stack.root) as server:
        open_run(page, server, stack.scene, stack.results)
        go_to(page, 24)
        server.process.kill()
    expect(page.get_by_text("connection to the server is lost")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Shift+ArrowLeft")
    with Server(tmp_path, stack.root, port=server.port):
        shows(page, 23, 6)
        expect(page.locator(".toast")).to_have_count(0)
        assert pixels_of(page, f"#{bytes(photo_colour(23)).hex()}", 0) > 10_000


def test_hovering_an_object_highlights_it_everywhere(page, run):
    full = pixels_of(page, OBJECT_COLOURS[0])
    box = page.locator(".viewport").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 0.34 * box["height"])  # the top of the stack
    for panel in (".tree", ".matrix", ".timeline"):
        expect(page.locator(f"{panel} [data-highlighted=true]").first).to_have_attribute("data-object", "obj_000003")
    assert pixels_of(page, OBJECT_COLOURS[0]) < full / 2


def test_a_structure_filters_the_particles_and_the_masses_add_up(page, run):
    go_to(page, 40)
    page.get_by_label("How many structures").select_option("2")
    expect(page.locator(".tree")).to_have_count(2)
    shares = page.locator(".trees b, .left-over").all_inner_texts()
    assert sum(float(share.strip("<>%")) for share in shares) == pytest.approx(100, abs=2)
    button(page, "One particle").click()
    expect(page.locator(".viewport-panel label")).to_contain_text("of 100")
    page.locator(".trees > button").nth(1).click()
    expect(page.locator(".viewport-panel label")).to_contain_text(re.compile(r"of \d\d? "))


def test_the_3d_view_draws_and_turns(page, run):
    button(page, "3D").click()
    page.wait_for_url(re.compile("eye="))
    start = page.url
    drawn = np.asarray(Image.open(io.BytesIO(page.locator("canvas.orbit").screenshot())).convert("RGB")).astype(int)
    assert (np.abs(drawn - list(bytes.fromhex(OBJECT_COLOURS[0][1:]))).max(-1) < 12).sum() > 50
    page.mouse.move(300, 200)
    page.mouse.down()
    page.mouse.move(380, 220)
    page.mouse.up()
    page.wait_for_url(lambda url: url != start and "eye=" in url)


def test_zooming_keeps_the_point_under_the_pointer_and_exports_what_is_on_screen(page, run):
    box = page.locator(".viewport").bounding_box()
    scale = box["height"] / 480
    x, y = round(box["width"] / 2 + 100), 100
    page.mouse.move(box["x"] + x, box["y"] + y)
    page.mouse.wheel(0, -400)
    expect(button(page, "Reset view")).to_be_visible()
    button(page, "Export").click()
    expect(page.locator(".command")).to_contain_text("--crop")
    left, top, right, bottom = map(
        float, re.search(r"--crop (\S+)", page.locator(".command").inner_text())[1].split(",")
    )
    assert right - left < 640
    assert (right - left) / (bottom - top) == pytest.approx(box["width"] / box["height"], rel=1e-3)
    assert left + (right - left) * x / box["width"] == pytest.approx(319.5 + 100 / scale, abs=2)
    assert top + (bottom - top) * y / box["height"] == pytest.approx(y / scale - 0.5, abs=2)


def test_settings_make_a_new_run_that_can_be_cancelled_and_resumed(page, run):
    button(page, "Settings").click()
    page.get_by_label("Gap", exact=True).fill("0")
    button(page, "Run with these settings").click()
    expect(page.get_by_role("dialog")).to_contain_text("sigma_slack should be greater than 0")
    page.get_by_label("Gap", exact=True).fill("0.02")
    page.get_by_label("Sweeps").fill("100")
    button(page, "Run with these settings").click()
    expect(page.get_by_label("Run", exact=True).locator(":checked")).to_contain_text("sweeps 100 · sigma_slack 0.02")
    shows(page, 10)
    button(page, "Cancel").click()
    expect(page.get_by_text("Stopped at")).to_be_visible()
    button(page, "Run to the end").click()
    expect(page.get_by_text("60 frames filtered")).to_be_visible(timeout=90_000)


def test_keys_are_listed_and_nothing_is_clipped_or_unlabelled(page, run):
    button(page, "One particle").click()
    assert not clipped_or_unlabelled(page)
    expect(page.get_by_role("link", name="Evaluate")).to_be_in_viewport()
    assert page.locator(".transport").bounding_box()["height"] < 40  # one line
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_contain_text("Previous stage")


def test_a_busy_tab_drops_frames_and_a_frozen_one_holds_no_other_back(page, run):
    seen = page.evaluate("""() => new Promise(resolve => {
        const viewport = document.querySelector(".viewport"), seen = [];
        new MutationObserver(() => {
            seen.push(+viewport.dataset.frame);
            if (seen.length === 1) for (const start = performance.now(); performance.now() - start < 1200; );
            if (seen.at(-1) === 69) resolve(seen);
        }).observe(viewport, {attributeFilter: ["data-frame"]});
        document.querySelector("[aria-label=Play]").click();
    })""")
    assert seen == sorted(seen) and len(seen) < 60 - 30

    other, devtools = page.context.new_page(), page.context.new_cdp_session(page)
    page.keyboard.press("Space")
    devtools.send("Debugger.enable")
    devtools.send("Debugger.pause")
    other.goto(page.url)
    go_to(other, 33)
    button(other, "weigh").click()
    shows(other, 33, 1)
