"""The lines around every screen: title, tabs and breadcrumb above, keys below."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from .paint import clickable, fit, key_hint, phrase, spread, text

# These come first in the key bar, so that a narrow terminal shows them. `A` applies a change.
_LEADING_KEYS = {"enter": -5, "escape": -4, "full_stop": -3, "space": -2, "A": -1}


@dataclass(frozen=True)
class Place:
    """Where the user is, and how fresh the figures are."""

    selection: Sequence[tuple[str, str]] = ()  # words, and the action that changes them
    status: Content = field(default_factory=Content)
    tabs: Sequence[str] = ()
    tab: int = 0
    crumbs: Sequence[str] = ()
    only: str = ""  # what narrows the screen, beyond the window and the profile
    banner: str = ""  # a line of its own, while something needs the user


class Masthead(Widget):
    DEFAULT_CSS = "Masthead { dock: top; height: 2; text-wrap: nowrap; }"

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self.place = Place()

    def show(self, place: Place) -> None:
        if place != self.place:
            self.place = place
            self.styles.height = len(self._lines(self.app.size.width))
            self.refresh()

    def on_resize(self) -> None:
        self.styles.height = len(self._lines(self.size.width))

    def render(self) -> Content:
        return Content("\n").join(self._lines(self.size.width))

    def _lines(self, width: int) -> list[Content]:
        place = self.place
        selection = Content.styled(" · ", "$muted").join(
            clickable(text(words), action) if action else text(words)
            for words, action in place.selection
        )
        title = Content.assemble((" hermes-lens  ", "bold $accent"), selection)
        top = spread(title, place.status.pad(1, 1), width).stylize_before("on $surface")
        lines = [top, fit(self._tabs(), width)]
        if place.banner:
            banner = fit(phrase(f"! {place.banner}").pad_left(1), width)
            lines.insert(
                1, clickable(banner.stylize("bold $background on $warning"), "app.warnings")
            )
        if len(place.crumbs) > 1:
            trail = self._trail(width)
            only = text(f"only {place.only}", "$warning").pad(1, 1) if place.only else Content()
            if trail.cell_length + only.cell_length <= width:
                lines.append(spread(trail, only, width))
            elif place.only in trail.plain:
                lines.append(fit(trail, width))
            else:
                lines += [fit(trail, width), fit(only, width)]
        return lines

    def _tabs(self) -> Content:
        def tab(number: int, title: str) -> Content:
            if number == self.place.tab:
                return Content.styled(f" {number + 1} {title} ", "bold $background on $accent")
            return Content.assemble((f" {number + 1} ", "$accent"), (f"{title} ", "$muted"))

        return Content().join(
            clickable(tab(number, title), f"app.tab({number})")
            for number, title in enumerate(self.place.tabs)
        )

    def _trail(self, width: int) -> Content:
        """The way back. The oldest steps give way first."""
        steps, last = [], len(self.place.crumbs) - 1
        for depth, crumb in enumerate(self.place.crumbs):
            step = text(crumb, "bold" if depth == last else "$muted")
            step = step.truncate(
                max(24, width // 2 if depth == last else width // 4), ellipsis=True
            )
            steps.append(clickable(step, f"app.back_to({depth})"))
        arrow = Content.styled(" › ", "$muted")
        while len(steps) > 2 and arrow.join(steps).cell_length > width - 4:
            steps[:2] = [Content.styled("…", "$muted")]
        back = clickable(Content.styled(" ‹ ", "bold $accent"), f"app.back_to({last - 1})")
        return back + arrow.join(steps)


def footer_keys(screen: Screen[None], shared: Iterable[BindingType]) -> list[tuple[Binding, bool]]:
    """The leading keys, then the screen's own, its pane's, and last the `shared` ones."""
    last = [binding.action for binding in Binding.make_bindings(shared)]
    keys: dict[str, tuple[Binding, bool]] = {}
    for active in sorted(screen.active_bindings.values(), key=lambda key: key.node is not screen):
        if active.binding.show and active.node is not screen.app:
            keys.setdefault(active.binding.action, (active.binding, active.enabled))

    def order(binding: Binding) -> int:
        own = last.index(binding.action) + 1 if binding.action in last else 0
        return _LEADING_KEYS.get(binding.key, own)

    return sorted(keys.values(), key=lambda key: order(key[0]))


class KeyBar(Widget):
    """As many of the screen's keys as fit, and the two that lead to all others."""

    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; background: $surface; text-wrap: nowrap; }"

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._keys: Sequence[tuple[Binding, bool]] = ()

    def show_keys(self, keys: Sequence[tuple[Binding, bool]]) -> None:
        self._keys = keys
        self.refresh()

    def render(self) -> Content:
        width = self.size.width
        always = Content.assemble(
            key_hint(":", "commands", "app.command_palette").pad(1, 1),
            key_hint("?", "help", "app.help").pad(1, 1),
        )
        hints = [self._hint(binding, enabled) for binding, enabled in self._keys]
        while hints and sum(hint.cell_length for hint in hints) > width - always.cell_length:
            hints.pop()
        return spread(Content().join(hints), always, width)

    def _hint(self, binding: Binding, enabled: bool) -> Content:
        hint = Content.assemble(
            (f" {self.app.get_key_display(binding)} ", "bold $accent" if enabled else "$faint"),
            (f"{binding.description} ", "$muted" if enabled else "$faint"),
        )
        return clickable(hint, f"app.simulate_key({binding.key!r})")
