"""What each figure means. The help and the guide beside a list show those that are on a screen."""

from collections.abc import Iterable, Mapping

from textual.content import Content

from ..widgets.paint import paragraphs, prose

Entry = tuple[str, str]

# By a column's heading. A screen's own `FIGURES` come before these.
MEANINGS = {
    "cost": "The money spent. It is the provider's figure if Hermes has that, or else an estimate.",
    "list value": "What the tokens would cost at list prices. A subscription pays for them.",
    "tokens": "All billed tokens: input, cache reads, cache writes and output.",
    "uncached": "The tokens that were not read from the cache, and so cost the full price.",
    "cached": "The share of the prompt that was read from the cache, at a lower price.",
    "share": "The row's part of the total, in the measure that the top line names.",
    "calls": "The number of requests to a model.",
    "tool calls": "The number of times that the model used a tool.",
    "with children": "The session together with its subagents and continuations.",
    "last active": "When the session last had a message.",
    "size": "The tokens of the text itself, counted once.",
    "sent": "The number of calls that sent the message. Every later call sends it again.",
    "from call": "The first call that sent the message.",
    "at": "When the message was written.",
    "uses": "The number of times that it was used.",
    "chars": "The characters of all that it returned.",
    "median": "The characters of a typical result.",
    "largest": "The characters of the largest result.",
    "runs": "The number of times that the job ran in this window.",
    "per run": "The job's total, divided by its runs.",
    "saves": "What this change alone would have saved in this window.",
    "a month": "That saving, scaled to a month.",
    "risk": "How likely the agent is to do worse after the change.",
    "in all": "What sending that with every call came to in this window.",
}
MARKS: list[Entry] = [
    ("$1.20", "What the provider billed, or else Hermes's own estimate of that."),
    ("~$1.20", "Estimated here, by replaying the session or from list prices."),
    ("≥$1.20", "At least that: over a tenth of the tokens have no known price."),
    ("≥~$1.20", "At least that: it includes reviews that no log saw, which are often longer."),
    ("unpriced", "No price is known. Press $ to give one."),
    ("included", "A subscription covers it, so no money was spent."),
    ("unmetered", "The model answered, but Hermes counted no tokens."),
    ("implausible", "The stored cost is impossible, so it was set aside."),
    ("–", "Not known."),
]


def explained(own: Mapping[str, str], headings: Iterable[str]) -> list[Entry]:
    usual = {name: MEANINGS[name] for name in headings if name in MEANINGS and name not in own}
    return [*own.items(), *usual.items()]


def glossary(entries: Iterable[tuple[str | Content, str]], term: int, width: int) -> Content:
    """Each term in a column that is `term` cells wide, and its meaning wrapped beside it."""
    lines = []
    for name, meaning in entries:
        label = Content.assemble(name).stylize_before("bold $accent")
        first, *rest = paragraphs(prose(meaning), width - term - 2)
        lines.append(label.pad(term - label.cell_length, 2) + first)
        lines += [line.pad_left(term + 2) for line in rest]
    return Content("\n").join(lines)
