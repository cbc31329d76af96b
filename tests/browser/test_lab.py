import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import button, clipped_or_unlabelled, open_run, open_tab, settled


def fact(page, name):
    return page.locator(f"[data-fact={name}] b")


def test_every_experiment_opens_from_the_top_bar_and_fits_the_screen(page, server):
    page.goto(server.link_to("scenes"))
    page.get_by_role("link", name="Lab", exact=True).click()
    expect(fact(page, "even_odds_at_given_sigma_cm")).to_have_text("4.157 cm")
    for number in range(1, 8):
        page.get_by_role("link", name=re.compile(f"^4-{number}")).click()
        expect(page.locator(".lab-figure[aria-busy=false]")).to_contain_text(f"Fig. 4-{number}:")
        expect(page.locator(".chart-area .chart-mark.line").first).to_have_attribute("d", re.compile(r"L[\d.]+,"))
        assert clipped_or_unlabelled(page) == []
        assert page.locator(".lab-figure .scroll").evaluate("panel => panel.scrollHeight <= panel.clientHeight")


def test_a_slider_changes_the_figure_the_link_the_command_and_the_file(page, server):
    page.goto(server.link_to("lab", name="fig4-4", seen_cm="nonsense", sigma_inlier_cm=99))
    expect(page.get_by_role("spinbutton", name="σ inlier")).to_have_value("3")
    button(page, "Reset").click()
    expect(fact(page, "mean_gap_cm")).to_have_text("4 cm")
    page.locator(".chart-reach").hover()
    expect(page.locator(".chart-readout")).to_contain_text(re.compile(r"2\.5 cm.*seen at 3 cm0\.87 per cm"))
    page.get_by_role("slider", name="Seen gap").press("End")
    expect(fact(page, "mean_gap_cm")).to_have_text("8 cm")
    page.get_by_role("spinbutton", name="σ slack").fill("0.5")
    page.keyboard.press("Enter")
    expect(fact(page, "mean_gap_cm")).to_have_text("5 cm")
    expect(page).to_have_url(re.compile("sigma_slack_cm=0.5"))
    page.reload()
    expect(page.locator("code")).to_contain_text("fig4-4 --out figures --set seen_cm=10 --set sigma_slack_cm=0.5")
    with page.expect_download() as started:
        button(page, "Download JSON").click()
    assert json.loads(started.value.path().read_bytes())["numbers"]["mean_gap_cm"] == pytest.approx(5)


def test_a_heat_map_is_brightest_and_reads_highest_at_its_mode(page, server):
    page.goto(server.link_to("lab", name="fig4-5"))
    mode = page.locator(".chart-area .chart-mark.dots").bounding_box()
    x, y = mode["x"] + mode["width"] / 2, mode["y"] + mode["height"] / 2
    page.mouse.move(x, y)
    expect(page.locator(".chart-readout")).to_contain_text(re.compile(r"3\.719 cm.*4\.911 cm"))
    page.mouse.move(x + 14, y)
    expect(page.locator(".chart-readout")).to_contain_text(re.compile(r"Density over its peak0\.9"))
    red, green, blue = page.locator(".chart-heat canvas").evaluate(
        """(canvas, [x, y]) => {
            const {left, top, width, height} = canvas.getBoundingClientRect();
            const cell = [(x - left) / width * canvas.width, (y - top) / height * canvas.height];
            return [...canvas.getContext("2d").getImageData(...cell, 1, 1).data.slice(0, 3)];
        }""",
        [x, y],
    )
    assert min(red, green) > 220 and blue < 60


@pytest.mark.parametrize("preset", ["thesis", "default"])
def test_a_particle_is_sliced_in_the_debugger(page, server, stack, preset):
    open_run(page, server, stack.scene, stack.results, preset=preset)
    panel = open_tab(page, "Slice")
    expect(panel).to_contain_text(re.compile(r"depth is −?[\d.]+ ± [\d.]+ mm"))
    panel.get_by_label("Free variable").select_option("lift")
    panel.get_by_label("Second variable", exact=True).select_option("parent")
    expect(panel).to_contain_text(re.compile(r"lift is .* rests on .* with probability"))
    assert clipped_or_unlabelled(page) == []
    panel.get_by_label("Second variable", exact=True).select_option("lift")
    expect(panel).to_contain_text("one and the same variable")
    panel.get_by_label("Second variable", exact=True).select_option("turn x")
    expect(panel.locator(".chart-heat canvas")).to_be_visible()
    page.reload()
    expect(panel).to_contain_text("turn about x is")
    settled(page)
    with page.expect_download() as started:
        button(page, "SVG").click()
    assert "turn about x (°)" in started.value.path().read_text("utf-8")


def test_a_reload_straight_after_a_change_keeps_it(page, server):
    """The address is rewritten only now and then, so it lags behind."""
    page.goto(server.link_to("lab", name="fig4-4"))
    for value in ("0.6", "0.7", "0.8"):
        page.get_by_role("spinbutton").first.fill(value)
        page.keyboard.press("Enter")
    page.reload()
    expect(page.get_by_role("spinbutton").first).to_have_value("0.8")
