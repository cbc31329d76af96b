"""What the browser's tests do and look at, as a user would."""

import re

from playwright.sync_api import expect

_COUNT_COLOUR = """(canvas, [colour, slack]) => {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const matches = at => colour.every((value, channel) => Math.abs(data[at + channel] - value) <= slack);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) count += data[at + 3] === 255 && matches(at);
    return count;
}"""


def open_run(page, server, scene, detections, **settings):
    """Of the thesis's preset, whose stages the tests know; it waits until all frames are filtered."""
    page.goto(server.link)
    recipe = {"scene": str(scene), "detections": str(detections), "settings": {"preset": "thesis"} | settings}
    page.goto(server.link_to("run", run=page.request.post(f"{server.address}api/runs", data=recipe).json()))
    expect(page.get_by_text("frames filtered")).to_be_visible()
    expect(page.locator(".viewport")).to_have_attribute("data-filtered", "true")


def shows(page, frame, stage="last"):
    expect(page.locator(f'.viewport[data-frame="{frame}"][data-stage="{stage}"][data-filtered=true]')).to_be_visible()


def go_to(page, frame):
    page.locator(".transport").get_by_role("spinbutton", name="Frame").fill(str(frame))
    page.keyboard.press("Enter")
    shows(page, frame)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def picture(page):
    return page.locator(".viewport canvas").first.evaluate("canvas => canvas.toDataURL()")


def pixels_of(page, colour, slack=2):
    return page.locator(".viewport canvas").first.evaluate(_COUNT_COLOUR, [list(bytes.fromhex(colour[1:])), slack])


def download(page, file_format):
    button(page, file_format).click()
    with page.expect_download() as started:
        button(page, "Download").click()
    return started.value.path().read_bytes()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


def settled(page):
    """Until every panel shows the answer for the place on screen."""
    page.evaluate("() => new Promise(go => requestAnimationFrame(() => setTimeout(go, 50)))")
    expect(page.locator("[aria-busy=true], .waiting")).to_have_count(0)


def compared(page):
    """Until a fork has opened beside its parent, and finished; gives the bar that compares them."""
    expect(bar := page.get_by_role("region", name="Comparison")).to_be_visible()
    expect(page.get_by_text("frames filtered")).to_be_visible()
    return bar


def errors_of_both_runs(page):
    """In millimetres, at the frame on screen: A's, then B's."""
    expect(reading := page.locator("[data-plot='Position error'] .reading")).to_contain_text(
        re.compile(r"\d mm · B \d")
    )
    return [float(number) for number in re.findall(r"([\d.]+) mm", reading.inner_text())]


def clipped_or_unlabelled(page):
    """Controls in a part that scrolls may be out of sight."""
    return page.evaluate("""() => [...document.querySelectorAll("button, input, select, textarea, a")].filter(each => {
        const {left, right, top, bottom} = each.getBoundingClientRect();
        const room = (each.closest(".panel") ?? document.body).getBoundingClientRect();
        const isNamed = each.ariaLabel || each.textContent.trim() || each.labels?.length;
        const isCut = !each.closest(".scroll") && (top < room.top - 1 || bottom > room.bottom + 1);
        return !isNamed || isCut || left < room.left - 1 || right > room.right + 1;
    }).map(each => each.outerHTML)""")
