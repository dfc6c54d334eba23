"""Keeping it from happening again: the guard, and the digest."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from ..errors import LensError
from ..ledger.ledger import Ledger
from ..ledger.views import Scope
from .advice import AdviceMethods
from .core import Where
from .explaining import ExplainingMethods

if TYPE_CHECKING:
    from ..actions.plan import Plan
    from ..guard.rules import Rule, Rules
    from ..guard.status import GuardStatus
    from ..guard.trial import Trial
    from .digest import Digest


class GuardingMethods(ExplainingMethods, AdviceMethods):
    def guard(self) -> "GuardStatus":
        """Its rules, whether it is guarding in each profile, and what it has stopped."""
        from ..guard.status import guard_status

        self.home.require_one()
        return guard_status(self.home, self.profiles)

    def guard_states(self) -> "GuardStatus":
        """`guard` without the rules, which are each home's own. It covers several homes too."""
        from ..guard.status import guard_states

        return guard_states(self.home, self.profiles)

    @staticmethod
    def check_rules(settings: Sequence[str]) -> None:
        """Raises a `LensError` unless each is a rule with a sound value."""
        from ..guard.book import with_settings
        from ..guard.rules import Rules

        with_settings(Rules(), settings)

    def try_rules(
        self,
        settings: "Sequence[str | Rule]" = (),
        scope: Scope | None = None,
        for_job: str | None = None,
        **where: Unpack[Where],
    ) -> "Trial":
        """What rules such as `session_usd=5` would have stopped. With none, it proposes some."""
        from ..guard import book, history, trial
        from ..guard.rules import Rules

        self.home.require_one()  # a guard counts what its own home spends
        owner = book.owner_of(self.profiles, self.profile, for_job)
        given = Rules(tuple(it for it in settings if not isinstance(it, str)))
        rules = book.with_settings(given, [it for it in settings if isinstance(it, str)], owner)
        ledger, part = self._billed(scope, where)
        calls, measure = (
            ledger.ask(lambda db: history.past_calls(db, ledger, part)),
            ledger.measure(part),
        )
        if is_proposal := not rules.rules:
            own = [call for call in calls if owner[1] in ("", call.who.job)]
            found = trial.proposed(own, part.window, measure)
            rules = Rules(tuple(rule._replace(profile=owner[0], job=owner[1]) for rule in found))
        stops = trial.stops_under(rules, calls, part.window)
        titles = {row.ref: row.title for row in ledger.sessions(part, "tokens")} if stops else {}
        for stop in stops:
            stop.title = titles.get(stop.ref)
        bill, notes = trial.bill_of(calls, part.window), self._unbound(rules.rules)
        return trial.Trial(rules.rules, stops, bill, measure, is_proposal, notes)

    def plan_rules(self, settings: "Sequence[str | Rule]", for_job: str | None = None) -> "Plan":
        """Set rules such as `daily_usd=10` or `mode=stop`, for the chosen profile or one job."""
        from ..guard import book

        owner, old = book.owner_of(self.profiles, self.profile, for_job), book.read_rules(self.home)
        rules = old
        for each in settings:
            if isinstance(each, str):
                rules = book.with_settings(rules, [each], owner)
            else:
                rules = book.with_settings(rules, [f"{each.name}={each.limit:f}"], each[2:])
        plan = self._rules_plan("Set the guard's rules", rules)
        plan.notes += self._unbound([rule for rule in rules.rules if rule not in old.rules])
        if rules.mode != old.mode and self.profile:
            plan.notes.append("The mode applies to all profiles.")
        if rules.mode == "warn":
            plan.notes.append(
                "The guard only warns. `hermes-lens guard set mode=stop` changes that."
            )
        if all(each.state == "not installed" for each in self.guard().profiles):
            plan.notes.append(
                "These rules are not enforced until you run `hermes-lens guard install`."
            )
        return plan

    def plan_clear_rules(self, names: Sequence[str], for_job: str | None = None) -> "Plan":
        """Remove rules by their names, or `all`."""
        from ..actions.guarding import rules_plan
        from ..guard import book
        from ..guard.rules import Rules

        owner, title = (
            book.owner_of(self.profiles, self.profile, for_job),
            "Clear the guard's rules",
        )
        if "all" in names and not any(owner) and self.guard().is_unread:
            return rules_plan(self.home, title, Rules())
        old = book.read_rules(self.home)
        rules = book.without(old, names, owner)
        return rules_plan(self.home, title, rules) if rules != old else _no_change(title)

    def plan_resume(self) -> "Plan":
        """Lift every stop. Each cap that has stopped a turn then allows as much once more."""
        from ..actions.guarding import rules_plan
        from ..guard import book

        rules, status = book.read_rules(self.home), self.guard()
        if not any(stop.at > status.resumed_at for stop in status.stops):
            return _no_change("Lift the guard's stops")
        # By the clock of the plugin, which `HERMES_LENS_NOW` does not fix.
        plan = rules_plan(
            self.home, "Lift the guard's stops", replace(rules, resumed_at=time.time())
        )
        plan.notes.append("Each cap that was reached allows the same amount once more.")
        return plan

    def plan_guard(self, files: Mapping[str, bytes]) -> "Plan":
        """Put the plugin's files into each profile with the guard on, or bring it up to date."""
        from ..actions.recorder import install_plan
        from ..hermes.plugin import GUARD

        plan, status = install_plan(self.profiles, files, GUARD), self.guard()
        if not status.rules.rules:
            plan.notes.append("It has no rule yet. `hermes-lens guard try` proposes some.")
        if any(each.can == "block tools" for each in status.profiles):
            plan.notes.append(
                "Before Hermes 0.19 it can block tools, but cannot stop a model call."
            )
        return plan

    def plan_guard_removal(self) -> "Plan":
        """With the last profile's guard go its rules and its meters."""
        from ..actions.recorder import guard_removal

        return guard_removal(self.home, self.profiles)

    def digest(self, home_options: Sequence[str] = ()) -> "Digest":
        """A few lines for a phone. They hold no text of a message, and no title.

        `home_options`, such as `["--home", path]`, go into the command that it suggests.
        """
        from .digest import digest_of

        self._fresh(for_findings=True)
        return digest_of(self.but(live=False), home_options)

    def plan_digest(
        self, at: str = "08:00", deliver: str = "origin", quiet: bool = False
    ) -> "Plan":
        """Schedule the digest as a job of Hermes's that calls no model."""
        from ..actions.guarding import digest_plan

        clock = re.fullmatch(r"([01]?\d|2[0-3])(?::([0-5]\d))?", at.strip())
        if not clock:
            raise LensError(f"{at!r} is not a time of day. Write it like 08:00 or 21:30.")
        profile, schedule = self.profiles[0], f"{int(clock[2] or 0)} {int(clock[1])} * * *"
        only = self.profile or (None if self.home.is_whole else profile.name)
        return digest_plan(self.home, profile, only, schedule, deliver, quiet)

    def plan_digest_removal(self) -> "Plan":
        from ..actions.guarding import digest_removal

        return digest_removal(self.home, self.profiles)

    def _rules_plan(self, title: str, rules: "Rules") -> "Plan":
        """With today's prices. A home with no store yet has none to tell."""
        from ..actions.guarding import rules_plan
        from ..guard.routes import priced, routes_in

        ledger, scope = self._read_if_possible(), Scope(self.window())
        return rules_plan(
            self.home,
            title,
            ledger.ask(lambda db: priced(db, ledger, rules, routes_in(db, ledger, scope))),
        )

    def _unbound(self, rules: "Sequence[Rule]") -> list[str]:
        from ..guard.routes import cannot_bind, routes_in

        def notes(rule: "Rule") -> list[str]:
            ledger, scope = (
                self._ledger,
                Scope(self.window(), rule.profile or None, job=rule.job or None),
            )
            return list(cannot_bind(rule, ledger.ask(lambda db: routes_in(db, ledger, scope))))

        return [note for rule in rules if rule.is_money for note in notes(rule)]

    def _read_if_possible(self) -> Ledger:
        if not self._open.is_followed:
            self._ledger.refresh(self.progress)
        return self._ledger


def _no_change(title: str) -> "Plan":
    from ..actions.plan import Plan

    return Plan(title)
