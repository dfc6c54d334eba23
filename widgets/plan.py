"""The preview of a change to the home. Nothing is applied unless this dialog answers True."""

from collections.abc import Iterator

from textual.content import Content

from ..data.display import plain, plural
from ..data.results.changes import Plan
from .dialogs import Confirm
from .paint import prose, text

_MOST_ITEMS = 200
_MOST_LINES = 200  # of one change
_DIFF = {"+": "$success", "-": "$error", " ": "$muted", "@": "$muted"}


class ConfirmPlan(Confirm):
    """`refusal` says why the plan cannot be applied, such as --read-only; it is still shown."""

    def __init__(self, plan: Plan, verb: str = "Apply", refusal: str = "") -> None:
        lines = [Content.styled(plain(refusal) + "\n", "bold $error")] if refusal else []
        body = Content("\n").join([*lines, *_preview(plan)]).rstrip()
        super().__init__(plan.title, body, verb if plan.changes and not refusal else None)


def _preview(plan: Plan) -> Iterator[Content]:
    for note in plan.notes:
        yield prose(f"{note}\n", "$warning")
    yield text(plural(len(plan.changes), "change") if plan.changes else "Nothing to change", "bold")
    for change in plan.changes[:_MOST_ITEMS]:
        yield _item(change.profile, change.target, change.why)
        lines = plain(change.detail).splitlines()
        for line in lines[:_MOST_LINES]:
            yield Content.styled(f"    {line}".expandtabs(4), _DIFF.get(line[:1], "$accent"))
        yield from _rest(len(lines) - _MOST_LINES, "more line")
    yield from _rest(len(plan.changes) - _MOST_ITEMS, "more change")
    if plan.held:
        yield Content.styled(f"\n{len(plan.held):,} skipped", "bold")
        for held in plan.held[:_MOST_ITEMS]:
            yield _item(held.profile, held.target, held.why)
        yield from _rest(len(plan.held) - _MOST_ITEMS, "more item")


def _item(profile: str, target: str, why: str) -> Content:
    return Content.assemble("  ", text(f"{profile}: {target}"), "  ", prose(why, "$muted"))


def _rest(number: int, noun: str) -> Iterator[Content]:
    if number > 0:
        yield text(f"… and {plural(number, noun)}", "$muted").pad_left(2)
