"""How the bill has changed, and why."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ....data.results.bill import Scope
from ....data.results.explaining import Comparison, Driver, earlier_window
from ....data.results.findings import Saving
from ..names import Names
from ..source import Json, Source

_MOST_DRIVERS = 4
_IN_BRIEF = {
    "new": "is new",
    "gone": "is gone",
    "volume": "made a different number of calls",
    "size": "made calls of a different size",
    "cache": "used the cache differently",
    "price": "paid a different price",
}
_SHORTER = ("30d", "7d")
_TOO_YOUNG = "There is no trend yet: the history does not fill an earlier window of this length."


def compare(source: Source) -> Json:
    """Of the first window whose history reaches back far enough: half a month is no baseline."""
    comparisons = (
        source.lens.compare(scope, earlier_window(scope.window, scope.window.fair_start))
        for scope in _scopes(source)
    )
    found = next((each for each in comparisons if each.is_whole), None)
    if found is None:
        return {"drivers": [], "notes": [_TOO_YOUNG], "shown": None}
    if not (found.before.tokens or found.after.tokens):
        return {"drivers": [], "notes": ["No calls, and none in the window before."], "shown": None}
    measure, before = found.measure, found.before
    amount = measure.with_unit(measure.show(before)) if before.tokens else "nothing"
    label = found.scope.window.label.capitalize()
    return {
        "drivers": _drivers(source.names, found),
        "notes": source.names.sentences(found.notes),
        "shown": {
            "trend": found.trend,
            "against": f"{label} against {found.against.label}, which came to {amount}.",
        },
    }


def _scopes(source: Source) -> Iterator[Scope]:
    """The page's own, and then shorter ones if it reaches up to today."""
    window = source.scope.window
    if not math.isinf(window.since):  # all time has nothing before it
        yield source.scope
    for shorter in map(source.lens.window, _SHORTER):
        if shorter.until == window.until and shorter.since > window.since:
            yield replace(source.scope, window=shorter)


def _drivers(names: Names, found: Comparison) -> list[Json]:
    """The largest, and the others as one, so that they still sum to the difference."""
    drivers = found.drivers
    shown = [(driver, _why(names, driver)) for driver in drivers[:_MOST_DRIVERS]]
    if rest := drivers[_MOST_DRIVERS:]:
        total = sum((Saving(it.tokens, it.usd, it.included_usd) for it in rest), Saving())
        others = replace(rest[0], kind="other", **total._asdict())
        shown.append((others, "the smaller changes together"))
    return [
        {
            "kind": driver.kind,
            "why": why,
            "tokens": driver.tokens,
            "usd": driver.usd,
            "amount": found.measure.of(driver),
            "shown": found.signed(driver),
        }
        for driver, why in shown
    ]


def _why(names: Names, driver: Driver) -> str:
    spender = driver.cause.spender
    if names.redact and driver.kind in _IN_BRIEF:
        who = (
            names.of("", "job", spender.job) if spender.job else names.of(spender.source, "source")
        )
        models = ", ".join(names.of(model, "model") for model in driver.cause.models)
        return f"{who}{f' on {models}' if models else ''} {_IN_BRIEF[driver.kind]}"
    return names.sentence(driver.why, "other changes")
