import pytest
from playwright.sync_api import expect

from benchmarks.live_app import Server, chromium, find_chromium
from scenescope.api.app import PAGE
from tests.api.stack import write_stack

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser(missing):
    if find_chromium() is None:
        missing("chromium")
    assert PAGE.is_file(), "build the page first: `npm ci && npm run build` in frontend/"
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    """Any test fails on an error in the page, or on a request that leaves the server."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield context.new_page()
    assert not faults


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    return write_stack(tmp_path_factory.mktemp("data") / "stack")


@pytest.fixture(scope="package")
def server(browser, stack, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("workspace"), stack.root) as running:
        yield running
