"""docs/tutorial.md, step by step, and the same walk on real detections."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.live_app import Server
from tests.browser.driving import button, compared, errors_of_both_runs, open_tab, settled, shows


def find_the_worst_frame(page):
    """Gives the finding, its object's label, and its error in millimetres, as precisely as it is stated."""
    expect(page.get_by_text("frames filtered")).to_be_visible(timeout=120_000)
    finding = open_tab(page, "Findings").get_by_role("listitem").first
    expect(finding).to_be_visible()
    settled(page)
    found = re.search(r"worst error is at frame (\d+): (.*?) is ([\d.]+) (m?m) off", finding.inner_text())
    frame, name, error, unit = found.groups()
    finding.get_by_role("button").first.click()
    shows(page, frame)
    expect(button(page, "Truth")).to_have_attribute("aria-pressed", "true")
    return (
        finding,
        name,
        pytest.approx(float(error), abs=0.55) if unit == "mm" else pytest.approx(1000 * float(error), abs=5.5),
    )


def is_mended(page, error):
    expect(compared(page)).to_contain_text("They first differ at frame")
    ours, theirs = errors_of_both_runs(page)
    assert theirs == error
    return ours < 0.85 * theirs


def test_the_tutorial(page, server):
    page.goto(server.link_to("scenes"))
    page.locator(".tile > a").first.click()
    finding, name, error = find_the_worst_frame(page)
    expect(finding).to_contain_text(re.compile(r"as a rule\. .*detection"))

    page.keyboard.press("2")
    expect(page.locator("canvas.orbit")).to_be_visible()
    page.keyboard.press("1")
    for stage in (1, 0):
        page.keyboard.press("Shift+ArrowLeft")
        expect(page.locator(".viewport")).to_have_attribute("data-stage", str(stage))
    button(page, "settle").click()
    open_tab(page, "Why")
    button(page, "An edge").click()
    expect(page.locator(".sentence")).to_contain_text(re.compile(f"{name} is .* with probability .* tilt"))

    open_tab(page, "Findings").get_by_role("button", name="Fork:").first.click()
    assert is_mended(page, error)
    page.keyboard.press("x")
    expect(page.locator(".side-A")).to_have_text("Adefault")

    panel = open_tab(page, "What if")
    button(page, "Edit detections").click()
    panel.get_by_label("Whose detections").select_option("tea")
    panel.get_by_label("Shift away").fill("50")
    panel.get_by_label("From frame").fill("25")
    panel.get_by_label("through").fill("45")
    button(page, "Fork from frame 25").click()
    expect(page.locator(".side-A")).to_contain_text("moved 50 mm")
    expect(compared(page)).to_contain_text("They first differ at frame 2")


def test_the_same_walk_on_dopes_real_detections(page, shared, tmp_path):
    ycbv = shared / "data/poses/ycbv"
    with Server(tmp_path, ycbv / "test/000049", "--detections", ycbv / "results/dope_ycbv-test.csv") as server:
        page.goto(server.link)
        finding, _, error = find_the_worst_frame(page)
        finding.get_by_role("button", name="Fork:").click()
        assert is_mended(page, error)
