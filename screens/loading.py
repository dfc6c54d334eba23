"""How a screen gets its figures: off the UI thread, and again when the view or the home changes."""

from asyncio import sleep, to_thread
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import ClassVar, ParamSpec, TypeVar, cast

from textual import work
from textual.screen import Screen
from textual.timer import Timer

from ..data.display import plain
from ..data.results import LensError
from ..data.results.bill import MONEY, Measure, Scope, measures_in
from .view import Shell, View

P = ParamSpec("P")
T = TypeVar("T")

BUG = "This screen failed, which is a bug in hermes-lens. The others still work."
_PATIENCE = 0.25  # seconds of loading that pass without a word
_REST, _LONGEST_REST = 4, 20  # news waits so many times the last load, up to so many seconds


def _explained(error: BaseException) -> str:
    if isinstance(error, LensError | OSError):
        return f"{plain(str(error))}\n\nCtrl+R tries again."
    return f"{BUG}\n\n{plain(repr(error))[:500]}"


async def _then_rest(work: Awaitable[None]) -> float:
    """Returns the moment from which news may set it off again."""
    started = monotonic()
    await work
    return monotonic() + min((monotonic() - started) * _REST, _LONGEST_REST)


class LoadingScreen(Screen[None], inherit_bindings=False):
    NEEDS_LEDGER: ClassVar[bool] = True  # `load` waits until the ledger has its first figures

    def __init__(self) -> None:
        super().__init__()
        self.provisional = False  # its figures are from before the home was read to the end
        self.slow = False  # a load has outlasted the user's patience
        self.fault = ""  # why the last load failed
        self._due, self._busy = True, False
        self._rested_at = self._slow_rested_at = 0.0
        self._slow_timer: Timer | None = None
        self.measures: list[Measure] = [MONEY]  # that its figures have, the covering one first

    async def load(self, view: View) -> None:
        """Gets its data with `await self.ask(...)`, and may paint between the answers."""
        raise NotImplementedError

    async def load_slow(self, view: View) -> None:
        """Follows `load`, with what takes far longer."""

    async def load_early(self, view: View) -> None:
        """Runs in place of `load` while the home is read for the first time."""

    def loaded(self) -> None:
        """Called after each load."""

    def show_progress(self) -> None:
        """Called when `provisional`, `slow` or `fault` may have changed."""
        raise NotImplementedError

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    @property
    def view(self) -> View:
        view = self.shell.view
        if view.measure_chosen and view.measure in self.measures:
            return view
        return replace(view, measure=self.measures[0])

    def measured(self, view: View) -> Scope | None:
        """The part of the bill whose totals decide its measure, if it has one."""

    async def ask(self, query: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a blocking call in a thread."""
        return await to_thread(query, *args, **kwargs)

    def fail(self, error: BaseException) -> None:
        """Show what went wrong in place of the figures, until they load again."""
        self.fault = _explained(error)
        self.show_progress()

    def on_screen_resume(self) -> None:
        if self._due:
            self.call_later(self.reload)

    def reload(self, at_once: bool = True) -> None:
        """Load again, now or when next shown.

        Unless `at_once`, a load under way ends first and is followed by a rest, so that a busy
        Hermes does not keep a core busy here.
        """
        self._due = True
        if self.is_current and self.is_mounted and (at_once or not self._busy):
            self._busy = True
            self._load_while_due(at_once)

    @work(group="load", exclusive=True)
    async def _load_while_due(self, at_once: bool) -> None:
        while self._due and self.is_current:
            timer = self.set_timer(_PATIENCE, self._lose_patience) if at_once else None
            if not at_once:
                await sleep(self._rested_at - monotonic())
            is_asked, at_once, self._due = at_once, False, False
            try:
                self._rested_at = await _then_rest(self._load(self.view))
                self.fault = ""
                await self._load_slowly(is_asked)
            except Exception as error:  # a fault of ours costs this screen, not the explorer
                self.fault = _explained(error)
            finally:
                if timer:
                    timer.stop()
            self.provisional = self.slow = False
            self.show_progress()
            self.loaded()
        self._busy = False

    async def _load_slowly(self, is_asked: bool) -> None:
        """It has a rest of its own, so that it does not hold back the figures of `load`."""
        if self._slow_timer:
            self._slow_timer.stop()
        if is_asked or monotonic() >= self._slow_rested_at:
            self._slow_rested_at = await _then_rest(self.load_slow(self.view))
        else:
            rest = self._slow_rested_at - monotonic()
            self._slow_timer = self.set_timer(rest, partial(self.reload, False))

    async def _load(self, view: View) -> None:
        if self.NEEDS_LEDGER:
            if await self.ask(view.lens.is_empty):
                if self.shell.fault:
                    raise LensError(self.shell.fault)
                return await self.load_early(view)
            await self.ask(view.lens.require_readable)
            if scope := self.measured(view):
                self.measures = measures_in(await self.ask(view.lens.totals, scope))
        return await self.load(self.view)

    def _lose_patience(self) -> None:
        self.slow = True
        self.show_progress()
