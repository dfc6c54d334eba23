"""`Lens` as a script uses it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from hermes_lens.app.html_report import render
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.lens import Lens
from hermes_lens.data.results import LensError
from hermes_lens.data.results.bill import Scope

from .homes import DAY, NOW

MANUAL = Path(__file__).resolve().parents[1] / "docs" / "python.md"


def ids(sessions):
    return {session.id for session in sessions}


def is_open(home, id):
    return home.sql("SELECT ended_at FROM sessions WHERE id = ?", id) == [(None,)]


def test_the_manuals_examples_run_on_the_demo(capsys):
    library, _ = MANUAL.read_text(encoding="utf-8").split("## The pipeline client")
    examples = re.findall(r"```python\n(.*?)```", library, re.S)
    names = {}
    with Lens.demo() as demo:
        for example in examples:
            exec(example, names)
            assert capsys.readouterr().out, example
        assert names["answer"].tokens > 0 and names["outcome"].applied
        assert [action.status for action in demo.history()] == ["undone"]


def test_an_applied_finding_is_tracked_and_undo_opens_it_again():
    with Lens.demo() as lens:
        finding = next(finding for finding in lens.findings() if finding.settings)
        outcome = lens.apply(lens.plan_finding(finding))
        assert [(t.id, t.mark.action) for t in lens.board().tracked] == [
            (finding.id, outcome.action)
        ]
        assert lens.undo().applied
        assert finding.id in ids(lens.findings())


def test_a_question_takes_keywords_or_a_scope(home):
    home.session("new").user().answer()
    home.session("old", at=NOW - 40 * DAY, source="telegram").user().answer()
    home.profile("work").session("theirs").user().answer()
    lens = Lens.open(str(home.path))

    assert ids(lens.sessions()) == {"new", "theirs"}
    assert ids(lens.sessions(since="all", profile="default")) == {"new", "old"}
    assert ids(lens.sessions(until="10d")) == {"old"}
    assert ids(lens.sessions(Scope())) == {"new", "old", "theirs"}
    assert ids(lens.sessions(Scope(), source="telegram")) == {"old"}
    assert ids(Lens.open(profile="work").sessions()) == {"theirs"}
    assert ids(Lens.open(profile="work").sessions(profile="all")) == {"new", "theirs"}
    with pytest.raises(LensError, match="soon"):
        lens.totals(since="soon")
    with pytest.raises(LensError, match="nobody"):
        lens.totals(profile="nobody")


def test_a_long_lived_lens_sees_new_turns_and_profiles(home):
    talk = home.session().user().answer()
    live, steady = Lens.open(), Lens.open(live=False)
    assert live.totals().calls == 1

    talk.user().answer()
    assert steady.totals().calls == 1
    steady.refresh()
    assert steady.totals().calls == 2

    talk.user().answer()
    home.profile("work").session().user().answer()
    assert live.totals(profile="work").calls == 1
    assert live.totals().calls == 4


def test_a_ruined_profile_is_a_warning_in_all_and_an_error_alone(home):
    home.session().user().answer()
    home.profile("work").store.write_bytes(b"no database" * 500)
    lens = Lens.open()

    assert lens.totals().calls == lens.totals().calls == 1
    assert len([warning for warning in lens.warnings if "work" in warning]) == 1
    with pytest.raises(LensError, match="work"):
        lens.totals(profile="work")


def test_read_only_plans_and_refuses(home):
    home.session("idle", at=NOW - 9 * DAY).user().answer()
    careful, lens = Lens.open(read_only=True), Lens.open()
    plan = careful.plan_cleanup(["sessions"])
    with pytest.raises(LensError, match="read-only"):
        careful.apply(plan)
    assert is_open(home, "idle")

    assert lens.apply(plan).applied
    for action in (careful.undo, careful.purge):
        with pytest.raises(LensError, match="read-only"):
            action()
    assert not is_open(home, "idle")

    assert lens.undo().applied and is_open(home, "idle")
    assert not lens.undo().applied


def test_a_script_needs_no_main_guard_on_a_large_home(home, tmp_path):
    home.session().user().answer()
    script = tmp_path / "script.py"
    script.write_text(
        "import os\n"
        "from hermes_lens.data.ledger import ledger\n"
        "from hermes_lens.data.lens import Lens\n"
        "ledger.LARGE_HOME, os.cpu_count = 0, lambda: 2\n"
        "lens = Lens.open()\n"
        "print(lens.is_large, lens.totals().calls, lens.analyze().totals.calls)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("True 1 1\n", "")


def test_the_page_is_the_same_from_a_lens_or_a_ledger(home):
    home.session(title="Paint the fence").user().answer()
    lens = Lens.open()
    page = render(lens, lens.scope(), False)
    assert "Paint the fence" in page
    assert render(Ledger(lens.home, lens.settings), lens.scope(), False) == page
