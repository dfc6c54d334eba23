"""Figures in running lines: headlines, captions and legends."""

from collections.abc import Container, Iterable

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from ..data.display import UNKNOWN, plural
from ..data.results.bill import (
    TOKENS,
    UNRECORDED,
    Headline,
    Measure,
    Row,
    ShownRow,
    measure_for,
    name_of,
)
from .paint import text
from .theme import CATEGORIES, colour_of, fill_of


def swatch(category: str, no_color: bool) -> Content:
    fill = fill_of(category, no_color, "■")
    return Content.styled(f"{fill} ", colour_of(category))


def stat(figure: str, label: str = "", style: str = "bold") -> Content:
    return Content.assemble((figure, style), (f" {label}".rstrip(), "$muted"))


def weighed(measure: Measure, row: Row, label: str, style: str = "bold") -> Content:
    """A row in a measure, with the unit where the figure does not tell it."""
    if not row.tokens:
        return stat("nothing", label)
    return stat(measure.in_words(row), f"tokens {label}" if measure is TOKENS else label, style)


def stats_of(row: Row) -> list[Content]:
    """The usual opening of a headline."""
    shown = ShownRow(row)
    if not row.tokens:
        return [stat(shown.cost)] if shown.cost != UNKNOWN else [stat("0", "tokens")]
    lead = measure_for(row)
    return [
        stat(lead.show(row), lead.unit, "bold $accent"),
        stat(lead.beside.show(row), lead.beside.unit),
        stat(shown.cached, "cached"),
    ]


def unrecorded(headline: Headline, measure: Measure) -> Content:
    figure = headline.more_in(measure)
    return stat(figure, UNRECORDED, "bold $warning") if figure else Content()


def counted(how_many: int, noun: str, nouns: str | None = None) -> Content:
    return stat(*plural(how_many, noun, nouns).split(" ", 1))


class Caption(Widget):
    """Lines of short facts. A line shows the facts that fit, so none is ever cut in half."""

    DEFAULT_CSS = "Caption { height: 1; padding: 0 1 0 2; text-wrap: nowrap; }"

    def __init__(self, gap: int = 3, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._gap = Content(" " * gap)
        self._lines: tuple[list[Content], ...] = ()

    def show(self, *lines: Iterable[Content]) -> None:
        self._lines = tuple([fact for fact in line if fact] for line in lines)
        self.refresh()

    def render(self) -> Content:
        return Content("\n").join(map(self._fitted, self._lines))

    def _fitted(self, facts: list[Content]) -> Content:
        line = facts[0].truncate(self.size.width, ellipsis=True) if facts else Content()
        for fact in facts[1:]:
            if (longer := line + self._gap + fact).cell_length <= self.size.width:
                line = longer
        return line


class Legend(Widget):
    """The categories of a chart, on as many lines as they need."""

    DEFAULT_CSS = "Legend { height: auto; padding: 0 1 0 2; }"

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._entries: list[Content] = []

    def show(self, categories: Container[str], more: Iterable[Content] = ()) -> None:
        self._entries = [
            swatch(name, self.app.no_color) + text(name_of(name, "category"), "$muted")
            for name in CATEGORIES
            if name in categories
        ]
        self._entries += more
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render(self) -> Content:
        return Content("\n").join(self._lines(self.size.width))

    def _lines(self, width: int) -> list[Content]:
        lines: list[Content] = []
        for entry in self._entries:
            if lines and lines[-1].cell_length + entry.cell_length + 2 <= width:
                lines[-1] += entry.pad_left(2)
            else:
                lines.append(entry)
        return lines
