import json

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from benchmarks.live_app import Server
from tests.browser.driving import button, go_to, pixels_of, shows

# The colour at a pixel of the image, wherever the page has put that on its canvas.
_COLOURS_AT = """(canvas, pixels) => pixels.map(([x, y]) => {
    const scale = Math.min(canvas.width / 640, canvas.height / 480);
    const at = [canvas.width / 2 + (x - 319.5) * scale, canvas.height / 2 + (y - 239.5) * scale];
    return [...canvas.getContext("2d").getImageData(...at.map(Math.floor), 1, 1).data].slice(0, 3);
})"""


def colours_at(page, pixels):
    return np.array(page.locator(".viewport canvas").evaluate(_COLOURS_AT, np.asarray(pixels).tolist()))


def true_corners(dataset, scene, frame):
    """Straight from the data set's files, with none of our geometry."""
    models = json.loads((dataset / "models/models_info.json").read_text())
    intrinsics = np.reshape(json.loads((scene / "scene_camera.json").read_text())[frame]["cam_K"], (3, 3))
    for pose in json.loads((scene / "scene_gt.json").read_text())[frame]:
        model = models[str(pose["obj_id"])]
        for corner in np.ndindex(2, 2, 2):
            point = [
                model[f"min_{axis}"] + far * model[f"size_{axis}"] for axis, far in zip("xyz", corner, strict=True)
            ]
            seen = intrinsics @ (np.reshape(pose["cam_R_m2c"], (3, 3)) @ point + pose["cam_t_m2c"])
            yield seen[:2] / seen[2]


def test_dope_on_scene_49_goes_on_past_its_images(page, shared, tmp_path):
    dataset = shared / "data/poses/ycbv"
    scene, probes = dataset / "test/000049", [(x, y) for x in range(10, 640, 20) for y in (8, 470)]
    page.set_viewport_size({"width": 1920, "height": 1080})
    with Server(tmp_path, scene, "--detections", dataset / "results/dope_ycbv-test.csv") as server:
        page.goto(server.link)
        shows(page, 1)
        go_to(page, 20)
        photo = np.asarray(Image.open(scene / "rgb/000020.png").convert("RGB"))
        expected = np.array([photo[y, x] for x, y in probes])
        assert np.median(np.abs(colours_at(page, probes) - expected)) < 10

        page.keyboard.press("ArrowRight")
        shows(page, 21)
        expect(page.locator(".viewport .caption").first).to_contain_text("no image")
        assert np.median(colours_at(page, probes), 0).tolist() == [0xDD, 0xE1, 0xE7]
        page.keyboard.press("Space")
        page.wait_for_function("() => document.querySelector('.viewport[data-filtered=true]')?.dataset.frame > 50")
        expect(page.locator(".tree").first).to_be_visible()

        page.goto(page.url.partition("&")[0] + "&frame=21&layers=truth")
        page.reload()
        shows(page, 21)
        corners = colours_at(page, list(true_corners(dataset, scene, "21")))
        assert (corners != [0xDD, 0xE1, 0xE7]).any(1).all()


def test_scene_17_shows_its_stacks_contacts_and_trees(page, shared, tmp_path):
    dataset = shared / "data/poses/ycbv-stacks"
    page.emulate_media(color_scheme="dark")
    with Server(
        tmp_path, dataset / "test/000017", "--detections", dataset / "results/perturbed_ycbv-test.csv"
    ) as server:
        page.goto(server.link)
        button(page, "Mean").click()
        page.keyboard.press("End")
        shows(page, 296)
        edges = page.locator(".tree").first.get_attribute("aria-label").split(", ")
        assert {"obj_000001 on table", "obj_000004 on obj_000001"} <= set(edges)
        with_squares = pixels_of(page, "#ffffff", 60)
        button(page, "Contacts").click()
        expect(page.locator(".waiting")).to_have_count(0)
        assert pixels_of(page, "#ffffff", 60) < with_squares - 50
