"""`dup`, `batch` and `runaway`: what the order of tool calls shows."""

import json

import pytest

from ..homes import words
from .habits import found, patch, read, shell, text, titles, work

FAILURE = f"FAIL{words(40)}\nRan 3 tests in %ss"
MATCHES = json.dumps({"total_count": 1, "matches": [words(30)]})
STUB = json.dumps({"status": "unchanged", "dedup": True})


def search(chat, result=MATCHES, **more):
    return chat.tool("search_files", result, pattern="x", **more)


def elsewhere(chat):
    return shell(chat, "make lint", "clean")


REPEATS = {
    "the same read": (lambda c: read(c, "/a/x.py"), lambda c: read(c, "/a/x.py")),
    "another spelling": (lambda c: read(c, "/a/b/x.py"), lambda c: read(c, "./b/x.py")),
    "a range inside": (lambda c: read(c, "/x.py"), lambda c: read(c, "/x.py", offset=9, limit=20)),
    "two ranges, then both": (
        lambda c: read(read(c, "/x.py", limit=30), "/x.py", offset=31),
        lambda c: read(c, "/x.py"),
    ),
    "cat": (
        lambda c: read(c, "/a/x.py"),
        lambda c: shell(c, "cat a/x.py", "\n".join(text("x.py"))),
    ),
    "an edit of another file": (
        lambda c: patch(read(c, "/x.py"), "/y.py"),
        lambda c: read(c, "/x.py"),
    ),
    "Hermes's stub": (
        lambda c: read(c, "/x.py"),
        lambda c: c.tool("read_file", STUB, path="/x.py"),
    ),
    "a search with a limit": (
        search,
        lambda c: search(c, MATCHES + "\n\n[Tool loop warning: again]", limit=30),
    ),
    "a test run that only took longer": (
        lambda c: shell(c, "pytest", FAILURE % 0.12, 1),
        lambda c: shell(c, "pytest", FAILURE % 0.15, 1),
    ),
}
NEEDED = {
    "after an edit": (lambda c: patch(read(c, "/x.py"), "/x.py"), lambda c: read(c, "/x.py", "2")),
    "after sed": (
        lambda c: shell(read(c, "/a/x.py"), "sed -i s/a/b/ a/x.py"),
        lambda c: read(c, "/a/x.py"),
    ),
    "after a command that may have changed it": (
        lambda c: elsewhere(read(c, "/x.py")),
        lambda c: read(c, "/x.py", offset=9, limit=20),
    ),
    "changed from outside": (lambda c: read(c, "/x.py"), lambda c: read(c, "/x.py", "2")),
    "another range": (lambda c: read(c, "/x.py", limit=30), lambda c: read(c, "/x.py", offset=28)),
    "the same name in another folder": (lambda c: read(c, "/a/x.py"), lambda c: read(c, "/b/x.py")),
    "a test run after a fix": (
        lambda c: patch(shell(c, "pytest", FAILURE % 0.1, 1), "/x.py"),
        lambda c: shell(c, "pytest", FAILURE % 0.1, 1),
    ),
    "a poll that moved": (
        lambda c: shell(c, "./status", words(30) + "25%"),
        lambda c: shell(c, "./status", words(30) + "50%"),
    ),
    "a wait": (lambda c: shell(c, "sleep 60; ./status", words(30)),) * 2,
    "the user asks again": (
        lambda c: shell(c, "./status", words(30)).answer().user(),
        lambda c: shell(c, "./status", words(30)),
    ),
    "a scroll": (lambda c: c.tool("browser_scroll", words(50), direction="down"),) * 2,
    "nothing found in two places": (
        lambda c: search(c, '{"total_count": 0}', path="/a"),
        lambda c: search(c, '{"total_count": 0}', path="/b"),
    ),
}


@pytest.mark.parametrize("case", REPEATS)
def test_dup_names_the_repeat_and_not_the_first_call(home, case):
    first, again = REPEATS[case]
    chat = again(first(home.session().user())).answer()
    (finding,) = found(home, "dup")
    assert finding.tool_call_ids == (chat.last_call_id,)
    repeat = "SELECT id FROM messages WHERE tool_call_id = ?"
    assert [(finding.evidence[0].message,)] == home.sql(repeat, chat.last_call_id)


@pytest.mark.parametrize("case", NEEDED)
def test_dup_spares_a_repeat_that_was_needed(home, case):
    first, again = NEEDED[case]
    again(first(home.session().user())).answer()
    assert not found(home, "dup")


def test_dup_spares_a_read_after_compaction_and_its_copied_rows(home):
    chat = read(home.session().user(), "/x.py").answer()
    home.sql("UPDATE messages SET active = 0, compacted = 1")
    chat.row("user", "[CONTEXT COMPACTION] We read x.")
    columns = "session_id, role, content, tool_call_id, tool_calls, tool_name, timestamp"
    home.sql(f"INSERT INTO messages ({columns}) SELECT {columns} FROM messages WHERE id IN (2, 3)")
    read(chat.user(), "/x.py").answer()
    assert not found(home, "dup")


def test_a_repeat_saves_what_the_session_costs_more_than_one_without_it(home, lens):
    for name, pages in (("lean", "ab"), ("fat", "aab")):
        chat = home.session(name).user()
        for page in pages:
            chat.tool("web_extract", page + words(1_000), url=page)
        chat.answer()
    lean, fat = (lens.json("analyze", name)["totals"] for name in ("lean", "fat"))
    (finding,) = found(home, "dup")
    assert finding.tokens == pytest.approx(fat["tokens"] - lean["tokens"], rel=0.05)
    assert finding.usd == pytest.approx(fat["usd"] - lean["usd"], rel=0.1)


@pytest.mark.parametrize(("reads", "fires"), [(3, True), (2, False)])
def test_batch_takes_three_reads_in_a_row(home, reads, fires):
    chat = home.session().user()
    for number in range(reads):
        read(chat, f"/{number}.py")
    read(patch(chat, "/0.py"), "/other.py").answer()
    assert titles(home, "batch") == ["3 reads went one at a time where 1 call would do"] * fires


def test_batch_spares_reads_that_the_user_asked_for_one_by_one(home):
    chat = home.session()
    for number in range(4):
        read(chat.user(), f"/{number}.py").answer()
    assert not found(home, "batch")


@pytest.mark.parametrize(("tries", "fires"), [(4, True), (3, False)])
def test_runaway_finds_a_loop_of_failures_and_dup_leaves_it_alone(home, tries, fires):
    chat = home.session().user()
    for _ in range(tries):
        shell(chat, "make db", "connection refused", 1)
    chat.answer()
    assert titles(home, "runaway") == ["The agent got stuck in 1 loop"] * fires
    assert bool(found(home, "dup")) != fires


@pytest.mark.parametrize(("edits", "fires"), [(26, True), (25, False)])
def test_runaway_shows_where_a_checkpoint_would_have_paid(home, edits, fires):
    chat = work(home.session().user(), edits).answer()
    work(chat.user(), edits).answer()
    findings = found(home, "runaway")
    assert len(findings) == fires
    assert all("before call 54 of 106" in finding.evidence[0].note for finding in findings)
