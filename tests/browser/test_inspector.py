import re
import shutil
from pathlib import Path
from urllib.parse import parse_qs

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.live_app import Server
from scenescope.builtin import builtin_scenes
from scenescope.inquiry import At, Inquiry
from scenescope.inquiry.breakpoints import Breakpoint, first_hit
from scenescope.runs.record import Run
from tests.browser.driving import button, clipped_or_unlabelled, go_to, open_run, open_tab, picture, settled, shows

TABS = ["Edges", "Findings", "Particles", "Why", "Moves", "Slice", "Breakpoints", "What if", "Scene file"]
both_presets = pytest.mark.parametrize("preset", ["default", "thesis"])


@pytest.fixture
def preset():
    return "thesis"


@pytest.fixture
def inquiry(page, server, stack, preset):
    """Opens a run at frame 20, whose index is 10; gives what Python says of that run."""
    open_run(page, server, stack.scene, stack.results, preset=preset)
    go_to(page, 20)
    return Inquiry(Run(Path(parse_qs(page.url.partition("#/run?")[2])["run"][0])))


def numbers(cells):
    return [float(re.sub(r"[^-\d.e]", "", text.replace("−", "-"))) for text in cells.all_inner_texts()]


def waterfall(page):
    """Its total, once the terms on screen are seen to add up to it."""
    expect(page.get_by_role("table", name="Terms")).to_be_visible()
    settled(page)
    *terms, total = page.locator("[data-nats]").evaluate_all("cells => cells.map(cell => +cell.dataset.nats)")
    assert len(terms) > 1 and sum(terms) == pytest.approx(total, abs=1e-6)
    assert numbers(page.locator("[data-nats]")) == pytest.approx([*terms, total], abs=0.0051, rel=1e-3)
    return total


@both_presets
def test_whys_terms_sum_to_the_weight_and_to_the_odds(page, inquiry):
    button(page, "weigh").click()
    page.locator(".lane button", has_text="obj_000002").click()
    table = next(each for each in inquiry.particles(At(10, 1)) if "obj_000002" in each.names)
    best = np.sort(table.log_weights)[::-1]
    panel = open_tab(page, "Why")
    assert waterfall(page) == pytest.approx(best[0])
    panel.get_by_label("Rank of the particle").fill("2")
    assert waterfall(page) == pytest.approx(best[1])
    button(page, "Two particles").click()
    assert waterfall(page) == pytest.approx(best[1] - best[0])
    button(page, "Two structures").click()
    page.get_by_role("group", name="Stage").get_by_role("button").nth(-2).click()
    page.keyboard.press("End")
    shows(page, 69)
    first, second = inquiry.belief(At(59)).structures[:2]
    assert waterfall(page) == pytest.approx(np.log(first.probability / second.probability), abs=1e-4)


@both_presets
def test_a_cell_has_the_exact_probability_and_asks_why_not(page, inquiry):
    edges = inquiry.edges(At(10))
    exact = edges.exact[edges.names.index("obj_000003"), edges.names.index("obj_000002")]
    expect(
        cell := page.get_by_role("button", name=re.compile("obj_000003 rests on obj_000002.* exact"))
    ).to_be_visible()
    assert numbers(cell.locator(".exact")) == pytest.approx([100 * exact], abs=1.01)
    cell.focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    assert waterfall(page) < -3
    expect(page.locator(".sentence")).to_contain_text(re.compile(r"obj_000003 is on obj_000001 .* The gap is \d+ mm"))
    page.reload()
    expect(page.get_by_label("Lower object")).to_have_value("obj_000001")


def test_particles_sort_show_alone_and_lead_back_to_their_ancestors(page, inquiry):
    button(page, "weigh").click()
    panel, (table,) = open_tab(page, "Particles"), inquiry.particles(At(10, 1))
    rows, order = panel.get_by_role("table", name="Particles").locator("tbody tr"), table.ranks.argsort().tolist()
    expect(rows).to_have_count(100)
    settled(page)
    assert numbers(rows.locator("td:nth-child(2)")) == order
    button(page, "Off mean").click()
    assert numbers(rows.locator("td:nth-child(2)")) == table.distances.max(0).argsort(kind="stable").tolist()
    button(page, "Weight").click()
    rows.nth(4).click()
    expect(page.get_by_label("Particle's rank")).to_have_value("5")
    page.keyboard.press("ArrowDown")
    expect(ancestry := page.get_by_role("region", name="Ancestry")).to_contain_text(f"of particle {order[5]}")
    settled(page)
    ancestor = next(each for each in inquiry.ancestry(At(10, 1), 0, order[5]) if each.at == At(8, 1))
    ancestry.locator("tr", has_text="Frame 18").filter(has_text="weigh").click()
    shows(page, 18, 1)
    expect(ancestry).to_contain_text(f"of particle {ancestor.particle}")


def test_going_back_by_single_move_shows_exactly_what_was_there(page, inquiry):
    panel = open_tab(page, "Moves")
    rows, moves = panel.locator("tbody tr"), inquiry.moves(At(10), int(inquiry.particles(At(10))[0].ranks.argmin()))
    expect(rows).to_have_count(len(moves))
    assert numbers(rows.locator("td:nth-child(5)")) == pytest.approx([move.log_jacobian for move in moves], abs=0.0051)
    rows.nth(3).click()
    expect(page.locator(".caption.named")).to_have_text(moves[3].sentence)

    def state(frame, stage, move):
        shows(page, frame, stage)
        expect(page.locator(".viewport")).to_have_attribute("data-move", str(move))
        settled(page)
        return picture(page), panel.inner_text(), page.get_by_role("region", name="Structures").inner_html()

    stages = [(21, stage, "last") for stage in range(3)]
    places = [(20, 7, 3), (20, 7, 4), (20, "last", "last"), *stages, (21, 3, 0), (21, 3, 1)]
    seen = [state(*places[0])]
    for place in places[1:]:
        page.keyboard.press(".")
        seen.append(state(*place))
    assert len({each[0] for each in seen}) >= len(places) - 1
    for place, before in zip(places[-2::-1], seen[-2::-1], strict=True):
        page.keyboard.press(",")
        assert state(*place) == before
    page.wait_for_url(re.compile("move=4"))
    page.reload()
    assert state(*places[0])[:2] == seen[0][:2]


def test_breakpoints_stop_where_python_does(page, inquiry):
    panel = open_tab(page, "Breakpoints")
    panel.get_by_label("The structure changes").uncheck()
    button(page, "Run to the next breakpoint").click()
    expect(panel).to_contain_text("Tick a condition")
    bound = round(1000 * float(np.median([lane.position_error for lane in inquiry.run.timeline().lanes])), 1)
    panel.get_by_label("passes, in mm").fill(str(bound))
    panel.get_by_label("Of which object").select_option("obj_000002")
    page.locator("h1").click()
    after = 10
    for _ in range(2):
        hit = first_hit(inquiry.run, [Breakpoint("error", bound / 1000, "obj_000002")], after)
        page.keyboard.press("b")
        shows(page, hit.frame)
        expect(panel.get_by_role("listitem").first).to_have_text(hit.sentence)
        after = hit.index
    page.keyboard.press("End")
    page.keyboard.press("b")
    expect(panel).to_contain_text("No breakpoint is met from frame 69 to the end")


def test_the_timeline_zooms_and_keeps_the_playhead_in_sight(page, inquiry):
    reading = (row := page.locator("[data-plot='Evidence']")).locator(".reading").inner_text()
    page.keyboard.press("z")
    expect(scrub := page.get_by_label("Scrub")).to_have_attribute("max", "29")
    page.keyboard.press("z")
    expect(scrub).to_have_attribute("min", "3")
    expect(row.locator(".reading")).to_have_text(reading)
    row.locator("canvas").click(position={"x": 2, "y": 5})
    shows(page, 13)
    page.keyboard.press("End")
    expect(scrub).to_have_attribute("max", "59")
    button(page, "All").click()
    expect(scrub).to_have_attribute("min", "0")


@both_presets
def test_no_panel_is_clipped_or_unlabelled(page, inquiry):
    button(page, "One particle").click()
    for name in TABS:
        panel = open_tab(page, name)
        settled(page)
        for choice in [None, *panel.locator(".questions button").all()]:
            if choice:
                choice.click()
                settled(page)
            assert not clipped_or_unlabelled(page), name
    assert page.get_by_role("tablist").bounding_box()["height"] < 40


def test_the_picture_follows_the_scene_file_and_saving_writes_it(page, tmp_path):
    desk = next(path for path in builtin_scenes() if "desk" in str(path))
    file = shutil.copytree(desk if desk.is_dir() else desk.parent, tmp_path / "desk") / "scene.yaml"
    text = file.read_text()
    lifted = text.replace("0.086771450418, 0.1875]", "0.086771450418, 0.4]")
    with Server(tmp_path / "workspace", file.parent) as server:
        page.goto(server.link_to("run", run=file.parent))
        expect(tree := page.locator(".tree").first).to_have_attribute("aria-label", re.compile("tea on plank"))
        editor, before = open_tab(page, "Scene file").get_by_role("textbox"), picture(page)
        editor.fill(lifted)
        expect(tree).to_have_attribute("aria-label", re.compile("tea on world"))
        assert picture(page) != before and file.read_text() == text
        editor.fill(lifted.replace("up: +z", "up: [+z"))
        expect(page.get_by_role("alert")).to_contain_text("not valid YAML")
        expect(button(page, "Save")).to_be_disabled()
        editor.fill(lifted)
        page.reload()
        expect(editor).to_have_value(lifted)
        button(page, "Save").click()
        expect(button(page, "Revert")).to_be_disabled()
        assert file.read_text() == lifted
        page.reload()
        expect(tree).to_have_attribute("aria-label", re.compile("tea on world"))


def test_a_runs_boxes_take_the_edited_sizes_and_the_text_can_be_run(page, server):
    page.goto(server.link_to("open", scene=next(path for path in builtin_scenes() if "story" in str(path))))
    shows(page, 0)
    editor, before = open_tab(page, "Scene file").get_by_role("textbox"), picture(page)
    editor.fill(editor.input_value().replace("[0.17, 0.065, 0.24]", "[0.17, 0.065, 0.3]"))
    expect(page.locator(".caption").first).to_contain_text("as edited")
    settled(page)
    assert picture(page) != before
    expect(button(page, "Save")).to_have_count(0)
    button(page, "Run this text").click()
    expect(page.get_by_role("region", name="Comparison")).to_contain_text(re.compile("edited scene file.*first differ"))
