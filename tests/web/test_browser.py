"""The HTML report, in a real browser."""

import pytest
from playwright.sync_api import expect

from ..homes import words
from . import browsing
from .browsing import LOOKS, MARKUP, picture, section


@pytest.fixture
def report(lens, tmp_path):
    def write(*options):
        result = lens("report", "--html", tmp_path / "bill.html", *options)
        assert result.exit_code == 0, result.output
        return (tmp_path / "bill.html").as_uri()

    return write


def test_a_year_with_markup_in_every_text(home, report, visit):
    browsing.fill_a_year(home, MARKUP)
    url, papers = report("--since", "all"), set()
    for width, scheme in LOOKS:
        page = visit(url, width, scheme)
        picture(page, f"report-year-{width}-{scheme}")
        browsing.check_fit(page)
        browsing.check_text_stays_text(page)
        browsing.check_a_year_of_days(page)
        browsing.check_the_keyboard(page, most_tabs=20)
        assert page.asked == [url]
        papers.add(page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))
    assert len(papers) == 2


def test_an_empty_home_says_so(home, report, visit):
    url = report()
    for width, scheme in LOOKS:
        page = visit(url, width, scheme)
        picture(page, f"report-empty-{width}-{scheme}")
        browsing.check_fit(page)
        text = page.locator("main").inner_text()
        assert "No calls in this window." in text and "$0" not in text and "Working" not in text


def test_it_leads_with_what_to_change_and_a_command_to_copy(home, lens, report, visit):
    browsing.fill_a_year(home)
    page = visit(report("--since", "7d"))
    titles = page.locator("section:visible").evaluate_all("all => all.map((it) => it.ariaLabel)")
    assert titles[:5] == ["Spend", "Trend", "The plan", "Findings", "Where it went"]
    listed = [it for it in lens.json("findings", "--since", "7d")["findings"] if not it["held"]]
    assert listed
    for finding in listed:
        item = page.locator(f"[data-finding={finding['id']}]")
        expect(item).to_contain_text(f"~${finding['alone']['usd']:.2f}")
        expect(item.locator(".badge")).to_contain_text("risk")
        item.locator("button:visible").press("Enter")
        expect(item.locator("button:visible")).to_have_text("Copied")
        command = f"hermes-lens apply {finding['id']} --since=7d"
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied == (command if finding["settings"] else finding["prompt"])


def test_the_smaller_ones_have_an_amount(home, report, visit):
    for number in range(34):
        home.session(title=f"t{number}", cwd="/work").user(words(200 * number)).answer()
    page = visit(report())
    page.get_by_text("by source").first.click()
    page.locator(".flame .rest").first.hover()
    expect(section(page, "flame").locator(".readout")).to_contain_text("4 smaller ones: $0.1")
