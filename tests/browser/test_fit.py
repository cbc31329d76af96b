import re

import pytest
from playwright.sync_api import expect

from benchmarks.live_app import Server
from tests.fitting.data import write_data


@pytest.fixture(scope="module")
def known(browser, tmp_path_factory):
    data = write_data(tmp_path_factory.mktemp("known"), scenes=3, frames=40)
    with Server(tmp_path_factory.mktemp("workspace"), data.root, "--detections", data.results) as running:
        yield running


def test_two_tabs_annotate_one_scene(page, known):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(known.link_to("fit", step="annotate"))
        expect(tab.get_by_text("These are suggestions")).to_be_visible()
    share, lane = page.locator(".outlier-share").first, page.locator(".flag-lane").first.bounding_box()
    suggested = share.inner_text()
    page.mouse.move(lane["x"] + 1, lane["y"] + 9)
    page.mouse.down()
    page.mouse.move(lane["x"] + lane["width"] + 9, lane["y"] + 9)
    page.mouse.up()
    page.keyboard.press("o")
    expect(share).to_have_text("100%")
    expect(page.locator(".caption").first).to_contain_text(re.compile("Frame 39 .*(outlier|missed)"))

    other.get_by_label("What obj_000003 rests on").select_option("world")
    expect(other.locator(".outlier-share").first).to_have_text("100%")
    page.keyboard.press("z")
    expect(share).to_have_text(suggested)
    expect(page.get_by_label("What obj_000003 rests on")).to_have_value("world")

    page.get_by_label("What obj_000002 rests on").select_option("obj_000001")
    page.get_by_label("What obj_000001 rests on").select_option("obj_000002")
    expect(page.get_by_text("Not saved. That makes a ring")).to_be_visible()
    expect(page.get_by_label("What obj_000001 rests on")).to_have_value("table")
    page.reload()
    expect(page.get_by_text("truth, annotated")).to_be_visible()
    expect(page.get_by_label("What obj_000003 rests on")).to_have_value("world")


def test_fit_cancel_score_and_load_the_file_in_the_settings(page, known, tmp_path):
    page.goto(known.link_to("fit"))
    page.get_by_label("Fit on 000002").uncheck()
    page.get_by_role("button", name="Fit the settings").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Fit the settings").click()
    verdict = page.get_by_role("row", name="Depth bias by class")
    expect(verdict.get_by_role("cell", name="Kept", exact=True)).to_be_visible(timeout=60_000)
    expect(verdict).to_contain_text("fell in 2 of 2")
    page.get_by_role("button", name="Residuals").click()
    expect(page.get_by_role("heading", name="Correlation over time")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Settings").click()
    download.value.save_as(file := tmp_path / "fitted.yaml")
    assert "ground truth of 000001, 000003." in file.read_text()

    page.get_by_role("button", name="Scores").click()
    expect(page.get_by_role("row", name="Held out").locator("td").nth(1).locator(".better")).to_be_visible(
        timeout=60_000
    )
    page.locator("table").get_by_role("button", name="000002").click()
    expect(page).to_have_url(re.compile("#/run"))

    page.get_by_role("button", name="Settings", exact=True).click()
    bias = page.get_by_label("Too far of obj_000001")
    fitted = bias.input_value()
    page.get_by_role("button", name="Reset to defaults").click()
    expect(bias).to_have_count(0)
    page.get_by_label("Settings file").set_input_files(file)
    expect(bias).to_have_value(fitted)
    bias.fill("0.5")
    page.get_by_role("button", name="Remove obj_000004").click()
    with page.expect_response("**/api/runs?") as sent:
        page.get_by_role("button", name="Run with these settings").click()
    classes = sent.value.request.post_data_json["settings"]["classes"]
    assert sent.value.ok and classes["obj_000001"]["bias_depth"] == 0.5 and "obj_000004" not in classes


def test_kept_settings_are_compared_on_the_scenes_that_the_fit_has_not_seen(page, known):
    page.goto(known.link_to("fit", scenes="000001", done=1))
    page.get_by_role("button", name="Keep in the workspace").click()
    page.get_by_role("link", name="Compare in Evaluate").click()
    expect(page.get_by_label("Score 000002")).to_be_checked()
    expect(page.get_by_label("Score 000001")).not_to_be_checked()
    expect(page.get_by_label("Settings to compare").get_by_role("button", pressed=True)).to_have_count(2)
