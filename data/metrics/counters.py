"""The counters as they are published. What was published last is kept, so that none falls."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from filelock import FileLock
from msgspec import Struct

from .. import paths
from ..errors import LensError
from ..files import read_record, write_record
from ..hermes.copies import counted_under
from ..ledger.database import digest
from ..ledger.ledger import Ledger
from ..ledger.overlap import known_copies
from ..ledger.views import HomeState
from ..model import NANO, Usage
from .rising import rising
from .series import Labels, bounded, label, read_series

# A cost that has fallen by less, as when a bill replaces an estimate, waits for new spend.
_SMALL_FALL = 0.01


@dataclass(frozen=True)
class Series:
    home: str | None  # None for a home that is alone
    profile: str
    source: str
    model: str
    tokens: int
    usd: float | None  # None where nothing could be priced
    unpriced_tokens: int


@dataclass(frozen=True)
class Metrics:
    series: list[Series]
    homes: list[HomeState]  # empty for a home that is alone
    is_whole: bool  # every store was read, whole and up to date


class _Published(Struct):
    format: Literal[1] = 1
    tokens: list[tuple[Labels, int]] = []
    nano: list[tuple[Labels, int]] = []
    originals: dict[str, list[str]] = {}  # by profile, the homes where its copied sessions count


@dataclass
class _View:
    """The profiles whose series are published now."""

    read: set[str] = field(default_factory=set)
    is_partial: bool = False  # a store is locked or damaged, so a smaller sum proves nothing
    paused: set[str] = field(default_factory=set)  # copies whose original is out of reach


def metrics_of(ledger: Ledger, profile: str | None, warnings: list[str]) -> Metrics:
    owner, view = counted_under(ledger.home.profiles, profile), _View()
    for name, state in ledger.stores(owner).items():
        if state.is_locked or not state.error:
            view.read.add(name)
            view.is_partial |= state.is_locked or bool(state.damage)
    with _published(ledger, owner, warnings) as published:
        view.paused = _without_their_original(ledger, published)
        found = ledger.ask(lambda db: read_series(db, owner))
        usages = bounded(found, [labels for labels, _ in published.tokens])
        counted = {labels: usage.tokens for labels, usage in usages.items()}
        costs = {labels: it.nano or 0 for labels, it in usages.items() if _has_cost(it)}
        tokens, have_fallen = _publish(published.tokens, counted, view, 0)
        nano, has_fallen = _publish(published.nano, costs, view, _SMALL_FALL)
    if have_fallen or has_fallen:
        warnings.append(
            f"The {'tokens' if have_fallen else 'cost'} of all time fell, since history was removed"
            " or a price was lowered. Prometheus will take that for a restart of the counters."
        )
    profiles = {it.name: it for it in ledger.home.profiles}
    series = [
        Series(
            profiles[labels.profile].home or None,
            label(profiles[labels.profile].own_name),
            labels.source,
            labels.model,
            tokens.get(labels, 0),
            _dollars(nano.get(labels), usages.get(labels, Usage())),
            usages.get(labels, Usage()).unpriced_tokens,
        )
        for labels in sorted(tokens.keys() | nano.keys())
        if labels.profile in profiles
    ]
    return Metrics(series, ledger.homes(), not ledger.unread(profile))


def _without_their_original(ledger: Ledger, published: _Published) -> set[str]:
    """Their copied sessions count under them for now, which would look like new spend."""
    away = {home.name for home in ledger.homes() if home.error}
    if not away:
        home_of = {profile.name: profile.home for profile in ledger.home.profiles}
        published.originals = {
            name: sorted({home_of[it] for it in copies.owners.values() if it in home_of})
            for name, copies in ledger.ask(known_copies).items()
        }
    return {name for name, homes in published.originals.items() if away.intersection(homes)}


def _has_cost(usage: Usage) -> bool:
    """Free calls beside unpriced ones add up to 0, which is not what they cost."""
    return bool(usage.nano) or (usage.nano == 0 and not usage.unpriced_tokens)


def _dollars(nano: int | None, usage: Usage) -> float | None:
    is_known = nano or (nano == 0 and usage.nano == 0 and _has_cost(usage))
    return (nano or 0) / NANO if is_known else None


def _publish(
    published: list[tuple[Labels, int]], now: dict[Labels, int], view: _View, leeway: float
) -> tuple[dict[Labels, int], bool]:
    """Brings `published` up to date. Gives the values in view, and whether they had to fall."""
    before = _within(dict(published), view.read)
    now = {it: now[it] for it in now if it.profile not in view.paused}
    now |= _within(before, view.paused)
    has_fallen = sum(now.values()) < (1 - leeway) * sum(before.values()) and not view.is_partial
    values = now if has_fallen else rising(before, now)
    published[:] = [*(it for it in published if it[0] not in before), *values.items()]
    return values, has_fallen


def _within(values: dict[Labels, int], profiles: Collection[str]) -> dict[Labels, int]:
    return {labels: value for labels, value in values.items() if labels.profile in profiles}


@contextmanager
def _published(ledger: Ledger, profile: str | None, warnings: list[str]) -> Iterator[_Published]:
    path = _file(ledger, profile)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        try:
            published = read_record(path, _Published) or _Published()
        except LensError as error:
            warnings.append(f"{error} It is begun anew, so a counter may fall this once.")
            published = _Published()
        yield published
        write_record(path, published)


def _file(ledger: Ledger, profile: str | None) -> Path:
    """Each choice of homes and profile has counters of its own."""
    home = ledger.home
    part = None if home.is_whole else str(home.profiles[0].store)
    chosen = digest(ascii((part, profile)).encode(), 4)
    return paths.data_dir() / "metrics" / f"{home.cache_key}-{chosen:08x}.json"
