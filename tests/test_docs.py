"""The manual names every command, option and setting, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from hermes_lens.data.settings import Settings

from .manual import REWRITE, reference

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def test_the_reference_is_that_of_todays_commands():
    assert text(reference.PAGE) == reference.page(), f"It is stale. Run `{REWRITE}`."


def test_every_setting_is_documented():
    manual = text("docs/settings.md")
    assert [key for key in Settings.__struct_fields__ if f"`{key}`" not in manual] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text("README.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", text(linked), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
