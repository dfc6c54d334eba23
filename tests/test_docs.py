"""The manual is true of today's program, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import click
import pytest

from hermes_lens.app.cli import cli
from hermes_lens.data.settings import Settings
from hermes_lens.data.whatif.settings import SETTINGS

from .manual import REWRITE, reference, walkthrough

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STALE = f"The page is stale. Run `{REWRITE}`, and check that its prose still holds."
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def test_the_reference_is_that_of_todays_commands():
    assert text(reference.PAGE) == reference.page(), STALE


def test_the_walkthrough_shows_what_its_commands_print(tmp_path):
    written = text(walkthrough.PAGE)
    assert len(walkthrough.BLOCK.findall(written)) == written.count("\n$ ") > 0
    assert written == walkthrough.page(tmp_path), STALE


def test_every_setting_is_documented():
    manual = text("docs/settings.md")
    assert [key for key in Settings.__struct_fields__ if f"`{key}`" not in manual] == []


def test_every_what_if_key_is_documented():
    """In a row of the table, `.b` after `a.x` stands for `a.b`."""
    documented, block = set(), ""
    for key in re.findall(r"`([\w.]+)`", text("docs/savings.md")):
        documented.add(re.sub("[A-Z]+", "*", block + key if key.startswith(".") else key))
        block = key.rpartition(".")[0] or block
    assert [it.pattern for it in SETTINGS if it.pattern not in documented] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text("README.md")] == []


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", text(linked), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_examples_name_real_commands_and_options():
    lines = [
        line
        for page in PAGES
        for line in re.findall(r"(?:^|`)hermes-lens ([a-z][^`#|>\n]*)", without_prose(page), re.M)
    ]
    assert lines
    for line in lines:
        command, words = cli, shlex.split(line)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            _, command, words = command.resolve_command(click.Context(command), words)
        options = {name for option in command.params for name in option.opts} | {"--help"}
        assert {word for word in words if word.startswith("--")} <= options, line


def without_prose(page):
    return "\n".join(re.findall(r"(?s:```sh.*?```)|`hermes-lens [^`\n]+`", text(page)))


def test_the_architecture_names_real_files():
    sources = [
        f"/{path.relative_to(ROOT).as_posix()}{'/' if path.is_dir() else ''}"
        for folder in ("app", "screens", "widgets", "data", "tests")
        for path in (ROOT / folder, *(ROOT / folder).rglob("*"))
    ]
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", text("docs/architecture.md"))) - {"shared/"}
    assert [name for name in named if not any(it.endswith(f"/{name}") for it in sources)] == []
