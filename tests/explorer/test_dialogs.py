import pytest
from textual.app import App

from hermes_lens.data.results.changes import Change, Held, Plan
from hermes_lens.widgets.plan import ConfirmPlan
from hermes_lens.widgets.theme import DARK

from .driver import drive


class Note(Change, frozen=True, kw_only=True):
    @property
    def detail(self):
        return "-old [b]line\n+new \x1b[31mline"


def plan(changes=1):
    notes = [
        Note(profile="p", store="s", target=f"file{n}", why="it is [/odd") for n in range(changes)
    ]
    return Plan("Tidy [up]", notes, [Held("p", "chat", "a route names it")], ["Hermes is running."])


async def answer_to(dialog, *keys):
    app, answers = App(), []
    app.register_theme(DARK)
    app.theme = DARK.name
    async with drive(app) as ui:
        await app.push_screen(dialog, answers.append)
        await ui.pilot.pause()
        shown = ui.text
        await ui.press(*keys)
    return shown, answers


@pytest.mark.parametrize(
    ("keys", "confirmed"),
    [("enter", False), ("escape", False), ("n", False), ("y", True), ("tab enter", True)],
)
async def test_cancel_is_the_default(keys, confirmed):
    _, [answer] = await answer_to(ConfirmPlan(plan()), *keys.split())
    assert bool(answer) == confirmed


async def test_the_whole_plan_is_shown_as_text():
    shown, _ = await answer_to(ConfirmPlan(plan(), "Tidy"))
    for words in ("Tidy [up]", "p: file0  it is [/odd", "-old [b]line", "a route names", "running"):
        assert words in shown
    assert "\x1b" not in shown


async def test_the_buttons_stay_in_sight_under_a_long_plan():
    shown, _ = await answer_to(ConfirmPlan(plan(5000), "Tidy them"))
    assert "5,000 changes" in shown
    assert "Tidy them" in shown


@pytest.mark.parametrize(("changes", "refusal"), [(0, ""), (1, "This is read-only.")])
async def test_what_cannot_be_applied_cannot_be_confirmed(changes, refusal):
    dialog = ConfirmPlan(plan(changes), refusal=refusal)
    shown, answers = await answer_to(dialog, "y", "tab", "enter")
    assert answers == [False]
    assert (refusal or "Nothing to change") in shown
