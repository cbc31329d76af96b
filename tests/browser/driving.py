"""What the browser's tests do and look at, as a user would."""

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
    page.get_by_role("spinbutton", name="Frame").fill(str(frame))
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
