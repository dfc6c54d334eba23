"""`plan`: its figures, its one action, and what it observes afterwards."""

from datetime import UTC, datetime

import pytest
from pytest import approx

from hermes_lens.data.lens import Lens
from hermes_lens.data.planning.applied import plans_file
from hermes_lens.data.results import LensError

from ..explorer.driver import LARGE, explore
from ..homes import DAY, HOUR, NOW, HomeBuilder
from .conftest import CONFIG, fill


def files(home):
    return {
        path: path.read_bytes()
        for path in home.path.rglob("*")
        if path.suffix in (".yaml", ".json")
    }


def settings_of(plan):
    return [setting for step in plan["steps"] for setting in step["settings"]]


@pytest.mark.parametrize("target", [(), ("--target", "30%"), ("--target", "$1.90")])
def test_the_steps_sum_to_one_what_if_and_looking_writes_nothing(home, lens, target):
    before, plan = files(home), lens.json("plan", *target)
    whole = lens.json("whatif", *settings_of(plan))
    assert plan["reached"] and plan["steps"] and not plan["applied"]
    assert (plan["before"], plan["after"]) == (whole["before"], whole["after"])
    assert sum(step["usd"] for step in plan["steps"]) == approx(whole["saving"]["usd"])
    assert sum(step["tokens"] for step in plan["steps"]) == whole["saving"]["tokens"]
    assert files(home) == before


def test_a_small_target_takes_one_safe_step(home, lens):
    (step,) = lens.json("plan", "--target", "10%")["steps"]
    assert step["risk"] == "low" and step["risk_note"] in lens("plan", "--target", "10%").stdout


def test_a_target_out_of_reach_is_said_to_be(home, lens):
    plan = lens.json("plan", "--target", "85%", "--risk", "low")
    assert not plan["reached"] and {step["risk"] for step in plan["steps"]} == {"low"}
    said = " ".join(lens("plan", "--target", "85%", "--risk", "low").stdout.split())
    assert "85% is out of reach" in said and "`--risk medium` also allows" in said
    assert not lens.json("plan", "--risk", "none")["steps"]
    boldest = lens.json("plan", "--target", "85%", "--risk", "high")
    assert boldest["reached"] and any("model.default" in it for it in settings_of(boldest))


@pytest.mark.parametrize("target", ["30", "0%", "101%", "$0", "-5%", "half", "", "nan%", "$1e9"])
def test_a_bad_target_is_wrong_usage(home, lens, target):
    result = lens("plan", f"--target={target}")
    assert result.exit_code == 2 and "such as 30%" in result.stderr


@pytest.mark.parametrize(
    ("route", "measure"),
    [
        ("billing_provider = 'openai-codex', model = 'gpt-5.5'", "list_value"),
        ("model = 'x'", "tokens"),
    ],
)
def test_it_works_in_the_users_measure(home, lens, route, measure):
    home.sql(f"UPDATE sessions SET {route}, estimated_cost_usd = 0, cost_status = 'unknown'")
    plan = lens.json("plan", "--target", "40%")
    assert (plan["measure"], plan["reached"]) == (measure, True) and plan["saving"]["share"] >= 0.4
    assert lens("plan", "--target", "$0.50").exit_code == (2 if measure == "tokens" else 0)


def test_an_empty_home_has_nothing_to_cut(tmp_path, lens):
    empty = HomeBuilder(tmp_path / "empty").path
    assert not lens.json("plan", "--home", empty, "--target", "30%", "--yes")["reached"]
    assert "nothing to cut" in lens("plan", "--home", empty).stdout


def test_it_is_one_action_with_one_undo_and_is_not_offered_again(home, lens):
    before, plan = files(home), lens.json("plan", "--yes")
    assert plan["applied"] and len(plan["steps"]) > 2 and len(lens.json("history")["actions"]) == 1
    assert "# mine" in (home.path / "config.yaml").read_text()
    assert not lens.json("plan")["steps"]
    lens.json("undo", "--yes")
    again = lens.json("plan")
    assert files(home) == before and (again["steps"], again["tracked"]) == (plan["steps"], [])


def test_any_edit_of_the_config_since_the_preview_stops_all_of_it(home):
    lens = Lens.open()
    plan = lens.plan_steps(lens.saving_plan())
    home.write("config.yaml", f"{CONFIG}timezone: UTC\n")
    before = files(home)
    with pytest.raises(LensError, match="changed since the preview"):
        lens.apply(plan)
    assert files(home) == before and not lens.history()


def test_a_step_keeps_to_its_profile(home, lens):
    work = fill(home.profile("work"))
    work.session(at=NOW - HOUR).user().tool("mcp__crm__find", "{}").answer()
    plan = lens.json("plan", "--yes", "--dry-run")
    assert "profiles.default.mcp_servers.crm.enabled=false" in settings_of(plan)
    assert lens.json("whatif", *settings_of(plan))["after"] == plan["after"]
    lens.json("plan", "--yes")
    assert ["enabled: false" in (it.path / "config.yaml").read_text() for it in (home, work)] == [
        True,
        False,
    ]
    assert lens("whatif", "profiles.none.model.default=x").exit_code == 2


def later(home, monkeypatch, every, overhead, days=8):
    """The job goes on, and a few chats are held."""
    for number in range(1, round(days * DAY / every)):
        at = NOW + number * every
        id = f"cron_job1_{datetime.fromtimestamp(at, UTC):%Y%m%d_%H%M%S}"
        home.session(id, at=at, source="cron", overhead=overhead).user("Look.").answer("[SILENT]")
    monkeypatch.setenv("HERMES_LENS_NOW", datetime.fromtimestamp(NOW + days * DAY, UTC).isoformat())


def tracked_job(lens):
    (tracked,) = lens.json("plan")["tracked"]
    return tracked, next(work for work in tracked["work"] if work["job"])


def test_what_was_predicted_is_observed_by_the_run(home, lens, monkeypatch):
    lens.json("plan", "--yes")
    tracked, job = tracked_job(lens)
    assert tracked["observed"] is None and job["predicted_runs"] == 0.25
    later(home, monkeypatch, DAY, job["predicted"]["tokens"] - 520)
    tracked, job = tracked_job(lens)
    assert tracked["observed"] == approx(tracked["predicted"], abs=0.01) and job["units_since"] == 7
    said = " ".join(lens("plan").stdout.split())
    assert "predicted -75%, observed -75%" in said and "and it has had 0." in said


@pytest.mark.parametrize(
    "lost", ["0", f"started_at < {NOW + 6 * DAY}", f"started_at > {NOW + DAY}"]
)
def test_neither_pruning_nor_a_quiet_week_is_a_saving(home, lens, monkeypatch, lost):
    lens.json("plan", "--yes")
    later(home, monkeypatch, 6 * HOUR, 5000)  # as if Hermes had ignored it all
    home.sql(f"DELETE FROM sessions WHERE {lost}")
    assert tracked_job(lens)[0]["observed"] == approx(0, abs=0.01)


def test_a_damaged_record_of_plans_is_named_and_never_written_over(home, lens):
    lens.json("plan", "--target", "10%", "--yes")
    path = plans_file(home.open())
    path.write_text("{")
    plan = lens.json("plan", "--yes")
    assert plan["applied"] and path.read_text() == "{"
    assert any("not tracked" in warning for warning in plan["warnings"])


async def test_the_explorer_ticks_replays_applies_and_undoes(home, lens):
    before, plan = files(home), lens.json("plan")
    rest = [setting for step in plan["steps"][1:] for setting in step["settings"]]
    after = lens.json("whatif", *rest)["after"]["usd"]
    async with explore(home.open(), LARGE) as ui:
        assert f"{len(plan['steps'])} changes save ~${plan['saving']['usd']:.2f}" in ui.text
        await ui.press("6")
        assert (
            f"to ~${plan['after']['usd']:.2f}" in ui.text
            and plan["steps"][0]["change"] in ui.cursor
        )
        await ui.press("space")
        assert f"to ~${after:.2f}" in ui.text
        await ui.pilot.press("A")
        await ui.until("+++ config.yaml")
        assert f"1. {plan['steps'][1]['change']}" in ui.text
        await ui.press("y")
        (action,) = lens.json("history")["actions"]
        assert action["title"] == f"A plan of {len(plan['steps']) - 1} steps"
        assert "too early to tell" in ui.text
        await ui.press("c")
        assert "Too early to check" in ui.text
        await ui.press("escape", "1")
        await ui.until("Your plan: too early to tell")
        await ui.press("6")
        await ui.pilot.press("z")
        await ui.until("Undo action 1")
        await ui.press("y")
    assert files(home) == before


async def test_one_step_can_be_applied_alone(home, lens):
    second = lens.json("plan")["steps"][1]["finding"]
    async with explore(home.open(), LARGE) as ui:
        await ui.press("6", "down", "full_stop")
        assert "Apply all ticked steps" in ui.text and "Apply only this step" in ui.text
        await ui.press("O")
        await ui.dialog("1 change")
        await ui.press("y")
    assert [it["id"] for it in lens.json("findings")["tracked"]] == [second]


async def test_the_explorer_takes_a_target_and_shows_what_is_held_back(home):
    async with explore(home.open(), LARGE) as ui:
        await ui.press("6", "t", *"half", "enter")
        assert "is not a target" in ui.text
        await ui.press(*["backspace"] * 4, *"99", "percent_sign", "enter")
        assert "short of 99%" in ui.text and "far cheaper" not in ui.text
        await ui.press("H")
        assert "far cheaper" in ui.text
