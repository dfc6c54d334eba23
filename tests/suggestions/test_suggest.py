import signal

import pytest

from hermes_lens.data.findings.marks import read_marks
from hermes_lens.data.findings.suggested import shelves_file
from hermes_lens.data.settings import save_settings

from ..homes import HOUR, NOW
from .replies import advice, figures_in, fill, scores

CAP = {"title": "Cap the terminal", "settings": {"tool_output.max_bytes": 2345}}


def titles(result):
    return [finding["title"] for finding in result["suggestions"]]


def test_nothing_is_sent_without_a_yes(model, lens):
    shown = lens("suggest").stdout
    assert "tool:terminal" in shown and "Add --yes" in shown and "ecret" not in shown
    assert lens("suggest", "--yes", "--read-only").exit_code == 1
    assert not model.questions


def test_a_suggestion_that_passes_is_an_ordinary_finding(model, lens):
    model.will(lambda q: f"Here you are:\n```json\n{advice({})(q)}\n```", scores(7))
    (kept,) = lens.json("suggest", "--yes")["suggestions"]
    found = lens.json("findings")
    assert kept["model_written"] and kept["id"] in [f["id"] for f in found["findings"]]
    assert found["avoidable"]["tokens"] == sum(f["tokens"] for f in found["findings"])
    assert "model-written" in lens("findings").stdout.lower()


def test_a_reply_is_kept_when_hermes_crashes_on_its_way_out(model, lens):
    model.status = -signal.SIGSEGV
    model.will(advice(CAP), scores(9))
    assert titles(lens.json("suggest", "--yes")) == ["Cap the terminal"]


@pytest.mark.parametrize(
    ("status", "stderr"), [(-signal.SIGSEGV, "Session: local-1"), (1, "session_id: asked")]
)
def test_an_earlier_crash_or_a_failure_gives_no_reply(model, lens, status, stderr):
    model.status, model.stderr = status, stderr
    model.will(advice(CAP), scores(9))
    failed = lens("suggest", "--yes")
    assert failed.exit_code == 1 and "could not get a reply" in failed.output


def test_what_if_replaces_the_saving_that_the_model_claims(model, lens):
    model.will(advice(CAP | {"saving_tokens": 5}), scores(9))
    (kept,) = lens.json("suggest", "--yes")["suggestions"]
    answer = lens.json("whatif", "tool_output.max_bytes=2345")
    assert kept["alone"]["tokens"] == answer["before"]["tokens"] - answer["after"]["tokens"] > 5
    assert kept["alone"]["usd"] == pytest.approx(answer["before"]["usd"] - answer["after"]["usd"])


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"evidence": {"tool:browser.tokens": 5}}, "a figure that is not in your data"),
        ({"evidence": {"total.tokens": 12}}, "a figure that is not in your data"),
        ({"why": "It cost $4,321.50 last month."}, "not in your data: $4,321.50"),
        ({"title": "Save 777M tokens"}, "not in your data: 777M"),
        ({"settings": {"memory.review.model": "small"}}, "ignores: memory.review.model"),
        ({"steps": "Set skills.review.enabled to false."}, "ignores: skills.review.enabled"),
        ({"settings": {"compression.threshold_tokens": 9}}, "Hermes 0.19 ignores"),
        ({"settings": {"mcp_servers.x.command": "sh"}}, "ignores"),
        ({"settings": {"auxiliary.background_review.base_url": "x"}}, "another address"),
        ({"settings": {"tool_output.max_bytes": "lots"}}, "cannot be applied"),
        ({"settings": {"tool_output.max_bytes": 99_000}}, "saves nothing"),
        ({"saving_tokens": 10**12}, "more than it was billed"),
        ({"risk": None}, "malformed"),
        ({"saving_tokens": float("nan")}, "malformed"),
    ],
)
def test_an_unsound_suggestion_is_dropped_before_it_is_scored(model, lens, change, why):
    model.will(advice({"title": "Unsound"} | change, {}), scores(10, 10))
    result = lens.json("suggest", "--yes")
    assert titles(result) == ["Shorten the system prompt"]
    assert why in result["dropped"][0] and "Unsound" not in model.questions[1]


def test_the_threshold_and_the_cap_follow_their_settings(model, lens):
    save_settings(score_threshold=7.5)
    model.will(advice(*({"title": f"Idea {c}"} for c in "abcd")), scores(8, 7, 10))
    assert titles(lens.json("suggest", "--yes")) in (["Idea c", "Idea a"], ["Idea a", "Idea c"])
    save_settings(max_suggestions_shown=1)
    assert titles(lens.json("suggest")) == ["Idea c"]


def test_the_gate_follows_token_lens_settings_in_the_config(model, home, lens):
    entry = "plugins: {entries: {token-lens: {min_sessions: 11, refresh_every: 2}}}"
    home.write("config.yaml", entry)
    assert lens.json("suggest", "--yes", "--again")["state"] == "locked"
    sent = []
    for hours in (3, 2, 1):
        fill(home, 1, NOW - hours * HOUR)
        model.will(advice())
        sent.append(lens.json("suggest", "--yes")["sent"])
    assert sent == [True, False, True]
    assert lens.json("suggest", "--yes", "--again")["sent"]


def test_what_a_model_writes_stays_text(model, lens):
    model.will(advice({"title": "[bold]Odd\x1b[2J\n$(touch x)"}), scores(9))
    printed = lens("suggest", "--yes").stdout
    assert "[bold]Odd" in printed and "$(touch x)" in printed and "\x1b" not in printed


def test_a_damaged_shelf_is_kept_and_named(model, home, lens):
    model.will(advice({}), scores(9))
    lens.json("suggest", "--yes")
    shelves_file(home.open()).write_text('{"format": 2}')
    assert "suggestions.json" in lens.json("findings")["warnings"][0]
    assert "suggestions.json" in lens("suggest", "--yes", "--again").stderr
    assert shelves_file(home.open()).read_text() == '{"format": 2}'


def test_it_is_applied_and_tracked_like_any_finding(model, home, lens):
    model.will(advice(CAP), scores(9))
    (kept,) = lens.json("suggest", "--yes")["suggestions"]
    assert not (home.path / "config.yaml").exists()
    assert lens.json("apply", kept["id"], "--yes")["applied"]
    assert "max_bytes: 2345" in (home.path / "config.yaml").read_text()
    assert kept["id"] in read_marks(home.open(), [])
    assert lens.json("suggest")["suggestions"] == []


def test_claims_that_overlap_never_pass_the_bill(model, lens):
    def greedy(question):
        whole = figures_in(question)["total.tokens"]
        claim = {"evidence": {"total.tokens": whole}, "saving_tokens": whole}
        return advice(*(claim | {"title": f"Stop {c}"} for c in "abc"))(question)

    model.will(greedy, scores(9, 9, 9))
    assert len(lens.json("suggest", "--yes")["suggestions"]) == 3
    assert lens.json("findings")["avoidable"]["share"] == pytest.approx(1, abs=1e-4)
