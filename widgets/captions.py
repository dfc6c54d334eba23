"""Figures in running lines: headlines, notes and legends."""

from collections.abc import Container, Iterable

from textual.content import Content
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
from .paint import fitting, paragraphs, text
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


def legend(categories: Container[str], no_color: bool) -> list[Content]:
    return [
        swatch(name, no_color) + text(name_of(name, "category"), "$muted")
        for name in CATEGORIES
        if name in categories
    ]


class Card(Widget):
    """A titled panel that takes no focus. Its height is fixed, so new words move nothing else."""

    DEFAULT_CSS = """
    Card {
        border: round $faint; padding: 0 1; text-wrap: nowrap;
        border-title-color: $foreground; border-title-style: bold; border-subtitle-color: $muted;
    }
    """

    def __init__(self, title: str = "", *, id: str | None = None, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self.retitle(title)

    def retitle(self, title: str) -> None:
        self.border_title = text(title)


class Caption(Card):
    """Lines of short facts. A line shows the facts that fit."""

    DEFAULT_CSS = "Caption { box-sizing: content-box; height: 1; }"

    _lines: tuple[list[Content], ...] = ()

    def show(self, *lines: Iterable[Content]) -> None:
        self._lines = tuple(map(list, lines))
        self.refresh()

    def render(self) -> Content:
        return Content("\n").join(fitting(facts, self.size.width) for facts in self._lines)


class Note(Card):
    """Wrapped text, which ends in an ellipsis where there is no room for the rest."""

    _words = Content()

    def show(self, words: Content) -> None:
        if not words.is_same(self._words):
            self._words = words
            self.refresh()

    def render(self) -> Content:
        width, height = self.size
        lines = paragraphs(self._words, max(10, width))
        if 0 < height < len(lines):
            lines[height - 1 :] = [lines[height - 1].rstrip().truncate(width - 2) + " …"]
        return Content("\n").join(lines)
