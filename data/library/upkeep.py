"""The state of the home, and the plans that tidy it."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Unpack

from ..clock import HOUR, Window
from ..display import plain
from ..errors import LensError
from ..hermes.access import is_missing
from ..ledger.views import Scope, SessionRef
from .core import LensCore, Where

if TYPE_CHECKING:
    from ..actions.cleanup import Choice
    from ..actions.plan import Plan
    from ..actions.scripts import Ran, Script
    from ..audit.audit import Audit
    from ..audit.carrying import Bills
    from ..audit.cron import JobBills
    from ..audit.memory import MemoryEntry
    from ..hermes.lifecycle import OpenSession
    from ..ledger.health import Health


class UpkeepMethods(LensCore):
    def health(self, scope: Scope | None = None, **where: Unpack[Where]) -> "Health":
        """What was found and read, and how well the replay explains the bill."""
        from ..ledger.health import check_health

        return check_health(*self._asked(scope, where))

    def audit(self, hours: float | None = None) -> "Audit":
        """Sessions, memory, jobs and the disk, each checked when it is first looked at.

        An open session is stale after `hours` idle ones.
        """
        from ..audit.audit import Audit

        hours = hours or self.settings.stale_hours
        return Audit(self.profiles, hours, self.warnings, self._job_bills)

    def _job_bills(self) -> "JobBills":
        """The audit never waits for a large home's first index, and works without a ledger."""
        try:
            if self.is_large and self.is_empty():
                return {}
            rows = self._fresh().jobs(Scope(Window.parse("30d"), self.profile))
        except LensError:
            return {}
        return {(row.profile, row.id): row for row in rows}

    def stores_out_of_reach(self) -> list[str]:
        """Such as behind a link that leads nowhere, which the audit takes for no store yet."""
        from ..hermes.connection import StoreError, status_of

        causes = []
        for profile in self.profiles:
            try:
                if not is_missing(profile.store):
                    status_of(profile.store)
            except StoreError as error:
                causes.append(str(error))
        return causes

    def memory_bills(self) -> "Bills":
        """What a month of carrying each memory file costs."""
        from ..audit.carrying import monthly_bills

        return monthly_bills(self._fresh(), self.profiles)

    def open_sessions(self) -> "list[OpenSession]":
        """Every session without an end, the longest idle first."""
        from ..hermes.lifecycle import open_sessions

        return open_sessions(self.profiles, self.settings.stale_hours, self.warnings)

    def long_idle(self) -> "tuple[dict[SessionRef, OpenSession], list[str]]":
        """The stale and the held sessions, and why any store could not be checked."""
        from ..hermes.connection import StoreError
        from ..hermes.copies import store_owners
        from ..hermes.lifecycle import OpenSession, read_open_sessions

        hours, unread, opened = self.settings.stale_hours, self.unread(), list[OpenSession]()
        for profile in self.profiles:
            try:
                if not is_missing(profile.store):
                    opened += read_open_sessions(profile, hours, self.warnings)
            except StoreError as error:  # a store that the ledger has read may be locked by now
                if plain(str(error)) not in unread:
                    unread.append(str(error))
                    self.warnings.append(str(error))
        owners = {name: it.name for name, it in store_owners(self.home.profiles).items()}
        opened.sort(key=lambda it: it.status != "stale")  # a hold by any sharer of a store wins
        idle = {
            SessionRef(owners.get(s.profile, s.profile), s.id): s
            for s in opened
            if (s.idle or 0) > hours * HOUR
        }
        return idle, unread

    def plan_cleanup(
        self,
        areas: Collection[str] = (),
        only: Collection[str] = (),
        *,
        chats: bool = False,
        reason: str = "",
        resume: bool = False,
        attended: bool = False,
        audit: "Audit | None" = None,
    ) -> "Plan":
        """What `hermes-lens clean` plans: all that needs no judgement, or `only` these targets."""
        from ..actions.areas import Request, plan_cleanup

        targets = {target.replace("\\", "/").removeprefix("./").rstrip("/") for target in only}
        request = Request(self.home, areas, targets, chats, reason, resume, attended, self.profile)
        return plan_cleanup(audit or self.audit(), request)

    def plan_sessions(self, audit: "Audit", choice: "Choice", chats: bool = False) -> "Plan":
        """Close the chosen stale sessions."""
        from ..actions.cleanup import plan_sessions

        return plan_sessions(audit, choice, chats)

    def plan_memory(self, audit: "Audit", choice: "Choice") -> "Plan":
        """Remove exact copies from memory."""
        from ..actions.cleanup import plan_memory

        return plan_memory(audit, choice)

    def plan_rewrite(
        self, audit: "Audit", profile: str, old: "Sequence[MemoryEntry]", new: Sequence[str]
    ) -> "Plan":
        """Put new memory entries in the place of old ones."""
        from ..actions.cleanup import plan_rewrite

        return plan_rewrite(audit, profile, old, new)

    def plan_cron(
        self, audit: "Audit", choice: "Choice", reason: str = "", resume: bool = False
    ) -> "Plan":
        """Pause, or resume, the chosen jobs."""
        from ..actions.cleanup import plan_cron

        return plan_cron(audit, choice, reason, resume)

    def plan_disk(self, audit: "Audit", choice: "Choice") -> "Plan":
        """Move the chosen files to the quarantine."""
        from ..actions.cleanup import plan_disk

        return plan_disk(audit, choice)

    def plan_sweep(self) -> "Plan":
        """Add a job that closes stale sessions by itself."""
        from ..actions.sweep import plan_sweep

        return plan_sweep(self.home, list(self.profiles), self.profile)

    def script(self, job_id: str | None = None) -> "Script":
        """A job's script, or else the export script."""
        from ..actions.scripts import Script
        from ..hermes.cron import read_jobs

        if not job_id:
            return Script.of(self.profiles[0], None)
        jobs = [(each, job) for each in self.profiles for job in read_jobs(each, self.warnings)]
        found = [(profile, job) for profile, job in jobs if job.id == job_id]
        if len(found) > 1:
            raise LensError(f"Several jobs have the id {job_id}. Choose one with --profile.")
        if not found:
            raise LensError(f"No job has the id {job_id}. `hermes-lens cron` lists them.")
        return Script.of(*found[0])

    def run_script(self, script: "Script", seconds: float | None = None) -> "Ran":
        """What it changes, `undo` cannot take back."""
        self.require_writable()
        return script.run() if seconds is None else script.run(seconds)
