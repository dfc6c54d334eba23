"""The tab and its cards in the real dashboards of Hermes 0.19 and of the fork at schema 31.

The fork's wheel has the server but no built front end, so it serves that of 0.19.
"""

import json
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from ..homes import HomeBuilder
from ..web import browsing
from ..web.browsing import MARKUP, browser, picture, section, visit
from .conftest import FORKS, VERSIONS
from .hermes import PATIENCE

__all__ = ["browser", "visit"]

TOKEN = "the-log-in-of-this-test"
# The fork names Path in an annotation without importing it, which only Python 3.14 allows.
START = """import builtins, pathlib
builtins.Path = pathlib.Path
from hermes_cli.main import main
main()"""
THEMES = {"dark": "default", "light": "nous-blue"}


class Dashboard:
    def __init__(self, hermes):
        self.hermes = hermes
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        envs = hermes.python.parents[2]
        (front_end,) = envs.glob(f"{VERSIONS[-1]}/lib/*/site-packages/hermes_cli/web_dist")
        self.process = subprocess.Popen(
            [
                hermes.python,
                "-c",
                START,
                "dashboard",
                "--no-open",
                "--skip-build",
                f"--port={port}",
            ],
            env=hermes.environment
            | {"HERMES_WEB_DIST": str(front_end), "HERMES_DASHBOARD_SESSION_TOKEN": TOKEN},
            cwd=hermes.work,
            stdin=subprocess.DEVNULL,
        )

    def wait(self):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                return self.status("/")
            time.sleep(0.2)
        pytest.fail("the dashboard did not start")

    def status(self, path, body=None, token=None, method=None):
        headers = {"Content-Type": "application/json", "X-Hermes-Session-Token": token or ""}
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=PATIENCE) as response:
                return response.status
        except urllib.error.HTTPError as error:
            return error.code

    def set_theme(self, scheme):
        assert self.status("/api/dashboard/theme", {"name": THEMES[scheme]}, TOKEN, "PUT") == 200


@pytest.fixture(params=[VERSIONS[-1], FORKS[31]])
def dashboard(request, browser, start_hermes, lens):
    hermes = start_hermes(request.param)
    hermes.script("from hermes_state import SessionDB; SessionDB().close()")
    assert lens.json("dashboard", "install", "--yes")["applied"]
    running = Dashboard(hermes)
    try:
        running.wait()
        yield running
    finally:
        running.process.kill()
        running.process.wait()


def loaded(page):
    expect(section(page, "spend")).to_be_visible()
    expect(page.locator(".lens [aria-busy=true]")).to_have_count(0)
    return page


def test_the_tab(dashboard, visit, lens):
    name, home = dashboard.hermes.version, HomeBuilder(dashboard.hermes.home)
    for scheme in THEMES:
        dashboard.set_theme(scheme)
        page = loaded(visit(f"{dashboard.url}/lens"))
        expect(section(page, "spend")).to_contain_text("No calls in this window.")
        for width in (1440, 390):
            page.set_viewport_size({"width": width, "height": 900})
            picture(page, f"{name}-empty-{width}-{scheme}")
            browsing.check_fit(page)

    browsing.fill_a_year(home, MARKUP, time.time())
    home.profile("work").session(at=time.time() - 60, title="At work").user().answer()
    for scheme in THEMES:
        dashboard.set_theme(scheme)
        page = visit(f"{dashboard.url}/lens")
        page.get_by_label("Window").select_option("all")
        expect(section(page, "spend")).to_contain_text("All time")
        expect(loaded(page).locator(".lens")).to_have_css("color-scheme", scheme)
        for width in (1440, 390):
            page.set_viewport_size({"width": width, "height": 900})
            picture(page, f"{name}-year-{width}-{scheme}")
            browsing.check_fit(page)
            browsing.check_text_stays_text(page)
            browsing.check_a_year_of_days(page)
            browsing.check_the_keyboard(page, most_tabs=30)

    first = page.locator("[data-finding]").first
    id = first.get_attribute("data-finding")
    first.get_by_role("button", name="Dismiss").press("Enter")
    expect(page.locator(".said")).to_contain_text(f"{id} is dismissed")
    assert browsing.focused(page).startswith("Findings")
    expect(page.locator(".said")).to_be_in_viewport()
    assert [it["id"] for it in lens.json("findings", "--since", "all")["dismissed"]] == [id]
    page.locator(".lens").get_by_label("Profile").select_option("work")
    expect(section(page, "sessions").locator("label")).to_have_text(["At work"])


def test_the_cards_the_banner_and_the_log_in(dashboard, visit, lens):
    name, home = dashboard.hermes.version, HomeBuilder(dashboard.hermes.home)
    api = "/api/plugins/hermes-lens"
    mark = {"verb": "dismiss", "id": "dup-00000"}
    for token in (None, "another"):
        assert dashboard.status(f"{api}/data?part=report", token=token) == 401
        assert dashboard.status(f"{api}/mark", mark, token) == 401
    assert dashboard.status(f"{api}/data?part=report", token=TOKEN) == 200
    assert dashboard.status("/dashboard-plugins/hermes-lens/lens.js") == 200
    assert dashboard.status("/dashboard-plugins/hermes-lens/api.py") == 404

    browsing.fill_a_year(home, MARKUP, time.time())
    lens("recorder", "install", "--yes")
    top = next(it for it in lens.json("findings")["findings"] if not it["held"])
    for path, text in {"sessions": top["title"], "cron": "<img src=x onerror="}.items():
        page = visit(f"{dashboard.url}/{path}")
        expect(page.locator(".lens")).to_contain_text(text)
        expect(page.locator(".lens")).to_contain_text("$")
        for width in (390, 1440):
            page.set_viewport_size({"width": width, "height": 900})
            picture(page, f"{name}-{path}-{width}")
            browsing.check_fit(page)
        assert page.evaluate("window.ran") is None
    page.get_by_role("link", name="Open Lens").click()
    expect(page.locator(".lens .banner")).to_contain_text("installed but not recording")

    def refresh_with(*command):
        link = home.path / "plugins" / "hermes-lens" / "lens.json"
        link.write_text(json.dumps(json.loads(link.read_bytes()) | {"command": command}))
        page.get_by_role("button", name="Refresh").click()

    loaded(page)
    progress = json.dumps({"progress": {"step": "Reading", "done": 1, "total": 4}})
    refresh_with("sh", "-c", 'echo "$0" >&2; sleep 20', progress)
    expect(page.locator(".lens progress")).to_have_attribute("value", "1")
    picture(page, f"{name}-first-run")
    assert dashboard.status("/api/sessions", token=TOKEN) == 200
    refresh_with("/no/such/python")
    page.get_by_label("Window").select_option("today")
    expect(page.locator(".lens .banner")).to_contain_text("cannot start hermes-lens")
    picture(page, f"{name}-missing")
    assert dashboard.status("/api/sessions", token=TOKEN) == 200
