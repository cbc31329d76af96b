"""Remakes the README's picture from the first built-in scene: `python -m docs.images.screenshot`."""

import tempfile
from pathlib import Path

from benchmarks.live_app import Server, chromium
from scenescope.builtin import builtin_scenes

FRAME = 200


def main() -> None:
    with tempfile.TemporaryDirectory() as workspace, Server(Path(workspace)) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 860}, color_scheme="dark")
        page.goto(server.link_to("open", scene=builtin_scenes()[0]))
        page.get_by_text("frames filtered").wait_for(timeout=120_000)
        page.goto(f"{page.url}&frame={FRAME}")
        page.reload()  # so that the timeline is of the whole run, and the trees are sized for this frame
        page.locator(f'.viewport[data-frame="{FRAME}"]').wait_for()
        page.locator(".plot").first.wait_for()
        page.wait_for_timeout(300)
        page.screenshot(path=Path(__file__).with_name("debugger.png"))


if __name__ == "__main__":
    main()
