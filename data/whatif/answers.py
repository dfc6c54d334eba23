"""What the bill would have been under other settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..display import percent
from ..ledger.ledger import Ledger
from ..ledger.measure import MONEY, Measure, measure_for
from ..ledger.replays import prices_of
from ..ledger.views import Row, Scope
from ..model import FIGURES, Usage
from .assumptions import SAME_WORK, listed_models, unknown_model
from .keys import BadSetting, read_setting, why_ignored
from .past import Past
from .setting import Setting
from .settings import SETTINGS

PROFILE_PREFIX = "profiles."


def for_profile(name: str, change: str) -> str:
    """`KEY=VALUE` for that profile alone."""
    return f"{PROFILE_PREFIX}{name}.{change}"


@dataclass(kw_only=True)
class WhatIf:
    """Both rows include the spend that state.db lacks. `measure.of(answer)` is what it saves."""

    before: Row
    after: Row
    assumptions: list[str] = field(default_factory=list)
    # Each says why a change does nothing. They open `assumptions` too.
    ignored: list[str] = field(default_factory=list)
    measure: Measure = field(default=MONEY, repr=False)  # the one that covers the bill

    @property
    def tokens(self) -> int:
        """Saved; negative where the bill grows."""
        return self.before.tokens - self.after.tokens

    @property
    def usd(self) -> float | None:
        return None if self.before.usd is None else self.before.usd - (self.after.usd or 0)

    @property
    def included_usd(self) -> float | None:
        """The list value that a plan would no longer have had to include."""
        before, after = self.before.included_usd, self.after.included_usd
        return None if before is None else before - (after or 0)

    @property
    def verdict(self) -> str:
        """Such as `Saves ~$4.10 (12%) and ~499k tokens (3%)`."""
        return self.verdict_in(self.measure)

    def verdict_in(self, measure: Measure) -> str:
        parts = []
        for each in measure.told(self):
            saved = each.of(self)
            figure = each.with_unit(each.spell(abs(saved), True))
            parts.append((saved > 0, f"{figure} ({percent(abs(saved), each.of(self.before))})"))
        if not parts:
            return "No change"
        verbs = {True: "saves", False: "adds"}
        (saves, first), *rest = parts
        more = "".join(f" and {t}" if s == saves else f", but {verbs[s]} {t}" for s, t in rest)
        return f"{verbs[saves].title()} {first}{more}"


def what_if(ledger: Ledger, scope: Scope, changes: Sequence[str]) -> WhatIf:
    """`changes` are `KEY=VALUE`. For several questions keep a `WhatIfs`, which loads only once."""
    return WhatIfs(ledger, scope).ask(changes)


class WhatIfs:
    """Follows the scope's window, profile, source, project, job and session."""

    def __init__(self, ledger: Ledger, scope: Scope) -> None:
        scope = replace(scope, model=None, task=None, category=None, subject=None, unrecorded=False)
        profiles = ledger.home.select(scope.session.profile if scope.session else scope.profile)
        self._ledger = ledger
        self.histories = [Past(ledger, replace(scope, profile=p.name), p) for p in profiles]
        recorded, unrecorded = ledger.totals(scope), ledger.totals(replace(scope, unrecorded=True))
        self.measure = measure_for(recorded)
        self._before = _moved(recorded, unrecorded.usage, "before")
        if unrecorded.tokens:
            self._before.basis = unrecorded.basis if not recorded.estimated else "estimated"
        if unrecorded.usd:
            self._before.usd_basis = "estimated"

    def settings_of(self, changes: Sequence[str]) -> dict[Past, list[Setting]]:
        """For each profile, the last value of each key that it takes. Raises `BadSetting`."""
        taken: dict[Past, dict[str, Setting]] = {history: {} for history in self.histories}
        for change in changes:
            histories, change = self._addressed(change)
            setting = read_setting(change)
            for history, own in self._owners(setting, histories):
                taken[history][own.key] = own
        return {history: list(own.values()) for history, own in taken.items()}

    def ask(self, changes: Sequence[str]) -> WhatIf:
        change, assumed = Usage(), []
        reasons: dict[str, list[str | None]] = {}
        for history, own in self.settings_of(changes).items():
            faults = {setting.key: self._model_fault(setting, history) for setting in own}
            effect = history.effect([setting for setting in own if not faults[setting.key]])
            faults |= effect.idle
            for setting in own:
                faults |= setting.entry_faults(history.rules)
            change += effect.change
            assumed += effect.assumptions
            for key, why in faults.items():
                reasons.setdefault(key, []).append(why)
        # A change counts as ignored only if it is in every profile.
        ignored = list(dict.fromkeys(why[0] or "" for why in reasons.values() if all(why)))
        after = _moved(self._before, change, "after")
        if change:
            after.basis, after.usd_basis, assumed = "estimated", "estimated", [SAME_WORK, *assumed]
        elif not all(map(all, reasons.values())):
            assumed.insert(0, "No call in this window would have been different.")
        if changes:
            assumed += self.unresolved(changes)
        said = list(dict.fromkeys(ignored + assumed))
        return WhatIf(
            before=self._before,
            after=after,
            assumptions=said,
            ignored=ignored,
            measure=self.measure,
        )

    def current(self) -> dict[str, object]:
        """Each key that these profiles obey, with its value in the first that has it."""
        values: dict[str, object] = {}
        for history in self.histories:
            for key, setting in history.rules.settings.items():
                job = history.jobs[setting.job] if setting.job else None
                if history.rules.release.obeys(key) and (job is None or job.agent):
                    values.setdefault(key, history.rules.shown(key))
        return values

    def unresolved(self, changes: Sequence[str] | None = None) -> list[str]:
        """The unset variables in the blocks that these changes touch, or else in any setting."""
        blocks = {read_setting(self._addressed(change)[1]).path[0] for change in changes or ()}
        for listed in SETTINGS:
            if listed.pattern.partition(".")[0] in blocks:
                blocks.update(listed.rests_on)
        return [
            f"{why} Hermes's default is assumed."
            for history in self.histories
            for key, why in history.rules.unresolved.items()
            if not changes or key.partition(".")[0] in blocks
        ]

    def _model_fault(self, setting: Setting, history: Past) -> str | None:
        """Of a model that nothing knows, the window and the price would both be guesses."""
        model, ledger, rules = setting.model, self._ledger, history.rules
        if model in ("", rules.values.get(setting.key)) or why_ignored(setting, rules.release):
            return None
        own, ran = ledger.settings.prices, self._models
        if model in ran:
            return None
        if why := setting.why_misnamed(ran):
            return why
        prices = ledger.ask(lambda db: prices_of(db, own, home=history.profile.home))
        if prices.rates(model, rules.provider):
            return None
        return unknown_model(setting, {*ran, *own, *listed_models()})

    @cached_property
    def _models(self) -> list[str]:
        return [row.name for row in self._ledger.group(Scope(), "model")]

    def _addressed(self, change: str) -> tuple[list[Past], str]:
        """The profiles that a change is for, and the change without `profiles.NAME.`."""
        if not change.lstrip().startswith(PROFILE_PREFIX):
            return self.histories, change
        for history in self.histories:
            if change.lstrip().startswith(prefix := for_profile(history.profile.name, "")):
                return [history], change.lstrip().removeprefix(prefix)
        there = ", ".join(history.profile.name for history in self.histories)
        raise BadSetting(f"{change!r} names none of the selected profiles: {there}.")

    def _owners(self, setting: Setting, histories: list[Past]) -> list[tuple[Past, Setting]]:
        """Each profile that has the setting's job or server, with the job called by its id."""
        if owners := [(history, setting) for history in histories if history.owns(setting)]:
            return owners
        namesakes = [
            (history, replace(setting, name=job.id))
            for history in histories
            for job in history.jobs.values()
            if setting.job and job.name.casefold() == setting.job.strip("\"'").casefold()
        ]
        if len(namesakes) > 1:
            ids = ", ".join(own.name for _, own in namesakes)
            raise BadSetting(f"Several jobs are called {setting.name!r}. Use an id: {ids}.")
        if namesakes:
            return namesakes
        names = [
            f"{other.name} ({history.jobs[other.job].name})" if other.job else other.name
            for history in histories
            for other in history.rules.settings.values()
            if type(other) is type(setting)
        ]
        there = f"Choose from: {', '.join(dict.fromkeys(names))}." if names else "There are none."
        raise BadSetting(f"{setting.no_such} {setting.name!r}. {there}")


def _moved(row: Row, change: Usage, name: str) -> Row:
    usage, step = row.usage, round(change)
    for figure in FIGURES:
        if getattr(change, figure):  # else what has no price keeps none
            setattr(usage, figure, max(0, (getattr(usage, figure) or 0) + getattr(step, figure)))
    # Tokens that only move between the buckets must not round to a saving.
    if usage.cache_read:
        usage.cache_read += max(-1, min(1, row.tokens + round(change.tokens) - usage.tokens))
    return Row.of(usage, name=name, basis=row.basis, usd_basis=row.usd_basis)
