"""Runs that this server's filter did not make, or can no longer reproduce."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

import scenescope
from benchmarks.live_app import Server
from scenescope.runs.header import HEADER, Header
from scenescope.runs.recorder import Recorder
from tests.api.stack import write_stack
from tests.browser.driving import button, go_to, open_tab, picture, shows
from tests.runs.samples import stack_sequence, tentative_snapshot


def test_a_users_own_filter_gets_every_view_that_applies_as_it_logs(page, server):
    sizes = {"mug": (0.08, 0.1, 0.08), "tray": (0.3, 0.02, 0.2)}
    poses = {"mug": [[0, 0.05, 0.7], [0, 0.04, 0.7], [0, 0, 0.7]], "tray": [[0, 0.11, 0.7]] * 3}

    def add_frames(count):
        for _ in range(count):
            parents = {"mug": ["tray", "tray", "world"]}
            log.frame(poses, log_weights=np.log([0.2, 0.7, 0.1]), parents=parents, ancestors=[2, 2, 0])

    with scenescope.Logger(sizes, server.link, camera=(600, 600, 320, 240, 640, 480)) as log:
        add_frames(3)
        page.goto(server.link_to("run", run=log.folder, frame=2))
        shows(page, 2)
        add_frames(4)
        shows(page, 6)
    expect(page.get_by_role("button", name="mug rests on tray: 90%")).to_be_visible()
    expect(page.get_by_role("tabpanel")).to_contain_text("no exact answer")
    open_tab(page, "Particles").get_by_role("row", name="70.0%").click()
    expect(page.locator(".ancestry td:nth-child(3)")).to_have_text([f"no. {each}" for each in (1, 2, 0, 2, 0, 2, 0)])
    expect(open_tab(page, "Why")).to_contain_text("70.0% of the weight")
    for name in ("Moves", "What if"):
        expect(open_tab(page, name)).to_contain_text("logged from another filter")
    expect(open_tab(page, "Findings")).to_contain_text("Nothing stands out")
    expect(open_tab(page, "Scene file")).to_contain_text("no scene file")


def test_a_smoothed_run_plays_and_says_that_it_has_no_stages(page, stack, tmp_path):
    scenescope.track(stack.scene, detections=stack.results, out=tmp_path / "run", smooth=True)
    with Server(tmp_path / "workspace", tmp_path / "run") as server:
        page.goto(server.link)
        go_to(page, 65)
        expect(page.get_by_text("No stages")).to_be_visible()
        page.keyboard.press("Space")
        shows(page, 69)
        expect(open_tab(page, "Particles").locator("tbody tr").first).to_be_visible()
        expect(open_tab(page, "Findings")).to_contain_text("The worst error is at frame")
        expect(open_tab(page, "What if")).to_contain_text("without --smooth")
        expect(page.locator(".banner, .toast")).to_have_count(0)


def test_changed_inputs_and_a_failed_replay_are_said_plainly(page, tmp_path):
    stack, run = write_stack(tmp_path / "stack"), tmp_path / "run"
    scenescope.track(stack.scene, detections=stack.results, out=run, preset="thesis")
    stack.results.write_text("")
    replace(Header.read(run), seed=1).write(run)  # as if another release's filter had made it
    with Server(tmp_path / "workspace", run) as server:
        page.goto(server.link)
        go_to(page, 20)
        expect(page.locator(".banner").first).to_contain_text(f"{stack.results} has changed since this run was made")
        expect(page.locator(".banner").last).to_contain_text("A replay does not reproduce frame")
        button(page, "weigh").click()
        expect(page.locator(".caption").first).to_contain_text("as recorded, since it cannot be replayed")
        shows(page, 20)


def test_an_earlier_models_run_says_so_and_is_tracked_again(page, stack, tmp_path):
    header = scenescope.track(stack.scene, detections=stack.results, out=tmp_path / "run").header
    replace(header, model_version=0).write(tmp_path / "run")
    with Server(tmp_path / "workspace", tmp_path / "run") as server:
        page.goto(server.link)
        go_to(page, 20)
        expect(page.locator(".banner")).to_contain_text("An earlier model made this run")
        page.get_by_role("button", name="obj_000003 rests on obj_000002").click()
        expect(page.get_by_role("tabpanel", name="Why")).to_contain_text("cannot be answered")
        button(page, "Track again").click()
        expect(page.locator(".banner")).to_have_count(0)
        shows(page, 20)
        button(page, "weigh").click()
        shows(page, 20, 1)


def test_tentative_objects_are_listed_and_drawn_only_on_request(page, tmp_path):
    Recorder.create(tmp_path / "run", stack_sequence(3)).extend([tentative_snapshot()] * 3)
    with Server(tmp_path / "workspace", tmp_path / "run") as server:
        page.goto(server.link)
        go_to(page, 12)
        rows = page.get_by_role("table", name="Scores and error bounds").locator("tbody tr")
        expect(rows).to_contain_text(["base>99%", "top>99%", "top #2 (tentative)30%", "top #3 (tentative)5%"])
        bound = scenescope.open_run(tmp_path / "run").belief(1).error_90[1]
        expect(rows.first).to_contain_text(f"{1000 * bound:.2f} mm")
        expect(page.locator(".lane")).to_have_count(2)
        for panel in (".matrix", ".trees"):
            expect(page.locator(panel)).to_contain_text("top")
            expect(page.locator(panel)).not_to_contain_text("#")
        expect(page.locator("[data-plot='Pose error'] .reading")).to_contain_text("(bound ")
        without = picture(page)
        button(page, "Tentative").click()
        page.wait_for_function(
            "without => document.querySelector('.viewport canvas').toDataURL() !== without", arg=without
        )


def test_a_damaged_run_can_be_deleted_from_its_page(page, tmp_path):
    (folder := tmp_path / "runs/20260101-000000-abcdef").mkdir(parents=True)
    (folder / HEADER).write_text('{"version": 1')
    with Server(tmp_path) as server:
        page.goto(server.link_to("run", run=folder))
        button(page, "Delete…").click()
        assert folder.exists()
        button(page, "Delete for good").click()
        expect(page.get_by_role("heading", name="Built in")).to_be_visible()
    assert not folder.exists()
