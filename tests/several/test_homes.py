"""Several homes give the sum of what each gives alone, and each keeps what is its own."""

import json
import os
import shutil
import threading
from pathlib import Path

import pytest

from hermes_lens.data import paths
from hermes_lens.data.hermes import places
from hermes_lens.data.hermes.places import Place, named
from hermes_lens.data.lens import Lens
from hermes_lens.data.results import NeedsOneHome

from ..archive.test_archive import delete_cache
from ..archive.test_sessions import chat, prune
from ..homes import DAY, NOW, HomeBuilder, words
from .conftest import JOB, options, write_settings


def by_name(rows, key="tokens"):
    return {row["name"]: row[key] for row in rows}


def copy_of(home, target):
    """Its store alone, as `sqlite3 .backup` leaves it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    home.sql("VACUUM INTO ?", str(target))
    return target


def test_each_row_is_that_home_alone_and_all_lists_sum_to_the_totals(report, laptop, vps):
    both = report(laptop, vps)
    alone = {"laptop": report(laptop), "vps": report(vps)}
    for key in ("tokens", "calls", "usd"):
        assert by_name(both["by_home"], key) == {n: it["totals"][key] for n, it in alone.items()}
    for key in (key for key in both if key.startswith("by_") or key == "categories"):
        assert sum(by_name(both[key]).values()) == both["totals"]["tokens"], key
    assert by_name(both["by_profile"]).keys() == {"laptop/default", "vps/default", "vps/work"}
    assert both["totals"]["sessions"] == 6 and not both["warnings"]
    assert both["homes"][1] == {"name": "vps", "path": str(vps.path), "error": None}
    assert "by_home" not in alone["vps"]


def test_the_option_is_gathered_from_both_sides_and_every_format_has_the_homes(lens, laptop, vps):
    words = ["--home", laptop.path, "report", "--home", vps.path]
    assert "By home\nname" in lens(*words).stdout
    assert "\nBy home,laptop," in lens(*words, "--csv").stdout
    assert "### By home" in lens(*words, "--markdown").stdout
    assert "By home" not in lens("report", *options(vps)).stdout


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (["/home/ann/.hermes", "/home/bo/.hermes"], ["ann", "bo"]),
        (["/srv/a/data", "/srv/b/data", "/mnt/My VPS"], ["a-data", "b-data", "my-vps"]),
        (["/b/old.db", "/b/state.db", "/b/profiles/x"], ["old.db", "b", "x"]),
        (["/a/.hermes", "/a/hermes", "/"], ["a-1", "a-2", "home"]),
    ],
)
def test_names_are_distinct_and_readable(given, names):
    assert list(named(Place(Path(path)) for path in given)) == names


def test_a_name_of_the_users_own_wins():
    given = [Place(Path("/x/vps")), Place(Path("/y"), "VPS"), Place(Path("/z"), "vps")]
    assert list(named(given)) == ["x-vps", "vps", "vps-1"]


def test_one_home_counts_once_however_it_is_named(lens, report, tokens, vps, tmp_path):
    (link := tmp_path / "link").symlink_to(vps.path)
    for again in (vps, link, vps.store, vps.path / "profiles" / "work"):
        found = report(again, vps)
        assert by_name(found["by_home"]) == {"vps": tokens(vps)}
        assert lens("clean", "--dry-run", *options(again, vps)).exit_code == 0


@pytest.mark.parametrize("where", ["backup/state.db", "backup/old.db", "vps/.hermes/old.db"])
def test_a_copy_counts_each_session_once_before_and_after_pruning(
    report, tokens, vps, tmp_path, where
):
    vps.write("config.yaml", "model: x")
    growing = vps.session("growing", at=NOW - DAY + 0.5).user().answer()
    copy = copy_of(vps, tmp_path / where)
    growing.user().answer()
    whole = tokens(vps)
    assert by_name(report(copy, vps)["by_home"]) == {"vps": whole}
    prune(vps)
    assert by_name(report(copy, vps)["by_home"]) == {"vps": whole}
    delete_cache()
    assert tokens(copy, vps) == tokens(vps) == whole


def test_a_copy_that_went_further_than_what_was_pruned_counts_instead(tokens, laptop, tmp_path):
    copy = HomeBuilder(copy_of(laptop, tmp_path / "copy" / "state.db").parent)
    copy.sql("UPDATE sessions SET output_tokens = output_tokens + 50 WHERE id = 'same'")
    before = tokens(laptop)
    prune(laptop)
    assert tokens(laptop, copy) == tokens(laptop, copy.store) == before + 50


def test_a_shared_session_stays_in_the_archive_of_both_homes(tokens, laptop, tmp_path):
    twin = HomeBuilder(copy_of(laptop, tmp_path / "twin" / "state.db").parent)
    whole = tokens(laptop, twin)
    prune(twin)
    prune(laptop)
    assert [tokens(twin), tokens(laptop), tokens(laptop, twin)] == [whole] * 3


def test_sessions_that_only_look_alike_both_count_at_every_refresh(tokens, tmp_path):
    homes = [HomeBuilder(tmp_path / name) for name in ("one", "two")]
    for home in homes:
        home.session("s").user(f"Hello {home.path.name}").answer().end()
    assert tokens(*homes) == 2 * tokens(homes[0])
    delete_cache()
    assert tokens(*homes) == 2 * tokens(homes[0])


def test_history_is_the_same_alone_and_together(report, tokens, laptop, vps):
    alone = tokens(laptop)
    prune(laptop)
    together = report(laptop, vps)
    assert together["totals"]["archived_tokens"] == alone
    prune(vps)
    delete_cache()
    assert tokens(vps) == by_name(together["by_home"])["vps"] == tokens(laptop, vps) - alone


def test_what_one_home_forgets_is_gone_among_several(lens, tokens, laptop, vps):
    tokens(laptop, vps)
    prune(laptop)
    tokens(laptop, vps)
    assert lens("forget", "--before", "all", "--yes", *options(laptop)).exit_code == 0
    assert tokens(laptop, vps) == tokens(vps)


def test_each_home_is_priced_by_its_own_lists(report, tmp_path):
    homes = [HomeBuilder(tmp_path / name) for name in ("cheap", "costly", "none")]
    for number, home in enumerate(homes, 1):
        chat(home, "s", days_ago=number, model="acme/new", billing_provider="openrouter")
        cost = {"input": number * 10, "output": number * 10}
        if home is not homes[2]:
            listing = {"openrouter": {"models": {"acme/new": {"cost": cost}}}}
            home.write("models_dev_cache.json", listing)
    costs = by_name(report(*homes)["by_home"], "usd")
    assert costs["costly"] == pytest.approx(2 * costs["cheap"]) and costs["none"] is None
    assert costs == {home.path.name: report(home)["totals"]["usd"] for home in homes}


def test_a_profile_is_chosen_in_one_home_or_in_all(lens, laptop, vps):
    def chosen(name):
        found = lens.json("sessions", "--profile", name, *options(laptop, vps))
        return sorted({row["profile"] for row in found["sessions"]})

    assert chosen("default") == ["laptop/default", "vps/default"]
    assert chosen("vps/default") == ["vps/default"]
    assert chosen("work") == chosen("vps/work") == ["vps/work"]
    wrong = lens("report", "--profile", "laptop/work", *options(laptop, vps))
    assert wrong.exit_code == 1 and "laptop/default, vps/default, vps/work" in wrong.stderr


def test_like_ids_stay_apart(lens, laptop, vps):
    both = options(laptop, vps)
    jobs = lens.json("cron", *both)["jobs"]
    assert sorted((job["profile"], job["id"], job["runs"]) for job in jobs) == [
        ("laptop/default", JOB, 1),
        ("vps/default", JOB, 1),
    ]
    for command in (["cron"], ["sessions"], ["search", "private"]):
        assert {"laptop/default", "vps/default"} <= set(lens(*command, *both).stdout.split())
    assert "laptop/default, vps/default. Choose one" in lens("analyze", "same", *both).stderr
    found = lens.json("analyze", "same", "--profile", "vps/default", *both)
    assert found["profile"] == "vps/default"


@pytest.mark.parametrize("profile", ["all", "default"])
def test_every_looking_command_answers(lens, laptop, vps, tmp_path, profile):
    commands = "sessions;sessions --stale;tools;tools read_file;skills;cron;search remark;quota"
    commands += ";budget;price;health;compare;plan;findings;analyze;audit;digest;metrics"
    commands += ";whatif tool_output.max_bytes=2000;recorder status"
    for command in commands.split(";"):
        given = options(laptop, vps, tmp_path / "gone")
        found = lens.json(*command.split(), "--profile", profile, *given)
        assert any("home gone cannot be read" in it for it in found["warnings"]), command


def break_home(home, how):
    if how == "missing":
        shutil.rmtree(home.path)
    elif how == "empty":
        shutil.rmtree(home.path)
        home.path.mkdir()
    elif how == "no store":
        home.store.unlink()
    elif how == "corrupt":
        home.store.write_bytes(b"not a database" * 100)
    elif os.name == "nt" or os.geteuid() == 0:
        pytest.skip("no folder is closed to this user")
    else:
        home.path.chmod(0)


@pytest.mark.parametrize("how", ["missing", "empty", "no store", "corrupt", "closed"])
def test_one_lost_home_is_a_warning_and_no_budget_looks_safe(lens, report, laptop, vps, how):
    whole = by_name(report(laptop, vps)["by_home"])
    break_home(laptop, how)
    try:
        found = report(laptop, vps)
        assert by_name(found["by_home"]) == {"vps": whole["vps"]}
        assert str(laptop.path) in found["warnings"][0] and found["homes"][0]["error"]
        assert "Left out, since it cannot be read: laptop" in lens(*options(laptop, vps)).stdout
        for limit in ("daily_usd: 99", "profile_limits: {other: {daily_usd: 99}}"):
            write_settings(limit)
            for more in ([], ["--quiet"], ["--profile", "default"]):
                result = lens("budget", *more, *options(laptop, vps))
                assert result.exit_code == 1 and "The budget cannot be checked" in result.stderr
        failed = lens("report", *options(laptop, vps.path / "nowhere"))
        assert failed.exit_code == 1 and not failed.stdout
        assert str(laptop.path) in failed.stderr and "nowhere" in failed.stderr
    finally:
        if how == "closed":
            laptop.path.chmod(0o700)


def test_a_dead_mount_is_waited_for_once_and_counts_when_it_is_back(monkeypatch, laptop, vps):
    alive, looks, look = threading.Event(), [], places._look

    def slowly(path):
        if path == laptop.path:
            looks.append(path)
            alive.wait()
        return look(path)

    monkeypatch.setattr(places, "_look", slowly)
    monkeypatch.setattr(places, "ANSWER_SECONDS", 1.0)
    try:
        opened = Lens.open([laptop.path, vps.path])
        assert [row.name for row in opened.group("home")] == ["vps"]
        assert "does not answer" in opened.warnings[0] and len(looks) == 1
    finally:
        alive.set()
    places._unanswered[laptop.path].result()
    assert {row.name for row in opened.group("home")} == {"laptop", "vps"}


def test_a_copy_does_not_take_the_archive_of_a_home_that_is_away(tokens, laptop, tmp_path):
    tokens(laptop)
    own = paths.home_dir(laptop.open().key)
    copy = shutil.copytree(laptop.path, tmp_path / "copy")
    shutil.rmtree(laptop.path)
    tokens(laptop, copy)
    assert (own / paths.ARCHIVE).exists()


def test_a_budget_covers_all_homes_and_a_profiles_limit_goes_by_its_name(lens, laptop, vps):
    both = options(laptop, vps)
    month = [lens.json("budget", *options(it))["month"]["tokens"] for it in (laptop, vps)]
    lens("budget", "set", "monthly", f"{sum(month) - 1} tokens", *both)
    assert [lens("budget", *it).exit_code for it in (options(vps), both)] == [0, 3]
    lens("budget", "clear", *both)
    refused = lens("budget", "set", "daily", "5", "--profile", "vps/default", *both)
    assert refused.exit_code == 1 and "--profile default" in refused.stderr
    lens("budget", "set", "daily", "1k", "--profile", "default", *both)
    limits = json.loads(lens("budget", "--json", *both).stdout)["limits"]
    assert {it["profile"]: it["over"] for it in limits} == {
        "laptop/default": False,
        "vps/default": True,
    }
    assert lens("budget", *options(vps)).exit_code == 3


@pytest.mark.parametrize(
    "command",
    [
        *("clean --yes", "plan --yes", "apply dup --yes", "undo --yes", "purge --yes", "history"),
        *("forget same --yes", "recorder install --yes", "skill install --yes", "rules"),
        *("guard set daily_usd=1 --yes", "guard status", "guard try", "digest install --yes"),
        *("lane list", "suggest --yes", "run-script --yes"),
    ],
)
def test_what_takes_one_home_says_so(lens, laptop, vps, command):
    def files():
        found = (path for home in (laptop, vps) for path in home.path.rglob("*"))
        return {it: it.read_bytes() for it in found if it.is_file() and "db-" not in it.name}

    before = files()
    result = lens(*command.split(), *options(laptop, vps))
    assert result.exit_code == 2 and "This takes one home" in result.stderr
    assert f"--home {vps.path}" in result.stderr and files() == before


def test_the_settings_name_the_homes_unless_an_option_does(lens, tokens, home, laptop, vps):
    chat(home, "at HERMES_HOME")
    write_settings(f"homes:\n  Mine: {laptop.path}\n  2026: ../vps/.hermes\n")
    assert by_name(lens.json("report")["by_home"]) == {"mine": tokens(laptop), "2026": tokens(vps)}
    assert "mine" in by_name(lens.json("report", *options(laptop, home))["by_home"])
    assert "by_home" not in lens.json("report", *options(vps))
    assert lens("clean", "--yes").exit_code == 2
    assert lens("clean", "--yes", *options(vps)).exit_code == 0
    write_settings(f"homes: [{vps.path}]")
    assert tokens() == tokens(vps) and lens("clean", "--yes").exit_code == 0
    write_settings("homes: [1, 2]")
    assert tokens() == tokens(home)
    assert "homes is ignored" in lens("budget").stderr and lens("budget").exit_code == 1


@pytest.fixture
def wasteful(laptop, vps):
    for number, home in enumerate((laptop, vps)):
        for day in range(1, 9):
            session = home.session(f"dup{day}", at=NOW - day * DAY + (number + 1) / 7).user()
            for _ in range(5):
                session.tool("read_file", words(9000), path="big.py")
            session.answer().end()
    return laptop, vps


def test_a_finding_is_dismissed_in_its_own_home_from_either_side(lens, wasteful):
    def dups(*homes):
        found = lens.json("findings", "--detectors", "dup", *options(*homes))["findings"]
        return sorted(finding["id"] for finding in found)

    laptop, vps = wasteful
    (id,) = dups(vps)
    assert dups(laptop, vps) == [f"{id}@laptop", f"{id}@vps"]
    assert lens("dismiss", f"{id}@vps", *options(laptop, vps)).exit_code == 0
    assert [dups(vps), dups(laptop), dups(laptop, vps)] == [[], [id], [f"{id}@laptop"]]
    lens("done", id, *options(laptop))
    assert dups(laptop, vps) == []
    assert lens("restore", f"{id}@laptop", *options(laptop, vps)).exit_code == 0
    assert dups(laptop) == [id]
    elsewhere = lens("apply", f"{id}@vps", "--yes", *options(laptop))
    assert elsewhere.exit_code == 1 and f"it is {id}." in elsewhere.stderr


def test_a_findings_command_applies_it_to_its_own_home(lens, recorded, laptop):
    real = recorded("v0.19")
    found = Lens.open([laptop.path, real]).findings()
    assert not any("home/default" in step for finding in found for step in finding.plan)
    finding = next(finding for finding in found if finding.settings)
    assert finding.plan[0] == f"Do this in the home home ({real})."
    done = lens.json(*finding.apply_command(()).split()[1:], "--yes")
    assert done["applied"] and done["changes"][0]["profile"] == "default"
    board = Lens.open([laptop.path, real]).board()
    assert {entry.id: entry.state for entry in board.entries}[finding.id] == "applied"


def test_the_library_takes_a_list_or_names_and_changes_nothing(laptop, vps):
    opened = Lens.open({"a": laptop.path, "b": str(vps.path)})
    assert [row.name for row in opened.report().groups["home"]] == ["b", "a"]
    assert opened.totals(home="a").tokens == Lens.open([laptop.path]).totals().tokens
    assert opened.totals(profile="default").sessions == 5
    with pytest.raises(NeedsOneHome):
        opened.apply(Lens.open(vps.path).plan_skill())
