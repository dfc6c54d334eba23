"""The one total of a window, as every command and screen opens with it."""

from dataclasses import dataclass

from ..ledger.measure import TOKENS, Measure, measure_for
from ..ledger.views import Row

UNRECORDED = "more, unrecorded"


@dataclass(frozen=True, slots=True)
class Headline:
    """It leads with what Hermes recorded. What it did not stands beside that, never in it."""

    recorded: Row
    unrecorded: Row

    @property
    def measure(self) -> Measure:
        return measure_for(self.recorded)

    @property
    def total(self) -> str:
        """Such as `$4.10`, `~$31.00 of list value` or `12.5M tokens`."""
        if not (self.recorded.tokens or self.recorded.usd):
            return "nothing recorded"
        return self.measure.with_unit(self.measure.show(self.recorded))

    @property
    def more(self) -> str:
        """Such as `~$0.40 more, unrecorded`; empty where Hermes recorded everything."""
        figure = self.more_in(self.measure)
        return f"{figure} {UNRECORDED}" if figure else ""

    def more_in(self, measure: Measure) -> str:
        """The figure of `more`."""
        if not self.unrecorded.tokens:
            return ""
        measure = measure if measure.of(self.unrecorded) else TOKENS
        return measure.with_unit(measure.in_words(self.unrecorded))

    def __str__(self) -> str:
        figure = self.more_in(self.measure)
        return f"{self.total}, plus {figure} that Hermes did not record" if figure else self.total
