"""A model's list price over time: from the lists that Hermes has cached, then the bundled one."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec.structs import replace

from .. import clock
from ..archive.listing import History, Listing, Step
from ..hermes.model_names import ByModel
from ..hermes.price_caches import PriceCaches
from ..hermes.providers import OPENROUTER, SELLERS, maker_of, seller_of
from ..settings import Price

# DeepSeek has served these with another model, at that one's price, since a day in April 2026.
_REDIRECTED = {
    ("deepseek", name): ("deepseek-v4-flash", datetime(2026, 4, 24, tzinfo=UTC).timestamp())
    for name in ("deepseek-chat", "deepseek-reasoner")
}


def listing_key(model: str, seller: str) -> str:
    return f"{seller} {model}"


def price_at(history: History, at: float) -> Price | None:
    return next((step.price for step in reversed(history) if step.since <= max(0, at)), None)


def _continued(kept: Listing, found: Listing, now: float) -> History:
    """What the lists say now holds from now on. The past changes only if it had no price."""
    price = price_at(found.history, now)
    if not kept.history or price is None:
        return kept.history or found.history
    steps = [step for step in kept.history if step.since < now]
    if not steps or steps[-1].price != price:
        steps.append(Step(now, price))
    return (*steps, *(step for step in found.history if step.since > now))


class PriceLists:
    """`known` remembers each listing by its `listing_key`: looking one up costs a slow import."""

    def __init__(
        self, folders: Sequence[Path] = (), known: dict[str, Listing] | None = None
    ) -> None:
        self.caches = PriceCaches(folders)
        self.known = {} if known is None else known
        self._indexes: dict[str, list[tuple[float, ByModel[Price]]]] = {}

    def listing(self, key: str) -> Listing:
        if key not in self.known:
            self.known[key] = self._look_up(key)
        return self.known[key]

    def update(self, now: float) -> None:
        """Take up what the lists say today about the known models."""
        for key, kept in self.known.items():
            if kept.grounds != self._grounds(key):
                found = self._look_up(key)
                self.known[key] = replace(found, history=_continued(kept, found, now))

    def _look_up(self, key: str) -> Listing:
        own, _, model = key.partition(" ")
        return Listing(self._history(model, own), _window(model, own), self._grounds(key))

    def _history(self, model: str, own: str) -> History:
        for seller in _sellers(model, own):
            history = _bundled_history(seller, model)
            if cached := self._cached(seller, model):
                history = _corrected(history, cached)
            # What one seller gives away, another may charge for.
            if history and (seller == own or any(step.price.input for step in history)):
                return history
        return ()

    def _grounds(self, key: str) -> int:
        """Moves when a list says something new about the model. It needs no import."""
        own, _, model = key.partition(" ")
        steps = (self._cached(seller, model) for seller in _sellers(model, own))
        prices = [step.price for step in steps if step]
        return crc32(ascii((bundled_edition(), prices)).encode())

    def _cached(self, seller: str, model: str) -> Step | None:
        if seller not in self._indexes:
            lists = self.caches.lists_of(seller)
            self._indexes[seller] = [(it.fetched_at, ByModel(it.prices)) for it in lists]
        for fetched_at, index in self._indexes[seller]:
            if price := index.get(model):
                return Step(min(fetched_at, clock.now()), price)
        return None


def _sellers(model: str, own: str) -> list[str]:
    """The route's own, and those that stand in for it. `vendor/model` is OpenRouter's spelling."""
    others = [OPENROUTER, maker_of(model)] if "/" in model else [maker_of(model), OPENROUTER]
    return [seller for seller in dict.fromkeys([own, *others]) if seller]


def _corrected(history: History, cached: Step) -> History:
    """A cached list has no dates. Its price replaces the one that held when it was fetched."""
    since = max((step.since for step in history if step.since <= cached.since), default=0)
    steps = dict(history) | {since: cached.price}
    return tuple(Step(*step) for step in steps.items())


def _bundled_history(seller: str, model: str) -> History:
    entry = _bundled(seller).get(model)
    history = entry.history if entry else ()
    if redirected := _REDIRECTED.get((seller, model.lower())):
        successor, since = redirected
        later = _bundled_history(seller, successor)
        if history and (price := price_at(later, since)):
            return history[0], Step(since, price), *(it for it in later if it.since > since)
    return history


class _Entry:
    """A model of genai-prices. Two are equal where their prices are."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Entry) and (self is other or self.history == other.history)

    @cached_property
    def history(self) -> History:
        conditional = self.model.prices if isinstance(self.model.prices, list) else []
        starts = {getattr(it.constraint, "start_date", None) for it in conditional} - {None}
        steps: list[Step] = []
        for day in [date(1970, 1, 1), *sorted(filter(None, starts))]:
            # Some prices depend on the hour. Noon keeps them the same all day.
            price = _price(self.model.get_prices(datetime.combine(day, time(12), UTC)))
            if price and not (steps and steps[-1].price == price):
                since = datetime.combine(day, time(), UTC).timestamp() if steps else 0
                steps.append(Step(since, price))
        return tuple(steps)


def _price(listed: Any) -> Price | None:
    # The counters do not tell which calls passed a tier, so the base tier stands for all.
    found = (getattr(listed, f"{bucket}_mtok", None) for bucket in Price.__struct_fields__)
    sent, written, *cached = (None if r is None else float(getattr(r, "base", r)) for r in found)
    if sent is None and not any(vars(listed).values()):  # a free model has no price of any kind
        return Price(0, 0)
    return None if sent is None else Price(sent, written or 0, *cached)


@cache
def _bundled(seller: str) -> ByModel[_Entry]:
    from genai_prices.data import providers

    id = SELLERS[seller].bundled if seller in SELLERS else seller
    models = next((provider.models for provider in providers if provider.id == id), [])
    # OpenRouter's list keeps outdated twins of some models, without their vendor.
    twins = {model.id.partition("/")[2] for model in models}
    entries = [_Entry(model) for model in models if model.id not in twins]
    ids = {entry.model.id.lower() for entry in entries}
    aliases = [(name, it) for it in entries for name in _names(it.model.match) if name not in ids]
    return ByModel([*((entry.model.id, entry) for entry in entries), *aliases])


def _names(clause: Any) -> Iterator[str]:
    """The names that a rule of genai-prices spells out. As prefixes they would fit other models."""
    for part in getattr(clause, "or_", ()):
        yield from _names(part)
    if name := getattr(clause, "equals", None) or getattr(clause, "starts_with", None):
        yield name.lower()


def load_bundled_list() -> None:
    _bundled(OPENROUTER)


def bundled_edition() -> float:
    """Moves with an upgrade of genai-prices. Its file's time tells, with no import."""
    spec = find_spec("genai_prices")
    return Path(spec.origin).stat().st_mtime if spec and spec.origin else 0


@cache
def list_window(model: str, provider: str = "") -> int | None:
    return _window(model, seller_of(provider))


def _window(model: str, own: str) -> int | None:
    entries = (_bundled(seller).get(model) for seller in _sellers(model, own))
    return next(filter(None, (entry.model.context_window for entry in entries if entry)), None)
