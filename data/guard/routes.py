"""Which of a home's routes a cap on money can bind, and the prices that the plugin may lack."""

import sqlite3
from collections.abc import Iterator
from dataclasses import replace

from ..display import one_line
from ..hermes.config import Config
from ..hermes.home import Profile
from ..hermes.providers import address_of
from ..hermes.records import MAIN_TASK, Bill
from ..ledger.ledger import Ledger
from ..ledger.replays import prices_of
from ..ledger.selecting import Select
from ..ledger.views import Scope
from ..model import NANO, Usage
from .rules import Rule, Rules

_PER_MILLION = 1e6 / NANO

Routes = dict[tuple[str, str], Usage]  # by provider and model


def routes_in(db: sqlite3.Connection, ledger: Ledger, scope: Scope) -> Routes:
    """Those in use. A profile with no call yet has the one that its config names."""
    routes: Routes = {}
    for profile in ledger.home.select(scope.profile):
        select = Select(replace(scope, profile=profile.name, task=MAIN_TASK))
        used = list(select.sums(db, "x.provider, x.model", "GROUP BY x.provider, x.model"))
        for whole, (provider, model) in used:
            routes[provider, model] = routes.get((provider, model), Usage()) + whole.usage
        if not used and not scope.job and (bill := _configured(profile)):
            charge = prices_of(db, ledger.settings.prices).charge(bill)
            routes.setdefault((bill.provider, bill.model), charge.book(bill, charge.nano or 0))
    return {route: usage for route, usage in routes.items() if usage.tokens}


def _configured(profile: Profile) -> Bill | None:
    config = Config.read(profile, [])
    model = config.text("model.default") or config.text("model")
    address = address_of(config.text("model.base_url") or "")
    return (
        Bill(model, config.text("model.provider") or "", address=address, input=10**6)
        if model
        else None
    )


def priced(db: sqlite3.Connection, ledger: Ledger, rules: Rules, routes: Routes) -> Rules:
    prices, rates = prices_of(db, ledger.settings.prices), {}
    for (provider, model), usage in sorted(routes.items()):
        if usage.nano and (own := prices.rates(model, provider)):
            rates[model] = [round(rate * _PER_MILLION, 6) for rate in own]
    paid = {provider for (provider, _), usage in routes.items() if not usage.included_tokens}
    return replace(rules, rates=rates, plans=tuple(sorted({name for name, _ in routes} - paid)))


def cannot_bind(rule: Rule, routes: Routes) -> Iterator[str]:
    """A sentence, if the rule is about money and some route's calls have none.

    A free model beside paid ones is not worth one.
    """
    has_money = any(usage.nano for usage in routes.values())
    causes = [
        f"{one_line(model)} ({_why_not(usage)})"
        for (_, model), usage in sorted(routes.items())
        if not has_money or (usage.unpriced_tokens + usage.included_tokens) * 2 > usage.tokens
    ]
    if rule.is_money and causes:
        yield (
            f"{rule.name} does not limit {', '.join(causes)}. Cap the tokens too, for example with"
            f" `hermes-lens guard set {rule.period}_tokens=20M`."
        )


def _why_not(usage: Usage) -> str:
    if usage.included_tokens:
        return "a subscription covers it"
    return "it has no price" if usage.unpriced_tokens else "it costs nothing"
