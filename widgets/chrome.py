"""The lines around every screen: title, tabs and breadcrumb above, keys below."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen
from textual.style import Style
from textual.widget import Widget

from .paint import fit, spread, text


def clickable(content: Content, action: str) -> Content:
    return content.stylize(Style.from_meta({"@click": action}))


@dataclass(frozen=True)
class Place:
    """Where the user is, and how fresh the figures are."""

    selection: str = ""
    status: Content = field(default_factory=Content)
    tabs: Sequence[str] = ()
    tab: int = 0
    crumbs: Sequence[str] = ()
    banner: str = ""  # a line of its own, while something needs the user


class Masthead(Widget):
    DEFAULT_CSS = "Masthead { dock: top; height: 3; text-wrap: nowrap; }"

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self.place = Place()

    def show(self, place: Place) -> None:
        if place != self.place:
            self.place = place
            self.styles.height = 4 if place.banner else 3
            self.refresh()

    def render(self) -> Content:
        place, width = self.place, self.size.width
        title = Content.assemble((" hermes-lens  ", "bold $accent"), text(place.selection))
        top = spread(title, place.status.pad(1, 1), width).stylize_before("on $surface")
        lines = [top, fit(self._tabs(), width), self._trail(width)]
        if place.banner:
            banner = fit(text(f" ! {place.banner}"), width).stylize("bold $background on $warning")
            lines.insert(1, clickable(banner, "app.warnings"))
        return Content("\n").join(lines)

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
        """The way back, set into a rule. The oldest steps give way first."""
        steps, last = [], len(self.place.crumbs) - 1
        for depth, crumb in enumerate(self.place.crumbs if last else ()):
            step = text(crumb, "bold" if depth == last else "$muted")
            step = step.truncate(
                max(24, width // 2 if depth == last else width // 4), ellipsis=True
            )
            steps.append(clickable(step, f"app.back_to({depth})"))
        arrow = Content.styled(" › ", "$muted")
        while len(steps) > 2 and arrow.join(steps).cell_length > width - 4:
            steps[:2] = [Content.styled("…", "$muted")]
        trail = arrow.join(steps).pad(1, 1) if steps else Content()
        rule = Content.styled("─" * width, "$faint")
        return (rule[:1] + trail + rule).truncate(width)


def footer_keys(screen: Screen[None], shared: Iterable[BindingType]) -> list[tuple[Binding, bool]]:
    """Enter, Esc and Space, the screen's own keys, its pane's, and last the `shared` ones."""
    last = [binding.action for binding in Binding.make_bindings(shared)]
    keys: dict[str, tuple[Binding, bool]] = {}
    for active in sorted(screen.active_bindings.values(), key=lambda key: key.node is not screen):
        if active.binding.show and active.node is not screen.app:
            keys.setdefault(active.binding.action, (active.binding, active.enabled))

    def order(binding: Binding) -> int:
        own = last.index(binding.action) + 1 if binding.action in last else 0
        return {"enter": -3, "escape": -2, "space": -1}.get(binding.key, own)

    return sorted(keys.values(), key=lambda key: order(key[0]))


class KeyBar(Widget):
    """As many of the screen's keys as fit, and always the key for help."""

    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; background: $surface; text-wrap: nowrap; }"

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._keys: Sequence[tuple[Binding, bool]] = ()
        self._summary = ""

    def show_keys(self, keys: Sequence[tuple[Binding, bool]]) -> None:
        self._keys = keys
        self.refresh()

    def show_summary(self, summary: str) -> None:
        if summary != self._summary:
            self._summary = summary
            self.refresh()

    def render(self) -> Content:
        summary = (
            text(self._summary, "$muted").truncate(self.size.width // 2, ellipsis=True).pad(0, 1)
        )
        hints = [self._hint(binding, enabled) for binding, enabled in self._keys]
        room = self.size.width - max(summary.cell_length, 7) - 1
        while len(hints) > 1 and sum(hint.cell_length for hint in hints) > room:
            del hints[-2]
        return spread(Content().join(hints), summary, self.size.width)

    def _hint(self, binding: Binding, enabled: bool) -> Content:
        hint = Content.assemble(
            (f" {self.app.get_key_display(binding)} ", "bold $accent" if enabled else "$faint"),
            (f"{binding.description} ", "$muted" if enabled else "$faint"),
        )
        return clickable(hint, f"app.simulate_key({binding.key!r})")
