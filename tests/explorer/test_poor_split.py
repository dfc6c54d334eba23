import pytest

from tests.homes import words

from .driver import explore


@pytest.mark.parametrize(
    ("keys", "shows_split"),
    [([], True), (["3"], True), (["4"], True), (["2"], False), (["2", "enter"], True)],
)
async def test_a_poor_split_is_named_on_the_screens_that_show_it(home, keys, shows_split):
    home.session().user().answer()
    chat = home.session("damaged").user(words(30_000)).tool("terminal", words(500)).answer()
    home.sql("DELETE FROM messages WHERE session_id = ? AND role = 'user'", chat.id)
    async with explore(home.open()) as ui:
        await ui.press(*keys)
        assert ("Unreliable breakdown" in ui.text and "recorder install" in ui.text) == shows_split


async def test_a_sound_split_is_passed_over_in_silence(shop):
    async with explore(shop.open()) as ui:
        assert "Unreliable breakdown" not in ui.text
