"""Each step of the loop has something to show on the demo, whenever it is run."""

import json
import time

import pytest

from hermes_lens.data.demo import demo_home
from hermes_lens.data.demo.statement import MARKUP, OTHER_KEY
from hermes_lens.data.lens import Lens
from hermes_lens.data.whatif import sampling
from tests.explorer.driver import drive, explorer


@pytest.mark.parametrize(
    ("now", "zone"),
    [
        ("2027-03-01T00:05:00Z", "UTC"),
        ("2027-11-09T07:55:00Z", "America/Los_Angeles"),  # just after the clocks went back
        ("2028-07-15T03:00:00Z", "Pacific/Auckland"),
    ],
)
def test_it_has_a_jump_a_plan_a_runaway_and_a_statement(monkeypatch, lens, now, zone):
    monkeypatch.setenv("HERMES_LENS_NOW", now)
    monkeypatch.setenv("TZ", zone)
    getattr(time, "tzset", lambda: None)()
    with demo_home():
        compared, plan = lens.json("compare"), lens.json("plan")
        trial, statement = lens.json("guard", "try"), lens.json("reconcile")
        own = lens.json("reconcile", "--key", "hermes")
        [subscription] = lens.json("quota")["plans"]

    first, rise = compared["drivers"][0], compared["after"]["usd"] - compared["before"]["usd"]
    assert (first["name"], first["kind"]) == ("inbox check", "volume")
    assert rise / 2 < first["usd"] < rise
    assert 3 <= len(plan["steps"]) <= 6
    assert trial["proposed"] and sum(s["session"].startswith("cron_") for s in trial["stops"]) >= 2

    price, unseen = (cause for cause in statement["causes"] if abs(cause["usd"]) > 0.5)
    assert (price["kind"], unseen["kind"]) == ("price", "not_in_home")
    opus = next(row for row in statement["by_model"] if row["name"] == price["name"])
    assert price["usd"] == pytest.approx(opus["ours"]["usd"] * (MARKUP - 1), rel=0.05)
    assert OTHER_KEY in " ".join(statement["notes"])
    assert [cause["kind"] for cause in own["causes"] if abs(cause["usd"]) > 0.5] == ["price"]
    assert all(window["now"]["tokens"] for window in subscription["windows"])


def test_a_kept_demo_is_cut_checked_and_undone(tmp_path, monkeypatch, lens):
    folder = tmp_path / "my demo"
    assert f"--home '{folder}'" in lens("demo", folder).stdout
    config = (folder / "config.yaml").read_bytes()
    before = lens.json("report", "--home", folder)["totals"]
    monkeypatch.setenv("HERMES_LENS_NOW", "2031-01-01T00:00:00Z")
    assert lens.json("report", "--home", folder)["totals"] == before

    assert "hermes-lens undo 1 --home" in lens("plan", "--yes", "--home", folder).stdout
    lens.json("demo", folder, "--add-week")
    [check] = lens.json("plan", "--home", folder)["tracked"]
    assert check["predicted"] > 0.3
    assert check["observed"] == pytest.approx(check["predicted"], abs=0.1)
    week = lens.json("compare", "--since", "7d", "--home", folder)
    assert week["after"]["usd"] < week["before"]["usd"] / 2

    assert lens.json("undo", "--yes", "--home", folder)["applied"]
    assert (folder / "config.yaml").read_bytes() == config
    jobs = json.loads((folder / "cron/jobs.json").read_text())["jobs"]
    assert jobs[0]["schedule"]["minutes"] == 30
    assert list(tmp_path.iterdir()) == [folder]


async def test_an_open_explorer_follows_an_added_week(tmp_path, lens):
    Lens.write_demo(folder := tmp_path / "demo")
    with Lens.demo(folder) as demo:
        app = explorer(demo.home)
        app.demo = True
        async with drive(app) as ui:
            Lens.add_demo_week(folder)
            week_later = lens.json("report", "--home", folder)["totals"]["usd"]
            await ui.until(f"${week_later:.2f}")


def test_a_step_for_one_job_is_not_lost_in_the_noise_of_a_sample(monkeypatch):
    with Lens.demo() as demo:
        chosen = [finding for finding in demo.findings() if finding.settings]
        chosen.sort(key=lambda finding: finding.job is not None)
        sampled = demo.planner().plan_of(chosen)
        assert any("sampled" in each for each in sampled.answer.assumptions)
        monkeypatch.setattr(sampling, "_ALL_UP_TO", 10**9)
        Lens.forget_findings()
        exact = demo.planner().plan_of(chosen)
    assert [step.saving.usd for step in sampled.steps] == pytest.approx(
        [step.saving.usd for step in exact.steps], rel=0.05
    )


def test_it_writes_into_nothing_but_an_empty_folder_or_a_demo(home, lens, tmp_path):
    home.session().user().answer()
    stored = home.store.read_bytes()
    for words, why in [
        ([home.path], "not an empty folder"),
        ([home.store], "not an empty folder"),
        ([home.path / "profiles" / "new"], "for a profile"),
        ([home.path, "--add-week"], "holds no demo"),
        ([tmp_path / "new", "--read-only"], "--read-only"),
    ]:
        result = lens("demo", *words)
        assert result.exit_code == 1 and why in result.stderr
    assert home.store.read_bytes() == stored and not (tmp_path / "new").exists()


def test_only_the_demo_brings_a_statement(home, lens):
    home.session().user().answer()
    assert Lens.open().demo_statement() is None
    result = lens("reconcile")
    assert result.exit_code == 2 and "--demo reconcile" in result.stderr
