"""What was found and read, and how well the replay explains the bill."""

import sqlite3
from dataclasses import dataclass, field

from ..hermes.access import size_of_file
from ..hermes.agent_log import log_files
from ..hermes.home import Profile
from ..hermes.recorder_status import RecorderStatus, recorder_status
from ..hermes.records import MAIN_TASK
from ..hermes.version import release_of
from ..replay import categories, vocabulary
from ..replay.misfit import Misfit
from ..replay.scale import Scale
from . import queries
from .database import recall
from .ledger import Ledger
from .overlap import counted_once
from .replays import Context
from .selecting import Select
from .views import Scope, StoreState

_DRIFT_SESSIONS = 200


@dataclass(kw_only=True)
class ProfileHealth:
    name: str
    path: str
    hermes: str | None  # the release that its schema implies
    store_bytes: int | None
    error: str | None
    sessions: int
    log_files: int
    tool_sets: int  # sets of tool schemas revealed by dumps, the store or the recorder
    schema: int | None = None
    caution: str | None = None  # about a schema that is unreadable, or newer than any known


@dataclass(kw_only=True)
class Health:
    """Shares run from 0 to 1, and are None where there is nothing to take a share of."""

    profiles: list[ProfileHealth]
    recorders: list[RecorderStatus]
    recorded: float | None  # of the tokens: those that the recorder saw
    tokenizer: bool
    log_coverage: float | None  # of the main loop's tokens: those known call by call
    unattributed: float | None
    # How far the pooled fit alone misses the billed prompts of the newest sessions.
    drift: float | None
    scales: dict[str, Scale]
    cache: str
    cache_bytes: int
    counted_once: list[str] = field(default_factory=list)  # what several profiles hold
    misfit: Misfit = field(default_factory=Misfit)


def check_health(ledger: Ledger, scope: Scope) -> Health:
    states, totals = ledger.stores(scope.profile), ledger.totals(scope)
    by_category = {row.name: row.tokens for row in ledger.group(scope, "category")}
    profiles = ledger.home.select(scope.profile)
    select = Select(scope)
    select.tests.append(f"x.task = '{MAIN_TASK}'")
    prompt = "x.input + x.cache_read + x.cache_write"
    known = f"total(iif(x.metered, {prompt}, 0)), total({prompt})"
    ((logged, main),) = ledger.ask(lambda db: select.run(db, known))
    drift = ledger.ask(lambda db: _drift(db, ledger, select))
    return Health(
        profiles=ledger.ask(
            lambda db: [_profile(db, p, states[p.name]) for p in profiles if p.name in states]
        ),
        recorders=[
            recorder_status(profile, ledger.settings.recorder_enabled) for profile in profiles
        ],
        recorded=_share(totals.recorded_tokens or 0, totals.tokens),
        tokenizer=vocabulary.is_installed() and not vocabulary.fault(),
        log_coverage=_share(logged, main),
        unattributed=_share(by_category.get(categories.UNATTRIBUTED, 0), sum(by_category.values())),
        drift=drift,
        scales=ledger.ask(lambda db: recall(db, "scales", dict[str, Scale], {})),
        cache=str(ledger.path),
        cache_bytes=size_of_file(ledger.path) or 0,
        counted_once=ledger.ask(lambda db: list(counted_once(db, ledger.home, scope.profile))),
        misfit=ledger.misfit(scope),
    )


def _drift(db: sqlite3.Connection, ledger: Ledger, select: Select) -> float | None:
    newest = f"GROUP BY x.session ORDER BY max(x.at) DESC LIMIT {_DRIFT_SESSIONS}"
    missed = billed = 0.0
    for replayed in ledger.replays_in(db, [key for (key,) in select.run(db, "x.session", newest)]):
        if (expected := replayed.replay.expected_prompts()) is not None:
            actual = sum(bill.prompt for bill in replayed.replay.session.main)
            missed, billed = missed + abs(actual - expected), billed + actual
    return _share(missed, billed)


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _profile(db: sqlite3.Connection, profile: Profile, state: StoreState) -> ProfileHealth:
    context = recall(db, "contexts", dict[str, Context], {}).get(profile.name) or Context()
    release = None if state.error else release_of(profile)
    return ProfileHealth(
        name=profile.name,
        path=str(profile.path),
        hermes=release.name if release else None,
        store_bytes=size_of_file(profile.store),
        error=state.error or state.damage,
        sessions=queries.totals(db, Scope(profile=profile.name)).sessions,
        log_files=len(log_files(profile)),
        tool_sets=len(context.revealed),
        schema=release.schema if release else None,
        caution=release.caution if release else None,
    )
