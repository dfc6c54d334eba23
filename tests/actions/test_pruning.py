"""A close never brings a session's deletion nearer than the user was told."""

from datetime import date

import pytest

from hermes_lens.data.actions.engine import apply
from hermes_lens.data.actions.session import close_sessions
from hermes_lens.data.hermes.lifecycle import open_sessions

from ..homes import DAY, NOW, HomeBuilder

ON = "sessions: {auto_prune: true}"


@pytest.fixture(autouse=True)
def managed(isolated, tmp_path, monkeypatch):
    folder = tmp_path / "managed"
    folder.mkdir()
    monkeypatch.setenv("HERMES_MANAGED_DIR", str(folder))
    return folder / "config.yaml"


@pytest.fixture
def idle(tmp_path):
    """`idle(30)` is a home of schema 30 with a session that has been idle for 100 days."""

    def build(schema, config=None, days=100):
        home = HomeBuilder(tmp_path / "home", schema)
        home.session("s", at=NOW - days * DAY).user()
        if config is not None:
            home.write("config.yaml", config)
        return home

    return build


def plan(home, named=False):
    profiles = home.open().profiles
    return close_sessions(profiles, open_sessions(profiles, 48, []), 48, lambda *_: named)


def ended_at(home):
    return home.sql("SELECT ended_at FROM sessions WHERE id = 's'")[0][0]


def day(days_from_now):
    return str(date.fromtimestamp(NOW + days_from_now * DAY))


@pytest.mark.parametrize("schema", range(23, 36))
def test_after_the_releases_a_close_is_dated_now(idle, lens, schema):
    home = idle(schema)
    notes = " ".join(lens.json("clean", "sessions", "--yes")["notes"])
    assert ended_at(home) == NOW
    assert (f"1 of these from {day(90)}" in notes) == (schema >= 28)
    assert ("newer than any" in notes) == (schema > 33)


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE schema_version",
        "DELETE FROM schema_version",
        "ALTER TABLE schema_version RENAME version TO other",
        *(f"UPDATE schema_version SET version = {v}" for v in ("'x'", "NULL", "x'00'", -1, 0, 1.5)),
    ],
)
@pytest.mark.parametrize("schema", [22, 31])
def test_a_store_of_unknown_version_may_be_pruned_by_default(idle, lens, schema, statement):
    home = idle(schema)
    home.sql(statement)
    notes = " ".join(lens.json("clean", "sessions", "--yes")["notes"])
    assert ended_at(home) == NOW
    assert day(90) in notes and "schema_version cannot be read" in notes


@pytest.mark.parametrize("stated", [11, 22, 26])
def test_columns_outrank_a_version_that_lags(idle, lens, stated):
    home = idle(31)
    home.sql("UPDATE schema_version SET version = ?", stated)
    assert day(90) in lens.json("clean", "sessions", "--yes")["notes"][0]
    assert ended_at(home) == NOW


def test_a_profile_that_the_updated_hermes_has_not_opened_yet(tmp_path, lens):
    HomeBuilder(tmp_path / "home", 31)
    unused = HomeBuilder(tmp_path / "home" / "profiles" / "unused", 22)
    unused.session("s", at=NOW - 100 * DAY).user()
    assert day(90) in lens.json("clean", "sessions", "--profile", "unused", "--yes")["notes"][0]
    assert ended_at(unused) == NOW


@pytest.mark.parametrize(("version", "now", "told"), [(33, False, 0), (39, True, 0), (46, True, 1)])
def test_a_config_shows_an_update_before_the_store_does(idle, lens, version, now, told):
    home = idle(22, f"_config_version: {version}")
    assert len(lens.json("clean", "sessions", "--yes")["notes"]) == told
    assert (ended_at(home) == NOW) == now


@pytest.mark.parametrize(
    ("schema", "config"),
    [
        *((schema, ON) for schema in (11, 14, 22, 23, 26, 28)),
        (22, 'sessions: {auto_prune: "false"}'),  # Hermes takes any text for true
        (22, "sessions:\n  auto_prune: ${PRUNE}"),
        (22, "\ufeffsessions:\r\n  auto_prune: Yes\r\n"),
        (22, "sessions: {auto_prune: true, retention_days: -1}"),
        (31, "sessions: {retention_days: 0}"),
        (31, "sessions: {retention_days: 0.5}"),
        (31, "sessions:\n  retention_days: ${NOT_SET_ANYWHERE}"),
        (22, "sessions: {broken"),
        (31, "sessions: {broken"),
        (31, "- a list"),
    ],
)
def test_what_hermes_could_delete_at_once_is_held_unless_named(idle, schema, config):
    home = idle(schema, config)
    unnamed, named = plan(home), plan(home, named=True)
    assert not unnamed.changes and "at its next start" in unnamed.held[0].why
    assert "may delete 1 of these at its next start" in named.notes[0]
    assert "at its next start" in named.changes[0].detail
    assert apply(home.open(), named, []).applied and ended_at(home)


def test_clean_says_why_it_holds_a_session_and_closes_it_by_name(idle, lens):
    home = idle(22, ON)
    (held,) = lens.json("clean", "sessions", "--chats", "--yes")["held"]
    assert "may delete it at its next start" in held["why"] and not ended_at(home)
    named = lens.json("clean", "sessions", "--only", "s", "--yes")
    assert "at its next start" in named["notes"][0] and ended_at(home)


def test_an_administrators_config_outranks_the_profiles(idle, managed):
    home = idle(31, "sessions: {auto_prune: false}")
    assert plan(home).notes == []
    managed.write_text("sessions: {auto_prune: true, retention_days: 7}")
    assert day(7) in plan(home).notes[0]


@pytest.mark.parametrize(("schema", "left"), [(22, 10), (26, 30), (29, 60), (31, 60)])
def test_the_date_is_counted_as_this_hermes_counts(tmp_path, schema, left):
    home = HomeBuilder(tmp_path / "home", schema)
    home.write("config.yaml", "sessions: {auto_prune: true, retention_days: '60'}")
    home.session("s", at=NOW - 50 * DAY).user().wait(20 * DAY).user()
    planned = plan(home)
    assert f"from {day(left)}" in planned.notes[0]
    assert f"from {day(left)}" in planned.changes[0].detail


def test_the_days_may_stand_in_a_variable(idle):
    home = idle(31, "sessions:\n  retention_days: ${DAYS_KEPT}")
    home.write(".env", "DAYS_KEPT=14")
    assert day(14) in plan(home).notes[0]


def test_a_touch_does_not_keep_a_session_at_schema_26(idle):
    home = idle(26, ON)
    home.sql("ALTER TABLE sessions ADD last_activity_at REAL")
    home.sql("UPDATE sessions SET last_activity_at = ?", NOW - 5 * DAY)
    assert not plan(home).changes


def test_only_the_endangered_sessions_are_held(idle):
    home = idle(22, ON)
    for days in (10, 20):
        home.session(f"{days} days", at=NOW - days * DAY).user()
    planned = plan(home)
    assert (planned.title, [held.target for held in planned.held]) == (
        "Close 2 stale sessions",
        ["s"],
    )
    assert f"2 of these on dates from {day(70)} to {day(80)}" in planned.notes[0]


@pytest.mark.parametrize("config", ["{auto_prune: off}", "{retention_days: 99999999999}"])
def test_nothing_is_said_where_nothing_is_pruned(idle, config):
    planned = plan(idle(31, f"sessions: {config}"))
    assert planned.changes and not planned.notes


def test_an_empty_tui_session_is_held_until_hermes_has_swept_its_ghosts(home):
    home.session("s", at=NOW - 9 * DAY, source="tui")
    home.sql("CREATE TABLE state_meta (key TEXT, value TEXT)")
    assert not plan(home).changes
    home.insert("state_meta", key="ghost_session_prune_v1", value="1")
    assert plan(home).changes


@pytest.mark.parametrize(
    ("schema", "meanwhile", "closes"),
    [
        (22, lambda home: home.write("config.yaml", ON), False),
        (22, lambda home: home.sql("UPDATE schema_version SET version = 30"), False),
        (31, lambda home: home.write("config.yaml", "sessions: {retention_days: 30}"), False),
        (31, lambda home: home.write("config.yaml", "{broken"), False),
        (31, lambda home: home.write("config.yaml", "sessions: {retention_days: 365}"), True),
        (31, lambda home: home.write("config.yaml", "sessions: {auto_prune: false}"), True),
    ],
)
def test_the_date_is_checked_again_at_the_write(idle, schema, meanwhile, closes):
    home = idle(schema)
    planned = plan(home)
    meanwhile(home)
    outcome = apply(home.open(), planned, [])
    assert outcome.applied == bool(ended_at(home)) == closes
    assert closes or "sooner than the preview said" in outcome.held[0].why
