"""The Textual app: tabs, the view that they share, and news from the running Hermes."""

from asyncio import get_running_loop, to_thread
from collections.abc import Callable, Iterable
from dataclasses import replace

from textual import work
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.message import Message
from textual.screen import Screen

from ..data.display import percent, plain, plural
from ..data.lens import Lens
from ..data.results import LensError
from ..data.results.bill import MONEY, Measure
from ..screens import menus
from ..screens.base import LensScreen
from ..screens.help import Help
from ..screens.palette import Palette, commands
from ..screens.pricing import ask_price
from ..screens.registry import QUESTIONS, TABS, Opener
from ..screens.view import Facet, View
from ..widgets.chrome import Place
from ..widgets.dialogs import Confirm, Menu
from ..widgets.paint import clickable, prose, quoted_code
from ..widgets.theme import DARK, LIGHT
from . import tokenizer_offer
from .feed import Feed
from .work import Work

_PROFILES_SECONDS = 1.0  # between two looks at which profiles there are


class News(Message):
    """The feed has something new. A burst of these is handled once."""

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, News)


class Explorer(App[None]):
    TITLE = "hermes-lens"
    MODES = dict(TABS)
    DEFAULT_MODE = next(iter(TABS))
    CSS = """
    Toast { background: $surface; width: 56; max-width: 80%; padding: 0 1; }
    Tooltip { max-width: 72; padding: 0 1; background: $surface; border: round $accent; }
    """
    BINDINGS = [
        Binding("ctrl+c,ctrl+q", "quit", show=False, system=True),
        Binding("ctrl+t", "toggle_theme", "Switch the theme: dark or light", show=False),
        Binding("T", "tokenizer", "Install the tokenizer", show=False),
        Binding("dollar_sign", "price", "Price an unpriced model", show=False),
    ]

    def __init__(self, view: View, feed: Feed, warnings: list[str], demo: bool = False) -> None:
        super().__init__()
        self._work = Work(self, self._work_failed)
        if view.measure is not MONEY:
            view = replace(view, measure_chosen=True)
        self.view, self.feed, self.demo = view, feed, demo
        self.animation_level = "none"
        self._own_warnings, self._warnings = warnings, list(warnings)
        self._changes_seen = 0
        self._caught_up = False  # the first reading of the home has ended
        self._opened_tabs = {self.DEFAULT_MODE}
        self._banner = ""
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = (DARK if view.settings.theme == "dark" else LIGHT).name

    @property
    def workers(self) -> Work:
        return self._work

    def _work_failed(self, node: DOMNode, error: BaseException) -> None:
        """Of no interest if the user has left the screen that the work was for."""
        screen = next((n for n in node.ancestors_with_self if isinstance(n, Screen)), None)
        if not self.is_running or (node is not self and screen not in self._open_screens()):
            return
        if isinstance(error, LensError | OSError):
            self.notify(quoted_code(str(error)), severity="error", markup=False)
        elif isinstance(screen, LensScreen):
            screen.fail(error)
        else:
            words = f"This failed, which is a bug in hermes-lens: {error!r}"
            self.notify(plain(words)[:500], severity="error", markup=False)

    def on_load(self) -> None:
        # From Python 3.12 Textual starts tasks eagerly. The first tab's input would then mount
        # before its screen is on the stack, and Textual's own code fails on that.
        get_running_loop().set_task_factory(None)

    def on_mount(self) -> None:
        self.feed.wake = lambda: self.post_message(News())
        self.feed.wake()
        self.set_interval(_PROFILES_SECONDS, self._follow_profiles)
        if self.demo:
            self.set_interval(_PROFILES_SECONDS, self._follow_demo_clock)
        if not self.demo and Lens.should_offer_tokenizer():
            self.notify(tokenizer_offer.OFFER, timeout=12, markup=False)

    def get_key_display(self, binding: Binding) -> str:
        return "enter" if binding.key == "enter" else super().get_key_display(binding)

    def _follow_profiles(self) -> None:
        """Screens and actions take their profiles from the view."""
        lens = self.view.lens
        if not lens.follow_profiles():
            return
        home, chosen = lens.home, self.view.profile
        if chosen and all(profile.name != chosen for profile in home.profiles):
            words = f"The profile {chosen} is gone or cannot be read. All others are shown."
            self.notify(plain(words), severity="warning", timeout=12, markup=False)
            chosen = None
        self.forget()
        self.feed.follower.poke()
        self.change_view(replace(self.view, home=home, profile=chosen))
        self.refresh_bindings()

    def _follow_demo_clock(self) -> None:
        if self.view.lens.follow_demo_clock():
            self.forget()
            self.feed.follower.poke()
            self.change_view(replace(self.view, window=self.view.window.renewed()))

    def on_news(self) -> None:
        self._follow_profiles()
        final = bool(self.feed.changes) and not (self.feed.progress or self._caught_up)
        if final:
            self._caught_up = True
            for screen in self._screens():
                screen.provisional = True
        if final or self.feed.changes != self._changes_seen:
            first, self._changes_seen = not self._changes_seen, self.feed.changes
            self.view = replace(self.view, window=self.view.window.renewed())
            self._reload(at_once=first or final)
        self._show_place()

    @property
    def fault(self) -> str:
        return self.feed.fault

    def place(
        self,
        heeds: Callable[[Facet], bool],
        profile: str | None,
        doing: str,
        measure: Measure | None = None,
        window: str = "",
    ) -> Place:
        view = self.view
        whose = view.profile
        if len(view.home.profiles) > 1:
            whose = profile or view.profile or "all profiles"
        in_measure = f"in {(measure or view.measure).label}"
        selection = [
            ("demo" if self.demo else "", ""),
            (whose or "", "app.profile") if heeds("profile") else (profile or "", ""),
            (view.window.label, "app.window") if heeds("window") else (window, ""),
            (in_measure if heeds("measure") else "", "app.measure"),
            ("read-only" if view.read_only else "", ""),
        ]
        return Place(
            [choice for choice in selection if choice[0]],
            self._status(doing),
            list(TABS),
            list(TABS).index(self.current_mode),
            [screen.crumb for screen in self.screen_stack if isinstance(screen, LensScreen)],
            banner=self._banner,
        )

    def _status(self, doing: str) -> Content:
        if self.feed.fault:
            return clickable(Content.styled("! cannot read the home", "$error"), "app.warnings")
        if progress := self.feed.progress:
            done = f" {percent(progress.done, progress.total)}" if progress.done else ""
            return Content.styled(f"◐ {progress.step.lower()}{done}", "$warning")
        doing = "reading" if self.feed.changes and not self._caught_up else doing
        status = Content.styled(*(f"◐ {doing}", "$muted") if doing else ("● live", "$success"))
        if self._warnings:
            count = Content.styled(f"! {plural(len(self._warnings), 'warning')}  ", "$warning")
            return clickable(count, "app.warnings") + status
        return status

    def change_view(self, view: View) -> None:
        self.view = view
        self._reload(at_once=True)
        self._show_place()

    def forget(self) -> None:
        Lens.forget_findings()
        for screen in self._screens():
            screen.forget()

    def home_changed(self) -> None:
        self._follow_profiles()
        self.feed.follower.poke()
        self._reload(at_once=True)

    def open_tab(self, title: str) -> None:
        """A tab keeps its place. Chosen again, it goes back to its first screen."""
        if title == self.current_mode:
            self.action_back_to(0)
        else:
            self.switch_mode(title)
            self._opened_tabs.add(title)

    def go_to(self, answer: Opener | str | None, key: str = "") -> None:
        if isinstance(answer, str):
            self.open_tab(answer)
        elif answer:
            screen = answer()
            screen.first_key = key
            self.push_screen(screen)

    def _open_screens(self) -> list[Screen[object]]:
        return [screen for mode in self._opened_tabs for screen in self.get_screen_stack(mode)]

    def _screens(self) -> list[LensScreen]:
        return [screen for screen in self._open_screens() if isinstance(screen, LensScreen)]

    def _reload(self, at_once: bool) -> None:
        for screen in self._screens():
            screen.reload(at_once)
        self._read_warnings()

    def _show_place(self) -> None:
        for screen in self._screens():
            screen.show_place()

    @work(group="warnings", exclusive=True)
    async def _read_warnings(self) -> None:
        lens = self.view.lens
        if await to_thread(lens.is_empty):
            return
        try:
            found = await to_thread(lens.store_warnings)
        except LensError as error:
            found = [str(error)]
        problems = await to_thread(lens.recorder_problems)
        self._banner = problems[0] if problems else ""
        self._warnings = list(dict.fromkeys(self._own_warnings + found + problems))
        self._show_place()

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        return commands(screen) if isinstance(screen, LensScreen) else ()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if not isinstance(screen := self.screen, LensScreen):
            return True
        match action:
            case "window" | "measure":
                return screen.heeds(action)
            case "profile":
                return screen.heeds(action) and len(self.view.home.profiles) > 1
            case "break_down":
                return screen.viewed_part is not None
            case "focus_next" | "focus_previous":
                return screen.focus_chain != [screen.focused]
        return True

    def action_command_palette(self) -> None:
        if isinstance(self.screen, LensScreen):
            self.push_screen(Palette())

    def action_tab(self, number: int) -> None:
        if number < len(TABS):
            self.open_tab(list(TABS)[number])

    def action_back_to(self, depth: int) -> None:
        while len(self.screen_stack) > depth + 1:
            self.pop_screen()

    def action_ask(self) -> None:
        if isinstance(self.screen, LensScreen):
            self.push_screen(Menu("What do you want to know?", QUESTIONS), self.go_to)

    @work(group="price", exclusive=True)
    async def action_price(self) -> None:
        if isinstance(self.screen, LensScreen):
            await ask_price(self.screen)

    def action_help(self) -> None:
        if isinstance(self.screen, LensScreen):
            self.push_screen(Help(self.screen), lambda key: self.simulate_key(key) if key else None)

    def action_break_down(self) -> None:
        if isinstance(screen := self.screen, LensScreen) and screen.viewed_part is not None:
            menus.view_by(screen, screen.viewed_part)

    def action_window(self) -> None:
        if isinstance(self.screen, LensScreen):
            menus.choose_window(self.screen)

    def action_profile(self) -> None:
        if isinstance(self.screen, LensScreen):
            menus.choose_profile(self.screen)

    def action_measure(self) -> None:
        if not isinstance(screen := self.screen, LensScreen):
            return
        measures = screen.measures
        if len(measures) == 1:
            screen.tell("Nothing here has a cost or a list value, so there is no other measure.")
            return
        place = (measures.index(screen.view.measure) + 1) % len(measures)
        self.change_view(replace(self.view, measure=measures[place], measure_chosen=place > 0))

    def action_warnings(self) -> None:
        warnings = [*filter(None, [self.feed.fault]), *self._warnings] or ["There are none."]
        self.push_screen(Confirm("Warnings", prose("\n\n".join(warnings)), None))

    def action_read_again(self) -> None:
        self.home_changed()

    def action_toggle_theme(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name
        try:
            self.view.lens.remember(theme="dark" if self.current_theme.dark else "light")
        except (LensError, OSError) as error:
            self.notify(plain(f"The theme is not saved. {error}"), severity="error", markup=False)

    def action_install_guard(self) -> None:
        from .plugin_files import plugin_files

        if isinstance(self.screen, LensScreen):
            self.screen.offer(lambda lens: lens.plan_guard(plugin_files()), "Install")

    def action_tokenizer(self) -> None:
        if isinstance(self.screen, LensScreen):
            tokenizer_offer.confirm_and_install(self.screen)
