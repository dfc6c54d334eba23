"""`metrics`, as Prometheus's own parser reads it."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from hermes_lens.data import paths
from hermes_lens.data.hermes import connection
from hermes_lens.data.metrics import series
from hermes_lens.data.metrics.rising import rising

from ..archive.test_archive import delete_cache
from ..archive.test_sessions import chat, prune
from ..homes import MINI, OPUS, HomeBuilder
from .conftest import options, write_settings

TOKENS, COST = "hermes_lens_tokens_total", "hermes_lens_cost_usd_total"


def parsed(text):
    """By name, the value of each series. A series that stands twice fails a whole scrape."""
    found = {}
    for family in text_string_to_metric_families(text):
        for sample in family.samples:
            assert (family.type == "counter") == sample.name.endswith("_total")
            own, labels = found.setdefault(sample.name, {}), tuple(sample.labels.values())
            assert labels not in own
            own[labels] = sample.value
    return found


@pytest.fixture
def scrape(lens, tokens):
    """Each scrape must agree with the report, and no counter may be lower than it ever was."""
    highest = {}

    def once(*homes, may_fall=False):
        result = lens("metrics", *options(*homes))
        assert result.exit_code == 0, result.output
        found = parsed(result.stdout)
        assert sum(found.get(TOKENS, {}).values()) == tokens(*homes)
        assert ("fell" in result.stderr) == may_fall
        for name in (TOKENS, COST):
            for labels, value in found.get(name, {}).items():
                assert may_fall or value >= highest.get((name, labels), 0), labels
                highest[name, labels] = value
        return found

    return once


def test_the_series_sum_to_the_report_of_all_time(lens, scrape, report, laptop, vps):
    chat(vps, "old", days_ago=400)
    found = scrape(laptop, vps)
    assert sum(found[COST].values()) == pytest.approx(report(laptop, vps)["totals"]["usd"])
    assert ("vps", "work", "cli", MINI) in found[TOKENS]
    assert found["hermes_lens_home_up"] == {("laptop",): 1, ("vps",): 1}
    assert ("default", "telegram", OPUS) in scrape(vps)[TOKENS]
    only = parsed(lens("metrics", "--profile", "work", *options(vps)).stdout)
    assert list(only[TOKENS]) == [("work", "cli", MINI)]


def test_a_home_with_no_call_has_no_counter(scrape, home):
    assert scrape() == {"hermes_lens_complete": {(): 1}}


def test_pruning_and_deleting_the_cache_lower_nothing(scrape, vps):
    before = scrape(vps)
    prune(vps)
    assert scrape(vps) == before
    delete_cache()
    assert scrape(vps) == before
    shutil.rmtree(paths.data_dir() / "metrics")
    assert scrape(vps) == before


def test_series_are_bounded_and_a_newcomer_displaces_none(monkeypatch, scrape, home):
    monkeypatch.setattr(series, "MOST_SERIES", 3)
    for number in range(5):
        home.session(model=f"model-{number}").bill(1000 + number, 0, 0, 1)
    before = scrape()[TOKENS]
    assert [labels[2] for labels in before] == ["(other)", "model-2", "model-3", "model-4"]
    home.session(model="a-giant").bill(10**6, 0, 0, 0)
    delete_cache()
    other = ("default", "(other)", "(other)")
    assert scrape()[TOKENS] == before | {other: before[other] + 10**6}


def test_stored_text_stays_a_label(scrape, home):
    nasty = 'a"b\\n\\",x="y"} 1\nevil_total 9\x1b[31m 修复'
    for model in (nasty, "m" * 90 + "1", "m" * 90 + "2", "two  spaces", "two spaces"):
        home.session(model=model, source='"\\').bill(10, 0, 0, 1)
    found = scrape()
    models = {labels[2]: value for labels, value in found[TOKENS].items()}
    assert models['a"b\\n\\",x="y"} 1 evil_total 9\ufffd[31m 修复'] == 11
    assert len(models) == 4 and models["two spaces"] == 22 and max(map(len, models)) == 80
    assert all(name.startswith("hermes_lens_") for name in found)


def test_unpriced_spend_has_no_cost_until_it_is_priced(lens, scrape, home):
    home.session(model="mystery").bill(10**6, 0, 0, 0)
    labels, found = ("default", "cli", "mystery"), scrape()
    assert COST not in found and found["hermes_lens_unpriced_tokens"] == {labels: 10**6}
    lens("price", "mystery", "2", "2")
    assert scrape()[COST] == {labels: 2}
    lens("price", "mystery", "1.99", "2")
    assert scrape()[COST] == {labels: 2}
    lens("price", "mystery", "1", "2")
    assert scrape(may_fall=True)[COST] == {labels: 1}
    lens("price", "mystery", "--clear")
    assert COST not in scrape(may_fall=True)


def test_a_session_that_changes_its_model_takes_no_tokens_along(scrape, home):
    session = home.session("s").bill(1000, 0, 0, 0)
    scrape()
    home.sql("UPDATE sessions SET model = ?", MINI)
    session.bill(500, 0, 0, 0)
    assert {it[2]: n for it, n in scrape()[TOKENS].items()} == {OPUS: 1000, MINI: 500}


def test_a_home_that_is_away_has_no_series_and_comes_back_whole(scrape, laptop, vps):
    before = scrape(laptop, vps)
    away = laptop.path.rename(laptop.path.with_name("away"))
    found = scrape(laptop, vps)
    assert {labels[0] for labels in found[TOKENS]} == {"vps"}
    assert found["hermes_lens_home_up"][("laptop",)] == found["hermes_lens_complete"][()] == 0
    away.rename(laptop.path)
    assert scrape(laptop, vps) == before


def test_a_copy_does_not_surge_while_its_original_is_away(lens, scrape, vps, tmp_path):
    copy = HomeBuilder(shutil.copytree(vps.path, tmp_path / "copy"))
    chat(copy, "only here")
    before = scrape(vps, copy)
    away = vps.path.rename(vps.path.with_name("away"))
    found = parsed(lens("metrics", *options(vps, copy)).stdout)[TOKENS]
    assert found and found.items() <= before[TOKENS].items()
    away.rename(vps.path)
    assert scrape(vps, copy) == before


def test_the_file_says_so_when_no_home_can_be_read(lens, laptop, vps, tmp_path):
    file = tmp_path / "hermes.prom"
    lens("metrics", "--output", file, *options(laptop, vps))
    before = parsed(file.read_text())
    for home in (laptop, vps):
        home.path.rename(home.path.with_name("away"))
    assert lens("metrics", "--output", file, *options(laptop, vps)).exit_code == 1
    down = {"hermes_lens_complete": {(): 0}, "hermes_lens_home_up": {("laptop",): 0, ("vps",): 0}}
    assert parsed(file.read_text()) == before | down


def test_a_locked_store_lowers_nothing_though_the_cache_is_gone(monkeypatch, lens, tmp_path):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.01)
    homes = [HomeBuilder(tmp_path / name, journal="delete") for name in ("busy", "idle")]
    for number, home in enumerate(homes, 1):
        chat(home, "s", days_ago=number)
    before = parsed(lens("metrics", *options(*homes)).stdout)
    delete_cache()
    with closing(sqlite3.connect(homes[0].store)) as db:
        db.execute("BEGIN EXCLUSIVE")
        found = parsed(lens("metrics", *options(*homes)).stdout)
    assert found[TOKENS] == before[TOKENS] and found["hermes_lens_complete"] == {(): 0}


@pytest.mark.parametrize("way", ["forget", "keep_history"])
def test_history_that_the_user_removes_leaves_the_counters_with_a_warning(lens, scrape, vps, way):
    scrape(vps)
    prune(vps, "same")
    if way == "forget":
        lens("forget", "same", "--yes", *options(vps))
    else:
        write_settings("keep_history: false")
    assert ("default", "cli", OPUS) not in scrape(vps, may_fall=True)[TOKENS]
    scrape(vps)


def test_a_damaged_record_of_the_counters_costs_a_warning(lens, vps):
    before = lens("metrics", *options(vps)).stdout
    next(paths.data_dir().glob("metrics/*.json")).write_text("{")
    again = lens("metrics", *options(vps))
    assert again.stdout == before and "begun anew" in again.stderr


def test_the_file_is_replaced_whole_and_others_can_read_it(lens, vps, tmp_path):
    (folder := tmp_path / "textfile").mkdir()
    (usual := tmp_path / "usual").touch()
    file = folder / "hermes.prom"
    assert lens("metrics", "--output", file, *options(vps)).output == ""
    first = file.read_text()
    with file.open() as collector:
        chat(vps, "new")
        lens("metrics", "--output", file, *options(vps))
        assert collector.read() == first
    assert file.read_text() == lens("metrics", *options(vps)).stdout != first
    assert os.listdir(folder) == [file.name]  # noqa: PTH208
    assert file.stat().st_mode == usual.stat().st_mode


def test_a_failure_leaves_the_file_and_the_home_as_they_were(lens, vps, tmp_path):
    (file := tmp_path / "hermes.prom").write_text("old")
    assert lens("metrics", "--output", file, *options(tmp_path / "gone")).exit_code == 1
    assert file.read_text() == "old"
    jobs = vps.path / "cron" / "jobs.json"
    assert "not written over" in lens("metrics", "--output", jobs, *options(vps)).stderr
    assert jobs.read_text().startswith("{")
    missing = lens("metrics", "--output", tmp_path / "no" / "x.prom", *options(vps))
    assert missing.exit_code == 1 and "x.prom" in missing.stderr


_VALUES = st.dictionaries(st.sampled_from("abcde"), st.integers(0, 10**18))


@given(_VALUES, _VALUES)
def test_none_falls_and_the_sum_is_the_larger(before, now):
    values = rising(before, now)
    assert sum(values.values()) == max(sum(before.values()), sum(now.values()))
    for key, value in values.items():
        assert before.get(key, 0) <= value <= max(before.get(key, 0), now.get(key, 0))
