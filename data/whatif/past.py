"""One profile's part of a what-if: its settings, its conversations, and their difference."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import NamedTuple

from ..display import plural
from ..hermes.config import Config, known_windows
from ..hermes.cron import read_jobs
from ..hermes.home import Profile
from ..hermes.version import release_of
from ..ledger.database import recall
from ..ledger.ledger import Ledger
from ..ledger.replays import Replayed, Replays
from ..ledger.selecting import window_of
from ..ledger.views import Scope
from ..model import Usage
from ..replay.price_lists import list_window
from ..replay.scale import Scale
from . import assumptions
from .compaction import UNKNOWN_WINDOW
from .compare import compare
from .conversation import Conversation, Episode
from .keys import why_ignored
from .policies import Origin
from .reach import Reach
from .regime import Regime
from .sampling import Census
from .setting import Setting
from .tariffs import Market

_MOST_KEPT = 3000  # families, between one question and the next


class Impact(NamedTuple):
    change: Usage
    assumptions: list[str]
    idle: dict[str, str | None]  # for each key, why it does nothing


class Past:
    def __init__(self, ledger: Ledger, scope: Scope, profile: Profile) -> None:
        self._ledger, self._scope, self.profile = ledger, scope, profile
        # The ledger's refresh has warned of a bad config already.
        self.jobs = {job.id: job for job in read_jobs(profile, [])}
        self.rules = Regime.read(release_of(profile), Config.read(profile, []), self.jobs.values())
        self._families: dict[int, list[Conversation]] = {}
        self._effects: dict[frozenset[str], Impact] = {}
        self._lock = Lock()

    def owns(self, setting: Setting) -> bool:
        """False for another profile's job or MCP server."""
        return not setting.no_such or setting.key in self.rules.settings

    def revealed_tools(self) -> set[str]:
        contexts = self._ledger.ask(lambda db: Replays(db, {}).contexts)
        context = contexts.get(self.profile.name)
        return set(context.tool_sets.largest_sizes[0]) if context else set()

    def effect(self, settings: Sequence[Setting]) -> Impact:
        """Each answer is kept, since a plan asks for the same ones many times."""
        key = frozenset(map(repr, settings))
        with self._lock:  # the explorer asks from several threads
            if key not in self._effects:
                self._effects[key] = self._effect(settings)
            return self._effects[key]

    def _effect(self, settings: Sequence[Setting]) -> Impact:
        now = self.rules
        idle = {setting.key: why_ignored(setting, now.release) for setting in settings}
        obeyed = [setting for setting in settings if not idle[setting.key]]
        rules = now.changed(obeyed)
        idle |= {setting.key: assumptions.why_idle(setting, rules, now) for setting in obeyed}
        active = [setting for setting in obeyed if not idle[setting.key]]
        if not active or not self._census.members:
            return Impact(Usage(), [], idle)
        weighted, among, market = self._ledger.ask(lambda db: self._draw(db, active))
        found = compare(weighted, rules, now, market, self._window)
        found.usage += self._not_run(rules)
        for setting in obeyed:
            if why := setting.why_idle_here(now, found):
                idle[setting.key] = why
        said = assumptions.assumed([setting for setting in active if not idle[setting.key]])
        said += assumptions.observed(rules, now, found)
        for setting in active:
            said += setting.unknowns(now, market, [first for first, _ in weighted[:1]])
        if among:
            said.append(
                f"{plural(len(weighted), 'conversation')} of {self.profile.name}, sampled by size"
                f" from {among:,}, were replayed. The result is scaled to the exact bill."
            )
        return Impact(found.usage, said, idle)

    @cached_property
    def _census(self) -> Census:
        return self._ledger.ask(lambda db: Census(db, self._scope))

    def _draw(
        self, db: sqlite3.Connection, settings: Sequence[Setting]
    ) -> tuple[list[tuple[Conversation, float]], int, Market]:
        """The conversations with their weights, and if they are a sample, of how many."""
        census, replays = self._census, Replays(db, self._ledger.settings.prices)
        sessions, today = Reach(db, census), self.rules.values
        sizes = [setting.reach(sessions, today.get(setting.key)) for setting in settings]
        for job in {setting.job for setting in settings if "recur" in setting.hooks} - {None}:
            runs = sessions.by_job(job)
            if runs and self._was_tightened(replays, min(runs)):
                sizes.append(runs)  # what they cost then is not what they would cost today
        drawn, among = census.sample(sizes)
        if len(self._families) > _MOST_KEPT:
            self._families = {}
        families = self._families
        for root in drawn.keys() - families:
            families[root] = list(self._joined(list(replays.load(census.family(root)))))
        weighted = [(c, drawn[root]) for root in sorted(drawn) for c in families[root]]
        market = Market(
            replays.prices.of(self.profile.name), recall(db, "scales", dict[str, Scale], {})
        )
        return weighted, among if among > len(drawn) else 0, market

    def _was_tightened(self, replays: Replays, key: int) -> bool:
        return any(self.rules.loosened_for(it.replay.session) for it in replays.load([key]))

    def _joined(self, family: Sequence[Replayed]) -> Iterator[Conversation]:
        """A session has one continuation. Any further one is a conversation of its own."""
        ids = {member.ref.id for member in family}
        following: dict[str, Replayed] = {}
        heads = []
        for member in sorted(family, key=lambda m: (m.replay.session.started_at or 0, m.ref.id)):
            session = member.replay.session
            parent = session.parent or ""
            if session.lineage == "continuation" and parent in ids and parent not in following:
                following[parent] = member
            else:
                heads.append(member)
        members: Mapping[int, object] = self._census.members
        for head in heads:
            line = [head]
            while line[-1].ref.id in following:
                line.append(following[line[-1].ref.id])
            parts = [Episode(m.replay, m.reviews(), m.key in members) for m in line]
            if any(part.counted for part in parts):
                window = window_of(self._scope)
                yield Conversation(parts, head.context.tool_sets, head.counters, window)

    def _window(self, model: str, shown: int | None) -> int:
        stated, listed = self._windows
        if window := stated.get(model) or shown:
            return window
        window = listed[model] if model in listed else list_window(model, self.rules.provider)
        return window or UNKNOWN_WINDOW

    @cached_property
    def _windows(self) -> tuple[dict[str, int], dict[str, int | None]]:
        """Those that Hermes was told or found out, and those of the price list."""
        stated, routing = known_windows(self.profile), self.rules.conduct().routing
        if routing.window:
            stated[routing.default] = routing.window
        return stated, self._ledger.ask(
            lambda db: recall(db, "list windows", dict[str, int | None], {})
        )

    def _not_run(self, rules: Regime) -> Usage:
        """Runs and side tasks that come or go whole need no replay."""
        change, scope = Usage(), self._scope
        for job in self.jobs if scope.job is None else self.jobs.keys() & {scope.job}:
            if more := rules.conduct(Origin(job)).recurrence.runs - 1:
                for unrecorded in (False, True):
                    runs = self._ledger.totals(replace(scope, job=job, unrecorded=unrecorded))
                    change += runs.usage * more
        for task in rules.conduct().recurrence.stopped_tasks:
            change -= self._ledger.totals(replace(scope, task=task)).usage
        return change
