import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import button, compared, errors_of_both_runs, go_to, open_run, open_tab, picture, shows


@pytest.fixture
def preset():
    return "default"


@pytest.fixture
def panel(page, server, stack, preset):
    open_run(page, server, stack.scene, stack.results, preset=preset)
    go_to(page, 20)
    return open_tab(page, "What if")


def fork(page):
    button(page, "Fork from frame 20").click()
    return compared(page)


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_a_fork_with_no_change_equals_its_parent(page, panel):
    button(page, "Change settings").click()
    expect(bar := fork(page)).to_contain_text(re.compile("unchanged from frame 20.*the same in all 60 frames"))
    go_to(page, 60)
    ours = picture(page)
    page.keyboard.press("x")
    expect(bar.locator(".side-B")).to_contain_text("unchanged")
    page.wait_for_function("ours => document.querySelector('.viewport canvas')?.toDataURL() === ours", arg=ours)


@pytest.mark.parametrize("preset", ["thesis"])
def test_a_changed_setting_labels_the_fork_and_leaves_the_parent_whole(page, panel):
    button(page, "Change settings").click()
    panel.get_by_label("Sweeps").fill("2")
    expect(fork(page)).to_contain_text(re.compile("sweeps 5 → 2 from frame 20.*first differ at frame 20"))
    expect(button(page, "rejuvenate 2/2")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(button(page, "rejuvenate 5/5")).to_be_visible()
    page.get_by_role("button", name="They first differ").click()
    shows(page, 20)
    page.keyboard.press("x")
    expect(button(page, "rejuvenate 5/5")).to_be_visible()


def test_dropped_detections_show_as_misses(page, panel):
    panel.get_by_role("row", name="obj_000003").click()
    panel.get_by_label("through").fill("24")
    expect(fork(page)).to_contain_text("without obj_000003's 5 detections in frames 20–24")
    expect(page.locator(".lane", has_text="missed")).to_contain_text("obj_000003")
    expect(panel.locator("tbody tr")).to_have_count(2)
    go_to(page, 25)
    expect(panel.locator("tbody tr")).to_have_count(3)


def test_edited_detections_move_the_belief(page, panel):
    button(page, "Edit detections").click()
    panel.get_by_label("Whose detections").select_option("obj_000003")
    panel.get_by_label("Shift right").fill("20")
    panel.get_by_label("through").fill("69")
    expect(fork(page)).to_contain_text("moved 20 mm from frame 20")
    go_to(page, 69)
    ours, theirs = errors_of_both_runs(page)
    assert ours == pytest.approx(20, abs=6) and theirs < 8


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_a_forbidden_edge_has_no_probability_and_a_pinned_one_all(page, panel):
    cell = page.get_by_role("button", name=re.compile("obj_000003 rests on obj_000002"))
    button(page, "Rule an edge").click()
    button(page, "Forbid").click()
    panel.get_by_label("Upper object").select_option("obj_000003")
    panel.get_by_label("Lower object").select_option("obj_000002")
    expect(fork(page)).to_contain_text("obj_000003 forbidden on obj_000002 from frame 20")
    go_to(page, 30)
    open_tab(page, "Edges")
    expect(cell).to_have_accessible_name(re.compile(": 0% sampled, 0% exact"))
    cell.click()
    expect(page.locator(".sentence")).to_contain_text("You forbade it")
    button(page, "Pin this edge").click()
    expect(page.locator(".side-A")).to_contain_text("obj_000003 pinned on obj_000002 from frame 30")
    go_to(page, 40)
    open_tab(page, "Edges")
    expect(cell).to_have_accessible_name(re.compile(": 100% sampled"))


def test_a_run_is_renamed_as_plain_text_and_deleted(page, panel):
    fork(page)
    button(page, "Rename or delete this run").click()
    page.get_by_label("Name", exact=True).fill(name := 'a<b> & "c"')
    page.keyboard.press("Enter")
    expect(page.locator(".side-A")).to_contain_text(name)
    page.reload()
    expect(page.get_by_label("Run", exact=True).locator(":checked")).to_contain_text(name)
    button(page, "Rename or delete this run").click()
    button(page, "Delete…").click()
    button(page, "Delete for good").click()
    expect(page.get_by_role("region", name="Comparison")).to_have_count(0)
    shows(page, 20)
    expect(page.locator(".top-bar")).not_to_contain_text(name)
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("deleted")
