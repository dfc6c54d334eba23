"""Every list follows the measure that covers the view, and every front end opens with one total."""

import re

import pytest

from hermes_lens.data.lens import Lens
from hermes_lens.data.results.bill import LIST_VALUE, MONEY, TOKENS

from .explorer.driver import LARGE, explore
from .homes import DAY, HOUR, MINI, NOW, OPUS, words
from .web.test_report import data

PLAN = {"billing_provider": "openai-codex", "billing_mode": "subscription_included"}
LOCAL = {"billing_provider": "custom", "billing_base_url": "http://localhost:11434/v1"}
HOUSE = {"billing_provider": "custom", "billing_base_url": "https://llm.example.com/v1"}
ROUTES = {"plan": (OPUS, PLAN), "local": ("qwen3:8b", LOCAL), "unpriced": ("house", HOUSE)}
MEASURE_OF = {"plan": "list_value", "local": "tokens", "unpriced": "tokens"}


def wasteful(home, id, model, route, reads=6, **columns):
    chat = home.session(id, model=model, **route, **columns).user("Look it over.")
    for _ in range(reads):
        chat.tool("read_file", words(4000), path="cart.py")
    chat.tool("terminal", words(9000), command="cat log").answer().end()
    if route is PLAN:
        home.sql(
            "UPDATE sessions SET estimated_cost_usd = 0, cost_status = 'included' WHERE id = ?", id
        )


def one_paid_cent(home):
    chat = home.session("cent", model=MINI, source="telegram", at=NOW - HOUR).user()
    chat.tool("web_search", words(50), query="lunch").answer().end()


@pytest.fixture(params=ROUTES)
def route(request, home):
    """Two long sessions that cost no money, and a short one that does."""
    wasteful(home, "long", *ROUTES[request.param], reads=9)
    wasteful(home, "shorter", *ROUTES[request.param])
    one_paid_cent(home)
    return request.param


def test_one_paid_cent_leads_no_list(route, lens, tmp_path):
    report = lens.json("report")
    assert report["measure"] == MEASURE_OF[route] and report["totals"]["usd"] > 0
    assert report["by_model"][-1]["name"] == MINI
    assert [row["name"] for row in report["by_source"]] == ["cli", "telegram"]
    assert [row["id"] for row in lens.json("sessions", "--limit", 1)["sessions"]] == ["long"]
    assert lens.json("sessions", "--sort", "cost")["sessions"][0]["id"] == "cent"
    assert lens.json("tools")["tools"][-1]["name"] == "web_search"
    library = Lens.open()
    assert library.messages(limit=1)[0].session.id == "long"
    assert library.flame(["session"]).root.children[0].row.id == "long"
    label = MEASURE_OF[route].replace("_", " ")
    for command in ("report", "sessions", "tools", "findings", "analyze"):
        named = ["long"] if command == "analyze" else []
        assert f"Ranked by {label}" in lens(command, *named).stdout
    lens("report", "--html", tmp_path / "page.html")
    assert f"shares are of {label}" in (tmp_path / "page.html").read_text()


def test_the_avoidable_share_and_its_limit_follow_the_measure(route, lens):
    found = lens.json("findings")
    avoidable, bill = found["avoidable"], found["bill"]
    if route == "plan":
        share = avoidable["included_usd"] / (bill["included_usd"] + bill["usd"])
    else:
        share = avoidable["tokens"] / bill["tokens"]
    assert avoidable["share"] == pytest.approx(share, abs=1e-5) and share > 0.3
    assert not avoidable["usd"]
    assert lens("findings", "--fail-on", 30).exit_code == 3
    assert lens("findings", "--fail-on", 99).exit_code == 0


def test_a_subscriber_saves_the_list_value_that_a_payer_saves_in_money(home, lens):
    wasteful(home, "paid", OPUS, {}, at=NOW - 10 * DAY)
    wasteful(home, "plan", OPUS, PLAN)
    paid, plan = (lens.json("analyze", id)["findings"][0] for id in ("paid", "plan"))
    assert (plan["usd"], paid["included_usd"]) == (None, None)
    assert plan["included_usd"] == pytest.approx(paid["usd"], rel=0.01)
    said = lens("findings", "--since", "3d").stdout
    assert re.search(r"Saves +~\$[\d.]+ of list value and ~[\d.]+k tokens", said)


def test_a_what_if_answers_in_the_measure(route, lens):
    library = Lens.open()
    answer, measure = library.what_if("tool_output.max_bytes=2000"), library.measure()
    assert measure.of(answer) == pytest.approx(measure.of(answer.before) - measure.of(answer.after))
    assert measure.of(answer) > 0 and not MONEY.of(answer)
    assert re.match(rf"Saves ~\S+ {measure.unit} \(\d+%\)", answer.verdict)


def test_each_window_has_its_own_measure(home):
    wasteful(home, "paid", OPUS, {}, at=NOW - 20 * DAY, reads=20)
    wasteful(home, "plan", OPUS, PLAN, at=NOW - 5 * DAY, reads=12)
    wasteful(home, "local", *ROUTES["local"])
    measures = [Lens.open().measure(since=since) for since in ("30d", "7d", "2d")]
    assert measures == [MONEY, LIST_VALUE, TOKENS]


def test_a_plan_without_list_prices_is_ranked_by_tokens(home):
    wasteful(home, "unlisted", "house", PLAN, reads=12)
    wasteful(home, "listed", OPUS, PLAN, reads=2)
    assert Lens.open().measure() is TOKENS


async def test_a_share_is_of_money_in_the_commands_as_on_screen(home, lens):
    wasteful(home, "dear", OPUS, {})
    wasteful(home, "cheap", MINI, {}, source="telegram")
    report = lens.json("report")
    share = f"{report['by_source'][0]['usd'] / report['totals']['usd']:.0%}"
    assert share != "50%"
    assert re.search(rf"^cli .* {share} ", lens("report").stdout, re.M)
    async with explore(home.open(), LARGE) as ui:
        assert "in money" in ui.lines[0] and re.search(rf"cli .* {share}", ui.text)


async def test_the_explorer_names_its_measure_and_steps_through_the_others(route, home):
    others = {"plan": ["tokens", "money", "list value"]}.get(route, ["money", "tokens"])
    async with explore(home.open(), LARGE) as ui:
        await ui.press("2")
        assert f"in {others[-1]}" in ui.lines[0] and "long" in ui.cursor
        for label in others:
            await ui.press("m", "home")
            assert f"in {label}" in ui.lines[0]
            assert ("cent" if label == "money" else "long") in ui.cursor


@pytest.mark.parametrize("name", ["paid", *ROUTES])
async def test_every_front_end_opens_with_the_same_total(name, home, lens, tmp_path):
    model, route = ROUTES.get(name, (OPUS, {}))
    chat = home.session("cron_0123456789ab_20261219_060000", model=model, source="cli", **route)
    for _ in range(25):  # enough turns for background reviews
        chat.user().tool("read_file", words(900), path="cart.py").answer()
    home.write("cron/jobs.json", '{"jobs": [{"id": "0123456789ab", "name": "inbox"}]}')
    headline = Lens.open().headline()
    assert headline.more.endswith(" more, unrecorded")
    totals = lens.json("report")["totals"]
    assert headline.recorded.tokens == totals["tokens"] < lens.json("findings")["bill"]["tokens"]
    assert lens.json("budget")["recorded"]["month"]["tokens"] == totals["tokens"]
    commands = "report", "findings", "cron", "analyze", "budget", "whatif memory.nudge_interval=50"
    for command in commands:
        opening = lens(*command.split()).stdout.split("\n\n")[0]
        assert f" {headline}" in opening, command
    lens("report", "--html", tmp_path / "page.html")
    figures = data((tmp_path / "page.html").read_text())["report"]["shown"]["figures"]
    page = " ".join(map(" ".join, figures))
    assert page.startswith(headline.total) and headline.more in page
    async with explore(home.open()) as ui:
        for key in ("1", "B", "6"):
            await ui.press(key)
            await ui.until(headline.more)
            assert headline.total in "\n".join(ui.lines[:7]), key
