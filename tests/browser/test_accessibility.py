"""Every screen, panel and dialog: axe finds nothing serious in either theme, and Tab reaches every control."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.live_app import Server
from tests.browser.driving import button, compared, download, open_run, open_tab, settled, shows
from tests.fitting.data import write_data

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"

# Only colours differ between the themes, so the second gets only the rules on colour.
_VIOLATIONS = """async within => {
    const found = [], root = document.documentElement;
    for (const [theme, runOnly] of [["light"], ["dark", ["cat.color"]]]) {
        root.dataset.theme = theme;
        const options = {runOnly, resultTypes: ["violations"], rules: {"color-contrast-enhanced": {enabled: false}}};
        const {violations} = await axe.run(within ?? document, options);
        for (const {id, impact, nodes} of violations)
            if (/serious|critical/.test(impact)) found.push(...nodes.map(({html}) => `${theme} ${id} ${html}`));
    }
    root.dataset.theme = "light";
    return found;
}"""

# A control with tabindex -1 belongs to a group in which the arrows move, and that group must have one stop.
_OUT_OF_REACH = """within => [...document.querySelector(within ?? "body").querySelectorAll(
        "a[href], button, input, select, textarea, summary, [role=slider], [role=tree], hr")]
    .filter(each => each.checkVisibility() && !each.matches(":disabled"))
    .filter(each => {
        const stop = each.tabIndex < 0 ? each.closest("table, [role=tablist]")?.querySelector("[tabindex='0']") : each;
        stop?.focus({preventScroll: true});
        const isReached = document.activeElement === stop;
        stop?.blur();
        return !isReached;
    }).map(each => each.outerHTML)"""


@pytest.fixture
def check(page, missing):
    """Of the whole page as it is, or of the part that a selector names."""
    if not AXE.is_file():
        missing("axe-core (`npm ci` in frontend/)")
    page.add_init_script(path=AXE)

    def check(within=None):
        settled(page)
        assert page.evaluate(_VIOLATIONS, within) == []
        assert page.evaluate(_OUT_OF_REACH, within) == []

    return check


def check_dialog(page, check, opener, shown):
    button(page, opener).click()
    expect(page.get_by_role("dialog")).to_contain_text(shown)
    check("dialog")
    page.keyboard.press("Escape")
    expect(button(page, opener)).to_be_focused()


def test_the_check_finds_a_nameless_button_faint_text_and_a_control_that_tab_skips(page, check):
    page.set_content("""<html lang=en><title>Bad</title><style>[data-theme=dark] p { color: #ddd }</style>
        <button></button><p>Faint</p><button tabindex=-1>Skipped</button>""")
    page.add_script_tag(path=AXE)
    found = {" ".join(each.split()[:2]) for each in page.evaluate(_VIOLATIONS, None)}
    assert found == {"light button-name", "dark color-contrast"}
    assert page.evaluate(_OUT_OF_REACH, None) == ['<button tabindex="-1">Skipped</button>']


def test_the_scenes_and_a_preview(page, server, stack, check):
    page.goto(server.link_to("scenes"))
    expect(page.get_by_text("301 frames")).to_be_visible()
    check()
    check_dialog(page, check, "Open a folder", "the workspace")
    page.goto(server.link_to("preview", scene=stack.scene, detections=stack.results))
    expect(page.get_by_text("Median distance")).to_be_visible()
    check()


def test_the_debugger_and_its_offline_page(page, server, stack, check, tmp_path):
    open_run(page, server, stack.scene, stack.results, particles=8, sweeps=1)
    shows(page, 10)
    check()
    for name in ("Findings", "Particles", "Why", "Moves", "Slice", "Breakpoints", "Scene file", "What if"):
        panel = open_tab(page, name)
        check(".inspector")
        for mode in panel.locator(".choices [aria-pressed=false]").all_inner_texts():
            button(panel, mode).click()
            check(".inspector")
    check_dialog(page, check, "Settings", "Sweeps")
    check_dialog(page, check, "Export", "scenescope export")
    check_dialog(page, check, "Rename or delete this run", "Kept in")
    check_dialog(page, check, "List the keys", "Next frame")
    button(page, "Drop detections").click()
    page.get_by_role("button", name=re.compile("^Fork from")).click()
    compared(page)
    button(page, "Collage").click()
    check()

    button(page, "Export").click()
    (file := tmp_path / "run.html").write_bytes(download(page, "HTML"))
    page.route("**/run.html", lambda route: route.fulfill(path=file))
    page.goto(f"{server.address}run.html")
    button(page, "3D").click()
    check()


def test_the_lab_and_the_rooms(page, server, check):
    page.goto(server.link_to("lab", name="fig4-5"))
    expect(page.locator(".lab-facts")).to_be_visible()
    check()
    page.get_by_role("link", name="Rooms").click()
    button(page, "Parse").click()
    expect(page.locator(".confidence").first).to_be_visible(timeout=60_000)
    page.get_by_role("treeitem").nth(2).click()
    check()
    button(page, "Graph").click()
    expect(page.locator(".room-graph .tree")).to_be_visible()
    check("[aria-label='The hierarchy']")
    check_dialog(page, check, "Learn…", "Learn from")
    check_dialog(page, check, "Export", "scenescope export")


def test_fit_and_evaluate(page, check, tmp_path):
    data = write_data(tmp_path / "data", frames=40)
    with Server(tmp_path / "workspace", data.root, "--detections", data.results) as server:
        page.goto(server.link_to("fit", step="annotate"))
        expect(page.get_by_text("These are suggestions")).to_be_visible()
        check()
        button(page, "Fit").click()
        button(page, "Fit the settings").click()
        expect(button(page, "Download Charts")).to_be_visible()
        check()
        button(page, "Settings file").click()
        check(".fit")
        button(page, "Scores").click()
        expect(page.get_by_role("table")).to_be_visible(timeout=60_000)
        check(".fit")
        page.get_by_role("link", name="Evaluate").click()
        button(page, "Evaluate").click()
        expect(button(page, "Download Charts")).to_be_visible(timeout=60_000)
        check()
