from hermes_lens.data.settings import save_settings
from hermes_lens.screens.registry import TABS

from ..explorer.driver import explore
from .replies import advice, scores

FINDINGS = str(list(TABS).index("Findings") + 1)


async def test_the_key_shows_the_question_and_sends_it_only_when_told(model, home):
    model.will(advice({}), scores(9))
    async with explore(home.open(), (120, 40)) as ui:
        await ui.press(FINDINGS, "M")
        await ui.until("You advise the owner")
        await ui.press("escape")
        assert not model.questions
        await ui.press("M")
        await ui.until("You advise the owner")
        await ui.press("y")
        await ui.until("Shorten the system prompt")
        assert "model-written" in ui.text


async def test_nothing_is_sent_while_locked_or_read_only(model, home):
    async with explore(home.open(), read_only=True) as ui:
        await ui.press(FINDINGS, "M")
        await ui.until("This is read-only")
        await ui.press("y")
    save_settings(min_sessions=11)
    async with explore(home.open()) as ui:
        await ui.press(FINDINGS, "M")
        assert any("unlock at 11" in note.message for note in ui.app._notifications)
    assert not model.questions
