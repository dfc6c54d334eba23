"""Every day of the window, by category."""

from ....data.results.bill import UNDATED, Row, name_of
from ..source import Json, Source


def days(source: Source) -> Json:
    lens, scope, measure = source.lens, source.scope, source.measure
    calendar, parts = lens.calendar(scope), lens.categories_by_day(scope, measure)

    def in_words(day: Row) -> str:
        if not day.tokens:
            return "nothing"
        beside = measure.beside
        return ", ".join(each.with_unit(each.show(day)) for each in (measure, beside))

    highest = max(calendar, key=measure.of, default=Row())
    undated = lens.totals(scope, day=UNDATED)
    return {
        "by_day": [
            {
                "name": day.name,
                "tokens": day.tokens,
                "usd": day.usd,
                "amount": round(measure.of(day), 6),
                "parts": {
                    category: round(amount, 6)
                    for category, amount in parts.get(day.name, {}).items()
                },
                "shown": {"name": name_of(day.name, "day"), "amount": in_words(day)},
            }
            for day in calendar
        ],
        "shown": {
            "top": measure.with_unit(measure.show(highest)),
            "undated": f"Calls without a date add {in_words(undated)}." if undated.tokens else "",
        },
    }
