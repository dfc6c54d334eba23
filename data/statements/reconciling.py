"""A statement beside our figures, and the gap between them split by cause."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date

from ..display import UNKNOWN, count, money, one_line, plural
from ..hermes.providers import seller_of
from ..ledger.ledger import Ledger
from ..ledger.selecting import Sum
from ..ledger.views import Row, Scope
from ..model import NANO, Usage
from ..settings import Price
from .causes import Kind, Share, shares_of
from .ours import Ours, our_cells, window_of_days
from .real_prices import price_in
from .statement import NO_MODEL, Cell, Statement

_WORTH_SAVING = 0.01  # a price that moves the model's cost by less is ours already
_ONE_PROFILE = (
    "Only the profile {} is counted, so other profiles' use is listed as not in this home."
)
_WHY: dict[Kind, str] = {
    "price": "the same tokens at a different price",
    "not_in_home": "billed, but not in this Hermes home",
    "not_in_statement": "in this home, but not on the statement",
    "unexplained": "unexplained",
}


@dataclass(frozen=True)
class Pair:
    """One day or model on both sides. `scope` is our part of it, where we have one."""

    name: str
    statement: Row
    ours: Row
    scope: Scope | None


@dataclass(frozen=True)
class GapCause:
    """Signed. A figure is None where the statement does not give it."""

    kind: Kind
    name: str
    why: str
    tokens: int | None
    usd: float | None
    scope: Scope | None


@dataclass(frozen=True)
class Reconciliation:
    provider: str
    whole: Pair  # its name is the period
    zone: str
    has_tokens: bool
    has_money: bool
    has_calls: bool
    causes: list[GapCause]  # the largest first
    by_day: list[Pair]
    by_model: list[Pair]
    prices: dict[
        str, Price
    ]  # the statement's own, where ours differ; by Hermes's name of the model
    notes: list[str]

    @property
    def shown_causes(self) -> list[GapCause]:
        """Without those that are only the rounding of an amount."""
        return [it for it in self.causes if it.tokens or abs(it.usd or 0) >= 0.005]

    def amount(self, part: Row | GapCause) -> float | None:
        """In money if the statement has any, and else in tokens."""
        return part.usd if self.has_money else part.tokens

    def gap(self, pair: Pair) -> float:
        return (self.amount(pair.statement) or 0) - (self.amount(pair.ours) or 0)

    def signed(self, amount: float | None) -> str:
        if amount is None:
            return UNKNOWN
        figure = money(abs(amount)) if self.has_money else count(abs(amount))
        return f"{'-' if amount < 0 else '+'}{figure}" if amount else figure


def reconcile(
    ledger: Ledger, statement: Statement, profile: str | None, provider: str | None = None
) -> Reconciliation:
    """`provider` names the route of ours that the statement is for, where that cannot be told."""
    wanted = provider and provider.strip().lower()
    ours, routes = ledger.ask(lambda db: our_cells(db, statement, profile, wanted))
    sides = _Sides(
        statement, ours, Scope(profile=profile, provider=routes[0] if len(routes) == 1 else None)
    )
    causes = [cause for model in sides.models for cause in sides.causes(model)]
    by_model = [sides.pair(sides.name(model), model=model) for model in sides.models]
    hours, minutes = divmod(abs(statement.offset) // 60, 60)
    zone = (
        f"{'-' if statement.offset < 0 else '+'}{hours:02}:{minutes:02}" if statement.offset else ""
    )
    return Reconciliation(
        statement.provider,
        sides.pair(f"{min(statement.days)} to {max(statement.days)}"),
        f"UTC{zone}",
        statement.has_tokens,
        statement.has_money,
        statement.has_calls,
        sorted(causes, key=lambda it: (-abs(it.usd or 0), -abs(it.tokens or 0))),
        [sides.pair(day.isoformat(), day=day) for day in sorted({day for day, _ in sides.cells})],
        sorted(by_model, key=lambda it: max(it.statement.rank, it.ours.rank), reverse=True),
        dict(sides.real_prices(causes)),
        [
            *([_ONE_PROFILE.format(profile)] if profile else []),
            *_notes(statement, routes, causes, wanted),
        ],
    )


class _Sides:
    def __init__(self, statement: Statement, ours: dict[Cell, Ours], scope: Scope) -> None:
        self._statement, self._ours, self._scope = statement, ours, scope
        self.cells = sorted({*statement.cells, *ours})
        self.models = sorted({model for _, model in self.cells})

    def name(self, model: str) -> str:
        if self.models == [NO_MODEL]:
            return "all models"
        return min(self._our_names(model), default=None) or self._statement.names[model]

    def pair(self, name: str, day: date | None = None, model: str | None = None) -> Pair:
        cells = [it for it in self.cells if day in (None, it[0]) and model in (None, it[1])]
        stated = Usage(nano=0 if self._statement.has_money else None)
        stated = sum((self._statement.cells.get(cell, Usage()) for cell in cells), stated)
        own = Sum(Usage())
        for cell in filter(self._ours.__contains__, cells):
            own = own.plus(self._ours[cell].whole)
        ours = own.row(Row, name=name)
        if not ours.tokens and ours.usd is None:
            ours.usd, ours.usd_basis = 0.0, "stored"
        statement = Row.of(stated, name=name, usd_basis="billed")
        return Pair(name, statement, ours, self._scope_of(cells, model))

    def causes(self, model: str) -> Iterator[GapCause]:
        statement = self._statement
        theirs = {day: usage for (day, its), usage in statement.cells.items() if its == model}
        ours = {day: own for (day, its), own in self._ours.items() if its == model}
        by_kind: dict[Kind, list[Share]] = defaultdict(list)
        for share in shares_of(theirs, ours, statement.has_tokens, statement.has_money):
            by_kind[share.kind].append(share)
        tokens = _whole_parts(by_kind.values(), lambda share: share.tokens)
        nanos = _whole_parts(by_kind.values(), lambda share: share.nano)
        for (kind, shares), its_tokens, nano in zip(by_kind.items(), tokens, nanos, strict=True):
            if its_tokens or nano:
                days = [share.day for share in shares if round(share.tokens) or round(share.nano)]
                yield GapCause(
                    kind,
                    self.name(model),
                    f"{_WHY[kind]}{_when(days)}",
                    its_tokens if statement.has_tokens else None,
                    nano / NANO if statement.has_money else None,
                    self._scope_of([(day, model) for day in days], model),
                )

    def real_prices(self, causes: list[GapCause]) -> Iterator[tuple[str, Price]]:
        gaps = {cause.name: abs(cause.usd or 0) for cause in causes if cause.kind == "price"}
        for model in self.models:
            name = self.name(model)
            stated = self.pair(name, model=model).statement.usd or 0
            if model == NO_MODEL or gaps.get(name, 0) <= _WORTH_SAVING * stated:
                continue
            if price := price_in(self._statement.samples.get(model, ())):
                yield from ((own, price) for own in sorted(self._our_names(model)))

    def _our_names(self, model: str) -> set[str]:
        return {name for (_, its), own in self._ours.items() if its == model for name in own.models}

    def _scope_of(self, cells: list[Cell], model: str | None) -> Scope | None:
        days = [cell[0] for cell in cells if cell in self._ours]
        if not days:
            return None
        names = self._our_names(model) if model else set()
        window = window_of_days(min(days), max(days), self._statement.offset)
        return replace(self._scope, window=window, model=names.pop() if len(names) == 1 else None)


def _whole_parts(groups: Iterable[list[Share]], figure: Callable[[Share], float]) -> list[int]:
    """Each group's sum as a whole number. The largest takes up what rounding leaves."""
    sums = [sum(map(figure, shares)) for shares in groups]
    parts = [round(each) for each in sums]
    if parts:
        parts[parts.index(max(parts, key=abs))] += round(sum(sums)) - sum(parts)
    return parts


def _when(days: list[date]) -> str:
    if len(days) > 2:
        return f", on {plural(len(days), 'day')} from {days[0]:%b %d} to {days[-1]:%b %d}"
    return f", on {' and '.join(f'{day:%b %d}' for day in days)}" if days else ""


def _notes(
    statement: Statement, routes: list[str], causes: list[GapCause], named: str | None
) -> Iterator[str]:
    kinds = {cause.kind for cause in causes}
    if not routes:
        yield (
            f"This home has no call to {named or statement.provider} on these days. If Hermes knows"
            " the provider by another name, which `report` lists, give that with --provider."
        )
    elif not named and (others := [it for it in routes if seller_of(it) != statement.provider]):
        yield (
            f"Calls whose provider is {' or '.join(map(one_line, others))} were taken for"
            f" {statement.provider}'s, since they used its models."
        )
    if "not_in_home" in kinds:
        yield (
            "Use that is not in this home can come from another program or home on the same"
            " account, from sessions that were deleted before hermes-lens saw them, or from side"
            " tasks that Hermes does not record."
        )
        if len(statement.keys) > 1:
            keys = ", ".join(map(one_line, statement.keys[:8]))
            yield (
                f"The statement has several keys: {keys}. Add --key NAME to count only the one"
                " that Hermes uses."
            )
    if not statement.has_money:
        yield "This export has no costs. Add the provider's cost export to compare prices too."
    elif not statement.has_tokens and "unexplained" in kinds:
        yield "This export has no tokens, so another price and more use can look alike."
