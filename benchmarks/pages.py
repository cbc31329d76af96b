"""Waiting for the page and driving it, without adding to what is timed."""

from playwright.sync_api import Page

from benchmarks.figures import Cost

PAINTED = ".viewport[data-filtered=true]"
_REST = 50  # milliseconds between seeks
# From the change of address to the animation frame after the picture was drawn.
_SEEK = """([frame, stage]) => new Promise((resolve, reject) => {
    setTimeout(reject, 60_000, "the picture never came");
    const start = performance.now(), viewport = document.querySelector(".viewport");
    new MutationObserver((_, observer) => {
        if (viewport.dataset.frame != frame || viewport.dataset.stage != (stage ? stage - 1 : "last")) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve((performance.now() - start) / 1000));
    }).observe(viewport, {attributes: true});
    location.hash = location.hash.replace(/&frame=.*|$/, `&frame=${frame}` + (stage ? `&stage=${stage}` : ""));
})"""


def seek(page: Page, frame: int, stage: int | None = None) -> Cost:
    page.wait_for_timeout(_REST)
    return Cost(page.evaluate(_SEEK, [frame, stage]))


def visit(page: Page, link: str, selector: str) -> None:
    page.goto(link)
    shown(page, selector)


def press(page: Page, button: str, selector: str) -> None:
    page.get_by_role("button", name=button).last.click()
    shown(page, selector)


def shown(page: Page, selector: str) -> None:
    """Until the frame after the one that holds it. A locator's own waiting would add up to half a second."""
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector, polling=10)
    page.evaluate("() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
