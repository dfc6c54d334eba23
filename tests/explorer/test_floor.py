import re

from .driver import explore


async def test_estimated_reviews_read_as_a_floor(home):
    chat = home.session()
    for _ in range(21):
        chat.user().answer()
    async with explore(home.open()) as ui:
        assert re.search(r"at least ~\$[\d.]+ more, unrecorded", ui.text)
        await ui.press("a", "t", "tab")
        assert re.search(r"≥~1\d\.\dk +≥~\$", ui.cursor)
