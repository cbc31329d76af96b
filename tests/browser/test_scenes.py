from playwright.sync_api import expect

from benchmarks.live_app import Server
from tests.browser.driving import button, shows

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
