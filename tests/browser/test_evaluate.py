import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.live_app import Server
from tests.evaluation.data import write_data


@pytest.fixture(scope="module")
def toy(browser, tmp_path_factory):
    """The box's detection is 4 cm off in frame 13, and the third scene is broken."""

    def rows(frame, poses):
        kind, score, rotation, position = poses[1]
        return [poses[0], (kind, score, rotation, position + np.array([40, 0, 0]) * (frame == 13)), *poses[2:]]

    data = write_data(tmp_path_factory.mktemp("data") / "toy", scenes=3)
    data.results(noise=1, rows=rows)
    (data.scene(3) / "scene_gt.json").write_text("[")
    with Server(tmp_path_factory.mktemp("workspace"), data.root) as running:
        yield running


def test_a_row_opens_the_debugger_at_its_worst_frame_and_back_returns(page, toy):
    page.goto(toy.link_to("evaluate"))
    page.get_by_role("button", name="thesis").click()
    page.get_by_role("button", name="default").click()
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_role("alert")).to_contain_text("000003", timeout=60_000)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Scores").click()
    scores = json.loads(download.value.path().read_text())["overall"]["scores"]
    expect(page.locator("tbody.overall")).to_contain_text(f"{scores['thesis']['pose_error_mm']:.1f}")

    page.get_by_role("button", name="000002").click()
    link = page.get_by_role("link", name="Worst frame of obj_000002, detector")
    expect(link).to_have_text("13")
    page.locator("tr", has=link).get_by_role("cell", name="detector", exact=True).click()
    expect(page).to_have_url(re.compile(r"#/run\?.*frame=13.*layers=[^&]*truth"))
    expect(page.get_by_role("heading", name="000002")).to_be_visible()
    run = re.search("run=([^&]*)", page.url)[1]
    assert "thesis" in page.request.get(f"{toy.address}api/runs").json()[0]["label"]

    page.go_back()
    expect(link).to_be_visible()
    page.reload()
    link.click(timeout=60_000)
    expect(page).to_have_url(re.compile(re.escape(run)))  # the same run, not a second one


def test_the_structure_test_draws_its_histograms(page, toy):
    page.goto(toy.link_to("evaluate", scenes="000001"))
    page.get_by_role("button", name="Structure test").click()
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_role("row", name="All frames")).to_contain_text("20", timeout=60_000)
    expect(page.get_by_label("Charts", exact=True)).to_contain_text("after fitting")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Charts").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")
    page.get_by_label("Score 000001").uncheck()
    expect(page.get_by_text("Tick at least one scene")).to_be_visible()
    expect(page.get_by_role("button", name="Evaluate")).to_be_disabled()
