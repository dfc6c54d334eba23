from .driver import Driver, explorer


def test_it_starts_the_way_the_command_starts_it(shop):
    """`run_test` leaves out part of Textual's start-up, such as its eager tasks."""
    app, seen = explorer(shop.open()), []

    async def look(pilot):
        ui = Driver(pilot)
        await ui.press("2")
        seen.append(ui.text)
        app.exit()

    app.run(headless=True, auto_pilot=look)
    assert app.return_code == 0
    assert "Fix the checkout" in seen[0]
