"""The mouse does what the keys do."""

from .driver import LARGE, explore


async def test_a_right_click_opens_the_menu_of_that_row(shop):
    async with explore(shop.open()) as ui:
        await ui.click("Review a patch", button=3)
        await ui.click("Copy the session's id")
        assert ui.app.clipboard == "pr"
        await ui.click("Review a patch", times=2)
        assert ui.crumbs == ["Overview", "Review a patch"]
        await ui.click("‹")
        assert ui.crumbs == ["Overview"]


async def test_the_top_line_changes_the_window_the_profile_and_the_measure(shop):
    async with explore(shop.open()) as ui:
        for words in ("last 30 days", "all time", "in money", "all profiles", "review"):
            await ui.click(words)
        assert "review · all time · in tokens" in ui.lines[0]


async def test_a_prompt_and_the_help_are_answered_by_clicks(shop):
    async with explore(shop.open()) as ui:
        await ui.press("w", "o", *"2w")
        await ui.click("esc cancel")
        assert "last 30 days" in ui.lines[0] and not ui.app.screen.is_modal
        await ui.press("w", "o", *"2d")
        await ui.click("OK")
        assert "last 2 days" in ui.lines[0]
        await ui.click("? help")
        while "B  Budget" not in ui.text:
            await ui.click("↓ scroll")
        await ui.click("B  Budget")
        assert ui.crumbs == ["Overview", "budget"]
        await ui.click("esc back")
        await ui.click(": commands")
        await ui.dialog("Apply the plan")


async def test_the_spend_panel_leads_on(shop):
    async with explore(shop.open()) as ui:
        await ui.click("why is my bill higher?")
        assert ui.crumbs[-1] == "why is my bill higher?"
        await ui.press("escape")
        await ui.click("▁")
        assert ui.crumbs[-1] == "by day"


async def test_charts_take_a_right_click(shop):
    async with explore(shop.open(), LARGE) as ui:
        x, y = ui.spot("▲")
        await ui.pilot.click(offset=(x, y - 2), button=3)
        await ui.dialog("List its sessions")
        await ui.press("s")
        assert "only Sun Dec 20 2026" in ui.text
        await ui.press("4")
        await ui.click("tool results", button=3)
        await ui.press("s")
        assert ui.crumbs == ["Flame", "tool results"]


async def test_a_large_terminal_shows_all_of_cleanup_and_a_click_chooses_a_section(shop):
    async with explore(shop.open(), LARGE) as ui:
        await ui.press("7")
        assert "Lunch plans" in ui.text
        await ui.click("inbox check")
        assert "pause/resume" in ui.lines[-1] and "1 on" in ui.text
