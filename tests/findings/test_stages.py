"""Each stage of indexing is redone when its version moves, and the stages before it are not."""

import os
import sqlite3
import threading
from contextlib import closing

import pytest

from hermes_lens.data.findings import find as finding
from hermes_lens.data.findings import survey
from hermes_lens.data.findings.book import Detector, Draft
from hermes_lens.data.findings.detectors import DETECTORS
from hermes_lens.data.findings.sheets import summarize, surveyed
from hermes_lens.data.findings.tally import Waste
from hermes_lens.data.hermes.store import Store
from hermes_lens.data.ledger import database, versions
from hermes_lens.data.ledger.indexing import workers
from hermes_lens.data.ledger.indexing.figures import Figures
from hermes_lens.data.ledger.views import Scope
from hermes_lens.data.lens import Lens
from hermes_lens.data.replay.overhead import ToolSet
from tests.ledger.helpers import ledger_of

from ..homes import words
from .habits import reveal, shell

SESSIONS = 6
LONG_AGO = 1_600_000_000


@pytest.fixture
def indexed(home, lens):
    """A home at rest, whose ledger has its facts and sheets."""
    for _ in range(SESSIONS):
        shell(home.session().user(), "make", words(2000)).answer().user().answer()
    reveal(home, terminal=400)
    for path in home.path.rglob("*"):
        os.utime(path, (LONG_AGO, LONG_AGO))
    lens.json("findings")
    return home


@pytest.fixture
def work(indexed, monkeypatch):
    """How often each costly step has run since the home was indexed."""
    counts = dict.fromkeys(["stores opened", "tool sets measured", "facts", "sheets"], 0)

    def count(owner, name, step):
        original = getattr(owner, name)

        def counted(*arguments, **named):
            counts[step] += 1
            return original(*arguments, **named)

        monkeypatch.setattr(owner, name, counted)

    count(Store, "__init__", "stores opened")
    count(ToolSet, "measure", "tool sets measured")
    count(Figures, "add", "facts")
    count(survey, "survey", "sheets")
    return counts


@pytest.fixture
def register(monkeypatch):
    def with_detectors(*more):
        for module in (survey, finding):
            monkeypatch.setattr(module, "DETECTORS", (*more, *DETECTORS))

    return with_detectors


def noisy(version=1, least=1000):
    """A detector that no ledger knows: of tool results over a size."""

    def spot(steps):
        for item, _ in steps.all:
            if item.tokens > least:
                yield Waste(kind="noise", message=item.message, note="noisy", items=[item])

    def report(book):
        if stakes := book.stakes("noise"):
            texts = dict.fromkeys(["title", "why", "risk_note", "prompt"], "Noise")
            yield Draft(stakes=stakes, risk="low", plan=[], **texts)

    return Detector("noisy", version, report, spot)


def noisy_sessions(lens):
    findings = lens.json("findings")["findings"]
    return sum(len(f["sessions"]) for f in findings if f["detector"] == "noisy")


def redone(work):
    """With the counts set back to 0."""
    counts = {step: number for step, number in work.items() if number}
    work.update(dict.fromkeys(work, 0))
    return counts


def stop_after_one_batch(ledger, monkeypatch):
    def stop(progress):
        raise KeyboardInterrupt

    monkeypatch.setattr(workers, "BATCH", 2)
    with pytest.raises(KeyboardInterrupt):
        ledger.refresh(stop, summarize=summarize)


def test_nothing_is_redone_while_no_version_moves(indexed, work):
    ledger_of(indexed).refresh(summarize=summarize)
    assert redone(work) == {}


def test_a_first_run_makes_each_sheet_once(indexed, work, lens):
    database.discard(ledger_of(indexed).path)
    lens.json("findings")
    assert redone(work)["sheets"] == SESSIONS


def test_a_new_detector_finds_its_waste_on_an_old_ledger(lens, register, indexed):
    before = lens.json("findings")
    register(noisy())
    assert noisy_sessions(lens) == SESSIONS
    register(noisy(version=2, least=10**6))
    assert noisy_sessions(lens) == 0
    register(noisy(version=3))
    assert noisy_sessions(lens) == SESSIONS
    register()
    assert lens.json("findings") == before


def test_a_change_of_detectors_redoes_the_sheets_alone(indexed, work, register):
    for detectors in ([noisy()], [noisy(version=2)], []):
        register(*detectors)
        ledger = ledger_of(indexed)
        assert redone(work) == {}  # a report has no use for sheets
        ledger.refresh(summarize=summarize)
        ledger.refresh(summarize=summarize)
        assert redone(work) == {"sheets": SESSIONS}


def test_a_new_replay_version_redoes_the_facts_without_the_store(indexed, work, monkeypatch):
    before = ledger_of(indexed).group(Scope(), "subject")
    monkeypatch.setattr(versions, "REPLAY", versions.REPLAY + 1)
    ledger = ledger_of(indexed)
    assert redone(work) == {"facts": SESSIONS}
    ledger.refresh(summarize=summarize)
    assert redone(work) == {"sheets": SESSIONS}
    assert ledger.group(Scope(), "subject") == before


@pytest.mark.parametrize("moved", ["transcript", "counters", "tables"])
def test_the_home_is_read_again_for_a_new_layout(indexed, work, monkeypatch, moved):
    before = ledger_of(indexed).group(Scope(), "subject")
    if moved == "transcript":
        monkeypatch.setattr(versions, "TRANSCRIPT", versions.TRANSCRIPT + 1)
    elif moved == "counters":
        monkeypatch.setattr(database, "FIGURES", (*database.FIGURES, "audio"))
    else:
        monkeypatch.setattr(database, "_declared_tables", lambda: b"other tables")
    assert ledger_of(indexed).group(Scope(), "subject") == before
    counts = redone(work)
    assert counts["stores opened"] and counts["tool sets measured"] and counts["facts"] >= SESSIONS
    ledger_of(indexed)
    assert redone(work) == {}


def test_sheets_that_were_cut_short_are_finished(indexed, work, register, lens, monkeypatch):
    register(noisy())
    stop_after_one_batch(ledger_of(indexed), monkeypatch)
    assert redone(work) == {"sheets": 2}
    assert noisy_sessions(lens) == SESSIONS
    assert redone(work)["sheets"] == SESSIONS - 2


@pytest.mark.parametrize(("goes_back", "left"), [(False, SESSIONS - 2), (True, 2)])
def test_facts_that_were_cut_short_are_finished(indexed, work, monkeypatch, goes_back, left):
    ledger, old = ledger_of(indexed), versions.REPLAY
    monkeypatch.setattr(versions, "REPLAY", old + 1)
    stop_after_one_batch(ledger, monkeypatch)
    redone(work)
    if goes_back:
        monkeypatch.setattr(versions, "REPLAY", old)
    ledger_of(indexed)
    assert redone(work) == {"facts": left}


def test_the_follower_makes_the_sheets_of_a_new_detector(indexed, register):
    register(noisy())
    ledger, finished = ledger_of(indexed), threading.Event()

    def on_progress(progress):
        if progress is None:
            finished.set()

    assert not surveyed(ledger)
    follower = Lens.open().follow(on_progress, lambda: None, print)
    follower.start()
    try:
        assert finished.wait(30)
    finally:
        follower.stop()
    assert surveyed(ledger)
    (found,) = finding.find(ledger, Scope(), ["noisy"], wait=False).findings
    assert len(found.sessions) == SESSIONS


@pytest.mark.parametrize(
    ("table", "column"),
    [("summary", "data"), ("transcript", "transcript"), ("raw", "record"), ("meta", "value")],
)
@pytest.mark.parametrize("command", ["findings", "analyze", "health"])
def test_a_stored_value_of_another_shape_is_made_again(indexed, lens, table, column, command):
    aside = {"warnings": None, "cache_bytes": None}
    before = lens.json(command) | aside
    with closing(sqlite3.connect(ledger_of(indexed).path)) as db, db:
        db.execute(f"UPDATE {table} SET {column} = ?", [database.encode([[], "another shape"])])
    assert lens.json(command) | aside == before
