from ..explorer.driver import LARGE, explore
from ..homes import DAY, NOW
from .test_ledger import recorded_session


async def test_a_banner_says_that_hermes_needs_a_restart_until_it_records(recorder, home):
    home.session().user().answer()
    async with explore(home.open()) as ui:
        await ui.press("ctrl+r")
        assert "installed but not recording" in ui.lines[1]
        recorder.call()
        await ui.press("ctrl+r")
        assert "not recording" not in ui.text and "Overview" in ui.lines[1]


async def test_backfilled_days_are_hatched_beside_recorded_ones(home):
    recorded_session(home, "old", NOW - DAY, from_call=4)
    async with explore(home.open(), LARGE) as ui:
        assert "╱" not in ui.text
    recorded_session(home, "new", NOW - 600)
    async with explore(home.open(), LARGE) as ui:
        top = next(line for line in ui.lines if "╱" in line)
        assert "100% recorded" in ui.text
        assert top.rstrip("╱ ") == top and top.count("╱") > 1  # today's column is solid
