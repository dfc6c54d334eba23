import json
import re
import shlex
from html.parser import HTMLParser

import pytest

from hermes_lens.app.web import assets
from hermes_lens.app.web.parts import flame
from hermes_lens.data.replay.categories import CATEGORIES
from hermes_lens.widgets import theme

from ..homes import DAY, NOW, HomeBuilder, words
from .browsing import JOB, fill_a_year

HOSTILE = "</script><img src=x onerror=alert(1)>$script \x1b[31m"


@pytest.fixture
def page(lens, tmp_path):
    def render(*options):
        result = lens("report", "--html", tmp_path / "bill.html", *options)
        assert result.exit_code == 0, result.output
        return (tmp_path / "bill.html").read_text("utf-8")

    return render


def data(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def trees(html):
    return {name: data(html)["flame"][name] for name in ("category", "source")}


def walk(node):
    yield node
    for child in node["children"]:
        yield from walk(child)


def test_both_trees_hold_the_whole_bill(home, lens, page):
    home.session(title="Long read").user().tool("read_file", words(9000), path="a").answer()
    home.session(source="telegram").user().answer()
    totals = lens.json("report")["totals"]
    for tree in trees(page()).values():
        assert tree["tokens"][0] == totals["tokens"]
        assert tree["money"][0] == pytest.approx(totals["usd"], abs=1e-6)
        assert "Long read" in [node["name"] for node in walk(tree)]
        for node in walk(tree):
            parts = [child["tokens"][0] for child in node["children"]]
            assert not parts or sum(parts) == node["tokens"][0]


def test_stored_text_is_never_markup_and_nothing_is_fetched(home, page):
    talk = home.session(title=HOSTILE, source=HOSTILE, model=HOSTILE, cwd='/a/"><b>')
    talk.user().tool(HOSTILE, words(50)).answer()
    html, tags, parser = page("--since", "all"), [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(html)
    assert tags.count("script") == 2 and not {"img", "src", "href", "onerror"} & set(tags)
    assert data(html)["sessions"]["sessions"][0]["name"].startswith("</script><img")
    assert "\\u001b" not in html and "url(" not in html


def test_no_message_is_on_the_page_and_redacting_hides_names(home, page):
    rule = "═" * 46
    prompt = (
        f"You are Hermes.\n\n# Project Context\n\n## AGENTS.md\n\n{words(300)}\n\n{rule}\n"
        f"MEMORY (your personal notes) [1% — 9/2,200 chars]\n{rule}\nymemory"
        "\n\nConversation started:"
    )
    work = home.profile("xprofile")
    work.write("cron/jobs.json", {"jobs": [{"id": "abcdef012345", "name": "xjob"}]})
    work.session("cron_abcdef012345_20261219_120000", source="cron").user().answer()
    talk = home.session(
        title="xtitle", cwd="/xhome/xproject", model="/xmodels/local.gguf", system_prompt=prompt
    )
    talk.user("yquestion").tool("skill_view", "yresult" + words(99), name="xskill").answer(
        "yanswer"
    )
    names = ["xtitle", "xproject", "xjob", "xprofile", "xskill", "AGENTS", "xmodels"]
    usual, redacted = page(), page("--redact")
    assert [name for name in names if name not in usual] == []
    assert not re.search("ymemory|yquestion|yresult|yanswer", usual + redacted)
    assert not re.search("|".join([*names, "abcdef012345"]), redacted)
    assert "xprofile" not in page("--redact", "--profile", "xprofile")
    assert trees(usual)["source"]["tokens"] == trees(redacted)["source"]["tokens"]


def test_only_the_largest_branches_are_kept(home, page, monkeypatch):
    monkeypatch.setattr(flame, "MOST_OPENED", 5)
    monkeypatch.setattr(flame, "MOST_CHILDREN", 3)
    for number in range(12):
        home.session(title=f"t{number}", cwd="/work").user(words(900 * number)).answer()
    nodes = list(walk(trees(page())["source"]))
    names = [node["name"] for node in nodes]
    assert len(names) <= 1 + 6 * 4 and "t11" in names and "t0" not in names
    assert "9 smaller ones" in names
    for node in (node for node in nodes if node["children"]):
        assert sum(child["tokens"][0] for child in node["children"]) == node["tokens"][0]


def test_the_page_has_the_figures_of_the_commands(home, lens, page):
    fill_a_year(home)
    found = data(page())

    def figures(rows):
        return [(row["tokens"], row["usd"]) for row in rows]

    lists = {"report": "categories", "sessions": "sessions", "cron": "jobs", "plan": "steps"}
    for command, key in lists.items():
        assert found[command][key]
        assert figures(found[command][key]) == figures(lens.json(command)[key])[:10]
    findings, report = lens.json("findings"), lens.json("report")
    assert figures(found["findings"]["findings"]) == figures(
        finding for finding in findings["findings"] if not finding["held"]
    )
    assert figures([found["report"]["totals"]]) == figures([report["totals"]])
    assert sum(day["tokens"] for day in found["days"]["by_day"]) == report["totals"]["tokens"]
    compared = lens.json("compare")
    change = compared["after"]["tokens"] - compared["before"]["tokens"]
    assert sum(driver["tokens"] for driver in found["compare"]["drivers"]) == change


def test_a_short_history_is_compared_by_the_week_or_not_at_all(home, page):
    home.session(at=NOW - DAY).user().answer()
    assert data(page())["compare"]["shown"] is None
    home.session(at=NOW - 20 * DAY).user().answer()
    assert data(page())["compare"]["shown"]["against"].startswith("Last 7 days against")


def test_today_is_compared_with_the_same_hours_of_yesterday(home, page):
    for days in (0, 1, 2):
        home.session(at=NOW - days * DAY - 3600).user().answer()
    home.session(at=NOW - DAY + 3600).user("Later that day. " * 500).answer()
    assert not data(page("--since", "today"))["compare"]["drivers"]


def test_a_command_to_copy_works_from_any_folder(home, page, monkeypatch):
    monkeypatch.chdir(home.path.parent)
    assert data(page("--home", home.path.name))["plan"]["command"].endswith(f"--home={home.path}")


def test_redacting_hides_the_owner_of_a_fine_tuned_model(home, page):
    home.session(model="ft:gpt-4o-mini:xowner:xproject:a1b2").user().answer()
    redacted = page("--redact")
    assert "ft:gpt-4o-mini" in redacted and "xowner" not in redacted


def test_redacting_covers_findings_the_plan_the_trend_and_warnings(home, lens, page):
    fill_a_year(home.profile("xprofile"), "xname")
    home.write("cron/jobs.json", "{ xbroken")
    options = ("--since", "7d", "--home", home.path)
    assert lens("dismiss", "bloat", *options).exit_code == 0
    usual = data(page(*options))
    for part in ("findings", "compare", "cron", "sessions", "flame"):
        assert "xname" in json.dumps(usual[part]), part
    assert str(home.path) in json.dumps(usual["warnings"])
    # A model's, a source's and a tool's name are shown, as the manual says.
    home.profile("xprofile").sql("DELETE FROM sessions WHERE source = 'xname'")
    lens("forget", "--before", "all", "--yes")
    redacted = page(*options, "--redact")
    assert not re.search(f"xname|xprofile|xbroken|{JOB}|{re.escape(str(home.path))}", redacted)
    ids = [[it["id"] for it in each["findings"]["findings"]] for each in (usual, data(redacted))]
    assert ids[0] and ids[0] == ids[1] and data(redacted)["plan"]["steps"]


def test_several_homes_are_one_page_and_their_names_are_redacted(home, lens, page, tmp_path):
    other = HomeBuilder(tmp_path / "xserver")
    fill_a_year(other)
    home.session("own", at=NOW - 5 * DAY).user().answer()
    options = ("--home", home.path, "--home", other.path)
    usual = data(page(*options))
    assert [row["name"] for row in usual["report"]["by_home"]] == ["xserver", "home"]
    assert not [part for part in usual.values() if "error" in part]
    command = next(it["command"] for it in usual["findings"]["findings"] if it["command"])
    assert lens.json(*shlex.split(command)[1:], "--dry-run")["changes"]
    assert lens("dismiss", usual["findings"]["findings"][0]["id"], *options).exit_code == 0
    assert "xserver" not in page(*options, "--redact")


@pytest.mark.parametrize("entry", ["report.js", "dashboard.js"])
def test_no_two_modules_declare_one_name(entry):
    script = assets.script(entry)
    names = re.findall(r"^(?:async )?(?:function|class|const|let) (\w+)", script, re.M)
    assert len(names) == len(set(names)) > 20
    assert not re.search("^(import|export) ", script, re.M)


def test_an_empty_home_gets_a_page_that_says_so(home, page):
    assert "No calls in this window." in page()


def test_wrong_use_is_named(home, lens, tmp_path):
    assert lens("report", "--redact").exit_code == 2
    assert "Cannot write" in lens("report", "--html", tmp_path / "no" / "such.html").stderr
    before = home.store.read_bytes()
    assert lens("report", "--html", home.store).exit_code == 1
    assert home.store.read_bytes() == before


@pytest.mark.parametrize(
    "words", ["report --html --redact", "--home --json report", "tokenizer install --from --quiet"]
)
def test_no_option_swallows_the_next(home, lens, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    result = lens(*words.split())
    assert result.exit_code == 2 and "needs a value" in result.stderr
    assert not list(tmp_path.glob("--*"))


def test_each_category_has_the_explorers_colours():
    style = assets.text("page.css")
    for category in CATEGORIES:
        look = theme.CATEGORIES[category]
        assert f".c-{category} {{ --fill: light-dark({look.light}, {look.dark}); }}" in style
