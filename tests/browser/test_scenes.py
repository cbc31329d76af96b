import trimesh
from playwright.sync_api import expect

from benchmarks.live_app import Server
from tests.browser.driving import button, pixels_of, shows
from tests.formats import samples
from tests.formats.bags import write_bag

STILL = """
version: 1
up: +z
objects:
  - {name: table, size: [1, 1, 0.1], position: [0, 0, -0.05], quat_wxyz: [1, 0, 0, 0]}
  - {name: 'a<b> & "c"', size: [0.2, 0.2, 0.2], position: [0, 0, 0.1], quat_wxyz: [1, 0, 0, 0]}
"""


def drop(page, name, text):
    transfer = page.evaluate_handle(
        "([name, text]) => { const made = new DataTransfer(); made.items.add(new File([text], name)); return made; }",
        [name, text],
    )
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": transfer})


def test_without_the_token_the_page_says_how_to_get_in(page, server):
    page.goto(server.address)
    expect(page.get_by_role("alert")).to_contain_text("Open the link")


def test_the_command_lands_in_its_scene(page, stack, tmp_path):
    with Server(tmp_path, stack.scene, "--detections", stack.results) as server:
        page.goto(server.link)
        shows(page, 10)
        assert "token" not in page.url


def test_search_preview_and_a_second_detector(page, server, stack):
    page.goto(server.link_to("scenes"))
    page.get_by_label("Search scenes").fill("steady obj_000003")
    expect(page.locator(".tile h3")).to_have_text(["000001"])
    page.locator(".tile h3").click()
    expect(page.locator(".facts")).to_contain_text("0.93")
    drop(page, "mine.csv", "".join(stack.results.read_text().splitlines(True)[15::18]))  # from frame 15, every sixth
    expect(page.locator(".facts")).to_contain_text("10 in 10 frames")
    expect(page.get_by_label("Detector").locator("option")).to_have_count(2)
    button(page, "Run the filter").click()
    shows(page, 15)
    page.keyboard.press("n")
    shows(page, 21)
    expect(page.get_by_role("banner")).to_contain_text("mine")


def test_open_a_folder(page, server, stack):
    page.goto(server.link_to("scenes"))
    button(page, "Open a folder").click()
    button(page, str(stack.root)).click()
    button(page, "test").click()
    button(page, "Show its scenes").click()
    expect(page.locator(".tile h3")).to_have_text(["000001"])


def test_a_dropped_still_shows_its_exact_structures_with_names_as_text(page, server):
    page.goto(server.link_to("scenes"))
    drop(page, "notes.txt", "no scene")
    expect(page.get_by_role("alert")).to_contain_text("no scene in these files")
    drop(page, "my desk.yaml", STILL)
    button(page, "Show its structures").click()
    expect(page.locator(".tree").first).to_have_attribute("aria-label", 'table on world, a<b> & "c" on table')
    expect(button(page, "Play")).to_have_count(0)


def test_a_mistake_in_a_dropped_file_says_what_to_change(page, server):
    page.goto(server.link_to("scenes"))
    drop(page, "typo.yaml", STILL.replace("position", "positon"))
    expect(page.get_by_role("alert")).to_contain_text("'position'")


def test_dropped_files_are_asked_about_and_their_video_is_shown(page, server, tmp_path):
    folder = samples.write_loose_files(tmp_path)
    (folder / "camera_info.yaml").unlink()
    trimesh.creation.box([80, 90, 100]).export(folder / "mug.ply")
    page.goto(server.link_to("scenes"))
    page.locator("input[type=file]").set_input_files(list(folder.iterdir()))

    def fill(title, *numbers):
        for index, number in enumerate(numbers):
            page.get_by_role("group", name=title).get_by_role("spinbutton").nth(index).fill(str(number))

    fill("The size of box", -0.2, 0.1, 0.05)
    fill("The intrinsics", 150, 155, 79.5, 59.5)
    expect(page.get_by_role("combobox", name="The size of mug").locator(":checked")).to_have_text("From mug.ply")
    button(page, "Show the preview").click()
    expect(page.get_by_role("alert")).to_contain_text("('box').size[0]")
    fill("The size of box", 0.2)
    button(page, "Show the preview").click()
    page.get_by_role("combobox", name="The unit of the mesh").select_option(label="mm")
    button(page, "Show the preview").click()
    expect(page.locator(".facts")).to_contain_text("6, with 6 images")
    page.reload()
    button(page, "Run the filter").click()
    shows(page, 0)
    page.keyboard.press("End")
    shows(page, 5)
    shades = (
        f"#{samples.shade(5) + off:02x}{samples.shade(5) + off:02x}{samples.shade(5) + off:02x}" for off in (0, -4)
    )
    this, earlier = (pixels_of(page, shade, slack=1) for shade in shades)
    assert this > 100_000 > earlier


def test_a_dropped_bag_needs_no_answers(page, server, tmp_path):
    page.goto(server.link_to("scenes"))
    page.locator("input[type=file]").set_input_files(write_bag(tmp_path, "noetic"))
    expect(page.locator(".facts")).to_contain_text("12 in 6 frames")
    assert pixels_of(page, "#141414") > 100_000


def test_a_wrong_unit_in_dropped_results_is_put_right_in_the_page(page, server, stack):
    page.goto(server.link_to("preview", scene=stack.scene))
    expect(page.locator(".facts")).to_contain_text("0.93")
    drop(page, "metres.csv", "1,15,3,1,1 0 0 0 1 0 0 0 1,0 0 0.75,-1")
    expect(page.locator(".questions")).to_contain_text("in m, not mm")
    button(page, "Show the preview").click()
    expect(page.locator(".facts")).to_contain_text("0.75 m")
