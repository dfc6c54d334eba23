"""`findings` and `analyze`, as a user runs them."""

import json
import os

import pytest

from ..homes import NOW, OPUS, words
from .habits import read, shell, use, work

FILE = json.dumps({"content": words(2_000), "total_lines": 40})
TOOLS = [{"type": "function", "function": {"name": "read_file", "description": words(3_000)}}]
ARGUMENTS = {"path": "/x.py"}


def chat_messages():
    yield {"role": "user", "content": "Look at x."}
    for id in ("first", "again"):
        function = {"name": "read_file", "arguments": json.dumps(ARGUMENTS)}
        yield {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": id, "function": function}],
        }
        yield {"role": "tool", "tool_call_id": id, "content": FILE}


def anthropic_messages():
    yield {"role": "user", "content": [{"type": "text", "text": "Look at x."}]}
    for id in ("first", "again"):
        asked = {"type": "tool_use", "id": id, "name": "read_file", "input": ARGUMENTS}
        yield {"role": "assistant", "content": [asked]}
        yield {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": id, "content": FILE}],
        }


def responses_input():
    yield {"role": "user", "content": "Look at x."}
    for id in ("first", "again"):
        yield {
            "type": "function_call",
            "call_id": id,
            "name": "read_file",
            "arguments": json.dumps(ARGUMENTS),
        }
        yield {"type": "function_call_output", "call_id": id, "output": FILE}


def dump(**body):
    return {"session_id": "abc", "request": {"body": {"model": OPUS, "tools": TOOLS, **body}}}


SYSTEM = words(1_000)
WHOLE = [*chat_messages(), {"role": "assistant", "content": "Done."}]
FILES = {
    "chat dump": dump(messages=[{"role": "system", "content": SYSTEM}, *chat_messages()]),
    "anthropic dump": dump(
        system=[{"type": "text", "text": SYSTEM}], messages=[*anthropic_messages()]
    ),
    "responses dump": dump(instructions=SYSTEM, input=[*responses_input()]),
    "snapshot": {
        "session_id": "abc",
        "model": OPUS,
        "system_prompt": SYSTEM,
        "tools": TOOLS,
        "messages": WHOLE,
    },
}


@pytest.fixture
def wasteful(home):
    chat = shell(home.session("20261219_aaa").user(), "make logs", words(12_000))
    work(read(read(chat, "/x.py"), "/x.py"), 2).answer()
    return home


def test_findings_keeps_the_contract(wasteful, lens):
    answer = lens.json("findings")
    keys = {"id", "detector", "title", "sessions", "tool_call_ids", "tokens", "usd", "basis"}
    assert all(keys | {"risk", "plan"} <= finding.keys() for finding in answer["findings"])
    assert [f["sessions"] for f in answer["findings"]] == [["20261219_aaa"]] * 2
    assert answer["avoidable"]["tokens"] == sum(f["tokens"] for f in answer["findings"])
    assert answer["avoidable"]["share"] == pytest.approx(
        answer["avoidable"]["usd"] / answer["bill"]["usd"], abs=1e-5
    )
    (bloat,) = lens.json("findings", "--detectors", "Bloat")["findings"]
    what_if = lens.json("whatif", *bloat["settings"])
    assert bloat["alone"]["tokens"] == what_if["before"]["tokens"] - what_if["after"]["tokens"]


def test_one_finding_shows_its_evidence(wasteful, lens):
    assert "asked read_file for what call 2 had fetched" in lens("findings", "dup").stdout
    missing = lens("findings", "mcp-12345")
    assert missing.exit_code == 1
    assert "dup-" in missing.stderr


@pytest.mark.parametrize(
    ("options", "status", "prints"),
    [("5", 3, True), ("99%", 0, True), ("5 --quiet", 0, True), ("99 --quiet", 0, False)],
)
def test_fail_on(wasteful, lens, options, status, prints):
    result = lens("findings", "--fail-on", *options.split())
    assert (result.exit_code, bool(result.stdout)) == (status, prints)


@pytest.mark.parametrize(
    "options",
    ["--fail-on nan", "--fail-on 101", "--fail-on x", "--detectors dups", "--detectors ,"],
)
def test_wrong_usage(home, lens, options):
    assert lens("findings", *options.split()).exit_code == 2


def test_quiet_says_nothing_of_a_frugal_home(home, lens):
    use(home)
    assert lens("findings", "--quiet").stdout == ""
    assert "Nothing worth changing" in lens("findings").stdout


def test_analyze_takes_the_latest_session_that_was_billed(wasteful, lens):
    use(wasteful, 1, at=NOW - 10**6)
    wasteful.session("empty", at=NOW - 5)
    answer = lens.json("analyze")
    assert answer["session"] == "20261219_aaa"
    assert sum(row["tokens"] for row in answer["categories"]) == answer["totals"]["tokens"]
    assert all(finding["prompt"] in answer["prompt"] for finding in answer["findings"])
    assert [f["detector"] for f in lens.json("analyze", "--detectors", "dup")["findings"]] == [
        "dup"
    ]
    assert "Send to your agent" in lens("analyze").stdout


def test_analyze_takes_an_id_or_its_start_in_any_window(home, lens):
    for id in ("abc", "abcd", "a%x"):
        home.session(id, at=NOW - 10**8).user().answer()
    home.profile("other").session("abcd").user().answer()
    assert lens.json("analyze", "abc")["session"] == "abc"
    assert lens.json("analyze", "a%")["session"] == "a%x"
    assert "3 sessions start with 'ab'" in lens("analyze", "ab").stderr
    assert "several profiles: default, other" in lens("analyze", "abcd").stderr
    assert lens.json("analyze", "abcd", "--profile", "other")["profile"] == "other"
    assert "No stored session starts with 'z'" in lens("analyze", "z").stderr


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_analyze_reads_a_file_with_no_home(tmp_path, lens, kind, encoding):
    path = tmp_path / "saved.json"
    path.write_text(json.dumps(FILES[kind], indent=1), encoding, newline="\r\n")
    answer = lens.json("analyze", path)
    assert (answer["session"], answer["totals"]["basis"]) == ("abc", "estimated")
    assert answer["totals"]["calls"] == 3
    tokens = {row["name"]: row["tokens"] for row in answer["categories"]}
    assert tokens["tool_schemas"] == pytest.approx(3 * tokens["system_prompt"], rel=0.1)
    assert tokens["tool_results"] == pytest.approx(2 * tokens["system_prompt"], rel=0.2)
    assert [f["tool_call_ids"] for f in answer["findings"]] == [["again"]]


def test_analyze_takes_the_billed_counters_of_an_exports_latest_session(tmp_path, lens):
    counters = {"api_call_count": 3, "input_tokens": 20_000, "output_tokens": 90, "model": OPUS}
    rows = [
        {"id": f"s{n}", "started_at": NOW - n, "messages": WHOLE, **counters} for n in (2, 1, 3)
    ]
    path = tmp_path / "export.jsonl"
    path.write_text("\n\n".join(map(json.dumps, rows)) + '\n{"id": "cut sho')
    answer = lens.json("analyze", path)
    assert (answer["session"], answer["totals"]["tokens"]) == ("s1", 20_090)
    assert answer["totals"]["basis"] == "billed"
    assert "1 of its lines cannot be read" in answer["warnings"][0]
    assert "did not store the system prompt" in answer["warnings"][-1]


@pytest.mark.parametrize("store", [None, b"not a database" * 99])
def test_analyze_falls_back_on_the_latest_file_and_says_so(home, lens, store):
    home.store.write_bytes(store) if store else home.store.unlink()
    documents = [FILES["snapshot"] | {"session_id": "old"}, FILES["snapshot"], "{broken"]
    for age, document in enumerate(documents):
        os.utime(home.write(f"sessions/session_{age}x.json", document), (age, age))
    home.write("sessions/sessions.json", {})
    answer = lens.json("analyze")
    assert answer["session"] == "abc"
    assert "used instead" in " ".join(answer["warnings"])
    assert lens.json("analyze", "0")["session"] == "old"
    assert lens.json("analyze", home.path / "sessions")["session"] == "abc"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "contains no conversation"),
        ('{"messages": 3}', "contains no conversation"),
        ("hello", "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (None, "There is no file"),
    ],
    ids=range(5),
)
def test_analyze_names_what_is_wrong_with_a_file(tmp_path, lens, content, cause):
    path = tmp_path / "odd.json"
    if content is not None:
        path.write_text(content)
    result = lens("analyze", path)
    assert result.exit_code == 1
    assert cause in result.stderr


@pytest.mark.parametrize("version", ["v0.13", "v0.16", "v0.19", "schema31"])
def test_every_planted_repeat_is_found_and_each_setting_is_obeyed(recorded, shared, lens, version):
    recorded(version)
    planted = json.loads((shared / "homes" / version / "planted.json").read_text())
    findings = lens.json("findings", "--since", "all")["findings"]
    repeats = {id for f in findings if f["detector"] == "dup" for id in f["tool_call_ids"]}
    assert repeats == {c["tool_call_id"] for c in planted["tool_calls"]["wasteful_duplicates"]}
    for finding in findings:
        assert finding["alone"]["usd"] > finding["usd"] / 2, finding["title"]
