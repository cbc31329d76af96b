"""The server dies, or the connection does, and the page goes on."""

import os
import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.live_app import Server
from scenescope.runs.header import FRAMES
from tests.browser.driving import button, go_to, open_run, shows

LOST = "connection to the server"


def start(page, server, stack, **settings):
    page.goto(server.link)
    recipe = {"scene": str(stack.scene), "detections": str(stack.results), "settings": {"preset": "thesis"} | settings}
    return page.request.post(f"{server.address}api/runs", data=recipe).json()


def test_after_a_kill_a_run_goes_on_an_export_is_not_saved_and_a_list_comes_back(page, stack, tmp_path):
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    with Server(tmp_path, stack.root) as server:
        page.goto(server.link_to("run", run=start(page, server, stack, sweeps=15)))
        expect(page.get_by_text("Filtering")).to_be_visible()
        server.process.kill()
    expect(page.get_by_text(LOST)).to_be_visible()
    with Server(tmp_path, stack.root, port=server.port) as server:
        expect(page.get_by_text("60 frames filtered")).to_be_visible(timeout=60_000)
        button(page, "Export").click()
        button(page, "MP4").click()
        with page.expect_response(re.compile("export/stream")):
            button(page, "Download").click()
        server.process.kill()
    expect(page.get_by_role("alert").filter(has_text=LOST)).to_be_visible()
    assert not downloads
    page.goto(f"{server.address}#/scenes")
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    with Server(tmp_path, stack.root, port=server.port):
        expect(page.get_by_role("searchbox", name="Search scenes")).to_be_visible()


def test_a_socket_that_falls_silent_is_replaced(page, server, stack):
    sockets, cut = [], set()

    def relay(socket):
        sockets.append(socket)
        behind = socket.connect_to_server()
        socket.on_message(lambda message: socket in cut or behind.send(message))

    page.clock.install()
    page.route_web_socket(re.compile("runs/socket"), relay)
    open_run(page, server, stack.scene, stack.results)
    go_to(page, 24)
    cut.update(sockets)
    page.keyboard.press("ArrowRight")
    for _ in range(6):
        page.clock.fast_forward(3000)
    shows(page, 25)
    assert len(sockets) > len(cut)
    expect(page.locator(".toast")).to_have_count(0)


def test_ten_tabs_share_one_run_and_each_keeps_its_own_place(page, server, stack):
    run = start(page, server, stack, particles=21)
    tabs = [page, *(page.context.new_page() for _ in range(9))]
    for number, tab in enumerate(tabs):
        tab.goto(server.link_to("run", run=run, frame=15 + 5 * number, stage=1), wait_until="commit")
    for number, tab in enumerate(tabs):
        shows(tab, 15 + 5 * number, 0)
        expect(tab.locator(".toast")).to_have_count(0)


def test_a_run_that_is_cut_short_plays_and_says_so(page, server, stack):
    open_run(page, server, stack.scene, stack.results, particles=22)
    run = next(card["path"] for card in page.request.get(f"{server.address}api/runs").json() if "22" in card["label"])
    copy = Path(shutil.copytree(run, f"{run}-copy"))
    os.truncate(copy / FRAMES, (copy / FRAMES).stat().st_size // 2)
    page.goto(server.link_to("run", run=copy))
    expect(page.get_by_role("alert")).to_contain_text("is cut short, and holds only")
    go_to(page, 20)


def test_dropped_files_that_are_of_no_use_are_not_kept(page, server, stack):
    page.goto(server.link)
    uploads = Path(page.request.get(f"{server.address}api/folders").json()["folders"][-1]["path"], "uploads")
    before = set(uploads.glob("*"))
    for place in (server.link_to("scenes"), server.link_to("preview", scene=stack.scene), server.link_to("rooms")):
        page.goto("about:blank")
        page.goto(place)
        page.locator("input[type=file]").set_input_files({"name": "notes.txt", "mimeType": "", "buffer": b"hello"})
        expect(page.locator(".banner.problem")).to_be_visible()
        assert set(uploads.iterdir()) == before
