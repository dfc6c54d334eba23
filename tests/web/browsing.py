"""A real browser, the homes that both hosts are tried on, and the checks that both must pass.

With HERMES_LENS_TEST_PICTURES set to a folder, `picture` saves screenshots there.
"""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from ..homes import DAY, HOUR, NOW, words

MARKUP = '</script><img src=x onerror="window.ran=1"><b>$data</b> \x1b[31m'
LOOKS = [(390, "light"), (390, "dark"), (1440, "light"), (1440, "dark")]
JOB = "abcdef012345"
PATIENCE = 120_000  # milliseconds; only a hang takes this long

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run: Playwright holds an event loop, which the explorer's tests need."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """`visit(url)` opens a page that can reach its own server and nothing else."""
    contexts, errors = [], []

    def open_page(url, width=1440, scheme="light"):
        context = browser.new_context(
            viewport={"width": width, "height": 900}, color_scheme=scheme, has_touch=width < 500
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        own = "/".join(url.split("/")[:3]) + "/"
        context.route(lambda asked: not asked.startswith(own), lambda route: route.abort())
        page = context.new_page()
        page.asked = []
        page.on("request", lambda request: page.asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


def picture(page, name):
    if folder := os.environ.get("HERMES_LENS_TEST_PICTURES"):
        size = page.viewport_size
        tallest = page.evaluate("Math.max(...[...document.all].map((it) => it.scrollHeight))")
        page.set_viewport_size(size | {"height": tallest + 100})  # a dashboard scrolls inside
        page.screenshot(path=Path(folder) / f"{name}.png")
        page.set_viewport_size(size)


def section(page, name):
    return page.locator(f"[data-section={name}]")


def fill_a_year(home, name="Nightly check", now=NOW):
    """A run of a job every other day, and a wasteful chat. `name` stands in every stored text."""
    job = {"id": JOB, "name": name, "prompt": name, "enabled": True, "last_error": name}
    home.write("cron/jobs.json", {"jobs": [job]})
    for back in range(1, 366, 2):
        run = home.session(f"cron_{JOB}_20260101_{back:06}", at=now - back * DAY, source="cron")
        run.user(name).answer(f"{back} {name}").end()
    home.session(at=now - 3 * HOUR, source=name, model=name).user().tool(name, name).answer()
    talk = home.session(at=now - 2 * HOUR, title=name * 3, cwd=f"/work/{name}").user(name)
    talk.tool("skill_view", words(300), name=name).tool("terminal", words(12000), command=name)
    for _ in range(12):
        talk.tool("read_file", words(6000), path=name)
    talk.answer(name)


def check_fit(page):
    """Nothing reaches past the edge, and no name in a table is cut."""
    assert not page.evaluate(
        """[...document.querySelectorAll(".lens :is(section, table, th, h3, p, .copyable)")]
            .filter((it) => it.scrollWidth > it.clientWidth + 1
                || it.getBoundingClientRect().right > innerWidth)
            .map((it) => it.outerHTML.slice(0, 120))"""
    )


def check_text_stays_text(page):
    assert page.evaluate("window.ran") is None and page.locator(".lens img").count() == 0
    for name in ("sessions", "jobs", "breakdowns"):
        expect(section(page, name)).to_contain_text("</script><img src=x onerror=")
    assert "\x1b" not in page.locator(".lens").text_content()


def check_a_year_of_days(page):
    """Each day can be read by keys and by the pointer, and the chart is not blank."""
    plot, readout = (section(page, "days").locator(it) for it in (".plot", ".readout"))
    assert int(plot.get_attribute("aria-valuemax")) >= 365
    drawn = plot.locator("path").first.bounding_box()
    assert drawn["width"] > 0.9 * plot.bounding_box()["width"] > 200 and drawn["height"] > 0
    plot.press("Home")
    first = readout.inner_text()
    assert "$0.0" in first and "tokens" in first
    plot.press("ArrowRight")
    expect(readout).to_contain_text("nothing")
    plot.click(position={"x": 100, "y": 50})
    assert int(plot.get_attribute("aria-valuenow")) > 30


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent")


def check_the_keyboard(page, most_tabs):
    section(page, "spend").locator("h2").focus()
    visited = []
    for _ in range(most_tabs + 1):
        page.keyboard.press("Tab")
        place = page.evaluate("document.activeElement.closest('[data-section]')?.dataset.section")
        if not place:
            break
        visited.append(place)
    assert len(visited) <= most_tabs
    assert {"findings", "days", "flame", "sessions"} <= set(visited)

    page.locator(".flame button[tabindex='0']").focus()
    page.keyboard.press("ArrowDown")
    largest = focused(page)
    page.keyboard.press("Enter")
    assert page.locator(".flame .above").count() == 1 and focused(page) == largest
    page.keyboard.press("Escape")
    assert page.locator(".flame .above").count() == 0 and focused(page) == largest
    page.keyboard.press("ArrowRight")
    assert focused(page) != largest and "% of everything" in focused(page)
    page.keyboard.press("Escape")
    assert focused(page).startswith("everything")

    sessions = section(page, "sessions")
    sessions.locator("input").first.press("ArrowDown")
    expect(sessions.locator("h3")).to_have_text(sessions.locator("label").nth(1).inner_text())
