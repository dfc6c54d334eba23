"""The explorer under Textual's pilot: press keys, wait for what they start, read the screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from hermes_lens.app.explorer import Explorer
from hermes_lens.app.feed import Feed
from hermes_lens.data.clock import Window
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.settings import load_settings
from hermes_lens.screens.loading import BUG
from hermes_lens.screens.view import View

SMALL, LARGE = (80, 24), (200, 60)


def explorer(home, indexed=True, since="30d", **view):
    """The app on a `Home`. Its follower is not started."""
    warnings = []
    settings = load_settings(home, warnings)
    ledger = Ledger(home, settings)
    if indexed:
        ledger.refresh(lambda progress: None)
    return Explorer(
        View(home, settings, ledger, Window.parse(since), **view), Feed(ledger), warnings
    )


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        """A key's name, or with `/` before it a filter to type."""
        for key in keys:
            await self.pilot.press(*(key if key.startswith("/") else [key]))
            await self.settle()

    async def settle(self):
        """Wait until no work is left, but for work that waits on a dialog."""
        await self.pilot.pause(0)
        while any(not worker.is_finished for worker in self._workers()):
            await asyncio.sleep(0.005)
            await self.pilot.pause(0)
        await self.pilot.pause(0)
        if any(not worker.is_finished for worker in self._workers()):
            await self.settle()
        assert not getattr(self.app.screen, "fault", "").startswith(BUG), self.text

    def _workers(self):
        return [] if self.app.screen.is_modal else self.app.workers

    async def until(self, words):
        """Wait for text that a thread of the follower brings about."""
        await self.wait(lambda: words in self.text)
        await self.settle()

    async def dialog(self, words):
        """Wait for a dialog, whose content may be worked out in a thread."""
        await self.wait(lambda: self.app.screen.is_modal and words in self.text)

    async def wait(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.text
            await self.pilot.pause(0.02)

    def spot(self, words):
        """Where some text begins on the screen."""
        return next((line.index(words), y) for y, line in enumerate(self.lines) if words in line)

    async def click(self, words, **options):
        await self.pilot.click(offset=self.spot(words), **options)
        await self.settle()

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def cursor(self):
        """The line under the cursor."""
        return next(line for line in self.lines if "▸" in line)

    @property
    def crumbs(self):
        return [screen.crumb for screen in self.app.screen_stack if hasattr(screen, "crumb")]


@asynccontextmanager
async def drive(app, size=SMALL, **options):
    async with app.run_test(size=size, **options) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver


def explore(home, size=SMALL, **options):
    """`async with explore(home) as ui: await ui.press("2", "enter")`."""
    return drive(explorer(home, **options), size)
