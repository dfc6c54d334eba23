import json
import shutil
from collections import Counter
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.data.ledger.selecting import Sum
from hermes_lens.data.model import Usage
from hermes_lens.data.statements import reading
from hermes_lens.data.statements.causes import shares_of
from hermes_lens.data.statements.ours import Ours

from ..homes import DAY, MINI, NOW, OPUS, PRICES, Conversation, words
from . import exports
from .exports import TrueCall, write

DEEPSEEK = "deepseek-v4-pro"
ROUTES = {
    "openrouter": (OPUS, [exports.openrouter]),
    "anthropic": (OPUS, [exports.anthropic_usage, exports.anthropic_cost]),
    "openai": (MINI, [exports.openai_usage, exports.openai_cost]),
    "deepseek": (DEEPSEEK, [exports.deepseek]),
}


@pytest.fixture
def fill(home, monkeypatch):
    """`fill(provider)` makes ten days of chats, and gives their true calls."""
    calls, bill = [], Conversation.bill
    monkeypatch.setitem(PRICES, DEEPSEEK, (1.74, 0.145, 1.74, 3.48))

    def noting(chat, *counts):
        usd = sum(n * rate for n, rate in zip(counts, PRICES[chat.model], strict=True)) / 1e6
        calls.append(TrueCall(chat.at, chat.model, *counts, usd))
        return bill(chat, *counts)

    def fill(provider="openrouter"):
        monkeypatch.setattr(Conversation, "bill", noting)
        for day in range(1, 11):
            chat = home.session(
                at=NOW - day * DAY, model=ROUTES[provider][0], billing_provider=provider
            )
            chat.user().tool("terminal", words(9000 * day + 20_000), command="ls")
            chat.answer(words(700 * (day % 4) + 50)).user().answer()
        true, elsewhere = list(calls), home.session(billing_provider="nous")
        elsewhere.user().answer()
        return true

    return fill


@pytest.fixture
def reconcile(lens, tmp_path):
    def reconcile(calls, *options, writers=(exports.openrouter,)):
        files = [write(tmp_path / f"{it.__name__}.csv", it(calls)) for it in writers]
        return checked(lens.json("reconcile", *files, *options))

    return reconcile


def checked(found):
    for figure in ("tokens", "usd"):
        if (stated := found["statement"][figure]) is not None:
            gap = stated - (found["ours"][figure] or 0)
            assert sum(it[figure] for it in found["causes"]) == pytest.approx(gap, abs=1e-7)
            for rows in (found["by_day"], found["by_model"]):
                assert sum(it["statement"][figure] for it in rows) == pytest.approx(stated)
    return found


def by_kind(found, figure="usd"):
    sums = Counter()
    for cause in found["causes"]:
        sums[cause["kind"]] += cause[figure]
    return sums


def usd(calls):
    return sum(call.usd for call in calls)


@pytest.mark.parametrize("provider", ROUTES)
def test_planted_causes_are_named(fill, reconcile, provider):
    calls = fill(provider)
    missing = [call for call in calls if abs(NOW - 8 * DAY - call.at) < 999]
    model = calls[0].model
    foreign = [TrueCall(NOW - 3 * DAY, model, 400_000, 0, 0, 0, 0.4 * PRICES[model][0], "other")]
    shared = [call for call in calls if call not in missing]
    stated = [call._replace(usd=1.5 * call.usd) for call in shared + foreign]
    found = reconcile(stated, writers=ROUTES[provider][1])
    kinds = by_kind(found)
    assert found["provider"] == provider and found["ours"]["usd"] == pytest.approx(usd(calls))
    assert kinds["price"] == pytest.approx(0.5 * usd(shared), rel=0.05)
    assert kinds["not_in_home"] == pytest.approx(1.5 * usd(foreign), rel=0.05)
    assert kinds["not_in_statement"] == pytest.approx(-usd(missing), rel=0.05)
    assert abs(kinds["unexplained"]) < 0.01 * usd(stated)


def test_a_key_keeps_to_its_own_rows(fill, reconcile, lens, tmp_path):
    calls = [*fill(), TrueCall(NOW - 3 * DAY, MINI, 10**6, 0, 0, 0, 0.75, "laptop")]
    assert "several keys: hermes, laptop" in " ".join(reconcile(calls)["notes"])
    assert sum(map(abs, by_kind(reconcile(calls, "--key", "Hermes")).values())) < 1e-4
    assert (
        "Choose from: hermes, laptop"
        in lens("reconcile", tmp_path / "openrouter.csv", "--key", "x").stderr
    )


def test_what_an_export_lacks_is_unknown(fill, reconcile):
    calls = fill("anthropic")
    counted = reconcile(calls[:-1], writers=[exports.anthropic_usage])
    assert counted["statement"]["usd"] is None
    assert [(it["kind"], it["usd"]) for it in counted["causes"]] == [("not_in_statement", None)]
    noisy = [call._replace(usd=call.usd * (1.2 + call.at // DAY % 10 / 5)) for call in calls]
    priced = reconcile(noisy, writers=[exports.anthropic_cost])
    assert priced["statement"]["tokens"] is None and by_kind(priced).keys() == {"unexplained"}
    two_days = calls[:3] + noisy[3:6]
    assert by_kind(reconcile(two_days, writers=[exports.anthropic_cost])).keys() == {"unexplained"}


def test_days_are_those_of_the_statements_zone(home, fill, reconcile):
    calls = fill("deepseek")
    home.sql("UPDATE messages SET timestamp = timestamp + 6 * 3600")  # past midnight in China
    found = reconcile(
        [it._replace(at=it.at + 6 * 3600) for it in calls], writers=[exports.deepseek]
    )
    assert found["zone"] == "UTC+08:00" and found["by_day"][-1]["name"] == "2026-12-20"
    assert sum(map(abs, by_kind(found).values())) < 1e-6


def test_the_real_prices_can_be_saved(home, fill, reconcile, lens):
    calls = fill()
    home.sql("UPDATE sessions SET estimated_cost_usd = NULL, cost_status = NULL")
    stated = [call._replace(usd=2 * call.usd) for call in calls]
    offered = reconcile(stated)
    assert offered["prices"][OPUS] == {
        "input": 12.5,
        "output": 50,
        "cache_read": 1,
        "cache_write": None,
    }
    assert not offered["saved"] and lens.json("price")["prices"] == {}
    assert reconcile(stated, "--save-prices")["saved"]
    after = reconcile(stated)
    assert after["ours"]["usd"] == pytest.approx(usd(stated)) and after["prices"] == {}


@pytest.mark.parametrize("writer", [exports.openrouter, exports.anthropic_usage])
def test_overlapping_exports_count_once(fill, lens, tmp_path, writer):
    calls = sorted(fill("openrouter" if writer is exports.openrouter else "anthropic"))
    whole, first, second = (
        write(tmp_path / f"{name}.csv", writer(part))
        for name, part in (("whole", calls), ("first", calls[:17]), ("second", calls[6:]))
    )
    pasted = tmp_path / "pasted.csv"
    pasted.write_bytes(first.read_bytes() + second.read_bytes())
    clean = lens.json("reconcile", whole)
    for files in ([first, second], [whole, whole], [pasted]):
        assert lens.json("reconcile", *files) | {"warnings": []} == clean


def respelled(rows, column, spell):
    return [row | {column: spell(row[column])} for row in rows]


def dated(pattern):
    def spell(text):
        return datetime.fromisoformat(text).strftime(pattern)

    return lambda rows: respelled(rows, "created_at", spell)


RESAVED = {
    "upper case and reversed": lambda rows: [
        {name.upper().replace("_", " "): row[name] for name in reversed(row)} for row in rows
    ],
    "decimal commas": lambda rows: respelled(rows, "cost_total", lambda it: it.replace(".", ",")),
    "dollar signs": lambda rows: respelled(rows, "cost_total", lambda it: f"${it}"),
    "thousands": lambda rows: respelled(rows, "tokens_prompt", lambda it: f"{it:,}"),
    "German thousands": lambda rows: respelled(
        rows, "tokens_prompt", lambda it: f"{it:,}".replace(",", ".")
    ),
    "German dates": dated("%d.%m.%Y %H:%M"),
    "American dates": dated("%m/%d/%y %I:%M %p"),
    "British dates": dated("%d/%m/%Y %H:%M"),
    "named months": dated("%d-%b-%Y"),
}


@pytest.mark.parametrize("change", RESAVED)
def test_a_file_from_a_spreadsheet_gives_the_same(fill, lens, tmp_path, change):
    rows = exports.openrouter(sorted(fill()))
    clean = lens.json("reconcile", write(tmp_path / "clean.csv", rows))
    path = write(tmp_path / "saved.csv", RESAVED[change](rows), delimiter=";")
    path.write_bytes(b"\xef\xbb\xbfMy activity;;\r\n;;\r\n" + path.read_bytes() + b";;\r\n\r\n")
    assert lens.json("reconcile", path) == clean


ONE = [TrueCall(NOW - 15 * DAY, OPUS, 1, 0, 0, 1, 1.234)]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([{"a": 1, "b": 2}], "OpenRouter's activity, Anthropic's usage"),
        (
            [{k: v for k, v in exports.openrouter(ONE)[0].items() if k != "cost_total"}],
            "lacks cost_total",
        ),
        (exports.deepseek(ONE, "CNY"), "in 'CNY'"),
        (respelled(exports.openrouter(ONE), "cost_total", lambda _: "1,23 €"), "in €"),
        (respelled(exports.openrouter(ONE), "cost_total", lambda _: "1,234"), "1.234 or 1234"),
        (dated("%d/%m/%Y")(exports.openrouter(ONE)), "the day or the month first"),
        (dated("%M:%S.0")(exports.openrouter(ONE)), "line 2: '00:00.0' is not a date"),
    ],
)
def test_what_cannot_be_told_is_refused_with_its_cause(home, lens, tmp_path, rows, said):
    result = lens("reconcile", write(tmp_path / "export.csv", rows))
    assert result.exit_code == 1 and said in result.stderr


def test_a_bad_row_is_skipped_and_too_many_are_refused(fill, lens, tmp_path, monkeypatch):
    rows = exports.openrouter(fill())
    rows[3]["tokens_prompt"] = "many"
    rows[4]["cost_total"], rows[5]["cost_total"] = "#DIV/0!", ""
    path = write(tmp_path / "export.csv", rows)
    found = lens.json("reconcile", path)
    assert found["statement"]["calls"] == len(rows) - 2
    assert "blank in 1 row" in found["warnings"][1]
    assert "line 5: 'many' is not a number" in found["warnings"][0]
    monkeypatch.setattr(reading, "MOST_ROWS", 10)
    assert "over 10 rows" in lens("reconcile", path).stderr


RECORDED = {
    **{f"homes/{name}": [exports.openrouter] for name in ("v0.13", "v0.16", "v0.19", "schema31")},
    "routes/anthropic-1h": [exports.anthropic_usage, exports.anthropic_cost],
    "routes/codex": [exports.openai_usage],
    "routes/deepseek": [exports.deepseek],
}


@pytest.mark.parametrize("name", RECORDED)
def test_a_recorded_home_reconciles_with_its_truth(shared, reconcile, tmp_path, name):
    shutil.copytree(shared / name / "home", tmp_path / "home", copy_function=shutil.copyfile)
    calls = []
    for call in map(json.loads, (shared / name / "truth.jsonl").read_text().splitlines()):
        if call["status"] == 200:
            read, written = call["cached_tokens"], call["cache_write_tokens"]
            counts = (
                call["prompt_tokens"] - read - written,
                read,
                written,
                call["completion_tokens"],
            )
            calls.append(TrueCall(call["ts"], call["model"], *counts, call["cost_usd"] or 0))
    options = ["--provider", "openai-codex"] if "codex" in name else []
    found = reconcile(calls, *options, writers=RECORDED[name])
    figure = "tokens" if options else "usd"
    stated, kinds = found["statement"][figure], by_kind(found, figure)
    unexplained = sum(abs(it[figure]) for it in found["causes"] if it["kind"] == "unexplained")
    assert unexplained < 0.02 * stated and sum(map(abs, kinds.values())) < 0.1 * stated


counts = st.integers(0, 10**7)
usages = st.builds(Usage, input=counts, cache_read=counts, output=counts, nano=st.none() | counts)
days = st.integers(0, 5).map(lambda number: date(2026, 12, 1) + timedelta(number))


@given(
    st.dictionaries(days, usages),
    st.dictionaries(days, st.builds(Ours, st.builds(Sum, usages), counts, counts)),
    st.sampled_from([(True, True), (True, False), (False, True)]),
)
def test_the_causes_always_sum(theirs, ours, has):
    gap = sum(theirs.values(), Usage()) - sum((own.usage for own in ours.values()), Usage())
    shares = shares_of(theirs, ours, *has)
    assert sum(it.tokens for it in shares) == pytest.approx(gap.tokens if has[0] else 0, abs=0.4)
    assert sum(it.nano for it in shares) == pytest.approx((gap.nano or 0) if has[1] else 0, abs=0.4)
